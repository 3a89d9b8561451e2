"""TYPE CCD: a target that records changes, with the columns that say what each was."""

from asnutil.asnclp.reader import Command
from asnutil.control.letters import Action, LoadPhase, TargetType
from asnutil.control.levels import Level
from asnutil.db2.database import Record
from asnutil.definitions import shapes
from asnutil.definitions.routes import Route
from asnutil.definitions.shapes import UOW_COLUMNS, Ccd
from asnutil.messages import AsnError, some
from asnutil.messages import asnclp as msg

_ONLY_FOR_CCD = ("to_ccd_condensed", "to_ccd_complete", "to_ccd_keyupd_as_delins", "uow_columns", "before_images")
_LONG_POSITIONS = Level(1001)  # from which Q Capture sends log positions of 16 bytes


def _invalid(reason: str) -> AsnError:
    return msg.INVALID.error(subject="A CCD target", reason=reason)


def wanted(item: Command) -> Ccd | None:
    if not item.has("ccd"):
        if strays := [clause.words for kind in _ONLY_FOR_CCD for clause in item.each(kind)]:
            raise _invalid(f"give TYPE CCD with {some(strays)}")
        return None
    named = item.all("uow_columns") or (tuple(UOW_COLUMNS) if item.has("uow_columns") else ())
    if unknown := [name for name in named if name not in UOW_COLUMNS]:
        raise _invalid(f"WITH UOW COLS takes {some(UOW_COLUMNS)}, and not {some(unknown)}")
    found = Ccd(item.get("to_ccd_condensed") != "N", tuple(name for name in UOW_COLUMNS if name in named))
    for clause in item.each("before_images"):
        prefix = clause.get("before_prefix") or shapes.BEFORE_PREFIX
        return found._replace(before_prefix=prefix, before_columns=clause.all("columns"))
    return found


def values(route: Route, item: Command) -> Record:
    """The item's options, with those that a CCD target implies."""
    if not item.has("ccd"):
        return item.columns
    given = {"TARGET_TYPE": TargetType.CCD, "CCD_CONDENSED": "Y", "CCD_COMPLETE": "Y", **item.columns}
    is_complete, is_condensed = given["CCD_COMPLETE"] == "Y", given["CCD_CONDENSED"] == "Y"
    if not is_complete and given.setdefault("HAS_LOADPHASE", LoadPhase.NONE) != LoadPhase.NONE:
        raise _invalid("with COMPLETE OFF it starts empty, so it takes only HAS LOAD PHASE N")
    actions = (Action.FORCE, Action.IGNORE) if is_condensed else (Action.FORCE,)
    if given.setdefault("CONFLICT_ACTION", Action.FORCE) not in actions or given.get("CONFLICT_RULE", "K") != "K":
        raise _invalid(f"it takes only CONFLICT RULE K and CONFLICT ACTION {' or '.join(actions)}")
    compatibility = route.capture.control.levels.compatibility
    if compatibility and compatibility < _LONG_POSITIONS:
        raise _invalid(f"{route.capture} needs COMPATIBILITY {_LONG_POSITIONS} or more")
    if "CCD_KEYUPD_AS_DELINS" in given and not route.apply.halves.has_column("CCD_KEYUPD_AS_DELINS"):
        raise msg.DAMAGED.error(schema=route.apply, item="column CCD_KEYUPD_AS_DELINS")
    return given

"""A new subscription from a source table: its name, its target, its two halves and DATA CAPTURE."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from asnutil.control.letters import LoadPhase
from asnutil.control.model import CaptureHalf
from asnutil.db2 import catalog, ddl
from asnutil.db2.database import Record, same_server
from asnutil.db2.dialect import dialect
from asnutil.db2.model import Key, Table, dotted
from asnutil.db2.plan import COMMIT, Step
from asnutil.definitions import halves, shapes, targets
from asnutil.definitions.draft import ApplyDraft, CaptureDraft, Journal
from asnutil.definitions.planned_catalog import PlannedCatalog, refuse
from asnutil.definitions.routes import Route
from asnutil.definitions.shapes import Say, Shape
from asnutil.definitions.targets import WantedTarget
from asnutil.messages import AsnError
from asnutil.messages import asnclp as msg

_LOGS_MORE = "The ALTER needs the table to itself for a moment, and Db2 then logs whole rows for its updates."


class Names:
    """Names for new subscriptions that are given none: the table's, and four digits."""

    def __init__(self, table_name: str = "") -> None:
        """With `table_name`, all are named after that and not after their own source."""
        self._table_name = table_name
        self._numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(1))

    def subscription(self, route: Route, source: Table, target: Key, given: str = "") -> str:
        """The name that this very job has already, if it has one."""
        same = route.members(source=source.key, target=target)
        if given and same and given not in same:
            refuse(source, f"{same[0]} already sends it there, so {given} would send each change twice")
        free = (name for name in self._free(route.capture, source) if not route.apply.halves.get(name, route.recvq))
        return given or next(iter(same), "") or next(free)

    def publication(self, capture: CaptureDraft, sendq: str, source: Table) -> str:
        same: Sequence[CaptureHalf] = capture.halves.find(sendq=sendq, source=source.key)
        return same[0].name if same else next(self._free(capture, source))

    def _free(self, capture: CaptureDraft, source: Table) -> Iterator[str]:
        stem = "_".join((self._table_name or source.name).replace(";", " ").split())
        for number in self._numbers[stem]:
            if not capture.halves.get(name := f"{stem}{number:04}"):
                yield name


def subscribe(route: Route, name: str, shape: Shape, wanted: WantedTarget, values: Record, say: Say) -> None:
    """Put a subscription in one direction into both drafts. `values` are its options, by IBM's names."""
    check_apart(route, shape.source, wanted.key)
    shape, target = _target(route, name, shape, wanted, say)
    if (name, route.recvq) not in route.apply.halves.before:
        if values.get("HAS_LOADPHASE", LoadPhase.AUTOMATIC) == LoadPhase.AUTOMATIC:
            _check_only_writer(route, name, target)
        if shape.audit:
            say(msg.CCD_ROWS() if shape.ccd else msg.LOGMARKER_ROW())
    define(route, name, shape, target, values)


def check_apart(route: Route, source: Table, target: Key) -> None:
    if target == source.key and same_server(route.capture.db, route.apply.db):
        refuse(source, "it would be its own target")


def define(route: Route, name: str, shape: Shape, target: Table, values: Record) -> None:
    """The same, for a shape that has its key and a target that has been checked or planned."""
    sent, received = halves.subscription(route, name, shape, target, values)
    define_source(route.capture, sent)
    route.apply.define(route.apply.halves, received)


def define_source(capture: CaptureDraft, half: CaptureHalf) -> None:
    capture.define(capture.halves, half)
    capture_changes(capture.journal, capture.catalog, half.source)


def capture_changes(journal: Journal, server: PlannedCatalog, key: Key) -> None:
    """Committed at once, because the lock keeps applications out."""
    table = server.existing(key)
    if not table.data_capture:
        sql = ddl.alter(table, dialect(server.db.platform).CAPTURE_CHANGES)
        journal.ddl += [Step(sql, "capture changes", str(table), (_LOGS_MORE,)), COMMIT]
        earlier = journal.ready_as_source.get(key, ())
        journal.ready_as_source[key] = (*earlier, catalog.captures_changes(server.db, table))
        server.put(table._replace(data_capture=True))


def _check_only_writer(route: Route, name: str, target: Table) -> None:
    writers = route.apply.halves.find(target=target.key)
    if writers and not any(half.name == name and half.recvq == route.recvq for half in writers):
        refuse(target, f"{writers[0].name} fills it too, and a load would delete its rows; give HAS LOAD PHASE N or E")


def _target(route: Route, name: str, shape: Shape, wanted: WantedTarget, say: Say) -> tuple[Shape, Table]:
    """The shape with its key, and the table as it will be."""
    apply = route.apply
    if not wanted.exists and not apply.catalog.table(wanted.key):
        shape = shapes.keyed(shape, say)
        return shape, targets.create(apply, shape, wanted)
    target = apply.catalog.existing(wanted.key)
    if not wanted.exists:
        defined = (apply.halves.before.get((name, route.recvq)), apply.halves.get(name, route.recvq))
        is_ours = any(half and half.target == wanted.key for half in defined)
        if not is_ours and not _left_by_a_failed_run(apply, target, targets.designed(shape, wanted.key)):
            raise _taken(apply, target, shape.source)
        shape = shapes.keyed(shape, say)  # the key that a new table would get
    targets.check_columns(shape, target, say)
    shape = shapes.keyed(shape, say, target)
    targets.check_storage(shape, target, wanted)
    return shape, target


def _left_by_a_failed_run(apply: ApplyDraft, found: Table, designed: Table) -> bool:
    """A table is taken over unasked only if a load could destroy nothing in it."""
    if found.key in apply.catalog.planned or apply.halves.find(target=found.key):
        return False
    theirs, ours = ([(c.name, c.type, c.nullable) for c in table.columns.values()] for table in (found, designed))
    return theirs == ours and not apply.catalog.has_rows(found)


def _taken(apply: ApplyDraft, target: Table, source: Table) -> AsnError:
    for half in apply.halves.find(target=target.key):
        remedy = "Name" if half.source_owner == source.schema else "Say TARGET TABLE OWNER SAME AS SOURCE, or name"
        return msg.SHARED_TARGET.error(
            first=dotted(half.source), name=half.name, second=source, table=target, db=apply.db.name, remedy=remedy
        )
    there = "made by an earlier command" if target.key in apply.catalog.planned else "already"
    return msg.TARGET_EXISTS.error(table=target, there=there, db=apply.db.name)

"""What is replicated of a source table: which columns, under which names, and by which key."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from asnutil.control.model import VERSION_COLUMNS
from asnutil.db2.model import LOBS, Column, DataType, Table
from asnutil.definitions.planned_catalog import refuse
from asnutil.messages import Message, nearest, some
from asnutil.messages import asnclp as msg

Say = Callable[[Message], None]  # takes warnings
ColumnNames = tuple[str, ...]

LOGMARKER = Column("IBMSNAP_LOGMARKER", DataType("TIMESTAMP", 6))
LARGE = (*LOBS, "XML")
BEFORE_PREFIX = "X"
_POSITION = DataType("VARCHAR", 16, bit=True)  # in the log
CCD_COLUMNS = (
    Column("IBMSNAP_COMMITSEQ", _POSITION, False),
    Column("IBMSNAP_INTENTSEQ", _POSITION, False),
    Column("IBMSNAP_OPERATION", DataType("CHAR", 1), False),
    LOGMARKER._replace(nullable=False),
)
UOW_COLUMNS = {
    column.name: column
    for column in (
        Column("IBMSNAP_AUTHID", DataType("VARCHAR", 128)),
        Column("IBMSNAP_AUTHTKN", DataType("VARCHAR", 30)),
        Column("IBMSNAP_PLANID", DataType("VARCHAR", 8)),
        Column("IBMSNAP_UOWID", _POSITION),
    )
}
_LONGEST_NAME = 128


class Ccd(NamedTuple):
    """The columns that a CCD target has beside the source's."""

    condensed: bool = True  # one row for each key, and not one for each change
    uow_columns: ColumnNames = ()
    before_prefix: str = ""  # empty if it has no before images
    before_columns: ColumnNames = ()  # by their names at the target. With none, all but LOB and XML


class Shape(NamedTuple):
    source: Table
    columns: Mapping[str, str]  # each source column's name at the target
    key: ColumnNames = ()  # source columns
    logmarker: bool = False
    ccd: Ccd | None = None

    @property
    def audit(self) -> tuple[Column, ...]:
        """The target's columns that Q Apply fills from the log."""
        if self.ccd:
            return (*CCD_COLUMNS, *(UOW_COLUMNS[name] for name in self.ccd.uow_columns))
        return (LOGMARKER,) if self.logmarker else ()

    @property
    def keeps_history(self) -> bool:
        return self.ccd is not None and not self.ccd.condensed

    @property
    def before_images(self) -> dict[str, str]:
        """For a source column, the target's column that takes its old value."""
        if not (self.ccd and self.ccd.before_prefix):
            return {}
        small = {
            here: there for here, there in self.columns.items() if self.source.columns[here].type.name not in LARGE
        }
        chosen = self.ccd.before_columns or small.values()
        return {here: self.ccd.before_prefix + there for here, there in small.items() if there in chosen}

    @property
    def target_key(self) -> ColumnNames:
        return tuple(self.columns[name] for name in self.key)


def shape(
    source: Table,
    include: Sequence[tuple[str, str]] = (),
    exclude: Sequence[str] = (),
    key: Sequence[str] = (),
    *,
    logmarker: bool = False,
    ccd: Ccd | None = None,
) -> Shape:
    """In the source's order. `include` pairs source with target columns, and `key` names them as the target does."""
    at_target = dict(include)
    at_source = {there: here for here, there in include}
    key = [at_source.get(name, name) for name in key]
    named = ([here for here, _ in include], exclude, key)
    refuse(source, *(reason for names in named for reason in _unknown(source, names)))
    found = Shape(source, {}, tuple(key), logmarker, ccd)
    marker = [column.name for column in found.audit]
    columns = _chosen(source, at_target, {*exclude, *marker})
    if not columns or len({*columns.values(), *marker}) < len(columns) + len(marker):
        refuse(source, "TRGCOLS must leave at least one column, and fill each target column once")
    if at_source != at_target and at_source.keys() <= source.columns.keys():
        refuse(source, "TRGCOLS INCLUDE can be read both ways, and IBM's order in a pair is unconfirmed")
    found = found._replace(columns=columns)
    refuse(source, *_wrong_before_images(found))
    return found


def _wrong_before_images(given: Shape) -> Iterator[str]:
    images = given.before_images
    having = {given.columns[name] for name in images}
    for name in given.ccd.before_columns if given.ccd else ():
        if name not in having:
            yield f"{name} can have no before image: it is LOB or XML, or no column of the target"
    for name in images.values():
        if name in given.columns.values() or len(name.encode()) > _LONGEST_NAME:
            yield f"the name {name} of a before image is taken or too long; give another PREFIX"


def _chosen(source: Table, at_target: Mapping[str, str], left_out: Collection[str]) -> dict[str, str]:
    if at_target:
        return {name: at_target[name] for name in source.columns if name in at_target and name not in left_out}
    return {name: name for name in source.columns if name not in left_out}


def _unknown(table: Table, names: Sequence[str]) -> Iterator[str]:
    for name in dict.fromkeys(names):
        if name not in table.columns:
            yield f"it has no column {name}.{nearest(name, table.columns)}".rstrip(".?")
        elif names.count(name) > 1:
            yield f"its column {name} is named twice"


def keyed(given: Shape, say: Say, target: Table | None = None) -> Shape:
    """With its key: the one given, or else one of an existing target, one of the source, or all columns."""
    source_keys = _unique_keys(given.source)
    target_keys = _target_keys(given, target, source_keys) if target else []
    chosen = given._replace(key=given.key or _best_key(given, target_keys, source_keys))
    _check_key(chosen)
    is_the_only_key = len(chosen.key) == 1 and source_keys == [chosen.key]
    _refuse_rowid(chosen, allowed=chosen.key if target and is_the_only_key else ())
    if given.keeps_history:  # no row is ever looked for
        return chosen
    if not _covers(chosen.key, source_keys):
        say(msg.KEY_NOT_UNIQUE(table=given.source, key=some(chosen.key)))
    elif target and not _covers(chosen.key, target_keys):
        say(msg.KEY_NOT_UNIQUE(table=target, key=some(chosen.target_key)))
    return chosen


def _unique_keys(table: Table) -> list[ColumnNames]:
    """The primary key, then unique indexes: those with no nullable column first, and short before long."""
    unique = [index for index in table.indexes if index.unique and all(c in table.columns for c in index.columns)]
    unique.sort(key=lambda i: (i.kind != "primary", any(table.columns[c].nullable for c in i.columns), len(i.columns)))
    return [index.columns for index in unique]


def _target_keys(given: Shape, target: Table, source_keys: Sequence[ColumnNames]) -> list[ColumnNames]:
    """By the source's names, and first those that are unique at the source too."""
    at_source = {there: here for here, there in given.columns.items()}
    keys = [tuple(at_source.get(name, "") for name in key) for key in _unique_keys(target)]
    return sorted(keys, key=lambda key: not _covers(key, source_keys))


def _best_key(given: Shape, target_keys: list[ColumnNames], source_keys: list[ColumnNames]) -> ColumnNames:
    for key in target_keys + source_keys:
        if all(name in given.columns for name in key):
            return key
    if source_keys:
        names = ", ".join(source_keys[0])
        refuse(given.source, f"its key ({names}) is not among the replicated columns; add it, or give KEYS")
    own = (name for name in given.columns if name not in VERSION_COLUMNS)
    return tuple(name for name in own if given.source.columns[name].type.name not in LARGE)


def _check_key(chosen: Shape) -> None:
    source = chosen.source
    refuse(source, *(f"the key column {name} is not replicated" for name in chosen.key if name not in chosen.columns))
    if not chosen.key or any(source.columns[name].type.name in LARGE for name in chosen.key):
        refuse(source, "a key needs columns, and none that is LOB or XML")


def _refuse_rowid(chosen: Shape, allowed: ColumnNames) -> None:
    for name, column in chosen.source.columns.items():
        if column.type.name == "ROWID" and name in chosen.columns and name not in allowed:
            reason = f"the ROWID {name} is replicated only as the one unique index; name it in TRGCOLS EXCLUDE"
            refuse(chosen.source, reason)


def _covers(key: Sequence[str], unique_keys: Sequence[Sequence[str]]) -> bool:
    return any(set(unique) <= set(key) for unique in unique_keys)

"""A started subscription as Q Apply holds it, and how one change is written to its table."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from asnutil.db2.database import Record, Result, SqlError
from asnutil.db2.model import LOBS, Key
from asnutil.db2.sql import identifier, identifiers, qualified
from asnutil.sandbox.database import SandboxDatabase
from asnutil.sandbox.engines import formulas
from asnutil.sandbox.engines.sources import Unfit
from asnutil.sandbox.log import Image

DUPLICATE_KEY = -803
USER_TABLE, CCD = 1, 2
AUDIT_COLUMNS = tuple(
    f"IBMSNAP_{name}"
    for name in ("COMMITSEQ", "INTENTSEQ", "OPERATION", "LOGMARKER", "AUTHID", "AUTHTKN", "PLANID", "UOWID")
)


class StartedTarget(NamedTuple):
    name: str
    recvq: str
    state: str
    owner: str
    table: str
    source: Record  # the schema message; empty until one has come
    copied: dict[str, str]  # each by its target column: a source column,
    computed: dict[str, str]  # an expression,
    audited: dict[str, str]  # or an audit value
    before_images: dict[str, str]  # the target column whose old value it takes
    key: list[str]
    ccd: bool
    condensed: bool
    splits_key_updates: bool
    rule: str
    conflict_action: str
    error_action: str
    accepted: str  # SQLSTATEs
    subgroup: str  # of a bidirectional pair

    @property
    def where(self) -> Record:
        return {"SUBNAME": self.name, "RECVQ": self.recvq}

    @property
    def target(self) -> Key:
        return self.owner, self.table


def target_from(row: Record, columns: list[Record], source: Record) -> StartedTarget:
    """From its row in IBMQREP_TARGETS and those in IBMQREP_TRG_COLS."""
    if row["TARGET_TYPE"] not in (USER_TABLE, CCD):
        raise Unfit(f"the stand-in does not do TARGET_TYPE {row['TARGET_TYPE']}")
    if row.get("HAS_PARTS") == "Y" or row["CONFLICT_RULE"] not in ("K", "C", "A"):
        raise Unfit("the stand-in does no partitions, and no CONFLICT_RULE but K, C and A")

    def mapped(*kinds: str | None) -> dict[str, str]:
        return {c["TARGET_COLNAME"]: c["SOURCE_COLNAME"] for c in columns if c["MAPPING_TYPE"] in kinds}

    target = StartedTarget(
        name=row["SUBNAME"],
        recvq=row["RECVQ"],
        state=row["STATE"],
        owner=row["TARGET_OWNER"],
        table=row["TARGET_NAME"],
        source=source,
        copied=mapped("R", None, ""),
        computed=mapped("E"),
        audited=mapped("C"),
        before_images={c["BEF_TARG_COLNAME"]: c["TARGET_COLNAME"] for c in columns if c["BEF_TARG_COLNAME"]},
        key=[c["TARGET_COLNAME"] for c in columns if c["IS_KEY"] == "Y" and c["MAPPING_TYPE"] != "C"],
        ccd=row["TARGET_TYPE"] == CCD,
        condensed=row["TARGET_TYPE"] != CCD or row["CCD_CONDENSED"] != "N",
        splits_key_updates=row.get("CCD_KEYUPD_AS_DELINS") == "Y",
        rule=row["CONFLICT_RULE"],
        conflict_action=row["CONFLICT_ACTION"],
        error_action=row["ERROR_ACTION"],
        accepted=row["OKSQLSTATES"] or "",
        subgroup=(row["SUBGROUP"] or "") if row["SUBTYPE"] == "B" else "",
    )
    if len(target.copied) + len(target.computed) + len(target.audited) < len(columns):
        raise Unfit("the stand-in does no MAPPING_TYPE but R, E and C")
    if unknown := sorted(set(target.audited.values()) - set(AUDIT_COLUMNS)):
        raise Unfit(f"{unknown[0]} is no audit value")
    if target.condensed and not target.key:
        raise Unfit("IBMQREP_TRG_COLS gives it no key")
    return target


class Writing:
    """Writes changes to one target. `audit` holds the audit values of the change in hand."""

    def __init__(self, db: SandboxDatabase, target: StartedTarget) -> None:
        self.db, self.target, self.table = db, target, qualified(*target.target)

    def mapped(self, image: Image) -> Image:
        target = self.target
        row = {column: image[name] for column, name in target.copied.items() if name in image}
        for column, expression in target.computed.items():
            row[column] = formulas.value(self.db, expression, target.source["types"], image)
        return row

    def marks(self, audit: Record, old: Image | None) -> Image:
        """The audit columns and the before images."""
        audited = {column: audit[name] for column, name in self.target.audited.items()}
        return audited | {column: (old or {}).get(of) for column, of in self.target.before_images.items()}

    def apply(self, old: Image | None, new: Image | None, audit: Record) -> str:
        """The kind of conflict, if there is one. Then nothing was written."""
        if old is None:
            return self._add((new or {}) | self.marks(audit, None))
        changed = {} if new is None else {name: value for name, value in new.items() if value != old.get(name)}
        expected = self._key(old) | self._checked(old, changed)
        if new is None:
            found = self._delete(expected)
        else:
            sent = changed if changed and self.target.source.get("changed_only") else self._but_same_key(old, new)
            found = self._update(sent | self.marks(audit, old), expected)
        return "" if found else "CHECKFAILED" if self._exists(self._key(old)) else "NOTFOUND"

    def _add(self, row: Image) -> str:
        try:
            self.insert(row)
        except SqlError as error:
            if error.sqlcode != DUPLICATE_KEY or not self._exists(self._key(row)):  # another index: an error
                raise
            return "DUPLICATE"
        return ""

    def force(self, old: Image | None, new: Image | None, audit: Record, displace: bool = False) -> None:
        """Make the row what the change left, whatever it is now."""
        if self.target.ccd:
            self._record(old, new, audit)
            return
        if old is not None and (new is None or self._key(old) != self._key(new)):
            free = new is not None and not self._exists(self._key(new))
            if new is not None and free and self._rewrite(old, new | self.marks(audit, old), displace):
                return
            self._delete(self._key(old))
        if new is not None:
            self._put(new | self.marks(audit, old), displace)

    def _record(self, old: Image | None, new: Image | None, audit: Record) -> None:
        """In a CCD table a delete stays, as a row marked D."""
        if old and new and self._key(old) != self._key(new) and self.target.splits_key_updates:
            self._record(old, None, audit | {"IBMSNAP_OPERATION": "D"})
            intent = (int.from_bytes(audit["IBMSNAP_INTENTSEQ"]) + 1).to_bytes(16)
            self._record(None, new, audit | {"IBMSNAP_OPERATION": "I", "IBMSNAP_INTENTSEQ": intent})
            return
        row = (new or old or {}) | self.marks(audit, old)
        if not self.target.condensed:
            self.insert(row)
            return
        if old and self._key(old) != self._key(row):
            self._delete(self._key(old))
        self._put(row, displace=False)

    def _put(self, row: Image, displace: bool) -> None:
        if not self._rewrite(row, row, displace):
            self.insert(row)

    def _rewrite(self, old: Image, row: Image, displace: bool) -> bool:
        """With `displace`, a row that a copy brought from the future gives way; its own change is still to come."""
        for columns in self.db.unique_keys(self.target.target) if displace else ():
            if set(columns) <= row.keys() and not set(self.target.key) <= set(columns) and self._source_obeys(columns):
                clash = {name: row[name] for name in columns}
                if not self._exists(clash | self._key(old)):
                    self._delete(clash)
        return self._update(self._but_same_key(old, row), self._key(old))

    def _source_obeys(self, unique: Sequence[str]) -> bool:
        """Otherwise both rows are there to stay, and their clash is an error."""
        at_source = {self.target.copied.get(name) for name in unique}
        return any(at_source.issuperset(key) for key in self.target.source.get("unique", ()))

    def _key(self, row: Image) -> Image:
        return {name: row.get(name) for name in self.target.key}

    def _but_same_key(self, old: Image, new: Image) -> Image:
        return {name: value for name, value in new.items() if name not in self.target.key or value != old.get(name)}

    def _checked(self, old: Image, changed: Image) -> Image:
        if self.target.rule == "K":
            return {}
        table = self.db.table(self.target.target)
        lobs = {name for name, column in (table.columns if table else {}).items() if column.type.name in LOBS}
        names = changed if self.target.rule == "C" and changed else old
        return {name: old[name] for name in names if name not in lobs and name in old}

    # Statements

    def insert(self, row: Image) -> None:
        self.db.execute(_insert(self.table, tuple(row)), list(row.values()))

    def _update(self, values: Image, where: Image) -> bool:
        if not values:
            return self._exists(where)
        return self._run(_update(self.table, tuple(values)), where, list(values.values())).affected > 0

    def _delete(self, where: Image) -> bool:
        return self._run(f"DELETE FROM {self.table}", where).affected > 0

    def _exists(self, where: Image) -> bool:
        return bool(list(self._run(f"SELECT 1 FROM {self.table}", where).rows))

    def _run(self, sql: str, where: Image, values: Sequence[object] = ()) -> Result:
        tests = _tests(tuple((name, value is None) for name, value in where.items()))
        return self.db.execute(f"{sql} WHERE {tests}", [*values, *(v for v in where.values() if v is not None)])


@lru_cache(1000)
def _insert(table: str, columns: tuple[str, ...]) -> str:
    return f"INSERT INTO {table} ({identifiers(columns)}) VALUES ({', '.join('?' * len(columns))})"


@lru_cache(1000)
def _update(table: str, columns: tuple[str, ...]) -> str:
    return f"UPDATE {table} SET " + ", ".join(f"{identifier(name)} = ?" for name in columns)


@lru_cache(1000)
def _tests(columns: tuple[tuple[str, bool], ...]) -> str:
    return " AND ".join(identifier(name) + (" IS NULL" if null else " = ?") for name, null in columns)

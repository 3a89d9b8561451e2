"""The scratch schema. Its marker is made first and dropped last, so that a rerun can clear up after any kill."""

from itertools import chain
from zlib import crc32

from asnutil.db2 import catalog, zos
from asnutil.db2.catalog import Selection
from asnutil.db2.database import Database, SqlError
from asnutil.db2.model import Table
from asnutil.db2.sql import identifier, literal, literals, qualified
from asnutil.messages import ivp as msg

MARKER = "IVP_MARKER_OF_ASNUTIL_SUITE"
_OWN_NAMES = ("IVP_", "IBMQREP_")
_MADE_BY_DB2 = ("X", "P")  # kinds of table that hold a table's LOBs and XML on z/OS, and go with it
_ALREADY_EXISTS = -601


class Scratch:
    def __init__(self, db: Database, schema: str) -> None:
        self.db, self.schema = db, schema
        self.database = f"IVP{crc32(schema.encode()) >> 12:05X}" if db.platform == "zos" else ""
        self.selection = Selection([schema])

    def name(self, table: str) -> str:
        """As SQL."""
        return qualified(self.schema, table)

    def create_table(self, table: str, columns: str, encoding: str = "UNICODE") -> str:
        """Returns its name. The encoding is for z/OS."""
        where = f"IN DATABASE {self.database} CCSID {encoding}" if self.database else "ORGANIZE BY ROW"
        self.db.execute(f"CREATE TABLE {self.name(table)} ({columns}) {where}")
        self.db.commit()
        return self.name(table)

    def create(self) -> None:
        """One unit of work, so that there is never a database or schema of ours without the marker."""
        try:
            if self.database:
                self.db.execute(f"CREATE DATABASE {self.database}")
            else:
                self.db.execute(f"CREATE SCHEMA {identifier(self.schema)}")
        except SqlError as error:
            if error.sqlcode == _ALREADY_EXISTS:
                raise self._not_ours(f"{self.database or 'it'} exists, and has no marker of the suite") from None
            raise
        self.create_table(MARKER, "NOTE VARCHAR(8)")

    def remove(self) -> bool:
        """Whether there was anything to remove. Refuses a schema that is not the suite's alone."""
        self.db.rollback()
        tables = [t for t in catalog.tables(self.db, self.selection).values() if t.kind not in _MADE_BY_DB2]
        sequences = [name for _, name in catalog.sequences(self.db, self.selection)]
        if not tables and not sequences:
            return False
        self._check_ours(tables, sequences)
        for kind, names in self._contents(tables, sequences).items():
            for name in names:
                self.db.execute(f"DROP {kind} {self.name(name)}")
                self.db.commit()
        if self.database:
            self.db.execute(f"DROP DATABASE {self.database}")  # and with it the marker, and any table spaces
        else:
            self.db.execute(f"DROP TABLE {self.name(MARKER)}")
            self.db.execute(f"DROP SCHEMA {identifier(self.schema)} RESTRICT")
        self.db.commit()
        return True

    def _contents(self, tables: list[Table], sequences: list[str]) -> dict[str, list[str]]:
        """In the order to drop them. On LUW a trigger or view would outlive its table, and keep the schema."""
        triggers = chain.from_iterable(catalog.triggers(self.db, self.selection).values())
        return {
            "TRIGGER": [trigger.name for trigger in triggers if trigger.schema == self.schema],
            "VIEW": [table.name for table in tables if table.kind == "V"],
            "TABLE": [table.name for table in tables if table.kind != "V" and table.name != MARKER],
            "SEQUENCE": sequences,
        }

    def _check_ours(self, tables: list[Table], sequences: list[str]) -> None:
        if not any(table.name == MARKER and table.database == self.database for table in tables):
            raise self._not_ours("it holds tables or sequences, and no marker of the suite")
        names = [*(table.name for table in tables), *sequences]
        if not all(name.startswith(_OWN_NAMES) for name in names):
            raise self._not_ours("it holds a table or sequence that the suite did not make")
        if self.database and self._has_lodgers():
            raise self._not_ours(f"its database {self.database} holds a table of another schema")

    def _has_lodgers(self) -> bool:
        others = f"DBNAME = {literal(self.database)} AND CREATOR <> {literal(self.schema)} "
        others += f"AND TYPE NOT IN ({literals(_MADE_BY_DB2)})"
        return bool(catalog.rows_by_table(self.db, zos.TABLES._replace(where=others), Selection()))

    def _not_ours(self, reason: str) -> Exception:
        return msg.NOT_SCRATCH.error(schema=self.schema, db=self.db.name, reason=reason)

"""Databases and table spaces, and where a new table goes."""

import re
from itertools import count
from zlib import crc32

from asnutil.db2.model import Name, Table
from asnutil.db2.statements import AlterTablespace, CreateTablespace, RangePartitions
from asnutil.db2.zos import ROW_LIMITS
from asnutil.sandbox.catalog import space_rows
from asnutil.sandbox.errors import Rejected, unsupported
from asnutil.sandbox.objects import Space
from asnutil.sandbox.subsystem import Subsystem

DEFAULT_SPACE = Space("", "USERSPACE1", 32)  # LUW
_PENDING_OPTIONS = ("DSSIZE", "SEGSIZE", "MEMBER CLUSTER", "PAGENUM", "MOVE TABLE")


def create_database(subsystem: Subsystem, name: str) -> None:
    subsystem.define("DATABASE", ("", name), name, [(("SYSIBM", "SYSDATABASE"), {"NAME": name})])


def save(subsystem: Subsystem, space: Space) -> None:
    """A z/OS database that is merely named springs into being: a site has its own, and a rehearsal needs none."""
    name = space.database, space.name
    if space.database and not subsystem.definition("DATABASE", ("", space.database)):
        create_database(subsystem, space.database)
    tables = len(subsystem.linked("TABLESPACE", name)) if space.database else 0
    subsystem.define("TABLESPACE", name, space, space_rows(subsystem.platform, space, tables))


def create_tablespace(subsystem: Subsystem, statement: CreateTablespace) -> None:
    name = _name(subsystem, statement.database, statement.name)
    if subsystem.space(name):
        raise Rejected(-601, f"the table space {statement.name} already exists")
    clauses = {words[0]: words[1:] for words in map(str.split, statement.attributes)}
    if subsystem.platform == "luw":
        size = int(next(filter(str.isdigit, clauses.get("PAGESIZE", ())), DEFAULT_SPACE.page))
        page = size if size < 1024 else size // 1024
    else:
        page = _page_of(clauses.get("BUFFERPOOL", [""])[0])
    if page not in ROW_LIMITS:
        raise Rejected(-104, "a page size is 4, 8, 16 or 32 K")
    kinds = {"MAXPARTITIONS": "G", "NUMPARTS": "R", "SEGSIZE": " "}
    kind = "O" if statement.lob else next((kinds[word] for word in kinds if word in clauses), "G")
    partitions = int(clauses["NUMPARTS"][0]) if "NUMPARTS" in clauses else int(kind == "G")
    save(subsystem, Space(*name, page, kind, False, partitions))
    subsystem.new_spaces.add(name)


def _page_of(pool: str) -> int:
    size = re.match(r"BP(8|16|32)K", pool)
    return int(size[1]) if size else 4


def alter_tablespace(subsystem: Subsystem, statement: AlterTablespace) -> None:
    """Only the pending changes of z/OS leave a trace. They stay until they are dropped, for there is no REORG."""
    space = subsystem.space(_name(subsystem, statement.database, statement.name))
    if subsystem.platform == "luw" or not space:
        return
    text = " ".join(statement.words)
    if text == "DROP PENDING CHANGES":
        save(subsystem, space._replace(pending=()))
        return
    pending = [option for option in _PENDING_OPTIONS if f" {option} " in f" {text} "]
    if (pool := re.search(r"\bBUFFERPOOL (\w+)", text)) and _page_of(pool[1]) != space.page:
        pending.append("BUFFERPOOL")
    if "MAXPARTITIONS" in statement.words and space.kind == " ":
        pending.append("MAXPARTITIONS")
    save(subsystem, space._replace(pending=(*space.pending, *pending)))


def check_nothing_pending(subsystem: Subsystem, table: Table) -> None:
    space = subsystem.space((table.database, table.tablespace))
    if space and space.pending:
        raise Rejected(-20385, f"the table space {space.database}.{space.name} has pending definition changes")


def change_partitions(subsystem: Subsystem, table: Table, verb: str) -> None:
    if verb not in ("ADD", "ALTER"):
        raise unsupported(f"{verb} PARTITION")
    space = subsystem.space((table.database, table.tablespace))
    if verb == "ADD" and subsystem.platform == "zos" and space:
        save(subsystem, space._replace(partitions=space.partitions + 1))


def _name(subsystem: Subsystem, database: str, name: str) -> Name:
    return (database or "DSNDB04") if subsystem.platform == "zos" else "", name


def place(subsystem: Subsystem, table: Table, ranges: RangePartitions | None) -> Space:
    if subsystem.platform == "luw" and table.database:
        raise Rejected(-104, "on LUW, IN names a table space and no database")
    if subsystem.platform == "zos" and not table.tablespace:
        return _implicit(subsystem, table, ranges)
    name = _name(subsystem, table.database, table.tablespace or DEFAULT_SPACE.name)
    space = subsystem.space(name)
    if not space:
        raise Rejected(-204, f"the table space {'.'.join(filter(None, name))} is an undefined name")
    # Older scripts fill a segmented table space as they create it. Since function level 504 no table joins one later.
    filling = space.kind == " " and name in subsystem.new_spaces
    if subsystem.platform == "zos" and not filling and subsystem.linked("TABLESPACE", name):
        raise Rejected(-646, f"the table space {'.'.join(name)} already holds a table, and takes no other")
    return space


def _implicit(subsystem: Subsystem, table: Table, ranges: RangePartitions | None) -> Space:
    page = next((page for page, limit in ROW_LIMITS.items() if table.row_bytes <= limit), 32)
    database, stem = table.database or "DSN00001", re.sub("[^A-Z]", "R", table.name)[:4]
    names = (f"{stem}{crc32(f'{table} {n}'.encode()) % 65536:04X}" for n in count())
    name = next(name for name in names if not subsystem.space((database, name)))
    space = Space(database, name, page, implicit=True)
    return space._replace(kind="R", partitions=ranges.listed) if ranges else space

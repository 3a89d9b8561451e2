import re

from asnutil.batch.deliver import abandon
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, Keyword, matching, sql_name
from asnutil.batch.report import ROWSETS
from asnutil.db2 import luw
from asnutil.db2.database import Database, Result, SqlError, run
from asnutil.db2.script import Statement, Unterminated, lacks_its_end, statements
from asnutil.db2.sql import quoted
from asnutil.messages import AsnError
from asnutil.messages import batch as msg
from asnutil.zos.cards import cards

SCHEMA = Keyword("SCHEMA", "name", sql_name(), "the schema of names that the script does not qualify")
TERMINATOR = Keyword(
    "TERMINATOR",
    "c",
    matching(r"""[^\w\s,'"()]""", "give one character that is no letter, digit, comma, quote or parenthesis"),
    "the character that ends a statement",
    default=";",
)
_QUERY = re.compile(r"(?:\(|(?:SELECT|WITH|VALUES)\b)(?!.*\b(?:FINAL|NEW|OLD)\s+TABLE\b)", re.I | re.S)
_CHANGES_NOTHING = re.compile(rf"{_QUERY.pattern}|(?:SET|LOCK|COMMIT)\b", re.I | re.S)
_COMMITS = re.compile(r"COMMIT\b|TRUNCATE\b|CALL\s+(SYSPROC\.)?ADMIN_CMD\b", re.I)
_ROLLS_BACK = re.compile(r"ROLLBACK(\s+WORK)?", re.I)
_SEARCHES = re.compile(r"(UPDATE|DELETE|MERGE)\b", re.I)


def main(job: Job) -> None:
    db, report = job.database(), job.report
    script = _whole_script(job, db)
    if SCHEMA in job.parameters:
        db.execute(f"SET CURRENT SCHEMA = {quoted(job.parameters[SCHEMA])}")
    report.result[ROWSETS] = []
    changed, committed = False, "nothing"
    for statement in [*script, Statement(script[-1].line if script else 0, "COMMIT")]:
        result = _run(job, db, statement, committed)
        if result.columns:
            report.rowset(result.columns, result.rows)
        if _SEARCHES.match(statement.sql) and not result.affected:
            report.say(msg.NO_ROW(line=statement.line))
        elif _ROLLS_BACK.fullmatch(statement.sql):
            changed = False
        elif not _CHANGES_NOTHING.match(statement.sql):
            changed = True
        if changed and _COMMITS.match(statement.sql):
            changed, committed = False, f"the statements up to line {statement.line}"
            report.committed(db.name)
    report.say(msg.SCRIPT_RAN(count=len(script), db=db.name))


def _whole_script(job: Job, db: Database) -> list[Statement]:
    """Read to its end first, so that a script which is broken or cut short runs nothing."""
    lines = cards(job.sysin)
    if notice := lacks_its_end(lines):
        raise msg.NO_END_MARK.error(line=notice)
    given = list(statements(lines, db.platform, job.parameters[TERMINATOR]))
    if not given and "(asnutil " not in job.sysin:  # our script for a plan with no work is all comments
        raise msg.NO_SQL.error()
    script = [Statement(statement.line, _as_sql(db, statement)) for statement in given]
    if given and isinstance(given[-1], Unterminated) and not _harmless_if_cut(script[-1].sql):
        raise msg.UNTERMINATED.error(line=given[-1].line)
    return script


def _harmless_if_cut(sql: str) -> bool:
    return sql.upper() == "COMMIT" or bool(_QUERY.match(sql))


def _as_sql(db: Database, statement: Statement) -> str:
    """Scripts for LUW's command line hold commands that no driver takes."""
    verb, *rest = statement.sql[:200].upper().split()
    if verb in ("CONNECT", "TERMINATE"):
        if rest[:1] == ["TO"] and rest[1:2] not in ([db.name], [db.server]):
            raise msg.SCRIPT_CONNECTS.error(line=statement.line, db=db.name)
        return "COMMIT"  # which these commands do; and a password in one goes no further
    if db.platform == "luw" and verb in ("REORG", "RUNSTATS"):
        return luw.command(" ".join(statement.sql.split()))
    return statement.sql


def _run(job: Job, db: Database, statement: Statement, committed: str) -> Result:
    try:
        return run(db, statement.sql)
    except SqlError as error:
        abandon(job, db, statement.sql, error)
        shown = " ".join(statement.sql.split())[:500]
        stopped = msg.SCRIPT_STOPPED(line=statement.line, sql=shown, committed=committed)
        raise AsnError(*error.messages, stopped) from None


PROGRAM = Program(
    "ASNSQL",
    "run an SQL script, and stop at its first error",
    (DB, SCHEMA, TERMINATOR),
    main,
    script="the SQL statements",
    refuses=["RUNNOW"],
)

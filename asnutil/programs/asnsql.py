import re

from asnutil.batch.deliver import abandon
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import DB, Keyword, matching, sql_name
from asnutil.db2 import luw
from asnutil.db2.database import Database, SqlError, run
from asnutil.db2.script import Statement, statements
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
_CHANGES_NOTHING = re.compile(r"(SELECT|WITH|VALUES|SET|LOCK)\b(?!.*\b(FINAL|NEW|OLD)\s+TABLE\b)|\(", re.I | re.S)
_COMMITS = re.compile(r"COMMIT\b|TRUNCATE\b|CALL\s+(SYSPROC\.)?ADMIN_CMD\b", re.I)


def main(job: Job) -> None:
    db, report = job.database(), job.report
    given = statements(cards(job.sysin), db.platform, job.parameters[TERMINATOR])
    script = [Statement(s.line, _as_sql(db, s)) for s in given]  # read whole, so that a broken script runs nothing
    if not job.sysin.strip():
        raise msg.NO_SQL.error()
    if SCHEMA in job.parameters:
        db.execute(f"SET CURRENT SCHEMA = {quoted(job.parameters[SCHEMA])}")
    rowsets = report.result["rowsets"] = []
    changed, committed = False, "nothing"
    for line, sql in [*script, Statement(script[-1].line if script else 0, "COMMIT")]:
        try:
            result = run(db, sql)
        except SqlError as error:
            abandon(job, db, sql, error)
            stopped = msg.SCRIPT_STOPPED(line=line, sql=" ".join(sql.split())[:500], committed=committed)
            raise AsnError(*error.messages, stopped) from None
        if result.columns:
            rowsets.append({"columns": result.columns, "rows": result.rows})
            shown = ([f"X'{v.hex().upper()}'" if isinstance(v, bytes) else v for v in row] for row in result.rows)
            report.table(shown, result.columns)
            report.line()
        if re.match(r"(UPDATE|DELETE|MERGE)\b", sql, re.I) and not result.affected:
            report.say(msg.NO_ROW(line=line))
        elif re.fullmatch(r"ROLLBACK(\s+WORK)?", sql, re.I):
            changed = False
        elif not re.match(r"COMMIT\b", sql, re.I) and not _CHANGES_NOTHING.match(sql):
            changed = True
        if changed and _COMMITS.match(sql):
            changed, committed = False, f"the statements up to line {line}"
            report.committed(db.name)
    report.say(msg.SCRIPT_RAN(count=len(script), db=db.name))


def _as_sql(db: Database, statement: Statement) -> str:
    """Scripts for LUW's command line hold commands that no driver takes."""
    words = statement.sql[:200].upper().split()
    if words[0] in ("CONNECT", "TERMINATE"):
        if words[1:2] == ["TO"] and words[2:3] not in ([db.name], [db.server]):
            raise msg.SCRIPT_CONNECTS.error(line=statement.line, db=db.name)
        return "COMMIT"  # which these commands do; and a password in one goes no further
    if db.platform == "luw" and words[0] in ("REORG", "RUNSTATS"):
        return luw.command(" ".join(statement.sql.split()))
    return statement.sql


PROGRAM = Program(
    "ASNSQL",
    "run an SQL script, and stop at its first error",
    (DB, SCHEMA, TERMINATOR),
    main,
    script="the SQL statements",
    refuses=["RUNNOW"],
)

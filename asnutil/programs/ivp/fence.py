"""Whatever a job of the suite plans, no statement that changes or locks anything outside the scratch schema is sent."""

import re

from asnutil.messages import ivp as msg

_HARMLESS = re.compile(r"\s*(?:\(|(?:SELECT|WITH|VALUES|SET|COMMIT|ROLLBACK)\b)", re.I)
_NAMES_ITS_SCHEMA = (
    r"(?:CREATE|ALTER|DROP) (?:TABLE|VIEW|SEQUENCE)|CREATE (?:UNIQUE )?INDEX \S+ ON|CREATE TRIGGER|LOCK TABLE"
    r"|INSERT INTO|UPDATE|DELETE FROM|GRANT .* ON(?: TABLE)?|CALL SYSPROC\.ADMIN_CMD\(\(?'REORG TABLE"
)


def check(sql: str, schema: str, database: str) -> None:
    """`schema` is as SQL writes it, and `database` is the suite's own on z/OS."""
    if _HARMLESS.match(sql):
        return
    start = " ".join(sql[:500].split())
    allowed = (
        rf"(?:{_NAMES_ITS_SCHEMA}) {schema}\.",
        rf"(?:CREATE|DROP) SCHEMA {schema}(?: |$)",
        rf"(?:CREATE|DROP) DATABASE {database}$",
        rf"CREATE TABLESPACE \w+ IN {database}\b",
    )
    if not any(re.match(pattern, start) for pattern in allowed):
        raise msg.OUTSIDE_SCRATCH.error(sql=" ".join(start.split()[:3]), schema=schema)

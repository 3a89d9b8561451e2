"""Forms of IBM's language that are refused, by their words. They are looked for where the grammar stops."""

_ROWS = "the control-table rows that it needs are not published"
_FEDERATED = "only Db2 tables can be sources and targets"
_STORAGE = "storage clauses are not generated; create the table space first, and name it with IN"

REFUSED = {
    phrase: reason
    for reason, phrases in {
        "the rows of SQL Replication's sets and members are not published": ("SUBSCRIPTION SET", "MEMBER"),
        "the values that it stores in a registration are not published": (
            "ALTER REGISTRATION",
            "FULL REFRESH",
            "CAPTURE CHANGES",
            "FORWARDING",
        ),
        _ROWS: (
            "MANAGE TARGET CCD",
            "WITH BEFORE IMAGE",
            "TYPE STOREDPROC",
            "TRGCOLS EXPRESSION",
            "EXPRESSION",
            "PERIOD",
            "INCLUDE HISTORY",
            "CAPTURE_TRUNCATE",
            "EXIST DATA APPEND",
            "HEADER MQRFH2",
            "SCHEMASUB",
            "CREATE SUBSCRIPTION OPTIONS",
            "REMOTE SOURCE SERVER",
        ),
        _FEDERATED: ("NICKNAME", "NONIBM SERVER", "FEDERATED"),
        _STORAGE: ("SET PROFILE", "USING PROFILE", "ZOS INDEX", "PAGE LOCK", "ROW LOCK", "NAMING PREFIX"),
        "name each table with SET TABLES": ("FOR TABLES",),
        "name the database with DB, and give its connection string in ASNUTIL_DB_<NAME>": ("CONFIG SERVER",),
        "give a node's parameters in one list after USING": ("CAPPARMS", "APPPARMS"),
        "only a unidirectional Q subscription can have partitions": ("SRCPARTS",),
        "name the server with SET SERVER, and the schema with SET CAPTURE SCHEMA": ("CAP SERVER OPTIONS",),
        "asnutil does not connect to MQ": ("WSMQ MESSAGE FLOW", "MQ SCRIPT RUN NOW"),
        "asnutil drops no user table and no table space": ("DROP TARGET ALWAYS", "TABLESPACE WHEN EMPTY"),
        "a script holds only what is missing": ("FOR EXISTING YES",),
        "ASNQSTAT shows a schema and its parameters": ("SHOW SET ENV",),
        "ASNQDEF with RENAME= writes the script for other servers": ("PROMOTE",),
    }.items()
    for phrase in phrases
}


def refusal(words: list[str], at: int) -> str | None:
    """The refused form that starts at most one word after the one that the grammar did not take, and reaches it."""
    for phrase in REFUSED:
        wanted = phrase.split()
        if any(words[start : start + len(wanted)] == wanted for start in range(max(at - len(wanted), -1) + 1, at + 2)):
            return phrase
    return None

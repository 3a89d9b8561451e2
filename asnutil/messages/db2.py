"""ASNU200 to ASNU229: connections and SQL."""

from asnutil.messages import FAILED, Entry

CANNOT_CONNECT = Entry(
    200,
    FAILED,
    "Could not connect to {db}: {reason}.",
    "DB= is the name in an ASNUTIL_DB_<NAME> setting, or else the local subsystem on z/OS and a catalogued "
    "alias elsewhere. On z/OS a job attaches to one subsystem, DB2_SUBSYSTEM= or else the first that it names; "
    "give any other by its location name. In a sandbox it is a subsystem made by asnutil sandbox create.",
)
SQL_FAILED = Entry(
    201,
    FAILED,
    "{db} gave SQLCODE {sqlcode}, SQLSTATE {sqlstate}: {text}",
    "Db2 rejected a statement. SQLSTATE 75001 is a script's guard: the script was planned for another "
    "server or an earlier state, so write it again.",
)
CANNOT_READ_TABLE = Entry(
    202,
    FAILED,
    "Could not read {what} on {db}: SQLCODE {sqlcode}, {text}",
    "A query failed, so nothing is known about that object and nothing is planned for it. "
    "-551 is a missing privilege, -904 an unavailable resource, -911 and -913 a lock held by another job.",
)
UNCLOSED = Entry(
    203,
    FAILED,
    "Line {line}: {what} is never closed.",
    "Add the closing quote or comment mark. Nothing was run.",
)
NO_DRIVER = Entry(
    204,
    FAILED,
    "Could not connect to {db}: the Db2 driver ibm_db could not be loaded ({reason}). Install it with "
    "pip install ibm_db, or set ASNUTIL_SANDBOX to rehearse without Db2.",
    "A real Db2 is reached through IBM's Python driver, which is installed separately. On z/OS it also needs "
    "SDSNEXIT, SDSNLOAD and SDSNLOD2 in STEPLIB. Nothing was changed.",
)

"""ASNU850 to ASNU899: the Sybase Replication Agent for Db2."""

from asnutil.messages import DONE, FAILED, REFUSED, WARNING, Entry

READ = Entry(850, DONE, "Read {count} setting(s) from {name}.", "Lines that start with * or # are comments.")
NO_SETTINGS = Entry(
    851,
    FAILED,
    "{name} sets no parameter of the Replication Agent. CONFIG= names its LTMCFG file, with a Name=value on each line.",
    "The file is empty or is something else.",
)
TOO_LONG = Entry(
    852,
    FAILED,
    "{name} has more than the limit of {limit} lines. CONFIG= names the agent's LTMCFG file.",
    "An agent has well under a hundred parameters, so this is probably another file.",
)
UNREAD_LINE = Entry(
    853,
    WARNING,
    "Line {line} is not one Name=value, so it was not checked. Correct it, or start it with * as a comment.",
    "The line is not shown, because it may hold a password. Each setting goes on a line of its own.",
)
UNKNOWN_NAME = Entry(
    854,
    WARNING,
    "Line {line}: {name} is not a parameter that asnutil knows, so it was not checked.{hint}",
    "The list of parameters differs by release, so the name may well be right. Check its spelling.",
)
TWICE = Entry(
    855,
    REFUSED,
    "{name} has different values on lines {first} and {line}. Remove one.",
    "Which of the two the agent takes is not documented. The other checks use the first.",
)
MISSING = Entry(
    860,
    REFUSED,
    "{name} has no value, and {purpose}. Set it.",
    "The agent needs the protocol, the Replication Server, its login and the connection's two names. "
    "With Use_repdef=Y it also needs the RSSD's server, database and login.",
)
BAD_VALUE = Entry(
    861,
    REFUSED,
    "Line {line}: {name}={value} is not valid. Give {allowed}.",
    "Every value in the file is case-sensitive.",
)
NEEDS_REPDEF = Entry(
    862,
    WARNING,
    "Line {line}: {name}=Y is meant for use with Use_repdef=Y. Set that too, or set this to N.",
    "The option relies on the replication definition, which the agent reads only with Use_repdef=Y.",
)
LOOP = Entry(
    863,
    REFUSED,
    "Line {line}: with LTM_process_maint_uid_trans=Y, two-way replication sends each change round without end. "
    "Set it to N.",
    "Changes that arrive from another site are applied by the maintenance user, and Y sends them out again.",
)
MAYBE_LOOP = Entry(
    864,
    WARNING,
    "Line {line}: LTM_process_maint_uid_trans=Y makes changes loop if this Db2 is also a replicate of its replicates. "
    "Set it to N, or give TWO_WAY=N.",
    "The file does not show whether replication runs both ways. TWO_WAY= says so.",
)
SAME_USER = Entry(
    865,
    WARNING,
    "Line {line}: RS_user is the maintenance user. Give the agent a login of its own, with connect source permission.",
    "The maintenance user is the one in Replication Server's create connection command.",
)
BAD_MAINTENANCE_USER = Entry(
    866,
    REFUSED,
    "The maintenance user {user} is no z/OS user id. Use 1 to 8 letters, digits or @#$ in the connection.",
    "The maintenance user may update Db2, so z/OS must accept the name.",
)
OTHER_SOURCE = Entry(
    867,
    REFUSED,
    "Line {line}: {name}={value} differs{how} from {wanted} in the connection, so the agent cannot connect. "
    "Make them the same.",
    "Replication Server finds the connection by RS_source_ds and RS_source_db, and is case-sensitive.",
)
SOURCE_CASE = Entry(
    868,
    WARNING,
    "Line {line}: RS_source_db={value} is the subsystem {db} in another case. "
    "It must be spelt as in create connection; give CONNECTION= to check that.",
    "Replication Server is case-sensitive, and a connection is usually named after the subsystem.",
)
NOT_CHECKED = Entry(
    869,
    DONE,
    "Not checked: {what}. Give {keyword}= to check that.",
    "Part of the set-up is in Replication Server or in Db2, and not in the file.",
)
WHICH_OBJECTS = Entry(
    880,
    FAILED,
    "{db} has {found}. Give the owner of the agent's LTMOBJECTS table as SCHEMA=.",
    "The owner is SCHEMA=, else the file's Creator, else that of the only table of that name.",
)
MARKED = Entry(
    881,
    DONE,
    "Tables marked in {objects}: {count}, of which {ready} can be replicated.",
    "Such a table exists, has DATA CAPTURE CHANGES and has not stopped on an error.",
)
NONE_MARKED = Entry(
    882,
    WARNING,
    "{objects} has no rows, so the agent replicates nothing. Insert a row for each primary table.",
    "The agent reads the tables to replicate from LTMOBJECTS.",
)
NO_TABLE = Entry(
    883,
    REFUSED,
    "{table} is marked for replication, but {problem}. Correct or delete its row in LTMOBJECTS.",
    "CREATOR and NAME must be those of a base table, in the catalog's case.",
)
STOPPED = Entry(
    884,
    REFUSED,
    "Replication of {table} stopped with ERROR_CODE {code}. Remove the cause, bring the replicate up to date, "
    "then delete its row in LTMOBJECTS and insert it again.",
    "The agent's log has the cause. asnutil never clears the code, because changes since the error were not sent.",
)
NO_CAPTURE = Entry(
    885,
    REFUSED,
    "DATA CAPTURE CHANGES is missing on {tables}. Run {script}, or run this job with RUNNOW=Y.",
    "Without it, the log does not hold the whole rows that the agent needs.",
)

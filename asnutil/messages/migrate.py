"""ASNU330 to ASNU499: checking, creating, upgrading and falling back. bind.py has some of these numbers."""

from asnutil.messages import DONE, FAILED, REFUSED, WARNING, Entry

_REPAIR = "ASNCATM CHECK writes the statement that repairs it, and runs it with RUNNOW=Y."

# Findings
TABLE_MISSING = Entry(330, REFUSED, "Table {table} is missing.{note}", f"The definition has this table. {_REPAIR}")
COLUMN_MISSING = Entry(
    331, REFUSED, "Column {table}.{column} {type} is missing.{note}", f"The definition has this column. {_REPAIR}"
)
TOO_NARROW = Entry(
    332,
    REFUSED,
    "Column {table}.{column} is {type} and must hold {wanted}.{note}",
    f"The engine may write values that do not fit. A wider type is no finding. {_REPAIR}",
)
MISNAMED = Entry(
    333,
    REFUSED,
    "Column {table}.{column} is named {wanted} at this level.",
    f"IBM renamed the column, and an engine knows only its own level's name. {_REPAIR}",
)
INDEX_MISSING = Entry(
    334,
    REFUSED,
    "Table {table} lacks its {index}.{note}",
    f"No index of any name has these columns and this uniqueness. {_REPAIR}",
)
NO_DATA_CAPTURE = Entry(
    335,
    REFUSED,
    "Table {table} lacks DATA CAPTURE CHANGES.",
    f"Capture reads signals from the log, so without this it never sees one. {_REPAIR}",
)
REORG_PENDING = Entry(
    336,
    REFUSED,
    "Table {table} is reorg-pending, and unusable until REORG TABLE {table} has run.",
    f"An earlier script changed a column and did not reorganise the table. {_REPAIR}",
)
ATTRIBUTE_DIFFERS = Entry(
    337,
    WARNING,
    "Column {table}.{column} is {has}, where the definition has {wanted}.",
    "None of IBM's known scripts produces this difference. It is left as it is; alter it if it is not intended.",
)
UNKNOWN_ITEMS = Entry(
    338,
    DONE,
    "Table {table} has more than its definition, which stays as it is: {items}.",
    "The site or later IBM maintenance added these. asnutil drops nothing.",
)
UNKNOWN_TABLES = Entry(
    339,
    DONE,
    "Schema {schema} has other tables, which stay as they are: {tables}.",
    "The site or later IBM maintenance added these. asnutil drops nothing.",
)
OPTIONAL_MISSING = Entry(
    340,
    DONE,
    "Table {table} lacks optional items from later maintenance: {items}.",
    "IBM added these without a new level, so a correctly migrated site may lack them. ASNCATM UPGRADE adds them to "
    "Q Replication's tables.",
)
COLUMNS_NOT_KNOWN = Entry(
    341,
    WARNING,
    "Table {table} is missing, and the built-in definitions lack its columns and perhaps others of z/OS. "
    "Give REFERENCE=//'hlq.SASNSAMP(ASNQCTLZ)' for a complete migration.",
    "IBM does not publish its z/OS DDL, and asnutil invents no column. Every z/OS site has that DDL in SASNSAMP.",
)
LEVEL_UNDATED = Entry(
    342,
    WARNING,
    "IBM does not say which columns came with {level}, so only those of the level before are certain.",
    "Give REFERENCE= with db2look's DDL of tables that this code created, or go to a level that is known.",
)
LEVEL_NOT_KNOWN = Entry(
    343,
    WARNING,
    "Level {level} is newer than the built-in definitions, which end at {highest}. Give REFERENCE=.",
    "What that level adds is neither checked nor created. A reference from the installed code defines it.",
)
LEVELS_UNSET = Entry(
    344,
    WARNING,
    "{control} is at ARCH_LEVEL 1140, but a function level is null. ASNCATM UPGRADE sets it.",
    "CURRENT_LEVEL or CONTROL_TABLES_LEVEL has no value. CHECK never sets a level.",
)
VIEW_AFFECTED = Entry(
    345,
    WARNING,
    "The {kind} {name} uses {table}, so {change} makes Db2 regenerate it, and fails if Db2 cannot.",
    "A view normally follows a change of type. If the ALTER fails, drop the view, run again and create it anew.",
)

# What stops a plan
NOT_A_TABLE = Entry(
    350,
    REFUSED,
    "{table} is a view or an alias, not a table. Run the job on the schema that holds the table.",
    "Only a table can be checked against its definition and altered.",
)
INCOMPLETE = Entry(
    351,
    REFUSED,
    "Db2 marks the definition of {table} incomplete. Create the index or LOB objects that it lacks.",
    "Every use of the table fails with -540 or -747. SYSIBM.SYSTABLES.TABLESTATUS says what is missing.",
)
NO_VALUE_FOR_COLUMN = Entry(
    352,
    REFUSED,
    "Column {table}.{column} is NOT NULL with no default, so its value would be a guess. Add it by hand.",
    "Db2 needs a value for such a column in every row. Restore the table, or add the column with the right values.",
)
INCOMPATIBLE_TYPE = Entry(
    353,
    REFUSED,
    "Column {table}.{column} cannot go from {type} to {wanted} without converting its values. Do that by hand.",
    "Only a widening keeps every value and its meaning.",
)
DUPLICATE_KEYS = Entry(
    354,
    REFUSED,
    "Table {table} has rows that its {index} would reject. Remove the duplicates.",
    "Creating the index would fail with -603, and which row to keep would be a guess.",
)
BLOCKED_BY_DEPENDENT = Entry(
    355,
    REFUSED,
    "The {kind} {name} on {table} may block {change}. Drop it for the migration, and create it again after.",
    "Db2 refuses (-750) to change a column that a trigger uses, or to rename one under a view. The catalog shows "
    "only that the object uses the table, so any such object counts.",
)
ROW_TOO_LONG = Entry(
    356,
    REFUSED,
    "Rows of {table} would take {length} bytes, and table space {tablespace} holds {limit}. Move it to larger "
    "pages first.",
    "The ALTER would fail with -670.",
)
CURRENT_ABOVE_TABLES = Entry(
    357,
    REFUSED,
    "{control}: CURRENT_LEVEL {current} is above CONTROL_TABLES_LEVEL {tables}, so the engine would not start.",
    "An engine can activate only what its tables support. ASNCATM UPGRADE raises the tables; ASNQFALL lowers "
    "the level.",
)
ABOVE_INSTALLED = Entry(
    358,
    REFUSED,
    "{control}: level {level} is above {limit}, the installed code by {source}. If newer code is installed, "
    "say so with "
    "POSSIBLE_LEVEL=.",
    "Tables must not be at a higher level than the code that runs on them. The POSSIBLE_LEVEL column is stale from a "
    "PTF until the engine's next start.",
)
WOULD_LOWER = Entry(
    359,
    REFUSED,
    "{control}: {column} is {held}, and an upgrade lowers no level. ASNQFALL LEVEL={level} does.",
    "Falling back has rules of its own, so it is never a side effect.",
)
NO_SUCH_LEVEL = Entry(
    360,
    REFUSED,
    "{level} is not a function level on {platform}, where they start at {first}.",
    "Give a level that the platform has. If the installed code is at 1021, install 1140 code first.",
)
SERVER_TOO_OLD = Entry(
    361,
    REFUSED,
    "{db} is Db2 {version}, whose own replication code is below 1140. If newer code runs against it, give "
    "POSSIBLE_LEVEL=.",
    "On LUW, level 1140 came with Db2 11.5, so LATEST would be a guess on an older server.",
)
REFERENCE_NEEDED = Entry(
    362,
    REFUSED,
    "{db} is on z/OS, where the built-in definitions are incomplete. Give "
    "REFERENCE=//'hlq.SASNSAMP(ASNQCTLZ)' from the "
    "new code, or set ASNUTIL_REFERENCE.",
    "IBM does not publish its z/OS DDL, but every site has it. REFERENCE=BUILTIN does all that is known without it.",
)
ALREADY_THERE = Entry(
    363,
    REFUSED,
    "{control} already exists, with {values}. ASNCATM changes the level of existing tables.",
    "Creating never overwrites a parameter row.",
)
RUNNING = Entry(
    364,
    REFUSED,
    "{control} is in use: {sign}. Stop the engine, or give ALLOW=RUNNING.",
    "An engine reads its levels only when it starts, and its cached statements block DDL.",
)
IN_USE = Entry(
    365,
    REFUSED,
    "{control} uses {function} ({names}), which 1021 code cannot run. Remove that first.",
    "Partition subscriptions, message format E and proxy log reading came with 1140.",
)
NO_SUCH_QUEUE = Entry(366, REFUSED, "{control} has no queue {queue}.{hint}", "A lower-case name goes in double quotes.")
NO_QUEUE_LEVELS = Entry(
    367,
    REFUSED,
    "{control} is at 1021, which does not use {column}.",
    "At 1021, COMPATIBILITY in IBMQREP_CAPPARMS gives the message format of all queues.",
)
NOT_1140 = Entry(
    368,
    REFUSED,
    "{control} is at ARCH_LEVEL {level}, not 1140. ASNQ1140 or ASNCATM UPGRADE migrates it.",
    "ASNV1140 verifies a finished migration. ASNCATM CHECK checks tables at whatever level they have.",
)
NOTHING_FOUND = Entry(
    369,
    REFUSED,
    "{db} has no {what} control tables in a schema {schema}. Check DB= and SCHEMA=.",
    "The catalog was read, and it lists none of their main tables.",
)
REFUSED_PLAN = Entry(
    370,
    REFUSED,
    "No script was written for {schema}, and nothing ran. Remove the causes above and run the job again.",
    "Whatever is known to fail is reported before the first statement.",
)
STEPS_LEFT = Entry(
    371,
    REFUSED,
    "{control}: the script ran, but the catalog still lacks this: {steps}.",
    "On z/OS an ALTER can be left pending until a REORG. Run that, then check again.",
)
WRONG_PLATFORM = Entry(
    372,
    FAILED,
    "{keyword}= is for {meant}, and {db} is on {platform}.",
    "SQLID= and DATABASE= place new objects on z/OS, and TABLESPACE= on LUW.",
)

# Progress
HEADING = Entry(400, DONE, "{control} ({platform}), against {definitions}.", "The start of one side's report.")
TARGET = Entry(401, DONE, "Target level {level}: {source}.", "The level that the tables go to, and where it came from.")
HELD_BACK = Entry(
    402,
    WARNING,
    "The POSSIBLE_LEVEL column holds LATEST at {level}, and it is stale until the engine's next start. If "
    "newer code is "
    "installed, run again with POSSIBLE_LEVEL= its level (asnutil knows up to {highest}).",
    "Only the engine writes that column. The PTF's cover letter gives the installed level.",
)
LONGER_COMMIT_TIME = Entry(
    403,
    DONE,
    "At 1140 the commit time in delimited messages gains six digits. Tell the consumers of {queues}.",
    "Messages of format D then carry microseconds in that field.",
)
WAITING = Entry(
    404,
    DONE,
    "{control} wrote a monitor row at {newest}. Waiting {seconds} seconds to see whether another follows.",
    "The engine's lock is free, but it has only just stopped, if it has.",
)
CLEAN = Entry(
    405, DONE, "{control}: no difference was found at level {level}.", "The tables match the definition in use."
)
NOTHING_TO_DO = Entry(406, DONE, "{control}: nothing to do.", "The tables and levels are already as asked.")
RUN_THE_SCRIPT = Entry(
    407,
    DONE,
    "Next: stop {engine}, then run {script} with {runner}, or run this job again with RUNNOW=Y.",
    "The script checks for itself that the server and the levels are still those that it was planned for.",
)
VERIFIED = Entry(408, DONE, "{control}: planned again from the catalog, and no step is left.", "The work is complete.")
AFTERWARDS = Entry(409, DONE, "{advice}", "What the change window needs besides this job.")
SUMMARY = Entry(410, DONE, "Summary of {count} schema(s):", "The job ends with the highest of their codes.")
NOT_DRAINED = Entry(
    411,
    WARNING,
    "The last monitor rows show messages waiting on {queues}. Let Q Apply drain them before levels go down.",
    "Older code cannot read messages that are in the newer format. The rows may predate the drain: check the "
    "queues in MQ.",
)
NEVER_REPORTED = Entry(
    412, DONE, "Never reported in a monitor row, so not known to be drained: {queues}.", "Check their depth in MQ."
)
INLINE_LOBS = Entry(
    413,
    WARNING,
    "LOB columns are replicated with LOB_SEND_OPTION I, which code below 1140.100 supports only in part: {columns}. "
    "To send them separately, run: {sql};",
    "Level 1140.100 widened the support for inline LOBs, and the upgrade to it set the option.",
)

REPAIRED_ELSEWHERE = Entry(
    414,
    DONE,
    "Table {table} serves all schemas. The plan for schema {schema} repairs it.",
    "Run that schema's script as well.",
)
COLUMN_STALE = Entry(
    415,
    DONE,
    "Until the engine has started, give POSSIBLE_LEVEL={level} to ASNV1140 and ASNCATM too.",
    "The POSSIBLE_LEVEL column still holds the old code's level, and without the parameter it decides.",
)

# Neighbours, queues and older levels
OTHER_SCHEMAS = Entry(428, DONE, "{db} has {what} control tables in: {schemas}.", "Give one of these as SCHEMA=.")
OTHERWISE_CLEAN = Entry(
    429,
    DONE,
    "{control}: apart from what is named above, the tables match level {level}.",
    "What is named above cannot be repaired by this job.",
)
BACKLOG = Entry(
    430,
    REFUSED,
    "{control} last saw messages waiting on {queues}, and older code may not be able to read them. "
    "Stop Q Capture and let Q Apply drain them. If MQ shows that the queues are empty, give ALLOW=BACKLOG.",
    "Only the newest monitor row of each queue counts. A script makes the same test when it runs.",
)
STILL_SENDING = Entry(
    431,
    REFUSED,
    "{capture} would go on sending format {sent} to {recvq}, which Q Apply cannot read at {level}. "
    "First stop that Q Capture and run: {job}. Or give ALLOW=BACKLOG.",
    "Q Capture sends the format that it last agreed with Q Apply. Falling back that Q Capture as a whole serves too.",
)
SENDER_UNKNOWN = Entry(
    432,
    WARNING,
    "It is not known whether the Q Capture of {recvq} sends a format above {level}: {reason}",
    "An end that cannot be reached never blocks a fall-back. Before it starts again, run ASNQFALL APPLY_LEVEL= there.",
)
RESTARTQ_TAKEN = Entry(
    433,
    REFUSED,
    "{other} already keeps its restart message on {queue} of {manager}. Give another RESTARTQ=.",
    "Two Q Captures would overwrite each other's place in the log, and skip changes after a restart.",
)
BLOCKED_BY_PENDING = Entry(
    434,
    REFUSED,
    "Table space {tablespace} has pending changes ({options}), so Db2 refuses to alter {table}. "
    "Run REORG TABLESPACE {tablespace} SHRLEVEL REFERENCE, or ALTER TABLESPACE {tablespace} DROP PENDING CHANGES.",
    "The ALTER would fail with -20385. SYSIBM.SYSPENDINGDDL lists the changes.",
)
PENDING_CHANGES = Entry(
    435,
    WARNING,
    "Table space {tablespace} has pending changes ({options}), which would stop an upgrade that alters {table}. "
    "Run REORG TABLESPACE {tablespace} SHRLEVEL REFERENCE before the change window.",
    "An ALTER of the table would fail with -20385. SYSIBM.SYSPENDINGDDL lists the changes.",
)
SET_TOO_NEW = Entry(
    436,
    REFUSED,
    "Subscription sets are above the level of their Apply, which is {level}: {sets}. Migrate the Apply tables.",
    "IBMSNAP_SUBS_SET.ARCH_LEVEL is above IBMSNAP_APPLEVEL.ARCH_LEVEL. IBM's scripts are in samples/repl/mig1021.",
)
KEPT_IN_OWN_SCHEMA = Entry(
    437,
    DONE,
    "{table} is in schema {schema}, and not in ASN.",
    "Debezium sets up its sites in this way, and Capture runs there. IBM's administration tools look in ASN.",
)
NEEDED_BY_NEWER_CODE = Entry(
    438,
    WARNING,
    "Table {table} lacks {column}, without which the Capture of Db2 12.1's recent fix packs stops with -206. "
    "Add it with the fix pack scripts in samples/repl/mig1140.",
    "IBM added the column with no new level. The Capture of an earlier release does not read it.",
)
OLD_FORMAT = Entry(
    439,
    WARNING,
    "{control} has COMPATIBILITY {level}, which stays. Before it starts on the new code, bring every Q Apply to 1001 "
    "or above, and raise COMPATIBILITY and each APPLY_LEVEL to match.",
    "1001 is the oldest message format that 1021 and 1140 code is known to send.",
)
NARROW_CCD = Entry(
    440,
    WARNING,
    "These columns of CCD targets hold log positions of fewer than 16 bytes: {columns}. "
    "Alter each to VARCHAR(16) FOR BIT DATA and reorganise its table before Q Apply starts.",
    "Q Apply would fail with ASN7707E. They are users' tables, whose readers may rely on the old length.",
)
UNRECEIVED = Entry(
    441,
    REFUSED,
    "Messages that older code cannot read may be waiting for {recvq}: {capture} {unreceived}. "
    "Stop Q Capture, and let Q Apply drain them and write a monitor row. If MQ shows that the queues are empty, give "
    "ALLOW=BACKLOG.",
    "A Q Apply that is stopped does not count what arrives, so Q Capture's monitor rows are read too.",
)

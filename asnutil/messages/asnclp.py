"""ASNU600 to ASNU699: ASNCLP."""

from asnutil.messages import DONE, FAILED, REFUSED, WARNING, Entry, Message


def at(place: str, message: Message) -> Message:
    """The message with the place in the script that gave rise to it."""
    return message._replace(text=f"{place}: {message.text}")


NO_SCRIPT = Entry(
    600,
    FAILED,
    "SYSIN holds no ASNCLP command. From a shell, give the script with -f FILE.",
    "ASNCLP reads its commands from SYSIN, or from -exe COMMAND. It has no prompt.",
)
NOT_Q_REPLICATION = Entry(
    601,
    REFUSED,
    "{place}: the script has no ASNCLP SESSION SET TO Q REPLICATION, so it is SQL Replication, where this {command} "
    "is not supported. If it is meant for Q Replication, add that command at its start.",
    "IBM's program starts every session in SQL Replication, where the same words mean other things.",
)
SYNTAX = Entry(
    602,
    FAILED,
    "{place}: {word} cannot stand here.{hint} Expected: {expected}.",
    "Correct the command. Check that the one before it ends with a semicolon. A name that is also a keyword may "
    "need double quotes. Near a password, words are not repeated.",
)
BAD_CHARACTER = Entry(
    603,
    FAILED,
    "{place}: {problem}.",
    "Text pasted from slides or mail often has typographic quotes. Retype the character.",
)
PLACEHOLDER = Entry(604, FAILED, "{place}: {word} is a placeholder. Put your own value there.", "Edit the sample.")
BAD_VALUE = Entry(605, FAILED, "{place}: {value} is not valid: {remedy}.{hint}", "Correct the value.")
UNENDED = Entry(
    606,
    FAILED,
    "{place}: this command does not end with a semicolon. Add it, if the script is whole.",
    "A script that was cut short could mean something else, so its last command is not guessed.",
)
TWICE = Entry(
    607,
    FAILED,
    "{place}: {clause} repeats or contradicts {earlier}. Remove one.",
    "Clauses may come in any order, but each only once.",
)
TOO_MANY = Entry(608, FAILED, "{place}: the rest is not checked.", "Correct the errors so far, and run it again.")
REFUSED_FORM = Entry(
    609,
    REFUSED,
    "{place}: {form} is not supported: {reason}.",
    "asnutil writes no control-table row whose values it cannot establish. Do as the message says, or use IBM's "
    "program for this command.",
)
LOOSE_SPELLING = Entry(
    610,
    WARNING,
    "{place}: {given} is read as {meant}.",
    "Published examples have this spelling, but IBM's syntax diagram has the other.",
)
TOO_LARGE = Entry(611, FAILED, "The script is larger than the limit of {limit} MiB. Split it.", "Or use a pattern.")
NOT_SET = Entry(620, REFUSED, "Give {command} before this command.", "The command needs that setting.")
NO_TABLES = Entry(
    621,
    REFUSED,
    "The {word} server {alias} has no {engine} control tables in schema {schema}.{hint} "
    "Check SET SERVER and the schema, or add CREATE CONTROL TABLES.",
    "Tables that another script makes under RUN SCRIPT LATER are not there until its SQL has run.",
)
DAMAGED = Entry(
    622,
    REFUSED,
    "{schema} has no {item}. ASNCATM CHECK shows what it lacks, and repairs it.",
    "The command needs that table or column. Under proxy log reading, the signal table is at the remote source.",
)
MISSING = Entry(
    623,
    REFUSED,
    "{schema} has no {noun} {name}.{hint}",
    "Names are in upper case unless they are in double quotes, and a table with no owner is the user's. "
    "What another script makes under RUN SCRIPT LATER is not there until its SQL has run.",
)
INVALID = Entry(624, REFUSED, "{subject}: {reason}.", "The command is well spelt, but breaks this rule.")
TOO_LONG = Entry(625, REFUSED, "'{value}' is too long for {column}, which holds {limit} bytes.", "Shorten it.")
DIFFERS = Entry(
    626,
    REFUSED,
    "The definition of {name} ({noun}) is in {schema} with other values: {differences}. Use ALTER, or DROP it first.",
    "CREATE accepts a definition that is already as it would make it, and never overwrites another.",
)
TARGET_EXISTS = Entry(
    627,
    REFUSED,
    "The target {table} is {there} on {db}. Say EXIST TARGET to use it, or name another table.",
    "A load replaces the rows of a target, so one with rows or other columns is used only if the script says so.",
)
STILL_ACTIVE = Entry(
    628,
    REFUSED,
    "Subscription {name} is in state {state} in {schema}. Stop it, and wait until its state is I.",
    "STOP QSUB only sends a signal. Drop the subscription in a later job, after Q Capture has acted on it and Q Apply "
    "has applied what was on the queue. If that program will never run again, set the row's STATE to I yourself.",
)
MAP_IN_USE = Entry(
    629,
    REFUSED,
    "Queue map {name} is in use in {schema}. First drop {users}.",
    "Subscriptions name the map's queues, so it can be neither dropped nor given other queues.",
)
TWO_MODES = Entry(
    630,
    REFUSED,
    "SET RUN SCRIPT {mode} contradicts {earlier}. Give one run mode, before the first definition.",
    "A script is checked and run as a whole, so all of it runs now or none of it does.",
)
SHARED_OUTPUT = Entry(
    631,
    REFUSED,
    "{name} would hold SQL for both {first} and {second}. Give SET OUTPUT again after SET SERVER.",
    "An SQL script is for one server, and its guard fails on any other.",
)
SAME_OUTPUT = Entry(632, FAILED, "{name} would be two of the outputs. Give each its own name.", "Change SET OUTPUT.")
PARTITION_RULE = Entry(
    633,
    REFUSED,
    "Table {table} cannot be replicated by partition: {reason}.",
    "This is one of IBM's restrictions on SRCPARTS.",
)
PARTITIONS_REFUSED = Entry(
    634,
    REFUSED,
    "SRCPARTS is not supported: the columns of IBMQREP_SUB_PARTS and IBMQREP_TARGET_PARTS are not published. "
    "Use IBM's program for {table}, where its target must have the same limit keys and REPL_DROP_COL must be N.",
    "IBM's other restrictions are checked, and each that is broken has a message of its own.",
)
NAME_THE_OUTPUT = Entry(
    635,
    FAILED,
    "In ASNCLP, SET OUTPUT and SET LOG take the place of SQLOUT=.",
    "The message before this one names an output that cannot be written.",
)
SHARED_TARGET = Entry(
    636,
    REFUSED,
    "{first} (subscription {name}) and {second} would both go to {table} on {db}. {remedy} another target.",
    "A target's owner is the user unless the script says otherwise, so tables of one name in several schemas meet. "
    "To fill one table from both, say EXIST TARGET and HAS LOAD PHASE N or E for the second.",
)
BAD_CONDITION = Entry(
    637,
    REFUSED,
    "{db} rejects the {what}, with SQLCODE {sqlcode}: {text}.{hint}",
    "The condition is tried on the source server, with CAST(NULL AS type) for each :COLUMN and $VARIABLE. "
    "A name with no colon can only be a column of a table in a subselect, and that table must exist.",
)
SIGNAL_WAITS = Entry(
    638,
    REFUSED,
    "A {signal} signal for {name} is waiting in {schema}, and would act on a new subscription of that name. "
    "Wait until Q Capture has dealt with it.",
    "Q Capture reads signals from the log, so none can be called back. If it will never read this one, because its "
    "next start is a cold one or there is none, delete the row from IBMQREP_SIGNAL yourself.",
)
NOTHING_WRITTEN = Entry(
    639,
    REFUSED,
    "The script has errors, so no SQL was written or run. SQL scripts of earlier runs are as they were.",
    "The whole script is checked first. Correct it and run it again.",
)
RUN_AGAIN = Entry(
    640,
    FAILED,
    "{script} did not finish. Remove the cause and run the same job again: it does only what is missing.",
    "Each server commits by itself, so a definition may be on one side only until then.",
)
NOTHING_TO_DROP = Entry(
    650,
    WARNING,
    "{schema} has no {what}, so there is nothing to drop.",
    "This is expected when a script runs a second time. Otherwise check the name.",
)
ALWAYS_STOPS = Entry(
    651,
    WARNING,
    "STOP ON SQL ERROR OFF is ignored: the run stops at the first error.",
    "Definitions that are already there cause no error, and going on after any other would leave half a definition.",
)
OTHER_LOCATION = Entry(
    652,
    WARNING,
    "{alias} is the server {server}, but DBNAME says {given}. The rows get {server}.",
    "Check that the alias leads to the right system. In a sandbox the two names differ as a matter of course.",
)
HEARTBEAT = Entry(
    653,
    WARNING,
    "Queue map {name}: HEARTBEAT INTERVAL {value} is in milliseconds. For {value} seconds, give {value}000.",
    "The unit was seconds before level 1021, and older scripts still count that way.",
)
KEY_NOT_UNIQUE = Entry(
    654,
    WARNING,
    "No unique index of {table} covers the replication key ({key}). Add one, or give KEYS.",
    "Q Apply finds a row by its key, so rows with the same key cannot be told apart. "
    "A table with no unique index has all of its columns as its key.",
)
NULLS_REJECTED = Entry(
    655,
    WARNING,
    "{table}.{column} is NOT NULL, but its source column takes nulls.",
    "A null at the source would be an error for Q Apply. Make the two columns agree.",
)
LOGMARKER_ROW = Entry(
    656,
    WARNING,
    "IBMSNAP_LOGMARKER gets MAPPING_TYPE C in IBMQREP_TRG_COLS, which is inferred and not confirmed. "
    "Check on a test system that Q Apply fills the column.",
    "IBM does not publish the row of a point-in-time target. It is written like an auditing column of a CCD table.",
)
NOT_TRIED = Entry(
    657,
    WARNING,
    "The {what} could not be tried on {db}: {reason}. Check it yourself.",
    "Q Capture finds a wrong condition only when the subscription starts.",
)
UNUSED_OUTPUT = Entry(
    658,
    WARNING,
    "No SQL goes to {name}, so it is not written. The report names the scripts that are.",
    "SET OUTPUT holds for the commands after it, but not for those that name a NODE or are bidirectional.",
)
ONE_LOG = Entry(659, WARNING, "{name} is not written: a job has one log, {first}.", "Give SET LOG once.")
PWDFILE = Entry(
    660,
    DONE,
    "IBM's password file is encrypted, and is not read. Where a server needs a password, put UID and PWD in the "
    "connection string of the setting ASNUTIL_DB_<NAME>, or give ID and PASSWORD in SET SERVER.",
    "The script goes on, and fails only if a connection does.",
)
HEADING = Entry(661, DONE, "{script}, for {db}:", "The steps of one SQL script follow.")
NOTHING_TO_DO = Entry(
    662,
    DONE,
    "{script}, for {db}: nothing to do.",
    "The server already holds what the commands define. The script does nothing, and its undo script is kept.",
)
RUN_LATER = Entry(
    663,
    DONE,
    "Run these in this order, with ASNSQL, DSNTEP2 or db2 +c -stf: {scripts}.",
    "SET RUN SCRIPT NOW, or RUNNOW=Y, runs them at once.",
)
OTHER_USER = Entry(
    665,
    DONE,
    "ID has no PASSWORD, so the connection to {alias} is that of {user}. ID only owns the tables that have no owner.",
    "To connect as another user, give PASSWORD too, or UID= and PWD= in the setting ASNUTIL_DB_<NAME>.",
)
LOADS_A_SOURCE = Entry(
    641,
    REFUSED,
    "The load of {name} would replace the rows of {table} on {db}, which {back} replicates the other way. "
    "Give HAS LOAD PHASE N. If this source is to win, give ALLOW=TWOWAY.",
    "A subscription loads its target unless the script says otherwise. The way back of a live table needs no load, "
    "and as a rule START AUTOMATICALLY NO.",
)
REST_IS_RIGHT = Entry(
    666,
    DONE,
    "{count} of the pattern's {total} tables are right. To define those alone, add SRC EXCLUDE ({names}) after the "
    "pattern.",
    "A script is written whole or not at all. The tables that are left out can have a CREATE of their own.",
)
EXCLUDES_NOTHING = Entry(
    667,
    WARNING,
    "SRC EXCLUDE names {pattern}, which is not among the pattern's tables. Check its spelling.",
    'In SRC EXCLUDE only * stands for any text, and it needs double quotes, as in HR."TMP*".',
)
ERROR_ACTION_I = Entry(
    668,
    WARNING,
    "{place}: ERROR ACTION I is read as Q, which stops the queue. Give Q.",
    "Old samples have I, which IBM's programs no longer take.",
)
RUNS_ALL_THE_SAME = Entry(
    669,
    DONE,
    "The script says LATER, and RUNNOW=Y runs it now.",
    "So a script that has been reviewed is run without an edit.",
)
WAY_BACK_UNKNOWN = Entry(
    670,
    WARNING,
    "{db} could not be reached, so it is not known whether the tables to be loaded there replicate the other way. "
    "To check that, add SET SERVER TARGET.",
    "A load replaces the rows of its target.",
)
NOT_LOOKED_AT = Entry(
    671,
    DONE,
    "{what} was not checked for a way back or a shared queue: {reason}",
    "Every schema on the script's servers is looked at, if it can be read.",
)
LISTED = Entry(664, DONE, "{count} {title}", "The result of a LIST command, with the script's earlier commands.")
PEER_JOINS = Entry(
    642,
    DONE,
    "To let {node} join, START QSUB SUBNAME {name} at {first}. Wait until it is active before the next node joins.",
    "With more than two peers, no subscription starts by itself. The engines start the other directions of a node.",
)
VERSIONS_STAY = Entry(
    643,
    DONE,
    "The tables keep their version columns and triggers.",
    "They do no harm, and a later CREATE QSUB SUBTYPE P uses them again.",
)
TRIGGER_KEPT = Entry(
    644,
    WARNING,
    "{table} keeps the trigger {trigger} of IBM's tools. Check that it sets ibmqrepVERNODE to {stamp}.",
    "The number of the node is in the trigger's text. If it is another, drop the trigger and run ASNCLP again.",
)
CCD_ROWS = Entry(
    645,
    WARNING,
    "The rows of a CCD target's IBMSNAP columns are written with MAPPING_TYPE C and IS_KEY N, which are inferred.",
    "IBM does not publish them. If they are wrong, the subscription does not start, so try one on a test system.",
)
NO_SQLSTATE = Entry(
    646,
    WARNING,
    "{place}: {value} has six characters, so it is no SQLSTATE and accepts no error. It is stored as it is.",
    "IBM's samples have such a value. An SQLSTATE has five characters.",
)
ECHO = Entry(
    647,
    REFUSED,
    "{name} would start while {back} runs the other way, so each would send the other's changes back. "
    "STOP {back} first, or let ASNQCUT SWITCH do both. If Q Capture ignores Q Apply's work, give ALLOW=TWOWAY.",
    "Only a bidirectional or peer-to-peer definition knows its own changes again.",
)
EMPTY_FIRST = Entry(
    648,
    REFUSED,
    "{first} is empty, and its load would delete the rows of {other}. In SET TABLES, name first the table that has "
    "the rows. If they are to go, give ALLOW=TWOWAY.",
    "A two-way definition loads its other tables from the first.",
)

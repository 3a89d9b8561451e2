"""ASNU520 to ASNU559: a topology's levels and health."""

from asnutil.messages import DONE, REFUSED, WARNING, Entry

NO_ENGINE = Entry(
    520,
    REFUSED,
    "{db} has no {engine} control tables in schema {schema}. Check DB= and SCHEMA=.{hint}",
    "The catalog was read, and it lists neither the parameter table nor the queue table.",
)
NO_QUEUE = Entry(
    521,
    REFUSED,
    "{end} has no {what}.{hint}",
    "RECVQ= names a row of IBMQREP_RECVQUEUES, or at a Q Capture server the RECVQ of a row of IBMQREP_SENDQUEUES. "
    "A name with lower-case letters goes in double quotes.",
)
UNKNOWN_END = Entry(
    522,
    WARNING,
    "The {side} end of {link} is unknown: {reason}",
    "Nothing is assumed of an end that cannot be read. Without PEERS= it is looked for under the alias and schema "
    "in the queue's row. Give PEERS=DB.SCHEMA,... or an ASNUTIL_DB_<alias> setting. The two queue rows must name "
    "each other's queue and schema.",
)
UNKNOWN_PEER = Entry(523, WARNING, "Nothing is known of the peer {reason}", "Check its name in PEERS=.")
APPLY_LEVEL_HIGH = Entry(
    524,
    REFUSED,
    "Send queue {sendq} of {capture} has APPLY_LEVEL {level}, but {apply} is at {right} and will reject its messages.\n"
    "Set it to {right} and restart the queue: {sql}",
    "Q Capture writes the format that APPLY_LEVEL gives, and Q Apply takes its error action on a format above its "
    "own level. A Q Apply below 1140 never corrects the column.",
)
COMPATIBILITY_HIGH = Entry(
    525,
    REFUSED,
    "{engine} has COMPATIBILITY {level}, but {apply} is at {right}.\nSet IBMQREP_CAPPARMS.COMPATIBILITY to {right}.",
    "COMPATIBILITY must be the level of the lowest Q Apply, until all are at 1140. Q Capture reads it when it starts.",
)
CAPTURE_LEVEL_HIGH = Entry(
    526,
    WARNING,
    "Receive queue {recvq} of {apply} has CAPTURE_LEVEL {level}, but {capture} is at {right}.\n"
    "Run ASNQFALL QAPP CAPTURE_LEVEL={right} RECVQ={recvq}.",
    "The value is left from before a fall-back. It makes Q Apply send function level messages, which a Q Capture "
    "below 1140 does not know.",
)
ABOVE_TABLES = Entry(
    527,
    REFUSED,
    "{engine} has CURRENT_LEVEL {current} above CONTROL_TABLES_LEVEL {tables}, and will not start.\n"
    "Run ASNCATM UPGRADE, or ASNQFALL LEVEL={tables}.",
    "A function level needs control tables at that level or above.",
)
ABOVE_CODE = Entry(
    528,
    WARNING,
    "{engine} has CONTROL_TABLES_LEVEL {tables}, and the code that last ran supports {possible}.\n"
    "Make sure that the next start uses the new code.",
    "An engine writes POSSIBLE_LEVEL when it starts, so the column is out of date after maintenance is installed.",
)
WILL_SETTLE = Entry(
    529,
    DONE,
    "At the next start, {link} settles on APPLY_LEVEL {apply_level}, CAPTURE_LEVEL {capture_level} "
    "and message format {format}.",
    "Two engines at 1140 tell each other their CURRENT_LEVEL when a queue starts, and use the lower one.",
)
UPGRADE_NEXT = Entry(
    530,
    DONE,
    "Upgrade {engine}, now at {level}: {action}.{why}",
    "Engines can be upgraded in any order. The list starts with the one that keeps most queues below the level "
    "of their other end.",
)
DOWN = Entry(
    533,
    REFUSED,
    "{engine} is down: it {silence}. Nothing holds the lock on {enq}.\nRead its log, and start it: {start}",
    "A running engine locks its ENQ table, and writes a monitor row every MONITOR_INTERVAL.",
)
NOT_REPORTING = Entry(
    534,
    REFUSED,
    "{engine} is running, as {enq} is locked, but it {silence}.\nUnless it has just started, read its log.",
    "It is stuck, or its first monitor row is not yet due, or a migration holds the lock. If it was started with a "
    "longer monitor_interval than its parameter table holds, give SILENCE=.",
)
DOWN_OR_STUCK = Entry(
    535,
    REFUSED,
    "{engine} is down or stuck: it {silence}. {enq} could not be read to tell which.\nRead its log.",
    "A running engine locks its ENQ table. To test that lock, the job needs SELECT on the table.",
)
QUEUE_SILENT = Entry(
    536,
    REFUSED,
    "{what} {silence}.\nIts engine is running: read its log. If the queue is new: {startq}",
    "An engine writes a row for each active queue every MONITOR_INTERVAL.",
)
CLOCK_BACK = Entry(
    537,
    WARNING,
    "{what} has a monitor row of {time}, but its server's time is {now}. Whether it runs is not known.\n"
    "If the clocks have just gone back, look again after {time}.",
    "In the hour that repeats in autumn, an idle queue's new rows look like its old ones. At any other time, the "
    "engine runs in another time zone than its database.",
)
QUEUE_INACTIVE = Entry(
    538,
    REFUSED,
    "{what} is not active: state {state} since {time}{why}.\nCorrect the cause, then: {startq}",
    "Nothing is replicated through the queue. STATE_INFO holds the id of the message that stopped it.",
)
SUBSCRIPTIONS_INACTIVE = Entry(
    539,
    WARNING,
    "A subscription is not active: {state} at {engine}. It {why}.\n{remedy}",
    "It is shown with its state and STATE_INFO. N starts with Q Capture; I needs ASNQSIG CAPSTART; "
    "the other states are those of a load or of spilling.",
)
OVER_LIMIT = Entry(
    540,
    WARNING,
    "{what}: {figure} is {value}, above {limit}.",
    "A figure of the monitor tables is above the threshold of that name. ASNQLAT looks for the cause of latency "
    "and of deep queues.",
)
SPILLED = Entry(
    541,
    WARNING,
    "{engine} spilled {count} transaction(s) since {since}, the largest {largest} MB.\n"
    "Raise memory_limit, now {limit}.",
    "A transaction that does not fit Q Capture's memory goes to disk, which delays all that commit after it.",
)
QUEUE_WAS_FULL = Entry(
    542,
    WARNING,
    "Send queue {sendq} of {engine} was full {count} time(s) since {since}.\nCheck its channel, MAXDEPTH and page set.",
    "Q Capture retries qfull_num_retries times, and then takes the queue's error action.",
)
TOO_BIG = Entry(
    543,
    REFUSED,
    "{count} LOB or XML values did not fit send queue {sendq} of {engine} since {since}.\n"
    "Raise MAX_MESSAGE_SIZE, then repair the rows: {repair}",
    "The target lacks those values. After the repair, HOURS= leaves the old counts out.",
)
EXCEPTIONS = Entry(
    544,
    WARNING,
    "Receive queue {recvq} of {engine} has {count} exception(s) since {since}: {kinds}.",
    "IBMQREP_EXCEPTIONS holds the changes that met a conflict or an SQL error. ASNTDIFF finds the damage.",
)
TRACED = Entry(
    545,
    WARNING,
    "{engine} logged {count} message(s) marked {kind} since {since}. The last, at {time}: {text}",
    "They are in IBMQREP_CAPTRACE or IBMQREP_APPLYTRACE. HOURS= sets how far back to look.",
)
TABLE_GONE = Entry(
    546,
    REFUSED,
    "Subscription {subname} of {engine} names {table}, which is not in the catalog.\n"
    "Create it, or drop the subscription.",
    "The table was dropped or renamed, and the subscription fails when it next starts.",
)
COLUMNS_GONE = Entry(
    547,
    REFUSED,
    "Subscription {subname} of {engine} has columns that {table} lacks: {columns}.\n"
    "Add them again. If the source dropped them on purpose, plan the change: {drift}",
    "The columns were dropped or renamed, and the subscription fails when it next starts.",
)
NO_DATA_CAPTURE = Entry(
    548,
    REFUSED,
    "{table}, the source of subscription {subname} of {engine}, lacks DATA CAPTURE CHANGES.\n"
    "At {db}: {sql}\nThen repair what was missed: {repair}",
    "Without that attribute the log holds too little of a change to replicate it.",
)
NOT_COMPARED = Entry(
    549,
    DONE,
    "{engine} reads the log of {server}, so its source tables were not looked for in this catalog.",
    "Under proxy log reading the source tables and the signal table are at the remote source.",
)
STATUS = Entry(
    550,
    DONE,
    "Checked the {what}. Engines: {engines}, queues: {queues}, errors: {errors}, warnings: {warnings}.",
    "The messages after this one give each finding.",
)

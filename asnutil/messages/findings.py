"""ASNU900 to ASNU949: findings. The first line of a text is the cause, and the rest is the remedy."""

from asnutil.messages import DONE, REFUSED, WARNING, Entry

_IGNORE = "If that is intended, give {ignore}."

HALF_MISSING = Entry(
    900,
    REFUSED,
    "Subscription {subname} of {table} has no half at {engine}, so none of its changes arrive.\n"
    "Drop it and define it again with ASNCLP.",
    "A subscription has a row at Q Capture and a row at Q Apply, with the same name and on the same queue map.",
)
STOPPED_BY_ERROR = Entry(
    901,
    REFUSED,
    "A subscription was stopped by an error and is not active: {state} at {engine}, since {time}.\n"
    "Correct what that message says, then: {start}",
    "STATE_INFO holds the id of the engine's message. Changes since then were not captured, so the target needs a "
    "load or a repair.",
)
STANDBY = Entry(
    902,
    DONE,
    "Subscription {subname} of {table} is on standby: the opposite direction flows.",
    "It is not started, and a subscription from its target back to its source is shown to be flowing.",
)
NOT_NEEDED = Entry(
    903,
    DONE,
    "{what} is not running, and {why}.",
    "No change waits for it. Start it before its subscriptions are started.",
)
STALLED = Entry(
    904,
    REFUSED,
    "Queue {queue} is stalled: {why}.\n{remedy}",
    "Both engines report, and Q Capture has sent transactions or heartbeats, but Q Apply's OLDEST_TRANS stands still.",
)
NO_HEARTBEAT = Entry(
    905,
    WARNING,
    "Nothing shows that {queue} works: it has no heartbeat, and nothing has arrived lately.\n"
    "Give it one with ASNCLP: ALTER REPLQMAP {map} USING HEARTBEAT INTERVAL 60000",
    "Without heartbeats, a channel that is down looks the same as a source that is idle.",
)
BEHIND = Entry(
    906,
    WARNING,
    "Queue {queue} is {lag} behind its source.\nLook for the cause: {command}",
    "OLDEST_TRANS moves, but it is older than LATENCY= and a heartbeat interval allow.",
)
SKIPPED = Entry(
    907,
    REFUSED,
    "Subscription {subname} did not apply {count} change(s) to {table}, the last at {time}: {kinds}.\n"
    "Compare, and repair what differs: {compare}\nThen clear the exceptions: {clear}",
    "IBMQREP_EXCEPTIONS holds changes that Q Apply left out, and the target has not been loaded since. They count "
    "however old they are.",
)
HALVES_DISAGREE = Entry(
    908,
    REFUSED,
    "Q Capture sends the changes of a subscription that is not active: {state} at {engine}.\n"
    "Stop it and start it again: {stop}, then {start}",
    "Q Apply drops the changes of a subscription that it holds to be inactive. A restored target can cause this.",
)
SHARED_QUEUE = Entry(
    909,
    REFUSED,
    "{first} and {second} both use {queue} on queue manager {manager}.\nGive each Q Capture a queue of its own.",
    "Two Q Captures on one restart queue start from each other's log position. On one send queue they break each "
    "other's message numbers.",
)
NOT_SUBSCRIBED = Entry(
    910,
    REFUSED,
    "Column {column} is in {source} and in its target at {db}, but subscription {subname} does not replicate it.\n"
    "Add it: {add}\nThen repair its values: {repair}\n" + _IGNORE,
    "Its values never arrive. Values from before it is added arrive only by a repair or a load.",
)
TARGET_LACKS = Entry(
    911,
    WARNING,
    "Column {column} of {source} goes to no column of its target at {db} (subscription {subname}).\n"
    "Add it to the target, then: {add}\n" + _IGNORE,
    "The column was added to the source, or left out when the subscription was defined.",
)
TOO_NARROW = Entry(
    912,
    REFUSED,
    "Column {column} of {target} is {type}, too narrow for its source's {wanted} (subscription {subname}).\n"
    "At {db}: {sql}",
    "A value that does not fit is cut, rounded, or stops Q Apply.",
)
GENERATED_ALWAYS = Entry(
    913,
    REFUSED,
    "Column {column} of {target} is GENERATED ALWAYS, so subscription {subname} cannot write it.\n"
    "For an identity or a timestamp, at {db}: {sql}\nLeave any other generated column out of the subscription.",
    "Db2 refuses a value for such a column.",
)
NEEDS_VALUE = Entry(
    914,
    REFUSED,
    "Column {column} of {target} is NOT NULL with no default, and subscription {subname} gives it no value.\n"
    "Give it a default, or subscribe it.",
    "Every insert by Q Apply fails.",
)
INCOMPLETE = Entry(
    915,
    REFUSED,
    "{target}, the target of subscription {subname}, cannot be written: its definition is incomplete.\n"
    "Create the index of its key, and the objects of its LOB columns.",
    "SYSIBM.SYSTABLES has STATUS I for the table.",
)
REFUSES_NULL = Entry(
    916,
    WARNING,
    "Column {column} of {target} is NOT NULL, but its source in subscription {subname} may be null.\n"
    "Make the two columns agree. " + _IGNORE,
    "The first null at the source meets the subscription's error action.",
)
NOT_SENT = Entry(
    917,
    REFUSED,
    "Subscription {subname} fills {target} from column {column}, which {engine} does not send.\n"
    "Drop the subscription and define it again with ASNCLP.",
    "The two halves of the subscription list different columns.",
)
UNREPORTED = Entry(
    918,
    REFUSED,
    "{what} left out {count} row(s) since {since}, and REPORT_EXCEPTIONS=N keeps no record of them.\n"
    "Compare, and repair what differs: {repair}",
    "ROWS_NOT_APPLIED counts them, and subscriptions on the queue ignore conflicts. After the repair, HOURS= leaves "
    "the old counts out.",
)
KEY_NOT_UNIQUE = Entry(
    920,
    WARNING,
    "No unique index of {table} at {db} enforces the key ({key}) of subscription {subname}.\n"
    "Create one, or choose another key with ASNQSIG REDEFINE_REPL_KEY.",
    "Where two rows have one key, Q Apply cannot tell which of them a change is for.",
)
STRICTER_INDEX = Entry(
    921,
    WARNING,
    "Unique index {index} ({columns}) of {target} can refuse rows that the source accepts (subscription {subname}).\n"
    "Make it non-unique, or create it at the source too.",
    "The first duplicate meets the subscription's conflict or error action.",
)
PARENT_NOT_SUBSCRIBED = Entry(
    922,
    WARNING,
    "{target} has foreign key {name} to {parent}, which no subscription on {recvq} writes.\n"
    "Subscribe the parent on the same queue map. " + _IGNORE,
    "Only within one queue does a parent row arrive before its children.",
)
CASCADE = Entry(
    923,
    WARNING,
    "Foreign key {name} of {target} has ON DELETE {rule}, which repeats the source's (subscription {subname}).\n"
    "{remedy}",
    "Where both ends cascade, Q Apply meets rows that are already changed, and logs a conflict for each.",
)
TRIGGER_REPEATS = Entry(
    924,
    WARNING,
    "{target} and its source both have triggers, so their work may be done twice: {names} (subscription {subname}).\n"
    "Drop them at the target, or give IGNORE TRIGGERS to the subscriptions of the tables that they change.",
    "Q Apply's changes fire the target's triggers, and what the source's triggers did is replicated too.",
)
TRIGGER_AT_TARGET = Entry(
    925,
    DONE,
    "{target} has triggers, which Q Apply's changes fire: {names} (subscription {subname}).",
    "The source has none, so they repeat no work. An error in one meets the subscription's error action.",
)
NO_SUBSCRIPTION = Entry(
    926,
    REFUSED,
    "{table} is under TABLES=, but {engine} has no subscription for it.\nDefine one with ASNCLP. " + _IGNORE,
    "TABLES= names the source tables that should all be replicated.",
)
FOREIGN_KEY_ONLY_AT_TARGET = Entry(
    927,
    WARNING,
    "Foreign key {name} of {target} can refuse rows that the source accepts (subscription {subname}).\n"
    "Drop it, or create it at the source too.",
    "The source has no foreign key between the same two tables.",
)
UNREAD_NEIGHBOUR = Entry(
    931,
    DONE,
    "{name} was not looked at: {reason}",
    "It is another schema on a server that the job visited. No queue of this job leads to it.",
)
NO_MATCH = Entry(
    932,
    REFUSED,
    "No subscription matches {names} in SUBNAME=.{hint}",
    "Names are those of the queues that the job looks at. A name with lower-case letters goes in double quotes.",
)
BARS_READY = Entry(
    933,
    REFUSED,
    "{cause}\n{remedy}",
    "A warning of ASNQSTAT that keeps a target from being ready, such as a subscription that is loading or stopped. "
    "IGNORE= names the tables that are left out on purpose.",
)
NOT_MENDED = Entry(
    934,
    WARNING,
    "{cause}\n{remedy}",
    "An error of ASNQSTAT that a restart will not mend. The restart point holds for the other subscriptions.",
)
GAP = Entry(
    935,
    REFUSED,
    "Queue {queue} lacks messages, and Q Apply waits for them (ASN7551E), as it last said at {time}.\n"
    "Look on the dead-letter queues. If they are lost: {restart}",
    "Q Apply applies nothing past a gap. The finding goes once a later monitor row shows that it has gone on.",
)
IGNORED = Entry(
    936,
    WARNING,
    "{engine} left out {count} transaction(s) since {since}, as IBMQREP_IGNTRAN tells it to: those of {whose}.\n"
    "Unless the targets are meant to lack them, compare: {compare}",
    "IBMQREP_IGNTRANTRC lists them, but not their tables. HOURS= leaves older ones out.",
)
PAUSED = Entry(
    937,
    WARNING,
    "Subscription {subname} was started again at {time} with no load, so what changed while it was stopped was not "
    "sent.\nUnless that is done, repair its target: {repair}",
    "IBMQREP_SIGNAL shows the start, and nothing shows whether a repair followed. HOURS= leaves older starts out.",
)
REPLACED = Entry(
    938,
    REFUSED,
    "{table} at {db} was created at {time}, after subscription {subname} became active.\n"
    "To load the target again: {stop}\nThen: {start}",
    "The table was dropped and made again, or another took its name. That is not replicated, so the rows of source "
    "and target may differ.",
)
MORE = Entry(
    939,
    DONE,
    "{count} more like {id}: {subjects}. FORMAT=JSON gives each in result.findings.",
    "Of many findings of one kind, the report gives the first few in full.",
)

"""ASNU250 to ASNU299: the sandbox's clock, queues and engines."""

from asnutil.messages import DONE, FAILED, REFUSED, WARNING, Entry

DAMAGED = Entry(
    250,
    FAILED,
    "The sandbox's file {path} is damaged or unavailable: {reason}.",
    "Check that the sandbox's directory can be written and has room. Without the file clock, the sandbox is at the "
    "real time again. Without engines.sqlite, its engines are stopped and its queues are empty.",
)
ONLY_IN_SANDBOX = Entry(
    251,
    FAILED,
    "{command} is a stand-in for IBM's program, and runs only in a sandbox. Set ASNUTIL_SANDBOX, or use IBM's own.",
    "asnutil never starts or commands a real engine. Nothing was changed.",
)
STARTED = Entry(
    252,
    DONE,
    "{engine} started in the sandbox, with {levels}.",
    "IBM's engine says this in ASN0732I. The stand-in takes turns before and after each job, and whenever a job waits.",
)
STOPPED = Entry(
    253,
    DONE,
    "{engine} stopped.",
    "Its queues keep their messages, and a warm start goes on from where it stopped.",
)
ALREADY_STARTED = Entry(
    254,
    FAILED,
    "{engine} is running already, and holds the lock on {table}. Stop it first.",
    "One engine serves a schema. IBM's engine says this in ASN0554E. Nothing was changed.",
)
CANNOT_START = Entry(
    255,
    FAILED,
    "{engine} cannot start: {reason}.",
    "Correct the command or the control tables. Nothing was changed.",
)
NOT_RUNNING = Entry(
    256,
    REFUSED,
    "{engine} is not running.{why}",
    "asnutil asnqcap or asnutil asnqapp starts it.",
)
RUNNING = Entry(
    257,
    DONE,
    "{engine} is running, with {levels}.",
    "Its queues follow, each with the level of its other end if that is known.",
)
OBEYED = Entry(
    258,
    DONE,
    "{engine} has done {command}.",
    "IBMQREP_CAPTRACE or IBMQREP_APPLYTRACE shows what followed.",
)
NO_SUCH = Entry(
    259,
    REFUSED,
    "{engine} has no {what}.",
    "Queue names keep their case. Nothing was changed.",
)
ENDED = Entry(
    260,
    REFUSED,
    "{engine} ended at an error: {reason}",
    "It could not use its control tables. Correct the cause, and start it again.",
)
QUEUE_STARTED = Entry(
    261,
    DONE,
    "Queue {queue} was started.",
    "A row of a trace table, and a value of STATE_INFO.",
)
QUEUE_STOPPED = Entry(
    262,
    DONE,
    "Queue {queue} was stopped on request.",
    "Nothing is lost. startq= goes on from where it stopped.",
)
SUBSCRIPTION_STATE = Entry(
    263,
    DONE,
    "Subscription {name} is now in state {state}.",
    "A row of a trace table, and a value of STATE_INFO.",
)
AWAITING_CONSTRAINTS = Entry(
    264,
    DONE,
    "Subscription {name} is active.",
    "STATE_INFO becomes ASN7606I when the foreign keys of its target are back.",
)
SUBSCRIPTION_STOPPED = Entry(
    265,
    DONE,
    "Subscription {name} was stopped on request.",
    "Changes from here on are not captured.",
)
SUBSCRIPTION_FAILED = Entry(
    266,
    REFUSED,
    "Subscription {name} was stopped: {reason}.",
    "Changes from here on are not captured. Correct the cause, and send CAPSTART with ASNQSIG.",
)
SIGNAL_FAILED = Entry(
    267,
    REFUSED,
    "The signal {signal} failed: {reason}.",
    "Its SIGNAL_STATE is F. Correct the cause, and send it again.",
)
ROW_FAILED = Entry(
    268,
    REFUSED,
    "Subscription {name}: its {operation} met {what}. Its action is {action}.",
    "D stops the subscription, Q the queue and S Q Apply; B spills its changes. Correct the cause, and start what"
    " stopped.",
)
LEVEL_TOO_HIGH = Entry(
    269,
    REFUSED,
    "Queue {queue} holds a message of level {level}, and Q Apply is at {own}.",
    "Q Apply takes the error action. Bring it to the level of the message, or correct APPLY_LEVEL and have the "
    "changes sent again.",
)
CONSTRAINT_FAILED = Entry(
    270,
    REFUSED,
    "The constraint {name} of {table} could not be restored after a load: {reason}.",
    "It stays in IBMQREP_SAVERI. Correct the rows; Q Apply tries again when the queue is next started.",
)
GAP = Entry(
    271,
    REFUSED,
    "Queue {queue} has a gap in its messages (ASN7551E): {last} was the last, and {found} is next.",
    "Q Apply waits. ASNQCUT RESTART gives the lsn= and maxcmtseq= from which Q Capture sends the changes again.",
)
STILL_AT_GAP = Entry(
    272,
    WARNING,
    "Queue {queue} still waits for missing messages (ASN7552W).",
    "ASNQCUT RESTART gives the lsn= and maxcmtseq= from which Q Capture sends the changes again.",
)
NO_QUEUE = Entry(
    273,
    FAILED,
    "The sandbox has no send queue {name}. It has: {known}.",
    "A queue exists once a Q Capture has started with it. Its name keeps its case.",
)
NOT_PUBLISHED = Entry(
    274,
    FAILED,
    "{name} carries messages for Q Apply, and get takes only published ones. Nothing was taken.",
    "asnutil sandbox queue shows its depth, and lose empties it.",
)
CHANNEL = Entry(
    275,
    DONE,
    "The channel of {name} is {state}.",
    "While it is down, messages wait on its transmission queue.",
)
LOST = Entry(
    276,
    DONE,
    "Removed {count} message(s) from {name}.",
    "Q Apply waits at the gap when the next message comes.",
)
WAITED = Entry(
    277,
    DONE,
    "The sandbox's time is now {time}.",
    "Its started engines have taken their turns. The sandbox stays that far ahead of the real time.",
)
DEMO_FAILED = Entry(
    278,
    FAILED,
    "The demo's job {job} ended with {code}, so the demo stops here.",
    "The job's output is above. Check that the demo's directory has room, and run the demo again in a new one.",
)

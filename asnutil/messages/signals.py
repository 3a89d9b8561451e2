"""ASNU500 to ASNU519: signals to Q Capture."""

from asnutil.messages import DONE, REFUSED, WARNING, Entry

NO_SUBSCRIPTION = Entry(
    500,
    REFUSED,
    "{end} has no subscription {subname}.{hint}",
    "Signals name a row of IBMQREP_SUBS at the Q Capture server. Check DB= and SCHEMA=; "
    "a name with lower-case letters goes in double quotes.",
)
WRONG_SUBSCRIPTION = Entry(
    501,
    REFUSED,
    "{signal} cannot be sent for {subname}: {reason}.",
    "Q Capture would fail the signal because of the subscription's state or type, so none was sent.",
)
WRONG_COLUMN = Entry(
    502,
    REFUSED,
    "{signal} cannot take column {column} for {subname}: {reason}.",
    "A key column must be in the source table, the target table and the subscription, and be neither LOB nor XML. "
    "A column for ADDCOL must be in the source table, and be nullable or have a default.",
)
TOO_MANY_KEY_COLUMNS = Entry(
    503,
    REFUSED,
    "{signal} would change {count} key columns of {subname}, and one transaction can change {limit}. "
    "Choose a shorter key, or stop the subscription and define it again.",
    "Columns that join, leave or move within the key all count. The change is not spread over several "
    "transactions, because between them Q Apply would find rows by a key that may not be unique.",
)
LEVEL_TOO_LOW = Entry(
    504,
    REFUSED,
    "REDEFINE_REPL_KEY cannot be sent for {subname}: {reason}.",
    "Q Capture and Q Apply both need function level 1140.103 (1140.105 on LUW), and the send queue's APPLY_LEVEL "
    "must show it. ASNQSTAT says what to upgrade next.",
)
ALREADY_DONE = Entry(
    505,
    DONE,
    "{subname} needs no {signal}: {reason}.",
    "The subscription is already as the signal would leave it.",
)
PENDING = Entry(
    506,
    WARNING,
    "Q Capture has yet to act on {signal} {input} of {time}, which counts as done here.",
    "A signal stays pending while Q Capture is stopped or behind in the log. One that was inserted before a cold "
    "start is never seen: delete its row from IBMQREP_SIGNAL and run the job again.",
)
TARGET_UNCHECKED = Entry(
    507,
    WARNING,
    "The target table of {subname} was not checked: {reason}",
    "The columns of a key must also be in the target table. Name the Q Apply schema in PEERS= to have that checked.",
)
AT_REMOTE_SOURCE = Entry(
    508,
    REFUSED,
    "{engine} reads the log of {server}, so its signal table is there. Insert the signal at that server.",
    "Under proxy log reading the subscriptions and the signal table are on different servers, which ASNQSIG "
    "does not support.",
)
WAITING = Entry(509, DONE, "After {seconds} s, waiting for {signals}.", "A progress line of WAIT=.")
COMPLETE = Entry(
    510, DONE, "Q Capture completed every signal ({count}).", "Each row of IBMQREP_SIGNAL reached state C."
)
SIGNAL_FAILED = Entry(
    511,
    REFUSED,
    "{signal} {input} did not complete: its state is {state}. IBMQREP_CAPTRACE gives the reason.",
    "State F is a failure; a row that is gone was deleted or pruned. "
    "If it was part of a long key, the key is now incomplete: "
    "correct the cause and send the key again, or run the .BAK script.",
)
STILL_WAITING = Entry(
    512,
    REFUSED,
    "After {seconds} s, these signals are not complete and stay in IBMQREP_SIGNAL: {signals}.",
    "State P means that Q Capture is stopped or has not read that far in the log, and state R that it is at work. "
    "Running the job again waits for the same signals and sends none twice.",
)
GAP = Entry(
    513,
    REFUSED,
    "{subname} has no load and was once active, so what changed while it was stopped would never be sent. "
    "Start it with ALLOW=GAP, and then {repair}.",
    "Q Capture sends only the changes that follow a CAPSTART. If nothing changed in between, there is no gap.",
)
KEY_NOT_UNIQUE = Entry(
    514,
    REFUSED,
    "Rows of {table} on {db} share the new key of {subname}, so Q Apply would change the wrong rows. "
    "Add columns to the key. To see them: {sql};",
    "Q Apply finds a target row by the key. Where no unique index proves that it finds one, the rows are counted.",
)

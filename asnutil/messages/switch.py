"""ASNU456, ASNU457, and ASNU480 to ASNU499: switching sites, and a source that is lost."""

from asnutil.messages import DONE, REFUSED, WARNING, Entry

FILTERED = Entry(
    456,
    WARNING,
    "Subscription {subname} has {filter}, so the copy of {table} at {server} may not have the same rows.",
    "The comparison covers only the rows that a subscription selects. Make sure that the others are not needed.",
)
STAYS_BEHIND = Entry(
    457,
    DONE,
    "Not replicated here, so left at the old site: {count} table(s) of the same owners: {tables}.\n"
    "To have such tables refused, give TABLES=.",
    "Without TABLES= the job proves only the tables that are subscribed.",
)
SWITCHED = Entry(
    480,
    DONE,
    "{db} has taken over. Start the applications there, and keep them off {old}.",
    "Both plans have committed, and the checks above were made. The same job at the other site switches back.",
)
NOT_SWITCHED = Entry(
    481,
    REFUSED,
    "Do not start the applications at {db}. {state}\nMend the cause and run this job again.",
    "A proof failed, or a plan did not commit. The job can be run again at any point, and then does what is left.",
)
REHEARSED = Entry(
    482,
    WARNING,
    "The proofs hold now, but nothing is switched. Give RUNNOW=Y.",
    "Only RUNNOW=Y can show that the source stayed quiet until the stop. To use the scripts, run the new site's "
    "first, then the old site's, then this job with RUNNOW=Y.",
)
CANNOT_SWITCH = Entry(
    483,
    REFUSED,
    "Cannot switch {what}: {reason}.",
    "SWITCH moves one-way subscriptions between user tables, and needs both sites.",
)
BARS_SWITCH = Entry(
    484,
    REFUSED,
    "{cause}\n{remedy}",
    "A warning of ASNQSTAT that bars a switch, such as a source column that the target lacks. IGNORE= names what "
    "is left behind on purpose.",
)
GOES_ELSEWHERE = Entry(
    485,
    REFUSED,
    "{table} is under TABLES=, but is not replicated on the queues that are switched.\n"
    "Subscribe it there, or give IGNORE={table}",
    "Its subscription or publication leads to another target, or RECVQ= leaves its queue out.",
)
NO_SUCH_TABLES = Entry(
    486,
    REFUSED,
    "TABLES={pattern} takes in no table of the source.",
    "A pattern that matches nothing would prove nothing. It names source tables; quote names in lower case.",
)
NO_WAY_BACK = Entry(
    487,
    WARNING,
    "There is no way back for {count} table(s): {tables}. Their old copies will fall behind.\n"
    "Define one before the switch, with ASNQDEF REVERSE=.",
    "Without a way back, returning to the old site takes a new load.",
)
NOT_COMPARED = Entry(
    488,
    WARNING,
    "COMPARE=N: the tables are not shown to be equal.\nCompare them afterwards with ASNTDIFF, over the way back.",
    "All that was sent has arrived, but a row that the load missed, or that was changed at the target, goes unseen.",
)
NEEDS_COMPARE = Entry(
    489,
    REFUSED,
    "The subscriptions on {queue} are stopped already, so only a comparison can show that nothing was written since.\n"
    "Give COMPARE=Y.",
    "An earlier run of this job stopped them, or someone else did. The control tables do not say which.",
)
UNEQUAL = Entry(
    490,
    REFUSED,
    "The tables of {subname} {why}.\nSee the rows: {diff}\nRepair the target: {repair}",
    "If the applications are still running, stop them. A subscription that is stopped already is repaired with "
    "ALLOW=STOPPED,TWOWAY, which is right only while the applications have not run at the new site.",
)
SUPERSEDED = Entry(
    491,
    DONE,
    "The tables of {names} are equal, which supersedes their exceptions.\nASNQSTAT counts them until: {clear}",
    "Changes were once left out, and something has made up for them since.",
)
NOT_QUIET = Entry(
    492,
    REFUSED,
    "The source was not quiet: {sign}.\nStop whatever still writes there.",
    "Q Capture counts by send queue, so changes to tables under IGNORE= count too, if they share it.",
)
NOT_SEEN = Entry(
    493,
    REFUSED,
    "After {seconds} s, still waiting to see {what}.\nLook for the cause with ASNQSTAT, or give a longer WAIT=.",
    "Each proof needs a fresh monitor row or a change of state. What has not been seen does not count.",
)
NO_COUNTER = Entry(
    494,
    REFUSED,
    "{name} is {what} at {old}, but not at {new}.\nMake it one there, or give IGNORE={name}",
    "The applications would fail when they first need a value. A sequence is looked for by its name, under the "
    "owner of the target tables.",
)
EXHAUSTED = Entry(
    495,
    REFUSED,
    "{name} has to go on with {value} at {db}, beyond its limit of {limit}.\nRaise the limit, or widen the type.",
    "Values up to there are in use, or in a cache, at one of the sites.",
)
CYCLE_MEETS_ROW = Entry(
    496,
    WARNING,
    "{name} cycles, and goes on with {value}, which a row still has.\nRemove old rows, if the column is unique.",
    "No value of a cycle is above all others. The old site would have met the same rows.",
)
LOST = Entry(
    497,
    WARNING,
    "What the source committed after these points is unknown. {counters}",
    "Only the source could show that nothing is missing, so LOST never ends with 0. A sequence's value is a guess "
    "from the keys of its owner's tables: check it against what you know before you run the script.",
)
KNOWN_MISSING = Entry(
    498,
    REFUSED,
    "{cause}\nRecover those changes from the applications' own records, or from a backup of the source.",
    "OLDEST_TRANS moves on without a subscription that is stopped, and past changes that were skipped.",
)
UNAPPLIED = Entry(
    499,
    REFUSED,
    "{recvq} may hold changes that are not applied: {why}.\nBefore you run the script, {remedy}\nThen run LOST again.",
    "Messages that reached the target can still be applied, and may hold higher values than the tables do.",
)

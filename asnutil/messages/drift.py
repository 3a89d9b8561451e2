"""ASNU950 to ASNU969: ASNQDRFT. The first line of a finding is the cause, and the rest is the remedy."""

from asnutil.messages import DONE, REFUSED, WARNING, Entry

COMPARED = Entry(
    950,
    DONE,
    "Compared {count} subscription(s) of {engine} with their tables{when}. Errors: {errors}, warnings: {warnings}.",
    "The messages before this one give each finding. Definitions are compared, not rows: ASNTDIFF compares those.",
)
SCRIPT = Entry(951, DONE, "Steps of {script}, for {db}:", "The targets' scripts come before the source's.")
STEPS_LEFT = Entry(
    952,
    REFUSED,
    "Steps are left to run: {scripts}.\nRun them with ASNSQL or DSNTEP2, and then this job again; or give RUNNOW=Y.",
    "A job ends with 8 until no script has a step left.",
)
LATER = Entry(
    953,
    DONE,
    "These steps wait until this job sees {what} done:",
    "A script at the source cannot look at the target's catalog. So it gets a subscription's signal only once the job "
    "has seen that the target is ready. With DDL=, only the widening of targets comes before the release.",
)
NOT_PLANNED = Entry(
    954,
    WARNING,
    "No step is planned for {what}: {reason}.\n{remedy}",
    "ASNQDRFT plans only what loses nothing and needs no guess. The finding that it would have mended stays.",
)
NOT_WHOLE = Entry(
    955,
    WARNING,
    "{target} is not whole until it is repaired: {why}.\nOnce the steps have run: {repair}",
    "Replication sends only later changes. A later ASNQDRFT cannot tell whether the repair was run, so run it now.",
)
NOT_JUDGED = Entry(
    956,
    WARNING,
    "Line {line} of DDL= was not judged, because {reason}: {sql}\nRun this job without DDL= after the release.",
    "The findings are those of the release without this statement.",
)
NEW_TABLE = Entry(
    957,
    WARNING,
    "The release creates {table}, which gets no subscription.\nTo replicate it, give TABLES={table}. If not, give "
    "IGNORE={table}.",
    "Without TABLES=, nothing says which tables should be replicated.",
)
NO_DDL = Entry(
    958, REFUSED, "DDL= holds no statement.", "Give the release's SQL, with a semicolon after each statement."
)
NEEDS_REORG = Entry(
    959,
    REFUSED,
    "{target}, the target of subscription {subname}, cannot be written until it is reorganised.\n"
    "At {db}: REORG TABLE {table}",
    "On LUW, most changes of a column's type leave the table in REORG-pending state.",
)
UNANSWERED = Entry(
    960,
    WARNING,
    "After {seconds} seconds the engines have not finished with {subnames}.\nSee that they run: {status}",
    "A signal is pending or a load is under way. Run the job again later: it sends no signal twice.",
)
NO_TABLE = Entry(
    961,
    REFUSED,
    "No table at {db} matches {patterns} in TABLES=.",
    "A pattern that matches nothing would show nothing. A name with lower-case letters goes in double quotes.",
)
REPLACED = Entry(
    962,
    REFUSED,
    "The release puts a new {what} in place of the old, under the active subscription {subname}.\n"
    "Before the release: {stop}\nAfter it, to load the target again: {start}",
    "A drop or a rename is not replicated, so the target would keep the old rows or values.",
)

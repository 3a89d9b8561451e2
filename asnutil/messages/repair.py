"""ASNU740 to ASNU799: table repair."""

from asnutil.messages import DONE, REFUSED, WARNING, Entry

NO_REPAIR = Entry(
    740,
    REFUSED,
    "{pair} cannot be repaired: {reason}. Load the target again, or repair through two simpler queries.",
    "A repair needs a target query of the form SELECT columns FROM table, with or without WHERE.",
)
NOT_REPAIRED = Entry(
    741,
    REFUSED,
    "{pair}: {count:,} of the keys not repaired: {reason}. Keys: {keys}.",
    "The script does not touch these rows. If the target has changed, compare again; otherwise correct the rows "
    "by other means, or load the target again. A parent or child in another table is repaired in the same job, if "
    "SUBNAME= picks it too. FORMAT=JSON lists every key.",
)
PLANNED = Entry(
    742,
    DONE,
    "{pair}: statements for {table}: {insert:,} INSERT, {update:,} UPDATE, {delete:,} DELETE.",
    "Each statement holds the values that it expects in the target, and does nothing if they have changed.",
)
NOTHING_TO_REPAIR = Entry(
    743,
    DONE,
    "{pair}: nothing to repair{among}.",
    "With DIFF=, only the keys that ASNTDIFF recorded for this very subscription, or these very queries, are read.",
)
STILL_DIFFERENT = Entry(
    744,
    REFUSED,
    "{pair}: {count:,} of the keys still different after the repair. Run it again. Keys: {keys}.",
    "The source or the target changed during the repair, or a trigger or the column's type changed a value.",
)
REPAIRED = Entry(
    745,
    DONE,
    "{pair}: each repaired key was read again, and is equal: {count:,} in all.",
    "ASNTREP checks its own work against the source.",
)
PARTIAL_ROWS = Entry(
    746,
    DONE,
    "{pair}: {columns} of {table} are not compared, so new rows get their defaults there.",
    "The source gives only the columns that the subscription maps, or that the target query selects.",
)
RUN_THE_SCRIPT = Entry(
    747,
    DONE,
    "To repair, run {script} on {db}, or this job with RUNNOW=Y. {undo} undoes it.",
    "The script holds the source's values as they are now, so run it soon, and compare again afterwards.",
)
LIST_INCOMPLETE = Entry(
    748,
    REFUSED,
    "{pair}: {table} may not list every difference, because {reason}. Run ASNTDIFF again, or leave DIFF= out.",
    "The keys that are listed are repaired. ASNTREP needs the same subscription, or the same two queries, as ASNTDIFF.",
)
NOT_FLOWING = Entry(
    750,
    REFUSED,
    "{pair}: nothing shows that the source is the live table, because {reason}. If the source is right, give "
    "ALLOW=STOPPED.",
    "After a site switch the target holds the new work, and a repair would undo it. Changes that wait in a stopped "
    "queue would meet repaired rows as conflicts. ASNQSTAT says how to get a subscription flowing.",
)
TWO_WAY = Entry(
    751,
    REFUSED,
    "{pair}: {table} may hold work that the source lacks, because {reason}. To let this source win, give ALLOW=TWOWAY.",
    "A repair would undo the other site's work, and Q Capture there would send the repair back like any other "
    "change. A standby way back, which is not started, needs no word.",
)
MANY_DELETES = Entry(
    752,
    REFUSED,
    "{pair}: making {table} equal would delete {count:,} of its {rows:,} rows; the source has {source_rows:,}. "
    "If the source is right, give ALLOW=DELETES.",
    "More than a tenth of a target, and over 100 rows, points to a source that was emptied or is being loaded, or "
    "to the wrong table. The whole tables count, whatever part of them the job compares.",
)
UNREAD = Entry(
    753,
    WARNING,
    "{place} could not be read, so a way back or another writer of the target may have been missed: {reason}",
    "ASNTREP looks at every replication schema on the servers that the target's changes reach. Grant SELECT on "
    "those control tables, or accept the code.",
)
TRIGGERS = Entry(
    754,
    WARNING,
    "{pair}: {table} has the triggers {names}. Neither the check nor the undo covers what they do for the repair.",
    "A trigger runs for the repair's statements as for any others, and again for those of the undo.",
)
NO_AUDIT_VALUES = Entry(
    755,
    WARNING,
    "{pair}: only Q Apply knows {columns} of {table}, so new rows get null or the default there, as after a load.",
    "Such a column holds a value of the change itself, like the commit time in a point-in-time table's "
    "IBMSNAP_LOGMARKER. The row's next change sets it.",
)

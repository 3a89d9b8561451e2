"""ASNU230 to ASNU299: the sandbox's subsystems."""

from asnutil.messages import DONE, FAILED, Entry

CREATED = Entry(
    230,
    DONE,
    "Created the empty {platform} subsystem {name} in the sandbox {sandbox}.",
    "Jobs reach it with DB= while ASNUTIL_SANDBOX names this sandbox. ASNQCTLZ creates control tables in it.",
)
NO_SANDBOX = Entry(
    231,
    FAILED,
    "ASNUTIL_SANDBOX does not name a directory. Set it to the sandbox's directory, which need not exist yet.",
    "asnutil sandbox works only inside a sandbox. Nothing was changed.",
)
BAD_NAME = Entry(
    232,
    FAILED,
    "{name!r} cannot be the name of a subsystem in a sandbox. Use upper-case letters, digits and _ @ # $ -.",
    "A subsystem is a file of that name in the sandbox. Nothing was changed.",
)
EXISTS = Entry(
    233,
    FAILED,
    "The sandbox already has a subsystem {name}, which was left as it is. To start again, remove {path}.",
    "A subsystem is never replaced. Remove its file while no job uses it, or take another sandbox directory.",
)
CANNOT_CREATE = Entry(
    234,
    FAILED,
    "Could not create the subsystem {name} as {path}: {reason}.",
    "Check that ASNUTIL_SANDBOX names a directory that you can write to, and that it has room. Nothing was changed.",
)
COPIED = Entry(
    235,
    DONE,
    "Copied {tables} tables and {rows} rows of {schemas} from the real {name} into the sandbox {sandbox}. "
    "Nothing was changed at the source.",
    "Jobs now rehearse on the copy. Monitor, trace and signal rows come only with --history. Rows that can hold "
    "application data, such as exceptions and the rows of other tables, never come.",
)
NOTHING_TO_COPY = Entry(
    236,
    FAILED,
    "{name} has no replication control tables in the schema {schema}. Nothing was copied.",
    "A schema is folded to upper case unless it is in double quotes. ASNV1140 SCHEMA=* lists the schemas of Q "
    "Replication.",
)
ALREADY_COPIED = Entry(
    237,
    FAILED,
    "The sandbox's {name} {problem}, and was left as it is. To start again, remove {path}.",
    "A copy can add a schema to an earlier copy of the same server, and replaces nothing. Remove the file while no "
    "job uses it, or take another sandbox directory.",
)
SHARED_KEPT = Entry(
    238,
    DONE,
    "The sandbox already has {table}, from an earlier copy or rehearsal. It was kept as it is.",
    "Several schemas can share a table, and a copy replaces nothing.",
)
NOT_IN_CATALOG = Entry(
    239,
    DONE,
    "Subscriptions name {tables}, which the catalog of {name} does not have as tables. The copy lacks them too.",
    "The table was dropped, or the target is a stored procedure. ASNQSTAT reports a subscription that has lost its "
    "table.",
)

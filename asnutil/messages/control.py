"""ASNU300 to ASNU329: the state of control tables, and references."""

from asnutil.messages import DONE, FAILED, REFUSED, WARNING, Entry

NO_TABLES = Entry(
    300,
    REFUSED,
    "{db} has no table {schema}.{table}. Check DB= and SCHEMA=; ASNQCTLZ creates new control tables.",
    "The catalog was read, and it does not list the parameter table, which is where the levels are kept.",
)
NOT_ONE_ROW = Entry(
    301,
    REFUSED,
    "{table} has {count} row(s), and the engine needs exactly one. Correct that by hand.",
    "Which row is right, or what a missing one held, would be a guess. ASNQCTLZ inserts a row into an empty table.",
)
NOT_A_LEVEL = Entry(
    302,
    REFUSED,
    "{control}: {column} holds '{value}', which is not a level. Correct it by hand.",
    "A level is written like 1021, 1140.0 or 1140.103.",
)
TOO_OLD = Entry(
    303,
    REFUSED,
    "{control} is at ARCH_LEVEL {level}. Migrate it first: {jobs}.",
    "On LUW, ASNCATM upgrades from 0973 and 1001. The earlier steps, and those of z/OS, convert stored log positions "
    "by rules that IBM has not published in full.",
)
UNKNOWN_RELEASE = Entry(
    304,
    REFUSED,
    "{control} is at ARCH_LEVEL {level}, and asnutil knows only 1021 and 1140.",
    "Use the tools that came with that release.",
)
BAD_REFERENCE = Entry(
    310,
    FAILED,
    "{reference}, line {line}: {reason}.",
    "A statement about a control table is never skipped, because the definition would then be incomplete. "
    "Correct the statement in a copy of the reference.",
)
EMPTY_REFERENCE = Entry(
    311,
    FAILED,
    "{reference} does not create {table}, so it is no definition of the {engine} tables.",
    "REFERENCE= names the job that creates control tables, such as SASNSAMP(ASNQCTLZ), or db2look's DDL of them.",
)
OLD_REFERENCE = Entry(
    312,
    REFUSED,
    "{reference} defines 1021 tables: its {table} has no {column}. Name the new library's member.",
    "A reference must come from the code that the tables are for.",
)
SIDE_ASSUMED = Entry(
    313,
    DONE,
    "{reference} does not show which side {table} belongs to. It is taken as {engine}'s, like the table before it.",
    "The table is new to asnutil, and both sides have the same schema in the reference.",
)
REFERENCE_COMPLETED = Entry(
    314,
    WARNING,
    "{reference} lacks {tables}, which 1140 changes, so the built-in definitions serve for them. Is it whole?",
    "A reference should create every control table. This one may have been cut short, and may lack new tables too.",
)
NOT_IN_REFERENCE = Entry(
    315,
    DONE,
    "Not in {reference}, and so neither checked nor created: {tables}.",
    "The built-in definitions have these tables, but a reference takes their place.",
)

"""The bind job, and the plans and packages that it makes."""

from asnutil.messages import DONE, FAILED, REFUSED, WARNING, Entry

BIND_JOB = Entry(
    420,
    DONE,
    "Next: review and submit {job}. The catalog cannot prove that the new code is bound; only that job's output can.",
    "Packages of every installed version look alike in the catalog, and IBM's list of them is not public.",
)
UNFILLED = Entry(
    421,
    FAILED,
    "{member} has placeholders with no value: {names}. Give them as FILL=!NAME:value,...",
    "A job with a placeholder left in would fail in the change window.",
)
NOT_A_BIND_JOB = Entry(
    422,
    FAILED,
    "{member} has no BIND command in its in-stream data. MEMBER= names IBM's SASNSAMP(ASNQBNDL).",
    "The packages to bind come from the site's own member, because IBM's list is not public.",
)
NOT_BOUND = Entry(
    423,
    WARNING,
    "{what} is {state}, and {component} needs it. The bind job binds it.",
    "The catalog lacks it, or marks it invalid or inoperative. An ALTER of a control table can invalidate a package.",
)
NOT_BOUND_UNUSED = Entry(
    424,
    DONE,
    "{what} is {state}; nothing on this subsystem shows that it is used.",
    "The subsystem has no control tables of the component that it belongs to.",
)
BIND_IS_FOR_ZOS = Entry(
    425,
    REFUSED,
    "{db} is on LUW, where the replication programs have no plans and no bind job.",
    "ASNQBNDL is for z/OS.",
)
BIND_CHECKED = Entry(
    426,
    DONE,
    "The catalog has {good} of the member's {count} plans and packages, valid and operative.",
    "Of the versions of a package, the one that was bound last counts.",
)
FILLED_TOO_LONG = Entry(
    427,
    FAILED,
    "{member}, line {line}: with its placeholders filled, the line passes column {column}.",
    "z/OS would ignore the rest of it. Split the line in a copy of the member.",
)

"""ASNU980 to ASNU989: ASNQEXC."""

from asnutil.messages import DONE, FAILED, REFUSED, WARNING, Entry

NONE = Entry(980, DONE, "{engine} has no exception{among}.", "IBMQREP_EXCEPTIONS was read, and has no such row.")
FOUND = Entry(
    981,
    DONE,
    "{engine} has {count} exception(s) in {tables} subscription(s).",
    "They are grouped by table, reason, SQLCODE and the job that made the change at the source.",
)
MEANING = Entry(982, DONE, "{kind}: {meaning}", "What the exceptions of that reason and SQLCODE have in common.")
NOW_EQUAL = Entry(
    983,
    WARNING,
    "These are equal now: {names}. Clear their exceptions: {command}",
    "An exception that is left in the table makes ASNQSTAT and ASNQCUT doubt the target.",
)
NOT_EQUAL = Entry(
    984,
    REFUSED,
    "{table}, the target of {subname}, is {agreement}, so its exceptions stay. Repair it: {command}",
    "The tables were compared just now. Run ASNQEXC CLEAR after the repair.",
)
NOT_LOOKED = Entry(
    985,
    WARNING,
    "Whether these still differ is not known, as {reason}: {names}.",
    "Only the exceptions of a table that has just been found equal are cleared.",
)
TOO_MANY = Entry(
    986,
    FAILED,
    "{count} exceptions are more than the limit of {limit} for one CLEAR. Give TO= or SUBNAME=.",
    "The undo script holds every row that is cleared.",
)
NO_SUCH = Entry(
    987,
    REFUSED,
    "{engine} has no subscription and no exception named {subname}.{hint}",
    "SUBNAME= takes names, in which * matches any text.",
)
TEXT = Entry(988, DONE, "The last {reason} of {subname}: {text}", "TEXT=Y shows it. It holds business data.")
NOT_REPORTED = Entry(
    989,
    WARNING,
    "{engine} has REPORT_EXCEPTIONS N, so conflicts leave no row. Compare the tables with ASNTDIFF.",
    "With that parameter, an empty table proves nothing.",
)

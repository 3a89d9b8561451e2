"""ASNU990 to ASNU999: the engines' parameters."""

from asnutil.messages import DONE, REFUSED, Entry

UNUSUAL = Entry(
    990,
    DONE,
    "{control}, at level {level}: {count} parameter(s) differ from their defaults.",
    "These are the values in the parameter table. A start command or chgparms may have overridden them.",
)
CANNOT_SET = Entry(
    991,
    REFUSED,
    "{control} cannot take {name}: {reason}.",
    "Nothing is changed unless every value in SET= fits its column and the active level.",
)
COLD_START = Entry(
    992,
    REFUSED,
    "With STARTMODE COLD in its table, every start of {control} skips the log and reloads the targets. "
    "Give startmode=cold on the one start that needs it, or give ALLOW=GAP.",
    "A cold start forgets the restart point. A subscription with no load then lacks the changes in between.",
)
CHGPARMS = Entry(
    993,
    DONE,
    "To make a running {engine} follow: {command}",
    "An engine reads its parameter table only when it starts, and chgparms does not change the table.",
)
AT_NEXT_START = Entry(
    994, DONE, "{engine} takes these from its table at its next start: {names}.", "chgparms is not known to take them."
)
ALREADY_SET = Entry(995, DONE, "Every parameter in SET= already has that value.", "There is nothing to change.")

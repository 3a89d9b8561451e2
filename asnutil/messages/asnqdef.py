"""ASNQDEF."""

from asnutil.messages import DONE, REFUSED, WARNING, Entry

PRINTED = Entry(
    970,
    DONE,
    "{name} makes {maps} queue map(s), {subscriptions} Q subscription(s) and {publications} publication(s).",
    "The same definitions always give the same text. ASNCLP runs it.",
)
LEFT_OUT = Entry(
    971,
    WARNING,
    "{subject} is left out: {reason}.",
    "ASNCLP cannot make this definition, and part of it would send other data. The script has a comment in its place. "
    "Make it with IBM's tools. If an end is not known, give PEERS= or mend the connection, and run the job again.",
)
NOT_SAID = Entry(
    972,
    WARNING,
    "{subject}: {reason}.",
    "The script makes the definition, but ASNCLP has no clause for this value. A comment after the command names it. "
    "Set it by SQL after the script has run.",
)
NOT_RENAMED = Entry(
    973,
    REFUSED,
    "RENAME= names {names}, but no server, schema, owner, queue or queue map of the script is called so.",
    "A slip here would leave the old name in the script. Names are upper case unless they are in double quotes.",
)
NO_MAP_BACK = Entry(
    974,
    REFUSED,
    "{name} is not the name of one queue map from the targets of these subscriptions to their source.{hint}",
    "REVERSE= names the queue map of the way back. Make it first, with CREATE REPLQMAP and the two servers exchanged. "
    "If several targets have a map of this name, pick the subscriptions of one with SUBNAME=.",
)
WAY_BACK = Entry(
    975,
    DONE,
    "The way back has no load and does not start. ASNQCUT SWITCH starts it when it stops the way there.",
    "While only one direction runs, no change comes back as an echo.",
)
TOO_LARGE = Entry(
    976,
    WARNING,
    "{name} is longer than the {limit} MiB that ASNCLP reads. To run it, print it in parts with SUBNAME=.",
    "The text is whole, and can be kept and compared as it is.",
)
MORE = Entry(
    977,
    WARNING,
    "There are {count} more of these. The comments of the script and FORMAT=JSON have them all.",
    "The report shows only the first.",
)

"""ASNU800 to ASNU849: Event Publishing messages."""

from asnutil.messages import DONE, FAILED, REFUSED, WARNING, Entry

NOTATION = Entry(
    800,
    DONE,
    "Reading {name} with {notation}",
    "Each setting is the parameter if you gave it, else the send queue's, else Q Capture's default.",
)
CONVERTED = Entry(
    801,
    DONE,
    "Converted {converted} of {read} records.",
    "Each record is one row change, and is either a line of OUTPUT or a line of the rejects file.",
)
UNNAMED = Entry(
    802,
    DONE,
    "Values are listed in column order, without names. Give DB= and SENDQ= to name them.",
    "A message holds no column names. They come from the publications of its send queue and from the catalog.",
)
NO_QUEUE = Entry(
    810,
    FAILED,
    "{table} on {db} has no send queue {sendq}.{hint}",
    "SENDQ= is the MQ queue's name, not the publishing queue map's. A name in lower case goes in double quotes.",
)
NOT_DELIMITED = Entry(
    811,
    FAILED,
    "The send queue {sendq} has MESSAGE_FORMAT {format}, and only D and E are delimited. Name another queue.",
    "ASNQEVT reads neither XML messages nor the compact messages that Q Apply reads.",
)
BAD_NOTATION = Entry(
    812,
    FAILED,
    "The messages cannot be read as described: {reason}.",
    "The four delimiters must differ, and none may be a letter or a digit. "
    "A parameter replaces the send queue's setting, which serves a file that was converted on its way here.",
)
TOO_LONG = Entry(
    813,
    FAILED,
    "{name}, {place}: no record ends within the limit of {limit} characters. "
    "Check the delimiters and the code page. Nothing was written.",
    "One record, or one stretch of damaged text, must fit in memory. The file may be of any size.",
)
BROKEN = Entry(
    820,
    REFUSED,
    "{name}, {place}: {reason}.",
    "The record is damaged, or does not fit its publication as that is defined today. It is left out of OUTPUT, "
    "so its transaction is incomplete there. Reading goes on at the next record.",
)
REJECTED = Entry(
    821,
    REFUSED,
    "Records not converted: {count}. {rejects} has the place, the cause and the text of each.",
    "Records from before a change to the publication can be converted without DB=, which leaves values unnamed.",
)
NOTHING_CONVERTED = Entry(
    822,
    REFUSED,
    "No record could be converted, so {output} was not written. Check the delimiters and SENDQ=. "
    "If {name} is not UTF-8 text, give MESSAGE_CODEPAGE=: 1200 or 1202 for UTF-16, or one such as 1047 for EBCDIC.",
    "The input is the message bodies one after another, with no MQ headers. An earlier OUTPUT keeps its content.",
)
UNENDED = Entry(
    830,
    WARNING,
    "{name}, {place}: the last record has no record delimiter, so it was not converted. "
    "Copy the file again or, if you know that it is whole, add the delimiter.",
    "A file that was cut inside its last number looks the same as one that only lacks its last delimiter.",
)
FLAGGED = Entry(
    831,
    WARNING,
    "Records whose identifier is not IBM: {count}, first at {place}. Check their values at the source.",
    "The identifier is where a publisher flags data that it could not convert. "
    "The identifier and the values are written as they were sent.",
)
UNSURE = Entry(
    832,
    WARNING,
    "Updates with a column that is either null or unchanged: {count}, first at {place}. "
    'Each lists those columns under "null_or_unchanged". Set CHANGED_COLS_ONLY to N to end the doubt.',
    "A null and a value that was not sent are both an empty field, "
    "and a publication with CHANGED_COLS_ONLY Y need not send a value that did not change.",
)
EMPTY = Entry(
    833,
    WARNING,
    "{name} holds no record, so {output} was not written. It is still that of an earlier run.",
    "A transfer that fails often leaves an empty file. If no messages were due, do not process OUTPUT again.",
)

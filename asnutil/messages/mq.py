"""ASNU180 to ASNU199: MQ's objects."""

from asnutil.messages import DONE, FAILED, REFUSED, WARNING, Entry

NO_QUEUE = Entry(
    180,
    REFUSED,
    "{manager} has no queue {name}, the {role}. Define it; CREATE MQ SCRIPT writes the MQSC.",
    "The text in MQDEFS= does not define or list it. MQ's names keep their case only between apostrophes.",
)
WRONG_KIND = Entry(
    181, REFUSED, "{queue}, the {role}, is a {kind}. Define it as a {wanted}.", "An alias counts as its target."
)
ASTRAY = Entry(
    182,
    REFUSED,
    "{queue}, the {role}, leads to {leads}, and the control tables say {wanted}. Correct one or the other.",
    "Changes go by the send queue to the receive queue. Without the way back to Q Capture's administration queue, "
    "a load never ends.",
)
NO_SENDER = Entry(
    183,
    REFUSED,
    "{queue} is the XMITQ of no sender channel. Define one.",
    "Messages wait on a transmission queue until a channel takes them.",
)
NO_RECEIVER = Entry(
    184,
    REFUSED,
    "{channel} has no receiver of that name on {manager}. Define one.",
    "The two ends of a channel have the same name.",
)
WRONG_VALUE = Entry(
    185, REFUSED, "{object} has {has}, and {why}. Alter it to {wanted}.", "Replication will stop at this object."
)
POOR_VALUE = Entry(
    186, WARNING, "{object} has {has}, and {why}. Alter it to {wanted}.", "Replication works, but this may hurt later."
)
NO_MANAGER = Entry(
    187,
    WARNING,
    "MQDEFS= has nothing of queue manager {manager}, so its objects were not checked.",
    "Add its definitions, or the output of DISPLAY QMGR ALL, DISPLAY QUEUE(*) ALL and DISPLAY CHANNEL(*) ALL.",
)
NOT_SHOWN = Entry(
    188,
    WARNING,
    "{object} is listed without some attributes, which were not checked. Add ALL to the DISPLAY command.",
    "An attribute that DISPLAY leaves out may have any value.",
)
DEAD_LETTERS = Entry(
    189,
    DONE,
    "{manager} has the dead-letter queue {queue}. If a message is diverted there, Q Apply waits for it.",
    "Q Apply applies nothing past a gap in the messages, and reports ASN7551E.",
)
TWO_USES = Entry(
    190,
    REFUSED,
    "The maps use {name} on {manager} for two things. Give each its own queue.",
    "One name cannot be two kinds of queue, or lead to two places.",
)
NO_DEFINITIONS = Entry(
    191,
    REFUSED,
    "VALIDATE WSMQ needs MQDEFS=, because asnutil never connects to MQ.",
    "Give files of MQSC definitions, or of the output of DISPLAY QMGR ALL, QUEUE(*) ALL and CHANNEL(*) ALL.",
)
UNUSABLE = Entry(
    192,
    FAILED,
    "{file} {problem}.",
    "MQDEFS= takes MQSC definitions, or what DISPLAY printed. Write QMGR:file to say whose they are.",
)
VALID = Entry(
    193,
    DONE,
    "The MQ objects of {what} agree with the control tables.",
    "They were checked in the text of MQDEFS=. Whether the channels run is not known.",
)
NO_ADDRESS = Entry(
    194,
    DONE,
    'The channels to {managers} need a CONNAME: edit it, or add MQSERVER n NAME db MQHOST "host" to the command.',
    "The control tables do not hold the host of a queue manager.",
)
MAP_LEFT_OUT = Entry(
    195,
    WARNING,
    "The MQ objects of queue map {name} are left out: {reason}",
    "Both ends of a map must be read to know its queues.",
)
OWN_NAMES = Entry(
    196,
    DONE,
    "No names were given, so these are asnutil's: {names}.",
    "They are those that asnutil's CREATE MQ SCRIPT CONFIG TYPE defines. IBM's command may choose others.",
)

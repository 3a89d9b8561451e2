{#
purpose = "Turn Event Publishing messages into JSON Lines."
notes = """
INPUT and OUTPUT are z/OS UNIX files. INPUT holds the bodies of the delimited messages, one after another.
The send queue gives the delimiters and the code page, and its publications name the values.

In a sandbox, asnutil sandbox queue SENDQ get prints the messages."""

[keys]
EVENTQ = { help = "the send queue of the messages", demo = "ASN.EVENTS", form = '[\w./%]{1,48}|"[\w./%]{1,48}"' }
MESSAGES = { help = "the path of the file of messages", demo = "events.del" }
JSONL = { help = "the path of the file to write", demo = "events.jsonl" }

[parameters]
MESSAGE_CODEPAGE = "the code page of INPUT, if the file was converted on its way here"
COLUMN_DELIMITER = "replaces the queue's, as do STRING_DELIMITER, RECORD_DELIMITER and DECIMAL_POINT"

[codes]
0 = "every record is converted"
4 = "converted, but some values are in doubt"
8 = "some records are not converted; they are in the file that ends in .rejects"

[demo]
code = 0
published = { "events.del" = "ASN.EVENTS" }
#}
{{ step("CONVERT", "ASNQEVT", DB=DSN, SCHEMA=CSH, SENDQ=EVENTQ, INPUT=MESSAGES, OUTPUT=JSONL) }}

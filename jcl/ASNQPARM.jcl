{#
purpose = "Show an engine's parameters that differ from their defaults, and change them."
notes = """
As it stands the job only shows them. To change some, add a line such as SET=WARNTXLATENCY:500 to SYSIN. That writes a
script, which RUNNOW=Y runs, and the report gives the command that makes a running engine follow."""

[keys]
SIDE = { help = "QCAP or QAPP", default = "QAPP", form = "QCAP|QAPP" }
SCHEMA = { help = "the engine's schema", demo = "DEMO10", form = '[\w@#$]{1,128}|"(?:[^"]|""){1,128}"' }
SET = { help = "name:value pairs, separated by commas", default = "" }

[parameters]
ASNPATH = "the script, its .BAK and the log start with this"
RUNNOW = "Y changes the table as well"

[codes]
0 = "the parameters are shown, the script is written, or the values are changed"
8 = "a value does not fit its parameter or the active level"

[demo]
code = 0
#}
{{ step("PARMS", "ASNQPARM", SIDE, DB=DSN, SCHEMA=SCHEMA, SET=SET, ASNPATH="//'" ~ HLQ, RUNNOW=RUNNOW) }}

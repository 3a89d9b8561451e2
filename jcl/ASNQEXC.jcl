{#
purpose = "List Q Apply's exceptions, and clear those of tables that are equal."
notes = """
LIST compares each table that has exceptions; COMPARE=N skips that. Change LIST to CLEAR to write the script that
removes the exceptions of equal tables."""

[keys]
DSN = { demo = "DB2B" }
ACTION = { help = "LIST or CLEAR", default = "LIST", form = "LIST|CLEAR" }

[parameters]
ASNPATH = "CLEAR's script, its .BAK and the log start with this"
RUNNOW = "Y runs CLEAR's script as well"

[codes]
0 = "there is no exception, or all are cleared"
4 = "there are exceptions, but no table was found to differ"
8 = "a table that has exceptions is not equal"

[demo]
code = 0
#}
{{ step("EXC", "ASNQEXC", ACTION, DB=DSN, SCHEMA=ASH, ASNPATH="//'" ~ HLQ, RUNNOW=RUNNOW) }}

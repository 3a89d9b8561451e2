{#
purpose = "Write a schema's queue maps, subscriptions and publications as an ASNCLP script."
notes = """
It changes nothing. The same definitions always give the same text, so keep it under version control, or compare that
of test with that of production. To promote it, add a line such as RENAME=DB2T:DB2P to SYSIN. For the way back of a
move, add REVERSE= and the name of the queue map from the target to the source."""

[keys]
SCHEMA = { help = "the schema of the control tables", demo = "DEMO10", form = '[\w@#$]{1,128}|"(?:[^"]|""){1,128}"' }

[parameters]
OUTPUT = "the script"

[codes]
0 = "the script makes every definition as it is"
4 = "ASNCLP cannot say something; the report and the script's comments name it"

[demo]
code = 0
#}
{{ step("DEFS", "ASNQDEF", DB=DSN, SCHEMA=SCHEMA, OUTPUT="//'" ~ HLQ ~ ".QDEF.CLP'") }}

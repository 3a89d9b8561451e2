{#
purpose = "Find where tables and subscriptions no longer agree, and write the steps that mend it."
notes = """
Run it at the Q Capture end, after each application release. To judge a release before it is run, add a line such as
DDL=//'APP.RELEASE(R42)' to SYSIN. IGNORE= names the tables and columns that are left out on purpose."""

[keys]
SCHEMA = { help = "Q Capture's schema", demo = "DEMO10", form = '[\w@#$]{1,128}|"(?:[^"]|""){1,128}"' }
TABLES = { help = "the tables that should all be replicated, such as APP.*", default = "" }

[parameters]
ASNPATH = "the scripts, their .BAK and the log start with this"
RUNNOW = "Y runs the targets' scripts, and then the source's"

[codes]
0 = "tables and subscriptions agree"
4 = "a target needs the repair that is named, or a difference may be intended"
8 = "changes will not arrive, or a script has steps left to run"

[demo]
code = 0
#}
{{ step("DRIFT", "ASNQDRFT", DB=DSN, SCHEMA=SCHEMA, TABLES=TABLES, ASNPATH="//'" ~ HLQ, RUNNOW=RUNNOW) }}

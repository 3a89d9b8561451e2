{#
purpose = "Make this target the site at which the applications run."
notes = """
Stop the applications first. As it stands the job makes its proofs and writes the scripts; RUNNOW=Y switches.
After a failure or a cancel, run the same job again. At the other site it switches back."""

[keys]
TABLES = { help = "the source tables that must all be replicated, such as APP.*", default = "" }
COMPARE = { help = "Y to compare every table, or N", default = "Y", form = "Y|N" }
RUNNOW = { help = "Y to switch, or N", default = "N", form = "Y|N" }

[parameters]
COMPARE = "N gives at best code 4"
ASNPATH = "the scripts, their .BAKs and the log start with this"
RUNNOW = "Y restarts the counters and turns replication round"

[codes]
0 = "switched: start the applications here"
4 = "only rehearsed; or switched, but with no way back, no comparison or a warning"
8 = "a proof failed: do not start the applications here"

[demo]
code = 4
keys = { DSN = "DB2B" }
#}
{{ step("SWITCH", "ASNQCUT", "SWITCH", DB=DSN, SCHEMA=ASH, TABLES=TABLES, COMPARE=COMPARE,
        ASNPATH="//'" ~ HLQ, RUNNOW=RUNNOW) }}

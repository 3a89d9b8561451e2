{#
purpose = "Load targets while the applications keep running."
notes = """
As it stands the job only shows what it would do. After a failure or a cancel, run the same job again: it goes on from its last commit.
A target that has rows needs ALLOW=DELETES."""

[keys]
SUBNAME = { help = "the subscriptions; * matches any text", demo = "ACCOUNT0001" }
METHOD = { help = "INSERT to copy the rows, or UTILITY", default = "INSERT", form = "INSERT|UTILITY" }
ALLOW = { help = "DELETES, TWOWAY or both, separated by a comma", default = "" }
RUNNOW = { help = "Y to load, or N", default = "N", form = "Y|N" }

[parameters]
METHOD = "UTILITY writes a job in which Db2 loads the rows"
ASNPATH = "the scripts, the journal and the log start with this"
RUNNOW = "Y loads"

[codes]
0 = "loaded and active; with no load phase, copied"
4 = "the same, with a warning"
8 = "refused, as for a target that has rows; or not complete"

[demo]
code = 0
sql = { DB2B = "DELETE FROM BANK.ACCOUNT;" }
#}
{{ step("LOAD", "ASNQLOAD", DB=DSN, SCHEMA=CSH, SUBNAME=SUBNAME, METHOD=METHOD, ALLOW=ALLOW,
        ASNPATH="//'" ~ HLQ, RUNNOW=RUNNOW) }}

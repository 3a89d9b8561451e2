{#
purpose = "Make a subscription's target table match its source."
notes = """
The job compares the tables, and writes the repair and a .BAK that undoes it. Both run on the target.
Neither changes a row that has changed since the job read it, and the repair is stale after a day.
The job is refused unless the subscription flows, no way back is started and few rows are deleted."""

[keys]
SUBNAME = { help = "the subscription", demo = "ACCOUNT0001", form = '''[^'"\s]{1,132}''' }
ALLOW = { help = "STOPPED, TWOWAY or DELETES, separated by commas", default = "" }

[parameters]
DIFF = "add it to repair the keys that ASNTDIFF recorded in this table"
COMMIT_COUNT = "the keys that one unit of work repairs"
RUNNOW = "Y runs the script as well"

[codes]
0 = "the script is written, or was run and checked"
4 = "the same, with a warning, as for a trigger on the target"
8 = "refused, or some differences remain"

[demo]
code = 0
sql = { DB2B = "DELETE FROM BANK.ACCOUNT WHERE ID = 7;" }
#}
{{ step("REPAIR", "ASNTREP", DB=DSN, SCHEMA=CSH, WHERE="SUBNAME = '" ~ SUBNAME ~ "'",
        COMMIT_COUNT=500, ALLOW=ALLOW, ASNPATH="//'" ~ HLQ, RUNNOW=RUNNOW) }}

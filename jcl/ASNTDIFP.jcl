{#
purpose = "Compare one range of a large table, beside jobs for the others."
notes = """
First run it with SPLIT=8 in place of KEYFROM and KEYTO. That compares nothing, and prints those two for eight jobs.
The first range has no KEYFROM and the last no KEYTO.

Then submit a copy for each range, each under a job name of its own: JES runs jobs of one name in turn.
With SYSAFF=ANY on the JOB statement and a data sharing group's attachment name in DB, any system of the sysplex
can take them. The table is equal if every job ends with 0."""

[keys]
SUBNAME = { help = "the subscription", demo = "ACCOUNT0001", form = '''[^'"\s]{1,132}''' }
KEYFROM = { help = "the first key of this job's range", demo = "1", form = ".*" }
KEYTO = { help = "the first key of the next job's range", demo = "51", form = ".*" }

[parameters]
KEYFROM = "the first key, which is included; several columns as (1,2)"
KEYTO = "another, which is not"

[codes]
0 = "this range is equal"
8 = "there are differences"

[demo]
code = 0
#}
{{ step("RANGE", "ASNTDIFF", DB=DSN, SCHEMA=CSH, WHERE="SUBNAME = '" ~ SUBNAME ~ "'",
        KEYFROM=KEYFROM, KEYTO=KEYTO, ASNPATH="//'" ~ HLQ) }}

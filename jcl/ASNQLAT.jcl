{#
purpose = "Split latency into its parts, and name the likely cause."
notes = "Add FROM= and TO= to narrow the time. The job changes nothing in Db2."

[keys]
LATENCY = { help = "the seconds above which an interval is slow", default = "3", form = '[0-9]{1,7}(\.[0-9]{1,3})?' }
JOBLOG = { help = "Q Apply's log: a UNIX file or //'DATA.SET'", default = "" }
REPORT = { help = "a UNIX file for a page with charts", default = "" }

[parameters]
LATENCY = "seconds of end-to-end latency"

[codes]
0 = "no interval was slow"
4 = "incidents are named, or a queue has no monitor rows"
8 = "the schema or queue was not found"

[demo]
code = 0
keys = { DSN = "DB2B" }
#}
{{ step("LATENCY", "ASNQLAT", "", DB=DSN, SCHEMA=ASH, LATENCY=LATENCY, JOBLOG=JOBLOG, REPORT=REPORT) }}

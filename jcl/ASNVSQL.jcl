{#
purpose = "Verify the control tables of SQL Replication and the alert monitor."
notes = "The job changes nothing. It verifies each component that it finds."

[keys]
SCHEMA = { help = "the schema; * in it matches any text", default = "*" }

[parameters]
"CAP, APP or MON" = "add one to verify only Capture, Apply or the monitor"
SCHEMA = "the schema; * in it matches any text"

[codes]
0 = "the tables are complete"
4 = "the same, with warnings"
8 = "something is missing, or there are no such tables"

[demo]
code = 0
#}
{{ step("VERIFY", "ASNVSQL", DB=DSN, SCHEMA=SCHEMA) }}

{#
purpose = "Show the levels and health of every engine and queue."
notes = "Add LEVELS or HEALTH for one part of the report. The job changes nothing."

[keys]
PEERS = { help = "the other ends as DB.SCHEMA,... if the queues' aliases do not reach them", default = "" }
LATENCY = { help = "the limit of end-to-end latency in seconds", default = "30", form = '[0-9]{1,7}(\.[0-9]{1,3})?' }

[parameters]
LATENCY = "seconds; asnqstat --help lists the other thresholds"

[codes]
0 = "the levels agree and all is healthy"
4 = "something may hurt later, or an end is unknown"
8 = "changes are not arriving, or a level is wrong"

[demo]
code = 0
#}
{{ step("STATUS", "ASNQSTAT", "", DB=DSN, SCHEMA=CSH, PEERS=PEERS, LATENCY=LATENCY) }}

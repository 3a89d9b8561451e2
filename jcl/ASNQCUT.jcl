{#
purpose = "Say whether each receive queue has caught up."
notes = """
For the last look, stop the applications and add AFTER=NOW and WAIT=600.
ASNQRSTR gives a restart point. The job changes nothing."""

[keys]
MAXLAG = { help = "the seconds that a queue may be behind", default = "60", form = '[0-9]{1,7}' }
WAIT = { help = "the seconds to keep looking", default = "0", form = '[0-9]{1,7}' }

[parameters]
MAXLAG = "seconds behind the source"
WAIT = "seconds to keep looking"

[codes]
0 = "every queue has caught up"
4 = "the same, but see the exceptions, masked SQLSTATEs or unknown source"
8 = "a queue has not caught up, or that is not known"

[demo]
code = 0
keys = { DSN = "DB2B" }
#}
{{ step("READY", "ASNQCUT", "READY", DB=DSN, SCHEMA=ASH, MAXLAG=MAXLAG, WAIT=WAIT) }}

{#
purpose = "Say how far this target got, when its source is gone."
notes = """
Leave Q Apply running until it has emptied its queues. The job changes nothing: read its script for the counters,
and run that with ASNSQL."""

[keys]
MARGIN = { help = "how many values each counter skips", default = "100000", form = '[0-9]{1,9}' }

[parameters]
MARGIN = "more than the source can have given out since the last arrival"
ASNPATH = "the script and the log start with this"

[codes]
4 = "nothing is known to be missing; what never arrived is unknown"
8 = "changes are known to be missing, or are yet to be applied"

[demo]
code = 4
keys = { DSN = "DB2B" }
#}
{{ step("LOST", "ASNQCUT", "LOST", DB=DSN, SCHEMA=ASH, MARGIN=MARGIN, ASNPATH="//'" ~ HLQ) }}

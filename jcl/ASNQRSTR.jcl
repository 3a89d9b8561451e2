{#
purpose = "Give the point from which to restart Q Capture."
notes = "The job prints lsn and maxcmtseq, and changes nothing."

[keys]
FOR = { help = "RESEND after lost messages, or COPY before a bulk copy", default = "RESEND", form = "RESEND|COPY" }

[parameters]
DIRECTION = "OUT: the queues of this Q Capture"
FOR = "RESEND after lost messages; COPY before a bulk copy"

[codes]
0 = "the point is safe"
4 = "the same, but some queues get repeats or a subscription is stopped"
8 = "the monitor rows prove no safe point"

[demo]
code = 0
#}
{{ step("RESTART", "ASNQCUT", "RESTART", DB=DSN, SCHEMA=CSH, DIRECTION="OUT", FOR=FOR) }}

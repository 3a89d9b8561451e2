{#
purpose = "Fall back to 1021 or to an earlier function level."
notes = """
As it stands the job only writes the scripts, one for each side. Remove the step of a side that this subsystem lacks.
Before the scripts run, stop Q Capture, let Q Apply drain the queues, and stop Q Apply. No column is dropped."""

[keys]
LEVEL = { help = "the level to fall back to: 1021 or 1140.nnn", default = "1021", form = '1021|1140\.[0-9]{1,3}' }

[parameters]
LEVEL = "1021 or 1140.nnn"
APPLY_LEVEL = "in place of LEVEL, when only the other end's Q Apply falls back; SENDQ names one queue"
CAPTURE_LEVEL = "likewise for the other end's Q Capture; RECVQ names one queue"
ASNPATH = "the script, its .BAK and the log start with this"
RUNNOW = "Y runs the script as well"

[codes]
0 = "the script is written, or was run"
4 = "the same, with warnings"
8 = "a feature in use needs the newer level; nothing was changed"

[demo]
code = 0
stopped = true
#}
{% for side, schema in [("QCAP", CSH), ("QAPP", ASH)] if side in SIDES %}
{{ step(side, "ASNQFALL", side, cond="" if loop.first else "(4,LT)",
        DB=DSN, SCHEMA=schema, LEVEL=LEVEL, ASNPATH="//'" ~ HLQ, RUNNOW=RUNNOW) }}
{% endfor %}

{#
purpose = "Check the control tables against their level with ASNCATM, and write the repair."
notes = "Remove the step of a side that this subsystem lacks. A clean check writes no script."

[parameters]
ASNPATH = "the repair script and the log start with this"
RUNNOW = "Y runs the repair as well"

[codes]
0 = "the tables are as defined, or were repaired"
4 = "the same, with warnings"
8 = "differences remain"

[demo]
code = 4
#}
{% for side, schema in [("QCAP", CSH), ("QAPP", ASH)] if side in SIDES %}
{{ step(side, "ASNCATM", "CHECK " ~ side, DB=DSN, SCHEMA=schema, ASNPATH="//'" ~ HLQ, RUNNOW=RUNNOW) }}
{% endfor %}

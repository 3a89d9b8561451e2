{#
purpose = "Verify that the control tables are complete at 1140."
notes = "The job changes nothing. Remove the step of a side that this subsystem lacks."

[parameters]
SCHEMA = "* in it matches any text, to verify many schemas"

[codes]
0 = "the tables are complete"
4 = "the same, with warnings"
8 = "something is missing, or the level is not 1140"

[demo]
code = 4
#}
{% for side, schema in [("QCAP", CSH), ("QAPP", ASH)] if side in SIDES %}
{{ step(side, "ASNV1140", side, DB=DSN, SCHEMA=schema) }}
{% endfor %}

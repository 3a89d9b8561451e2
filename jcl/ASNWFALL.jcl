{#
purpose = "The way back from ASNWINDO: generate the fall-back, run it under DSNTEP2, and check."
notes = """
THIS JOB CHANGES THE CONTROL TABLES. First stop Q Capture, let Q Apply drain the queues, and stop Q Apply. Remove the
steps of a side that this subsystem lacks: their names end in CAP or APP. For several schemas, give asnutil jcl a list, such as CSH=QC1,QC2.

Each step runs only if all before it gave 4 or less. Afterwards, switch STEPLIB to the older code, bind if its
packages were freed, and start."""

[keys]
CSH = { help = "the Q Capture schemas, separated by commas", form = '(?:(?:[\w@#$*]{1,128}|"(?:[^"]|""){1,128}")(?:,(?!$)|$)){1,99}' }
ASH = { help = "the Q Apply schemas, separated by commas", form = '(?:(?:[\w@#$*]{1,128}|"(?:[^"]|""){1,128}")(?:,(?!$)|$)){1,99}' }
LEVEL = { help = "the level to fall back to: 1021 or 1140.nnn", default = "1021", form = '1021|1140\.[0-9]{1,3}' }

[parameters]
LEVEL = "1021 or 1140.nnn"
RUNNEXT = "the RUN step runs the script, so the GEN step refuses what RUNNOW=Y would"
SQLOUT = "the script, which the RUN step reads; its .BAK and log go beside it"

[codes]
0 = "the levels are lowered, and the tables are sound"
4 = "the same, with warnings"
8 = "a rule, a statement or a check failed, and the later steps did not run"

[demo]
code = 0
stopped = true
#}
{% set sides = each_schema([("QCAP", CSH), ("QAPP", ASH)] | selectattr(0, "in", SIDES)) | list %}
{% for side, schema, ending in sides %}
{{ step("GEN" ~ ending, "ASNQFALL", side, cond="(4,LT)", DB=DSN, SCHEMA=schema, LEVEL=LEVEL, RUNNEXT="Y",
        SQLOUT="//'" ~ script(HLQ, DSN, schema, "ASNQFALL", side, instead=ending[3:] and ending) ~ "'") }}
{% endfor %}
{% for side, schema, ending in sides %}
{{ dsntep2("RUN" ~ ending, DSN, script(HLQ, DSN, schema, "ASNQFALL", side, instead=ending[3:] and ending), SDSNLOAD, RUNLIB, PLAN, "(4,LT)") }}
{% endfor %}
{% for side, schema, ending in sides %}
{{ step("CHK" ~ ending, "ASNCATM", "CHECK " ~ side, cond="(4,LT)", DB=DSN, SCHEMA=schema,
        SQLOUT="//'" ~ script(HLQ, DSN, schema, "ASNCATM", side, instead=ending[3:] and ending) ~ "'") }}
{% endfor %}

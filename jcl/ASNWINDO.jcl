{#
purpose = "The whole change window: check, generate, run under DSNTEP2, verify, and write the bind job."
notes = """
THIS JOB CHANGES THE CONTROL TABLES. Stop Q Capture and Q Apply first. Remove the steps of a side that this subsystem
lacks: their names end in CAP or APP. For several schemas, give asnutil jcl a list, such as CSH=QC1,QC2.

Each step runs only if all before it gave 4 or less. After a failure, remove its cause and submit the whole job
again: it does what is left. Then submit the bind job, switch STEPLIB and start. ASNWFALL is the way back."""

[keys]
CSH = { help = "the Q Capture schemas, separated by commas", form = '(?:(?:[\w@#$*]{1,128}|"(?:[^"]|""){1,128}")(?:,(?!$)|$)){1,99}' }
ASH = { help = "the Q Apply schemas, separated by commas", form = '(?:(?:[\w@#$*]{1,128}|"(?:[^"]|""){1,128}")(?:,(?!$)|$)){1,99}' }
LEVEL = { help = "the function level: LATEST or 1140.nnn", default = "LATEST", form = 'LATEST|1140\.[0-9]{1,3}' }

[parameters]
CONTROL_TABLE_LEVEL = "the level that the tables go to"
ACTIVATE = "the level to switch on"
RUNNEXT = "the RUN step runs the script, so the GEN step refuses what RUNNOW=Y would"
SQLOUT = "the script, which the RUN step reads; its .BAK and log go beside it"
MEMBER = "IBM's bind job, of the new code"

[codes]
0 = "the tables are migrated and verified"
4 = "the same, with warnings"
8 = "a check, a rule or a statement failed, and the later steps did not run"

[demo]
code = 4
stopped = true
#}
{% set sides = each_schema([("QAPP", ASH), ("QCAP", CSH)] | selectattr(0, "in", SIDES)) | list %}
{% for side, schema, ending in sides %}
{{ step("CHK" ~ ending, "ASNCATM", "CHECK " ~ side, cond="(4,LT)", DB=DSN, SCHEMA=schema,
        SQLOUT="//'" ~ script(HLQ, DSN, schema, "ASNCATM", side, instead=ending[3:] and ending) ~ "'") }}
{% endfor %}
{% for side, schema, ending in sides %}
{{ step("GEN" ~ ending, "ASNCATM", "UPGRADE " ~ side, cond="(4,LT)", DB=DSN, SCHEMA=schema,
        CONTROL_TABLE_LEVEL=LEVEL, ACTIVATE=LEVEL, RUNNEXT="Y",
        SQLOUT="//'" ~ script(HLQ, DSN, schema, "ASNCATM", side, instead=ending[3:] and ending) ~ "'") }}
{% endfor %}
{% for side, schema, ending in sides %}
{{ dsntep2("RUN" ~ ending, DSN, script(HLQ, DSN, schema, "ASNCATM", side, instead=ending[3:] and ending), SDSNLOAD, RUNLIB, PLAN, "(4,LT)") }}
{% endfor %}
{% for side, schema, ending in sides %}
{{ step("VER" ~ ending, "ASNV1140", side, cond="(4,LT)", DB=DSN, SCHEMA=schema) }}
{% endfor %}
{{ step("BINDJOB", "ASNQBNDL", cond="(4,LT)", DB=DSN, MEMBER="//'" ~ SASNSAMP ~ "(ASNQBNDL)'", ASNPATH="//'" ~ HLQ) }}

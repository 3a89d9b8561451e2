{#
purpose = "Run the main jobs in a scratch schema, and probe what asnutil assumes of Db2."
notes = """
Run ASNIVP first. This job creates a database and a schema, and removes both. After a cancel, run it again.
It only reads the schema in SCHEMA=. To try DSNTEP2 it submits one more job, ASNIVPT, which ends with 8 on purpose.

The report holds no business data. Add FORMAT=JSON for one that you can send to us."""

[keys]
CSH = { help = "a Q Replication schema in service; or remove its line" }
SCRATCH = { help = "an unused schema", default = "ASNIVP", form = '[A-Z][A-Z0-9_]{0,29}' }

[parameters]
SCRATCH = "an unused schema"
RUNLIB = "remove it, and no job is submitted"
JOBCARD = "the JOB statement of that job"

[codes]
0 = "each probe holds, or was not tried"
8 = "a probe fails, and its line names what not to trust; or the scratch schema is in use"

[demo]
code = 0
#}
{{ step("SUITE", "ASNIVP", "SUITE", DB=DSN, SCRATCH=SCRATCH, SCHEMA=CSH,
        RUNLIB=RUNLIB, SDSNLOAD=SDSNLOAD, PLAN=PLAN, JOBCARD=JOBCARD) }}

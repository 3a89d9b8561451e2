"""160-179: ASNIVP SUITE."""

from asnutil.messages import DONE, FAILED, REFUSED, Entry

SERVER = Entry(
    160, DONE, "{db} is Db2 for {platform} {version}, and Python is {python}.", "What the suite's results hold for."
)
HOLDS = Entry(161, DONE, "{name} holds     {time} s  {detail}", "The probe found what asnutil assumes.")
NOT_TRIED = Entry(
    162,
    DONE,
    "{name} not tried {time} s  {detail}",
    "The probe could not be made here, for the reason given. Its assumption stays unconfirmed.",
)
FAILS = Entry(
    163,
    REFUSED,
    "{name} fails     {time} s  {detail}\nDo not trust: {who}.",
    "The probe did not find what asnutil assumes, or its SQL failed. docs/evidence.md gives the harm. "
    "If a privilege is missing, grant it and run the suite again. Otherwise send us the report of FORMAT=JSON.",
)
SUMMARY = Entry(
    164,
    DONE,
    "Probes: {holds} hold, {fails} failed, {not_tried} not tried.",
    "Only a probe that holds confirms its assumption.",
)
NOT_SCRATCH = Entry(
    165,
    REFUSED,
    "Schema {schema} on {db} cannot serve as scratch: {reason}. Give another SCRATCH=.",
    "The suite drops all that is in its scratch schema, so it takes only an unused one, or one that an earlier run "
    "left. It has dropped nothing.",
)
LEFTOVERS_REMOVED = Entry(
    166, DONE, "What an earlier run left in schema {schema} on {db} was removed.", "That run was cancelled or failed."
)
SCRATCH_REMOVED = Entry(
    167, DONE, "The scratch schema {schema} on {db} was removed.", "On z/OS, so was the database that held its tables."
)
SCRATCH_LEFT = Entry(
    168,
    FAILED,
    "The scratch schema {schema} on {db} is still there. Run the same job again to remove it.",
    "The suite was stopped, or could not drop its tables. Their marker stays until the last of them is gone.",
)
OUTSIDE_SCRATCH = Entry(
    169,
    FAILED,
    "The statement {sql} was not sent, because it is not known to stay within schema {schema}.",
    "The suite changes and locks nothing outside its scratch schema. Send us the report.",
)
NO_LIVE_SCHEMA = Entry(
    170,
    FAILED,
    "Schema {schema} on {db} has no Q Replication control tables. Correct SCHEMA=, or leave it out.",
    "ASNIVP DB2 lists the schemas that have them.",
)

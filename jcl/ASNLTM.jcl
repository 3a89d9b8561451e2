{#
purpose = "Check the set-up of a Sybase Replication Agent for Db2."
notes = """
It checks the agent's LTMCFG, and that each table in LTMOBJECTS exists, has DATA CAPTURE CHANGES and has not
stopped on an error. It writes the ALTERs that are needed. No password is printed."""

[keys]
LTMCFG = { help = "the agent's configuration data set or member", demo = "OEUSR01.LTMCFG", form = "data set" }
RUNNOW = { help = "Y to run the ALTERs", default = "N", form = "Y|N" }

[parameters]
CONNECTION = "data_server.database as in create connection, in its exact case"
MAINT_USER = "the maintenance user in create connection"
TWO_WAY = "Y if changes are also replicated into this Db2"
SCHEMA = "the owner of LTMOBJECTS, if not the file's Creator"
RUNNOW = "Y runs the ALTERs as well as writing them"

[codes]
0 = "nothing is wrong"
4 = "warnings, such as an unknown name"
8 = "a rule is broken, or a table cannot be replicated"

[demo]
code = 0
#}
{{ step("CHECK", "ASNLTM", CONFIG="//'" ~ LTMCFG ~ "'", DB=DSN, ASNPATH="//'" ~ HLQ, RUNNOW=RUNNOW) }}

{#
purpose = "Define replication from a script in the ASNCLP language."
notes = """
Put your own commands in SYSIN, or point that DD at a script. As it stands the job defines a queue map and
a Q subscription for each table of one owner, and only writes the SQL: a script for each server, and one to undo it."""

[keys]
TGTDB = { help = "the subsystem or database of Q Apply", demo = "DB2B", form = '[A-Z0-9@#$_]{1,8}' }
QMAP = { help = "the name of the new queue map", demo = "NEW_MAP", form = '[\w@#$]{1,50}' }
DATAQ = { help = "its send and receive queue", demo = "ASN.NEW.DATA", form = '[\w./%]{1,48}' }
ADMINQ = { help = "Q Capture's administration queue, as Q Apply names it", demo = "ASN.DB2A.ADMINQ", form = '[\w./%]{1,48}' }
OWNER = { help = "the owner of the source tables", demo = "NEWAPP", form = '[\w@#$%]{1,50}' }
RUNNOW = { help = "Y to run the scripts as well, or N", default = "N", form = "Y|N" }

[parameters]
ASNPATH = "the scripts, their .BAK and the log start with this"
RUNNOW = "Y is SET RUN SCRIPT NOW"
REFERENCE = "for CREATE CONTROL TABLES on z/OS: IBM's ASNQCTLZ member"

[codes]
0 = "the scripts are written, or were run"
4 = "the same, with warnings"
8 = "a command was refused; nothing was changed"

[demo]
code = 0
#}
{% call step("CLP", "ASNCLP", ASNPATH="//'" ~ HLQ, RUNNOW=RUNNOW) %}
ASNCLP SESSION SET TO Q REPLICATION;
SET SERVER CAPTURE TO DB {{ DSN }};
SET SERVER TARGET TO DB {{ TGTDB }};
SET CAPTURE SCHEMA SOURCE {{ CSH }};
SET APPLY SCHEMA {{ ASH }};
CREATE REPLQMAP {{ QMAP }}
  USING ADMINQ "{{ ADMINQ }}"
  RECVQ "{{ DATAQ }}"
  SENDQ "{{ DATAQ }}";
CREATE QSUB USING
  REPLQMAP {{ QMAP }}
  (SRC OWNER LIKE "{{ OWNER }}"
   TARGET TABLE OWNER SAME AS SOURCE TABLE NAME SAME AS SOURCE);
LIST QSUB;
{% endcall %}

"""ASNU100 to ASNU199: JCL, jobs and the installation."""

from asnutil.messages import DEFECT, DONE, FAILED, REFUSED, WARNING, Entry

JCL_ERROR = Entry(
    100,
    FAILED,
    "{place}: {problem}. No step was run.",
    "The JCL is wrong, or uses a form that asnutil does not read. Correct that statement.",
)
PLACEHOLDER = Entry(
    101,
    FAILED,
    "The job still holds {names}. Replace each, as its header says. No step was run.",
    "A sample member has placeholders such as !DSN for the names of your site. "
    "Change them in an editor, or let asnutil jcl MEMBER KEY=value fill them in.",
)
CANNOT_RUN = Entry(
    102,
    FAILED,
    "{place}: a sandbox cannot run step {step}: {reason}. No step was run.",
    "A sandbox runs asnutil's programs, its PROC, IEFBR14, and DSNTEP2 or DSNTIAD under TSO. "
    "Take the step out of the copy that you rehearse.",
)
JOB_STARTED = Entry(103, DONE, "Job {job}{where}", "The first line of a submitted job's output.")
JOB_ENDED = Entry(
    104, DONE, "Job {job} ended. Its highest code is {code}.", "The last line of a submitted job's output."
)
JOB_FAILED = Entry(
    105,
    FAILED,
    "Job {job} ended with {status}, and so has no return code. Steps that ran before that keep their effect.",
    "The job had a JCL error, an abend or a security failure, or was cancelled. Its output gives the cause.",
)
JOB_UNFINISHED = Entry(
    106,
    FAILED,
    "Job {job} was submitted, but its end was not seen: {reason}. It may still run; look in SDSF before you repeat it.",
    "asnutil submit waits for WAIT= seconds, and never cancels a job.",
)
CANNOT_SUBMIT = Entry(
    107, FAILED, "Could not submit the job: {reason}.", "JES did not take the job, or asnutil did not hand it over."
)
OUTPUT_UNREAD = Entry(
    108,
    DONE,
    "Could not read the output of {job}: {reason}.",
    "The job's code is not affected. Give the job a MSGCLASS that is held, or read its output in SDSF.",
)
NOT_LAUNCHED = Entry(
    109,
    DEFECT,
    "The launcher failed: {problem}.",
    "Python did not start, crashed or was killed, so the step ends with 16 whatever it had done. "
    "Check PATH and LIBPATH in the settings member, read the job's log, and run the install check ASNIVP.",
)
NO_ZOAU = Entry(
    110,
    FAILED,
    "Data sets and jobs need ZOAU 1.3 or later on z/OS, and {reason}. On z/OS, put ZOAU's library on PYTHONPATH "
    "and LIBPATH. Elsewhere, use files, or rehearse with ASNUTIL_SANDBOX=DIR.",
    "asnutil reaches data sets and JES through zoautil_py, which comes with IBM Z Open Automation Utilities. "
    "It is not on PyPI: do not install a package of that name.",
)
HELD = Entry(
    111,
    WARNING,
    "Step {step} writes {name}, which a DD of this job names. On z/OS the job holds that data set from its start, "
    "so expect the step to fail with 12. Allocate it in SYSTSIN, as ASNWINDO does, or use it in a job of its own.",
    "Python runs in an address space of its own, and cannot replace a data set that the job holds.",
)
CANNOT_WRITE_JCL = Entry(
    120,
    FAILED,
    "Could not write the job {member}: {reason}.",
    "A value does not fit the rules of JCL. asnutil jcl MEMBER --keys lists what the job takes.",
)
NOT_CONVERTED = Entry(
    121,
    REFUSED,
    "Line {line}: step {step} cannot be converted: {reason}. No job was written.",
    "Change the step as the message says, and convert the job again.",
)
NOTHING_TO_CONVERT = Entry(
    122,
    WARNING,
    "No step runs a program that asnutil replaces, so the job is unchanged. IBM's ASNQ1140, ASNQFALL and ASNV1140 "
    "jobs are SQL under TSO: use asnutil's samples of the same names.",
    "asnutil convert rewrites steps such as EXEC PGM=ASNCATM.",
)
INSTALLED = Entry(
    130,
    DONE,
    "{library}: {written} member(s) written, {current} already current.",
    "asnutil install writes only the members that are missing, or that it wrote itself and that are out of date.",
)
EDITED = Entry(
    131,
    WARNING,
    "{name} has changes of your own and was kept, but asnutil's text for it differs from that of the last install. "
    "To get the new text, rename the member and install again.",
    "asnutil install never overwrites a member that it did not write, or that was edited since.",
)
KEPT = Entry(133, DONE, "{name} has changes of your own and was kept.", "asnutil has no newer text for that member.")
INSTALL_NEXT = Entry(
    132,
    DONE,
    "Review the settings in {settings}, then edit and submit {check}.",
    "The install check proves each prerequisite in a step of its own.",
)
WORKS = Entry(140, DONE, "{what}", "One part of the install check passed.")
MISSING = Entry(
    141,
    REFUSED,
    "{what}",
    "One part of the install check failed. The installation guide says how to provide each prerequisite.",
)
NO_SUBSYSTEM = Entry(
    142,
    FAILED,
    "{program} cannot attach to {db}, which is a Db2 LUW database and no z/OS subsystem. "
    "Run the script with ASNSQL DB={db}, or with db2 +c -stf on its server.",
    "DSN SYSTEM() takes only a subsystem of the z/OS system that runs the job, so this step would fail there too.",
)
PROCESS = Entry(
    143,
    DONE,
    "{program} started at {time} as process {pid}. To stop it, cancel its job, or give: kill {pid}",
    "The first line of the copy of a report that a job keeps under TMPDIR while it runs.",
)
PROGRESS = Entry(
    144,
    DONE,
    "{time} Still running, after {statements} SQL statement(s) and {commits} commit(s).",
    "A job adds this line to its log, and to the copy of its report, each minute. Counts that stand still mean "
    "one long statement, or a wait.",
)
STEP_GONE = Entry(
    145,
    DONE,
    "The job step was cancelled or abended, so SYSPRINT lacks this report. Delete this file when you have read it.",
    "Once its step is gone, asnutil commits nothing more and ends. The report above says what was committed before.",
)
DUMMY_SYSIN = Entry(
    146,
    DONE,
    "Step {step} has SYSIN DD DUMMY, which the launcher may be unable to read on z/OS. Remove that DD.",
    "A DUMMY has no record format. The PROC has an empty SYSIN of its own, and asnutil convert writes one.",
)
UNREADABLE = Entry(
    147,
    FAILED,
    "Line {line}: {problem}. No job was written.",
    "asnutil convert has to change this statement, or one that depends on it. Correct it and convert the job again.",
)
NO_JCLLIB = Entry(
    148,
    DONE,
    "Line {line} is in no job, so no JCLLIB was added for it. The job that runs it needs {library} in its JCLLIB.",
    "A cataloged PROC or an INCLUDE member cannot hold a JCLLIB statement.",
)
NESTED = Entry(
    149,
    DONE,
    "Step {step} of this PROC now calls the PROC ASNUTIL. Its callers can no longer override its DDs or PARM, "
    "or test its code by name. Pass symbols, and test RC.",
    "JCL's overrides and step names reach one PROC deep.",
)

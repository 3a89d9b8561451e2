"""ASNU001 to ASNU049: jobs, parameters and scripts."""

from asnutil.messages import DEFECT, DONE, FAILED, WARNING, Entry

STARTED = Entry(1, DONE, "{program} (asnutil {version}){where}", "The first line of every report.")
ENDED = Entry(
    2,
    DONE,
    "{program} ended with return code {rc}. {changes}",
    "The last line of every report. It says whether the job committed any change to a database.",
)
PARAMETERS = Entry(3, DONE, "Parameters: {parameters}", "What the job read from PARM, SYSIN or the shell.")
WROTE = Entry(4, DONE, "Wrote {name}.", "An output is complete.")
INTERRUPTED = Entry(
    5,
    FAILED,
    "The job was interrupted. Work that was not committed is rolled back; run the job again.",
    "The job got an interrupt or a termination signal. A rerun does what is left.",
)
BUG = Entry(
    6,
    DEFECT,
    "This is a defect in asnutil. Please report it with this traceback:\n{traceback}",
    "asnutil met an error that it does not expect. Work that was not committed is rolled back.",
)
USAGE = Entry(7, FAILED, "{problem}", "The command line is wrong. Add --help to see its form.")
OUT_OF_MEMORY = Entry(
    8,
    FAILED,
    "The job ran out of memory. Work that was not committed is rolled back.",
    "Give the job more (REGION=0M and MEMLIMIT on z/OS), or less to do at once.",
)
UNKNOWN_KEYWORD = Entry(
    10,
    FAILED,
    "{place}: {word} is not a parameter of {program}.{hint}",
    "Nothing runs with a parameter that is not understood. PARM='?' or --help lists the parameters.",
)
BAD_VALUE = Entry(
    11,
    FAILED,
    "{place}: {keyword}={value} is not valid: {reason}.",
    "Correct the value and run the job again.",
)
TWICE = Entry(
    12,
    FAILED,
    "{keyword} is given as {first} ({first_place}) and as {second} ({place}). Remove one.",
    "Neither PARM nor SYSIN overrides the other, because a wrong guess about RUNNOW would change a database.",
)
REQUIRED = Entry(13, FAILED, "{keyword} is required: {help}.", "Add the parameter to PARM or SYSIN.")
BAD_CHARACTER = Entry(
    14,
    FAILED,
    "{place}, column {column}: {problem}.",
    "Text pasted from slides or mail often has typographic quotes. Retype the character.",
)
CONFLICT = Entry(15, FAILED, "{problem}.", "Each parameter is valid, but they do not go together.")
BAD_OUTPUT = Entry(
    16,
    FAILED,
    "The output name {name} is not valid: {reason}. Change ASNPATH=, or name the script with SQLOUT= "
    "where the program has it.",
    "Output names are made of ASNPATH, the subsystem, the schema, the program and the side. "
    "SQLOUT= gives the script a name of your own, ending in .SQL; the other outputs go beside it.",
)
STATEMENT = Entry(20, DONE, "{db}: {sql}", "DEBUG=Y shows each statement before it is sent.")
STOPPED = Entry(
    21,
    FAILED,
    "Stopped at: {sql}\nCommitted before it: {committed}. Nothing after it was run.",
    "A statement failed; the message before this one has its SQLCODE. "
    "Remove the cause and run the job again: it plans anew and does only what is left.",
)
RAN = Entry(22, DONE, "Ran and committed {count} step(s) on {db}.", "Every statement of the script succeeded.")
LOG_INCOMPLETE = Entry(
    23, WARNING, "The log lacks the end of this report: {reason}", "Keep the job's own output instead."
)
HAZARD = Entry(24, DONE, "{steps}: {hazard}", "An effect of those steps that you may have to act on.")
ALLOWED = Entry(
    25, DONE, "ALLOW={word} overrides this refusal: {refusal}", "The job goes on, and its script's heading says so."
)
WOULD_REFUSE = Entry(
    26,
    WARNING,
    "RUNNOW=Y would now be refused: {refusal}",
    "A script can be written ahead of the change window. Remove the cause before you run it.",
)
OVERTAKEN = Entry(
    27,
    FAILED,
    "A statement changed no row on {db}, because the tables changed since the plan was made. Run the job again.",
    "Each statement carries the conditions of its plan. An engine, a person or another job got there first.",
)
NOT_THIS_JOBS = Entry(
    28,
    DONE,
    "{name} is left from an earlier job. It is not this job's script, so do not run it in this job's place.",
    "A job that is refused or fails writes no script, and leaves an earlier one as it is.",
)
UNDO_KEPT = Entry(
    29,
    DONE,
    "The undo of an earlier plan is now {name}.",
    "That plan may have been run, so its undo is never overwritten. Undo in this order: .BAK, .OLD, and then "
    ".U01 and its kin from the highest number down. Delete those that you no longer need.",
)
NOT_REPLACED = Entry(
    35,
    FAILED,
    "{name} is not written: {reason}. Give the output another name, or move that file.",
    "No output replaces an input, a read-only file or another output of the same job. "
    "ASNPATH= and SQLOUT= name scripts and logs.",
)
IN_USE = Entry(
    36,
    FAILED,
    "Another job is using {name}. Run this one after it, or give it outputs of its own with ASNPATH= or SQLOUT=.",
    "Two jobs at once would leave one's script beside the other's undo.",
)
OTHER_LOG = Entry(
    37, DONE, "Another job is writing {usual}, so this one's log is {name}.", "Two jobs never mix their records."
)
NO_SQL = Entry(
    30,
    FAILED,
    "SYSIN holds no SQL statement. From a shell, give the script with --sysin FILE.",
    "ASNSQL runs the statements in SYSIN.",
)
SCRIPT_STOPPED = Entry(
    31,
    FAILED,
    "Stopped at line {line}: {sql}\nCommitted before it: {committed}. Nothing after it was run.",
    "ASNSQL stops at the first error, and rolls back to the script's last COMMIT.",
)
SCRIPT_RAN = Entry(32, DONE, "Ran {count} statement(s) on {db}.", "Every statement succeeded.")
NO_ROW = Entry(34, DONE, "Line {line}: the statement matched no row.", "Db2's SQLCODE +100, which is no error.")
SCRIPT_CONNECTS = Entry(
    33,
    FAILED,
    "Line {line}: the script connects to another database than DB={db}. Remove the CONNECT, or change DB=.",
    "ASNSQL works on the one database that DB= names, with the site's own credentials.",
)
UNTERMINATED = Entry(
    40,
    FAILED,
    "Line {line}: the last statement has no terminator, so it may be cut short. Nothing was run. "
    "If it is whole, end it with the terminator, which is usually a semicolon.",
    "A DELETE that has lost its WHERE is still valid SQL. Only a last query or COMMIT needs no terminator.",
)
NO_END_MARK = Entry(
    41,
    FAILED,
    "The script is cut short: it lacks the last line that its line {line} announces. Nothing was run. "
    "Copy it again, or run the job that wrote it again.",
    "A script that asnutil writes ends with the comment END OF ASNUTIL SCRIPT. Without it, half of a unit of work "
    "could be committed. To run a part on purpose, delete the line that announces the end.",
)
TIME_OUT_OF_RANGE = Entry(
    42,
    FAILED,
    "A time that the job read is too near the year 1 or 9999 to compute with. "
    "Look for it in the monitor and control tables, and correct or delete its row.",
    "Such a time is a placeholder and no measurement. Work that was not committed is rolled back.",
)

"""ASNU700 to ASNU739: table compare."""

from asnutil.messages import DONE, FAILED, REFUSED, WARNING, Entry

COMPARING = Entry(
    700,
    DONE,
    "{pair}: comparing {source} with {target}, by {key}{scope}.",
    "The comparison of one subscription, or of the two queries, begins. It covers only the rows that it names. "
    "Among several subscriptions it is given only for those that are large or not equal.",
)
EQUAL = Entry(
    701,
    DONE,
    "{pair}: source and target are equal{scope}: {rows:,} row(s).",
    "No difference was left after the rechecks. If the message names a range, other rows were not compared.",
)
DIFFERENT = Entry(
    702,
    REFUSED,
    "{pair}: source and target differ{scope}: {source_only:,} only in the source, {target_only:,} only in the "
    "target, {changed:,} changed.",
    "The first keys are listed, and DIFF= records them all. ASNTREP with the same parameters writes the repair. "
    "Two queries on tables that replicate with more than a second's latency need RETRY_WAIT=.",
)
CUT_SHORT = Entry(
    703,
    REFUSED,
    "{pair}: stopped at MAXDIFF={limit}, and there are more differences. MAXDIFF=0 finds them all.",
    "The counts are lower bounds. Where most rows differ, loading the target again is quicker than a repair.",
)
PROGRESS = Entry(
    704,
    DONE,
    "{pair}: {done:,} of {rows:,} rows, {rate:,.0f} a second, {left} left, {differences:,} difference(s).{resume}",
    "All keys before the one named are compared. To go on after a stop, run the job again with those parameters. "
    "The new run counts only its own rows, so add the differences of this line.",
)
STREAMING = Entry(
    705,
    DONE,
    "{pair}: fetching and comparing all rows, without checksums: {reason}.",
    "The result is as exact, but every row travels. Checksums need HASH_MD5 (Db2 12 for z/OS) or HASH "
    "(LUW 11.1), and two servers that give the same checksums for known values. Floating-point columns have the "
    "same checksums only between machines of one kind.",
)
UNLIKE_ORDER = Entry(
    706,
    DONE,
    "{pair}: the keys fall into different ranges on the two sides, as they do in different collations. "
    "They are compared in one pass, in buckets of their checksums.",
    "The result is as exact, but there are no progress lines until the pass ends.",
)
IN_FLIGHT = Entry(
    707,
    DONE,
    "{pair}: {count:,} of the keys differed at first, but not when read again.",
    "Their changes were still on the way to the target. They are not counted as differences.",
)
SUBSTITUTED = Entry(
    708,
    WARNING,
    "{pair}: a substitution character may hide a difference in {count:,} fetched row(s). "
    "Connect with a Unicode client.",
    "A character that the client's code page lacks arrives as U+001A or U+FFFD, whatever it was. On z/OS the "
    "ODBC setting CURRENTAPPENSCH decides; on LUW, DB2CODEPAGE. The tables may also really hold that character.",
)
LEFT_OUT = Entry(
    709,
    DONE,
    "{pair}: not compared, because the source row does not decide them: {columns}.",
    "These target columns hold constants, special registers or audit data. A constant in the key limits the "
    "target rows that are compared.",
)
KEEPS_ROWS = Entry(
    710,
    DONE,
    "{pair}: rows only in the target may be right, because {reason}.",
    "They count as differences, and ASNTREP does not delete them. To leave them out, compare two queries.",
)
SPLIT = Entry(
    711,
    DONE,
    "{pair}: nothing was compared. Give each range to a job of its own: {count} job(s).",
    "Together the ranges cover every key, even after the tables change. The member ASNTDIFP shows the jobs.",
)
SUMMARY = Entry(
    712,
    DONE,
    "Of {count} subscriptions: {equal} equal, {different} different, {failed} not compared{unproven}.",
    "The messages above name each one that is not equal. FORMAT=JSON lists them all.",
)
NO_EFFECT = Entry(
    713,
    DONE,
    "Accepted for IBM's jobs, and without effect: {keywords}.",
    "Both sides always work at once, with committed reads, in ranges that the program chooses. Logs go to "
    "ASNPATH, and passwords come from the ASNUTIL_DB_<NAME> settings. A difference table is never dropped.",
)
RECORDED = Entry(
    714,
    DONE,
    "The differences are in {table} on {db}.",
    "ASNTREP with the same DIFF= repairs them without scanning the tables again.",
)
PUBLICATIONS = Entry(
    715,
    DONE,
    "Left out, because a publication has no target table: {names}.",
    "Their send queue carries XML or delimited messages, and not those that Q Apply reads.",
)
LAGGING = Entry(
    716,
    DONE,
    "Q Apply on {db} reports a latency of {latency:.1f} s for {queue}, so a difference is read again after "
    "{wait:.1f} s.",
    "The wait is twice the highest END2END_LATENCY of the last five minutes, and at most 120 seconds. Other ranges "
    "and tables are compared meanwhile. RETRY_WAIT= sets another wait, and LIVE=N none.",
)
FAR_BEHIND = Entry(
    717,
    REFUSED,
    "{pair}: Q Apply is more than 120 s behind, so the differences may be changes on their way, and are not fit "
    "for repair. Let it catch up, or give RETRY_WAIT=.",
    "ASNTREP leaves such a table alone: a change that it made first would be a conflict for Q Apply.",
)
NO_LATENCY = Entry(
    718,
    DONE,
    "Q Apply's latency is not known, so a difference is read again after 1 s, or give RETRY_WAIT=. {reason}",
    "The latency comes from IBMQREP_APPLYMON at the target. Changes that take longer to arrive count as differences.",
)
NO_ROWS = Entry(
    719,
    WARNING,
    "{pair}: neither side has a row with {scope}, so nothing was compared. Check the bounds.",
    "KEYFROM=, KEYTO= and RANGECOL= choose the rows. Case matters in text, and EBCDIC sorts digits after letters.",
)
NONE_PICKED = Entry(
    720,
    FAILED,
    "No Q subscription in {schema}.IBMQREP_SUBS on {db} meets {condition}. Correct SUBNAME=, WHERE= or IGNORE=.",
    "They pick subscriptions at the Q Capture server, as in SUBNAME=ACCOUNT* or WHERE=\"SOURCE_OWNER = 'BANK'\". "
    "Case matters between apostrophes.",
)
NOT_COMPARED = Entry(
    721,
    FAILED,
    "{pair} was not compared: {reason}. Leave its table out with IGNORE=, or compare two queries.",
    "A subscription can be compared if its target is a Db2 user table, or a condensed and complete CCD table.",
)
BAD_QUERY = Entry(
    722,
    FAILED,
    "{db} rejected the {role} query: SQLCODE {sqlcode}, {text}",
    "-204 is a missing table, -206 a missing column, -551 a missing privilege. A subscription's queries come "
    "from its rows in IBMQREP_SUBS, IBMQREP_TARGETS and IBMQREP_TRG_COLS.",
)
UNLIKE = Entry(
    723,
    FAILED,
    "{pair} was not compared: {reason}. Give two queries with like columns in the same order.",
    "Columns are matched by position, and ORDER BY names the key. Numbers of any type can be compared, and so "
    "can strings of any size; for other unlike types, put a CAST into one query.",
)
BAD_BOUND = Entry(
    724,
    FAILED,
    "{pair}: {keyword} cannot be {value}: give {wanted}.",
    "KEYFROM= and KEYTO= are values of the first key column, or of several as in (7,'A'). RANGECOL= names a "
    "compared column. "
    "Give a value without apostrophes, and in double quotes if it holds a blank.",
)
SEVERAL = Entry(
    725,
    FAILED,
    "The parameters pick {what}, but {why}. Narrow SUBNAME= or WHERE=.",
    "A range of keys belongs to one table, and a repair script runs on one server.",
)
OTHER_TABLE = Entry(
    726,
    FAILED,
    "{table} on {db} is not a difference table as this ASNTDIFF writes it. Give DIFF= another name.",
    "ASNTDIFF creates its own table, and never drops or empties another. Nor can it use one made by IBM's program.",
)
NO_TABLE = Entry(
    727,
    FAILED,
    "There is no difference table {table} on {db}. Run ASNTDIFF with this DIFF= first, or leave DIFF= out.",
    "Without DIFF=, ASNTREP compares the tables itself.",
)
NO_WORK_FILE = Entry(
    728,
    FAILED,
    "Could not use a work file: {reason}. Set TMPDIR to a directory with more room.",
    "The keys of fetched rows are sorted in a temporary file once they are many. Allow 150 bytes a row.",
)
UNPROVEN = Entry(
    729,
    DONE,
    "{pair}: what was compared agrees{scope}, in {rows:,} row(s), but that does not show the tables to be equal.",
    "Another message names the column that is not subscribed, or the values that could not be read exactly.",
)
IGNORED_TABLES = Entry(
    730,
    DONE,
    "Left out by IGNORE=: {names}.",
    "The source or the target of these subscriptions is named in IGNORE=, so the verdict does not cover them.",
)
IGNORED_COLUMNS = Entry(
    731,
    DONE,
    "{pair}: subscribed, but left out by IGNORE=: {columns}.",
    "The verdict does not cover these columns, and ASNTREP inserts no row without them. A key is always compared.",
)

"""The storage clauses of tables, indexes and table spaces on both platforms."""

import re
from collections.abc import Iterator, Sequence

from asnutil.db2.tokens import Token

# Patterns over tokens with a blank after each: <n> is a name, <9> a number, <k> a size, <()> a list.
_PARTS = {
    "<n>": r'(?:[\w@#$]+|"(?:[^"]|"")*")',
    "<9>": r"(?:- )?[0-9]+",
    "<k>": r"[0-9]+(?: [KMG])?",
    "<()>": r"\( (?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)",
}
_FORMS = r"""
IN (DATABASE PARTITION GROUP|NODEGROUP) <n>
IN DATABASE <n>
((INDEX|LONG) )?IN <n>( \. <n>|( , <n>)*( (NO )?CYCLE)?)
USING (STOGROUP|VCAT) <n>
(BUFFERPOOL|INDEXBP|STOGROUP|EDITPROC|VALIDPROC|KEY LABEL|DATA TAG|COLUMN) <n>
NUMPARTS <9> <()>
(PRIQTY|SECQTY|FREEPAGE|SEGSIZE|MAXPARTITIONS|NUMPARTS|MAXROWS|OBID|MINPCTUSED|LEVEL2 PCTFREE|INSERT ALGORITHM|PART) <9>
PCTFREE (<9> FOR UPDATE |FOR UPDATE )?<9>
(DSSIZE|PIECESIZE|PAGESIZE|EXTENTSIZE|PREFETCHSIZE|INITIALSIZE|MAXSIZE|INCREASESIZE) (<k>( PERCENT)?|AUTOMATIC|NONE)
(OVERHEAD|TRANSFERRATE) ([0-9.]+|INHERIT)
(ERASE|CLOSE|COPY|DEFER|DEFINE|TRACKMOD|LOG|LOCKPART|APPEND|AUTORESIZE|DROPPED TABLE RECOVERY) (YES|NO|ON|OFF)
COMPRESS (NO|YES( ADAPTIVE| STATIC| FIXEDLENGTH| HUFFMAN)?)
LOCKSIZE (ANY|TABLESPACE|TABLE|PAGE|ROW|LOB)
LOCKMAX (SYSTEM|<9>)
GBPCACHE (CHANGED|ALL|SYSTEM|NONE)
CCSID (ASCII|EBCDIC|UNICODE)
PAGENUM (ABSOLUTE|RELATIVE)
AUDIT (NONE|CHANGES|ALL)
DATA CAPTURE (NONE|CHANGES( INCLUDE LONGVAR COLUMNS)?)
MEMBER CLUSTER|VALUE COMPRESSION|WITH RESTRICT ON DROP|NO KEY LABEL|(NO )?FILE SYSTEM CACHING
ORGANIZE BY (ROW( USING( DIMENSIONS)? <()>)?|COLUMN|(DIMENSIONS )?<()>)
PARTITION BY SIZE( EVERY <k>)?
PARTITION BY (RANGE )?<()>( <()>)?
CLUSTER <()>
(NOT )?(LOGGED( INITIALLY)?|VOLATILE( CARDINALITY)?|CLUSTER|PADDED|PARTITIONED)
(DISTRIBUTE BY( HASH)?|PARTITIONING KEY) <()>( USING HASHING)?
MANAGED BY (AUTOMATIC STORAGE|(DATABASE|SYSTEM) USING <()>)
INCLUDE <()>
GENERATE KEYS? USING XMLPATTERN '(?:[^']|'')*' AS SQL <n>( <()>| HASHED)?( (IGNORE|REJECT) INVALID VALUES)?
(INCLUDE|EXCLUDE) NULL KEYS
(INCLUDING|EXCLUDING) (IDENTITY( COLUMN ATTRIBUTES)?|(COLUMN )?DEFAULTS)
(DIS)?ALLOW REVERSE SCANS
PAGE SPLIT (SYMMETRIC|HIGH|LOW)
COLLECT ((UN)?SAMPLED )?(DETAILED )?STATISTICS
"""
_CLAUSE = re.compile(
    "(?:" + re.sub(r"<(n|9|k|\(\))>", lambda m: _PARTS[m[0]], "|".join(_FORMS.split("\n")[1:-1])) + ") "
)


def clauses(given: Sequence[Token]) -> Iterator[tuple[bool, Sequence[Token]]]:
    """Each clause with True, and then whatever is no clause with False."""
    text = "".join(f"{token.text} " for token in given)
    first = at = 0
    while first < len(given):
        match = _CLAUSE.match(text, at)
        last = first if match else len(given)
        while match and at < match.end():
            at += len(given[last].text) + 1
            last += 1
        yield bool(match), given[first:last]
        first = last

"""The clause that sets each option, and the stored values that no clause gives."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from asnutil.asnclp.printing.words import Renaming, quoted
from asnutil.asnclp.values import KINDS
from asnutil.control.rows import Layout
from asnutil.control.state import Control
from asnutil.db2.database import Record
from asnutil.definitions import differences

_IN_QUOTES = ("TEXT", "QUEUE", "PREDICATE", "SQLSTATES")
# The engines fill these while they run, or they say which tool made the row.
_OF_THE_ENGINES = differences.INCIDENTAL | {
    *("GROUP_MEMBERS", "GROUP_INIT_ROLE", "SPILLQ", "BROWSER_THREAD_ID", "SUB_CREATOR", "SRC_COL_MAP"),
    *("MSG_COL_CODEPAGE", "MSG_COL_NUMBER", "MSG_COL_TYPE", "MSG_COL_LENGTH"),
}


class Clause(NamedTuple):
    column: str
    words: str
    kind: str = ""  # of its value, as in the grammar. With none, the words alone mean Y

    def text(self, value: object, rename: Renaming) -> str:
        """Nothing if the reader would not take this value, or would take it for another."""
        if not self.kind:
            return self.words if value == "Y" else ""
        plain = str(value or "") if self.kind in _IN_QUOTES else str(value)
        plain = rename(plain) if self.kind == "QUEUE" else plain
        try:
            read = str(KINDS[self.kind](quoted(plain) if self.kind in _IN_QUOTES else plain))
        except ValueError:
            return ""
        if self.kind in _IN_QUOTES:
            return f"{self.words} {quoted(read)}"
        return f"{self.words} {read}" if read == plain else ""


DESCRIPTION = (Clause("DESCRIPTION", "DESC", "TEXT"),)
SEND = (
    Clause("ERROR_ACTION", "ERROR ACTION", "QUEUE_ERROR"),
    Clause("HEARTBEAT_INTERVAL", "HEARTBEAT INTERVAL", "NUMBER"),
    Clause("MAX_MESSAGE_SIZE", "MAX MESSAGE SIZE", "KILOBYTES"),
)
PUBLISH = (
    *SEND,
    Clause("MSG_CONTENT_TYPE", "MESSAGE CONTENT TYPE", "CONTENT_KIND"),
    Clause("SENDRAW_IFERROR", "ON CODEPAGE ERROR SEND RAW DATA"),
)
RECEIVE = (
    Clause("NUM_APPLY_AGENTS", "NUM APPLY AGENTS", "AGENT_COUNT"),
    Clause("MAXAGENTS_CORRELID", "MAXAGENTS CORRELID", "AGENT_LIMIT"),
    Clause("MEMORY_LIMIT", "MEMORY LIMIT", "MEGABYTES"),
)
_SEARCH = Clause("SEARCH_CONDITION", "SEARCH CONDITION", "PREDICATE")
_ALL_CHANGED_ROWS = Clause("ALL_CHANGED_ROWS", "ALL CHANGED ROWS", "FLAG")
_SUPPRESS_DELETES = Clause("SUPPRESS_DELETES", "SUPPRESS DELETES", "FLAG")
TWO_WAY_SOURCE = (
    _ALL_CHANGED_ROWS,
    Clause("HAS_LOADPHASE", "HAS LOAD PHASE", "PHASE_KIND"),
    Clause("CAPTURE_LOAD", "CAPTURE_LOAD", "RELOAD"),
    Clause("REPL_ADDCOL", "REPLICATE ADD COLUMN", "FLAG"),
    Clause("CHANGE_CONDITION", "CHANGE CONDITION", "PREDICATE"),
    Clause("IGNTRIG", "IGNORE TRIGGERS"),
    Clause("IGNCASDEL", "IGNORE CASCADE DELETES"),
    Clause("IGNSETNULL", "IGNORE SET NULL"),
)
SOURCE = (_SEARCH, _SUPPRESS_DELETES, *TWO_WAY_SOURCE)
SPILL = (Clause("MODELQ", "SPILL_MODELQ", "QUEUE"),)  # among the source's options, but in Q Apply's row
CONFLICTS = (
    Clause("CONFLICT_RULE", "CONFLICT RULE", "RULE_KIND"),
    Clause("CONFLICT_ACTION", "CONFLICT ACTION", "ON_CONFLICT"),
)
TARGET = (
    Clause("ERROR_ACTION", "ERROR ACTION", "ON_ERROR"),
    Clause("OKSQLSTATES", "OKSQLSTATES", "SQLSTATES"),
    Clause("LOAD_TYPE", "LOAD TYPE", "LOAD_KIND"),
)
CCD = (Clause("CCD_KEYUPD_AS_DELINS", "CCD_KEYUPD_AS_DELINS", "FLAG"),)
PUBLICATION = (
    _SEARCH,
    _ALL_CHANGED_ROWS,
    _SUPPRESS_DELETES,
    Clause("TOPIC", "TOPIC", "TEXT"),
    Clause("BEFORE_VALUES", "BEFORE VALUES", "FLAG"),
    Clause("CHANGED_COLS_ONLY", "CHANGED COLS ONLY", "FLAG"),
    Clause("HAS_LOADPHASE", "HAS LOAD PHASE", "PUB_PHASE"),
)


class Retelling:
    """One stored row, and the row that the script will make of it. They start as it is with no clause."""

    def __init__(self, layout: Layout[Any], stored: Any, usual: Any, defaults: Record) -> None:
        self._table = layout.table
        self.stored = layout.to_row(stored)
        self.made = defaults | layout.to_row(usual)

    def clauses(self, choices: Sequence[Clause], rename: Renaming) -> list[str]:
        """For the values that are not the usual ones."""
        found = []
        for clause in choices:
            if self._differs(clause.column) and (text := clause.text(self.stored[clause.column], rename)):
                found.append(text)
                self.made[clause.column] = self.stored[clause.column]
        return found

    def _differs(self, column: str) -> bool:
        return column in self.stored and (self.stored[column] or None) != (self.made.get(column) or None)

    def unsaid(self) -> Iterator[tuple[str, str]]:
        """Each column that the script would not give its value, and that in words."""
        for column in sorted(differences.new_values(self.made, self.stored, _OF_THE_ENGINES)):
            ours, theirs = (differences.shown(row.get(column)) for row in (self.stored, self.made))
            yield column, f"{self._table}.{column} is {ours}, and the script makes it {theirs}"


class Defaults:
    """What an INSERT leaves in the columns of a control table that it does not name."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], Record] = {}

    def of(self, control: Control, layout: Layout[Any]) -> Record:
        key = (str(control), layout.table)
        if key not in self._known:
            self._known[key] = differences.defaults(control.tables[layout.table])
        return self._known[key]


def unsaid_options(layout: Layout[Any], name: str, options: Mapping[str, Any]) -> Iterator[str]:
    """Of the row of one column. No clause sets any."""
    for column, value in options.items():
        if value and column not in _OF_THE_ENGINES:
            yield f"{layout.table}.{column} of {name} is {differences.shown(value)}"

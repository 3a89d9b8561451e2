"""Reads LTMCFG. No password's text leaves this file, nor that of a line which might hold one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from asnutil.messages import Message, nearest
from asnutil.messages import sybase as msg
from asnutil.messages.passwords import MASK
from asnutil.zos.cards import cards

MAX_LINES = 10_000
FLAGS = (
    "LTM_process_maint_uid_trans", "Use_repdef", "Minimal_cols", "Suppress_col_names", "Date_in_char",
    "Time_in_char", "Timestamp_in_char", "Stop_on_error",
)  # fmt: skip
SERVER = ("Communications_Protocol", "RS", "RS_user", "RS_pw", "RS_source_ds", "RS_source_db")
RSSD = ("RSSD_server", "RSSD_database", "RSSD_user", "RSSD_pw")
_CHECKED = (*FLAGS, *SERVER, *RSSD, "Date_conv_default", "Time_conv_default", "Creator")
# No rule covers these, and some may be given more than once.
_OTHERS = (
    "API_com_test", "API_QID_request_interval", "batch_ltl_cmds", "BSDS", "Buffers", "Codepage", "DataSharingMember",
    "DataSharingOption", "DateTime_conv_err", "Decimal", "GenID", "Log_directory", "Log_extractor", "Log_identifier",
    "LogExtractError", "Long_varchar", "Low_values", "LTL_table_col_case", "LTL_test_only", "LTMPlan", "Minimum_year",
    "Packet_size", "PollInterval", "RS_ccsid", "RSHost", "RSPort", "Suppress_deletes", "TCPName", "Trace", "User_exit",
)  # fmt: skip
_NAMES = {name.upper(): name for name in (*_CHECKED, *_OTHERS)}
_SETTING = re.compile(r"(?P<name>[A-Za-z][\w-]{0,63})(?P<blanks>\s*+)=(?P<rest>.*)")
_COMMENT = re.compile(r"(?<=\s)(?:[*#]|/\*).*")
_SECRET = re.compile("pw|pass", re.I)


class Setting(NamedTuple):
    line: int
    value: str  # of a password, only whether there is one


class Config(NamedTuple):
    settings: dict[str, Setting]  # by the manual's spelling of the name
    problems: list[Message]

    def value(self, name: str) -> str:
        return self.settings[name].value if name in self.settings else ""


def read(text: str, source: str) -> Config:
    lines = cards(text)
    if len(lines) > MAX_LINES:
        raise msg.TOO_LONG.error(name=source, limit=f"{MAX_LINES:,}")
    settings: dict[str, Setting] = {}
    problems, after_secret = [], False
    for line, card in _without_comments(lines):
        typed, value = _split(card) or ("", "")
        name = _NAMES.get(typed.upper())
        if not typed:
            problems.append(msg.UNREAD_LINE(line=line))
        elif not name:
            shown = "the name" if _may_be_a_password(typed, after_secret) else typed
            problems.append(msg.UNKNOWN_NAME(line=line, name=shown, hint=_hint(typed)))
        elif name not in settings:
            settings[name] = Setting(line, value)
        elif settings[name].value != value and name in _CHECKED:
            problems.append(msg.TWICE(name=name, first=settings[name].line, line=line))
        after_secret = bool(_SECRET.search(typed or card))
    if not settings:
        raise msg.NO_SETTINGS.error(name=source)
    return Config(_without_passwords(settings), problems)


def _without_comments(lines: list[str]) -> Iterator[tuple[int, str]]:
    for line, card in enumerate(map(str.strip, lines), 1):
        if card and not card.startswith(("*", "#", "/*", "//*")):
            yield line, card


def _without_passwords(settings: dict[str, Setting]) -> dict[str, Setting]:
    secret = [name for name, setting in settings.items() if setting.value and _SECRET.search(name)]
    return settings | {name: settings[name]._replace(value=MASK) for name in secret}


def _may_be_a_password(typed: str, after_secret: bool) -> bool:
    """What looks like a name may be a password that has run on from the line before, or lost its own =."""
    has_run_on = after_secret and not re.fullmatch(r"[A-Za-z]+(_[A-Za-z]+)+", typed)
    return has_run_on or bool(re.search("_pw.", typed, re.I))


def _split(card: str) -> tuple[str, str] | None:
    """The name and the value, which is one word. What follows it is a remark, unless it is another setting."""
    match = _SETTING.fullmatch(card)
    if not match:
        return None
    name, rest = match["name"], _COMMENT.sub("", match["rest"])
    value, *remark = rest.split() or [""]
    # In NAME= two words, the value may be the first word or empty.
    may_be_empty = remark and rest[0].isspace() and not match["blanks"]
    has_another_equals = "=" in value and not _SECRET.search(name)
    if may_be_empty or has_another_equals or _has_another_setting(rest, value):
        return None
    return name, value


def _has_another_setting(rest: str, value: str) -> bool:
    names = [name for name in re.findall(r"(?<!\w)(\w++)\s*+=", rest) if not value.startswith(name)]
    return any(name.upper() in _NAMES or _SECRET.search(name) for name in names)


def _hint(typed: str) -> str:
    return re.sub(r"\w+(?=\?)", lambda word: _NAMES[word[0]], nearest(typed.upper(), _NAMES))

"""Reads LTMCFG. No password's text leaves this file, nor that of a line which might hold one."""

import re
from typing import NamedTuple

from asnutil.messages import Message, nearest
from asnutil.messages import sybase as msg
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
_SETTING = re.compile(r"([A-Za-z][\w-]{0,63})\s*=(.*)")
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
    for line, card in enumerate(map(str.strip, lines), 1):
        if not card or card.startswith(("*", "#", "/*", "//*")):
            continue
        typed, value = _split(card) or ("", "")
        name = _NAMES.get(typed.upper())
        if not typed:
            problems.append(msg.UNREAD_LINE(line=line))
        elif not name:
            # What looks like a name may be a password that has run on from the line before, or lost its own =.
            hidden = (after_secret and not re.fullmatch(r"[A-Za-z]+(_[A-Za-z]+)+", typed)) or re.search(
                "_(?i:pw).", typed
            )
            shown = "the name" if hidden else typed
            problems.append(msg.UNKNOWN_NAME(line=line, name=shown, hint=_hint(typed)))
        elif settings.setdefault(name, Setting(line, value)).value != value and name in _CHECKED:
            problems.append(msg.TWICE(name=name, first=settings[name].line, line=line))
        after_secret = bool(_SECRET.search(typed or card))
    if not settings:
        raise msg.NO_SETTINGS.error(name=source)
    for name in filter(_SECRET.search, settings):
        settings[name] = Setting(settings[name].line, settings[name].value and "*")
    return Config(settings, problems)


def _split(card: str) -> tuple[str, str] | None:
    """The name and the value, which is one word. What follows it is a remark, unless it is another setting."""
    match = _SETTING.fullmatch(card)
    if not match:
        return None
    name, rest = match[1], _COMMENT.sub("", match[2])
    value, *remark = rest.split() or [""]
    settings = re.findall(r"(?<!\w)(\w++)\s*+=", rest)
    if any(word.upper() in _NAMES or _SECRET.search(word) for word in settings if not value.startswith(word)):
        return None
    if (remark and rest[0].isspace() and not card[len(name)].isspace()) or ("=" in value and not _SECRET.search(name)):
        return None  # an empty value with a remark cannot be told from a value after a blank
    return name, value


def _hint(typed: str) -> str:
    return re.sub(r"\w+(?=\?)", lambda word: _NAMES[word[0]], nearest(typed.upper(), _NAMES))

"""The rules of LTMCFG, as Sybase's manuals give them for release 12.6."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from asnutil.messages import Message
from asnutil.messages import sybase as msg
from asnutil.sybase.config import FLAGS, RSSD, SERVER, Config

_CHOICES = {"Communications_Protocol": ("IBMTCP",), **dict.fromkeys(FLAGS, ("Y", "N"))}
# The manuals give the ranges but not the notation, so a value of another shape passes.
_RANGES = {
    "Date_conv_default": (r"(\d{4})\W(\d\d?)\W(\d\d?)", {"year": (1753, 9999), "month": (1, 12), "day": (1, 31)}),
    "Time_conv_default": (r"(\d\d?)\W(\d\d)\W(\d\d)", {"hour": (0, 24), "minute": (0, 59), "second": (0, 59)}),
}


class AgentSite(NamedTuple):
    """What the file does not say. None is unknown."""

    connection: tuple[str, str] | None  # data server and database, as in create connection
    maintenance_user: str | None
    two_way: bool | None
    db: str | None


def check(config: Config, site: AgentSite) -> Iterator[Message]:
    yield from config.problems
    yield from _required(config)
    yield from _values(config)
    yield from _maintenance_user(config, site)
    yield from _source(config, site)


def _required(config: Config) -> Iterator[Message]:
    needed = dict.fromkeys(SERVER, "the agent needs it to reach Replication Server")
    if config.value("Use_repdef") == "Y":
        needed |= dict.fromkeys(RSSD, "Use_repdef=Y needs it to reach the RSSD")
    else:
        for name in ("Minimal_cols", "Suppress_col_names"):
            if config.value(name) == "Y":
                yield msg.NEEDS_REPDEF(line=config.settings[name].line, name=name)
    yield from (msg.MISSING(name=name, purpose=why) for name, why in needed.items() if not config.value(name))


def _values(config: Config) -> Iterator[Message]:
    for name, setting in config.settings.items():
        if allowed := _missed_choices(name, setting.value) or _missed_ranges(name, setting.value):
            yield msg.BAD_VALUE(line=setting.line, name=name, value=_shown(setting.value), allowed=allowed)


def _missed_choices(name: str, value: str) -> str:
    choices = _CHOICES.get(name)
    if not value or not choices or value in choices:
        return ""
    return " or ".join(choices) + (", in upper case" if value.upper() in choices else "")


def _missed_ranges(name: str, value: str) -> str:
    if name not in _RANGES:
        return ""
    pattern, ranges = _RANGES[name]
    numbers = re.fullmatch(pattern, value)
    if not numbers:
        return ""
    given = dict(zip(ranges, map(int, numbers.groups()), strict=True))
    missed = [
        f"the {part} as {low} to {high}" for part, (low, high) in ranges.items() if not low <= given[part] <= high
    ]
    return " and ".join(missed)


def _maintenance_user(config: Config, site: AgentSite) -> Iterator[Message]:
    if config.value("LTM_process_maint_uid_trans") == "Y" and site.two_way is not False:
        loop = msg.LOOP if site.two_way else msg.MAYBE_LOOP
        yield loop(line=config.settings["LTM_process_maint_uid_trans"].line)
    user = site.maintenance_user
    if user is None:
        yield msg.NOT_CHECKED(what="whether RS_user is the maintenance user", keyword="MAINT_USER")
        return
    if not re.fullmatch("[A-Z0-9@#$]{1,8}", user.upper()):
        yield msg.BAD_MAINTENANCE_USER(user=user)
    if config.value("RS_user").upper() == user.upper():
        yield msg.SAME_USER(line=config.settings["RS_user"].line)


def _source(config: Config, site: AgentSite) -> Iterator[Message]:
    if site.connection is None:
        yield msg.NOT_CHECKED(what="whether RS_source_ds and RS_source_db match the connection", keyword="CONNECTION")
        value = config.value("RS_source_db")
        if value != site.db and value.upper() == site.db:
            yield msg.SOURCE_CASE(line=config.settings["RS_source_db"].line, value=value, db=site.db)
        return
    for name, wanted in zip(("RS_source_ds", "RS_source_db"), site.connection, strict=True):
        if (value := config.value(name)) not in ("", wanted):
            how = " in case" if value.upper() == wanted.upper() else ""
            yield msg.OTHER_SOURCE(
                line=config.settings[name].line, name=name, value=_shown(value), how=how, wanted=wanted
            )


def _shown(value: str) -> str:
    """With any character that only looks right, or cannot be seen, as its code."""
    return ascii(value[:60])[1:-1]

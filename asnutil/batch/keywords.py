"""Keywords, the kinds of value that they take, and the ones that all programs share."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Generic, TypeVar

from asnutil.db2.plan import Allow
from asnutil.zos.names import DEFAULT_CODEPAGE, encoding
from asnutil.zos.parm import QUOTED

T = TypeVar("T")
_ITEM = r'(?:"[^"]*"|[^",])++'
_TIME = re.compile(
    r"([0-9]{4})-([0-9]{2})-([0-9]{2})(?:[-T ]([0-9]{2})[.:]([0-9]{2})(?:[.:]([0-9]{2})(?:\.([0-9]{1,12}))?)?)?", re.I
)


class Keyword(Generic[T]):
    """A parameter. `parse` gets the value as typed, quotes included, and raises ValueError with a reason."""

    def __init__(
        self,
        name: str,
        form: str,
        parse: Callable[[str], T],
        help: str,
        *,
        default: str | None = None,
        required: bool = False,
        setting: str = "",  # the site setting that replaces the default
        aliases: Sequence[str] = (),
        bare: bool = False,  # given as one of the words in `form`, with no NAME=
    ) -> None:
        self.name, self.form, self.parse, self.help = name, form, parse, help
        self.default, self.required, self.setting = default, required, setting
        self.aliases, self.bare = aliases, bare

    def __str__(self) -> str:
        return self.form if self.bare else f"{self.name}={self.form}"


def verbatim(value: str) -> str:
    """Text that keeps its case, such as a path or an SQL condition."""
    match = QUOTED.fullmatch(value)
    return match[1].replace('""', '"') if match else value


def folded(value: str) -> str:
    """Upper case, except between double quotes."""
    parts = QUOTED.split(value)
    return "".join(part.replace('""', '"') if n % 2 else part.upper() for n, part in enumerate(parts))


def location(value: str) -> str:
    """A data set or a UNIX path. Files folds the case of a data set, because that takes the code page."""
    text = verbatim(value)
    if not text or "\0" in text:
        raise ValueError("give a path or //'DATA.SET'")
    return re.sub("[a-z]+", lambda letters: letters[0].upper(), text) if text.startswith("//") else text


def sql_name(limit: int = 128) -> Callable[[str], str]:
    def parse(value: str) -> str:
        name = folded(value).rstrip()
        if not 0 < len(name) <= limit or not name.isprintable():
            raise ValueError(f"give 1 to {limit} printable characters")
        if not re.fullmatch(r"[\w@#$]+", name) and not QUOTED.fullmatch(value):
            if re.fullmatch(r"[\w@#$*%]+", name):
                raise ValueError("only ASNQSTAT and the migration programs take a pattern, in which * matches any text")
            raise ValueError("a name with special characters goes in double quotes")
        return name

    return parse


def matching(pattern: str, reason: str) -> Callable[[str], str]:
    def parse(value: str) -> str:
        if not re.fullmatch(pattern, folded(value)):
            raise ValueError(reason)
        return folded(value)

    return parse


def number(low: int = 0, high: int = 2**31 - 1) -> Callable[[str], int]:
    def parse(value: str) -> int:
        if not re.fullmatch("[0-9]{1,19}", verbatim(value)) or not low <= int(verbatim(value)) <= high:
            raise ValueError(f"give a whole number from {low} to {high}")
        return int(verbatim(value))

    return parse


def choice(
    name: str, form: str, help: str, *, default: str | None = None, required: bool = False, bare: bool = False
) -> Keyword[str]:
    """One of the words in a form such as TEXT|JSON."""
    parse = matching(form, f"give {form.replace('|', ' or ')}")
    return Keyword(name, form, lambda value: parse(value.upper()), help, default=default, required=required, bare=bare)


def flag(name: str, help: str, default: str = "N") -> Keyword[bool]:
    """Given alone, it means yes."""
    parse = matching("Y|YES|N|NO", "give Y or N")
    return Keyword(name, "Y|N", lambda value: parse(value.upper())[0] == "Y", help, default=default)


def items(value: str) -> list[str]:
    """The parts of a list, as typed."""
    parts = [part.strip() for part in re.findall(_ITEM, value)]
    if not all(parts) or not re.fullmatch(f"(?:{_ITEM}(?:,{_ITEM})*+)?", value):
        raise ValueError("separate the names with single commas, and no blanks")
    return parts


def names(value: str) -> tuple[str, ...]:
    found = tuple(folded(part).rstrip() for part in items(value))
    if not all(0 < len(name) <= 132 and name.isprintable() for name in found):
        raise ValueError("a name has 1 to 132 printable characters")
    return found


def seconds(value: str) -> float:
    if not re.fullmatch(r"[0-9]{1,7}(\.[0-9]{1,3})?", verbatim(value)):
        raise ValueError("give seconds, such as 30 or 0.5")
    return float(verbatim(value))


def moment(value: str) -> datetime:
    match = _TIME.fullmatch(verbatim(value).strip("'"))
    if not match or int(match[1]) not in range(1970, 9000):
        raise ValueError("give a time such as 2027-01-04-14.30 or 2027-01-04-14.30.00.000000")
    year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
    return datetime(year, month, day, hour, minute, second, int((match[7] or "").ljust(6, "0")[:6]))


def last_moment(value: str) -> datetime:
    """A date alone means its end."""
    whole_day = len(verbatim(value).strip("'")) == len("2027-01-04")
    return moment(value) + timedelta(days=1, microseconds=-1) if whole_day else moment(value)


def _allowed(value: str) -> tuple[Allow, ...]:
    words = [word.upper() for word in items(verbatim(value))]
    if not set(words) <= set(Allow):
        raise ValueError(f"give one or more of {', '.join(Allow)}")
    return tuple(word for word in Allow if word in words)


def allow(*words: Allow) -> Keyword[tuple[Allow, ...]]:
    """With the words that a program heeds. It takes the others too, so that steps can share a SYSIN."""
    return Keyword("ALLOW", ",".join(words), _allowed, "go on in spite of these refusals")


def ccsid(value: str) -> int:
    return number(1, 65535)(re.sub("^(IBM-?|CP)", "", folded(value)))


def codepage(value: str) -> int:
    page = ccsid(value)
    if page != DEFAULT_CODEPAGE:
        encoding(page)
    return page


def _script_name(value: str) -> str:
    if not location(value).rstrip("'").upper().endswith(".SQL"):
        raise ValueError("the name must end in .SQL")
    return location(value)


def database_name(value: str) -> str:
    return matching(r"[A-Z0-9@#$_]{1,18}", "give 1 to 18 letters, digits or @#$_")(value.upper())


queue_name = matching(r"[A-Za-z0-9._/%]{1,48}", "an MQ name has 1 to 48 letters, digits or ._/%")

DB = Keyword("DB", "name", database_name, "the Db2 subsystem or database", required=True)
OPTIONAL_DB = Keyword("DB", "name", database_name, DB.help)
SCHEMA = Keyword("SCHEMA", "name", sql_name(), "the schema of the control tables", default="ASN")
ASNPATH = Keyword("ASNPATH", "path", location, "where outputs go: a directory, //'HLQ or //HLQ", default=".")
SQLOUT = Keyword("SQLOUT", "name.SQL", _script_name, "the script's own name, in place of one under ASNPATH")
RUNNOW = flag("RUNNOW", "run the script as well as write it")
ALLOW = allow(*Allow)
WAIT = Keyword("WAIT", "seconds", seconds, "how long to keep looking", default="0")
DEBUG = flag("DEBUG", "show and log every SQL statement")
FORMAT = choice("FORMAT", "TEXT|JSON", "the form of the report", default="TEXT")
CODEPAGE = Keyword(
    "CODEPAGE",
    "n",
    codepage,
    "the code page of data sets",
    default=str(DEFAULT_CODEPAGE),
    setting="ASNUTIL_CODEPAGE",
)
DB2_SUBSYSTEM = Keyword(
    "DB2_SUBSYSTEM",
    "ssid",
    lambda value: matching(r"[A-Z0-9@#$]{1,4}", "give 1 to 4 letters, digits or @#$")(value.upper()),
    "on z/OS, the local subsystem through which locations are reached",
)
# So that steps can share a SYSIN, a program takes these even where it has no use for them.
IDLE = tuple(Keyword(k.name, k.form, k.parse, "accepted, and has no effect here") for k in (DB, SCHEMA, RUNNOW))
COMMON = (ASNPATH, DEBUG, FORMAT, CODEPAGE, DB2_SUBSYSTEM)

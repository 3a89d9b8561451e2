"""Masks passwords. All text on its way to a report, its JSON, a job's listing or a log comes through here."""

import re
from functools import cache
from itertools import islice

MASK = "***"
NAMES = r"PWD|PASSWD|PASSWORD|PASSPHRASE|_PW|APIKEY|ACCESSTOKEN"  # how a name that holds a password ends

# Every scan either consumes what it reads or is bounded, so the time is linear.
_QUOTED = r"""(?:'[^']{0,256}+'|"[^"]{0,256}+")++|['"].*+"""  # the second was cut short
_WORD = rf"(?:{_QUOTED})[^\s;,)]*+|[^\s;]++"
# In a connection string a password may hold blanks, and even a semicolon.
_ATTRIBUTE = r"""\{.{0,256}?\}(?![^\s;])|[^;\n]{1,128}+(?=;(?:\w+=|["']|$))|[^\s;]++(?:;[^\s;=]++(?!=))*+"""
_GAP = r"(?:\s|--.{0,256}+$|/\*[^*]{0,256}+\*/){1,256}+"
_FORMS = (  # what leads up to a password, and the password
    (rf"""(?:{NAMES})"?[ \t]*+=(?:\s++(?=['"])|[ \t]*+)""", rf"(?={_QUOTED})(?:{_WORD})|{_ATTRIBUTE}"),
    (r"""PASSWORD\s++(?=['"])""", _WORD),
    (r"\bID\s++(?!AND\s)\S{1,256}+\s++PASSWORD\s++", _WORD),  # ASNCLP
    (r"\b(?:IDENTIFIED\s++BY|APIKEY|ACCESSTOKEN)\s++", _WORD),
    (
        rf"""\b(?:USER{_GAP}(?:'[^']{{0,256}}+'|"[^"]{{0,256}}+"|\S{{1,256}}+)"""
        rf"|(?:CONNECT|ATTACH)(?:\s++TO\s++\S{{1,256}}+)?){_GAP}USING{_GAP}(?!\()",
        rf"(?:{_WORD})(?:\s++NEW\s++(?:{_WORD})(?:\s++CONFIRM\s++(?:{_WORD}))?)?",
    ),
    (  # a row of SYSIBM.USERNAMES, or another that is given a password by its column's place
        r"\bINSERT\s++INTO\s++(?:SYSIBM\.USERNAMES\b[^;']{0,512}?|[^;()]{1,256}+\([^;)]{0,512}?PASSWORD[^;']{0,512}?)"
        r"\bVALUES\s*+(?!\s)",
        r"(?:'[^']{0,256}+'|[^;\n]|\n(?=\s*+[,'(]))++",
    ),
    (rf"(?:{NAMES}):(?!\s)", r"[^\s,;]++"),  # as SET= takes its values
    (r"\b(?:DB|SERVER)=\w{1,128}+/", r"[^\s@]{1,256}+(?=@)"),
    (r"://[^\s:/@]{1,256}+:", r"[^\s@]{1,256}+(?=@)"),
)
_CLUES = ("PW", "PASSW", "PASSPHRASE", "IDENTIFIED", "APIKEY", "ACCESSTOKEN", "USERNAMES", "://", "@")
_BEFORE_USING = ("USER", "CONNECT", "ATTACH")  # without one of them USING is no clue, as in USING STOGROUP
_MOST_KNOWN = 100
_SHORTEST_KNOWN = 3


@cache
def _passwords() -> re.Pattern[str]:
    """Each form has one group, which is the end of its match."""
    unmasked = r"(?!\*\*\*(?![\w*]))"
    return re.compile("|".join(f"{lead}{unmasked}({password})" for lead, password in _FORMS), re.I | re.M)


def _has_clue(text: str) -> bool:
    """Most text has none, and then costs no pattern."""
    has = text.upper().__contains__
    return any(map(has, _CLUES)) or (has("USING") and any(map(has, _BEFORE_USING)))


def masked(text: str) -> str:
    return _passwords().sub(_without_password, text) if _has_clue(text) else text


def _without_password(found: re.Match[str]) -> str:
    password = found[found.lastindex or 0]
    return found[0].removesuffix(password) + MASK + "\n" * password.count("\n")


def known(source: str) -> re.Pattern[str] | None:
    """The passwords of a job's input. An error may quote one as a stray word, with nothing around it to show that."""
    found = islice(_passwords().finditer(source), _MOST_KNOWN) if _has_clue(source) else ()
    words = {word.strip("'\"{}(),") for match in found for word in match[match.lastindex or 0][:256].split()}
    words = {word for word in words if len(word) >= _SHORTEST_KNOWN and word.upper() not in ("NEW", "CONFIRM")}
    either = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return re.compile(rf"(?<!\w)(?:{either})(?!\w)", re.I) if words else None

"""Data set names and EBCDIC code pages."""

import codecs
import re

DEFAULT_CODEPAGE = 1047
MAX_NAME = 44
MAX_SUBSYSTEM = 4
_NATIONAL = b"\x7b\x7c\x5b"


def encoding(codepage: int) -> str:
    """Python's name for an EBCDIC code page. ValueError if there is none."""
    import ebcdic  # noqa: F401  (registers the code pages that Python lacks)

    try:
        name = codecs.lookup(f"cp{codepage:03}").name
    except LookupError:
        name = "ascii"
    if "A".encode(name) != b"\xc1":
        raise ValueError(f"{codepage} is not a known single-byte EBCDIC code page")
    return name


def national(codepage: int) -> str:
    """z/OS takes these three bytes in a name, whatever characters they show as."""
    return "#@$" if codepage == DEFAULT_CODEPAGE else _NATIONAL.decode(encoding(codepage))


def split_member(name: str) -> tuple[str, str | None]:
    match = re.fullmatch(r"(.*)\((.*)\)", name)
    return (match[1], match[2]) if match else (name, None)


def check_name(name: str, codepage: int = DEFAULT_CODEPAGE) -> None:
    """Raise ValueError, with the reason, for a NAME or NAME(MEMBER) that z/OS would reject."""
    first = "A-Z" + re.escape(national(codepage))
    data_set, member = split_member(name)
    if len(data_set) > MAX_NAME:
        raise ValueError(f"it has {len(data_set)} characters, and z/OS takes {MAX_NAME}")
    for qualifier in data_set.split("."):
        if not re.fullmatch(f"[{first}][{first}0-9-]{{0,7}}", qualifier):
            raise ValueError(
                f"the qualifier '{qualifier}' is not 1 to 8 letters, digits, hyphens or "
                f"{national(codepage)}, with no digit or hyphen first"
            )
    if member is not None and not re.fullmatch(f"[{first}][{first}0-9]{{0,7}}", member):
        raise ValueError(f"the member '{member}' is not 1 to 8 letters or digits, with no digit first")

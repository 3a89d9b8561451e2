"""On z/OS, Db2's ODBC driver attaches to the subsystem that its initialization file names, once in a process."""

import atexit
import os
import re
import subprocess
import tempfile
from threading import Lock

from asnutil.zos.names import MAX_SUBSYSTEM, encoding

_CODEPAGE = 1047  # of that file, whatever the site's
_NEW_LINE = b"\x15"
# What ibm_db needs. The first value is the one that asnutil writes. With MULTICONTEXT=0, the driver's default,
# using one connection commits the open work of another.
_COMMON = {"MULTICONTEXT": ("2",), "CURRENTAPPENSCH": ("ASCII", "UNICODE"), "FLOAT": ("IEEE",)}
_OF_SUBSYSTEM = {"MVSATTACHTYPE": ("RRSAF",)}
_REMEDY = "Correct it, or remove DSNAOINI from the settings, and asnutil writes the file itself"

_lock = Lock()
_attached: list[str] = []


def attach(subsystem: str | None) -> str:
    """The subsystem of this process, which the first call decides. Call it before the driver is imported.

    With none given, it is that of the site's own file. ValueError, with the reason, if no file will do.
    """
    with _lock:
        if _attached:
            return _attached[0]
        if own := os.environ.get("DSNAOINI"):
            subsystem = _check(own, subsystem)
        elif subsystem:
            os.environ["DSNAOINI"] = _write(subsystem)
        else:
            raise ValueError("z/OS reaches a location through a local subsystem. Add DB2_SUBSYSTEM= with its name")
        _attached.append(subsystem)
        return subsystem


def may_be_subsystem(name: str) -> bool:
    return 0 < len(name) <= MAX_SUBSYSTEM


def _check(path: str, wanted: str | None) -> str:
    """The subsystem that a site's file names."""
    sections = _read(path)
    subsystem = sections.get("COMMON", {}).get("MVSDEFAULTSSID")
    if not subsystem:
        raise ValueError(f"the DSNAOINI file {path} has no MVSDEFAULTSSID in code page {_CODEPAGE}. {_REMEDY}")
    if wanted and subsystem != wanted:
        raise ValueError(f"the DSNAOINI file {path} is for the subsystem {subsystem}. {_REMEDY}")
    lacking = [
        f"{keyword}={values[0]} under [{section}]"
        for section, needed in (("COMMON", _COMMON), (subsystem, _OF_SUBSYSTEM))
        for keyword, values in needed.items()
        if sections.get(section, {}).get(keyword) not in values
    ]
    if lacking:
        raise ValueError(f"the DSNAOINI file {path} lacks {', '.join(lacking)}, which ibm_db needs. {_REMEDY}")
    return subsystem


def _read(path: str) -> dict[str, dict[str, str]]:
    """Values by section and keyword. Of two, the first counts."""
    try:
        with open(path, "rb") as file:
            records = file.read(2**20).split(_NEW_LINE)
    except OSError as error:
        reason = f"DSNAOINI names {path}, which is no readable UNIX file ({error.strerror})"
        raise ValueError(f"{reason}. {_REMEDY}") from None
    sections: dict[str, dict[str, str]] = {}
    section: dict[str, str] = {}
    for record in records:
        for line in record.decode(encoding(_CODEPAGE)).upper().splitlines():
            if heading := re.match(r" *\[([^\]]+)\]", line):
                section = sections.setdefault(heading[1], {})
            elif setting := re.match(r" *(\w+) *= *([^\s;]+)", line):
                section.setdefault(setting[1], setting[2])
    return sections


def _write(subsystem: str) -> str:
    lines = [
        "[COMMON]",
        f"MVSDEFAULTSSID={subsystem}",
        *(f"{keyword}={values[0]}" for keyword, values in _COMMON.items()),
        f"[{subsystem}]",
        *(f"{keyword}={values[0]}" for keyword, values in _OF_SUBSYSTEM.items()),
        "PLANNAME=DSNACLI",
    ]
    try:
        handle, path = tempfile.mkstemp(".ini", "asnutil")
        atexit.register(os.remove, path)
        os.close(handle)
        # Tagged as text, the file would be converted as it is written and read.
        subprocess.run(["chtag", "-b", path], check=True, capture_output=True)
        with open(path, "r+b") as file:
            file.writelines(line.encode(encoding(_CODEPAGE)) + _NEW_LINE for line in lines)
    except (OSError, subprocess.CalledProcessError) as error:
        raise ValueError(f"the ODBC initialization file could not be written ({error})") from None
    return path

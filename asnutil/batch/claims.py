"""No output replaces an input, a read-only file, another output of its job, or one that another job is using."""

import os
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from asnutil.batch.job import Job
from asnutil.batch.keywords import SQLOUT, Keyword, verbatim
from asnutil.messages import batch as msg
from asnutil.messages.zos import CANNOT_WRITE
from asnutil.zos.files import is_data_set, reported
from asnutil.zos.locks import locked


def claim_output(job: Job, keyword: Keyword[str], location: str = "") -> None:
    """Make the file that REPORT= or OUTPUT= names this job's own, or refuse it. Call it before the work.

    `location` is for a second file whose name is made from that keyword's.
    """
    location = location or job.parameters[keyword]
    claim(job, location, keyword)
    hold(job, location, job.held)


def claim(job: Job, location: str, named_by: Keyword[Any] = SQLOUT) -> None:
    """Refuse a location that this job must not replace. Each can be claimed once."""
    try:
        check_name(job, location, named_by)
        check_content(job, location)
        if job.files.resolved(location) in job.claimed:
            raise ValueError("it is also another output of this job")
    except ValueError as reason:
        raise msg.NOT_REPLACED.error(name=job.files.shown(location), reason=reason) from None
    job.claimed.add(job.files.resolved(location))


def check_name(job: Job, location: str, named_by: Keyword[Any] = SQLOUT) -> None:
    """Raise ValueError, with the reason, for a name that cannot be written or that another parameter gives."""
    files = job.files
    folder = os.path.dirname(files.name(location))
    if folder and not os.path.isdir(folder):
        raise ValueError(f"there is no directory {folder}")
    values = {keyword: given.value for keyword, given in job.parameters.given.items() if keyword != named_by.name}
    values["ASNUTIL_REFERENCE"] = job.site.settings.get("ASNUTIL_REFERENCE")
    output = files.resolved(location)
    for keyword, value in values.items():
        named = {verbatim(value), *map(verbatim, value.split(","))} if value else ()
        if any(name and "\0" not in name and files.resolved(name) == output for name in named):
            raise ValueError(f"it is what {keyword}= names")


def check_content(job: Job, location: str) -> None:
    """Raise ValueError, with the reason, for a file that is there and has to stay as it is."""
    if job.files.is_read_only(location):
        raise ValueError("it is read-only")
    if _holds_sysin(job, location):
        raise ValueError("it holds this job's SYSIN")


def _holds_sysin(job: Job, location: str) -> bool:
    """SYSIN may come through a DD or a pipe, which hide its name. So it is known by its lines."""
    readable = is_data_set(location) or os.path.isfile(location)
    if not (job.sysin.strip() and readable and job.files.exists(location)):
        return False
    cards = {card.strip() for card in job.sysin.splitlines()}
    lines = filter(None, (line.replace("\x1a", "").strip() for line in job.files.lines(location)))
    return next(lines, None) in cards and all(line in cards for line in lines)


def hold(job: Job, location: str, until: ExitStack) -> None:
    """Keep other jobs off a location until that stack is closed, or refuse it if one has it now."""
    if not try_to_hold(job, location, until):
        raise msg.IN_USE.error(name=job.files.shown(location))


def try_to_hold(job: Job, location: str, until: ExitStack) -> bool:
    with reported(CANNOT_WRITE, job.files.shown(location)):
        return until.enter_context(_lock(job, location))


def _lock(job: Job, location: str) -> AbstractContextManager[bool]:
    name = job.files.resolved(location)
    if is_data_set(location):
        return locked(os.path.join(job.site.sandbox or "/tmp", f".asnutil.{name}.lock"))
    folder, file = os.path.split(name)
    return locked(os.path.join(folder, f".{file}.lock"))

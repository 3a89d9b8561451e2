"""Data sets and jobs on z/OS, through ZOAU 1.3 or 1.4.

Records go through zoau_io as bytes, because datasets.write of 1.3 hands its text to a command line.
"""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

from asnutil.messages import AsnError, Entry
from asnutil.messages import jcl as msg
from asnutil.messages.zos import CANNOT_READ, CANNOT_WRITE
from asnutil.zos import jcl
from asnutil.zos.cards import RECORD
from asnutil.zos.names import MAX_NAME, check_name, encoding, national, split_member
from asnutil.zos.system import LISTING_WIDTH, Out, check_records
from asnutil.zos.text import MAX_INPUT

_POLL_SECONDS = 1.0
_LOST_POLLS = 30  # a job just submitted may not be listed yet
_V_OVERHEAD = 8  # the record's prefix, twice: ZOAU and the C library may each take it off
_ENDED_BADLY = re.compile("ABEND|JCLERR|SEC|CANCELED|CAB|CNV|SYS|FLU")


def version() -> str:
    try:
        found = str(getattr(import_module("zoautil_py"), "ZOAU_API_VERSION", "0"))
    except ImportError as error:
        raise msg.NO_ZOAU.error(reason=f"zoautil_py cannot be imported ({error})") from None
    if [int(part) for part in re.findall(r"\d+", found)[:2]] < [1, 3]:
        raise msg.NO_ZOAU.error(reason=f"this is version {found}")
    return found


def _zoau(module: str) -> Any:
    version()
    try:
        return import_module(f"zoautil_py.{module}")
    except ImportError as error:
        raise msg.NO_ZOAU.error(reason=f"zoautil_py.{module} cannot be imported ({error})") from None


@contextmanager
def _failing(entry: Entry, **fields: object) -> Iterator[None]:
    try:
        yield
    except AsnError:
        raise
    except Exception as error:  # ZOAU's exceptions have no common public base
        raise entry.error(reason=_reason(error), **fields) from None


def _reason(error: Exception) -> str:
    text = getattr(getattr(error, "response", None), "stderr_response", "") or str(error) or type(error).__name__
    return " ".join(text.split()).rstrip(".")[:500]


class ZoauDataSets:
    def __init__(self, codepage: int) -> None:
        self.codepage = codepage

    @property
    def user(self) -> str:
        with _failing(CANNOT_READ, name="the user's qualifier"):
            return str(_zoau("datasets").get_hlq()).strip().translate(str.maketrans("#@$", national(self.codepage)))

    def native(self, name: str) -> str:
        """ZOAU passes names on in code page 1047, and puts them in a command line unchecked."""
        check_name(name, self.codepage)
        return name.translate(str.maketrans(national(self.codepage), "#@$"))

    def exists(self, name: str) -> bool:
        with _failing(CANNOT_READ, name=name):
            return _exists(self.native(name))

    def read(self, name: str) -> list[str]:
        with _failing(CANNOT_READ, name=name):
            if not _exists(self.native(name)):
                raise ValueError("it does not exist")
            _listed(self.native(name))
            return self._read(self.native(name))

    def write(self, name: str, records: Sequence[str]) -> None:
        """ZOAU's writes are not atomic, so write a draft, read it back, and only then rename it."""
        with _failing(CANNOT_WRITE, name=name):
            target = self.native(name)
            data_set, member = split_member(target)
            known = _exists(data_set)
            layout = self._layout(target) if known else ("FB", RECORD)
            check_records(records, _width(*layout), self.codepage)
            draft = _sibling(target)
            if not member:
                _create(draft, "SEQ", *layout, len(records) * layout[1])
            elif not known:
                _create(data_set, "PDSE", *layout, 2**20)
            try:
                self._put(draft, "w", records, *layout)
                if self._read(draft) != [record.rstrip(" ") for record in records]:
                    raise ValueError("what was read back differs from what was written")
                _replace(draft, target)
            except BaseException:
                with suppress(Exception):
                    _delete(draft)
                raise

    def append(self, name: str, records: Sequence[str]) -> None:
        """For logs, which fold a long line and escape an odd character rather than fail."""
        with _failing(CANNOT_WRITE, name=name):
            target, codec = self.native(name), encoding(self.codepage)
            if split_member(target)[1]:
                raise ValueError("z/OS cannot add to a member")
            if not _exists(target):
                _create(target, "SEQ", "VB", LISTING_WIDTH + _V_OVERHEAD, 2**20)
            layout = self._layout(target)
            width = _width(*layout)
            lines = [record.encode(codec, "backslashreplace").decode(codec) for record in records]
            self._put(target, "a", [s[n : n + width] for s in lines for n in range(0, len(s) or 1, width)], *layout)

    def delete(self, name: str) -> None:
        with _failing(CANNOT_WRITE, name=name):
            _delete(self.native(name))

    def _layout(self, name: str) -> tuple[str, int]:
        """The record format and length."""
        found = _listed(name)
        if not found:
            raise ValueError("ZOAU does not list its record format; if it is an alias, give the true name")
        if not found.record_length or str(found.record_format)[0] not in "FV":
            raise ValueError("it has no records of fixed or variable length")
        return str(found.record_format), int(found.record_length)

    def _read(self, name: str) -> list[str]:
        records, size, codec = [], 0, encoding(self.codepage)
        with _zoau("zoau_io").RecordIO(f"//'{name}'") as stream:
            for record in stream:
                records.append(record.decode(codec).rstrip(" "))
                size += len(records[-1]) + 1
                if size > MAX_INPUT:
                    raise ValueError(f"it is larger than the limit of {MAX_INPUT >> 20} MiB")
        return records

    def _put(self, name: str, mode: str, records: Sequence[str], form: str, length: int) -> None:
        # The C library pads a short F record with nulls, and drops an empty V record.
        least, codec = length if form.startswith("F") else 1, encoding(self.codepage)
        with _zoau("zoau_io").zopen(f"//'{name}'", mode, recfm="*") as stream:
            for record in records:
                stream.write(record.ljust(least).encode(codec))


def _width(form: str, length: int) -> int:
    return length if form.startswith("F") else length - _V_OVERHEAD


def _attributes(data_set: str) -> Any:
    """None for an alias. ZOAU does not list a migrated data set either, but opening one recalls it."""

    def listing() -> Any:
        found = _zoau("datasets").list_datasets(data_set)
        return next((entry for entry in found if entry.name == data_set and entry.record_format), None)

    if found := listing():
        return found
    with _zoau("zoau_io").RecordIO(f"//'{data_set}'"):
        pass
    return listing()


def _listed(name: str) -> Any:
    """The attributes of a data set, which must be a library if and only if the name has a member."""
    data_set, member = split_member(name)
    found = _attributes(data_set)
    if found and str(found.organization).startswith("PO") != bool(member):
        raise ValueError("it is no library" if member else "it is a library; name a member")
    return found


def _exists(name: str) -> bool:
    datasets, (data_set, member) = _zoau("datasets"), split_member(name)
    if not datasets.exists(data_set):
        return False
    if member:
        _attributes(data_set)  # a migrated library shows no members
    return not member or member in datasets.list_members(data_set)


def _create(name: str, kind: str, form: str, length: int, size: int) -> None:
    primary = f"{max(size * 5 // 4 // 1024, 48)}K"
    _zoau("datasets").create(
        name, dataset_type=kind, record_format=form, record_length=length, primary_space=primary, secondary_space="5M"
    )


def _sibling(name: str) -> str:
    """A new name that the same RACF profile is likely to cover."""
    data_set, member = split_member(name)
    unique = "T" + os.urandom(4).hex()[1:].upper()
    if member:
        return f"{data_set}({unique})"
    return f"{data_set[: MAX_NAME - len(unique)].rpartition('.')[0] or data_set}.{unique}"


def _replace(draft: str, target: str) -> None:
    if not _exists(target):
        return _rename(draft, target)
    earlier = _sibling(target)
    _rename(target, earlier)
    try:
        _rename(draft, target)
    except BaseException:
        try:
            _rename(earlier, target)
        except Exception as error:
            raise ValueError(f"{_reason(error)}. Its earlier content is in {earlier}") from None
        raise
    with suppress(Exception):  # the write has succeeded; at worst a copy of the earlier content stays
        _delete(earlier)
    return None


def _rename(old: str, new: str) -> None:
    datasets, (library, member) = _zoau("datasets"), split_member(old)
    code = datasets.move_member(library, member, split_member(new)[1]) if member else datasets.move(old, new)
    if code:
        raise ValueError(f"ZOAU gave code {code} for renaming {old}, which may be in use")


def _delete(name: str) -> None:
    datasets = _zoau("datasets")
    if code := (datasets.delete_members if split_member(name)[1] else datasets.delete)(name):
        raise ValueError(f"ZOAU gave code {code} for deleting it")


class ZoauJobs:
    def __init__(self, codepage: int) -> None:
        self._datasets = ZoauDataSets(codepage)

    def run(self, cards: Sequence[str], seconds: int, out: Out) -> tuple[str, int]:
        job = self._submit(cards)
        out(str(msg.JOB_STARTED(job=job, where=" was submitted.")))
        try:
            status, code = _wait(job, seconds)
        except KeyboardInterrupt:
            raise msg.JOB_UNFINISHED.error(job=job, reason="the wait was interrupted") from None
        try:
            with _failing(msg.OUTPUT_UNREAD, job=job):
                out(_zoau("jobs").read_output(job, "'*'", "").rstrip())
        except AsnError as error:
            out(str(error))
        if status != "CC" or not code.isdigit():
            raise msg.JOB_FAILED.error(job=job, status=f"{status} {code}".strip(" ?"))
        return job, int(code)

    def _submit(self, cards: Sequence[str]) -> str:
        """From a data set of our own, so that JES gets the cards that were checked, in the site's code page."""
        deck = _deck(cards)
        name = _sibling(f"{self._datasets.user}.ASNUTIL.JOB")
        self._datasets.write(name, deck)
        try:
            with _failing(msg.CANNOT_SUBMIT):
                jobs, source = _zoau("jobs"), self._datasets.native(name)
                if hasattr(jobs, "submit_return_job_id"):  # it cannot lose the id, but is known only from 1.4
                    return str(jobs.submit_return_job_id(source)).strip()
                return str(jobs.submit(source, fetch_max_retries=_LOST_POLLS).job_id)
        finally:
            with suppress(AsnError):
                self._datasets.delete(name)


def _deck(cards: Sequence[str]) -> list[str]:
    """From the JOB statement on. A stray blank line becomes a comment, or JES would take it for the step's SYSIN."""
    statements = list(jcl.scan(cards))
    jobs = [statement for statement in statements if statement.operation == "JOB"]
    if len(jobs) != 1 or jobs[0] != statements[0]:
        raise msg.CANNOT_SUBMIT.error(reason="it must start with a JOB statement, and have only one")
    in_data: set[int] = set()
    for statement in statements:
        in_data.update(range(statement.end, statement.end + len(statement.data or ())))
    deck = [card if card.strip() or at in in_data else "//*" for at, card in enumerate(cards)]
    return deck[jobs[0].line - 1 :]


def _wait(job: str, seconds: int) -> tuple[str, str]:
    """The status and the code. Job.wait is no use: in 1.3 it has no limit."""
    deadline, lost = time.monotonic() + seconds, 0
    while True:
        try:
            found = _zoau("jobs").fetch(job)
            status, code, lost = str(found.status or ""), str(found.return_code or ""), 0
            if status == "CC" or _ENDED_BADLY.match(status):
                return status, code
            reason = f"after {seconds} seconds its status is {status or 'unknown'}"
        except Exception as error:
            reason, lost = f"JES does not list it ({_reason(error)})", lost + 1
        if lost >= _LOST_POLLS or time.monotonic() >= deadline:
            raise msg.JOB_UNFINISHED.error(job=job, reason=reason)
        time.sleep(_POLL_SECONDS)

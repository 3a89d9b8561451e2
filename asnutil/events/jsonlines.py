"""One record's values as a line of JSON. The text is put together directly, for speed and so that digits stay.

Nearly all that is decided about a record depends only on its shape: its table, its operation, and which values are
strings, numbers or empty. So each shape is checked once, and gets a template that its records only fill in.
"""

import json
import re
from collections.abc import Sequence
from json.encoder import encode_basestring_ascii
from operator import itemgetter
from typing import NamedTuple

from asnutil.db2 import times
from asnutil.db2.model import LOBS, NUMBERS, STRINGS, DataType
from asnutil.events.publications import Publication, Publications
from asnutil.events.records import Broken

# A value's kind is the first character of its JSON text, with 0 for that of any number.
_STRING, _NUMBER, _EMPTY = '"', "0", "n"
_KINDS = str.maketrans(dict.fromkeys("-123456789", _NUMBER))
_first = itemgetter(0)

_HEADER = {
    "type": _NUMBER, "identifier": _STRING, "date": _STRING, "time": _STRING, "table_owner": _STRING,
    "table_name": _STRING, "operation": _STRING, "transaction_identifier": _STRING, "commit_lsn": _STRING,
    "commit_time": _STRING, "plan_name": _STRING + _EMPTY, "segment_number": _NUMBER,
}  # fmt: skip
_HEADERS = {"10": _HEADER, "20": {**_HEADER, "row_lrsn": _STRING}}
_TYPE, _IDENTIFIER, _DATE, _TIME, _OWNER, _NAME, _OPERATION, _, _, _COMMIT_TIME, _PLAN, _ = range(len(_HEADER))
_INSERT, _DELETE = "ISRT", "DLET"
_ANOTHER_HEADER = re.compile(r'0,"IBM","\d{7}","\d{12}",')
_WRITTEN, _LEFT_OUT = "%s", "%.0s"
_MOST_SHAPES = 2000


class Subject(NamedTuple):
    owner: str
    table: str
    operation: str


class Shape(NamedTuple):
    subject: Subject
    template: str
    unsure: bool  # it has a column that is null or unchanged
    publications: Sequence[Publication]  # those that fit, and agree
    last_start: str  # the latest of theirs, as JSON text to compare with a commit time


class Writer:
    """Without publications, the values are arrays."""

    def __init__(self, publications: Publications | None) -> None:
        self._publications = publications
        self._shapes: dict[tuple[str, ...], Shape] = {}

    def line(self, values: list[str]) -> tuple[str, Shape]:
        kinds = "".join(map(_first, values)).translate(_KINDS)
        key = (kinds, values[_TYPE], *values[_OWNER : _OPERATION + 1])
        shape = self._shapes.get(key)
        if not shape:
            if len(self._shapes) == _MOST_SHAPES:
                self._shapes.clear()
            shape = self._shapes[key] = _shape(values, kinds, self._publications)
        if not shape.publications:
            _check_one_header(values)
        elif values[_COMMIT_TIME] <= shape.last_start:
            _check_age(values, shape.publications)
        for padded in (_OWNER, _NAME, _PLAN):
            if values[padded][-2] == " ":
                values[padded] = values[padded][:-1].rstrip(" ") + '"'
        return shape.template % tuple(values), shape


def is_flagged(values: list[str]) -> bool:
    """Whether the publisher found invalid data."""
    return values[_IDENTIFIER] != '"IBM"'


def _check_one_header(values: list[str]) -> None:
    if values.count('"IBM"') > 1 and _ANOTHER_HEADER.search(",".join(values[len(_HEADER) :])):
        raise Broken("it holds another record's header, so a record delimiter is missing")


def _check_age(values: list[str], publications: Sequence[Publication]) -> None:
    commit_time, put_date, put_time = (values[field].strip('"') for field in (_COMMIT_TIME, _DATE, _TIME))
    for publication in publications:
        if publication.start and publication.start.follows(commit_time, put_date, put_time):
            raise Broken(
                f"it is older than the last start of publication {publication.name}, at "
                f"{times.shown(publication.start.local)}, whose columns may have changed. Convert it without DB="
            )


def _shape(values: list[str], kinds: str, publications: Publications | None) -> Shape:
    header = _header(values, kinds)
    owner, table, operation = map(json.loads, values[_OWNER : _OPERATION + 1])
    subject = Subject(owner.rstrip(" "), table.rstrip(" "), operation)
    data = kinds[len(header) :]
    if publications is None:
        _check_one_header(values)
    fitting = [] if publications is None else _fitting(publications, subject, data)
    named_by = fitting[0] if fitting else None
    before, after = _images(operation, data)
    members = [f'"{name}":{_WRITTEN}' for name in header]
    members.append('"before":' + _image(before, named_by, absent=operation == _INSERT, is_before=True))
    members.append('"after":' + _image(after, named_by, absent=operation == _DELETE, is_before=False))
    doubtful = _doubtful(named_by, after) if named_by and operation not in (_INSERT, _DELETE) else []
    if doubtful:
        members.append(f'"null_or_unchanged":[{",".join(doubtful)}]')
    return Shape(subject, "{" + ",".join(members) + "}\n", bool(doubtful), fitting, _last_start(fitting))


def _header(values: list[str], kinds: str) -> dict[str, str]:
    header = _HEADERS.get(values[_TYPE])
    if not header:
        raise Broken(f"its type is {values[_TYPE][:30]}, and delimited messages have type 10 or 20")
    for (name, allowed), kind, value in zip(header.items(), kinds, values, strict=False):
        if kind not in allowed:
            raise Broken(f"its {name} cannot be {value[:30]}")
    if len(values) < len(header):
        raise Broken(f"it ends after {len(values)} of the header's {len(header)} fields")
    return header


def _images(operation: str, kinds: str) -> tuple[str, str]:
    """The kinds of the before and of the after values."""
    width, odd = divmod(len(kinds), 2)
    if odd or not width:
        raise Broken(f"it has {len(kinds)} values, and each column needs a before and an after value")
    before, after = kinds[:width], kinds[width:]
    if operation == _INSERT and before.strip(_EMPTY):
        raise Broken("it is an insert, but has before values")
    if operation == _DELETE and after.strip(_EMPTY):
        raise Broken("it is a delete, but has after values")
    return before, after


def _image(kinds: str, publication: Publication | None, *, absent: bool, is_before: bool) -> str:
    if absent:
        return "null" + _LEFT_OUT * len(kinds)
    if not publication:
        return f"[{','.join([_WRITTEN] * len(kinds))}]"
    members, comma = [], ""
    for published, kind in zip(publication.columns, kinds, strict=True):
        # An empty field is null only where null is possible and the value is sent.
        may_be_null = published.column.nullable and (published.before or not is_before)
        if kind != _EMPTY or may_be_null:
            members.append(f"{comma}{_json_name(published.column.name)}:{_WRITTEN}")
            comma = ","
        else:
            members.append(_LEFT_OUT)
    return "{" + "".join(members) + "}"


def _doubtful(publication: Publication, after: str) -> list[str]:
    """A before value beside an empty after value is no proof of a change either, so it counts too."""
    if not publication.changed_only:
        return []
    empty = [published for published, kind in zip(publication.columns, after, strict=True) if kind == _EMPTY]
    return [_json_name(each.column.name) for each in empty if each.column.nullable and not each.key]


def _json_name(name: str) -> str:
    return encode_basestring_ascii(name).replace("%", "%%")


def _last_start(publications: Sequence[Publication]) -> str:
    return max((f'"{times.stamp(each.start.utc)}"' for each in publications if each.start), default="")


def _fitting(publications: Publications, subject: Subject, kinds: str) -> list[Publication]:
    """A record does not name its publication, and a table may have several on one queue."""
    candidates = publications.get((subject.owner, subject.table))
    if not candidates:
        owner, table = json.dumps(subject.owner[:128]), json.dumps(subject.table[:128])
        raise Broken(f"the send queue has no publication of {owner}.{table}")
    misfits = {each.name: _misfit(each, kinds) for each in candidates}
    fitting = [each for each in candidates if not misfits[each.name]]
    if not fitting:
        reasons = (f"publication {name}: {reason}" for name, reason in misfits.items())
        raise Broken("it does not fit " + "; nor ".join(reasons))
    first = fitting[0]
    for other in candidates:
        if other.problem or (not misfits[other.name] and not _named_alike(first, other)):
            raise Broken(f"it may belong to publication {first.name} or {other.name}, which differ")
    return fitting


def _named_alike(first: Publication, second: Publication) -> bool:
    return first.columns == second.columns and first.changed_only == second.changed_only


def _misfit(publication: Publication, kinds: str) -> str:
    """Why these values are not this publication's, or nothing."""
    columns = [published.column for published in publication.columns]
    if publication.problem:
        return publication.problem
    if len(kinds) != 2 * len(columns):
        return f"its {len(columns)} columns need {2 * len(columns)} values, and the record has {len(kinds)}"
    for column, kind in zip(columns * 2, kinds, strict=True):
        if kind == _wrong_kind(column.type):
            held = "a string" if kind == _STRING else "a number"
            return f"{column.name} is {column.type}, and the record has {held} there"
    return ""


def _wrong_kind(data_type: DataType) -> str:
    if data_type.name in NUMBERS and data_type.name != "DECFLOAT":  # whose NaN and Infinity become strings
        return _STRING
    return _NUMBER if data_type.name in (*STRINGS, *LOBS, "DATE", "TIME", "TIMESTAMP") else ""

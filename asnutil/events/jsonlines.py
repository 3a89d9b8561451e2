"""One record's values as a line of JSON. The text is put together directly, for speed and so that digits stay.

Nearly all that is decided about a record depends only on its shape: its table, its operation, and which values are
strings, numbers or empty. So each shape is checked once, and gets a template that its records only fill in.
"""

import json
import re
from collections.abc import Sequence
from functools import cache
from json.encoder import encode_basestring_ascii
from operator import getitem, itemgetter
from typing import NamedTuple

from asnutil.db2 import times
from asnutil.db2.model import LOBS, NUMBERS, STRINGS, DataType, Key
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


class LineShape(NamedTuple):
    subject: Subject
    template: str
    unsure: bool  # it has a column that is null or unchanged
    publications: Sequence[Publication]  # those that fit, and agree
    last_start: str  # the latest of theirs, as JSON text to compare with a commit time


class _Layout:
    """A publication, made ready for its shapes. A wide table with many nulls has nearly as many as it has records."""

    def __init__(self, publication: Publication) -> None:
        self.publication = publication
        self.start = f'"{times.stamp(publication.start.utc)}"' if publication.start else ""
        self._columns = [published.column for published in publication.columns]
        self._allowed = [_allowed_kinds(column.type) for column in self._columns] * 2
        self._fits = re.compile("".join(f"[{kinds}]" for kinds in self._allowed)).fullmatch
        self._before: list[dict[str, str]] = []  # each column's part of a template, by the kind of its value
        self._after: list[dict[str, str]] = []
        self._doubtful: dict[int, str] = {}
        for n, published in enumerate(publication.columns):
            name, nullable = _json_name(published.column.name), published.column.nullable
            sent = dict.fromkeys((_STRING, _NUMBER, _EMPTY), f",{name}:{_WRITTEN}")
            unsent = {**sent, _EMPTY: _LEFT_OUT}
            # An empty field is null only where null is possible and the value is sent.
            self._before.append(sent if nullable and published.before else unsent)
            self._after.append(sent if nullable else unsent)
            if publication.changed_only and nullable and not published.key:
                self._doubtful[n] = name

    def misfit(self, kinds: str) -> str:
        """Why these values are not this publication's, or nothing."""
        if self.publication.problem or self._fits(kinds):
            return self.publication.problem
        if len(kinds) != len(self._allowed):
            return f"its {len(self._columns)} columns need {len(self._allowed)} values, and the record has {len(kinds)}"
        wrong = next(n for n, kind in enumerate(kinds) if kind not in self._allowed[n])
        column = self._columns[wrong % len(self._columns)]
        held = "a string" if kinds[wrong] == _STRING else "a number"
        return f"{column.name} is {column.type}, and the record has {held} there"

    def image(self, kinds: str, *, before: bool) -> str:
        members = "".join(map(getitem, self._before if before else self._after, kinds))
        return "{" + members.replace(",", "", 1) + "}"  # the first member needs no comma before it

    def doubtful(self, after: str) -> list[str]:
        """A before value beside an empty after value is no proof of a change either, so it counts too."""
        return [name for n, name in self._doubtful.items() if after[n] == _EMPTY]


class LineWriter:
    """Without publications, the values are arrays."""

    def __init__(self, publications: Publications | None) -> None:
        self._publications = publications
        self._layouts = cache(self._new_layouts)
        self._shapes: dict[tuple[str, ...], LineShape] = {}

    def line(self, values: list[str]) -> tuple[str, LineShape]:
        kinds = "".join(map(_first, values)).translate(_KINDS)
        key = (kinds, values[_TYPE], *values[_OWNER : _OPERATION + 1])
        shape = self._shapes.get(key)
        if not shape:
            if len(self._shapes) == _MOST_SHAPES:
                self._shapes.clear()
            shape = self._shapes[key] = self._shape(values, kinds)
        if not shape.publications:
            _check_one_header(values)
        elif values[_COMMIT_TIME] <= shape.last_start:
            _check_age(values, shape.publications)
        for padded in (_OWNER, _NAME, _PLAN):
            if values[padded][-2] == " ":
                values[padded] = values[padded][:-1].rstrip(" ") + '"'
        return shape.template % tuple(values), shape

    def _shape(self, values: list[str], kinds: str) -> LineShape:
        header = _header(values, kinds)
        owner, table, operation = map(json.loads, values[_OWNER : _OPERATION + 1])
        subject = Subject(owner.rstrip(" "), table.rstrip(" "), operation)
        data = kinds[len(header) :]
        if self._publications is None:
            _check_one_header(values)
            fitting = []
        else:
            fitting = _fitting(self._layouts((subject.owner, subject.table)), data)
        images, unsure = _images_template(operation, data, fitting[0] if fitting else None)
        template = "{" + "".join([f'"{name}":{_WRITTEN},' for name in header]) + images + "}\n"
        last_start = max((layout.start for layout in fitting), default="")
        return LineShape(subject, template, unsure, [layout.publication for layout in fitting], last_start)

    def _new_layouts(self, table: Key) -> list[_Layout]:
        if not self._publications or table not in self._publications:
            name = ".".join(json.dumps(part[:128]) for part in table)
            raise Broken(f"the send queue has no publication of {name}")
        return [_Layout(publication) for publication in self._publications[table]]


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


def _images_template(operation: str, kinds: str, layout: _Layout | None) -> tuple[str, bool]:
    """And whether it lists a column as null or unchanged."""
    before, after = _images(operation, kinds)
    if layout:
        old, new = layout.image(before, before=True), layout.image(after, before=False)
    else:
        old = new = f"[{','.join([_WRITTEN] * len(after))}]"
    absent = "null" + _LEFT_OUT * len(after)
    if operation == _INSERT:
        return f'"before":{absent},"after":{new}', False
    if operation == _DELETE:
        return f'"before":{old},"after":{absent}', False
    if layout and (doubtful := layout.doubtful(after)):
        return f'"before":{old},"after":{new},"null_or_unchanged":[{",".join(doubtful)}]', True
    return f'"before":{old},"after":{new}', False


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


def _json_name(name: str) -> str:
    return encode_basestring_ascii(name).replace("%", "%%")


def _allowed_kinds(data_type: DataType) -> str:
    if data_type.name in NUMBERS and data_type.name != "DECFLOAT":  # whose NaN and Infinity become strings
        return _NUMBER + _EMPTY
    if data_type.name in (*STRINGS, *LOBS, "DATE", "TIME", "TIMESTAMP"):
        return _STRING + _EMPTY
    return _NUMBER + _STRING + _EMPTY


def _fitting(candidates: Sequence[_Layout], kinds: str) -> list[_Layout]:
    """A record does not name its publication, and a table may have several on one queue."""
    fitting = [each for each in candidates if not each.misfit(kinds)]
    if not fitting:
        reasons = (f"publication {each.publication.name}: {each.misfit(kinds)}" for each in candidates)
        raise Broken("it does not fit " + "; nor ".join(reasons))
    first = fitting[0].publication
    for layout in candidates:
        other = layout.publication
        if other.problem or (layout in fitting and not _named_alike(first, other)):
            raise Broken(f"it may belong to publication {first.name} or {other.name}, which differ")
    return fitting


def _named_alike(first: Publication, second: Publication) -> bool:
    return first.columns == second.columns and first.changed_only == second.changed_only

import os
from collections.abc import Iterator
from typing import Any

from asnutil.batch.claims import claim_output
from asnutil.batch.job import Job, Program
from asnutil.batch.keywords import OPTIONAL_DB, SCHEMA, Keyword, ccsid, location, queue_name, verbatim
from asnutil.batch.parameters import Parameters
from asnutil.batch.report import Report
from asnutil.events import notation
from asnutil.events.convert import Conversion, convert, rejects_file
from asnutil.events.publications import delimited_queue, publications
from asnutil.messages import Message
from asnutil.messages import events as msg
from asnutil.messages.batch import CONFLICT, WROTE
from asnutil.programs.shared.picking import topology
from asnutil.zos.files import is_data_set


def _unix_file(value: str) -> str:
    if is_data_set(location(value)):
        raise ValueError("give a UNIX file, as these records fit no data set; cp -B copies a data set's bytes to one")
    return location(value)


def _codepage(value: str) -> int:
    page = ccsid(value)
    notation.codec(page)
    return page


def _delimiter(name: str, what: str) -> Keyword[str | bytes]:
    return Keyword(name, "c", lambda value: notation.delimiter(verbatim(value)), f"{what}, if not the queue's")


INPUT = Keyword("INPUT", "file", _unix_file, "the delimited messages, one after another", required=True)
OUTPUT = Keyword("OUTPUT", "file", _unix_file, "the JSON Lines to write", required=True)
SENDQ = Keyword("SENDQ", "name", queue_name, "the send queue that the messages came from; goes with DB=")
NOTATION: tuple[Keyword[Any], ...] = (
    Keyword(notation.CODEPAGE, "n", _codepage, "the code page of INPUT, if not the queue's or 1208"),
    _delimiter("COLUMN_DELIMITER", "what separates fields (a comma)"),
    _delimiter("STRING_DELIMITER", "what encloses strings (QUOTE)"),
    _delimiter("RECORD_DELIMITER", "what ends a record (NEWLINE)"),
    _delimiter("DECIMAL_POINT", "the decimal point (a period)"),
)


def conflicts(given: Parameters) -> Iterator[Message]:
    if (OPTIONAL_DB in given) != (SENDQ in given):
        yield CONFLICT(problem="DB= and SENDQ= go together: the send queue's publications name the values")
    for written in (given[OUTPUT], rejects_file(given[OUTPUT])):
        if os.path.realpath(written) == os.path.realpath(given[INPUT]):
            yield CONFLICT(problem=f"{written} is the input, and would be overwritten. Give another OUTPUT=")


def main(job: Job) -> None:
    given, report = job.parameters, job.report
    if os.path.isdir(os.path.dirname(given[OUTPUT]) or "."):  # if not, the write says so
        claim_output(job, OUTPUT)
        claim_output(job, OUTPUT, rejects_file(given[OUTPUT]))
    settings = {keyword.name: given[keyword] for keyword in NOTATION if keyword in given}
    published = None
    if SENDQ in given:
        capture = topology(job).capture()
        settings = {**delimited_queue(capture, given[SENDQ]).options, **settings}
        published = publications(capture, given[SENDQ])
        capture.db.rollback()  # hold no lock through a long file
    used = notation.notation(settings)
    report.say(msg.NOTATION(name=given[INPUT], notation=used))
    if published is None:
        report.say(msg.UNNAMED())
    _show(report, convert(given[INPUT], given[OUTPUT], used, published))


def _show(report: Report, done: Conversion) -> None:
    tables = [{**subject._asdict(), "records": count} for subject, count in done.counts.items()]
    report.say(*done.messages, msg.CONVERTED(converted=done.converted, read=done.converted + done.rejected))
    if tables:
        report.table([list(table.values()) for table in tables], [title.upper() for title in tables[0]])
    report.outputs += done.written
    report.say(*(WROTE(name=name) for name in done.written))
    report.result.update(converted=done.converted, rejected=done.rejected, tables=tables)


PROGRAM = Program(
    "ASNQEVT",
    "turn Event Publishing's delimited messages into JSON Lines",
    (INPUT, OUTPUT, OPTIONAL_DB, SCHEMA, SENDQ, *NOTATION),
    main,
    conflicts=conflicts,
)

"""The keywords that ASNQSTAT, ASNQLAT and ASNQCUT share."""

import os

from asnutil.batch.job import Job
from asnutil.batch.keywords import Keyword, location, number, seconds
from asnutil.messages.batch import WROTE
from asnutil.zos.files import is_data_set


def _page(value: str) -> str:
    path = location(value)
    if is_data_set(path):
        raise ValueError("give a UNIX file, as a page does not fit 80-byte records")
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise ValueError(f"there is no directory {os.path.dirname(path)}")
    return path


HOURS = Keyword("HOURS", "n", number(1, 100_000), "how far back exceptions and other events count", default="24")
SILENCE = Keyword("SILENCE", "seconds", seconds, "how old the last monitor row may be, if not two intervals")
REPORT = Keyword("REPORT", "file.html", _page, "a page to write, for a browser")


def write_page(job: Job, html: str) -> None:
    """To the file in REPORT=, which the job has claimed."""
    path = job.parameters[REPORT]
    job.files.write(path, [html])
    job.report.outputs.append(path)
    job.report.say(WROTE(name=path))

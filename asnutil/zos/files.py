"""Users' inputs and outputs, each of which may be a data set or a UNIX file."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from asnutil.messages import Entry
from asnutil.messages import zos as msg
from asnutil.messages.passwords import masked
from asnutil.zos import text
from asnutil.zos.names import check_name, national
from asnutil.zos.system import LISTING_WIDTH, DataSets


def is_data_set(location: str) -> bool:
    return location.startswith("//")


@contextmanager
def reported(entry: Entry, name: str) -> Iterator[None]:
    """Turn a failure to read or write into that message."""
    try:
        yield
    except OSError as error:
        raise entry.error(name=name, reason=error.strerror or error) from None
    except ValueError as error:
        raise entry.error(name=name, reason=error) from None


def _is_read_only(path: str) -> bool:
    """Renaming would replace such a file, and a superuser may write any. But someone has marked it to be kept."""
    return os.path.isfile(path) and not (os.stat(path).st_mode & 0o222 and os.access(path, os.W_OK))


@contextmanager
def replacing(path: str) -> Iterator[TextIO]:
    """Open a file that takes the place of the old one only when it is complete."""
    path = os.path.realpath(path)
    if os.path.exists(path) and not os.path.isfile(path):
        raise ValueError("it is not a regular file")
    if _is_read_only(path):
        raise ValueError("it is read-only")
    draft = f"{path}.{os.getpid()}.part"
    try:
        with open(draft, "w", encoding="utf-8") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, os.stat(path).st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


class Files:
    """A location is //'FULL.NAME' (the last apostrophe is optional), //NAME under the user id, or a path."""

    def __init__(self, datasets: DataSets) -> None:
        self.datasets = datasets

    def name(self, location: str) -> str:
        """The full name of a location. ValueError, with the reason, if z/OS would reject it."""
        if is_data_set(location):
            check_name(self.shown(location), self.datasets.codepage)
        return self.shown(location)

    def shown(self, location: str) -> str:
        if not is_data_set(location):
            return location
        kept = national(self.datasets.codepage)  # some are lower-case letters
        name = "".join(c if c in kept else c.upper() for c in location[2:])
        return name.replace("'", "") if name.startswith("'") else f"{self.datasets.user}.{name}"

    def resolved(self, location: str) -> str:
        """The same for every spelling of one data set or file."""
        return self.shown(location) if is_data_set(location) else os.path.realpath(location)

    def exists(self, location: str) -> bool:
        with reported(msg.CANNOT_READ, self.shown(location)):
            name = self.name(location)
            return self.datasets.exists(name) if is_data_set(location) else os.path.exists(name)

    def read(self, location: str) -> str:
        with reported(msg.CANNOT_READ, self.shown(location)):
            if is_data_set(location):
                return "\n".join(self.datasets.read(self.name(location)))
            with text.opened(location) as file:
                return text.read_whole(file)

    def lines(self, location: str) -> Iterator[str]:
        """A log of any size, as it is read."""
        with reported(msg.CANNOT_READ, self.shown(location)):
            if is_data_set(location):
                yield from self.datasets.read(self.name(location))
            else:
                with text.opened(location) as file:
                    yield from text.read_lines(file)

    def is_read_only(self, location: str) -> bool:
        """Only the attempt shows whether a data set may be written."""
        return not is_data_set(location) and _is_read_only(location)

    def write(self, location: str, lines: Iterable[str]) -> None:
        """Whole or not at all."""
        with reported(msg.CANNOT_WRITE, self.shown(location)):
            if is_data_set(location):
                self.datasets.write(self.name(location), list(lines))
            else:
                with replacing(location) as file:
                    file.writelines(f"{line}\n" for line in lines)

    def append(self, location: str, lines: Iterable[str]) -> None:
        """To a log or a listing. The lines are masked as one text, because a password may follow on the next."""
        lines = masked("".join(f"{line}\n" for line in lines)).split("\n")[:-1]
        with reported(msg.CANNOT_WRITE, self.shown(location)):
            if is_data_set(location):
                width = LISTING_WIDTH
                folded = [line[at : at + width] for line in lines for at in range(0, len(line) or 1, width)]
                self.datasets.append(self.name(location), folded)
            else:
                with open(location, "a", encoding="utf-8", errors="backslashreplace") as file:
                    file.writelines(f"{line}\n" for line in lines)

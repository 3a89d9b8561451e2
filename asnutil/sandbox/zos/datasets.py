"""Data sets as UTF-8 files, a line per record. A library is a folder."""

import os
from collections.abc import Sequence

from asnutil.messages import zos as msg
from asnutil.zos.cards import RECORD, records
from asnutil.zos.files import replacing, reported
from asnutil.zos.names import split_member
from asnutil.zos.system import check_records
from asnutil.zos.text import opened, read_whole


class SandboxDataSets:
    user = "SANDBOX"

    def __init__(self, sandbox: str, codepage: int) -> None:
        self._folder = os.path.join(sandbox, "datasets")
        self.codepage = codepage

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, *filter(None, split_member(name)))

    def exists(self, name: str) -> bool:
        return os.path.exists(self._path(name))

    def stamp(self, name: str) -> tuple[int, int] | None:
        """It changes with every write."""
        found = os.stat(self._path(name)) if self.exists(name) else None
        return found and (found.st_ino, found.st_mtime_ns)

    def read(self, name: str) -> list[str]:
        with reported(msg.CANNOT_READ, name), opened(self._path(name)) as file:
            return records(read_whole(file))

    def write(self, name: str, records: Sequence[str]) -> None:
        with reported(msg.CANNOT_WRITE, name):
            check_records(records, RECORD, self.codepage)  # a rehearsal fails where the real write would
            os.makedirs(os.path.dirname(self._path(name)), exist_ok=True)
            with replacing(self._path(name)) as file:
                file.writelines(f"{record}\n" for record in records)

    def append(self, name: str, records: Sequence[str]) -> None:
        with reported(msg.CANNOT_WRITE, name):
            if split_member(name)[1]:
                raise ValueError("z/OS cannot add to a member")
            os.makedirs(self._folder, exist_ok=True)
            with open(self._path(name), "a", encoding="utf-8") as file:
                file.writelines(f"{record}\n" for record in records)

    def delete(self, name: str) -> None:
        with reported(msg.CANNOT_WRITE, name):
            os.remove(self._path(name))

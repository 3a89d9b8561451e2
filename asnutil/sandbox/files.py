"""A subsystem's file: where it is, how it is opened, and how a new one comes to be."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from asnutil.db2.model import Platform
from asnutil.messages import db2 as db2_msg
from asnutil.messages import sandbox as msg
from asnutil.messages import some
from asnutil.sandbox import log
from asnutil.sandbox.clock import SandboxClock
from asnutil.sandbox.sql.context import Context
from asnutil.sandbox.subsystem import LAYOUT, Subsystem

FORMAT = 2
ADDED_IN_2 = log.LAYOUT  # to the LAYOUT of format 1
APPLICATION = int.from_bytes(b"ASNU")
VERSIONS: dict[Platform, tuple[int, int]] = {"zos": (12, 1), "luw": (11, 5)}
LOCK_WAIT = 3.0  # seconds
_NAME = re.compile(r"[A-Z0-9_@#$-]{1,128}")
_SUFFIX = ".sqlite"


def path_of(sandbox: str, name: str) -> str:
    if not _NAME.fullmatch(name):
        raise msg.BAD_NAME.error(name=name)
    return os.path.join(sandbox, "subsystems", name + _SUFFIX)


def names(sandbox: str) -> list[str]:
    folder = os.path.join(sandbox, "subsystems")
    files = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return [file.removesuffix(_SUFFIX) for file in files if file.endswith(_SUFFIX)]


def find(sandbox: str, name: str) -> str:
    path = path_of(sandbox, name)
    if not os.path.exists(path):
        known = some(names(sandbox))
        reason = f"the sandbox {sandbox} has no such subsystem" + (f" (it has {known})" if known else "")
        raise db2_msg.CANNOT_CONNECT.error(db=name, reason=f"{reason}; asnutil sandbox create makes one")
    return path


def open_file(path: str, name: str) -> tuple[Context, tuple[int, int]]:
    """A connection to the file, and the version of Db2 that it stands for."""
    sqlite = None
    try:
        uri = "file:" + re.sub("[%?#]", lambda mark: f"%{ord(mark[0]):02X}", path) + "?mode=rw"
        sqlite = sqlite3.connect(uri, timeout=LOCK_WAIT, isolation_level=None, check_same_thread=False, uri=True)
        application, format = (sqlite.execute(f"PRAGMA {p}").fetchone()[0] for p in ("application_id", "user_version"))
        if application == APPLICATION and format > FORMAT:
            reason = f"{path} has format {format}, from a newer asnutil, and this one reads format {FORMAT}"
        elif application == APPLICATION and format >= 1:
            [(platform, server, version, release)] = sqlite.execute("SELECT * FROM subsystem").fetchall()
            sqlite.executescript("PRAGMA synchronous = NORMAL; PRAGMA case_sensitive_like = ON")
            if (3, 38) <= sqlite3.sqlite_version_info < (3, 42):  # their automatic indexes count trailing blanks
                sqlite.execute("PRAGMA automatic_index = OFF")
            context = Context(sqlite, platform, server)
            if format < FORMAT:
                _migrate(context)
            return context, (version, release)
        else:
            reason = f"{path} is no subsystem of a sandbox; remove it and create the subsystem again"
    except (sqlite3.Error, ValueError) as error:
        reason = f"{path} is damaged or cannot be opened ({error})"
    if sqlite:
        sqlite.close()
    raise db2_msg.CANNOT_CONNECT.error(db=name, reason=reason)


def _migrate(context: Context) -> None:
    """Bring a file of format 1 to format 2, whole or not at all."""
    from asnutil.sandbox.catalog_tables import upgrade_format_1

    sqlite = context.sqlite
    sqlite.execute("BEGIN IMMEDIATE")
    if sqlite.execute("PRAGMA user_version").fetchall()[0][0] == 1:  # or another job was first
        for statement in ADDED_IN_2.split(";"):
            sqlite.execute(statement)
        subsystem = Subsystem(context)
        upgrade_format_1(subsystem)
        for name in sqlite.execute("SELECT schema, name FROM objects WHERE kind = 'TABLE'").fetchall():
            log.watch(sqlite, subsystem.existing(name))
        sqlite.execute("PRAGMA user_version = 2")
    sqlite.execute("COMMIT")


@contextmanager
def creating(sandbox: str, name: str, platform: Platform, server: str, version: tuple[int, int]) -> Iterator[Subsystem]:
    """A new subsystem, which appears only when the block ends well, and never in the place of another."""
    from asnutil.sandbox.catalog_tables import create_catalog

    path = path_of(sandbox, name)
    draft = f"{path}.{os.getpid()}.part"
    try:
        if os.path.exists(path):
            raise FileExistsError(path)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with closing(sqlite3.connect(draft, isolation_level=None)) as sqlite:
            sqlite.executescript(
                f"PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {FORMAT}; BEGIN; {LAYOUT} {ADDED_IN_2}"
            )
            sqlite.execute("INSERT INTO subsystem VALUES (?, ?, ?, ?)", (platform, server, *version))
            subsystem = Subsystem(Context(sqlite, platform, server))
            subsystem.context.tick(SandboxClock(sandbox).now())
            create_catalog(subsystem)
            yield subsystem
            sqlite.commit()
            sqlite.execute("PRAGMA journal_mode = WAL").fetchall()  # in which readers and the writer do not wait
        for suffix in () if os.path.exists(path) else ("-wal", "-shm"):  # of a subsystem that was removed
            with suppress(FileNotFoundError):
                os.remove(path + suffix)
        os.link(draft, path)
    except (OSError, sqlite3.Error) as error:
        if os.path.exists(path):
            raise msg.EXISTS.error(name=name, path=path) from None
        raise msg.CANNOT_CREATE.error(name=name, path=path, reason=getattr(error, "strerror", error)) from None
    finally:
        with suppress(OSError):
            os.remove(draft)


def create(sandbox: str, name: str, platform: Platform) -> None:
    with creating(sandbox, name, platform, name, VERSIONS[platform]):
        pass

"""Where copies run: in the job's own thread, or in lanes that each have a reading and a writing thread."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from functools import partial
from queue import Queue, SimpleQueue
from threading import Event

from asnutil.compare.workers import Worker, Workers
from asnutil.db2.database import Database, SqlError
from asnutil.load.copying import Batch, Batches, Reading, TableCopy
from asnutil.messages import AsnError

Outcomes = Generator[tuple[TableCopy, AsnError | None], None, None]
_AHEAD = 2  # batches


def in_turn(copies: Sequence[TableCopy], connect: Callable[[str], Database]) -> Outcomes:
    """For a sandbox, where threads gain nothing and would make a rehearsal's order a matter of chance."""
    sources = {name: connect(name) for name in dict.fromkeys(copy.transfer.source_name for copy in copies)}
    targets = {name: connect(name) for name in dict.fromkeys(copy.transfer.target_name for copy in copies)}
    for copy in copies:
        read = partial(_read, sources[copy.transfer.source_name])
        yield copy, _failure(partial(copy.run, read, targets[copy.transfer.target_name]))


def in_lanes(copies: Sequence[TableCopy], connect: Callable[[str], Database], lanes: int) -> Outcomes:
    """As each ends."""
    every = [Workers(connect) for _ in range(lanes)]
    idle: SimpleQueue[Workers] = SimpleQueue()
    for workers in every:
        idle.put(workers)

    def run(copy: TableCopy) -> None:
        workers = idle.get()
        try:
            source, target = workers.source(copy.transfer.source_name), workers.target(copy.transfer.target_name)
            target.start(lambda: copy.run(partial(_read_ahead, source), target)).result()
        finally:
            idle.put(workers)

    pool = ThreadPoolExecutor(lanes)
    try:
        running = {pool.submit(run, copy): copy for copy in copies}
        for future in as_completed(running):
            yield running[future], _failure(future.result)
    finally:
        for copy in copies:
            copy.cancelled = True
        pool.shutdown(cancel_futures=True)
        for workers in every:
            workers.close()


def _failure(work: Callable[[], None]) -> AsnError | None:
    try:
        work()
    except AsnError as error:
        return error
    return None


def _read(source: Database, reading: Reading) -> Batches:
    try:
        yield from reading(source)
    finally:
        with suppress(SqlError):  # the connection may be gone
            source.rollback()


def _read_ahead(source: Worker, reading: Reading) -> Batches:
    """The source is read while the target is written."""
    waiting: Queue[Batch | None] = Queue(_AHEAD)
    unwanted = Event()

    def produce() -> None:
        try:
            with closing(reading(source)) as batches:
                for batch in batches:
                    if unwanted.is_set():
                        break
                    waiting.put(batch)
        finally:
            waiting.put(None)

    producer = source.start(produce)
    batch = None
    try:
        while batch := waiting.get():
            yield batch
    finally:
        unwanted.set()
        while batch:  # so that the producer can end
            batch = waiting.get()
    producer.result()

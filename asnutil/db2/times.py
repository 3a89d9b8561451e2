"""Times and intervals. Tables hold each server's local time, so times of two servers meet only in UTC."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from asnutil.db2.database import Database, read
from asnutil.db2.sql import literal

SKEW = timedelta(seconds=5)  # between clocks that are taken to agree


class ServerTime(NamedTuple):
    now: datetime  # local
    offset: timedelta  # from UTC

    @property
    def utc(self) -> datetime:
        return self.now - self.offset


def server_time(db: Database) -> ServerTime:
    [(now, zone)] = read(db, "the time", "SELECT CURRENT TIMESTAMP, CURRENT TIMEZONE FROM SYSIBM.SYSDUMMY1")
    hhmmss = int(float(str(zone).replace(",", ".")))
    size = abs(hhmmss)
    offset = timedelta(hours=size // 10000, minutes=size // 100 % 100, seconds=size % 100)
    return ServerTime(timestamp(now), -offset if hhmmss < 0 else offset)


def earliest_utc(local: datetime, server: ServerTime) -> datetime:
    """A past local time in UTC, never later than the truth.

    Db2 tells only today's offset, and the clocks may have gone back since. So take the earliest reading in any
    zone that has today's offset; where no zone data is installed, allow an hour.
    """
    from zoneinfo import ZoneInfo, available_timezones

    now = server.utc.replace(tzinfo=UTC)
    zones = [zone for zone in map(ZoneInfo, available_timezones()) if now.astimezone(zone).utcoffset() == server.offset]
    offsets = [zone.utcoffset(local) or timedelta() for zone in zones]
    return local - max([server.offset, *offsets]) - timedelta(hours=0 if zones else 1)


def timestamp(text: str) -> datetime:
    """From Db2's text form."""
    return datetime.fromisoformat(f"{text[:10]} {text[11:19].replace('.', ':')}{text[19:26]}")


def stamp(time: datetime) -> str:
    """Db2's text form."""
    return f"{time.year:04}-{time:%m-%d-%H.%M.%S.%f}"


def sql_time(time: datetime) -> str:
    return literal(stamp(time))


def shown(time: datetime | str) -> str:
    """To the second, in the form that FROM= and TO= take."""
    return (time if isinstance(time, str) else stamp(time))[:19]


def zone_name(offset: timedelta) -> str:
    minutes = int(abs(offset.total_seconds())) // 60
    return f"UTC{'-' if offset < timedelta() else '+'}{minutes // 60:02}:{minutes % 60:02}"


def duration(seconds: float) -> str:
    for limit, size, unit in ((172800, 86400, "days"), (7200, 3600, "h"), (600, 60, "min"), (1, 1, "s")):
        if abs(seconds) >= limit:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{seconds * 1000:.0f} ms"

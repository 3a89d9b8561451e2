"""The whole script. It has no time and no state in it, and its order is that of the names."""

from collections.abc import Mapping
from typing import NamedTuple

from asnutil.asnclp import maps
from asnutil.asnclp.printing import columns, groups, options, subscriptions
from asnutil.asnclp.printing.gathering import BACK, Gathered, Omission
from asnutil.asnclp.printing.options import Defaults, Retelling
from asnutil.asnclp.printing.subscriptions import Told
from asnutil.asnclp.printing.words import Renaming, command, comment, quoted
from asnutil.control import rows
from asnutil.control.letters import LoadPhase, MessageFormat
from asnutil.control.maps import QueueMap, Subscription
from asnutil.control.model import ReceiveEnd, SendEnd
from asnutil.messages import asnqdef as msg
from asnutil.messages import some

_HEADER = (
    "# Written by ASNQDEF. The tables and the control tables must be there.",
    "# A new subscription starts with its Q Capture, unless it says not to.",
    "ASNCLP SESSION SET TO Q REPLICATION;",
)
_FORMATS = {MessageFormat.XML: "XML", MessageFormat.DELIMITED: "DELIMITED"}


class PrintedScript(NamedTuple):
    lines: list[str]
    queue_maps: list[QueueMap]  # those that it makes
    subscriptions: list[Subscription]
    gaps: list[Omission]


def printed(gathered: Gathered, renamed: Mapping[str, str], *, waiting: bool = False) -> PrintedScript:
    """With `waiting`, no subscription starts by itself."""
    printer = _Printer(Renaming(renamed))
    for gap in gathered.gaps:
        printer.note(gap)
    for queue_map in sorted(gathered.queue_maps, key=_order):
        printer.queue_map(queue_map)
    ways = {_way(single): single.name for single in gathered.singles}
    for single in sorted(gathered.singles, key=lambda single: (_order(single.queue_map), single.name)):
        printer.single(single, waits=waiting or _is_a_way_back(single, ways))
    groups.load_tables(gathered.groups)
    for group in sorted(map(groups.in_order, gathered.groups), key=_order_of_group):
        printer.group(group)
    if unmet := printer.rename.unmet:
        raise msg.NOT_RENAMED.error(names=some(unmet))
    return printer.script


def _order(queue_map: QueueMap) -> tuple[str, ...]:
    """By the map's name first, which test and production are the most likely to share."""
    end = queue_map.send or queue_map.receive
    return end.map_name if end else "", str(queue_map)


def _order_of_group(group: list[Subscription]) -> tuple[str, ...]:
    half = group[0].capture or group[0].apply
    assert half
    return half.subgroup, half.name, *_order(group[0].queue_map)


def _way(single: Subscription) -> tuple[object, object]:
    capture, apply = single.queue_map.capture, single.queue_map.apply
    return (capture and capture.db.name, single.source), (apply and apply.db.name, single.target)


def _is_a_way_back(single: Subscription, ways: Mapping[tuple[object, object], str]) -> bool:
    """If both directions started, each would send the other's changes back."""
    start, end = _way(single)
    has_no_load = single.capture is not None and single.capture.load_phase == LoadPhase.NONE
    return has_no_load and ways.get((end, start)) not in (None, single.name + BACK)


class _Printer:
    def __init__(self, rename: Renaming) -> None:
        self.rename, self._defaults = rename, Defaults()
        self.script = PrintedScript(list(_HEADER), [], [], [])
        self._settings: dict[str, list[str]] = {}  # the SET commands that are in force
        self._unmade: set[str] = set()  # queue maps

    def note(self, gap: Omission) -> None:
        self.script.gaps.append(gap)
        self._write(comment(f"{'LEFT OUT' if gap.left_out else 'NOT SAID'}: {gap.subject}: {gap.reason}"))

    def _write(self, lines: list[str]) -> None:
        self.script.lines.extend(["", *lines])

    def _set(self, what: str, lines: list[str]) -> None:
        if self._settings.get(what) != lines:
            self._settings[what] = lines
            self._write(lines)

    def _set_servers(self, queue_map: QueueMap) -> None:
        ends = (("CAPTURE", "CAPTURE SCHEMA SOURCE", queue_map.capture), ("TARGET", "APPLY SCHEMA", queue_map.apply))
        for side, words, engine in ends:
            if engine:
                server, schema = quoted(self.rename(engine.db.name)), quoted(self.rename(engine.schema))
                self._set(side, [f"SET SERVER {side} TO DB {server};", *command(f"SET {words} {schema}")])

    def _name(self, queue_map: QueueMap) -> str:
        assert queue_map.send
        return quoted(self.rename(queue_map.send.map_name))

    def queue_map(self, queue_map: QueueMap) -> None:
        subject, send = f"Queue map {_order(queue_map)[0] or queue_map}", queue_map.send
        if obstacle := _obstacle(queue_map):
            self._unmade.add(str(queue_map))
            self.note(Omission(subject, obstacle, left_out=True))
            return
        assert send
        retellings = self._ends(queue_map, send)
        sent, kind = retellings[0], "PUBQMAP" if send.publishes else "REPLQMAP"
        clauses = [*sent.clauses(options.DESCRIPTION, self.rename), f"USING SENDQ {quoted(self.rename(send.sendq))}"]
        if receive := queue_map.receive:
            retellings[1].made["DESCRIPTION"] = sent.made["DESCRIPTION"]
            clauses += [f"RECVQ {quoted(self.rename(receive.recvq))}", f"ADMINQ {quoted(self.rename(receive.adminq))}"]
            clauses += [*sent.clauses(options.SEND, self.rename), *retellings[1].clauses(options.RECEIVE, self.rename)]
        else:
            clauses += [f"MESSAGE FORMAT {_FORMATS[send.message_format]}", *sent.clauses(options.PUBLISH, self.rename)]
        self._set_servers(queue_map)
        self._write(command(f"CREATE {kind} {self._name(queue_map)}", *clauses))
        self.script.queue_maps.append(queue_map)
        for _, words in (unsaid for retelling in retellings for unsaid in retelling.unsaid()):
            self.note(Omission(subject, words))

    def _ends(self, queue_map: QueueMap, send: SendEnd) -> list[Retelling]:
        capture, apply, receive = queue_map.capture, queue_map.apply, queue_map.receive
        assert capture
        beat = 0 if send.message_format == MessageFormat.DELIMITED else maps.HEARTBEAT
        usual = send._replace(heartbeat_interval=beat, options=maps.SEND_OPTIONS)
        found = [Retelling(rows.SEND_ENDS, send, usual, self._defaults.of(capture.control, rows.SEND_ENDS))]
        if apply and receive:
            other: ReceiveEnd = receive._replace(map_name=send.map_name, options=maps.RECEIVE_OPTIONS)
            defaults = self._defaults.of(apply.control, rows.RECEIVE_ENDS)
            found.append(Retelling(rows.RECEIVE_ENDS, receive, other, defaults))
        return found

    def _told(self, subscription: Subscription) -> Told:
        told = subscriptions.told(subscription, self._defaults, self.rename)
        if not told.obstacle and str(subscription.queue_map) in self._unmade:
            return told._replace(obstacle="its queue map is left out")
        return told

    def _made(self, subscription: Subscription, told: Told) -> None:
        self.script.subscriptions.append(subscription)
        for words in told.unsaid:
            self.note(Omission(subscription.name, words))

    def single(self, single: Subscription, *, waits: bool) -> None:
        told = self._told(single)
        if told.obstacle:
            self.note(Omission(single.name, told.obstacle, left_out=True))
            return
        assert single.capture
        kind, map_kind, name_kind = ("QSUB", "REPLQMAP", "SUBNAME") if single.apply else ("PUB", "PUBQMAP", "PUBNAME")
        source = [*told.source, *(["START AUTOMATICALLY NO"] if waits else [])]
        clauses = [
            f"({name_kind} {quoted(single.name)}",
            *told.description,
            self.rename.table(*single.source),
            *(["OPTIONS", *source] if source and single.apply else source),
            *([f"EXIST TARGET NAME {self.rename.table(*single.target)}"] if single.apply else []),
            *columns.clauses(single.capture, single.apply),
            *told.target,
        ]
        self._set_servers(single.queue_map)
        first = f"CREATE {kind} USING {map_kind} {self._name(single.queue_map)}"
        self._write(command(first, *clauses[:-1], f"{clauses[-1]})"))
        self._made(single, told)

    def group(self, group: list[Subscription]) -> None:
        told = [self._told(member) for member in group]
        obstacle = next((each.obstacle for each in told if each.obstacle), "") or next(
            groups.obstacles(group, told), ""
        )
        if obstacle:
            self.note(Omission(", ".join(member.name for member in group), obstacle, left_out=True))
            return
        self._set("SUBGROUP", groups.setting(group, self.rename))
        self._write(groups.creation(group, told, self.rename))
        for member, its_clauses in zip(group, told, strict=True):
            self._made(member, its_clauses)


def _obstacle(queue_map: QueueMap) -> str:
    if queue_map.unknown:
        return f"one of its ends is not known: {queue_map.unknown.rstrip('.')}"
    if queue_map.send and queue_map.publishes and queue_map.send.message_format not in _FORMATS:
        return f"it has MESSAGE_FORMAT {queue_map.send.message_format}"
    return ""

"""Reads MQSC definitions, and what DISPLAY prints under runmqsc or CSQUTIL. All other text is passed over."""

import re
from collections.abc import Iterator, Sequence

from asnutil.mq.objects import ALIAS, CHANNEL, LOCAL, MANAGER, MODEL, QUEUE_KINDS, REMOTE, Attributes, Manager, MqObject

UNNAMED = ""  # the queue manager of text that names none

_KINDS = {"QL": LOCAL, "QR": REMOTE, "QA": ALIAS, "QM": MODEL, "CHL": CHANNEL}
_KINDS |= {kind: kind for kind in (*QUEUE_KINDS, CHANNEL, MANAGER)}
_SYSTEM_DEFAULTS = {kind: f"SYSTEM.DEFAULT.{kind[1:]}.QUEUE" for kind in QUEUE_KINDS}
_CHANNEL_DEFAULTS = {"SDR": "SYSTEM.DEF.SENDER", "RCVR": "SYSTEM.DEF.RECEIVER"}
_NAMES_A_MANAGER = re.compile(
    r"(?:Starting MQSC for queue manager|Queue manager name:|^\s*runmqsc(?:\s+-\w)*)\s+([\w./%]*[\w/%])", re.I
)
_VERB = re.compile(r"\s*(DEF|DEFINE|ALT|ALTER|DELETE)\s", re.I)
_DISPLAYED = re.compile(r"\b(?:AMQ84(?:08|09|14)I?:|CSQM(?:201|4\d\d)I\s)")
_OTHER_MESSAGE = re.compile(r"\b(?:AMQ\d{4}|CSQ[A-Z0-9]\d{3}[IEW])|^\s*\d+ :")
_ITEM = re.compile(r"\b([A-Za-z]\w*+)(?:\s*+\(\s*+(?:'((?:[^']|'')*+)'\s*+|((?:[^()]|\([^()]*+\))*+))\))?")


def read(lines: Sequence[str], managers: dict[str, Manager], name: str = UNNAMED) -> bool:
    """Add a text's objects to `managers`, and say if it had any. `name` is whose they are, until the text says."""
    found = False
    for entry in _entries(lines):
        if _VERB.match(entry):
            _run(entry, managers.setdefault(name, Manager(name)))
            found = True
        elif mark := _DISPLAYED.search(entry):
            attributes = _attributes(entry[mark.end() :], fold=False)
            name = attributes.get("QMNAME", name) if _is_manager(attributes) else name
            _displayed(attributes, managers.setdefault(name, Manager(name)))
            found = True
        elif named := _NAMES_A_MANAGER.search(entry):
            name = named[1]
    return found


def _entries(lines: Sequence[str]) -> Iterator[str]:
    """Each command with its continuations, each displayed object with its attributes, and each other line."""
    at = 0
    while at < len(lines):
        parts = [lines[at].rstrip()]
        at += 1
        if _VERB.match(parts[0]):
            while parts[-1].endswith(("+", "-")) and at < len(lines):
                line = lines[at].rstrip()
                at += 1
                if not line.startswith("*"):  # dmpmqcfg puts comments inside a command
                    parts[-1:] = parts[-1][:-1], line.lstrip() if parts[-1].endswith("+") else line
            yield "".join(parts)
            continue
        if _DISPLAYED.search(parts[0]):
            while at < len(lines) and not _OTHER_MESSAGE.search(lines[at]):
                parts.append(lines[at])
                at += 1
        yield " ".join(parts)


def _attributes(text: str, *, fold: bool) -> Attributes:
    found = {}
    for item in _ITEM.finditer(text):
        keyword, quoted, plain = item[1].upper(), item[2], (item[3] or "").strip()
        found[keyword] = quoted.replace("''", "'").rstrip() if quoted is not None else plain.upper() if fold else plain
    if "TARGQ" in found:  # the older word
        found["TARGET"] = found.pop("TARGQ")
    if "NOSHARE" in found or "SHARE" in found:
        found["SHARE"] = "NO" if "NOSHARE" in found else "YES"
    return found


def _run(command: str, manager: Manager) -> None:
    """Do what MQ does with a DEFINE, an ALTER or a DELETE."""
    attributes = _attributes(command, fold=True)
    verb = next(iter(attributes))
    word = next((word for word in attributes if word in _KINDS), None)
    if not word:
        return
    kind, name = _KINDS[word], attributes.pop(word)
    if kind == MANAGER:
        manager.attributes |= attributes
        return
    objects = manager.objects(kind)
    existing = objects.get(name)
    if verb == "DELETE":
        objects.pop(name, None)
    elif verb.startswith("ALT"):
        if existing:
            existing.attributes.update(attributes)
        elif name.startswith("SYSTEM.DEF"):  # every queue manager has these
            objects[name] = MqObject(kind, name, attributes)
    elif not existing or "REPLACE" in attributes:
        default = _CHANNEL_DEFAULTS.get(attributes.get("CHLTYPE", "")) if kind == CHANNEL else _SYSTEM_DEFAULTS[kind]
        like = objects.get(attributes.get("LIKE") or default or "")
        objects[name] = MqObject(kind, name, (like.attributes if like else {}) | attributes)


def _is_manager(attributes: Attributes) -> bool:
    return "QMNAME" in attributes and "QUEUE" not in attributes and CHANNEL not in attributes


def _displayed(attributes: Attributes, manager: Manager) -> None:
    if _is_manager(attributes):
        manager.attributes |= attributes
        return
    kind = attributes.get("TYPE", "") if "QUEUE" in attributes else CHANNEL
    name = attributes.get("QUEUE") or attributes.get(CHANNEL)
    if name and kind in _KINDS and attributes.get("CHLTYPE") != "CLNTCONN":  # which may share another's name
        objects = manager.objects(kind)
        earlier = objects[name].attributes if name in objects else {}
        objects[name] = MqObject(kind, name, earlier | attributes, displayed=True)

"""Card images: text as an editor on z/OS, Windows or UNIX leaves it."""

import re
from itertools import pairwise

WIDTH = 72
RECORD = 80
SEQUENCE_NUMBER = re.compile(r"[A-Z0-9@#$]{4}[0-9]{4}")
END_OF_FILE = "\x1a"  # Ctrl-Z, which DOS editors and some file transfers add
_LINE_END = re.compile("\r\n|[\r\n\x85]")
_AFTER_THE_END = " \t\r\n\x85\0" + END_OF_FILE
_OTHER_RECORDS = (WIDTH, 121, 132, 133)  # cards without their numbers, and listings
_NEAR = 2  # lines, so that one may have been added between two that are numbered
_COMMENT_MARKS = ("*", "#", "--", "//")


def without_marks(text: str) -> str:
    """Without a byte order mark at its start, or a Ctrl-Z and padding at its end."""
    end = text.find(END_OF_FILE, len(text.rstrip(_AFTER_THE_END)))
    return (text[:end] if end >= 0 else text).removeprefix("\ufeff")


def records(text: str) -> list[str]:
    """The lines of a text, without padding or a file transfer's marks."""
    lines = _LINE_END.split(without_marks(text))
    return [line.rstrip() for line in (lines if lines[-1] else lines[:-1])]


def cards(text: str) -> list[str]:
    """The lines without their sequence numbers. Any other text past column 72 stays."""
    lines = records(text)
    numbered = _numbered(lines)
    return [line[:WIDTH].rstrip() if n in numbered else line for n, line in enumerate(lines)]


def _numbered(lines: list[str]) -> set[int]:
    """A value may end in column 80 by chance, so no line shows by itself that it is numbered."""
    numbers = {
        n: line[WIDTH:]
        for n, line in enumerate(lines)
        if len(line) == RECORD and SEQUENCE_NUMBER.fullmatch(line, WIDTH)
    }
    filled = sum(map(bool, lines))
    if filled == 1:
        return {n for n in numbers if lines[n][:WIDTH].endswith("  ")}
    rising = [(a, b) for a, b in pairwise(numbers) if numbers[a] < numbers[b]]
    if 2 * len(numbers) > filled and 2 * len(rising) >= len(numbers) - 1:
        return set(numbers)
    return _numbered_members(numbers, rising)


def _numbered_members(numbers: dict[int, str], rising: list[tuple[int, int]]) -> set[int]:
    """Of a concatenation: neighbours that count up, and start with a zero or a letter, as no amount does."""
    found = set()
    for first, second in rising:
        if second - first <= _NEAR and numbers[first][0] not in "123456789":
            found |= {first, second}
    return found


def run_together(text: str) -> bool:
    """Whether a text is fixed-length records with no line ends, in which one comment would hide all that follows."""
    line = without_marks(text).rstrip("\r\n\x85")
    if len(line.rstrip()) <= RECORD or _LINE_END.search(line):
        return False
    widths = [RECORD, *(width for width in _OTHER_RECORDS if len(line) % width == 0)]
    return line.lstrip().startswith(_COMMENT_MARKS) or any(_mostly_padded(line, width) for width in widths)


def _mostly_padded(line: str, width: int) -> bool:
    ends = [line[at - 9 : at] for at in range(width, len(line) + 1, width)]
    padded = sum(end.endswith("   ") or bool(end[0] == " " and SEQUENCE_NUMBER.fullmatch(end, 1)) for end in ends)
    return 2 * padded >= len(ends)

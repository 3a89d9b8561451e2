"""Reads a script into commands. It finds every error of spelling, and repeats no password."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from lark import Lark, Token, Tree, UnexpectedToken

from asnutil.asnclp.refused import REFUSED, refusal
from asnutil.asnclp.values import BARE, IDLE_SQLSTATE, KINDS, MAX_SCRIPT, QUOTED
from asnutil.messages import AsnError, Message, nearest, some
from asnutil.messages import asnclp as msg
from asnutil.zos.cards import cards

MAX_PROBLEMS = 50
_MARKS = frozenset(";(),+-")
_TOKEN = re.compile(
    rf"""(?P<skip> (?:^|(?<=;))[^\S\n]*+\#.* | \#(?!\S).* | --.* | /\*(?s:.*?)(?:\*/|(?P<open>\Z)) | [^\S\n]++ | \n )
    | (?P<word> (?:{QUOTED}|{BARE}) (?:\.(?:{QUOTED}|{BARE}))*+ | [;(),+-] )
    | <[\w-]++> | ".* | .""",
    re.M | re.X,
)
_CONDITION = re.compile(r'(?P<word>"[^"]*+(?:""[^"]*+)*+")')  # the one string that may go on in the next line
_LOGIN = re.compile(r"PASSW|\bPWD\b|\bID\b|\bSET\s+(SERVER|BIDI|PEER)\b", re.I)
_REPEATABLE = {"image", "mq_server", "item", "key", "column", "part", "options"}
_SAME_CLAUSE = {
    **dict.fromkeys(("later", "now"), "run"),
    **dict.fromkeys(("target_owner", "source_owner", "user_owner"), "owner"),
    **dict.fromkeys(("target_name", "source_name", "prefix"), "target_name"),
    **dict.fromkeys(("all_columns", "include", "only", "exclude"), "columns"),
    "no_raw_data": "to_sendraw_iferror",
    **dict.fromkeys(("usertable", "ccd"), "type"),
    "go_on": "stop",
    "whole_updates": "split_updates",
    "tablespace": "database",
}
_IN_BOTH = {"set_server", "set_capture_schema", "set_output", "set_log", "set_run", "set_pwdfile", "set_nothing"}
_SQL_ONLY = {
    "sql_session",
    "set_control_server",
    "create_sql_control_tables",
    "create_registration",
    "drop_registration",
}
_SQL_TABLES = {"capture", "tablespace", "database"}  # the clauses that SQL Replication's control tables take


class Command(NamedTuple):
    """A command, or one of its clauses."""

    kind: str  # the rule's name in asnclp.lark
    place: str
    words: str  # its keywords
    values: tuple[Any, ...]
    clauses: Mapping[str, list["Command"]]  # by kind

    def each(self, kind: str) -> list["Command"]:
        return self.clauses.get(kind, [])

    def has(self, kind: str) -> bool:
        return bool(self.each(kind))

    def all(self, kind: str) -> tuple[Any, ...]:
        return tuple(value for clause in self.each(kind) for value in clause.values)

    def get(self, kind: str) -> Any:
        return next(iter(self.all(kind)), None)

    @property
    def columns(self) -> dict[str, Any]:
        """What its clauses set. An empty string stands for null."""
        given = {kind[3:].upper(): (*self.all(kind), "Y")[0] for kind in self.clauses if kind.startswith("to_")}
        return {column: None if value == "" else value for column, value in given.items()}


class _Word(NamedTuple):
    text: str
    line: int
    place: str
    readable: bool
    secret: bool  # on a line that may hold a password


@cache
def _grammar() -> Lark:
    text = files(__package__).joinpath("asnclp.lark").read_text("ascii")
    return Lark(text, parser="lalr", lexer="basic", keep_all_tokens=True, maybe_placeholders=False)


@cache
def _keywords() -> dict[str, str]:
    """The terminal of each keyword and mark."""
    return {terminal.pattern.value: terminal.name for terminal in _grammar().terminals}


def read(script: str, load: Callable[[str], str]) -> tuple[list[Command], list[Message]]:
    """The commands, with those of loaded files in their place, and the errors and warnings."""
    messages: list[Message] = []
    sentences = list(_sentences(script, ""))
    if len(sentences) == 1 and ";" not in sentences[0][-1].text:
        sentences = _as_typed(sentences[0])
    if not sentences:
        return [], [msg.NO_SCRIPT()]
    commands = []
    for command in _commands(sentences, messages):
        if command.kind != "load_script":
            commands.append(command)
            continue
        name = command.get("file").replace("\\", "/")
        try:
            commands += _commands(list(_sentences(load(name), name)), messages)
        except AsnError as error:
            messages += [msg.at(command.place, message) for message in error.messages]
    commands = list(_in_their_session(commands, messages))
    nested = (command for command in commands if command.kind == "load_script")
    reason = "a loaded file cannot load another"
    return commands, messages + [msg.REFUSED_FORM(place=c.place, form=c.words, reason=reason) for c in nested]


def _in_their_session(commands: Sequence[Command], messages: list[Message]) -> Iterator[Command]:
    """A script is for SQL Replication, as at IBM, unless it says that it is for Q Replication."""
    is_q = any(command.kind == "session" for command in commands)
    for command in commands:
        is_creation = command.kind in ("create_control_tables", "create_sql_control_tables")
        if is_q and (command.kind in _SQL_ONLY or command.has("control_output")):
            reason = "it belongs to SQL Replication, and this script's session is Q Replication"
            messages.append(msg.REFUSED_FORM(place=command.place, form=command.words, reason=reason))
        elif is_q or command.kind in _IN_BOTH or (command.kind in _SQL_ONLY and not is_creation):
            yield command
        elif is_creation and command.clauses.keys() <= _SQL_TABLES:
            yield command._replace(kind="create_sql_control_tables")
        else:
            messages.append(msg.NOT_Q_REPLICATION(place=command.place, command=command.words))
            return


def _sentences(script: str, name: str) -> Iterator[list[_Word]]:
    """Each command's words, up to its semicolon."""
    if len(script) > MAX_SCRIPT:
        raise msg.TOO_LARGE.error(limit=MAX_SCRIPT >> 20)
    lines = cards(script)
    text, secret = "\n".join(lines), [bool(_LOGIN.search(line)) for line in lines]
    label = f"{name} line" if name else "Line"
    words: list[_Word] = []
    at = line = line_start = 0
    while at < len(text):
        match = _next_token(text, at, words)
        if match.lastgroup != "skip" or match["open"] is not None:
            place = f"{label} {line + 1}, column {at - line_start + 1}"
            words.append(_Word(match[0], line, place, bool(match["word"]), secret[line]))
        if "\n" in match[0]:
            line, line_start = line + match[0].count("\n"), at + match[0].rindex("\n") + 1
        at = match.end()
        if _ends_a_command(match):
            if words[0].text != ";":
                yield words
            words = []
    if words:
        yield words


def _next_token(text: str, at: int, words: list[_Word]) -> re.Match[str]:
    after_condition = words and words[-1].text.upper() in ("CONDITION", "SEARCH_COND")
    match = (after_condition and _CONDITION.match(text, at)) or _TOKEN.match(text, at)
    assert match
    return match


def _ends_a_command(token: re.Match[str]) -> bool:
    """A quote that is never closed takes the rest of its line, and the semicolon with it."""
    is_unclosed = token[0].startswith('"') and not token["word"]
    return token[0] == ";" or (is_unclosed and ";" in token[0])


def _as_typed(words: list[_Word]) -> list[list[_Word]]:
    """Input with no semicolon at all was typed at IBM's prompt, where each line is a command."""
    lines = [list(group) for _, group in groupby(words, attrgetter("line"))]
    return [[*line, line[-1]._replace(text=";", readable=True)] for line in lines]


def _commands(sentences: list[list[_Word]], messages: list[Message]) -> Iterator[Command]:
    for words in sentences:
        if words[0].text.upper() == "QUIT" and words[1:2] in ([], words[-1:]):
            return
        if sum(message.rc > 4 for message in messages[-2 * MAX_PROBLEMS :]) >= MAX_PROBLEMS:
            messages.append(msg.TOO_MANY(place=words[0].place))
            return
        if tree := _parse(words, messages):
            yield _command(tree, words, messages)


def _parse(words: list[_Word], messages: list[Message]) -> Tree[Token] | None:
    parser: Any = _grammar().parse_interactive("")
    bad_values: list[Message] = []
    for at, word in enumerate(words):
        token = Token(_terminal(parser, word), word.text, at)
        try:
            parser.feed_token(token)
            token.value = KINDS[token.type](word.text) if token.type in KINDS else word.text
        except UnexpectedToken:
            messages += [*bad_values, _error(words, at, sorted(parser.accepts()))]
            return None
        except ValueError as remedy:
            bad_values.append(_bad_value(words, at, remedy))
            if len(bad_values) == MAX_PROBLEMS:
                break
    if words[-1].text != ";":
        bad_values.append(msg.UNENDED(place=words[0].place))
    messages += bad_values
    return None if bad_values else parser.feed_eof().children[0]


def _terminal(parser: Any, word: _Word) -> str:
    """A word is a keyword where one can stand, and otherwise a value of the kind that can."""
    keyword, choices = _keywords().get(word.text.upper(), ""), parser.choices()
    kinds = KINDS.keys() & choices
    if kinds and (keyword in choices or len(kinds) > 1):
        choices = parser.accepts()  # exact, and slow
        kinds = KINDS.keys() & choices
    is_value = kinds and word.readable and keyword not in choices and word.text not in _MARKS
    return kinds.pop() if is_value else keyword


def _bad_value(words: list[_Word], at: int, remedy: ValueError) -> Message:
    word = words[at]
    after = " ".join(before.text.upper() for before in words[max(at - 2, 0) : at] if before.text.isalpha())
    value = "a value" if _hidden(words, at) else f"{after} {word.text[:80]}".strip()
    if value.upper() in REFUSED:
        return msg.REFUSED_FORM(place=word.place, form=value.upper(), reason=REFUSED[value.upper()])
    hint = " It looks like a placeholder." if re.search(r"<[\w-]+>", word.text) else ""
    return msg.BAD_VALUE(place=word.place, value=value, remedy=remedy, hint=hint)


def _hidden(words: list[_Word], at: int) -> bool:
    """A password that is mistyped can turn up as any later word of its command or line."""
    start = [word.text.upper() for word in words[: min(at, 6)]]
    if start[:2] == ["SET", "SERVER"] and start[4:] in ([], ["DB"], ["DBALIAS"]):
        return False
    return any(word.secret for word in words[: at + 1])


def _error(words: list[_Word], at: int, expected: Sequence[str]) -> Message:
    word, hidden = words[at], _hidden(words, at)
    if word.text.startswith("<") and len(word.text) > 1:
        return msg.PLACEHOLDER(place=word.place, word="this" if hidden else word.text[:80])
    if not word.readable:
        return msg.BAD_CHARACTER(place=word.place, problem=_unreadable(word, hidden))
    if form := refusal([w.text.upper() for w in words], at):
        return msg.REFUSED_FORM(place=word.place, form=form, reason=REFUSED[form])
    marks = {_keywords()[mark]: f"'{mark}'" for mark in _MARKS}
    keywords = [name for name in expected if name not in KINDS and name not in marks]
    others = [marks.get(name, "a value") for name in expected if name not in keywords]
    return msg.SYNTAX(
        place=word.place,
        word="this word" if hidden or "\n" in word.text else word.text[:80],
        hint=nearest(word.text.upper(), keywords),
        expected=some([*others, *keywords], 12),
    )


def _unreadable(word: _Word, hidden: bool) -> str:
    unclosed = {'"': "this quote is not closed on its line", "/": "this comment is never closed"}
    unclosed |= {} if hidden else {"'": "a name or a pattern takes double quotes, not single ones"}
    character = "this character" if hidden and word.text.isascii() else f"the character U+{ord(word.text[0]):04X}"
    return unclosed.get(word.text[0], f"{character} can stand only between straight double quotes")


def _clauses(tree: Tree[Token], words: list[_Word], messages: list[Message]) -> dict[str, list[Command]]:
    clauses: dict[str, list[Command]] = {}
    seen: dict[str, Command] = {}
    for clause in [_command(child, words, messages) for child in tree.children if isinstance(child, Tree)]:
        clauses.setdefault(clause.kind, []).append(clause)
        earlier = seen.setdefault(_SAME_CLAUSE.get(clause.kind, clause.kind), clause)
        if earlier is not clause and clause.kind not in _REPEATABLE:
            messages.append(msg.TWICE(place=clause.place, clause=clause.words, earlier=earlier.words))
    if "replace" in clauses and "to_load_type" not in clauses:  # the two are stored as one number
        reason = "give LOAD TYPE with it"
        messages.append(msg.REFUSED_FORM(place=seen["replace"].place, form="EXIST DATA REPLACE alone", reason=reason))
    return clauses


def _command(tree: Tree[Token], words: list[_Word], messages: list[Message]) -> Command:
    first = next(tree.scan_values(lambda token: True))
    tokens = [child for child in tree.children if isinstance(child, Token)]
    command = Command(
        str(tree.data),
        words[first.start_pos or 0].place,
        " ".join(token.type for token in tokens if token.type not in KINDS and token.value not in _MARKS),
        tuple(token.value for token in tokens if token.type in KINDS),
        _clauses(tree, words, messages),
    )
    _warn(command, words[tokens[-1].start_pos or 0].text if tokens else "", messages)
    return command._replace(kind="map") if command.kind == "bare_map" else command


def _warn(command: Command, last_word: str, messages: list[Message]) -> None:
    """Of what is taken only because scripts in the wild have it."""
    if spelling := {"OKSQLSTATE": "OKSQLSTATES", "USING": "USING REPLQMAP"}.get(command.words):
        messages.append(msg.LOOSE_SPELLING(place=command.place, given=command.words, meant=spelling))
    if command.kind == "to_error_action" and last_word.strip('"').upper() == "I":
        messages.append(msg.ERROR_ACTION_I(place=command.place))
    if command.kind == "to_oksqlstates" and re.fullmatch(IDLE_SQLSTATE, command.values[0]):
        messages.append(msg.NO_SQLSTATE(place=command.place, value=command.values[0]))

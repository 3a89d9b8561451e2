"""A job as the system would run it: symbols replaced, PROCs expanded and overrides applied."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from asnutil.messages import jcl as msg
from asnutil.zos import jcl, step_conditions
from asnutil.zos.jcl import MAX_STATEMENTS, JclStatement
from asnutil.zos.step_conditions import Codes, Test

MAX_STEPS, MAX_NESTING, MAX_SYMBOL = 255, 15, 255
EXEC_KEYWORDS = (
    *("ABDISPCC", "ACCT", "ADDRSPC", "CCSID", "COND", "DYNAMNBR", "MEMLIMIT", "PARM", "PARMDD", "PERFORM", "RD"),
    *("REGION", "REGIONX", "RLSTMOUT", "TIME", "TVSAMCOM", "TVSMSG"),
)
_MAY_HOLD_UNSET_SYMBOLS = ("JOB", "DD", "OUTPUT")
SYMBOL = re.compile(rf"&&|&({jcl.NAME})\.?")
_SOURCES = ("", "DSN", "SYSOUT", "PATH")  # an override that gives one of these cancels the others

Member = Callable[[Sequence[str], str], Sequence[str] | None]  # the cards of a member of the first library that has it


class Dd(NamedTuple):
    parameters: dict[str, str]
    data: Sequence[str] | None


class JobStep(NamedTuple):
    place: str
    name: str
    procstep: str
    parameters: dict[str, str]  # as written, with symbols replaced
    dds: dict[str, list[Dd]]  # more than one is a concatenation
    tests: dict[str, Test]  # by where each comes from; the step runs if all hold

    @property
    def label(self) -> str:
        return ".".join(filter(None, (self.name, self.procstep))) or self.parameters["PGM"]


class Stream(NamedTuple):
    name: str
    steps: list[JobStep]


def read_job(lines: Sequence[str], member: Member, user: str) -> Stream:
    reader = _Reader(member, user)
    reader.read(jcl.statements(lines), "", _Scope("", ChainMap(reader.symbols), 0))
    with _at(f"Line {len(lines) or 1}"):
        if reader.ifs:
            raise ValueError("an IF has no ENDIF")
        if not reader.steps:
            raise ValueError("the job has no EXEC statement")
    return Stream(reader.name, reader.steps)


def replaced(text: str, symbols: Mapping[str, str]) -> str:
    """A symbol that is not defined stays as text."""
    return SYMBOL.sub(lambda symbol: symbols.get(symbol[1], symbol[0]), text)


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as problem:
        raise msg.JCL_ERROR.error(place=place, problem=problem) from None


class _Scope(NamedTuple):
    caller: str  # in a PROC, the name of the step that calls it
    symbols: ChainMap[str, str]
    depth: int


class _OpenIf(NamedTuple):
    test: Test
    steps_before: int
    in_then: bool


class _Reader:
    def __init__(self, member: Member, user: str) -> None:
        self.name = "NONAME"
        self.steps: list[JobStep] = []
        self.symbols = {"SYSUID": user}
        self.ifs: list[_OpenIf] = []
        self._member = member
        self._libraries: list[str] = []
        self._procs: dict[str, list[JclStatement]] = {}
        self._exports: set[str] = set()
        self._exported = dict(self.symbols)
        self._job_tests: dict[str, Test] = {}
        self._count = 0
        # Where a DD statement goes: the steps of the last EXEC, the one last named, and the place in a concatenation.
        self._open: list[JobStep] = []
        self._step: JobStep | None = None
        self._dd, self._position = "", 0
        self._given: set[tuple[str, str]] = set()
        self._in_duplicate = False

    def read(self, statements: Sequence[JclStatement], origin: str, scope: _Scope) -> None:
        remaining = iter(statements)
        for statement in remaining:
            place = statement.place(origin)
            with _at(place):
                self._count += 1
                if scope.depth > MAX_NESTING or len(self.ifs) > MAX_NESTING:
                    raise ValueError(f"PROCs, INCLUDEs or IFs are nested more than {MAX_NESTING} deep")
                if self._count > MAX_STATEMENTS:
                    raise ValueError(f"the job has more than {MAX_STATEMENTS} statements")
                if statement.operation == "PROC":
                    self._define(statement, remaining)
                elif statement.operation:
                    self._statement(statement, place, scope)
                elif any(later.operation for later in remaining):
                    raise ValueError("this empty statement ends the job, so JES would drop the statements after it")

    def _define(self, head: JclStatement, remaining: Iterator[JclStatement]) -> None:
        body = self._procs[head.name] = [head]
        for statement in remaining:
            if statement.operation == "PEND":
                return
            body.append(statement)
        raise ValueError("the PROC has no PEND")

    def _statement(self, statement: JclStatement, place: str, scope: _Scope) -> None:
        if statement.operation in ("IF", "ELSE", "ENDIF"):
            self._branch(statement, scope)
            return
        strict = statement.operation not in _MAY_HOLD_UNSET_SYMBOLS
        given = _parameters(statement.operands, scope.symbols, strict)
        match statement.operation:
            case "JOB":
                self._job(statement.name, given)
            case "EXEC":
                self._exec(statement.name, given, place, scope)
            case "DD":
                self._add_dd(statement, given)
            case "SET":
                self._set(_symbols(given), scope)
            case "EXPORT":
                self._exports.update(jcl.items(given.get("SYMLIST", "")))
            case "JCLLIB":
                self._libraries = [jcl.unquoted(name) for name in jcl.items(given.get("ORDER", ""))]
            case "INCLUDE":
                name = given.get("MEMBER", "")
                self.read(self._fetch(name, place), f"{place}: {name}", scope._replace(depth=scope.depth + 1))
            case "PEND":
                raise ValueError("PEND has no PROC")
            case "COMMAND" | "XMIT":
                raise ValueError("a sandbox takes no operator command, and sends no job to another node")

    def _set(self, symbols: Mapping[str, str], scope: _Scope) -> None:
        for name, value in symbols.items():
            innermost = next((held for held in scope.symbols.maps if name in held), self.symbols)
            innermost[name] = value
        self._export(symbols)

    def _export(self, symbols: Mapping[str, str]) -> None:
        self._exported |= {name: value for name, value in symbols.items() if self._exports & {name, "*"}}

    def _job(self, name: str, given: dict[str, str]) -> None:
        if self._count > 1:
            raise ValueError("a JOB statement must come first; submit one job at a time")
        for keyword in given.keys() & {"RESTART", "TYPRUN"}:
            raise ValueError(f"a sandbox does not take {keyword}=")
        self.name = name
        if "COND" in given:
            self._job_tests["JOB"] = step_conditions.cond(given["COND"], self._finder(""))

    def _branch(self, statement: JclStatement, scope: _Scope) -> None:
        self._open, self._step = [], None
        if statement.operation == "IF":
            test = step_conditions.expression(replaced(statement.operands, scope.symbols), self._finder(scope.caller))
            self.ifs.append(_OpenIf(test, len(self.steps), in_then=True))
        elif not self.ifs or (statement.operation == "ELSE" and not self.ifs[-1].in_then):
            raise ValueError(f"{statement.operation} has no IF")
        elif statement.operation == "ELSE":
            self.ifs[-1] = self.ifs[-1]._replace(in_then=False)
        else:
            self.ifs.pop()

    def _finder(self, caller: str, before: int | None = None) -> step_conditions.Find:
        def find(reference: str) -> int:
            name, _, procstep = reference.partition(".")
            earlier = [(step.name, step.procstep) for step in self.steps[:before]]
            for meant in ([] if procstep or not caller else [(caller, name)]) + [(name, procstep)]:
                if meant in earlier:
                    return earlier.index(meant)
            hint = next(
                (f"; it calls a PROC, so write {name}.{inner}" for s, inner in earlier if s == name and inner), ""
            )
            raise ValueError(f"{reference} is no earlier step that runs a program{hint}")

        return find

    def _exec(self, name: str, given: dict[str, str], place: str, scope: _Scope) -> None:
        first, proc = len(self.steps), given.pop("", "") or given.pop("PROC", "")
        if proc and "PGM" in given:
            raise ValueError(f"EXEC has {proc} as well as PGM")
        if proc:
            self._call(name, proc, given, place, scope)
        else:
            for keyword in given.keys() - {"PGM", *EXEC_KEYWORDS}:
                raise ValueError(f"{keyword} is no keyword of EXEC")
            if not given.get("PGM"):
                raise ValueError("EXEC names no program and no PROC")
            if first == MAX_STEPS:
                raise ValueError(f"the job has more than {MAX_STEPS} steps")
            ifs = list(self.ifs)

            def branch_taken(codes: Codes) -> bool:
                return all(each.test(codes[: each.steps_before]) == each.in_then for each in ifs)

            names = (scope.caller, name) if scope.caller else (name, "")
            self.steps.append(
                JobStep(place, *names, {"PGM": given["PGM"]}, {}, {"IF": branch_taken, **self._job_tests})
            )
        self._open, self._given, self._dd = self.steps[first:], set(), ""
        self._step = self._open[0] if self._open else None
        self._override(given, first, scope)

    def _override(self, given: dict[str, str], first: int, scope: _Scope) -> None:
        for written, value in given.items():
            keyword, _, procstep = written.partition(".")
            if procstep:
                self._procstep(procstep)
                if keyword not in EXEC_KEYWORDS:
                    raise ValueError(f"{keyword} is no keyword of EXEC")
            for number, step in enumerate(self._open):
                if procstep not in ("", step.procstep):
                    continue
                if keyword == "COND":
                    step.tests["COND"] = step_conditions.cond(value, self._finder(scope.caller, first + number))
                elif keyword in ("PARM", "PARMDD"):
                    _check_parm(given, value)
                    step.parameters.update(PARM="", PARMDD="")
                    if procstep or not number:  # without a step's name it goes to the first, and clears the others
                        step.parameters[keyword] = value

    def _call(self, name: str, proc: str, given: dict[str, str], place: str, scope: _Scope) -> None:
        statements = self._procs.get(proc) or [s for s in self._fetch(proc, place) if s.operation != "PEND"]
        has_head = bool(statements) and statements[0].operation == "PROC"
        own = _symbols({name: v for name, v in given.items() if name.partition(".")[0] not in EXEC_KEYWORDS})
        for symbol in own.keys() - _used_symbols(statements):
            raise ValueError(f"the PROC {proc} has no symbol {symbol}")
        defaults = _symbols(_parameters(statements[0].operands, scope.symbols, strict=True)) if has_head else {}
        self._export(defaults | own)
        inner = _Scope(name or proc, scope.symbols.new_child(defaults | own), scope.depth + 1)
        self.read(statements[1:] if has_head else statements, f"{place}: {proc}", inner)

    def _fetch(self, name: str, place: str) -> list[JclStatement]:
        cards = self._member(self._libraries, name) if re.fullmatch(jcl.NAME, name) else None
        if cards is None:
            raise ValueError(f"{name} is no in-stream PROC and no member of a JCLLIB library")
        return jcl.statements(cards, f"{place}: {name}")

    def _procstep(self, name: str) -> JobStep:
        for step in self._open:
            if step.procstep == name:
                return step
        raise ValueError(f"the PROC has no step {name}")

    def _add_dd(self, statement: JclStatement, given: dict[str, str]) -> None:
        procstep, _, name = statement.name.rpartition(".")
        if not self.steps and "JOBLIB" in (name, name or self._dd):
            self._dd = "JOBLIB"
            return
        self._step = self._procstep(procstep) if procstep else self._step
        if not self._step or not (name or self._dd):
            what = "data" if statement.implied else "DD"
            raise ValueError(f"this {what} belongs to no step; a JCL statement starts with // in column 1")
        if name:
            self._start_dd(self._step, name, statement)
        else:
            self._position += 1
        if not self._in_duplicate:
            self._merge_dd(self._step, given, statement.data)

    def _start_dd(self, step: JobStep, name: str, statement: JclStatement) -> None:
        """z/OS uses the first DD of a name. Input in a second one would be lost without a word."""
        self._in_duplicate = (step.procstep, name) in self._given
        if self._in_duplicate and (name == "SYSIN" or statement.data):
            raise ValueError(f"the step has a second {name}, which z/OS ignores; a //* or /* line ends in-stream data")
        self._given.add((step.procstep, name))
        self._dd, self._position = name, 0

    def _merge_dd(self, step: JobStep, given: dict[str, str], data: Sequence[str] | None) -> None:
        """With the PROC's DD at the same place, if there is one."""
        if "DSNAME" in given:
            given["DSN"] = given.pop("DSNAME")
        if data and "SYMBOLS" in given:
            data = [replaced(record, self._exported) for record in data]
        dds = step.dds.setdefault(self._dd, [])
        earlier = dds[self._position] if self._position < len(dds) else Dd({}, None)
        if given.keys().isdisjoint(_SOURCES):
            dd = Dd(earlier.parameters | given, earlier.data)
        else:
            kept = {keyword: value for keyword, value in earlier.parameters.items() if keyword not in _SOURCES}
            dd = Dd(kept | given, data)
        dds[self._position : self._position + 1] = [dd]


def _check_parm(given: Mapping[str, str], value: str) -> None:
    if "PARM" in given and "PARMDD" in given:
        raise ValueError("PARM and PARMDD exclude each other")
    length = len(jcl.parm_text(value))
    if length > jcl.MAX_PARM:
        raise ValueError(
            f"the PARM has {length} characters, counting the blanks up to column "
            f"{jcl.LAST_COLUMN}, and z/OS takes {jcl.MAX_PARM}; move some to SYSIN"
        )


def _used_symbols(statements: Sequence[JclStatement]) -> set[str]:
    texts = (text for statement in statements for text in (statement.operands, *(statement.data or ())))
    return {name for text in texts for name in SYMBOL.findall(text)}


def _parameters(operands: str, symbols: Mapping[str, str], strict: bool) -> dict[str, str]:
    """Between apostrophes, only some keywords have their symbols replaced."""
    parts = []
    for part in jcl.split(operands):
        inside = re.match(r"(PARM|ACCT|PATH|AMP|SUBSYS)[=.]", part)
        for piece in re.findall(r"'[^']*'|[^']+", part):
            parts.append(replaced(piece, symbols) if inside or piece[0] != "'" else piece)
            for unknown in filter(None, SYMBOL.findall(parts[-1]) if strict and piece[0] != "'" else ()):
                raise ValueError(f"the symbol &{unknown} is not defined")
        parts.append(",")
    return jcl.parameters("".join(parts[:-1]))


def _symbols(given: Mapping[str, str]) -> dict[str, str]:
    for name, value in given.items():
        if not re.fullmatch(jcl.NAME, name) or len(value) > MAX_SYMBOL:
            raise ValueError(f"a symbol has a name of 1 to 8 characters, and a value of up to {MAX_SYMBOL}")
    return {name: jcl.unquoted(value) for name, value in given.items()}

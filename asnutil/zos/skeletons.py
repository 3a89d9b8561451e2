"""Jobs from the skeletons in jcl/. Each NAME.jcl is a TOML description in a Jinja comment, then its steps."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from asnutil.messages import jcl as msg
from asnutil.messages import nearest
from asnutil.zos import writer
from asnutil.zos.jcl import LAST_COLUMN
from asnutil.zos.names import DEFAULT_CODEPAGE, check_name
from asnutil.zos.parm import one_value

FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "jcl")
INDEX = "ASNINDEX"
_SOURCE = re.compile(r"\{#\n(.*?)^#\}\n(.*)", re.S | re.M)
_IBM_PLACEHOLDERS = ("DSN", "CSH", "ASH", "HLQ", "CAPSCHEMA", "APPSCHEMA")


class Key(NamedTuple):
    help: str
    default: str | None = None  # with none, the sample has the placeholder !NAME
    demo: str = ""  # a placeholder's value on the demo site
    form: str = ".+"  # a regular expression, or "data set"


class Skeleton(NamedTuple):
    name: str
    purpose: str
    notes: str
    keys: dict[str, Key]
    parameters: dict[str, str]
    codes: dict[str, str]
    demo: dict[str, Any]  # how the job runs on the demo site: see docs/jcl.md
    body: str


def source(file: str) -> str:
    with open(os.path.join(FOLDER, file), encoding="ascii") as text:
        return text.read()


def common_default(key: str) -> str:
    """For a job that is written with no skeleton."""
    return str(tomllib.loads(source("common.toml"))["keys"][key]["default"])


def names() -> list[str]:
    return sorted(file.removesuffix(".jcl") for file in os.listdir(FOLDER) if file.endswith(".jcl"))


@cache
def skeleton(name: str) -> Skeleton:
    from jinja2 import Environment, meta

    parts = _SOURCE.fullmatch(source(f"{name}.jcl"))
    assert parts, f"{name}.jcl does not start with its description"
    head, body, common = tomllib.loads(parts[1]), parts[2], tomllib.loads(source("common.toml"))
    used = meta.find_undeclared_variables(Environment().parse(body))
    own = head.get("keys", {})
    keys = {
        key: Key(**common["keys"].get(key, {}) | own.get(key, {}))
        for key in common["keys"] | own
        if key in used or key in ("LIB", "JOBCARD")
    }
    codes = dict(sorted((common["codes"] | head["codes"]).items(), key=lambda code: int(code[0])))
    return Skeleton(name, head["purpose"], head.get("notes", ""), keys, head["parameters"], codes, head["demo"], body)


def placeholders(lines: Sequence[str]) -> list[str]:
    """Those that a job still holds outside its comments, each with the first line that has it."""
    suspects = [(n, line) for n, line in enumerate(lines, 1) if "!" in line and not line.startswith("//*")]
    if not suspects:
        return []
    pattern = _placeholder_pattern()
    found: dict[str, int] = {}
    for number, line in suspects:
        for name in pattern.findall(line):
            found.setdefault(name, number)
    return [f"{name} (line {number})" for name, number in found.items()]


def _placeholder_pattern() -> re.Pattern[str]:
    known = set(_IBM_PLACEHOLDERS)
    for name in names():
        known.update(key for key, meant in skeleton(name).keys.items() if meant.default is None)
    return re.compile(rf"(?<!!)!(?:{'|'.join(known)})X?\b|\bDSN\w*!!\w*")


def render(name: str, given: Mapping[str, str], codepage: int = DEFAULT_CODEPAGE) -> list[str]:
    """The job. A key with no value and no default stays a placeholder."""
    import jinja2

    job = skeleton(name)
    try:
        values = {key: f"!{key}" if meant.default is None else meant.default for key, meant in job.keys.items()}
        values |= {key: _checked(job, key, value, codepage) for key, value in given.items()}
        template = jinja2.Template(job.body, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
        cards = [
            *writer.statement(name, "JOB", values["JOBCARD"]),
            *_header(job, given),
            *writer.statement("", "JCLLIB", f"ORDER={values['LIB']}.PROCLIB"),
            *template.render(values | _Steps(codepage).functions()).splitlines(),
        ]
        for card in cards:
            if len(card) > LAST_COLUMN:
                raise ValueError(f"the line {card[:40]}... passes column {LAST_COLUMN}")
    except ValueError as reason:
        raise msg.CANNOT_WRITE_JCL.error(member=name, reason=reason) from None
    return cards


def samples(given: Mapping[str, str], codepage: int = DEFAULT_CODEPAGE) -> dict[str, list[str]]:
    """Every member of the sample library, with its index."""
    jobs = [skeleton(name) for name in names()]
    index = writer.comment("The sample jobs of asnutil. The header of each says what to change.") + writer.comment("")
    for job in jobs:
        index += writer.comment(job.purpose, job.name, 10)
    members = {job.name: render(job.name, {k: given[k] for k in given if k in job.keys}, codepage) for job in jobs}
    return {**members, INDEX: index}


def _checked(job: Skeleton, key: str, value: str, codepage: int) -> str:
    if key not in job.keys:
        raise ValueError(f"it has no key {key[:80]}.{nearest(key, job.keys)} Its keys are {', '.join(job.keys)}")
    form = job.keys[key].form
    if form != Key._field_defaults["form"]:
        value = "".join(p if p[0] in "'\"" else _upper(p) for p in re.findall(r"'[^']*'|\"[^\"]*\"|.", value, re.S))
    if form == "data set":
        _data_set(value, codepage)
    elif not value.isprintable() or not re.fullmatch(form, value):
        raise ValueError(f"{key}={value[:80]!r} is not valid: give {job.keys[key].help}")
    return value


def _upper(character: str) -> str:
    return character.upper() if character.isascii() else character  # some national characters are small letters


def _data_set(name: str, codepage: int) -> str:
    try:
        check_name(re.sub(r"!\w+", "X", name), codepage)
    except ValueError as reason:
        raise ValueError(f"{name[:80]!r} is no data set name: {reason}") from None
    return name


def _header(job: Skeleton, given: Mapping[str, str]) -> list[str]:
    change, check = {}, {}
    for key, meant in job.keys.items():
        if key in given:
            continue
        if meant.default is None:
            change[f"!{key}"] = meant.help
        elif meant.default and meant.form == "data set":
            check[meant.default] = meant.help
    rule = "//" + "*" * (LAST_COLUMN - 2)
    cards = [rule, *writer.comment(f"{job.name}: {job.purpose}")]
    for paragraph in filter(None, job.notes.split("\n\n")):
        cards += ["//*", *writer.comment(" ".join(paragraph.split()))]
    if change:
        cards += _section("Change the JOB statement, and every", change)
    else:
        cards += ["//*", *writer.comment("Change the JOB statement.")]
    cards += _section("Check these names", check)
    cards += _section("Parameters", job.parameters)
    cards += _section("Return codes", job.codes)
    stopped = " with its engines stopped," if job.demo.get("stopped") else ""
    demo = f"On the site that asnutil demo builds,{stopped} it ends with {job.demo['code']}."
    return [*cards, "//*", *writer.comment(demo), rule]


def _section(title: str, meanings: Mapping[str, str]) -> list[str]:
    """A table in the header. A word that is too long for its column gets a line of its own."""
    if not meanings:
        return []
    cards = ["//*", *writer.comment(f"{title}:")]
    indent = min(max(map(len, meanings)), 22) + 4
    for word, meaning in meanings.items():
        if len(word) + 4 > indent:
            cards += writer.comment(word, "", 2) + writer.comment(meaning, "", indent)
        else:
            cards += writer.comment(meaning, f"  {word}", indent)
    return cards


def _each_schema(sides: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str, str]]:
    """Each side with each schema of its list, and how that one's step names end: CAP, or CAP1, CAP2 and so on."""
    for side, listed in sides:
        schemas = dict.fromkeys(re.findall(r'(?:"[^"]*"|[^",])+', listed))
        for number, schema in enumerate(schemas, 1):
            yield side, schema, side[1:] + (str(number) if len(schemas) > 1 else "")


class _Steps:
    """What a skeleton calls."""

    def __init__(self, codepage: int) -> None:
        self._codepage = codepage

    def functions(self) -> dict[str, Callable[..., object]]:
        return {"step": self.step, "dsntep2": self.dsntep2, "script": self.script, "each_schema": _each_schema}

    def step(
        self,
        name: str,
        program: str,
        words: str = "",
        cond: str = "",
        sysin: str = "",
        caller: Callable[[], str] | None = None,
        **parameters: object,
    ) -> str:
        """Parameters go in SYSIN, where a longer value breaks no continuation, unless a script is there."""
        given = [f"{keyword}={one_value(str(value))}" for keyword, value in parameters.items() if str(value)]
        has_script = bool(sysin or caller)
        parm, inside = _parm_and_sysin(f"{program} {words}".rstrip(), given, 0 if has_script else LAST_COLUMN)
        cards = writer.call(name, parm, *([f"COND={cond}"] if cond else []))
        if sysin:
            cards += writer.statement("SYSIN", "DD", "DISP=SHR", f"DSN={_data_set(sysin, self._codepage)}")
        elif caller or inside:
            cards += writer.data("SYSIN", caller().splitlines() if caller else inside)
        return "\n".join(cards)

    def dsntep2(self, name: str, subsystem: str, script: str, load: str, runlib: str, plan: str, cond: str) -> str:
        commands = [
            f"ALLOC FILE(SYSIN) SHR REUSE -\n  DATASET('{_data_set(script, self._codepage)}')",
            f"DSN SYSTEM({subsystem})",
            f"RUN PROGRAM(DSNTEP2) PLAN({plan}) -\n  LIB('{runlib}')",
            "END",
        ]
        cards = [
            *writer.comment("The script is allocated here and not by a DD, because JES would hold it from the start."),
            *writer.statement(name, "EXEC", "PGM=IKJEFT1B", "DYNAMNBR=20", f"COND={cond}"),
            *writer.statement("STEPLIB", "DD", "DISP=SHR", f"DSN={load}"),
            *writer.statement("SYSTSPRT", "DD", "SYSOUT=*"),
            *writer.statement("SYSPRINT", "DD", "SYSOUT=*"),
            *writer.data("SYSTSIN", "\n".join(commands).split("\n")),
        ]
        return "\n".join(cards)

    def script(self, hlq: str, db: str, schema: str, *qualifiers: str, instead: str = "") -> str:
        """A name for SQLOUT=: the usual one, but without a schema that z/OS would reject in it."""
        try:
            return _data_set(".".join([hlq, db, schema, *qualifiers, "SQL"]), self._codepage)
        except ValueError:
            return _data_set(".".join(filter(None, [hlq, db, instead, *qualifiers, "SQL"])), self._codepage)


def _parm_and_sysin(start: str, parameters: Sequence[str], room: int) -> tuple[str, list[str]]:
    """Those that are longer than the room on a card of SYSIN go in the PARM."""
    too_long = [parameter for parameter in parameters if len(parameter) > room]
    return " ".join([start, *too_long]), [parameter for parameter in parameters if len(parameter) <= room]

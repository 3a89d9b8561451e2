"""COND and IF, as tests of the codes that earlier steps gave. ValueError for what z/OS would reject."""

import operator
import re
from collections.abc import Callable, Sequence

from asnutil.zos.jcl import items

Codes = Sequence[int | None]  # one for each earlier step; None if it did not run
Test = Callable[[Codes], bool]
Find = Callable[[str], int]  # a step's place in Codes

MAX_EXPRESSION = 200
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    word: compare
    for words, compare in (
        ("GT >", operator.gt),
        ("GE >= NL ^<", operator.ge),
        ("EQ =", operator.eq),
        ("LT <", operator.lt),
        ("LE <= NG ^>", operator.le),
        ("NE ^=", operator.ne),
    )
    for word in words.split()
}


def cond(value: str, find: Find) -> Test:
    """Whether a step with this COND runs. There are no abends here, so EVEN adds nothing and ONLY never runs."""
    given = items(value)
    tests = [given] if given and given[0].isdigit() else [items(part) for part in given if part not in ("", "EVEN")]
    skips = [(lambda codes: True) if test == ["ONLY"] else _skips(test, find) for test in tests]
    return lambda codes: not any(skip(codes) for skip in skips)


def _skips(test: Sequence[str], find: Find) -> Test:
    if len(test) not in (2, 3) or test[1] not in ("GT", "GE", "EQ", "LT", "LE", "NE"):
        raise ValueError("COND takes (code,operator) or (code,operator,step)")
    code, compare = _code(test[0]), _COMPARISONS[test[1]]
    steps = slice(find(test[2]), find(test[2]) + 1) if test[2:] else slice(None)
    return lambda codes: any(rc is not None and compare(code, rc) for rc in codes[steps])


def _code(word: str) -> int:
    if not re.fullmatch("[0-9]{1,4}", word) or int(word) > 4095:
        raise ValueError(f"{word or 'nothing'} is no return code from 0 to 4095")
    return int(word)


def expression(text: str, find: Find) -> Test:
    """What stands between IF and THEN."""
    words = re.findall(r"[\w@#$.]+|[\^<>]=|\^[<>]|\S", text.replace("\xac", "^"))  # the not sign, or its stand-in
    if len(words) > MAX_EXPRESSION:
        raise ValueError(f"the IF has more than {MAX_EXPRESSION} terms")
    stack = ["", *reversed(words)]
    test = _joined(stack, find)
    if stack != [""]:
        raise ValueError(f"the IF cannot be read at {stack[-1]}")
    return test


def _next(stack: list[str]) -> str:
    return stack.pop() if stack[-1] else ""


def _joined(stack: list[str], find: Find) -> Test:
    """AND and OR rank alike in JCL, and go from left to right."""
    test = _term(stack, find)
    while stack[-1] in ("AND", "&", "OR", "|"):
        test = _pair(all if stack.pop() in ("AND", "&") else any, test, _term(stack, find))
    return test


def _pair(join: Callable[[list[bool]], bool], left: Test, right: Test) -> Test:
    return lambda codes: join([left(codes), right(codes)])


def _term(stack: list[str], find: Find) -> Test:
    word = _next(stack)
    if word in ("NOT", "^"):
        inner = _term(stack, find)
        return lambda codes: not inner(codes)
    if word == "(":
        inner = _joined(stack, find)
        if _next(stack) != ")":
            raise ValueError("the parentheses of the IF do not pair")
        return inner
    comparison = _next(stack) if stack[-1] in _COMPARISONS else ""
    value = _next(stack) if comparison else "TRUE"
    return _relation(word, comparison, value, find)


def _relation(subject: str, comparison: str, value: str, find: Find) -> Test:
    if subject.isdigit() and comparison:  # a symbol's value
        holds = _COMPARISONS[comparison](_code(subject), _code(value))
        return lambda codes: holds
    step, _, keyword = subject.rpartition(".")
    at = find(step) if step else None
    if keyword == "RC" and comparison:
        return _code_test(at, _COMPARISONS[comparison], _code(value))
    if comparison in ("", "=", "EQ") and (test := _state_test(at, keyword, value)):
        return test
    raise ValueError(f"the IF cannot be read at {subject or 'its end'}")


def _code_test(at: int | None, compare: Callable[[int, int], bool], code: int) -> Test:
    """Of one step, or else of the highest code so far."""
    if at is None:
        return lambda codes: compare(max(filter(None, codes), default=0), code)
    return lambda codes: (rc := codes[at]) is not None and compare(rc, code)


def _state_test(at: int | None, keyword: str, value: str) -> Test | None:
    is_truth = value in ("TRUE", "FALSE")
    if keyword == "RUN" and at is not None and is_truth:
        return lambda codes: (codes[at] is not None) == (value == "TRUE")
    if keyword == "ABENDCC" or (keyword == "ABEND" and is_truth):  # no step abends here
        return lambda codes: value == "FALSE" and (at is None or codes[at] is not None)
    return None

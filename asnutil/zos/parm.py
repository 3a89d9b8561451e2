"""How a parameter's value is quoted, in PARM, in SYSIN and on a command line."""

import re

QUOTED = re.compile(r'"([^"]*+(?:""[^"]*+)*+)"')
VALUE = r'(?:"[^"]*+"|[^\s"])++'  # as typed: blanks stand only between quotes


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def one_value(typed: str) -> str:
    """What a user typed, in quotes if it would not be read as one value."""
    return typed if re.fullmatch(VALUE, typed) else quoted(typed)


def parameter(name: str, value: object) -> str:
    """What a user must type to give exactly this value."""
    text = str(value)
    return f"{name}={text if re.fullmatch('[-A-Z0-9_.]+', text) else quoted(text)}"

"""Runs the `sh` blocks of each page in docs/runbooks/, in order, in a scratch directory.

- A command must end with 0, or with what its first line says: `# code 4`.
- asnutil and its programs run in this process, for speed. They may have `$NAME`, `$(command)`, `> file`, and standard
  input from a here-document or from `echo "..." |`. Anything else, such as `cat > file` or `for ... done`, goes to sh.
- `asnutil demo` runs once. Each page that starts with it gets a copy of its site.
- `export NAME=value` and `cd` last. `~` is the scratch directory, and ASNUTIL_SANDBOX starts as `~/sandbox`.
- A block of any other language is only shown.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from asnutil import cli
from asnutil.site import Site

PAGES = sorted((Path(__file__).parents[1] / "docs/runbooks").glob("*.md"))
BLOCK = re.compile(r"^ *```sh\n(.*?)^ *```$", re.M | re.S)
HERE_DOCUMENT = re.compile(r"<<'?(\w+)'?")
OURS = re.compile(r"""(?:echo (?P<echo>"[^"]*"|'[^']*') \| )?(?P<words>asn\w+( .*)?)""", re.S)


class Command(NamedTuple):
    line: str
    rest: list[str]  # of a here-document or a loop, with the line that ends it

    @property
    def code(self):
        said = re.search(r"#.*\bcode (\d+)", self.line)
        return int(said[1]) if said else 0


def commands(page):
    for block in BLOCK.findall(page):
        indent = len(block) - len(block.lstrip(" "))
        lines = iter(line[indent:] for line in block.splitlines())
        for line in lines:
            while line.endswith("\\"):
                line = line[:-1] + next(lines)
            if line.strip() and not line.startswith("#"):
                yield Command(line, _rest(line, lines))


def _rest(line, lines):
    document = HERE_DOCUMENT.search(line)
    is_open_loop = line.startswith(("for ", "while ")) and not re.search(r"\bdone\b", line)
    end = "done" if is_open_loop else document and document[1]
    rest = []
    while end and not (rest and rest[-1].split(" ")[0] == end):
        rest.append(next(lines))
    return rest


def _words(text):
    text = re.sub(r"\$\((.*?)\)", lambda inner: subprocess.check_output(inner[1], shell=True, text=True), text)
    return [os.path.expandvars(re.sub(r"(^|=)~(?=/|$)", r"\1$HOME", word)) for word in shlex.split(text, comments=True)]


def run(command, patch):
    """Its code and its output."""
    assert os.environ.get("ASNUTIL_SANDBOX"), "a runbook is tested only in a sandbox"
    if command.line.startswith("export "):
        for setting in _words(command.line)[1:]:
            patch.setenv(*setting.split("=", 1))
    elif command.line.startswith("cd "):
        patch.chdir(_words(command.line)[1])
    elif ours := OURS.fullmatch(command.line):
        given = _words(ours["echo"]) if ours["echo"] else command.rest[:-1]
        return _in_process(_words(HERE_DOCUMENT.sub("", ours["words"])), "".join(f"{line}\n" for line in given), patch)
    else:
        done = subprocess.run(["sh", "-ec", "\n".join([command.line, *command.rest])], capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr
    return 0, ""


def _in_process(words, standard_input, patch):
    words, file = (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)
    assert not {"|", "&&", "<", ">"} & set(words), "the harness runs one command on a line"
    patch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(standard_input.encode()), encoding="utf-8"))
    out = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with contextlib.redirect_stdout(out):
        code = cli.dispatch(words[1:] if words[0] == "asnutil" else words, Site(dict(os.environ)))
    if file:
        Path(file).write_bytes(out.buffer.getvalue())
    return code, out.buffer.getvalue().decode()


@pytest.fixture(scope="module")
def demo_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with pytest.MonkeyPatch.context() as patch:
        follow("```sh\nasnutil demo\n```", folder, patch)
    return folder / "asnutil-demo"


def follow(page, folder, patch):
    patch.chdir(folder)
    patch.setenv("HOME", str(folder))
    patch.setenv("ASNUTIL_SANDBOX", str(folder / "sandbox"))
    found = list(commands(page))
    assert found, "the page has no sh block"
    for command in found:
        code, output = run(command, patch)
        print(f"$ {command.line}\n{output}")
        assert code == command.code, f"{command.line}\n{output}"


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_each_command_ends_as_its_page_says(page, tmp_path, monkeypatch, request):
    text = page.read_text()
    if re.search(r"^git ", text, re.M) and not shutil.which("git"):
        pytest.skip("needs Git")
    if "```sh\nasnutil demo\n" in text:
        shutil.copytree(request.getfixturevalue("demo_site"), tmp_path / "asnutil-demo")
        text = text.replace("```sh\nasnutil demo\n", "```sh\n")
    follow(text, tmp_path, monkeypatch)


EXAMPLE = """
```sh
export NAME=A
asnutil sandbox create $NAME \\
  --platform luw
for n in 1 2; do
  echo "CREATE TABLE T$n (N INTEGER);"
done > tables.sql
asnsql DB=A --sysin tables.sql
asnsql DB=A --sysin - <<'EOF'
INSERT INTO T2 VALUES (4711);
EOF
echo "SELECT N FROM T2;" | asnsql DB=A --sysin - > rows.txt
grep -q 4711 rows.txt
asnqstat DB=A    # code 8
```
"""


def test_the_harness_runs_each_form_and_notices_another_code(tmp_path, monkeypatch):
    with pytest.raises(AssertionError, match="asnqstat DB=A"):
        follow(EXAMPLE.replace("code 8", "code 4"), tmp_path, monkeypatch)
    assert run(next(commands("```sh\nasnqstat DB=A\n```")), monkeypatch)[0] == 8

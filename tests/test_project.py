import re
import runpy
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest

from asnutil.messages import Entry

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
SOURCES = {path: path.read_bytes() for path in (ROOT / "asnutil").rglob("*.py")}


def test_the_references_are_what_the_code_gives():
    for path, text in runpy.run_path(str(ROOT / "tools/reference.py"))["pages"]().items():
        assert path.read_text() == text, "run make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / (target or page.name)).read_text()
        headings = {
            re.sub(r"[^\w -]", "", line.lstrip("# ").lower()).replace(" ", "-")
            for line in text.splitlines()
            if line[:1] == "#"
        }
        assert not anchor or anchor in headings


def test_source_is_ascii():
    assert [path for path, source in SOURCES.items() if not source.isascii()] == []


def test_every_message_is_used():
    code = b"".join(source for path, source in SOURCES.items() if path.parent.name != "messages")
    words = set(re.findall(r"\w+", code.decode()))
    modules = [import_module(f"asnutil.messages.{path.stem}") for path in (ROOT / "asnutil/messages").glob("[a-z]*.py")]
    entries = {name: entry for module in modules for name, entry in vars(module).items() if isinstance(entry, Entry)}
    launcher = (ROOT / "jcl/ASNUTIL.rexx").read_text()
    assert [name for name, entry in entries.items() if name not in words and entry.id not in launcher] == []


def test_only_the_model_names_the_definition_tables():
    tables = re.compile(rb"IBMQREP_(SUBS|TARGETS|SRC_COLS|TRG_COLS|SENDQUEUES|RECVQUEUES)\b")
    allowed = {"control", "migrate", "sandbox", "messages"}
    naming = {path.relative_to(ROOT / "asnutil") for path, source in SOURCES.items() if tables.search(source)}
    assert Path("control/rows.py") in naming
    assert [path for path in naming if path.parts[0] not in allowed] == []


def test_a_class_name_means_one_thing():
    names = Counter(name for source in SOURCES.values() for name in re.findall(rb"^class ([A-Z]\w*)", source, re.M))
    assert names[b"Plan"] == 1
    assert [name for name, count in names.items() if count > 1] == []

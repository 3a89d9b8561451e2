import shlex
from pathlib import Path

import pytest

from asnutil.site import Site


@pytest.mark.slow
def test_the_story_is_short_and_each_command_to_try_next_works(box, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    rc, text = box.command("demo", "a site")
    assert rc == 0 and len(text.splitlines()) <= 60
    assert "157.00 on DB2A, and 147.00 on DB2B" in text and "167.00 on DB2A, and 167.00 on DB2B" in text
    assert "APPLY_LEVEL 1140.103" in text and "CAPTURE_LEVEL 1140.103" in text
    (_, setting), *commands = (shlex.split(line) for line in text.split("Try next")[1].splitlines()[1:])
    box.site = Site(dict([setting.split("=")]))
    codes = []
    for first, *args in commands:
        if first == "echo":
            Path("sysin").write_text(args[0])
            args = [*args[3:-1], "sysin"]
        codes.append(box.command(*args)[0])
    assert codes == [0, 0, 0, 0, 4, 0, 0]
    assert box.sql("SELECT COUNT(*) FROM BANK.ACCOUNT;", "DB2B") == [(100,)]
    engines = box.run("ASNQSTAT", "DB=DB2A SCHEMA=DEMO10", rc=0).result["engines"]
    assert [engine["status"] for engine in engines] == ["running"] * 4

"""Every skeleton in jcl/ is picked up here by itself."""

import re
import shutil
from pathlib import Path

import pytest

from asnutil import programs
from asnutil.commands import demo
from asnutil.sandbox.engines.store import started
from asnutil.zos import jcl, launch, skeletons
from asnutil.zos.steps import read_job
from tests.support.rehearsal import Rehearsal

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).parents[2] / "sasnsamp"
EACH = pytest.mark.parametrize("name", skeletons.names())


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    site = Rehearsal(tmp_path_factory.mktemp("demo") / "sandbox")
    demo.tell(site.site, lambda line: None)
    return site.path


@pytest.fixture
def site(built, box):
    shutil.copytree(built, box.path)
    return box


def values(name):
    job = skeletons.skeleton(name)
    return {key: meant.demo for key, meant in job.keys.items() if meant.default is None} | job.demo.get("keys", {})


def submit(site, cards):
    Path("job").write_text("\n".join(cards))
    return site.command("submit", "job")


def prepare(site, name):
    needs = skeletons.skeleton(name).demo
    if needs.get("stopped") and started(site.site.sandbox):
        demo.stop(site.site)
    for path, queue in needs.get("published", {}).items():
        Path(path).write_text(site.command("sandbox", "queue", queue, "get")[1])
    for db, script in needs.get("sql", {}).items():
        site.sql(script, db)
    for data_set, text in needs.get("data_sets", {}).items():
        site.site.files().write(f"//'{data_set}'", text.splitlines())
    for path, text in needs.get("files", {}).items():
        Path(path).write_text(text)
    for earlier in needs.get("before", []):
        prepare(site, earlier)
        now = {"RUNNOW": "Y"} if "RUNNOW" in skeletons.skeleton(earlier).keys else {}
        rc, output = submit(site, skeletons.render(earlier, values(earlier) | now))
        assert rc <= 8, output


def test_the_library_is_what_the_skeletons_give():
    shipped = {path.name: path.read_text().splitlines() for path in SAMPLES.iterdir()}
    assert shipped == skeletons.samples({}), "run python tools/samples.py"


def test_every_program_has_a_sample():
    text = "".join(path.read_text() for path in SAMPLES.iterdir())
    assert set(re.findall(r"PARM='(\w+)", text)) == set(programs.names())


def test_no_placeholder_starts_another():
    """Or CHANGE ALL in the editor would spoil the longer one."""
    for name in skeletons.names():
        keys = [key for key, meant in skeletons.skeleton(name).keys.items() if meant.default is None]
        assert not [(a, b) for a in keys for b in keys if a != b and b.startswith(a)]


@EACH
def test_a_member_with_its_placeholders_changed_ends_as_its_header_says(site, name):
    text = (SAMPLES / name).read_text()
    stated = int(re.search(r"it ends with (\d+)\.", " ".join(text.replace("//*", "").split()))[1])
    assert stated <= 4
    assert str(stated) in skeletons.skeleton(name).codes
    if left := skeletons.placeholders(text.split("\n")):
        rc, output = submit(site, [text])
        assert rc == 12 and ", ".join(left) in output
    for key, value in values(name).items():
        text = text.replace(f"!{key}", value)
    prepare(site, name)
    rc, output = submit(site, [text])
    assert rc == stated and "ASNU104I" in output and "FLUSH" not in output, output


def levels(site):
    return [site.sql(f"SELECT ARCH_LEVEL FROM DEMO10.IBMQREP_{t};")[0][0] for t in ("CAPPARMS", "APPLYPARMS")]


def test_the_window_goes_up_and_back_and_can_be_repeated(site):
    demo.stop(site.site)
    for name, level in [("ASNWFALL", "1021")] * 2 + [("ASNWINDO", "1140")] * 2:
        rc, output = submit(site, skeletons.render(name, values(name)))
        assert rc <= 4 and levels(site) == [level, level], output


def test_the_window_stops_at_the_first_failure(site):
    demo.stop(site.site)
    submit(site, skeletons.render("ASNWFALL", values("ASNWFALL")))
    site.sql("DELETE FROM DEMO10.IBMQREP_CAPPARMS;")
    rc, output = submit(site, skeletons.render("ASNWINDO", values("ASNWINDO")))
    assert rc == 8 and output.count("FLUSH") == 7
    assert site.sql("SELECT ARCH_LEVEL FROM DEMO10.IBMQREP_APPLYPARMS;")[0][0] == "1021"


def test_a_long_schema_and_long_names_keep_their_meaning(box):
    schema, library = "S" * 128, "A2345678." * 4 + "B2345678"
    rc, text = box.command("jcl", "asnwindo", f"csh={schema}", "sides=qcap", "dsn=db2a", "hlq=me", f"runlib={library}")
    assert rc == 0 and max(map(len, text.split("\n"))) <= 71 and f"LIB('{library}')" in text
    step = read_job(text.split("\n"), lambda *_: launch.proc("LIB"), "ME").steps[0]
    assert jcl.parmdd_text(step.dds["ASNPARM"][0].data) == f"ASNCATM CHECK QCAP SCHEMA={schema}"
    assert "SQLOUT=//'ME.DB2A.ASNCATM.QCAP.SQL'" in step.dds["SYSIN"][0].data


@pytest.mark.parametrize(
    "args, problem",
    [
        (["ASNCATN"], "Did you mean ASNCATM?"),
        (["ASNCATM", "DNS=A"], "Did you mean DSN?"),
        (["ASNCATM", "DSN"], "KEY=value"),
        (["ASNCATM", "DSN=A RUNNOW=Y"], "not valid"),
        (["ASNCATM", "HLQ=A_B"], "no data set name"),
        (["ASNQCTLZ", "ADMINQ=A\n//X EXEC PGM=B"], "not valid"),
    ],
)
def test_bad_requests(box, args, problem):
    rc, output = box.command("jcl", *args)
    assert rc == 12 and problem in output


def test_listing(box):
    assert [line.split()[0] for line in box.command("jcl")[1].splitlines()] == skeletons.names()
    assert "LEVEL " in box.command("jcl", "ASNCATM", "--keys")[1]

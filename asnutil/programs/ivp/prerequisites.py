"""The checks of an installation that the sample job makes, one in each step."""

import os
import sys
from importlib import import_module

from asnutil.batch.job import Job
from asnutil.batch.keywords import ASNPATH, CODEPAGE
from asnutil.control.levels import V1140
from asnutil.control.sides import QAPP, QCAP
from asnutil.control.state import matching_schemas
from asnutil.db2.model import PLATFORM_NAMES
from asnutil.messages import Message, some
from asnutil.messages import jcl as msg
from asnutil.programs.ivp.keywords import RC, TEXT
from asnutil.programs.shared.migration_keywords import knowledge
from asnutil.zos import zoau
from asnutil.zos.files import is_data_set
from asnutil.zos.names import encoding

PUNCTUATION = "It's  A&B; (x,y) <z> *"
VARIANTS = "!#$@[\\]^{}~`|"
_CODEPAGES = (37, 273, 277, 278, 280, 284, 285, 297, 500, 871, 1047)


def parm(job: Job) -> list[Message]:
    if job.parameters[TEXT] == PUNCTUATION:
        return [msg.WORKS(what="The PARM arrives intact.")]
    return [msg.MISSING(what=f'The PARM has "{job.parameters[TEXT]}" for "{PUNCTUATION}". Check the launcher.')]


def sysin(job: Job) -> list[Message]:
    text, page = job.parameters[TEXT], job.parameters[CODEPAGE]
    if text == VARIANTS:
        return [msg.WORKS(what=f"SYSIN arrives intact, and is in code page {page}.")]
    sent = text.encode(encoding(page), "replace")
    fitting = [str(other) for other in _CODEPAGES if sent.decode(encoding(other)) == VARIANTS]
    remedy = f"Set ASNUTIL_CODEPAGE={' or '.join(fitting)} in ASNENV." if fitting else "Retype the line."
    return [msg.MISSING(what=f"In code page {page}, SYSIN has {text} for {VARIANTS}. {remedy}")]


def code(job: Job) -> list[Message]:
    job.report.rc = int(job.parameters[RC])
    return [msg.WORKS(what=f"This step ends with {job.report.rc} on purpose. JES must show that very code.")]


def software(job: Job) -> list[Message]:
    found = [msg.WORKS(what=f"Python {sys.version.split()[0]} is {sys.executable}.")]
    for module in ("ebcdic", "jinja2", "lark", *(() if job.site.sandbox else ("ibm_db",))):
        try:
            import_module(module)
            found.append(msg.WORKS(what=f"{module} is installed."))
        except ImportError as error:
            found.append(msg.MISSING(what=f"{module} cannot be imported ({error}). Check PYTHONPATH and STEPLIB."))
    if not job.site.sandbox:
        with job.report.attempt():
            found.append(msg.WORKS(what=f"ZOAU {zoau.version()} is installed."))
    return found


def data_sets(job: Job) -> list[Message]:
    if not is_data_set(job.parameters[ASNPATH]):
        return [msg.MISSING(what="ASNPATH= is no data set prefix. Give ASNPATH=//'HLQ.")]
    files, stem = job.files, job.parameters[ASNPATH].rstrip("'.") + ".T" + os.urandom(3).hex().upper()
    found = []
    for name, write, expected in ((f"{stem}.SQL", files.write, 1), (f"{stem}.LOG", files.append, 2)):
        write(name, [VARIANTS])
        try:
            write(name, [VARIANTS])
            same = files.read(name).split("\n") == [VARIANTS] * expected
        finally:
            files.datasets.delete(files.name(name))
        outcome = "was written twice, read back and deleted" if same else "does not hold what was written"
        found.append((msg.WORKS if same else msg.MISSING)(what=f"{files.shown(name)} {outcome}."))
    return found


def reference(job: Job) -> list[Message]:
    known = knowledge(job)
    if known.reference:
        assert known.define
        notes = [note for side in (QCAP, QAPP) for note in known.define(side, "zos", known.reference_level or V1140)[1]]
        return [*notes, msg.WORKS(what=f"The reference {known.reference} defines the tables of both sides.")]
    if known.built_in_will_do:
        return [msg.WORKS(what="The built-in definitions are in use. For z/OS they are incomplete.")]
    return [msg.MISSING(what="No reference is set. In ASNENV, set ASNUTIL_REFERENCE=//'hlq.SASNSAMP(ASNQCTLZ)'.")]


def db2(job: Job) -> list[Message]:
    db = job.database()
    schemas = some(matching_schemas(db, "*", ["IBMQREP_CAPPARMS", "IBMQREP_APPLYPARMS"])) or "none"
    server = f"{db.server}, {PLATFORM_NAMES[db.platform]} {db.version[0]}.{db.version[1]}"
    return [msg.WORKS(what=f"{db.name} is {server}. Its catalog shows these Q Replication schemas: {schemas}.")]

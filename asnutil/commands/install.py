"""put the PROC, the launcher, the settings and the samples into data sets

Usage: asnutil install HLQ=qualifier

Writes HLQ.PROCLIB, HLQ.EXEC, HLQ.PARMLIB and HLQ.SAMPLIB, and never overwrites a member that you
have edited. The settings start from this shell's, so run it where Python, ZOAU and ibm_db work.
"""

import os
import sys

from asnutil import __version__, programs
from asnutil.batch.keywords import Keyword
from asnutil.commands import _arguments, files, say
from asnutil.messages import DONE
from asnutil.messages import jcl as msg
from asnutil.messages.batch import STARTED
from asnutil.site import Site
from asnutil.zos import launch, skeletons
from asnutil.zos.install import SETTINGS, install
from asnutil.zos.names import DEFAULT_CODEPAGE, check_name, encoding, national
from asnutil.zos.writer import PROC

# No ASNUTIL_DB_ setting is among them: it may hold a password.
_INHERITED = {
    "PATH": "the bin folders of Python (for python3) and ZOAU, and /bin",
    "LIBPATH": "the lib folders of Python and ZOAU, /lib and /usr/lib",
    "ZOAU_HOME": "where ZOAU is installed",
    "PYTHONPATH": "asnutil, zoautil_py and ibm_db, unless Python has them",
    "STEPLIB": "SDSNEXIT, SDSNLOAD and SDSNLOD2 of Db2, with colons between",
    "DSNAOINI": "the ODBC initialization file, if the site has its own",
    "TZ": "the time zone of reports and logs, if not UTC",
    "TMPDIR": "the folder for temporary files, if not /tmp",
    "ASNUTIL_REFERENCE": "IBM's DDL, such as //'DPROPR.SASNSAMP(ASNQCTLZ)'",
    "ASNUTIL_CODEPAGE": "the code page of JCL and data sets, if not 1047",
}


def qualifier(name: str, codepage: int, required: bool) -> Keyword[str]:
    def parse(value: str) -> str:
        text = "".join(c if c in national(codepage) else c.upper() for c in value.removeprefix("//").strip("'"))
        check_name(f"{text}.PROCLIB", codepage)
        return text

    return Keyword(name, "qualifier", parse, "the start of the names of asnutil's libraries", required=required)


def main(args: list[str], site: Site) -> int:
    datasets = files(site).datasets
    keyword = qualifier("HLQ", datasets.codepage, required=True)
    hlq = _arguments.keywords("install", [keyword], args, site)[keyword]
    where = f" in the sandbox {site.sandbox}" if site.sandbox else ""
    say(str(STARTED(program="install", version=__version__, where=where)))
    libraries = {
        "PROCLIB": {PROC: launch.proc(hlq)},
        "EXEC": launch.execs(programs.names()),
        "SAMPLIB": skeletons.samples({"LIB": hlq}, datasets.codepage),
    }
    code = DONE
    for message in install(datasets, hlq, libraries, _settings(site, datasets.codepage)):
        say(str(message))
        code = max(code, message.rc)
    say(str(msg.INSTALL_NEXT(settings=f"{hlq}.{SETTINGS}", check=f"{hlq}.SAMPLIB(ASNIVP)")))
    return code


def _settings(site: Site, codepage: int) -> list[str]:
    package = os.path.dirname(programs.__path__[0])
    folders = [os.path.dirname(sys.executable), *site.settings.get("PATH", "/bin").split(os.pathsep)]
    given = {**site.settings, "PATH": _search_path(folders)}
    if not package.startswith(sys.prefix):  # installed with --target or --user: the job's Python must find it too
        paths = [os.path.dirname(package), *site.settings.get("PYTHONPATH", "").split(os.pathsep)]
        given["PYTHONPATH"] = _search_path(paths)
    cards = skeletons.source("ASNENV.txt").splitlines()
    for name, meaning in _INHERITED.items():
        value = given.get(name, "")
        if not name.startswith("ASNUTIL_"):  # z/OS UNIX reads these in 1047, whatever the site's code page
            value = value.encode(encoding(DEFAULT_CODEPAGE), "replace").decode(encoding(codepage))
        cards += [f"* {meaning}", *(launch.setting_cards({name: value}) if value else [f"*{name}="])]
    return cards


def _search_path(folders: list[str]) -> str:
    return os.pathsep.join(dict.fromkeys(os.path.abspath(folder) for folder in folders if folder))

"""Builds the archive that installs on z/OS with no network and no compiler: python tools/dist.py [FOLDER]"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMPILED = (".so", ".pyd", ".dll", ".dylib", ".exe", ".o", ".a", ".pyc")


def impurities(wheel):
    """What would tie a wheel to one machine."""
    with zipfile.ZipFile(wheel) as archive:
        found = [name for name in archive.namelist() if name.endswith(COMPILED) or archive.read(name)[:4] == b"\x7fELF"]
    return found if wheel.name.endswith("-none-any.whl") else [wheel.name, *found]


def build_wheels(scratch):
    # From a copy, so that nothing left in build/ gets in.
    source, wheels = scratch / "source", scratch / "wheels"
    shutil.copytree(ROOT / "asnutil", source / "asnutil", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    # MarkupSafe falls back to pure Python when its compiler fails.
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "wheel", "--quiet", "--no-cache-dir"]
    subprocess.run(
        [*pip, "--no-binary", "markupsafe", "--wheel-dir", wheels, source],
        env={**os.environ, "CC": "false"},
        check=True,
    )
    return sorted(wheels.iterdir())


def anonymous(entry):
    entry.uid, entry.gid, entry.uname, entry.gname, entry.mode = 0, 0, "", "", 0o644
    return entry


def build(folder):
    with tempfile.TemporaryDirectory() as scratch:
        wheels = build_wheels(Path(scratch))
        if found := [name for wheel in wheels for name in impurities(wheel)]:
            sys.exit(f"These are not pure Python: {', '.join(found)}")
        [stem] = ["-".join(wheel.name.split("-")[:2]) for wheel in wheels if wheel.name.startswith("asnutil-")]
        folder.mkdir(parents=True, exist_ok=True)
        # Plain ustar, which pax reads. z/OS has no gzip of its own.
        with tarfile.open(folder / f"{stem}.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
            for wheel in wheels:
                archive.add(wheel, f"{stem}/wheels/{wheel.name}", filter=anonymous)
            for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]:
                archive.add(page, f"{stem}/{page.relative_to(ROOT)}", filter=anonymous)
    return folder / f"{stem}.tar"


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"))

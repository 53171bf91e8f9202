"""Lets pip build the library and the programs, against this machine's MPI, and with CUDA if that is here.

QUIVER_CONFIGURE holds any arguments for configure. The programs go beside Python's own scripts, and the
rest of the installation into the package's folder `prefix`.
"""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.install_scripts import install_scripts
from setuptools.errors import ExecError

SOURCE = Path(__file__).parent.resolve()
WORK = SOURCE / "build" / "pip"
OBJECTS, STAGE = WORK / "objects", WORK / "stage"


def advice() -> str:
    found = subprocess.run(
        ["bash", SOURCE / "bootstrap", "missing"], capture_output=True, text=True, check=False
    )
    missing = (
        f"These seem to be missing, by their Debian names: {found.stdout.strip()}. "
        if found.stdout.strip()
        else ""
    )
    return f"{missing}QUIVER_CONFIGURE can say where libraries are: see docs/building.md."


def run(*command: str | Path, folder: Path = OBJECTS) -> None:
    try:
        subprocess.run(command, cwd=folder, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise ExecError(f"Quiver could not be built: {error}\n{advice()}") from None


def build_quiver() -> None:
    """From scratch, since objects do not depend on the flags or the MPI that they were compiled with."""
    for folder in OBJECTS, STAGE:
        shutil.rmtree(folder, ignore_errors=True)
    OBJECTS.mkdir(parents=True)
    if not (SOURCE / "configure").exists():
        run("autoreconf", "--install", folder=SOURCE)
    arguments = shlex.split(os.environ.get("QUIVER_CONFIGURE", ""))
    configure = os.path.relpath(SOURCE / "configure", OBJECTS)
    run(
        "sh",
        configure,
        f"CFLAGS={os.environ.get('CFLAGS', '-O2')}",
        *arguments,
        f"--prefix={STAGE}",
        f"--libdir={STAGE}/lib",
    )
    run("make", f"-j{min(16, len(os.sched_getaffinity(0)))}")
    run("make", "install")


class BuildLibrary(build_ext):  # type: ignore[misc]
    def run(self) -> None:
        build_quiver()
        packages = SOURCE / "python" if self.editable_mode else Path(self.build_lib)
        prefix = packages / "quiver" / "prefix"
        shutil.rmtree(prefix, ignore_errors=True)
        shutil.copytree(STAGE, prefix, ignore=shutil.ignore_patterns("bin", "*.la", "libquiver.so*"))
        # A wheel holds no symbolic links. Two copies of the library could be loaded side by side, so the
        # linker's name for it is a script.
        shutil.copy(STAGE / "lib/libquiver.so.0", prefix / "lib")
        (prefix / "lib/libquiver.so").write_text("INPUT(libquiver.so.0)\n")


class InstallPrograms(install_scripts):  # type: ignore[misc]
    """The programs themselves, so that no rank has to start Python for them."""

    def run(self) -> None:
        super().run()
        self.copy_tree(str(STAGE / "bin"), self.install_dir)


class CompiledDistribution(Distribution):  # type: ignore[misc]
    def has_ext_modules(self) -> bool:
        return True


setup(
    distclass=CompiledDistribution,
    cmdclass={"build_ext": BuildLibrary, "install_scripts": InstallPrograms},
    options={"build": {"build_base": "build/pip"}},
)

"""Writes tests/released/VERSION.tar.gz: what this build promises, for test_releases.py to hold later ones to.

It has the header, the examples, the flags, jobs of both dialects, and one file of each kind that they write.
"""

import os
import re
import shutil
import signal
import tarfile
import tempfile
from pathlib import Path

from programs import BUILD, PROGRAMS, SOURCE, generate, run
from sample_jobs import JOBS, LATTICE
from stepping import held_at

STOPPED_JOB = """<invert>
  <gauge file="cfg.lime"/>
  <action type="wilson" kappa="0.15"/>
  <source type="point" at="0 0 0 0"/>
  <solver type="cg" tolerance="1e-13" spins="upper"/>
  <output propagator="stopped.lime"/>
</invert>"""


def write_samples():
    for path in SOURCE / "api/quiver.h", SOURCE / "examples/solve.c", *SOURCE.glob("examples/*.py"):
        shutil.copy(path, ".")
    for program in PROGRAMS:
        Path(f"{program}.help").write_text(run(program, "--help").stdout)
    generate("cfg.lime", LATTICE)
    for name, job in JOBS.items():
        Path(f"{name}.job").write_text(job)
        run("invert", f"{name}.job", "-o", f"{name}.xml")
    Path("stopped.xml").write_text(STOPPED_JOB)
    with held_at("iteration", [BUILD / "invert", "stopped.xml"], status=4) as process:
        os.kill(process, signal.SIGUSR1)
    Path("errors").unlink()


def anonymous(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member


if __name__ == "__main__":
    version = re.search(r"[\d.]+", run("invert", "--version").stdout)[0]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_samples()
        with tarfile.open(SOURCE / f"tests/released/{version}.tar.gz", "x:gz") as archive:
            for name in sorted(os.listdir()):
                archive.add(name, filter=anonymous)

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

import chroma_xml as cx
from programs import BUILD, PROGRAMS, SOURCE, generate, run
from stepping import held_at

LATTICE = "2 2 2 4"

JOBS = {
    "files": f"""<invert version="1">
  <gauge generate="heatbath" lattice="{LATTICE}" beta="5.9" sweeps="5" seed="2"/>
  <action type="clover" kappa="0.11" csw="1.5"/>
  <source type="point" at="1 0 1 2"/>
  <sink type="wall"/>
  <solver type="cg" tolerance="1e-12" precision="single" max-iterations="500"/>
  <output propagator="prop.lime"/>
  <output propagator="prop.h5" precision="single"/>
  <output propagator="prop.usqcd" format="usqcd" precision="single"/>
  <output source="source.lime"/>
  <output smeared="smeared.h5"/>
  <output links="links.ildg" precision="single"/>
  <output links="links.nersc"/>
  <output links="links.h5"/>
</invert>""",
    "campaign": """<invert>
  <gauge file="cfg.lime"/>
  <gauge file="links.nersc" name="second" reunitarise="true"/>
  <action type="clover" mass="0.5" csw="1.2" xi0="1.5" nu="1.1" csw-time="0.9" twisted-mass="0.1"
          phases="0.5 0 0 0">
    <links type="hyp" alphas="0.75 0.6 0.3" steps="1"/>
  </action>
  <source type="shell" at="0 1 0 1" width="1" steps="3"><links type="stout" rho="0.1" steps="2"/></source>
  <source type="wall" slice="3"/>
  <sink type="shell" width="1" steps="2"><links type="ape" weight="2.5" steps="1"/></sink>
  <solver tolerance="1e-12" stop="slices"/>
  <spectrum file="hadrons.{cfg}.h5"/>
</invert>""",
    "noise": f"""<invert>
  <gauge generate="unit" lattice="{LATTICE}"/>
  <action type="wilson" mass="0.3" open-time="true" cf="1.1"/>
  <source type="z4" seed="3" slice="1" dilution="colour"/>
  <output propagator="noise.lime" precision="single"/>
</invert>""",
    "chroma": cx.job(
        "cfg.lime",
        cx.source("WALL", at=1),
        cx.propagator(cx.clover(mass=0.4)),
        cx.sink(),
        cx.spectrum(("sink", "sink"), currents=True),
        cx.file_task("QIO_WRITE", "prop", "chroma.lime", "LatticePropagatorF"),
        cx.file_task("HDF5_WRITE", "src", "chroma.h5", path="/a", obj_name="source"),
        lattice=LATTICE,
    ),
}

STOPPED_JOB = """<invert>
  <gauge file="cfg.lime"/>
  <action type="wilson" kappa="0.15"/>
  <source type="point" at="0 0 0 0"/>
  <solver type="cg" tolerance="1e-13" spins="upper"/>
  <output propagator="stopped.lime"/>
</invert>"""


def write_samples():
    for name in "api/quiver.h", "examples/solve.c", "examples/solve.py":
        shutil.copy(SOURCE / name, ".")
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

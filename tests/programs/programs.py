"""Runs the programs as a user does, and writes their jobs."""

import os
import re
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2]
BUILD = Path(os.environ.get("QUIVER_BUILD", SOURCE / "build"))
PROGRAMS = "invert", "quiver-gauge", "quiver-bench"

# Each rank adds its own exit status to a file, since mpirun returns only one of them.
EACH_RANK = ["sh", "-c", '"$@"; echo $? >> statuses', "sh"]
takes_long = pytest.mark.skipif(not os.environ.get("QUIVER_LONG"), reason="QUIVER_LONG is not set")


def run(program, *arguments, ranks=1, status=0, timeout=300, **options):
    command = [str(BUILD / program), *map(str, arguments)]
    if ranks > 1:
        command = ["mpirun", "-n", str(ranks), *EACH_RANK, *command]
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=timeout, **options
    )
    statuses = [done.returncode]
    if ranks > 1:
        statuses = [int(word) for word in Path("statuses").read_text().split()]
        Path("statuses").unlink()
    assert statuses == [status] * ranks, done.stdout + done.stderr
    return done


def invert(job, *arguments, program="invert", **options):
    Path("job.xml").write_bytes(job if isinstance(job, bytes) else job.encode())
    return run(program, "job.xml", *arguments, **options)


def refusal(job, *arguments, status=2, **options):
    """The one error message of a job that must fail and leave no new file."""
    before = set(os.listdir()) | {"job.xml", "XMLDAT", "report.xml"}
    done = invert(job, *arguments, status=status, **options)
    errors = [line for line in done.stderr.splitlines() if not line.startswith("warning:")]
    assert len(errors) == 1, done.stderr
    assert "ran successfully" not in done.stdout
    assert set(os.listdir()) <= before
    return errors[0]


def generate(path, lattice, beta=5.9, sweeps=10, seed=1, **options):
    flags = ["--lattice", *lattice.split(), "--beta", beta, "--sweeps", sweeps, "--seed", seed]
    run("quiver-gauge", "generate", *flags, path, **options)
    return path


def info(content, *words, **options):
    """quiver-gauge's, for a file "links" with that content; None keeps the last."""
    if content is not None:
        Path("links").write_bytes(content)
    return run("quiver-gauge", "info", "links", *words, **options)


def facts(done):
    """The lines "name: value" of an output."""
    return dict(line.split(": ", 1) for line in done.stdout.splitlines() if ": " in line)


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text)) - {"--help", "--version"}


def report(path="report.xml"):
    return ET.parse(path).getroot()


def correlator(path="report.xml"):
    return [float(word) for word in report(path).findtext(".//prop_corr").split()]


def short_job(gauge, solver="", output='propagator="prop.lime"'):
    return f"""<invert>
  <gauge file="{gauge}"/>
  <action type="clover" kappa="0.125" csw="1.5" boundary="1 1 1 -1"/>
  <source type="point" at="1 2 3 5"/>
  <solver tolerance="1e-12" {solver}/>
  <output {output}/>
</invert>"""


BICGSTAB = """<invType>BICGSTAB_INVERTER</invType>
      <RsdBiCGStab>1e-12</RsdBiCGStab><MaxBiCGStab>1000</MaxBiCGStab>"""

MAKE_SOURCE = """<elem><Name>MAKE_SOURCE</Name>
    <Param><version>6</version><Source><version>2</version><SourceType>POINT_SOURCE</SourceType>
      <j_decay>3</j_decay><t_srce>1 2 3 5</t_srce></Source></Param>
    <NamedObject><gauge_id>default_gauge_field</gauge_id><source_id>src</source_id></NamedObject></elem>"""


def propagator_task(name="prop", solver=BICGSTAB):
    return f"""<elem><Name>PROPAGATOR</Name>
    <Param><version>10</version><quarkSpinType>FULL</quarkSpinType><obsvP>false</obsvP>
      <FermionAction><FermAct>CLOVER</FermAct><Kappa>0.125</Kappa><clovCoeff>1.5</clovCoeff>
        <FermionBC><FermBC>SIMPLE_FERMBC</FermBC><boundary>1 1 1 -1</boundary></FermionBC></FermionAction>
      <InvertParam>{solver}</InvertParam></Param>
    <NamedObject><gauge_id>default_gauge_field</gauge_id><source_id>src</source_id>
      <prop_id>{name}</prop_id></NamedObject></elem>"""


def write_task(name="prop", kind="LatticePropagator", path=None):
    return f"""<elem><Name>QIO_WRITE_NAMED_OBJECT</Name>
    <NamedObject><object_id>{name}</object_id><object_type>{kind}</object_type></NamedObject>
    <File><file_name>{path or name + ".lime"}</file_name>
      <file_volfmt>SINGLEFILE</file_volfmt></File></elem>"""


def erase_task(name):
    return f"""<elem><Name>ERASE_NAMED_OBJECT</Name>
    <NamedObject><object_id>{name}</object_id></NamedObject></elem>"""


def chroma_job(gauge, *tasks):
    """The same solve as short_job, unless other tasks are to follow the source."""
    listed = "\n  ".join([MAKE_SOURCE, *(tasks or [propagator_task(), write_task()])])
    return f"""<chroma><Param><InlineMeasurements>
  {listed}
  </InlineMeasurements><nrow>4 4 4 8</nrow></Param>
  <Cfg><cfg_type>SZINQIO</cfg_type><cfg_file>{gauge}</cfg_file></Cfg>
</chroma>"""

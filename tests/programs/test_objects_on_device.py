"""A job's objects stay on the GPU, and wait on the host only when that is full."""

import re
from pathlib import Path

import pytest
from programs import facts, invert, report

SIMULATED = "tests/invert-simulated"
STOUT = '<links type="stout" rho="0.1" steps="2"/>'


def hadron_job(lattice, masses="3", output=""):
    return f"""<invert><gauge generate="heatbath" lattice="{lattice}" beta="6" sweeps="1" seed="1"/>
      <action type="clover" mass="{masses}" csw="1"/><solver type="bicgstab" tolerance="1e-4"/>
      <source type="shell" at="1 1 1 1" width="1" steps="2">{STOUT}</source>
      <sink type="point"/><sink type="shell" width="1" steps="2">{STOUT}</sink>
      <spectrum momentum-squared="1"/>{output}</invert>"""


def test_a_job_with_smearing_and_a_spectrum_copies_little_more_than_its_links():
    invert(hadron_job("8 8 8 4"), "-o", "report.xml", program=SIMULATED)
    to_device, to_host = (int(report().findtext(f"Device/bytes_to_{end}")) for end in ("device", "host"))
    sites = 8 * 8 * 8 * 4
    assert to_device / sites > 576 and (to_device + to_host) / sites <= 1000


def results_of(job, *flags, ranks=1):
    said = facts(invert(job, "-o", "report.xml", "--overwrite", *flags, program=SIMULATED, ranks=ranks))
    numbers = [
        each.text for each in report().iter() if each.tag in ("re", "im") or each.tag.endswith("_corr")
    ]
    assert len(numbers) > 1000
    return said, numbers, {path.name: path.read_bytes() for path in Path().glob("*.lime")}


def mebibytes_on_gpu(said):
    return float(re.findall(r"[\d.]+", said["memory"])[-1])


@pytest.mark.parametrize("ranks", [1, 2])
def test_objects_wait_on_the_host_when_the_gpu_is_full_and_give_the_same_bits(ranks):
    job = hadron_job(
        f"4 4 4 {8 * ranks}", "3 4", '<output propagator="p.{mass}.lime"/><output links="links.lime"/>'
    )
    job = job.replace("<spectrum", '<sink type="wall"/><spectrum currents="true"')
    roomy, *wanted = results_of(job, ranks=ranks)
    assert "objects" not in roomy

    limit = 3 if ranks == 1 else 4
    tight, *found = results_of(job, "--memory", limit, ranks=ranks)
    assert re.match(
        r" *[1-9]\d* of \d+ gauge fields, sources and propagators wait on the host", tight["objects"]
    )
    assert mebibytes_on_gpu(tight) <= limit < mebibytes_on_gpu(roomy)
    assert found == wanted

    planned = facts(
        invert(job, "--dry-run", "--overwrite", "--memory", limit, program=SIMULATED, ranks=ranks)
    )
    assert planned["objects"] == tight["objects"]

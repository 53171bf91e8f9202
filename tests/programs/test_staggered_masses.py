"""Lists of staggered masses: multi-mass CG, stops, and a full GPU."""

from pathlib import Path

import pytest
from programs import facts, invert, refusal, report
from staggered_jobs import POINT, SIMULATED, descriptions, job, pions, quarks_in
from test_resume import iterations, stop

CLOSE_MASSES = 'type="hisq" mass="' + " ".join(f"{0.2 + n / 200:g}" for n in range(8)) + '"'
OUTPUT = '<output propagator="p.{source}.{mass}.lime"/>'
WALL = '<source type="wall" slice="2"/>'


@pytest.mark.parametrize("ranks", [1, 2])
def test_multi_mass_cg_gives_what_each_mass_gives_alone(gauge, ranks: int) -> None:
    """The sources are on the odd sites, on the even ones, and on both."""
    sources = POINT + '<source type="corner-wall" slice="2"/><source type="z4" seed="1"/>'
    action = 'type="hisq" mass="0.6 0.1 0.3" epsilon="-0.2 0 0"'
    invert(job(gauge, action, sources, 'tolerance="1e-11" multi-mass="false"'), "-o", "apart.xml")
    invert(
        job(gauge, action, sources, 'tolerance="1e-11" multi-mass="true"'), "-o", "report.xml", ranks=ranks
    )
    by_mass = pions().reshape(3, 3, 8).swapaxes(0, 1).reshape(9, 8)
    assert by_mass == pytest.approx(pions("apart.xml"), rel=1e-9)
    assert all(float(each.text) <= 1e-11 for each in report().iter("resid"))
    assert not any("multi-mass" in each for each in descriptions("apart.xml"))
    alone = "multi-mass CG for 3 masses"
    assert [each.split(", then CG")[0] for each in descriptions()] == [alone] * 9
    assert descriptions()[1::3] == [alone] * 3 and alone not in descriptions()[2::3]


def test_the_masses_and_the_source_choose_the_way(gauge) -> None:
    invert(job(gauge, CLOSE_MASSES, POINT + WALL, 'tolerance="1e-3"'), "-o", "report.xml")
    assert ["multi-mass" in each for each in descriptions()] == [True] * 8 + [False] * 8
    invert(job(gauge, 'type="hisq" mass="0.1 0.2 0.4 0.8"', POINT, 'tolerance="1e-3"'), "-o", "report.xml")
    assert not any("multi-mass" in each for each in descriptions())


def test_masses_that_share_links_get_what_they_get_alone(gauge) -> None:
    invert(job(gauge, 'type="hisq" mass="0.3 0.4 0.5" epsilon="0 0 -0.1"'), "-o", "report.xml")
    for n, action in (1, 'mass="0.4"'), (2, 'mass="0.5" epsilon="-0.1"'):
        invert(job(gauge, f'type="hisq" {action}'), "-o", "alone.xml")
        assert list(pions()[n]) == list(pions("alone.xml")[0])


@pytest.mark.parametrize("way", ["true", "false"])
def test_a_stopped_job_goes_on_from_there(gauge, way: str) -> None:
    text = job(gauge, 'type="hisq" mass="0.05 0.06"', POINT + OUTPUT, f'tolerance="1e-12" multi-mass="{way}"')
    invert(text.replace('"p.', '"whole.'), "-o", "whole.xml")
    stop(text, "-o", "first.xml", count=2)
    assert not list(Path().glob("p.*.lime"))
    assert "other inputs" in refusal(text.replace('"hisq"', '"hisq" epsilon="-0.1"'), "--resume")
    assert invert(text, "--resume", "-o", "second.xml").stdout.count("resumed:") == (
        2 if way == "true" else 1
    )
    assert iterations("second.xml") < 0.95 * iterations("whole.xml")
    for mass in "0.05", "0.06":
        assert abs(quarks_in(f"p.1.{mass}.lime") - quarks_in(f"whole.1.{mass}.lime")).max() < 1e-10
    assert "2 of 2 solves need no more work" in invert(text, "--resume").stdout
    assert "too large a residual" in refusal(text.replace('"hisq"', '"staggered"'), "--verify", status=3)


def test_propagators_that_wait_on_the_host_give_the_same_bits(gauge) -> None:
    action = 'type="staggered" mass="' + " ".join(str(mass) for mass in range(3, 15)) + '"'
    text = job(gauge, action, WALL + OUTPUT + "<spectrum/>", 'tolerance="1e-4" multi-mass="true"')
    roomy = facts(invert(text, "-o", "report.xml", program=SIMULATED))
    wanted = {path: path.read_bytes() for path in Path().glob("p.*")}
    tight = facts(invert(text, "-o", "report.xml", "--overwrite", "--memory", 2, program=SIMULATED))
    assert "objects" not in roomy and "wait on the host" in tight["objects"]
    assert len(wanted) == 12 and wanted == {path: path.read_bytes() for path in wanted}


@pytest.mark.parametrize(("given", "used"), [("auto", "single"), ("half", "half")])
def test_a_light_mass_gets_16_bit_links_only_on_request(gauge, given: str, used: str) -> None:
    solver = f'tolerance="1e-3" precision="{given}"'
    invert(job(gauge, 'type="hisq" mass="0.007"', solver=solver), "-o", "report.xml")
    assert f"{used} precision" in descriptions()[0]

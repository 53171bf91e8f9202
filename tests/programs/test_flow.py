"""Jobs with the gradient flow and with gauge fixing."""

import os
import signal
from pathlib import Path
from time import sleep

import chroma_xml as cx
import h5py
import numpy as np
import pytest
from chroma_xml import tags
from formats import ildg_file, lime_field, random_links
from programs import BUILD, correlator, facts, invert, refusal, report
from stepping import held_at

QUARKS = '<action type="wilson" mass="2"/><source type="point" at="0 0 0 0"/>'
COULOMB = '<gauge-fix type="coulomb"/>'


def job(gauge, *elements):
    return f'<invert><gauge file="{gauge}"/>{"".join(elements)}</invert>'


def numbers(tag):
    return np.array(report().findtext(f".//{tag}").split(), float)


def test_the_flow_is_stored_with_its_scales_in_any_gauge_on_any_ranks():
    rough = '<gauge generate="heatbath" lattice="4 4 4 8" beta="5" sweeps="5" seed="1"/>'
    flow = '<flow time="0.99" step="0.05" file="flow.{cfg}.h5"/>'
    printed = facts(invert(f"<invert>{rough}{flow}</invert>", "-o", "report.xml"))["flow"]
    with h5py.File("flow.1.h5") as file:
        assert file.attrs["format_version"] in ("1", b"1")
        curves, stated = {name: each[()] for name, each in file["flow"].items()}, dict(file["flow"].attrs)
    time = curves["time"]
    assert time == pytest.approx(np.linspace(0, 0.99, 21))
    assert curves["plaquette_energy"][0] == pytest.approx(36 * (1 - numbers("w_plaq")[0]))
    for kind, prefix in ("clover", ""), ("plaquette", "plaquette_"):
        scaled = time**2 * curves[f"{kind}_energy"]
        assert np.interp(stated[f"{prefix}t0"], time, scaled) == pytest.approx(0.3, abs=1e-3)
        slope = time * np.gradient(scaled, time)
        assert np.interp(stated[f"{prefix}w0"] ** 2, time, slope) == pytest.approx(0.3, abs=1e-2)
    assert f"t0 {stated['t0']:.5f}" in printed

    landau = '<gauge-fix type="landau" tolerance="1e-2"/>'
    invert(f"<invert>{rough}{landau}{flow}</invert>", "-o", "report.xml", "--overwrite", ranks=2)
    for name, values in curves.items():
        assert numbers(name) == pytest.approx(values, abs=1e-11)
    assert numbers("improved_charge") == pytest.approx(stated["improved_charge"], abs=1e-11)


def test_a_stored_flow_is_kept_verified_and_mended(gauge):
    flow = job(gauge, '<flow time="0.04" file="flow.h5"/>')
    invert(flow)
    assert "flow" not in facts(invert(flow, "--resume", "-o", "report.xml"))
    invert(flow, "--verify")
    assert "other inputs" in refusal(flow.replace("0.04", "0.06"), "--resume")
    with h5py.File("flow.h5", "r+") as file:
        file["flow/charge"][1] += 1e-9
    assert "checksum" in invert(flow, "--verify", status=2).stderr
    assert "flow" in facts(invert(flow, "--resume"))
    invert(flow, "--verify")


def test_open_boundaries_get_a_warning_and_no_scale():
    links = random_links((4, 4, 4, 4))
    links[-1, ..., 27:] = 0  # U_t on the last slice
    Path("open.lime").write_bytes(ildg_file(links))
    done = invert(job("open.lime", '<flow time="0.4" step="0.1"/>'))
    assert "open boundaries" in done.stderr and "no t0, no w0" in done.stdout


def test_both_dialects_and_an_action_get_the_same_flowed_links(gauge):
    steps = 'time="0.2" step="0.05"'
    quarks = QUARKS.replace("/>", f'><links type="flow" {steps}/></action>', 1)
    outputs = '<output flowed="flowed.lime"/><output links="action.lime"/>'
    invert(job(gauge, f"<flow {steps}/>", quarks, outputs), "-o", "report.xml")
    energy, charge = numbers("clover_energy"), numbers("improved_charge")
    assert np.array_equal(lime_field("flowed.lime"), lime_field("action.lime"))

    qtop = cx.task("QTOP_NAIVE", tags(version=1, k5=1 / 90), {"gauge_id": "flowed"})
    write = cx.file_task("QIO_WRITE", "flowed", "chroma.lime", "Multi1dLatticeColorMatrix")
    invert(cx.job(gauge, cx.flow(), qtop, write), "-o", "report.xml")
    assert np.array_equal(lime_field("flowed.lime"), lime_field("chroma.lime"))
    assert numbers("qtop") == pytest.approx(charge, abs=1e-13)
    of_trace = (numbers("wflow_gact4i") + numbers("wflow_gactij")) / energy - 1
    assert all(of_trace > 0) and all(of_trace < 0.05)


def test_a_wall_in_coulomb_gauge_is_that_on_the_stored_copy(gauge):
    wall = '<action type="wilson" mass="2"/><source type="wall" slice="0"/>'
    invert(job(gauge, COULOMB, '<output links="fixed.lime"/>'), "-o", "report.xml")
    assert 0 < numbers("theta") <= 1e-14 and numbers("iterations") < 200
    invert(job("fixed.lime", wall), "-o", "report.xml")
    on_copy = correlator()
    invert(job(gauge, COULOMB, wall), "-o", "report.xml")
    assert correlator() == pytest.approx(on_copy, rel=1e-9)
    invert(job(gauge, wall), "-o", "report.xml")
    assert on_copy[2] > 3 * correlator()[2]  # the wall's sites add up in phase


def test_a_fixed_copy_is_another_field(gauge):
    outputs = '<output propagator="p.lime"/><output links="fixed.lime"/>'
    invert(job(gauge, COULOMB, QUARKS, outputs))
    invert(job(gauge, QUARKS, '<output propagator="unfixed.lime"/>'))
    reading = '<propagator file="p.lime"/><spectrum currents="true"/>'
    for same in job(gauge, COULOMB, reading), job("fixed.lime", reading):
        assert not invert(same, "-o", "report.xml").stderr
    assert "another gauge field" in refusal(job(gauge, reading), "-o", "report.xml")
    mixed = job(gauge, COULOMB, reading.replace("p.lime", "unfixed.lime"))
    assert "another gauge field than the gauge-fixed copy" in refusal(mixed, "-o", "report.xml")

    shell = cx.source("SHELL", cx.gaussian())
    mixed = cx.job(gauge, cx.gauge_fixing(), shell, cx.propagator(gauge="fixed"))
    assert "another gauge field" in refusal(mixed, "--dry-run")


def test_chromas_gauge_fixing_has_its_stored_result():
    """The numbers are those of Chroma's own regression test, in single precision."""
    erase = cx.task("ERASE_NAMED_OBJECT", None, {"object_id": "rotation"})
    weak = cx.job("none", cx.gauge_fixing(GFAccu=1e-5, OrDo=False), erase).replace("SZINQIO", "WEAK_FIELD")
    invert(weak, "-o", "report.xml")
    assert numbers("iterations") == 11
    assert numbers("Gfix_observables/link") == pytest.approx(0.79502857428209, rel=1e-6)


def test_too_few_sweeps_give_status_3(gauge):
    short = job(gauge, '<gauge-fix type="landau" max-sweeps="3"/><output links="fixed.lime"/>')
    for each in short, cx.job(gauge, cx.gauge_fixing(GFMax=3)):
        assert "not fixed after the limit of 3 sweeps" in refusal(each, status=3)


@pytest.mark.parametrize(
    "endless", ['<flow time="2000"/>', '<gauge-fix type="landau" tolerance="1e-99" max-sweeps="9999999"/>']
)
def test_a_signal_stops_them(gauge, endless):
    Path("job.xml").write_text(job(gauge, endless))
    with held_at("gauge:", [BUILD / "invert", "job.xml"], status=4) as process:
        wait_for_work(process)
        os.kill(process, signal.SIGTERM)
    assert "SIGTERM" in Path("errors").read_text()


def wait_for_work(process):
    """Until it has used a few ticks of processor time, so that it is within the task."""

    def ticks():
        return int(Path(f"/proc/{process}/stat").read_text().split()[13])

    enough = ticks() + 5
    while ticks() < enough:
        sleep(0.01)


@pytest.mark.parametrize(
    ("elements", "cause"),
    [
        ('<flow time="1" step="0.16"/>', "step of 0.16 is unstable"),
        (QUARKS.replace("/>", '><links type="flow" time="1" step="0.2"/></action>', 1), "unstable"),
        ('<flow time="1e9"/>', "over the limit"),
        ('<flow time="1"/><output propagator="p.lime"/>', "no effect without <action>"),
        (COULOMB + '<output flowed="f.lime"/>', "no effect without <flow>"),
        ('<gauge-fix type="coulomb" over-relaxation="2"/>', "from 1 to below 2"),
        (cx.flow(wtime=1), "step of 0.25 is unstable"),
        (cx.gauge_fixing(OrPara=2.5), "between 0 and 2"),
        (cx.gauge_fixing() + cx.plaquette("rotation"), 'no gauge field "rotation"'),
    ],
    ids=lambda value: "" if "<" in value[:1] else value,
)
def test_mistakes_are_refused_before_any_work(gauge, elements, cause):
    make = cx.job if elements.startswith("<elem>") else job
    assert cause in refusal(make(gauge, elements), "--dry-run")

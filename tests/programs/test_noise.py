"""Loops and one-end mesons, against the inverse of the whole operator in numpy."""

import functools
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from formats import ildg_file, random_links
from programs import BUILD, invert, refusal, report
from wilson import GAMMA, GAMMA5, dirac

SHAPE = 4, 4, 2, 2  # t z y x
VOLUME = 64
MOMENTA = [(0, 0, 1), (0, 0, 0), (1, 0, -1)]
LISTED = 'momenta="0 0 1; 0 0 0; 1 0 -1"'
GAMMAS = np.array(
    [functools.reduce(np.matmul, [GAMMA[mu] for mu in range(4) if n >> mu & 1], np.eye(4)) for n in range(16)]
)
_, Z, Y, X = np.indices(SHAPE)
WAVES = np.array(
    [np.exp(2j * np.pi * (p[0] * X / 2 + p[1] * Y / 2 + p[2] * Z / 4)).reshape(4, -1) for p in MOMENTA]
)


@pytest.fixture(autouse=True)
def links(in_scratch_folder, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # the lattice is too small for more
    Path("links.lime").write_bytes(ildg_file(random_links(SHAPE)))


@functools.cache
def inverse():
    """[t, site, spin, colour] of the sink, and the same of the source."""
    unit = np.eye(12 * VOLUME).reshape(*SHAPE, 4, 3, 1, -1).swapaxes(5, 6)
    matrix = dirac(random_links(SHAPE), unit, 0.5, 1).reshape(12 * VOLUME, -1)
    return np.linalg.inv(matrix).reshape(2 * (4, 16, 4, 3))


def exact_loops():
    return np.einsum("ptx,nab,txbitxai->npt", WAVES, GAMMAS, inverse())


def exact_mesons(t0):
    quark = inverse()[..., t0, :, :, :]
    antiquark = np.einsum("a,b,txaiybj->txaiybj", np.diag(GAMMA5), np.diag(GAMMA5), quark).conj()
    spins = np.einsum(
        "ptx,py,txaiydj,txbiycj->ptabcd", WAVES, WAVES[:, 0].conj(), antiquark, quark, optimize=True
    )
    return np.roll(np.einsum("ptabcd,nab,ncd->npt", spins, GAMMAS, GAMMAS), -t0, axis=-1) / 16


def job(*elements, mass="0.5", action="", solver='tolerance="1e-12"', gauge='file="links.lime"'):
    head = (
        f'<gauge name="g" {gauge}/><action type="clover" mass="{mass}" csw="1" {action}/><solver {solver}/>'
    )
    return f"<invert>{head}" + "".join(elements) + "</invert>"


def loops(rest, hits=1, seed=1):
    return f'<loops hits="{hits}" seed="{seed}" file="n.h5" {rest}/>'


def one_end(rest, hits=1, seed=1):
    return f'<one-end hits="{hits}" seed="{seed}" file="n.h5" {rest}/>'


def stored(name, table="values", mass="0.5"):
    with h5py.File("n.h5") as file:
        return np.concatenate([group[table] for group in file[f"g/{name}/{mass}"].values()])


def counts(tag):
    return [int(each.text) for each in report().iterfind(f".//noise_hits/{tag}")]


FULL_LOOPS = loops(f'dilution="spin colour time even-odd" spacing="2 1 4 1" {LISTED}')
FULL_MESONS = one_end(f'slice="3" dilution="spin colour even-odd" spacing="2 2 4" {LISTED}')


def test_full_dilution_gives_the_exact_loops_and_mesons():
    invert(job(FULL_LOOPS, FULL_MESONS), "-o", "report.xml")
    assert abs(stored("loops")[0] - exact_loops()).max() < 1e-10
    assert abs(stored("one-end")[0] - exact_mesons(3)).max() < 1e-11
    assert counts("columns") == [12 * VOLUME, 3 * 12 * 16]
    assert stored("loops", "momenta").tolist() == [list(p) for p in MOMENTA]


def test_fully_diluted_estimates_are_the_same_in_another_gauge_and_on_two_ranks():
    u = random_links(SHAPE).reshape(*SHAPE, 4, 3, 3)
    g = np.roll(u[..., 1, :, :], 1, axis=0)
    ahead = np.stack([np.roll(g, -1, axis=3 - mu) for mu in range(4)], axis=4)
    Path("links.lime").write_bytes(ildg_file(g[..., None, :, :] @ u @ ahead.conj().swapaxes(-1, -2)))
    pion = one_end(f'slice="1" noise="z2" dilution="spin colour" spacing="2 2 4" {LISTED}')
    invert(job(FULL_LOOPS, pion), ranks=2)
    assert abs(stored("loops")[0] - exact_loops()).max() < 1e-10
    assert abs(stored("one-end")[0] - exact_mesons(1)).max() < 1e-11


def assert_unbiased(hits, exact):
    """The squared deviations of the means are no larger than the scatter of the hits predicts."""
    variance = hits.var(axis=0, ddof=1) / len(hits)
    assert np.mean(abs(hits.mean(axis=0) - exact) ** 2 / (variance + 1e-20)) < 2
    assert np.sqrt(variance).max() < 0.02 * abs(exact).max()


def test_hits_scatter_about_the_exact_values():
    elements = (
        loops(f'{LISTED} noise="z2"', hits=120),
        one_end(f'slice="2" {LISTED}', hits=60),
        one_end(f'slice="2" dilution="none" name="pion" {LISTED}', hits=120, seed=2),
    )
    invert(job(*elements, solver='tolerance="1e-6"'))
    assert_unbiased(stored("loops"), exact_loops())
    assert_unbiased(stored("one-end"), exact_mesons(2))
    assert_unbiased(stored("pion"), exact_mesons(2)[15:])
    assert set(stored("pion", "gammas")) == {15} and stored("loops", "hits").tolist() == list(range(120))


def test_a_step_moves_the_slice_from_hit_to_hit():
    invert(job(one_end('slice="3" slice-step="2" dilution="spin colour" spacing="2 2 4"', hits=2)))
    assert stored("one-end", "slices").tolist() == [3, 1]
    assert abs(stored("one-end")[1, :, 0] - exact_mesons(1)[:, 1]).max() < 1e-11


def test_hits_share_full_batches_and_the_set_up_of_the_propagator(monkeypatch):
    def set_up_launches(name, *elements):
        monkeypatch.setenv("QUIVER_SIMULATED_PROFILE", name)
        solver = 'type="multigrid" vectors="6" setup-rounds="1" sweeps="1" tolerance="1e-2"'
        text = job(
            '<source type="wall" slice="0"/>',
            *elements,
            mass="9",
            solver=solver,
            gauge='generate="unit" lattice="2 4 4 8"',
        )
        invert(text, "-o", "report.xml", program="tests/invert-simulated")
        rows = [line.split("\t") for line in Path(name).read_text().splitlines()]
        return {
            tuple(row[:3]): int(row[3]) for row in rows if row[0] in ("setup_kernels.c", "square_kernels.c")
        }

    alone = set_up_launches("alone.tsv")
    assert set_up_launches("both.tsv", loops('dilution="spin even-odd"', hits=4)) == alone and any(
        alone.values()
    )
    assert counts("columns") == [24, 8] and counts("batches") == [2, 1]


def test_open_boundaries_get_no_noise():
    invert(job(loops('dilution="time"'), action='open-time="true"'), "-o", "report.xml")
    scalar = stored("loops")[0, 0, 0]
    assert counts("columns") == [2] and not scalar[[0, 3]].any() and scalar[1:3].real.min() > 10


def test_the_simulated_device_gives_the_same_hits_at_each_mass():
    text = job(loops(f'dilution="colour" {LISTED}', hits=2), one_end(f'slice="1" {LISTED}'), mass="0.5 9")
    found = []
    for program in "invert", "tests/invert-simulated":
        invert(text, "--overwrite", program=program)
        found.append([stored(name, mass=mass) for name in ("loops", "one-end") for mass in ("0.5", "9")])
    for on_cpu, on_gpu in zip(*found, strict=True):
        assert abs(on_gpu - on_cpu).max() < 1e-10 * abs(on_cpu).max()
    assert found[0][1][0, 0, 1] == pytest.approx(4 * [12 * 16 / 13], rel=0.02)


def test_a_stopped_job_goes_on_from_the_hits_that_it_has():
    text = job(loops('dilution="spin colour time even-odd"', hits=4), solver='tolerance="1e-4"')
    invert(text)
    whole = stored("loops")
    invert(text, "--overwrite", "--time-limit", "0.001", status=4)
    assert len(stored("loops")) == 1
    assert invert(text, "--resume", "-o", "report.xml").stdout.count("hits:") == 3
    assert (stored("loops") == whole).all()
    assert invert(text, "--verify").stdout.count("verified:") == 4

    with h5py.File("n.h5", "r+") as file:
        file["g/loops/0.5/00003/values"][0, 0, 0, 0] = 0
    assert "checksum" in invert(text, "--verify", status=2).stderr
    assert invert(text, "--resume").stdout.count("hits:") == 1 and (stored("loops") == whole).all()
    assert "other inputs" in invert(text.replace('seed="1"', 'seed="2"'), "--resume", status=2).stderr


def test_a_signal_ends_a_long_hit_and_stores_none_of_it():
    Path("job.xml").write_text(
        job(loops('dilution="spin colour time" spacing="8 8 8 1"'), gauge='generate="unit" lattice="8 8 8 8"')
    )
    with subprocess.Popen([BUILD / "invert", "job.xml"], stdout=subprocess.PIPE, text=True) as running:
        next(line for line in running.stdout if line.startswith("solver:"))
        running.terminate()
        running.communicate(timeout=60)
    assert running.returncode == 4 and not Path("n.h5").exists()


def test_a_hit_that_does_not_converge_is_not_stored():
    invert(job(loops(""), solver='max-iterations="2"'), status=3)
    assert not Path("n.h5").exists()


def test_the_same_noise_twice_gets_a_warning():
    assert "same noise" in invert(job(loops(""), loops('name="b" dilution="spin"')), "--dry-run").stderr
    assert "same noise" not in invert(job(loops(""), loops('name="b"', seed=2)), "--dry-run").stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (job(loops('spacing="2 2 3 1"')), "does not divide the extent 4"),
        (job(loops("", hits=0)), "hits"),
        (job(loops('dilution="color"')), "colour"),
        (job(one_end('slice="4"')), "slice"),
        (job(one_end('slice="0"'), action='open-time="true"'), "slice"),
        (job(one_end('slice="0" dilution="time"')), "no dilution in time"),
        (job(one_end('slice="0" momentum-squared="6"')), "over the limit of 64"),
        (job(loops(""), solver='spins="upper"'), "all spins"),
        (job(loops(""), "<spectrum/>"), "<source>"),
        (job(loops(""), '<gauge generate="unit" lattice="2 2 4 4"/>'), "needs {cfg}"),
    ],
    ids=lambda value: "" if "<invert>" in value else value,
)
def test_bad_input_is_refused(text, message):
    assert message in refusal(text)


def test_hits_of_other_inputs_are_not_left_beside_new_ones():
    def estimate(csw, hits):
        gauge = '<gauge generate="unit" lattice="2 2 2 4"/>'
        element = f'<loops hits="{hits}" seed="1" dilution="spin colour" file="n.h5"/>'
        return f'<invert>{gauge}<action type="clover" mass="1" csw="{csw}"/>{element}</invert>'

    invert(estimate(1, 3))
    assert "would not replace" in invert(estimate(2, 2), "--resume", "--overwrite", status=2, ranks=2).stderr
    for csw, hits in (1, 2), (2, 3), (3, 4):
        invert(estimate(csw, hits), "--resume", "--overwrite")

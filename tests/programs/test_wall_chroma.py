"""Domain-wall quarks in Chroma's dialect."""

from pathlib import Path

import chroma_xml as cx
import numpy as np
import pytest
from chroma_xml import tags
from programs import correlator, invert, refusal, report
from test_chroma_sources import ZN_NOISE
from wall_jobs import (
    ANISOTROPY,
    CG,
    DWF,
    MOBIUS,
    NEF,
    SHAPE,
    SIGNS,
    chroma_solve,
    correlators,
    job,
    observables,
)

PION, MIDPOINT = "DWF_Psuedo_Pseudo", "DWF_MidPoint_Pseudo"
OF_NEF = ["time_direction", MIDPOINT, PION]
OF_DWF = ["bulk_norm2", "time_direction", "DWF_ConservedAxial", "DWF_LocalAxial", MIDPOINT, PION]

LIMITS = tags(RsdTarget=1e-11, MaxIter=2000)
MDWF = tags(invType="MDWF_INVERTER") + LIMITS + SHAPE + tags(b5=1.4, c5=0.4)
QUDA = tags(invType="QUDA_NEF_INVERTER", NEFParams=SHAPE + tags(b5="1.4 1.4 1.4 1.4", c5=0.4)) + LIMITS
STORE = cx.file_task("QIO_WRITE", "prop", "q.lime")


def run(
    gauge: Path, *tasks: str, source: str = cx.source(), flags: tuple[str, ...] = (), ranks: int = 1
) -> str:
    return invert(cx.job(gauge, source, *tasks), "-o", "report.xml", *flags, ranks=ranks).stdout


def test_a_weak_field_gives_the_numbers_of_chroma():
    """They are from Chroma's regression case prec_dwf, which ran in single precision."""
    action = tags(FermAct="DWF", OverMass=1.2, Mass=0.4, N5=4) + SIGNS
    action += tags(AnisoParam=tags(anisoP=True, t_dir=3, xi_0=2.464, nu=1.2))
    source = cx.source("SHELL", cx.gaussian(width=2, steps=5), at="0 0 0 0")
    seed = tags(RNG=tags(Seed="".join(tags(elem=digit) for digit in (11, 11, 11, 0))))
    text = cx.job("", source, chroma_solve(action)).replace("SZINQIO", "WEAK_FIELD")
    invert(text.replace("<Cfg>", seed + "<Cfg>"), "-o", "report.xml")
    found = observables()
    assert list(found) == OF_DWF and len(report().findall(".//DWF_QuarkProp4/Qprop")) == 12
    assert found["bulk_norm2"] == pytest.approx([0.2318821, 0.01537374], rel=1e-5)
    for name, wanted in {
        "DWF_ConservedAxial": [-0.02397439, -0.008949869, -0.002398158],
        "DWF_LocalAxial": [-0.05028691, -0.0151099, -0.005004862],
        MIDPOINT: [0.004030217, 0.0003961284, 4.971103e-05],
        PION: [0.06392939, 0.01779033, 0.008065362],
    }.items():
        assert found[name][1:4] == pytest.approx(wanted, rel=1e-5)


@pytest.mark.parametrize(("j_decay", "ranks"), [(3, 1), (1, 2)])
def test_the_conserved_current_has_the_divergence_of_the_ward_identity(gauge, j_decay, ranks):
    """A(t) - A(t - 1) = 2 m C + 2 J5q, but on the source's slice, which comes first."""
    run(gauge, chroma_solve(DWF), source=cx.source(j_decay=j_decay), ranks=ranks)
    found = observables()
    divergence = np.diff(found["DWF_ConservedAxial"])
    assert divergence == pytest.approx((0.6 * found[PION] + 2 * found[MIDPOINT])[1:], rel=1e-8)
    assert found["time_direction"] == j_decay and len(found[PION]) == (8 if j_decay == 3 else 4)
    assert sum(correlator()) == pytest.approx(found[PION].sum(), rel=1e-12)


def test_obsvp_changes_the_entry_but_not_the_propagator(gauge):
    invert(job(gauge, MOBIUS), "-o", "short.xml")
    wanted = correlators("short.xml")
    run(gauge, chroma_solve(observes=False), STORE)
    assert report().find(".//DWF_QuarkProp4") is None and len(report().findall(".//QuarkProp4/Qprop")) == 12
    assert correlators() == pytest.approx(wanted, rel=1e-9)

    assert "resumed:" in run(gauge, chroma_solve(), STORE, flags=("--resume",))
    found = observables()
    assert list(found) == OF_NEF
    assert np.array([found[PION], found[MIDPOINT]]) == pytest.approx(np.roll(wanted[:, 0], -5, -1), rel=1e-8)
    assert "solver:" not in run(gauge, chroma_solve(), STORE, flags=("--resume",))
    assert list(observables()) == OF_NEF


def test_half_the_spins_give_no_observables(gauge):
    run(gauge, chroma_solve(DWF, spins="UPPER"))
    assert report().find(".//DWF_QuarkProp4") is None and len(report().findall(".//QuarkProp4/Qprop")) == 6


def test_other_spellings_verify_the_same_propagator(gauge):
    former = tags(FermAct="DWF", Mass=0.3, ChiralParam=tags(OverMass=1.7, N5=4, a5=2)) + SIGNS
    as_nef = tags(FermAct="UNPRECONDITIONED_NEF", b5=1, c5=0) + SHAPE + SIGNS + ANISOTROPY
    run(gauge, chroma_solve(DWF, observes=False), STORE)
    for action in former, as_nef, DWF.replace("DWF", "UNPRECONDITIONED_DWF") + tags(a5=3):
        done = invert(cx.job(gauge, cx.source(), chroma_solve(action), STORE), "--resume", "--dry-run")
        assert ("NEF ignores <AnisoParam>" in done.stderr) if action == as_nef else not done.stderr
    assert "other inputs" in refusal(
        cx.job(gauge, cx.source(), chroma_solve(DWF + ANISOTROPY), STORE), "--resume"
    )


@pytest.mark.parametrize(
    ("solver", "limit"),
    [(MDWF, 2000), (QUDA + tags(SolverType="BICGSTAB"), 2000), (CG.replace("CG_", "EIG_CG_"), 100000)],
    ids=["mdwf", "quda", "eigcg"],
)
def test_each_solver_runs_as_cg(gauge, solver, limit):
    done = invert(cx.job(gauge, cx.source(), chroma_solve(solver=solver)), "--dry-run")
    assert f"runs as CG, to a true residual of 1e-11 within {limit} iterations" in done.stdout
    assert not done.stderr


@pytest.mark.parametrize(
    ("action", "solver", "cause"),
    [
        (NEF, QUDA.replace("1.4 1.4<", "1.5 1.4<"), "<NEFParams> differs from <FermionAction> in <b5>"),
        (NEF, QUDA.replace("<N5>4", "<N5>8"), "in <N5>"),
        (NEF, QUDA.replace("0.3", "0.03"), "in <Mass>"),
        (NEF, MDWF.replace("1.7", "1.8"), "<InvertParam> differs from <FermionAction> in <OverMass>"),
        (NEF, MDWF.replace("0.4", "0.5"), "in <c5>"),
        (NEF, MDWF + ANISOTROPY, "in <AnisoParam>"),
        (NEF, cx.SOLVER, "BICGSTAB_INVERTER does not suit domain-wall quarks"),
        (cx.clover(), MDWF, "MDWF_INVERTER suits only the actions DWF and NEF"),
        (NEF.replace("<N5>4", "<N5>7"), CG, "Ls is 7"),
        (NEF.replace("1.7", "-1.7"), CG, "M5 is -1.7"),
        (NEF.replace("Mass>0.3</Mass", "Kappa>0.12</Kappa"), CG, "lacks <Mass>"),
        (DWF + ANISOTROPY.replace("AnisoParam", "AnisoParams"), CG, "did you mean <AnisoParam>?"),
    ],
    ids=lambda value: "" if "</" in value else value,
)
def test_what_does_not_suit_is_refused(gauge, action, solver, cause):
    message = refusal(cx.job(gauge, cx.source(), chroma_solve(action, solver)))
    assert cause in message and message.count("job.xml") == 1


@pytest.mark.parametrize("slices", [4, 7])
def test_the_plug_in_is_offered_for_the_slices_that_it_serves(gauge, slices):
    solve = chroma_solve(DWF.replace("<N5>4", f"<N5>{slices}"))
    message = refusal(cx.job(gauge, cx.source(), solve, cx.task("WILSLP", None, {})))
    assert ("plug-in" in message) == (slices == 4)


def test_chromas_names_in_a_short_job_are_not_taken_for_m5(gauge):
    assert "called b and c" in refusal(job(gauge, MOBIUS.replace(" b=", " b5=")))


def test_a_fermion_has_no_observables(gauge):
    run(gauge, chroma_solve().replace(">PROPAGATOR<", ">PROPAGATOR_FERM<"), source=ZN_NOISE)
    assert len(report().findall(".//QuarkProp4/Qprop")) == 1 and correlators().all()


def test_wilsons_currents_are_refused(gauge):
    tasks = cx.source(), chroma_solve(), cx.sink(), cx.spectrum(currents=True)
    assert "set <CurrentP> to false" in refusal(cx.job(gauge, *tasks))

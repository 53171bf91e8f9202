"""Chroma's own programs with the plug-in. These need a build that holds them (docs/plugin.md)."""

import itertools
import re
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import chroma_xml as cx
import pytest
from programs import BUILD, chroma_job, correlator, propagator_task, report
from wall_jobs import ANISOTROPY, DWF, NEF, chroma_solve, observables

pytestmark = pytest.mark.skipif(not (BUILD / "hmc-quiver").exists(), reason="the build has no Chroma")

CG = "<invType>CG_INVERTER</invType><RsdCG>1e-13</RsdCG><MaxCG>2000</MaxCG>"
QUIVER = CG.replace("CG_INVERTER", "QUIVER_INVERTER")


def chroma(job, program="chroma-quiver", grid="1 1 1 1", succeeds=True):
    Path("job.xml").write_text(job)
    ranks = 2 ** grid.count("2")
    files = ["-i", "job.xml", "-o", "report.xml", "-l", "log.xml"]
    command = ["mpirun", "-n", str(ranks), BUILD / program, *files, "-geom", *grid.split()]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300)
    assert (done.returncode == 0) == succeeds, done.stdout[-3000:]
    assert ("QUIVER: version" in done.stdout) == ("QUIVER_INVERTER" in job) or not succeeds
    return done.stdout


def chromas_residuals():
    return [float(node.text) for node in report().iterfind(".//Qprop/resid")]


@pytest.mark.parametrize("case", ["p01", "p02", "p06", "p11", "p13", "p15", "p17", "p18", "p31"])
def test_chromas_cases_need_only_another_invtype(shared, case):
    folder = shared / "data/chroma"
    (job,), (wanted,) = folder.glob(f"{case}*.ini.xml"), folder.glob(f"{case}*.out.xml")
    text = job.read_text().replace("<cfg_file>", f"<cfg_file>{folder}/")
    chroma(re.sub(r"<invType>\w+", "<invType>QUIVER_INVERTER", text))
    assert correlator() == pytest.approx(correlator(wanted), rel=1e-9, abs=0)
    assert len(chromas_residuals()) == 12 and max(chromas_residuals()) < 1e-11


@pytest.mark.parametrize(
    ("action", "grid", "tags"),
    [
        ("SEOPREC_CLOVER", "1 1 1 1", ""),
        ("CLOVER", "2 1 1 1", "<SolverType>CG</SolverType>"),
        ("UNPRECONDITIONED_CLOVER", "1 2 1 2", "<CudaSloppyPrecision>SINGLE</CudaSloppyPrecision>"),
        ("CLOVER", "1 1 1 2", "<SubspaceID>kept</SubspaceID><ThresholdCount>1</ThresholdCount>"),
    ],
)
def test_forms_grids_and_methods_agree_with_chromas_cg(gauge, action, grid, tags):
    chroma(chroma_job(gauge, propagator_task(solver=CG)))
    wanted = correlator()
    log = chroma(
        chroma_job(gauge, propagator_task(solver=QUIVER + tags)).replace(">CLOVER<", f">{action}<"), grid=grid
    )
    assert correlator() == pytest.approx(wanted, rel=1e-9, abs=0)
    assert ("refreshing the subspace kept" in log) == ("SubspaceID" in tags)


def test_columns_that_chroma_hands_over_together_are_solved_together(gauge):
    log = chroma(chroma_job(gauge, propagator_task(solver=QUIVER)))
    solves = [line for line in log.splitlines() if "true relative residual" in line]
    if "MRHS interface" in log:  # the branch devel
        assert len(solves) == 1 and solves[0].endswith("12 columns")
    else:
        assert len(solves) == 12


@pytest.mark.parametrize("t_dir", range(4))
def test_time_may_be_any_direction_of_an_anisotropic_action(gauge, t_dir):
    anisotropy = f"""<clovCoeffR>1.2</clovCoeffR><clovCoeffT>0.8</clovCoeffT>
      <AnisoParam><anisoP>true</anisoP><t_dir>{t_dir}</t_dir><xi_0>2</xi_0><nu>1.3</nu></AnisoParam>"""
    found = []
    for solver in CG, QUIVER:
        job = chroma_job(gauge, propagator_task(solver=solver))
        chroma(job.replace("<clovCoeff>1.5</clovCoeff>", anisotropy))
        found.append(correlator())
    assert found[1] == pytest.approx(found[0], rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<Kappa>", "<TwistedM>0.1</TwistedM><Kappa>", "its operator differs from Quiver's"),
        ("<MaxCG>2000", "<MaxCG>3", "reached the limit of 3 iterations"),
        ("<MaxCG>", "<stop>slice</stop><MaxCG>", "<stop> must be auto, lattice or slices"),
        ("<RsdCG>1e-13</RsdCG>", "", "there is no tolerance"),
        ("<RsdCG>", "<RsdTarget>1e-5</RsdTarget><RsdCG>", "<RsdTarget> and <RsdCG> differ"),
    ],
)
def test_what_cannot_be_solved_ends_the_run(gauge, old, new, message):
    job = chroma_job(gauge, propagator_task(solver=QUIVER)).replace(old, new)
    assert message in chroma(job, succeeds=False)


def walled_job(action: str, solver: str, observes: bool = True) -> str:
    solve = chroma_solve(action, solver, observes)
    return cx.job("none", cx.source(at="1 0 1 3"), solve, lattice="4 2 2 4").replace("SZINQIO", "WEAK_FIELD")


@pytest.mark.parametrize(
    ("action", "grid"),
    [
        (DWF + ANISOTROPY, "1 1 1 1"),
        (DWF.replace("DWF", "UNPRECONDITIONED_DWF") + ANISOTROPY.replace("t_dir>3", "t_dir>1"), "1 1 1 1"),
        (NEF, "1 1 1 1"),
        (NEF.replace("NEF", "UNPRECONDITIONED_NEF").replace("0.4", "1.4"), "1 1 1 1"),
        (NEF, "2 1 1 2"),
    ],
    ids=["dwf", "whole dwf", "nef", "whole borici", "ranks"],
)
def test_domain_walls_agree_with_chromas_cg(action, grid):
    chroma(walled_job(action, CG))
    wanted, pion = observables(), correlator()
    chroma(walled_job(action, QUIVER + "<SolverType>BICGSTAB</SolverType>"), grid=grid)
    for name, found in observables().items():
        assert found == pytest.approx(wanted[name], rel=1e-9, abs=1e-12), name  # a current has zeros
    assert len(chromas_residuals()) == 12 and max(chromas_residuals()) < 1e-11
    chroma(walled_job(action, QUIVER, observes=False), grid=grid)
    assert correlator() == pytest.approx(pion, rel=1e-9, abs=0)


ZOLOTAREV = cx.tags(ApproxMin=0.1, ApproxMax=4, ApproximationType="ZOLOTAREV")


@pytest.mark.parametrize(
    ("action", "solver", "message"),
    [
        (NEF.replace("NEF", "ZOLO_NEF") + ZOLOTAREV, QUIVER, "DWF or NEF"),
        (NEF.replace("<N5>4", "<N5>5"), QUIVER, "Ls is 5"),
        (NEF, QUIVER.replace("2000", "3") + "<RsdToleranceFactor>10</RsdToleranceFactor>", "limit of 3"),
    ],
    ids=["zolotarev", "odd", "limit"],
)
def test_domain_walls_that_cannot_be_solved_end_the_run(action, solver, message):
    assert message in chroma(walled_job(action, solver), succeeds=False)


ACTION = """<FermionAction><FermAct>CLOVER</FermAct><Kappa>0.125</Kappa><clovCoeff>1.5</clovCoeff>
  <FermionBC><FermBC>SIMPLE_FERMBC</FermBC><boundary>1 1 1 -1</boundary></FermionBC></FermionAction>"""


def two_flavours(solver):
    return f"""<Name>TWO_FLAVOR_EOPREC_CONSTDET_FERM_MONOMIAL</Name>{ACTION}
      <InvertParam>{solver}</InvertParam>
      <ChronologicalPredictor><Name>LAST_SOLUTION_4D_PREDICTOR</Name></ChronologicalPredictor>"""


def one_flavour(solver):
    def approximation(name, root):
        return f"""<{name}><InvertParam>{solver}</InvertParam><RationalApprox>
          <ratApproxType>REMEZ</ratApproxType><numPower>-1</numPower><denPower>{root}</denPower>
          <lowerMin>0.01</lowerMin><upperMax>60</upperMax><degree>8</degree></RationalApprox></{name}>"""

    return f"""<Name>ONE_FLAVOR_EOPREC_CONSTDET_FERM_RAT_MONOMIAL</Name><num_pf>1</num_pf>
      <Action>{ACTION}{approximation("ActionApprox", 4)}{approximation("ForceApprox", 2)}</Action>"""


def trajectory(gauge, quarks):
    monomials = {
        "quarks": quarks,
        "even": f"<Name>N_FLAVOR_LOGDET_EVEN_EVEN_FERM_MONOMIAL</Name>{ACTION}<num_flavors>2</num_flavors>",
        "gluons": """<Name>GAUGE_MONOMIAL</Name><GaugeAction><Name>WILSON_GAUGEACT</Name><beta>5.6</beta>
          <GaugeBC><Name>PERIODIC_GAUGEBC</Name></GaugeBC></GaugeAction>""",
    }
    listed = "".join(
        f"<elem>{text}<NamedObject><monomial_id>{name}</monomial_id></NamedObject></elem>"
        for name, text in monomials.items()
    )
    ids = "".join(["<monomial_ids>", *(f"<elem>{name}</elem>" for name in monomials), "</monomial_ids>"])
    return f"""<Params><MCControl>
      <Cfg><cfg_type>SZINQIO</cfg_type><cfg_file>{gauge}</cfg_file></Cfg>
      <RNG><Seed><elem>7</elem><elem>1</elem><elem>2</elem><elem>3</elem></Seed></RNG>
      <StartUpdateNum>0</StartUpdateNum><NWarmUpUpdates>0</NWarmUpUpdates><ReproCheckP>false</ReproCheckP>
      <NProductionUpdates>2</NProductionUpdates><NUpdatesThisRun>2</NUpdatesThisRun>
      <ReverseCheckP>false</ReverseCheckP><InlineMeasurements/>
      <SaveInterval>9</SaveInterval><SavePrefix>run</SavePrefix><SaveVolfmt>SINGLEFILE</SaveVolfmt>
    </MCControl><HMCTrj>
      <Monomials>{listed}</Monomials><Hamiltonian>{ids}</Hamiltonian><nrow>4 4 4 8</nrow>
      <MDIntegrator><tau0>0.2</tau0>
        <Integrator><Name>LCM_STS_LEAPFROG</Name><n_steps>5</n_steps>{ids}</Integrator></MDIntegrator>
    </HMCTrj></Params>"""


@pytest.mark.parametrize(
    ("quarks", "grid"), [*itertools.product([two_flavours, one_flavour], ["1 1 1 1", "1 1 1 2"])]
)
def test_hmc_changes_the_energy_as_with_chromas_cg(gauge, quarks, grid):
    changes = []
    for solver in (CG, QUIVER):
        chroma(trajectory(gauge, quarks(solver)), "hmc-quiver", grid)
        changes.append([float(node.text) for node in ET.parse("log.xml").iter("deltaH")])
    print(changes)
    assert len(changes[0]) == 2 and min(map(abs, changes[0])) > 1e-4
    assert changes[1] == pytest.approx(changes[0], abs=1e-6)

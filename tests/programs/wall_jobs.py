"""Jobs of domain-wall quarks."""

import chroma_xml as cx
import numpy as np
from chroma_xml import tags
from programs import report

SIMULATED = "tests/invert-simulated"
MOBIUS = 'type="mobius" mass="0.3" m5="1.7" ls="4" b="1.4" c="0.4"'
POINT = '<source type="point" at="1 2 3 5"/>'


def job(gauge, action=MOBIUS, rest=POINT, solver='tolerance="1e-11"'):
    return f'<invert><gauge file="{gauge}"/><action {action}/><solver {solver}/>{rest}</invert>'


def correlators(path="report.xml"):
    """[the pion or the midpoint, solve, slice]"""
    found = [report(path).findall(f".//{name}") for name in ("prop_corr", "midpoint_corr")]
    return np.array([[each.text.split() for each in kind] for kind in found], dtype=float)


def iterations(path="report.xml"):
    return [int(each.text) for each in report(path).iterfind(".//n_count")]


SHAPE = tags(OverMass=1.7, Mass=0.3, N5=4)
SIGNS = tags(FermionBC=tags(FermBC="SIMPLE_FERMBC", boundary="1 1 1 -1"))
DWF = tags(FermAct="DWF") + SHAPE + SIGNS
NEF = tags(FermAct="NEF") + SHAPE + tags(b5=1.4, c5=0.4) + SIGNS  # the same as MOBIUS
ANISOTROPY = tags(AnisoParam=tags(anisoP=True, t_dir=3, xi_0=2, nu=1.2))
CG = tags(invType="CG_INVERTER", RsdCG=1e-11, MaxCG=2000)


def chroma_solve(action: str = NEF, solver: str = CG, observes: bool = True, spins: str = "FULL") -> str:
    parameters = tags(version=10, quarkSpinType=spins, obsvP=observes, FermionAction=action)
    return cx.propagator(parameters=parameters, solver=solver)


def observables(path: str = "report.xml") -> dict[str, np.ndarray]:
    """All that follows the columns in <DWF_QuarkProp4>, in its order."""
    found = (each for each in report(path).find(".//DWF_QuarkProp4") if each.tag != "Qprop")
    return {each.tag: np.array("".join(each.itertext()).split(), dtype=float) for each in found}

"""Jobs of domain-wall quarks."""

import numpy as np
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

"""A pion with two units of momentum along z, contracted by hand: boosted_pion.py GAUGE_FILE"""

import sys

import quiver

gauge = quiver.Gauge.read(sys.argv[1])
# Two propagators are to come, which may repay the set-up of multigrid.
solver = quiver.Solver(quiver.Operator(gauge, kappa=0.1333, csw=1.769), expected_columns=24)


def propagator(shell: quiver.Shell) -> quiver.Propagator:
    return shell.sink(solver.solve(shell.source(at=(0, 0, 0, 0))))


boosted = quiver.Shell(gauge, width=3, steps=20, boost=(0, 0, 1.3))
quark, antiquark = propagator(boosted), propagator(boosted.for_antiquark())

g5 = quiver.gamma("5")
way_back = g5 @ antiquark.H @ g5
(pion,) = (way_back @ g5 @ quark @ g5).trace().project(momenta=[(0, 0, 2)])

if gauge.context.is_first:
    for t, value in enumerate(pion):
        print(t, value.real)

"""The disconnected scalar loop on each time slice, from noise: loop.py GAUGE_FILE HITS SEED"""

import sys

import quiver

gauge = quiver.Gauge.read(sys.argv[1])
solver = quiver.Solver(quiver.Operator(gauge, kappa=0.1333, csw=1.769))

loops = quiver.loops(solver, hits=int(sys.argv[2]), seed=int(sys.argv[3]), dilution="spin")

SCALAR = 0  # Gamma(0) is the unit matrix
(mean,), (error,) = loops.mean[SCALAR], loops.error[SCALAR]

if gauge.context.is_first:
    for t, (value, uncertainty) in enumerate(zip(mean.real, error.real, strict=True)):
        print(t, value, uncertainty)

"""The nucleon's bare axial charge, from a three-point function: axial_charge.py GAUGE_FILE SEPARATION"""

import sys

import quiver

gauge = quiver.Gauge.read(sys.argv[1])
separation = int(sys.argv[2])
solver = quiver.Solver(quiver.Operator(gauge, kappa=0.1333, csw=1.769))
shell = quiver.Shell(gauge, width=3, steps=20)

forward = solver.solve(shell.source(at=(0, 0, 0, 0)))
smeared = shell.sink(forward)
(nucleon,) = quiver.spectrum(smeared).nucleon

# The proton's sink with one quark line left open. The isovector current needs u - d.
sink = quiver.proton_sink(smeared, separation, "u", spin="z")
sink -= quiver.proton_sink(smeared, separation, "d", spin="z")
sequential = solver.solve(shell.smear_source(sink))

AXIAL = 11  # Gamma(11) is gamma_z gamma_5
(axial,) = quiver.currents(sequential, forward).local[AXIAL]

if gauge.context.is_first:
    for t, value in enumerate(axial[: separation + 1]):
        print(t, value.imag / nucleon[separation].real)

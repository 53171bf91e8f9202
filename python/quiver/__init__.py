"""Lattice QCD on GPUs and CPUs: gauge fields, quarks, solvers and contractions.

Fields stay on the device, and each operation gives a new one. Calls are collective over a context's
ranks, and raise the same kind of exception on all of them.
Options have the names and the meaning of those in quiver.h.
"""

from quiver._abi import PREFIX
from quiver._arrays import DeviceArray
from quiver._context import Context, version
from quiver._density import Density
from quiver._eigenspace import Eigenspace
from quiver._errors import BadInput, Cancelled, MachineFailed, NotConverged, QuiverError
from quiver._estimates import Estimates, loops, one_end
from quiver._gamma import gamma
from quiver._gauge import Flow, Gauge, Observables
from quiver._hadrons import Spectrum, spectrum
from quiver._mobius import Mobius
from quiver._momenta import momenta
from quiver._multigrid import Multigrid, Schwarz
from quiver._operator import Operator
from quiver._quarks import Propagator, Quarks
from quiver._solver import Result, Solver
from quiver._sources import Shell, corner_wall, gauge_of, identity, links_of, noise, point, volume, wall
from quiver._staggered import Staggered
from quiver._three_point import Currents, currents, meson_sink, proton_sink

__version__ = "1.1.0"

__all__ = [
    "PREFIX",
    "BadInput",
    "Cancelled",
    "Context",
    "Currents",
    "Density",
    "DeviceArray",
    "Eigenspace",
    "Estimates",
    "Flow",
    "Gauge",
    "MachineFailed",
    "Mobius",
    "Multigrid",
    "NotConverged",
    "Observables",
    "Operator",
    "Propagator",
    "Quarks",
    "QuiverError",
    "Result",
    "Schwarz",
    "Shell",
    "Solver",
    "Spectrum",
    "Staggered",
    "corner_wall",
    "currents",
    "gamma",
    "gauge_of",
    "identity",
    "links_of",
    "loops",
    "meson_sink",
    "momenta",
    "noise",
    "one_end",
    "point",
    "proton_sink",
    "spectrum",
    "version",
    "volume",
    "wall",
]

"""Quiver solves the Dirac equation of Wilson-clover, staggered and domain-wall quarks on numpy arrays.

The names and the meaning of all options are those of quiver.h. Calls are collective over a context's ranks,
and raise the same kind of exception on all of them.
"""

from quiver._context import Context, version
from quiver._eigenspace import Eigenspace
from quiver._errors import BadInput, Cancelled, MachineFailed, NotConverged, QuiverError
from quiver._mobius import Mobius
from quiver._operator import Gauge, Operator
from quiver._solver import Multigrid, Result, Schwarz, Solver
from quiver._staggered import Staggered

__all__ = [
    "BadInput",
    "Cancelled",
    "Context",
    "Eigenspace",
    "Gauge",
    "MachineFailed",
    "Mobius",
    "Multigrid",
    "NotConverged",
    "Operator",
    "QuiverError",
    "Result",
    "Schwarz",
    "Solver",
    "Staggered",
    "version",
]

"""Multigrid's set-up, and the parameters of Schwarz."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import byref
from dataclasses import asdict, dataclass

from quiver import _abi as abi
from quiver._abi import library
from quiver._context import Context, parent
from quiver._errors import BadInput
from quiver._handle import Handle
from quiver._operator import Operator
from quiver._values import filled, instance, number_of


@dataclass(frozen=True)
class Schwarz:
    """What is 0 is chosen from the local lattice."""

    block: Sequence[int] = (0, 0, 0, 0)
    cycles: int = 0
    steps: int = 0


def c_schwarz(schwarz: Schwarz | None) -> abi.qv_schwarz:
    given = Schwarz() if schwarz is None else instance("schwarz", Schwarz, schwarz)
    return filled(abi.qv_schwarz, **asdict(given))


class Multigrid(Handle):
    """A set-up that solvers for nearby masses and links can share. What is 0 is chosen for you."""

    def __init__(
        self,
        context: Context,
        *,
        precision: abi.Precision = "auto",
        levels: int = 0,
        vectors: int = 0,
        block: Sequence[int] = (0, 0, 0, 0),
        coarse_block: Sequence[int] = (0, 0, 0, 0),
        setup_rounds: int = 0,
        smoother: abi.Smoother = "auto",
        sweeps: int = 0,
        schwarz: Schwarz | None = None,
        coarse_tolerance: float = 0,
    ) -> None:
        super().__init__("multigrid", parent("context", Context, context)._gate, context)
        with self._gate.call():
            with self._checking("making a multigrid set-up"):
                options = filled(
                    abi.qv_multigrid_options,
                    precision=number_of(precision, abi.Precision),
                    levels=levels,
                    vectors=vectors,
                    block=block,
                    coarse_block=coarse_block,
                    setup_rounds=setup_rounds,
                    smoother=number_of(smoother, abi.Smoother),
                    sweeps=sweeps,
                    schwarz=c_schwarz(schwarz),
                    coarse_tolerance=coarse_tolerance,
                )
            self._check(library().qv_multigrid_create(self._root, byref(options), byref(self._raw)))

    def refresh(self, operator: Operator) -> None:
        with self._gate.call():
            with self._checking("refreshing a multigrid set-up"):
                if instance("operator", Operator, operator)._root is not self._root:
                    raise BadInput("the operator belongs to another context")
                pointers = self._pointer, operator._pointer
            self._check(library().qv_multigrid_refresh(*pointers))

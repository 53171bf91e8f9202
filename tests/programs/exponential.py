"""The operator with the exponential clover term in numpy. Its arguments are those of quiver.Operator."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from wilson import GAMMA5, clover_term, hop


@dataclass
class Exponential:
    links: np.ndarray
    mass: float
    csw: float
    csw_time: float | None = None
    twisted_mass: float = 0
    time_direction: int = -1  # or 3
    xi0: float = 1
    nu: float = 1
    open_time: bool = False
    cf: float = 1

    def __post_init__(self) -> None:
        self.u = self.links.reshape(*self.links.shape[:4], 4, 3, 3).astype(complex)
        self.u[-1, ..., 3, :, :] *= 0 if self.open_time else -1
        self.hopping = [self.nu / self.xi0] * 3 + [1]
        self.diagonal = self.mass + sum(self.hopping)

    def clover(self) -> np.ndarray:
        """C, as a 12x12 matrix for each site."""
        sites = self.u.shape[:4]
        unit = np.broadcast_to(np.einsum("rs,ab->rsab", np.eye(4), np.eye(3)), (*sites, 4, 4, 3, 3))
        in_time = self.csw if self.csw_time is None else self.csw_time
        return clover_term(self.u, unit, self.csw / self.xi0, in_time).swapaxes(5, 6).reshape(*sites, 12, 12)

    @cached_property
    def site_term(self) -> np.ndarray:
        """d exp(C / d) by the eigenvectors of C, and the twist."""
        values, vectors = np.linalg.eigh(self.clover())
        exponents = np.exp(values / self.diagonal)[..., None, :]
        term = self.diagonal * (vectors * exponents) @ vectors.conj().swapaxes(-1, -2)
        if self.open_time:
            term[[1, -2]] *= 1 + (self.cf - 1) / self.diagonal
            term[[0, -1]] = np.eye(12)
        return term + 1j * self.twisted_mass * np.kron(GAMMA5, np.eye(3))

    def times(self, field: np.ndarray) -> np.ndarray:
        """For the axes t, z, y, x, spin, source spin, colour, source colour."""
        inner = np.ones((len(field), *[1] * 7))
        inner[[0, -1]] = not self.open_time
        term = self.site_term.reshape(*field.shape[:4], 4, 3, 4, 3)
        return np.einsum("...rasb,...sjbk->...rjak", term, field) - inner * hop(
            self.u, inner * field, self.hopping
        )

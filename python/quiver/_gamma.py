"""Gamma matrices, in DeGrand and Rossi's basis and with Chroma's numbers."""

from __future__ import annotations

from functools import reduce

import numpy as np

from quiver._errors import BadInput
from quiver._values import Complexes, integer

CORNERS = np.array([[[0, 1j], [1j, 0]], [[0, -1], [1, 0]], [[1j, 0], [0, -1j]], [[1, 0], [0, 1]]])
BY_LETTER = {
    letter: np.block([[0 * corner, corner], [corner.conj().T, 0 * corner]])
    for letter, corner in zip("xyzt", CORNERS, strict=True)
} | {"5": np.diag([1, 1, -1, -1]).astype(complex)}


def gamma(which: int | str) -> Complexes:
    """A product of the letters x, y, z, t and 5, as in gamma("z5"); or Gamma(n).

    Gamma(n) has a factor for each bit of n from 0 to 15: x for the lowest, then y, z and t.
    """
    if not isinstance(which, str):
        number = integer("a gamma matrix's number", which)
        if not 0 <= number < 16:
            raise BadInput(f"Gamma(n) has n from 0 to 15, not {number}")
        which = "".join(letter for bit, letter in enumerate("xyzt") if number >> bit & 1)
    if not set(which) <= set(BY_LETTER):
        raise BadInput(f"{which!r} is no product of x, y, z, t and 5")
    product: Complexes = reduce(np.matmul, (BY_LETTER[letter] for letter in which), np.eye(4, dtype=complex))
    return product

"""The Wilson-clover operator in numpy, on propagators as formats.matrices gives them."""

import itertools

import numpy as np

PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
BLOCKS = [1j * PAULI[0], -1j * PAULI[1], 1j * PAULI[2], np.eye(2)]
GAMMA = [np.block([[0 * e, e], [e.conj().T, 0 * e]]) for e in BLOCKS]
GAMMA5 = np.diag([1, 1, -1, -1])


def from_neighbour(field, mu, step):
    return np.roll(field, -step, axis=3 - mu)


def spin_times(gamma, field):
    return np.einsum("ab,tzyxb...->tzyxa...", gamma, field)


def transported(u, field, mu, step):
    link = u[..., mu, None, None, :, :]
    if step > 0:
        return link @ from_neighbour(field, mu, 1)
    return from_neighbour(link.conj().swapaxes(-1, -2) @ field, mu, -1)


def hop(u, field, hopping=(1, 1, 1, 1)):
    return sum(
        hopping[mu] * spin_times(np.eye(4) - step * GAMMA[mu], transported(u, field, mu, step)) / 2
        for mu in range(4)
        for step in (1, -1)
    )


def clover_term(u, field, in_space=1, in_time=1):
    """-1/2 sum gamma_mu gamma_nu F_munu, with those weights for the planes."""
    total = 0
    for mu, nu in itertools.combinations(range(4), 2):
        turn = [(mu, 1), (nu, 1), (mu, -1), (nu, -1)]
        weight = in_time if nu == 3 else in_space
        for first in range(4):
            there = back = field
            for direction, step in (turn[first:] + turn[:first])[::-1]:
                there = transported(u, there, direction, step)
            for direction, step in turn[first:] + turn[:first]:
                back = transported(u, back, direction, -step)
            total = total - weight * spin_times(GAMMA[mu] @ GAMMA[nu], there - back) / 16
    return total


def dirac(links, field, mass, csw=0, twist=0, time_boundary=-1):
    u = links.reshape(*links.shape[:4], 4, 3, 3).astype(complex)
    u[-1, ..., 3, :, :] *= time_boundary
    return (
        (4 + mass) * field
        + 1j * twist * spin_times(GAMMA5, field)
        - hop(u, field)
        + csw * clover_term(u, field)
    )

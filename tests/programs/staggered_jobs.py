"""Jobs of staggered quarks, and plain references for them. Arrays are [t, z, y, x, ...]."""

import h5py
import numpy as np
from formats import lime_field
from programs import report

SIMULATED = "tests/invert-simulated"
HISQ = 'type="hisq" mass="0.3"'
POINT = '<source type="point" at="1 2 3 5"/>'


def job(gauge, action: str = HISQ, rest: str = POINT, solver: str = 'tolerance="1e-12"') -> str:
    return f'<invert><gauge file="{gauge}"/><action {action}/><solver {solver}/>{rest}</invert>'


def pions(path: str = "report.xml") -> np.ndarray:
    """[solve, slice]"""
    return np.array([each.text.split() for each in report(path).iterfind(".//prop_corr")], dtype=float)


def descriptions(path: str = "report.xml") -> list[str]:
    return [each.text for each in report(path).iterfind(".//Solver/description")]


def quarks_in(path: str) -> np.ndarray:
    """[..., sink colour, source colour]"""
    if path.endswith(".h5"):
        with h5py.File(path) as file:
            return file["propagator"][...].astype(complex)
    field = lime_field(path)
    return field.reshape(*field.shape[:4], 3, 3).astype(complex)


def naive_operator(gauge, mass: float, boundary, phases, psi: np.ndarray) -> np.ndarray:
    """(2 mass + D) psi, with the links of a LIME file."""
    links = lime_field(gauge).reshape(*psi.shape[:4], 4, 3, 3)
    t, z, y, x = np.indices(psi.shape[:4])
    out = 2 * mass * psi
    for mu, (coordinate, eta) in enumerate([(x, t), (y, t + x), (z, t + x + y), (t, 0 * t)]):
        axis, extent = 3 - mu, psi.shape[3 - mu]
        factor = (-1.0) ** eta * np.where(coordinate == extent - 1, boundary[mu], 1)
        u = (factor * np.exp(1j * np.pi * phases[mu] / extent))[..., None, None] * links[..., mu, :, :]
        out = out + u @ np.roll(psi, -1, axis) - np.roll(u.conj().swapaxes(-1, -2) @ psi, 1, axis)
    return out


def local_mesons(quark: np.ndarray, antiquark: np.ndarray, origin, momenta) -> np.ndarray:
    """[gamma_value, momentum, t from the source]. A spin-taste sign is tr[O^+ G O G^+] / 4, where O is the
    product of gamma_mu^x_mu that makes the action diagonal in spin."""
    pauli = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
    gammas = [np.kron(pauli[1], each) for each in pauli] + [np.kron(pauli[0], np.eye(2))]

    def product(n: int) -> np.ndarray:
        return np.linalg.multi_dot([np.eye(4), np.eye(4), *(gammas[mu] for mu in range(4) if n >> mu & 1)])

    steps = [each - at for each, at in zip(np.indices(quark.shape[:4])[::-1], origin, strict=True)]
    corner = sum(steps[mu] % 2 << mu for mu in range(4))
    density = (-1.0) ** sum(steps) * np.einsum("...ab,...ab->...", antiquark.conj(), quark)
    mesons = np.empty((16, len(momenta), len(quark)), complex)
    for n in range(16):
        g = product(n)
        signs = np.array([np.trace(o.conj().T @ g @ o @ g.conj().T) / 4 for o in map(product, range(16))])
        for k, p in enumerate(momenta):
            wave = np.exp(2j * np.pi * sum(p[mu] * steps[mu] / quark.shape[3 - mu] for mu in range(3)))
            mesons[n, k] = np.roll((signs[corner] * wave * density).sum(axis=(1, 2, 3)), -origin[3])
    return mesons

"""The file formats, written and read apart from the library."""

import re
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np


def lime_sequence(path):
    data, at = Path(path).read_bytes(), 0
    while at < len(data):
        magic, _, _, length, kind = struct.unpack_from(">IHHQ128s", data, at)
        assert magic == 0x456789AB
        yield kind.rstrip(b"\0").decode(), data[at + 144 : at + 144 + length]
        at += 144 + length + -length % 8
    assert at == len(data)


def lime_records(path):
    return dict(lime_sequence(path))


def lime_file(records):
    return b"".join(
        struct.pack(">IHHQ128s", 0x456789AB, 1, 0, len(data), kind.encode()) + data + bytes(-len(data) % 8)
        for kind, data in records.items()
    )


def tag(xml, name):
    return re.search(f"<{name}>([^<]*)<", xml.decode()).group(1)


def scidac_checksum(data, sites):
    size, sums = len(data) // sites, [0, 0]
    for n in range(sites):
        crc = zlib.crc32(data[n * size : (n + 1) * size])
        for i, modulus in enumerate((29, 31)):
            sums[i] ^= (crc << n % modulus | crc >> 32 - n % modulus) & 0xFFFFFFFF
    return sums


def lime_field(path):
    """[t, z, y, x, number], after a check of the checksum."""
    records = lime_records(path)
    shape = [int(n) for n in tag(records["scidac-private-file-xml"], "dims").split()][::-1]
    data = records.get("scidac-binary-data") or records["ildg-binary-data"]
    stated = [int(tag(records["scidac-checksum"], name), 16) for name in ("suma", "sumb")]
    assert scidac_checksum(data, np.prod(shape)) == stated
    kind = {"F": ">c8", "D": ">c16"}[tag(records["scidac-private-record-xml"], "precision")]
    return np.frombuffer(data, kind).reshape(*shape, -1)


def hdf5_field(path, name="propagator", checksummed=True):
    """The same, from a propagator in HDF5."""
    with h5py.File(path) as file:
        dataset = file[name]
        element = dataset.id.get_type()
        assert element.get_array_dims() == (4, 4) and element.get_super().get_array_dims() == (3, 3)
        field = np.empty((*dataset.shape, 144), f"<c{element.get_size() // 144}")
        dataset.id.read(h5py.h5s.ALL, h5py.h5s.ALL, field, element)
        if checksummed:
            stated = [int(word, 16) for word in dataset.attrs["scidac_checksum"].split()]
            assert scidac_checksum(field.tobytes(), field.size // 144) == stated
    return field


def matrices(path):
    """A propagator as [t, z, y, x, sink spin, source spin, sink colour, source colour]."""
    field = hdf5_field(path) if str(path).endswith(".h5") else lime_field(path)
    return field.reshape(*field.shape[:4], 4, 4, 3, 3).astype(complex)


def plaquette(links):
    u = links.reshape(*links.shape[:4], 4, 3, 3)

    def path(mu, nu):
        return u[..., mu, :, :] @ np.roll(u[..., nu, :, :], -1, axis=3 - mu)

    planes = [np.vdot(path(nu, mu), path(mu, nu)).real for mu in range(4) for nu in range(mu)]
    return sum(planes) / (18 * np.prod(links.shape[:4]))


def random_links(shape):
    normal = np.random.default_rng(1).normal(size=(2, *shape, 4, 3, 3))
    unitary = np.linalg.qr(normal[0] + 1j * normal[1])[0]
    return (unitary / np.linalg.det(unitary)[..., None, None] ** (1 / 3)).reshape(*shape, 36)


def checksum_record(data, sites):
    return "<suma>{:x}</suma><sumb>{:x}</sumb>".format(*scidac_checksum(data, sites)).encode()


def ildg_file(links, rows=3, kind=">c16", extra=b"", before=None):
    extents = "".join(f"<l{axis}> {links.shape[3 - mu]} </l{axis}>" for mu, axis in enumerate("xyzt"))
    header = f'\n<ildgFormat a="><rows>{rows}</rows><precision>{4 * int(kind[2:])}</precision>{extents}\0'
    data = links.reshape(-1, 3, 3)[:, :rows].astype(kind).tobytes()
    records = {"unknown": b"x", **(before or {}), "ildg-format": header.encode(), "ildg-binary-data": data}
    return lime_file(records) + extra


def nersc_file(links, rows=3, kind=">c16", newline="\n", **changed):
    data = links.reshape(-1, 3, 3)[:, :rows].astype(kind).tobytes()
    header = {
        "DATATYPE": "4D_SU3_GAUGE" if rows == 2 else "4D_SU3_GAUGE_3x3",
        **{f"DIMENSION_{mu + 1}": links.shape[3 - mu] for mu in range(4)},
        "FLOATING_POINT": f"IEEE{4 * int(kind[2:])}{'BIG' if kind[0] == '>' else 'LITTLE'}",
        "CHECKSUM": f"{np.frombuffer(data, kind[0] + 'u4').sum(dtype=np.uint32):x}",
        "PLAQUETTE": f"{plaquette(links):.6f}",
        "COMMENT": "a = b",
        **changed,
    }
    lines = [f"{key}  = {value}" for key, value in header.items() if value is not None]
    return newline.join(["BEGIN_HEADER", *lines, "END_HEADER", ""]).encode() + data


def milc_file(links, order="<"):
    data = links.astype(order + "c8").tobytes()
    words, sums = np.frombuffer(data, order + "u4").astype("u8"), []
    for modulus in 29, 31:
        places = np.arange(len(words), dtype="u8") % np.uint64(modulus)
        sums.append(np.bitwise_xor.reduce((words << places | words >> np.uint64(32) - places).astype("u4")))
    return struct.pack(order + "5i64si2I", 20103, *links.shape[3::-1], b"today", 0, *sums) + data


def hdf5_file(links, **storage):
    with h5py.File("made.h5", "w") as file:
        file.create_dataset("links", data=links, **storage)
    return Path("made.h5").read_bytes()


def ddalphaamg_file(links):
    u = links.reshape(*links.shape[:4], 4, 9)
    return (
        struct.pack("<4id", *links.shape[:4], 3 * plaquette(links)) + u[..., ::-1, :].astype("<c16").tobytes()
    )


def openqcd_file(links):
    u = links.reshape(*links.shape[:4], 4, 9).transpose(0, 3, 2, 1, 4, 5)[..., [3, 0, 1, 2], :]
    behind = np.stack([np.roll(u[..., mu, :], 1, axis=mu) for mu in range(4)], axis=4)
    odd = np.indices(u.shape[:4]).sum(axis=0) % 2 == 1
    data = np.stack([u, behind], axis=5)[odd].astype("<c16").tobytes()
    return struct.pack("<4id", *u.shape[:4], 3 * plaquette(links)) + data

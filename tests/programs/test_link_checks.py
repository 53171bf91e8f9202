"""Links that are not in SU(3): when they are refused, when they pass, and what is done with them."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from formats import (
    checksum_record,
    ddalphaamg_file,
    hdf5_file,
    ildg_file,
    lime_field,
    lime_file,
    lime_records,
    matrices,
    milc_file,
    nersc_file,
    openqcd_file,
    plaquette,
)
from programs import BUILD, SOURCE, facts, info, invert, refusal, run, short_job
from wilson import dirac


@pytest.fixture
def links(gauge):
    """[t, z, y, x, mu, row, column]"""
    return lime_field(gauge).astype(complex).reshape(8, 4, 4, 4, 4, 3, 3)


@pytest.mark.parametrize("make", [ildg_file, nersc_file, milc_file, openqcd_file, ddalphaamg_file, hdf5_file])
def test_every_format_refuses_stray_links_unless_they_are_admitted(links, make):
    links[5, 3, 2, 1, 2] *= 1.25
    links[6, 0, 0, 0, 0] = 0
    message = info(make(links), status=2).stderr
    assert "2 of its 2048 links are further than 1e-05 from SU(3)" in message
    assert "U_z at the site 1 2 3 5" in message and "--any-links" in message
    found = facts(info(make(links), "--any-links"))
    assert float(found["plaquette"]) == pytest.approx(plaquette(links), abs=1e-7)
    assert found["links outside SU(3)"] == "2"


def test_each_way_to_leave_su3_counts_and_rounding_does_not(links):
    changes = [
        lambda u, size: u * (1 + size),
        lambda u, size: u * np.exp(1j * size / 3),  # unitary, with another determinant
        lambda u, size: np.diag([1 + size, 1 / (1 + size), 1]) @ u,  # of determinant 1
        lambda u, size: np.array([u[0], u[1] + size * u[0], u[2]]),
        lambda u, size: np.array([u[0], u[1], u[2] + size]),
    ]
    for x, size in enumerate([3e-5, 5e-6]):
        for t, change in enumerate(changes):
            links[t, 0, 0, x, 1] = change(links[t, 0, 0, x, 1], size)
    links[7, 1, 1, 1, 3] *= -1
    for kind in ">c16", ">c8":
        assert "6 of its 2048 links" in info(nersc_file(links, kind=kind), status=2).stderr


def test_the_first_stray_link_is_the_same_on_any_ranks(links):
    links[2, 0, 0, 3, 3] *= 2
    links[2, 0, 1, 0, 0] *= 2
    links[7, 3, 3, 3, 1] *= 2
    Path("links").write_bytes(nersc_file(links))
    job = short_job("links").replace("<gauge", '<gauge reunitarise="true"')
    message = refusal(job, "-geom", 2, 1, 1, 2, ranks=4)
    assert "3 of its 2048 links" in message and "U_t at the site 3 0 0 2" in message
    run("quiver-gauge", "convert", "links", "out.lime", status=2)
    assert not Path("out.lime").exists()


def test_zero_links_pass_only_as_a_whole_open_boundary(links):
    opened = links.copy()
    opened[-1, ..., 3, :, :] = 0
    assert float(facts(info(nersc_file(opened), ranks=2))["plaquette"]) == pytest.approx(plaquette(opened))
    ajar, inside, half = opened.copy(), np.roll(opened, 3, axis=0), links.copy()
    ajar[-1, 3, 3, 3] = links[-1, 3, 3, 3]
    half[4:] = 0
    for field, count, ranks in (ajar, 63, 2), (inside, 64, 1), (half, 1024 - 64, 1):
        assert f" {count} of its 2048 links" in info(hdf5_file(field), status=2, ranks=ranks).stderr


def test_a_stamp_vouches_only_for_the_links_that_quiver_stored(gauge, links):
    links[0, 0, 0, 0, 0, 0, 0] *= 256
    data = links.astype(">c16").tobytes()
    edited = {**lime_records(gauge), "ildg-binary-data": data, "scidac-checksum": checksum_record(data, 512)}
    assert "1 of its 2048 links is further" in info(lime_file(edited), status=2).stderr

    # The first release stored any links, and did not say which kind.
    edited["scidac-file-xml"] = edited["scidac-file-xml"].replace(b"<su3>true</su3>", b"")
    assert "as Quiver stored it, but 1 of its" in info(lime_file(edited)).stderr
    del edited["scidac-checksum"]
    assert "1 of its 2048 links is further" in info(lime_file(edited), status=2).stderr


def test_admitted_links_are_stored_and_solved_on_whole(links):
    links[..., 2, :] *= 0.9  # which two rows would lose
    Path("start").write_bytes(nersc_file(links))
    run("quiver-gauge", "convert", "start", "u.h5", "--any-links")
    for old, new in ("u.h5", "u.nersc"), ("u.nersc", "u.lime"):
        assert "as Quiver stored it" in run("quiver-gauge", "convert", old, new).stderr
    assert np.array_equal(lime_field("u.lime").ravel(), links.ravel())

    done = invert(short_job("u.lime", 'precision="half"').replace("1e-12", "1e-8"))
    assert "stalled" not in done.stderr
    residual = dirac(links, matrices("prop.lime"), mass=0, csw=1.5)
    residual[5, 3, 2, 1] -= np.einsum("ab,ij->abij", np.eye(4), np.eye(3))
    assert abs(residual).max() < 1e-8


READER = r"""#include <quiver.h>
#include <stdio.h>

int main(void)
{
    qv_context_options options = QV_CONTEXT_OPTIONS_INIT;
    qv_context *context;
    qv_gauge *gauge;
    double plaquette = 0;
    MPI_Init(NULL, NULL);
    for (int mu = 0; mu < 4; mu++)
        options.lattice[mu] = mu < 3 ? 4 : 8;
    qv_context_create(MPI_COMM_WORLD, &options, &context);
    qv_gauge_create(context, &gauge);
    printf("%d ", qv_gauge_read(gauge, "links") == QV_BAD_INPUT);
    printf("%d ", qv_gauge_read_any(gauge, "links") == QV_OK);
    qv_gauge_plaquette(gauge, &plaquette);
    printf("%.15g\n", plaquette);
    qv_gauge_destroy(gauge);
    qv_context_destroy(context);
    return MPI_Finalize();
}
"""


def test_the_library_has_the_same_choice(links):
    library = BUILD / ".libs/libquiver.so"
    if not library.exists():
        pytest.skip("this build has no shared library")
    Path("links").write_bytes(nersc_file(links / 2))
    Path("reader.c").write_text(READER)
    subprocess.check_call(
        ["mpicc", f"-I{SOURCE / 'api'}", "reader.c", library, f"-Wl,-rpath,{library.parent}"]
    )
    found = [float(word) for word in subprocess.check_output("./a.out").split()]
    assert found == pytest.approx([1, 1, plaquette(links) / 16], abs=1e-13)

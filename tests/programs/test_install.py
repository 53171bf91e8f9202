"""An installed Quiver, as other builds see it. tests/run-install starts from the tarball instead."""

import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from programs import BUILD, SOURCE

ANSWER = "x(0) = 0.2"


def output_of(*command, **variables):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env={**env, **variables})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """It has been moved since it was installed."""
    folder = tmp_path_factory.mktemp("prefix")
    output_of("make", "-s", "-C", BUILD, "install", f"prefix={folder}/first", "DESTDIR=")
    return (folder / "first").rename(folder / "second")


def build_and_run(prefix, compiler, *arguments):
    static = [] if (prefix / "lib/libquiver.so").exists() else ["--static"]
    flags = output_of(
        "pkg-config", "--cflags", "--libs", *static, "quiver", PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig"
    )
    output_of(compiler, *arguments, *flags.split(), "-o", "client")
    return output_of("./client", LD_LIBRARY_PATH=f"{prefix}/lib", CUDA_VISIBLE_DEVICES="")


def test_c_and_cxx_clients_build_by_pkg_config_and_run_without_a_gpu(prefix):
    assert ANSWER in build_and_run(prefix, "cc", "-std=c99", prefix / "share/doc/quiver/examples/solve.c")
    assert "passed" in build_and_run(prefix, "c++", "-O1", SOURCE / "tests/client/client.cc")


def test_a_client_builds_by_cmake(prefix):
    output_of("cmake", "-S", prefix / "share/doc/quiver/examples", "-B", ".", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", ".")
    assert ANSWER in output_of("./solve")


def test_a_client_of_an_older_header_runs_with_this_library(prefix):
    """To that header, the last members of the solver's options are beyond the struct, and hold rubbish."""
    header = (prefix / "include/quiver.h").read_text().replace("QV_FULL, QV_PLAIN,", "QV_FULL, 99,")
    command = "cc", "-I.", SOURCE / "examples/solve.c"
    Path("quiver.h").write_text(header)
    with pytest.raises(AssertionError, match="equations"):
        build_and_run(prefix, *command)
    shorter = "offsetof(qv_solver_options, equations)"
    Path("quiver.h").write_text(header.replace("sizeof(qv_solver_options)", shorter))
    assert ANSWER in build_and_run(prefix, *command)


def test_the_library_exports_its_header_and_nothing_else(prefix):
    library = prefix / "lib/libquiver.so.0"
    if not (BUILD / ".libs/libquiver.so").exists():
        pytest.skip("this build has no shared library")
    exported = {line.split()[-1] for line in output_of("nm", "-D", "--defined-only", library).splitlines()}
    assert exported == set(re.findall(r"\b(qv_\w+)\(", (prefix / "include/quiver.h").read_text()))


def test_the_tarball_holds_every_file_of_the_project():
    if not (SOURCE / ".git").exists():
        pytest.skip("this is no git checkout")
    output_of("make", "-s", "-C", BUILD, "dist")
    with tarfile.open(shutil.move(next(BUILD.glob("quiver-*.tar.gz")), ".")) as tarball:
        packed = {name.partition("/")[2] for name in tarball.getnames()}
    tracked = output_of("git", "-C", SOURCE, "ls-files", ":!.*", ":!*/.*", ":!ruff.toml").split()
    assert set(tracked) - packed == set()


def test_a_missing_library_is_named():
    assert output_of(SOURCE / "bootstrap", "missing") == "\n"
    assert (
        "libxml2-dev" in output_of(SOURCE / "bootstrap", "missing", PKG_CONFIG_LIBDIR="/nonexistent").split()
    )

"""Processes that share a node: lone ones, as in a job array, and the ranks of one job."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from programs import BUILD, SOURCE, short_job
from test_python import LIBRARY

IS_OPEN_MPI_4 = "(Open MPI) 4" in subprocess.getoutput("mpirun --version")
LLVM_OPENMP = next(Path("/usr/lib").glob("llvm-*/lib/libomp.so.5"), None)
CPUS = os.sched_getaffinity(0)

pytestmark = pytest.mark.skipif(not LIBRARY.exists(), reason="this build has no shared library")


def environment(**changes):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")}
    return inherited | {"PYTHONPATH": str(SOURCE / "python"), "QUIVER_LIBRARY": str(LIBRARY)} | changes


def lone(command, **more):
    """With the rank that Slurm gives a batch script, and a folder for temporary files that all share."""
    Path("tmp").mkdir(exist_ok=True)
    variables = environment(
        TMPDIR=str(Path("tmp").resolve()), OMP_NUM_THREADS="1", SLURM_LOCALID="0", SLURM_PROCID="0"
    )
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=variables, **more)


def ends_in_silence(process):
    _, errors = process.communicate(timeout=120)
    assert (process.returncode, errors) == (0, b"")


@pytest.mark.skipif(not IS_OPEN_MPI_4, reason="the shared folder is Open MPI 4's")
@pytest.mark.parametrize("first", ["invert", "python"])
def test_a_run_that_ends_takes_nothing_from_one_that_goes_on(gauge, first):
    """The first waits at a pipe, after MPI's start and before its MPI-IO, until the second has ended."""
    Path("second.xml").write_text(short_job(gauge, output='propagator="second.lime"'))
    second = [str(BUILD / "invert"), "second.xml"]
    if first == "python":
        script = f"""if True:
            import quiver, subprocess
            context = quiver.Context((4, 4, 4, 8))
            subprocess.run({second}, check=True)
            assert quiver.Gauge(context, {str(gauge)!r}).plaquette() < 0.7"""
        ends_in_silence(lone([sys.executable, "-B", "-c", script]))
    else:
        os.mkfifo("first.xml")
        waiting = lone([BUILD / "invert", "first.xml"])
        with open("first.xml", "w") as pipe:
            ends_in_silence(lone(second))
            pipe.write(short_job(gauge))
        ends_in_silence(waiting)
    assert not os.listdir("tmp")


def threads_and_cpus(**variables):
    """Of two unbound ranks: the number of threads, and the CPUs of the first."""
    script = """if True:
        import json, os, quiver
        context = quiver.Context((4, 4, 4, 8))
        with open(f"rank{int(any(context.origin))}", "w") as file:
            json.dump([context.threads, sorted(os.sched_getaffinity(0))], file)"""
    command = ["mpirun", "-n", "2", "--bind-to", "none", sys.executable, "-B", "-c", script]
    subprocess.run(command, env=environment(**variables), check=True, timeout=120)
    return zip(*(json.loads(Path(f"rank{n}").read_text()) for n in (0, 1)), strict=True)


@pytest.mark.skipif(len(CPUS) < 2, reason="there is only one CPU")
@pytest.mark.parametrize(
    ("runtime", "variables"),
    [
        ("gnu", {"OMP_PROC_BIND": "true"}),
        ("gnu", {"OMP_PLACES": "sockets"}),
        ("gnu", {"OMP_PROC_BIND": "spread", "OMP_NUM_THREADS": "1"}),
        ("llvm", {}),
        ("llvm", {"OMP_PROC_BIND": "true"}),
    ],
)
def test_unbound_ranks_share_out_the_cpus(runtime, variables):
    more = {}
    if runtime == "llvm":
        if not LLVM_OPENMP:
            pytest.skip("LLVM's OpenMP runtime is not installed")
        Path("libgomp.so.1").symlink_to(LLVM_OPENMP)
        more["LD_LIBRARY_PATH"] = f"{Path.cwd()}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    threads, cpus = threads_and_cpus(**variables, **more)
    assert threads == (int(variables.get("OMP_NUM_THREADS", len(CPUS) // 2)),) * 2
    if variables:
        assert set(cpus[0]).isdisjoint(cpus[1])
    else:
        assert set(cpus[0]) == set(cpus[1]) == CPUS

"""The flags that steer communication, and what a job says about it."""

import re
import subprocess
from pathlib import Path

import programs
import pytest
from programs import BUILD, facts, invert, refusal, report, short_job

LARGE = """<invert><gauge generate="heatbath" beta="6" sweeps="1" seed="1" lattice="32 32 32 64"/>
  <action type="clover" kappa="0.13" csw="1"/><source type="point" at="0 0 0 0"/></invert>"""


def test_transport_and_order_are_reported_and_change_no_bit(gauge, monkeypatch):
    monkeypatch.setenv("QUIVER_SIMULATED_GPUS", "1")
    results = []
    for transport, overlap in [("staged", "on"), ("direct", "off")]:
        flags = ["--backend", "cuda", "--transport", transport, "--overlap", overlap, "-o", "report.xml"]
        done = invert(short_job(gauge), *flags, "--overwrite", program="tests/invert-simulated", ranks=2)
        found = {element.tag: element.text for element in report().find(".//Communication")}
        assert found["transport"] == transport
        assert found["overlapped_exchanges"] == (found["exchanges"] if overlap == "on" else "0")
        assert int(found["messages"]) == 2 * int(found["exchanges"])
        assert facts(done)["sharing"].strip() == "2 ranks on this GPU, with 36864.0 MiB for each"
        results.append((found["halo_bytes"], found["global_sums"], report().findtext(".//prop_corr")))
    assert results[0] == results[1]


def test_auto_takes_nccl_where_each_rank_has_a_gpu_and_the_library(gauge, monkeypatch):
    def solve(*flags):
        flags = ["-o", "report.xml", "--overwrite", *flags]
        done = invert(short_job(gauge), *flags, program="tests/invert-simulated", ranks=2)
        iterations = max(int(each.text) for each in report().iter("n_count"))
        waits = int(report().findtext(".//Communication/host_waits")) / iterations
        return report().findtext(".//transport"), report().findtext(".//prop_corr"), waits, done

    transport, pion, waits, done = solve()
    assert transport == "nccl" and "by NCCL" in facts(done)["halos"] and waits < 1
    assert solve("--no-graphs")[:2] == (transport, pion)

    monkeypatch.setenv("QUIVER_SIMULATED_NCCL", "0")
    transport, same_pion, waits, done = solve("--transport", "nccl")
    assert (transport, same_pion) == ("staged", pion) and waits > 6
    assert "halos go over MPI, since NCCL cannot be loaded" in done.stdout + done.stderr


def test_a_refusal_for_memory_names_the_rank_that_lacks_it(gauge):
    Path("job.xml").write_text(short_job(gauge))
    rank = ["-n", "1", BUILD / "tests/invert-simulated", "job.xml", "--memory"]
    done = subprocess.run(
        ["mpirun", *rank, "100", ":", *rank, "1"], capture_output=True, text=True, timeout=120
    )
    assert re.search(r"rank 1: even one column at a time needs \d+ bytes of GPU memory", done.stderr)


def test_exposed_time_is_part_of_the_solve(gauge):
    invert(short_job(gauge), "-o", "report.xml", ranks=2)
    assert 0 < float(report().findtext(".//halo_seconds")) < float(report().findtext(".//Solver/seconds"))


def test_a_plan_needs_no_ranks():
    found = facts(invert(LARGE, "--dry-run", "--ranks", 16, "--per-node", 8, "--backend", "cpu"))
    assert found["ranks"].strip().startswith("16, as a grid of")
    assert found["nodes"].strip().startswith("2, with blocks of")
    sites_of_a_parity, half_spinor_bytes = 2 * 32**3 // 2, 48
    assert int(found["off-node"].split()[0]) == sites_of_a_parity * 12 * half_spinor_bytes


def test_a_plan_gives_the_memory_of_the_real_ranks(gauge):
    planned = facts(invert(short_job(gauge), "--dry-run", "--ranks", 2))
    real = facts(invert(short_job(gauge), "--dry-run", ranks=2))
    assert (planned["memory"], planned["ranks"]) == (real["memory"], real["ranks"])
    assert not Path("prop.lime").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--ranks", 2], "--ranks needs --dry-run"),
        (["--dry-run", "--per-node", 2], "--per-node needs --ranks"),
        (["--dry-run", "--ranks", 16, "--per-node", 3], "16 ranks do not fill nodes of 3 ranks each"),
        (["--dry-run", "--ranks", 7], "no rank grid of 7 ranks"),
        (["--overlap", "yes"], '--overlap cannot be "yes"'),
    ],
)
def test_bad_plans_are_refused(flags, cause):
    assert cause in refusal(LARGE, *flags)


def gpus_in_use(gauge, *flags):
    """At MPI's start and at its end, as masks, for each of two ranks."""
    done = invert(short_job(gauge), "--dry-run", *flags, program="tests/invert-simulated", ranks=2)
    return sorted(re.findall(r"at MPI's start: (\w+); at its end: (\w+)", done.stderr))


def test_a_rank_takes_its_gpu_before_mpi_starts(gauge, monkeypatch):
    monkeypatch.setenv("QUIVER_SIMULATED_LOG", "1")
    assert gpus_in_use(gauge) == [("0x1", "0x1"), ("0x2", "0x2")]
    assert gpus_in_use(gauge, "--backend", "cpu") == [("0", "0")] * 2


def test_a_gpu_that_two_ranks_took_early_is_given_back(gauge, monkeypatch):
    monkeypatch.setenv("QUIVER_SIMULATED_LOG", "1")
    monkeypatch.setattr(programs, "EACH_RANK", ["env", "OMPI_COMM_WORLD_LOCAL_RANK=0", *programs.EACH_RANK])
    assert gpus_in_use(gauge) == [("0x1", "0x1"), ("0x1", "0x2")]

"""The MILC plug-in, under a small program that makes MILC's calls and checks their results (tests/milc)."""

import os
import subprocess

import pytest
from programs import BUILD

SINGLE, DOUBLE = "milc-client-1", "milc-client-2"


def client(program, *arguments, ranks=1, status=0, **environment):
    command = ["mpirun", "-n", str(ranks), BUILD / "tests" / program, *arguments]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        timeout=120,
        env={**os.environ, "OMP_NUM_THREADS": "1", **environment},
    )
    assert done.returncode == status and ("passed" in done.stdout) == (status == 0), done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("program", "ranks", "split"), [(DOUBLE, 1, "3"), (DOUBLE, 2, "3"), (SINGLE, 2, "0")]
)
def test_sources_masses_guesses_and_tails_meet_what_milc_asks(program, ranks, split):
    log = client(program, "solves", split, ranks=ranks)
    assert "warning: the solve" not in log and log.count("QUIVER: new links") == 4


@pytest.mark.parametrize(("program", "ranks"), [(SINGLE, 1), (DOUBLE, 2)])
def test_links_are_known_by_their_contents(program, ranks):
    assert client(program, "links", "1", ranks=ranks).count("QUIVER: new links") == 6


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("limit", "has resid"),
        ("limit-of-masses", "has resid"),
        ("relresid", "has relresid"),
        ("no-goal", "both 0"),
        ("nan", "NaN"),
        ("underflow", "so small"),
        ("layout", "orders its sites"),
        ("hop", "not that of its fat and long links"),
    ],
)
def test_a_miss_or_a_mismatch_ends_all_ranks(case, reason):
    ranks = 2 if case in ("nan", "hop") else 1
    assert reason in client(DOUBLE, case, ranks=ranks, status=1).partition("QUIVER: error:")[2]


def test_a_miss_that_lets_milc_go_on_is_marked_and_reported():
    assert "below the rounding level" in client(DOUBLE, "rounding")
    assert "warning: the solve at mass 0.5 has resid" in client(DOUBLE, "limit", QUIVER_ON_MISS="warn")
    assert "must be stop or warn" in client(DOUBLE, "limit", QUIVER_ON_MISS="ignore", status=1)


def test_a_plug_in_of_the_other_precision_is_refused():
    assert "link it with quiver-milc-single.o" in client("milc-client-mixed", status=1)

"""What quiver-bench reports, apart from its speeds."""

import csv
import json

import pytest
from programs import run

SMALL = ["--lattice", 4, 4, 4, 8, "--seconds", 0.02]


@pytest.mark.parametrize(
    ("precision", "columns", "links", "ranks", "bytes_per_site"),
    [
        ("double", 1, 18, 1, 8 * (48 + 144)),
        ("fp32", 12, 12, 1, 4 * (48 + 96 / 12)),
        ("half", 3, 12, 2, 4 * (26 + 48 / 3)),
    ],
)
def test_dslash_counts_and_verifies_its_work(precision, columns, links, ranks, bytes_per_site):
    flags = ["--precision", precision, "--columns", columns, "--links", links, "--json"]
    found = json.loads(run("quiver-bench", "dslash", *SMALL, *flags, ranks=ranks).stdout)
    assert found["bytes_per_site"] == bytes_per_site
    assert found["gflops"] * found["ns_per_site"] == pytest.approx(1320, rel=1e-4)
    assert found["fraction_of_limit"] * found["limit_gbytes_per_second"] == pytest.approx(
        found["gbytes_per_second"], rel=1e-4
    )
    assert 0 < found["error"] < {"double": 1e-15, "fp32": 1e-6, "half": 1e-4}[precision]
    assert found["clover"]["bytes_per_site"] > 2 * bytes_per_site


@pytest.mark.parametrize(
    ("precision", "columns", "bytes_per_site"),
    [("double", 1, 8 * (12 + 288)), ("fp32", 12, 4 * (12 + 256 / 12)), ("half", 3, 4 * (12 + 144 / 3))],
)
def test_the_hisq_hop_is_counted_and_verified(precision, columns, bytes_per_site):
    flags = ["--action", "hisq", "--precision", precision, "--columns", columns, "--json"]
    found = json.loads(run("quiver-bench", "dslash", *SMALL, *flags).stdout)
    assert found["bytes_per_site"] == pytest.approx(bytes_per_site, rel=1e-5)
    assert found["gflops"] * found["ns_per_site"] == pytest.approx(1146, rel=1e-4)
    assert found["error"] < {"double": 1e-14, "fp32": 1e-6, "half": 1e-4}[precision]


@pytest.mark.parametrize("flags", [["--point", "--columns", 3], ["--shifts", 3]])
def test_a_hisq_solve_takes_a_mass_and_a_tolerance(flags):
    flags = [*flags, "--action", "hisq", "--mass", 0.3, "--tolerance", 1e-6, "--once", "--json"]
    found = json.loads(run("quiver-bench", "solve", *SMALL, *flags).stdout)
    assert 1e-8 < found["error"] <= 1e-6 and found["iterations"] < 80


@pytest.mark.parametrize(
    ("precision", "ls", "bytes_per_site"),
    [("double", 4, 8 * (48 + 96 / 4)), ("fp32", 6, 4 * (48 + 96 / 6)), ("half", 12, 4 * (26 + 48 / 12))],
)
def test_the_mobius_hop_is_counted_by_slices_and_verified(precision, ls, bytes_per_site):
    flags = ["--action", "mobius", "--precision", precision, "--ls", ls, "--json"]
    found = json.loads(run("quiver-bench", "dslash", *SMALL, *flags).stdout)
    assert found["bytes_per_site"] == bytes_per_site
    assert found["gflops"] * found["ns_per_site"] == pytest.approx(1320, rel=1e-4)
    assert found["error"] < {"double": 1e-14, "fp32": 1e-6, "half": 1e-4}[precision]


def test_a_mobius_solve_takes_a_point_source_and_a_mass():
    flags = ["--action", "mobius", "--ls", 4, "--point", "--tolerance", 1e-6, "--once", "--json"]
    light, heavy = (
        json.loads(run("quiver-bench", "solve", *SMALL, *flags, "--mass", m).stdout) for m in (0.1, 1)
    )
    assert 1e-8 < light["error"] <= 1e-6 and heavy["iterations"] < light["iterations"]


def test_the_exponential_term_takes_fewer_iterations_where_the_ordinary_one_is_nearly_singular():
    flags = ["solve", *SMALL, "--csw", 3, "--once", "--json"]
    ordinary, exponential = (
        json.loads(run("quiver-bench", *flags, *more).stdout) for more in ([], ["--exponential"])
    )
    assert exponential["error"] <= 1e-10 and exponential["iterations"] < ordinary["iterations"]


def test_solve_prints_a_table_with_its_true_residual(gauge):
    lines = run(
        "quiver-bench", "solve", *SMALL, "--columns", 2, "--solver", "cg", "--gauge", gauge
    ).stdout.splitlines()
    (row,) = (line.split() for line in lines if line.startswith("iteration"))
    assert 1e-12 < float(row[-1]) <= 1e-10


@pytest.mark.parametrize("source", [[], ["--point"]], ids=["noise", "point"])
def test_solve_counts_the_hops_of_a_multi_shift_solve(source):
    found = json.loads(run("quiver-bench", "solve", *SMALL, *source, "--shifts", 5, "--json").stdout)
    assert 1e-12 < found["error"] <= 1e-10 and found["copy_seconds"] > 0
    # Each iteration applies the even-odd operator twice, and so does each shift's true residual.
    assert 4 * (found["iterations"] + 5) <= found["hops"] < 8 * found["iterations"]


def test_schwarz_hops_are_counted_in_whole_lattices():
    found = json.loads(run("quiver-bench", "solve", *SMALL, "--solver", "schwarz", "--once", "--json").stdout)
    # Three cycles of six steps, of two hops each; residuals add a few.
    assert 36 <= found["hops"] / found["iterations"] < 60


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["dslash", "--precision", "quarter"], '--precision cannot be "quarter"'),
        (["dslash", "--columns", 0], "--columns needs 1 integer"),
        (["dslash", "--lattice", 4, 4, 4, 5], "must be even"),
        (["dslash", "--action", "hisq", "--kappa", 0.1], "hisq takes --mass"),
        (["solve", "--mass", 0.1, "--kappa", 0.1], "either a positive --kappa, or --mass"),
        (["dslash", "--action", "mobius", "--csw", 1], "mobius takes --mass"),
        (["dslash", "--action", "mobius", "--ls", 5], "Ls is 5"),
        (["dslash", "--ls", 8], "--ls needs --action mobius"),
        (["dslash", "--action", "hisq", "--exponential"], "--exponential needs --action clover"),
        (["hop"], "must be dslash, solve or scaling"),
    ],
)
def test_bad_usage(arguments, cause):
    assert cause in run("quiver-bench", *arguments, status=2).stderr


def test_scaling_covers_both_modes_and_orders_in_json_and_csv():
    flags = ["--lattice", 4, 4, 4, 8, "--local", 4, 4, 4, 4, "--columns", 2, "--seconds", 0.01]
    done = run("quiver-bench", "scaling", *flags, "--json", ranks=3)
    rows = json.loads(done.stdout)["rows"]
    assert "strong scaling skips a point: no rank grid of 3 ranks" in done.stderr
    assert {(row["mode"], row["ranks"], row["lattice"]) for row in rows} == {
        ("weak", 1, "4x4x4x4"),
        ("weak", 2, "4x4x4x8"),
        ("weak", 3, "4x4x4x12"),
        ("strong", 1, "4x4x4x8"),
        ("strong", 2, "4x4x4x8"),
    }
    assert [row["overlap"] for row in rows] == [1, 0] * 5
    for row in rows:
        alone = min(r["seconds_per_iteration"] for r in rows if (r["mode"], r["ranks"]) == (row["mode"], 1))
        work = 1 if row["mode"] == "weak" else 1 / row["ranks"]
        ideal = work * alone
        assert row["efficiency"] == pytest.approx(ideal / row["seconds_per_iteration"], rel=1e-3)
        assert (row["halo_gbytes_per_second"] > 0) == (row["ranks"] > 1)
        assert 0 < row["exposed_fraction"] < 1

    text = run(
        "quiver-bench", "scaling", *flags, "--csv", "--from-ranks", 2, "--overlap", "on", ranks=2
    ).stdout
    table = list(csv.DictReader(text.splitlines()))
    assert list(table[0]) == list(rows[0])
    assert [(row["mode"], row["ranks"], row["overlap"]) for row in table] == [
        ("weak", "2", "1"),
        ("strong", "2", "1"),
    ]

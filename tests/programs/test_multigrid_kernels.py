"""Counts that show whether the kernels of multigrid and Schwarz can fill a GPU."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from programs import BUILD
from test_compiled_code import ptx_of


class Traffic(NamedTuple):
    launches: int
    sectors_per_request: float
    used_share: float


def traffic_in(unit_test):
    """Of each kernel that the test launches, by its name."""
    command = [BUILD / "tests/unit-tests-traced", "--only", unit_test, "cuda"]
    subprocess.run(command, check=True, env=os.environ | {"QUIVER_SIMULATED_PROFILE": "kernels.tsv"})
    rows = [line.split("\t") for line in Path("kernels.tsv").read_text().splitlines()]
    return {row[1]: Traffic(int(row[3]), float(row[5]), float(row[6])) for row in rows if int(row[3])}


def test_restriction_and_prolongation_read_whole_sectors():
    traffic = traffic_in("restriction_is_the_adjoint_of_prolongation")
    assert traffic["project"].sectors_per_request <= 13
    assert traffic["gather_shares"].used_share == 1
    for kernel in "project", "expand":
        assert traffic[kernel].launches == 2 and traffic[kernel].used_share >= 0.9, kernel


def test_the_coarse_hop_and_inverse_read_whole_sectors():
    traffic = traffic_in("a_coarse_hop_is_one_launch*")
    assert traffic["dense"].used_share >= 0.9 and traffic["eliminate"].used_share >= 0.9
    assert traffic["eliminate"].launches == 2 * 48


def test_schwarz_reads_whole_sectors():
    traffic = traffic_in("a_schwarz_cycle_talks*")
    assert traffic["block_products"].used_share >= 0.9 and traffic["minimise"].used_share >= 0.9


def code_of(kernel, file, bits):
    (code,) = (
        each for each in ptx_of(file, bits).split(".entry ") if each.startswith(f"_Z{len(kernel)}{kernel}")
    )
    return code


def loops_in(code):
    """The text from each label to a later branch to it."""
    labels = {found[1]: found.end() for found in re.finditer(r"^(\$\w+):", code, re.M)}
    branches = re.finditer(r"bra(?:\.uni)?\s+(\$\w+);", code)
    return [code[labels[each[1]] : each.end()] for each in branches if labels[each[1]] < each.start()]


@pytest.mark.parametrize("bits", [32, 16])
def test_the_coarse_hop_shares_its_loads(bits):
    """For each 48 multiply-adds of the widest tile, which has two rows and four columns."""
    loop = max(loops_in(code_of("dense", "dslash/coarse/dense_gpu_kernels.c", bits)), key=len)
    assert 8 * 48 <= len(re.findall(r"(fma.rn|mul)\.f32", loop)) <= 8 * 50
    assert len(re.findall(r"\bld\.(?!param)", loop)) / 8 <= 5


@pytest.mark.parametrize(
    ("kernel", "file"),
    [
        ("eliminate", "dslash/coarse/square_kernels.c"),
        ("cholesky", "dslash/coarse/square_kernels.c"),
        ("block_products", "solvers/schwarz/schwarz_kernels.c"),
    ],
)
def test_a_thread_has_one_record_of_a_matrix_or_a_block(kernel, file):
    """So the 48 launches of an inverse take some 1,200 loads and stores in a row."""
    code = code_of(kernel, file, 32)
    assert not loops_in(code) and len(re.findall(r"\b(ld|st)\.global", code)) <= 25

"""Counts that show whether the kernels of multigrid and Schwarz can fill a GPU."""

import itertools
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
import sass
from programs import BUILD
from test_compiled_code import kernels_of, nvcc

MULTIPLY_ADD, JUMP, GLOBAL_STORE = 0x023, 0x147, 0x186  # FFMA, BRA and STG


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


def operations_of(kernel):
    if "release 13.0" not in subprocess.check_output([nvcc(), "--version"], text=True):
        pytest.skip("the counts are those of nvcc 13.0")
    assert kernel.stack_bytes == 0
    return [sass.operation(instruction) for instruction in kernel.code]


@pytest.mark.parametrize("bits", [32, 16])
def test_the_coarse_hop_shares_its_loads(bits):
    """The longest run without a jump is the loop of the widest tile: two rows of twelve, in four columns."""
    operations = operations_of(kernels_of("dslash/coarse/dense_gpu_kernels.c", bits, "sm_90")["dense"])
    loop = max((list(run) for _, run in itertools.groupby(operations, lambda each: each == JUMP)), key=len)
    records = 2 * 4
    assert 48 <= loop.count(MULTIPLY_ADD) / records <= 50
    assert len(loop) / records <= 80 and loop.count(sass.GLOBAL_LOAD) / records <= 5


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("eliminate", "dslash/coarse/square_kernels.c"),
        ("cholesky", "dslash/coarse/square_kernels.c"),
        ("block_products", "solvers/schwarz/schwarz_kernels.c"),
    ],
)
def test_a_thread_has_one_record_of_a_matrix_or_a_block(name, file):
    """So the 48 launches of an inverse take at most 1,200 loads and stores in a row."""
    kernel = kernels_of(file, 32, "sm_90")[name]
    operations = operations_of(kernel)
    assert not has_a_loop(kernel.ptx)
    assert 12 < operations.count(sass.GLOBAL_LOAD) + operations.count(GLOBAL_STORE) <= 25


def has_a_loop(ptx):
    jumps = re.finditer(r"bra(?:\.uni)?\s+(\$\w+);", ptx)
    return any(ptx.index(f"{jump[1]}:") < jump.start() for jump in jumps)

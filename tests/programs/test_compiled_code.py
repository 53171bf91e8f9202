"""What the compilers make of the kernels, which stands in for hardware that is not at hand."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from programs import BUILD

SOURCE = Path(__file__).parents[2]
HOT_KERNELS = {
    "dslash/wilson/hop_kernels.c": ["hop", "pack"],
    "lib/fields/algebra_kernels.c": ["combine"],
    "lib/fields/advance_kernels.c": ["advance"],
}


def configured(name):
    return re.search(f"^{name} =(.*)", (BUILD / "Makefile").read_text(), re.M).group(1).strip()


def mangled(kernel):
    return f"{len(kernel)}{kernel}"


@pytest.mark.parametrize("bits", [64, 32, 16])
def test_hot_gpu_kernels_have_wide_loads_few_registers_and_no_local_memory(bits):
    for file, kernels in HOT_KERNELS.items():
        entries = ptx_of(file, bits).split(".entry ")[1:]
        reports = [report_of_ptxas(arch) for arch in ("sm_80", "sm_90")]
        for kernel in kernels:
            (code,) = (entry for entry in entries if mangled(kernel) in entry.split("(")[0])
            check_loads(code, bits, kernel)
            for report in reports:
                found = re.search(
                    rf"properties for \w*{mangled(kernel)}\w*\s+(\d+) bytes stack.*?Used (\d+) reg",
                    report,
                    re.S,
                )
                assert int(found[1]) == 0, kernel
                assert int(found[2]) <= (255 if bits == 64 else 128), kernel


def ptx_of(file, bits):
    nvcc = configured("NVCC")
    if not nvcc:
        pytest.skip("this build has no CUDA")
    flags = f"-x cu -std=c++17 -DTARGET_LANES=1 -DGPU_LAYOUT -DSTORAGE_BITS={bits} -DINSTANCE=test"
    command = [nvcc, *shlex.split(flags), "-I", SOURCE, "-arch=sm_80", "-ptx", SOURCE / file, "-o", "k.ptx"]
    subprocess.run(command, check=True)
    return Path("k.ptx").read_text()


def report_of_ptxas(arch):
    command = [Path(configured("NVCC")).with_name("ptxas"), "-v", f"-arch={arch}", "k.ptx"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr


@pytest.mark.parametrize(
    "file",
    [
        "dslash/wilson/setup_kernels.c",
        "physics/gauge/link_kernels.c",
        "physics/contractions/contraction_kernels.c",
    ],
)
def test_the_largest_kernels_fit_the_stack_that_a_context_has_anyway(file):
    """Beyond 1024 bytes the driver reserves more for all of a GPU's threads, which no dry run sees."""
    ptx_of(file, 64)
    stacks = [
        int(each)
        for each in re.findall(r"(\d+) bytes (?:stack frame|cumulative stack)", report_of_ptxas("sm_90"))
    ]
    assert stacks and max(stacks) <= 1024


def test_only_the_last_warp_of_a_sum_has_a_fence():
    (combine,) = (
        each for each in ptx_of("lib/fields/algebra_kernels.c", 32).split(".entry ") if "atom." in each
    )
    assert re.findall(r"\b(atom\.\w+|membar|fence)", combine) == ["atom.release", "membar"]


def test_schwarz_moves_whole_words():
    assert not re.search(r"(ld|st)\.global\.[ub]8", ptx_of("solvers/schwarz/schwarz_kernels.c", 16))


def test_the_simulated_devices_specimens_are_valid_cuda():
    assert "shfl.sync" in ptx_of("tests/unit/specimens.cu", 32)


def check_loads(code, bits, kernel):
    """Spinors come in 16 bytes and links in at least 8; in 4 only table entries and 16-bit scales."""
    assert ".local" not in code and not re.search(r"\bld\.(v\d\.)?[fubs]\d", code), kernel
    loads = re.findall(r"ld\.global(?:\.nc)?\.(?:v(\d)\.)?[fubs](\d+)", code)
    sizes = [int(count or 1) * int(width) // 8 for count, width in loads]
    assert set(sizes) <= {4, 8, 16} and 16 in sizes, kernel
    entries = {"hop": 8, "pack": 8}.get(kernel, 0)
    # The hop's are 8 neighbours, 8 ghosts, 4 clover blocks and 5 spinors of its own site.
    scales = {"hop": 25, "pack": 8, "combine": 3, "advance": 4}[kernel] if bits == 16 else 0
    # The last words of a link in either format, and in 16 bits also of a ghost and a clover block.
    ends = {64: 0, 32: 8, 16: 3 * 8 + 4}[bits] if kernel == "hop" else 0
    assert sizes.count(4) <= entries + scales and sizes.count(8) <= ends, kernel


@pytest.mark.parametrize(("compiler", "language"), [("CC", "c -std=c99"), ("CXX", "c++ -std=c++11")])
def test_the_header_and_its_macros_are_strictly_valid(compiler, language):
    header = SOURCE / "api/quiver.h"
    macros = re.findall(r"#define (QV_\w+)_INIT", header.read_text())
    assert len(macros) > 5
    lines = [f'#include "{header}"', *(f"{name.lower()} a_{name} = {name}_INIT;" for name in macros), ""]
    mpi = configured("MPI_CFLAGS").replace("-I", "-isystem ")
    command = f"{configured(compiler)} {mpi} -pedantic -Wall -Wextra -Werror -fsyntax-only -x {language} -"
    subprocess.run(shlex.split(command), input="\n".join(lines), text=True, check=True)


def objections_for_xeon_phi(instructions):
    """Knights Landing has AVX2, FMA, and of AVX-512 only F, CD, ER and PF."""
    command = ["as", "-march=generic64+avx2+fma+avx512f+avx512cd", "-o", "phi.o"]
    return subprocess.run(
        command, input="\n".join([*instructions, ""]), capture_output=True, text=True
    ).stderr


def test_the_avx512_objects_hold_no_instruction_that_xeon_phi_lacks():
    objects = list(BUILD.glob("kernels/avx512/**/*.o"))
    if not objects:
        pytest.skip("this build has no AVX-512")
    listing = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", *objects], text=True)
    instructions = set(re.findall(r"^\s+\w+:\t([vk][^#\n]*)", listing, re.M))
    assert sum("zmm" in instruction for instruction in instructions) > 1000
    assert objections_for_xeon_phi(instructions) == ""
    for lacking in ("vaddps %ymm17,%ymm1,%ymm2", "vandps %zmm0,%zmm1,%zmm2", "vpaddw %zmm0,%zmm1,%zmm2"):
        assert "Error" in objections_for_xeon_phi([lacking])

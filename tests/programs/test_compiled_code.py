"""What the compilers make of the kernels, which stands in for hardware that is not at hand."""

import functools
import re
import shlex
import subprocess
from collections import namedtuple
from pathlib import Path

import pytest
import sass
from programs import BUILD

SOURCE = Path(__file__).parents[2]
HOPS = "dslash/wilson/hop_kernels.c"
ALGEBRA = "lib/fields/algebra_kernels.c"
HOT_KERNELS = {HOPS: ["hop", "pack"], ALGEBRA: ["combine"], "lib/fields/advance_kernels.c": ["advance"]}

# For sm_90, by storage bits: the most instructions, stops and registers. A plain hop on the interior executes
# all that is counted. The others' counts include both sides of each branch.
SPECIAL_HOPS = {
    "hop_plain_interior": {16: (2500, 11, 80), 32: (1700, 10, 96)},
    "hop_plain_boundary": {16: (2850, 12, 80), 32: (1950, 19, 96)},
    "hop_fused_interior": {16: (4200, 19, 96), 32: (2950, 20, 112)},
    "hop_fused_boundary": {16: (4550, 20, 96), 32: (3200, 27, 112)},
}

Kernel = namedtuple("Kernel", "ptx code stack_bytes registers")


def configured(name):
    return re.search(f"^{name} =(.*)", (BUILD / "Makefile").read_text(), re.M).group(1).strip()


def nvcc():
    return configured("NVCC") or pytest.skip("this build has no CUDA")


def ptx_of(file, bits, arch="sm_80"):
    flags = f"-x cu -std=c++17 -DTARGET_LANES=1 -DGPU_LAYOUT -DSTORAGE_BITS={bits} -DINSTANCE=test"
    command = [nvcc(), *shlex.split(flags), "-I", SOURCE, f"-arch={arch}", "-ptx", SOURCE / file]
    subprocess.run([*command, "-o", "k.ptx"], check=True)
    return Path("k.ptx").read_text()


@functools.cache
def kernels_of(file, bits, arch):
    """A file's kernels, by name."""
    entries = ptx_of(file, bits, arch).split(".entry ")[1:]
    command = [Path(nvcc()).with_name("ptxas"), "-v", f"-arch={arch}", "k.ptx", "-o", "k.cubin"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    codes = sass.kernels_in("k.cubin")
    kernels = {}
    for ptx in entries:
        mangled, length, rest = re.match(r"(_Z(\d+)(\w+))", ptx).groups()
        used = re.search(
            rf"properties for {mangled}\s+(\d+) bytes stack.*?Used (\d+) reg(.*?)$", report, re.S | re.M
        )
        stacks = [used[1], *re.findall(r"(\d+) bytes cumulative stack", used[3])]
        kernels[rest[: int(length)]] = Kernel(ptx, codes[mangled], max(map(int, stacks)), int(used[2]))
    return kernels


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
@pytest.mark.parametrize("bits", [64, 32, 16])
def test_hot_gpu_kernels_have_wide_loads_few_registers_and_no_local_memory(bits, arch):
    for file, names in HOT_KERNELS.items():
        for name in names:
            kernel = kernels_of(file, bits, arch)[name]
            check_loads(kernel.ptx, bits, name)
            assert kernel.stack_bytes == 0 and kernel.registers <= (255 if bits == 64 else 128), name


@pytest.mark.parametrize(("bits", "registers"), [(64, 96), (32, 64), (16, 64)])
def test_the_staggered_hop_has_wide_loads_few_registers_and_no_local_memory(bits, registers):
    kernel = kernels_of("dslash/staggered/hop_kernels.c", bits, "sm_90")["staggered_hop"]
    assert kernel.stack_bytes == 0 and kernel.registers <= registers
    sizes = load_sizes(kernel.ptx, "staggered_hop")
    # In 4 bytes come the table's entries, the item and the gate. In 8 come the total of a sum, and the last
    # words of whole links and of quarks: neighbours, ghosts, and three of the site itself.
    assert sizes.count(4) <= 16 + 2 and sizes.count(8) <= 1 + (0 if bits == 64 else 3 * 8 + 2 * 16 + 3)


@pytest.mark.parametrize("bits", [64, 32, 16])
def test_the_mobius_hop_has_wide_loads_few_registers_and_no_local_memory(bits):
    kernels = kernels_of("dslash/mobius/hop_kernels.c", bits, "sm_90")
    assert len(kernels) == (1 if bits == 64 else 3)
    for name, kernel in kernels.items():
        check_loads(kernel.ptx, bits, "hop")
        assert kernel.stack_bytes == 0 and kernel.registers <= (255 if bits == 64 else 128), name


@pytest.mark.parametrize("bits", [64, 32])
def test_the_algebra_of_colour_vectors_has_wide_loads(bits):
    for file, name in (ALGEBRA, "combine"), ("lib/fields/advance_kernels.c", "advance"):
        kernel = kernels_of(file, bits, "sm_90")[name + "_colours"]
        assert kernel.stack_bytes == 0 and load_sizes(kernel.ptx, name).count(4) <= 1


@pytest.mark.parametrize(("bits", "registers"), [(64, 255), (32, 128)])
def test_the_tiles_of_a_shared_basis_stay_in_registers(bits, registers):
    for name in "shared_multiply", "shared_combine":
        kernel = kernels_of("lib/fields/bases/shared_basis_kernels.c", bits, "sm_90")[name]
        assert kernel.stack_bytes == 0 and kernel.registers <= registers, name
        sizes = load_sizes(kernel.ptx, name, usual=2 * bits // 8)  # a basis comes in whole complex numbers
        assert sizes.count(4) <= 1 and (bits == 32 or 8 not in sizes), name  # the gate


@pytest.mark.parametrize("bits", [32, 16])
@pytest.mark.parametrize("name", SPECIAL_HOPS)
def test_the_special_hops_keep_their_counts(name, bits):
    if "release 13.0" not in subprocess.check_output([nvcc(), "--version"], text=True):
        pytest.skip("the counts are those of nvcc 13.0")
    for arch in "sm_80", "sm_90":
        kernel = kernels_of(HOPS, bits, arch)[name]
        check_loads(kernel.ptx, bits, "hop")
        assert kernel.stack_bytes == 0, arch
    instructions, stops, registers = SPECIAL_HOPS[name][bits]
    assert len(kernel.code) <= instructions and kernel.registers <= registers
    assert 0 < sass.stops(kernel.code) <= stops


@pytest.mark.parametrize(
    ("file", "name", "shuffles"), [(ALGEBRA, "combine", 13), (HOPS, "hop_fused_interior", 17)]
)
def test_a_level_of_a_sum_takes_few_shuffles(file, name, shuffles):
    """All warps fold their sums and learn whether they are the last. Only one in 32 goes on."""
    code = kernels_of(file, 16, "sm_90")[name].code
    operations = [sass.operation(instruction) for instruction in code]
    fence = operations.index(sass.EMPTY_CACHE)
    assert 0 < operations[:fence].count(sass.SHUFFLE) <= shuffles


@pytest.mark.parametrize(
    "file",
    [
        "dslash/wilson/setup_kernels.c",
        "dslash/staggered/link_kernels.c",
        "physics/gauge/link_kernels.c",
        "physics/contractions/contraction_kernels.c",
    ],
)
def test_the_largest_kernels_fit_the_stack_that_a_context_has_anyway(file):
    """Beyond 1024 bytes the driver reserves more for all of a GPU's threads, which no dry run sees."""
    assert max(kernel.stack_bytes for kernel in kernels_of(file, 64, "sm_90").values()) <= 1024


def test_only_the_last_warp_of_a_sum_has_a_fence():
    combine = kernels_of(ALGEBRA, 32, "sm_80")["combine"].ptx
    assert re.findall(r"\b(atom\.\w+|membar|fence)", combine) == ["atom.release", "membar"]


def test_schwarz_moves_whole_words():
    assert not re.search(r"(ld|st)\.global\.[ub]8", ptx_of("solvers/schwarz/schwarz_kernels.c", 16))


def test_the_simulated_devices_specimens_are_valid_cuda():
    assert "shfl.sync" in ptx_of("tests/unit/specimens.cu", 32)


def load_sizes(code, kernel, usual=16):
    """In bytes. All loads must be known to be of global memory."""
    assert ".local" not in code and not re.search(r"\bld\.(v\d\.)?[fubs]\d", code), kernel
    loads = re.findall(r"ld\.global(?:\.nc)?\.(?:v(\d)\.)?[fubs](\d+)", code)
    sizes = [int(count or 1) * int(width) // 8 for count, width in loads]
    assert set(sizes) <= {4, 8, 16} and usual in sizes, kernel
    return sizes


def check_loads(code, bits, kernel):
    """Spinors come in 16 bytes and links in at least 8; in 4 only table entries and 16-bit scales."""
    sizes = load_sizes(code, kernel)
    entries = 1 + {"hop": 8, "pack": 8}.get(kernel, 0)  # and the column's gate
    # A column's scalars: its weights, and the total that a sum is added to.
    scalars = {"hop": 1, "pack": 0, "combine": 4 + 1, "advance": 7}[kernel]
    # The hop's are 8 neighbours, 8 ghosts, 4 clover blocks and 5 spinors of its own site.
    scales = {"hop": 25, "pack": 8, "combine": 3, "advance": 4}[kernel] if bits == 16 else 0
    # The last words of a link in either format, and in 16 bits also of a ghost and a clover block.
    ends = {64: 0, 32: 8, 16: 3 * 8 + 4}[bits] if kernel == "hop" else 0
    assert sizes.count(4) <= entries + scales and sizes.count(8) <= ends + scalars, kernel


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
    """It never runs the integer kernels."""
    objects = [path for path in BUILD.glob("kernels/avx512/**/*.o") if path.stem != "integer_kernels"]
    if not objects:
        pytest.skip("this build has no AVX-512")
    listing = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", *objects], text=True)
    instructions = set(re.findall(r"^\s+\w+:\t([vk][^#\n]*)", listing, re.M))
    assert sum("zmm" in instruction for instruction in instructions) > 1000
    assert objections_for_xeon_phi(instructions) == ""
    for lacking in ("vaddps %ymm17,%ymm1,%ymm2", "vandps %zmm0,%zmm1,%zmm2", "vpaddw %zmm0,%zmm1,%zmm2"):
        assert "Error" in objections_for_xeon_phi([lacking])

"""Counts what a warp executes, from the machine code in a cubin for sm_70 or later.

An instruction has 16 bytes. Its lowest 9 bits name the operation. A load signals its end on one of six
scoreboards (bits 110 to 112), and an instruction waits for those in its mask (bits 116 to 121).
"""

import struct
from pathlib import Path

GLOBAL_LOAD, EXIT, SHUFFLE, EMPTY_CACHE = 0x181, 0x14D, 0x189, 0x18F  # LDG, EXIT, SHFL and CCTL


def kernels_in(path):
    """The instructions of each kernel, by mangled name. Subroutines and padding follow the last exit."""
    elf = Path(path).read_bytes()
    (table,), (size, count, names) = struct.unpack_from("<Q", elf, 40), struct.unpack_from("<3H", elf, 58)
    sections = [struct.unpack_from("<I20xQQ", elf, table + n * size) for n in range(count)]
    kernels = {}
    for name_offset, start, length in sections:
        name = elf[sections[names][1] + name_offset :].split(b"\0", 1)[0].decode()
        if name.startswith(".text."):
            code = [int.from_bytes(elf[at : at + 16], "little") for at in range(start, start + length, 16)]
            while operation(code[-1]) != EXIT:
                code.pop()
            kernels[name.removeprefix(".text.")] = code
    return kernels


def operation(instruction):
    return instruction & 0x1FF


def stops(code):
    """How often a warp waits for memory if it takes no jump. Loads that are under way end together."""
    count = pending = 0
    for instruction in code:
        if instruction >> 116 & 0x3F & pending:
            count, pending = count + 1, 0
        if operation(instruction) == GLOBAL_LOAD:
            pending |= 1 << (instruction >> 110 & 7)
    return count

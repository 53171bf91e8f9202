"""quiver.h in ctypes. A test compares the structs and the enumerations with the header."""

import ctypes
import os
from ctypes import CFUNCTYPE, Structure, c_char_p, c_double, c_int, c_longlong, c_size_t, c_void_p
from functools import cache
from typing import Literal

from quiver._errors import MachineFailed

# An enumerator's value is its position.
Transport = Literal["auto", "staged", "direct", "nccl"]
Overlap = Literal["auto", "on", "off"]
Placement = Literal["auto", "in_order", "latency"]
Precision = Literal["auto", "double", "single", "half"]
Form = Literal[
    "full",
    "schur_asymmetric",
    "schur_symmetric",
    "even_schur_asymmetric",
    "even_schur_symmetric",
    "even_square",
    "odd_square",
]
StaggeredKind = Literal["naive", "asqtad", "hisq"]
Smoother = Literal["auto", "gauss_seidel", "schwarz"]
Method = Literal["auto", "cg", "bicgstab", "schwarz", "multigrid"]
Equations = Literal["plain", "normal", "shifted"]
Stop = Literal["auto", "lattice", "slices"]
Verdict = Literal["unsolved", "converged", "stalled", "out_of_iterations"]

Log = CFUNCTYPE(None, c_void_p, c_int, c_char_p)
Monitor = CFUNCTYPE(c_int, c_void_p, c_int, c_double)
SearchMonitor = CFUNCTYPE(c_int, c_void_p, c_int)


def members(*groups: tuple[type, str]) -> list[tuple[str, type]]:
    return [(name, kind) for kind, names in groups for name in names.split()]


class qv_context_options(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_int * 4, "lattice grid"),
        (c_char_p, "backend"),
        (c_int, "dry_run"),
        (Log, "log"),
        (c_void_p, "log_user"),
        (c_int, "threads transport overlap placement planned_ranks planned_per_node"),
        (c_size_t, "memory_limit"),
        (ctypes.POINTER(c_int), "coordinates gpu"),
        (c_int, "no_graphs"),
    )


class qv_context_info(Structure):
    """Its first members, as the struct's size allows."""

    _fields_ = members(
        (c_size_t, "size"), (c_char_p, "target device"), (c_int, "threads"), (c_int * 4, "grid local origin")
    )


class qv_layout(Structure):
    _fields_ = members((c_size_t, "size"), (c_int, "order precision memory"), (c_size_t, "stride"))


class qv_action(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_double, "mass csw twisted_mass"),
        (c_double * 4, "boundary phases"),
        (c_int, "time_direction scaled_links"),
        (c_double, "xi0 nu csw_time"),
        (c_void_p, "site_term site_term_layout"),
        (c_int, "open_time"),
        (c_double, "cf"),
        (c_int, "exponential"),
    )


class qv_staggered_action(Structure):
    _fields_ = members(
        (c_size_t, "size"), (c_int, "kind"), (c_double, "mass epsilon u0"), (c_double * 4, "boundary phases")
    )


class qv_staggered_links(Structure):
    _fields_ = members(
        (c_size_t, "size"), (c_double, "mass"), (c_int, "hold_eta"), (c_double * 4, "boundary phases")
    )


class qv_mobius_action(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_double, "mass m5"),
        (c_int, "ls"),
        (c_double, "b c"),
        (c_double * 4, "boundary phases"),
        (c_int, "time_direction scaled_links"),
        (c_double, "xi0 nu"),
    )


class qv_schwarz(Structure):
    _fields_ = members((c_int * 4, "block"), (c_int, "cycles steps"))


class qv_multigrid_options(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_int, "precision levels vectors"),
        (c_int * 4, "block coarse_block"),
        (c_int, "setup_rounds smoother sweeps"),
        (qv_schwarz, "schwarz"),
        (c_double, "coarse_tolerance"),
    )


class qv_solver_options(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_int, "columns method precision"),
        (c_double, "tolerance"),
        (c_int, "max_iterations use_guess"),
        (Monitor, "monitor"),
        (c_void_p, "monitor_user"),
        (qv_schwarz, "schwarz"),
        (c_void_p, "multigrid"),
        (c_int, "form equations"),
        (c_longlong, "expected_columns"),
        (c_int, "stop slice_direction"),
        (c_void_p, "eigenspace"),
    )


class qv_eigenspace_options(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_int, "vectors"),
        (c_double, "tolerance"),
        (c_int, "precision form equations block basis"),
    )


class qv_eigenspace_info(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_int, "vectors converged"),
        (c_double, "tolerance"),
        (c_int, "precision"),
        (c_longlong, "products"),
        (ctypes.POINTER(c_double), "values residuals"),
    )


class qv_result(Structure):
    _fields_ = members(
        (c_size_t, "size"), (c_int, "verdict iterations reliable_updates"), (c_double, "residual")
    )


@cache
def library() -> ctypes.CDLL:
    try:
        # Open MPI's components need its symbols to be global.
        loaded = ctypes.CDLL(os.environ.get("QUIVER_LIBRARY") or "libquiver.so.0", ctypes.RTLD_GLOBAL)
    except OSError as error:
        raise MachineFailed(
            f"{error}; set QUIVER_LIBRARY to it, or add its folder to LD_LIBRARY_PATH"
        ) from None
    loaded.qv_version.restype = loaded.qv_message.restype = loaded.qv_solver_describe.restype = c_char_p
    return loaded

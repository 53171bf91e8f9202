"""quiver.h in ctypes. A test compares the structs and the enumerations with the header."""

import ctypes
import os
from ctypes import (
    CFUNCTYPE,
    Structure,
    c_char_p,
    c_double,
    c_int,
    c_longlong,
    c_size_t,
    c_ulonglong,
    c_void_p,
)
from functools import cache
from pathlib import Path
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
SourceKind = Literal["point", "wall", "corner_wall", "volume", "noise"]
OpenLine = Literal["meson", "proton_u", "proton_d"]
LinkSmearingKind = Literal["stout", "ape", "hyp", "flow"]
EstimateKind = Literal["loops", "one_end"]
Format = Literal["auto", "lime", "hdf5", "nersc", "usqcd", "openqcd", "ddalphaamg"]
IfExists = Literal["refuse", "replace", "add"]
TableKind = Literal["integers", "reals", "complexes", "text"]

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
        (c_char_p, "lattice_file"),
    )


class qv_traffic(Structure):
    _fields_ = members(
        (c_longlong, "global_sums messages halo_bytes exchanges overlapped_exchanges"),
        (c_double, "halo_seconds sum_seconds"),
    )


class qv_context_info(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_char_p, "target device"),
        (c_int, "threads"),
        (c_int * 4, "grid local origin"),
        (c_size_t, "host_bytes gpu_bytes"),
        (c_double, "host_room gpu_room flops bytes_moved"),
        (qv_traffic, "traffic"),
        (c_int, "transport ranks_on_gpu nodes"),
        (c_int * 4, "block"),
        (c_longlong, "halo_sites off_block_sites hops launches host_waits bytes_to_device bytes_to_host"),
        (c_int, "gpu"),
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


class qv_projection(Structure):
    _fields_ = members((c_size_t, "size"), (c_int, "count"), (c_void_p, "momenta"), (c_int * 4, "origin"))


class qv_source(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_int, "kind"),
        (c_int * 4, "at"),
        (c_double * 4, "wave"),
        (c_ulonglong, "seed"),
        (c_int, "roots by_spin by_colour is_on_one_slice sites"),
    )


class qv_shell(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_double, "width"),
        (c_int, "steps"),
        (c_double * 3, "boost"),
        (c_int * 3, "displacement"),
    )


class qv_spectrum(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_int, "time_boundary time_reversal baryons has_own_antiquark"),
        (c_void_p, "meson_values baryon_values current_values"),
        (c_double * 3, "space_boundary"),
        (c_double * 4, "first_phases second_phases"),
    )


class qv_sink(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_int, "line gamma spin non_relativistic"),
        (c_int * 4, "origin"),
        (c_int, "separation"),
        (c_int * 3, "momentum"),
        (c_int, "time_boundary"),
    )


class qv_currents(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_int, "source_gamma"),
        (c_double * 4, "boundary phases hopping phase_change"),
        (c_void_p, "local conserved one_link"),
    )


class qv_estimate(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_int, "kind"),
        (c_ulonglong, "seed"),
        (c_int, "roots first_hit hits by_spin by_colour by_parity"),
        (c_int * 4, "spacing"),
        (c_int, "open_time slice slice_step"),
    )


class qv_progress(Structure):
    _fields_ = members((SearchMonitor, "report"), (c_void_p, "user"))


class qv_link_smearing(Structure):
    _fields_ = members(
        (c_size_t, "size"), (c_int, "kind steps"), (c_double * 3, "weights"), (c_int, "only_space")
    )


class qv_gauge_fixing(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_int, "free_direction"),
        (c_double, "tolerance"),
        (c_int, "max_sweeps"),
        (c_double, "over_relaxation"),
    )


class qv_observables(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_double, "spatial_plaquette temporal_plaquette link_trace"),
        (c_double * 8, "polyakov_loops"),
        (c_double, "clover_energy plaquette_energy charge improved_charge"),
    )


class qv_file(Structure):
    _fields_ = members(
        (c_size_t, "size"),
        (c_char_p, "path dataset"),
        (c_int, "format any_links if_exists precision"),
        (c_char_p, "record"),
        (c_int, "has_checked_tails"),
    )


class qv_table(Structure):
    _fields_ = members((c_char_p, "name"), (c_int, "kind"), (c_int * 5, "shape"), (c_void_p, "values"))


# Where pip has put the library, its header and the manual, if it built them.
PREFIX = Path(__file__).parent / "prefix"
SONAME = "libquiver.so.0"


@cache
def library() -> ctypes.CDLL:
    own = PREFIX / "lib" / SONAME
    name = os.environ.get("QUIVER_LIBRARY") or (str(own) if own.exists() else SONAME)
    try:
        # Open MPI's components need its symbols to be global.
        loaded = ctypes.CDLL(name, ctypes.RTLD_GLOBAL)
    except OSError as error:
        raise MachineFailed(
            f"{error}; set QUIVER_LIBRARY to it, or add its folder to LD_LIBRARY_PATH"
        ) from None
    for function in "qv_version", "qv_message", "qv_solver_describe", "qv_record", "qv_gauge_fingerprint":
        getattr(loaded, function).restype = c_char_p
    loaded.qv_buffer_start.restype = c_void_p
    loaded.qv_estimator_values.restype = ctypes.POINTER(c_double)
    return loaded

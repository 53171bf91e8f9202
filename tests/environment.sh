# shellcheck shell=bash
# Settings under which tests start MPI programs, sourced by the test scripts. Other MPIs ignore them.

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
# Shared memory only: probing for networks takes longer than most tests.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_odls_base_sigkill_timeout=0

# Open MPI leaks by itself; the tests check the pools' own count of their bytes.
export ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=print_stacktrace=1

failed=()

# step COMMAND...: runs it, and remembers a failure. A hang is a failure too.
step_seconds=900
step() {
    echo "== $*"
    timeout "$step_seconds" "$@" || failed+=("$*")
}

finish() {
    ((${#failed[@]} == 0)) || printf 'FAILED: %s\n' "${failed[@]}"
    exit $((${#failed[@]} > 0))
}

/* The simulated device: a test double for a GPU, which runs the real host code, entry points and kernels.
 * This is what tests can set and read. docs/testing.md says what it finds.
 *
 *   streams.c   queued work runs as late as it may, in a seeded order
 *   graphs.c    events, and the capture of streams
 *   runtime.c   the rest of CUDA's runtime
 *   memory.c    memory that the host cannot read, and that starts as NaN
 *   threads.c   the blocks and warps of a launch, on the stacks of fibers.c
 *   accesses.c  traced kernels only: checks each address, with races.c, and counts it in sectors.c
 *   profile.c   a table of all kernels
 *   mpi.c       a CUDA-aware MPI
 *   nccl.c      NCCL, over MPI
 *   settings.c  these controls from the environment, for whole programs */
#ifndef SIMULATED_CONTROL_H
#define SIMULATED_CONTROL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Waits that tests can remove, to show that each is needed and that its loss is noticed. */
enum simulated_wait { NO_WAIT_REMOVED, HALO_FOR_COMPUTE, COMPUTE_FOR_HALO, HOST_FOR_HALO };

/* What MPI does with device memory. */
enum simulated_mpi {
    CUDA_AWARE_MPI,
    UNAWARE_MPI,
    BOASTING_MPI, /* claims to be CUDA-aware, and crashes on device memory */
    FAULTY_MPI,   /* spoils a bit of each large message that it receives there */
};

enum simulated_nccl {
    SOUND_NCCL,
    NO_NCCL,
    OLD_NCCL,
    NCCL_WITHOUT_GRAPHS,
    FAULTY_NCCL, /* spoils a bit of each large message that it receives */
};

struct simulated_controls {
    unsigned seed;
    int gpus; /* GPU n is on PCI bus n + 1 */
    enum simulated_mpi mpi;
    bool is_cray_mpi;
    enum simulated_nccl nccl;
    enum simulated_wait removed_wait;
    /* When positive, these count down, and the call that takes one to zero fails. */
    int allocations_to_failure, launches_to_failure;
    int nccl_calls_to_failure, nccl_transfers_to_failure; /* the second fail later, as a network does */
    /* What a kernel or a copy did wrong. As on a GPU, all later work fails, until a test empties this. */
    char fault[256];
    /* To be read. Iterations are counted by their NVTX ranges. */
    int blocks_held, launches, host_waits, open_ranges, iterations, current_gpu;
    bool nccl_loses_sends; /* at that failure, its own stream goes on, and the error comes long after */
    bool is_capturing;
    int nccl_teams;                         /* that have not ended */
    int64_t bytes_to_device, bytes_to_host; /* in streams */
    unsigned gpus_in_use;                   /* a bit for each that has been selected, and not reset */
    unsigned block_widths;                  /* of launches: a bit for each number of warps */
    double last_upload_at;                  /* wall_seconds */
    bool admits_unwritten_reads;            /* the trace lets kernels read memory that was never written */
};

extern struct simulated_controls simulated;

#endif

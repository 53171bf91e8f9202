/* The simulated device of a whole program, which docs/testing.md describes. */
#include "tests/simulated/control.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int number_in(const char *variable, int otherwise)
{
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

__attribute__((constructor)) static void read_settings(void)
{
    const int ranks = number_in("OMPI_COMM_WORLD_SIZE", number_in("PMI_SIZE", number_in("SLURM_NTASKS", 1)));
    simulated.gpus = number_in("QUIVER_SIMULATED_GPUS", ranks);
    simulated.nccl = number_in("QUIVER_SIMULATED_NCCL", 1) ? SOUND_NCCL : NO_NCCL;
    simulated.seed = number_in("QUIVER_SIMULATED_SEED", 1);
}

static unsigned gpus_at_start;

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    gpus_at_start = simulated.gpus_in_use;
    return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Finalize(void)
{
    if (getenv("QUIVER_SIMULATED_LOG"))
        fprintf(stderr, "GPUs in use at MPI's start: %#x; at its end: %#x\n", gpus_at_start,
                simulated.gpus_in_use);
    return PMPI_Finalize();
}

/* The simulated device of a whole program, which docs/testing.md describes. */
#include "tests/simulated/control.h"
#include "tests/simulated/profile.h"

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
    simulated.seed = number_in("QUIVER_SIMULATED_SEED", 1);
}

__attribute__((destructor)) static void write_profile(void)
{
    const char *path = getenv("QUIVER_SIMULATED_PROFILE");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (file) {
        profile_print(file);
        fclose(file);
    } else if (path) {
        perror(path);
    }
}

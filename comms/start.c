#include "comms/start.h"

#include <inttypes.h>
#include <limits.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#define SESSION_FOLDER "OMPI_MCA_orte_top_session_dir"

/* The value of the first that is set and not empty, or NULL. The list ends in NULL. */
static const char *first_variable(const char *const *names)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && *value)
            return value;
    }
    return NULL;
}

/* Slurm gives a batch script's own process a rank too, so only a step tells of srun. */
static bool has_launcher(void)
{
    return first_variable((const char *[]){"PMIX_RANK", "PMI_RANK", "SLURM_STEP_ID", "ALPS_APP_PE", NULL});
}

/* Open MPI 4 gives all of a user's lone processes on a node one temporary folder. Each removes it at its end,
 * under others that are making it or that need it for MPI-IO. So this one gets a name of its own, which Open
 * MPI makes and removes. Process numbers alone would repeat between containers. */
static void name_session_folder(void)
{
    const char *parent =
        first_variable((const char *[]){"OMPI_MCA_orte_tmpdir_base", "TMPDIR", "TEMP", "TMP", NULL});
    uint64_t salt;
    if (getentropy(&salt, sizeof salt))
        salt = 0;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/quiver-mpi.%d.%016" PRIx64, parent ? parent : "/tmp", (int)getpid(),
             salt);
    setenv(SESSION_FOLDER, path, 1);
}

void start_mpi(int *argc, char ***argv, int threading)
{
    const bool names_folder = !has_launcher() && !getenv(SESSION_FOLDER);
    if (names_folder)
        name_session_folder();
    /* Without a launcher, Open MPI 4 would start a daemon that only spawning needs. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    int provided;
    MPI_Init_thread(argc, argv, threading, &provided);
    if (names_folder)
        unsetenv(SESSION_FOLDER); /* or this process's children would share it */
}

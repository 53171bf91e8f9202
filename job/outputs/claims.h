/* One owner for each output. Before any work, a job leaves a file .quiver-claim-OWNER in each folder that it
 * will write to, with the names that it will write there. It then reads the other claims, and gives way if
 * one has a name of its own. Of two jobs that do so at once, at least one sees the other.
 *
 * This needs no locks, which a cluster's file system may lack, or keep for each node apart. Whether an owner
 * on this machine is alive, its process tells. One elsewhere shows it by touching its claim now and then.
 *
 * Rank 0 does all this. */
#ifndef JOB_OUTPUTS_CLAIMS_H
#define JOB_OUTPUTS_CLAIMS_H

#include "lib/base/status.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

struct claims {
    struct claimed_file *files; /* sorted by folder and name */
    int count, room;
    int held;          /* the first so many are claimed */
    char own_name[80]; /* of the job's claims */
    pthread_t heart;   /* touches them */
    sem_t is_over;     /* tells it to end */
    bool has_heart;
};

/* Notes a file that is to be claimed, unless it is a stream or cannot be written. `path` must outlive that.
 */
void claims_add(struct claims *claims, const char *path, struct status *status);

/* Fails with BAD_INPUT if another job has one of them. Removes the temporary files that killed jobs have left
 * for them. */
int claims_take(struct claims *claims, struct status *status);

/* Fails if the claim on a file is gone, as when the job was suspended for so long that it was taken for dead.
 */
int claims_confirm(const struct claims *claims, const char *path, struct status *status);

/* Also removes the temporary files that are left. */
void claims_release(struct claims *claims);

#endif

/* The ranks of a job: sums, broadcasts, and agreement on failure. Everything here is collective. */
#ifndef COMMS_COMM_H
#define COMMS_COMM_H

#include "lib/base/status.h"

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a rank knows of a failure among messages that no host waits for. */
enum trouble { NO_TROUBLE, HEARD_OF_TROUBLE, OWN_TROUBLE };

struct comm_watch {
    /* Called all through a sum or an agreement. It leaves the status alone, which this rank has stated
     * already. */
    void (*poll)(void *self);
    /* What that has found and no agreement has told yet. It makes the rank's own trouble its failure. */
    enum trouble (*news)(void *self);
    void (*forget)(void *self); /* an agreement has told it */
    void *self;
};

struct comm {
    MPI_Comm mpi; /* a duplicate, so our messages never meet the caller's */
    int rank, size;
    int given_rank; /* the caller's number for it, which messages use */
    struct status *status;
    struct comm_watch watch; /* all zero, or set on all ranks */
    /* Counted on this rank: */
    int64_t global_sums, messages, halo_bytes, exchanges, overlapped_exchanges;
    double sum_seconds;
};

void comm_open(struct comm *comm, MPI_Comm mpi, struct status *status);
void comm_close(struct comm *comm);

/* Numbers the ranks in the order of `rank`. */
void comm_renumber(struct comm *comm, int rank);

/* Gives every rank the failure of the lowest rank that has one, and returns its code. A failure of the
 * machine goes first, since callers may forgive the others; on some ranks only, it is marked with its rank.
 */
int comm_agree(struct comm *comm);

/* Not collective. Whether this rank would bring a failure to an agreement. */
bool comm_has_failure(const struct comm *comm);

/* The same as comm_agree, and then BAD_INPUT unless all ranks have these values, of which there are at
 * most 64. */
int comm_agree_on(struct comm *comm, const char *what, const double *values, int count);

bool comm_all(const struct comm *comm, bool holds);

/* In place. */
void comm_sum(struct comm *comm, double *values, int count);
void comm_max(const struct comm *comm, double *values, int count);

/* From rank 0. */
void comm_broadcast(const struct comm *comm, void *data, size_t bytes);

/* Gives every rank rank 0's `*size` bytes at `*text`, from malloc, with a NUL after them. Agrees first. */
int comm_share_text(struct comm *comm, char **text, size_t *size);

#endif

/* Sums over the ranks, which give all of them the same bits. All functions but domain_begin_sum are
 * collective.
 *
 * Whatever brings the hosts together also carries any rank's failure, which then stands on all, and any
 * rank's wish to cancel (struct domain). */
#ifndef COMMS_SUMS_H
#define COMMS_SUMS_H

#include "comms/domain.h"

#include <complex.h>

/* ---- For the host ---- */

struct sums {
    double of[MAX_COLUMNS][MAX_SUMS];
};

/* Zeros on the device, for kernels to add to. Only one such sum can be under way. */
const struct scalars *domain_begin_sum(struct domain *domain);

/* Waits for the device, and gives the total of that over the ranks. */
int domain_sum(struct domain *domain, struct sums *total);

/* The complex sum that starts at `index`. */
static inline double complex complex_sum(const struct sums *sums, int column, int index)
{
    return sums->of[column][index] + I * sums->of[column][index + 1];
}

/* ---- For kernels ---- */

/* Makes a whole table global, in place, as far as the last of the listed columns. On one rank and with NCCL
 * the host does not wait. */
void sum_over_ranks(struct domain *domain, const struct scalars *table, const struct columns *columns);

/* Waits, and copies device memory that has followed from such sums, and so is the same on all ranks. */
int domain_look(struct domain *domain, void *to, const void *from, size_t bytes);

/* Passes on a wish to cancel, unless the next sum_over_ranks will. */
void domain_spread_cancellation(struct domain *domain);

#endif

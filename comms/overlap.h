/* Whether a stencil runs its interior while its faces travel, or waits for them first. The first can lose on
 * small volumes, so the first passes of a stencil take turns at both, and then all ranks keep the faster. The
 * order changes no result's bits. */
#ifndef COMMS_OVERLAP_H
#define COMMS_OVERLAP_H

#include "comms/domain.h"

/* A solver's passes differ in their work, and repeat after a number that divides this. */
enum { PASS_KINDS = 4 };

/* All zero is a trial that has not begun. */
struct overlap_trial {
    int passes, columns;
    double least[2][PASS_KINDS]; /* seconds: overlapped, plain */
    double began;
    enum overlap choice;
};

/* Both are collective, and enclose one pass over `columns` columns. Returns whether it is to overlap. */
bool overlap_begin(struct overlap_trial *trial, struct domain *domain, int columns);
void overlap_end(struct overlap_trial *trial, struct domain *domain);

/* Between the two. A pass that is timed must differ from the others in its order alone. */
bool overlap_is_timed(const struct overlap_trial *trial);

#endif

/* The search for the lowest eigenpairs of a Hermitian map.
 *
 * It goes in rounds. Each starts block Lanczos from noise, beside the pairs that are locked already, and ends
 * when the Ritz pairs that belong among the lowest have converged, and the next is known not to belong. Their
 * true residuals are then measured, and they are locked.
 *
 * A block of noise has a part along each eigenvector, but it spans at most `block` dimensions of one
 * eigenvalue. So a round that finds that many equal values may have missed more, and another follows. On a
 * rough gauge field the first round is the only one. */
#ifndef SOLVERS_EIGEN_SEARCH_H
#define SOLVERS_EIGEN_SEARCH_H

#include "solvers/eigen/lanczos.h"

struct search_plan {
    int wanted;
    double tolerance; /* on |A v - value v|, for |v| = 1 */
    int block;        /* the columns that the map gets at once */
    int length;       /* of the basis */
};

/* Fills in the last two, where they are 0. BAD_INPUT, with what would do, if the plan does not suit the
 * space. */
int search_complete_plan(struct search_plan *plan, const struct space *space, struct status *status);

struct search {
    struct search_plan plan;
    struct lanczos lanczos;     /* it has begun if its filter has a degree */
    double *values, *residuals; /* of the locked pairs, whose values rise */
    int converged;              /* pairs, as far as the latest restart could tell */
    int rounds, restarts;
};

/* `head` is in double precision, and has the wanted length. It gets the result. Failures are this rank's
 * alone, to be agreed on by the caller. */
void search_create(struct search *search, struct pool *pool, struct comm *comm,
                   const struct search_plan *plan, const struct shared_basis *head);

/* Collective. After the map's watch has cancelled it, another call goes on from there. */
int search_run(struct search *search, struct hermitian *map);

#endif

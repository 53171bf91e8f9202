/* Which aggregate each record of a finer field belongs to. The tables of cells and of teams are made from
 * this, on the host. */
#ifndef SOLVERS_MULTIGRID_MEMBERSHIP_H
#define SOLVERS_MULTIGRID_MEMBERSHIP_H

#include "lib/fields/field.h"

/* The part of an aggregate that a restriction takes: the sites whose neighbour in a direction is outside, or
 * all. */
enum { WHOLE_AGGREGATE = DIRECTIONS };

struct membership {
    const struct geometry *fine, *coarse;
    const int *block;
    int spinors;       /* of a fine site */
    int *site[2];      /* the fine stencil's tables */
    int *aggregate_at; /* by coarse site: its number in struct aggregate_args */
};

/* `fine` is any field of the finer level. The tables are empty if the device skips its work. */
struct membership membership_of(struct pool *scratch, const struct field *fine, const struct layout *coarse,
                                const int block[4]);

/* The coordinates of a place, which is an item times the lanes, plus a lane. False for one past the last site
 * of a coarse field. */
bool locate_place(const struct membership *membership, int parity, int place, int x[4]);

/* -1 if the place is not in that part of an aggregate. */
int coarse_site_of(const struct membership *membership, int parity, int place, int part);

#endif

/* Arguments of the kernels of a coarse hop. dense_cpu_kernels.c and dense_gpu_kernels.c each fill the table
 * for their own targets. */
#ifndef DSLASH_COARSE_DENSE_KERNELS_H
#define DSLASH_COARSE_DENSE_KERNELS_H

#include "lib/device/launch.h"
#include "lib/fields/neighbour.h"

enum { IN_FIELD, IN_GHOSTS };

/* A matrix at each site, times a field at the site or at one of its neighbours. */
struct dense_term {
    struct view matrices;
    struct view in[2];    /* the items of the ghosts are spinors, and their columns are slots */
    const int *neighbour; /* by site; NULL for the site itself */
};

/* A tile is a run of slots whose sums stay in registers together, and so share each load of a matrix. Its
 * width is one of these, or half of that, or 1. It does not change a column's bits. */
enum { CPU_TILE = 6, GPU_TILE = 4 };

struct tile {
    unsigned char first_slot, width;
};

/* The rows of a site that a team of a GPU's threads computes (lib/device/team.h). */
enum { TEAM_ROWS = 2 };

/* out = factor (the sum of the terms) + y_factor y
 *
 * Items count through the strips of a CPU's site, or the members of the teams of a GPU's, and then through
 * the sites. The launch's slots are the tiles. */
struct dense_args {
    struct launch launch;
    struct columns columns;
    struct tile tiles[MAX_COLUMNS];
    struct view out, y;
    float factor, y_factor;
    int spinors, items_per_site, term_count;
    struct dense_term terms[DIRECTIONS + 1];
};

/* Items count through a site's spinors, and then through all faces. */
struct coarse_pack_args {
    struct launch launch;
    struct view in, faces[DIRECTIONS]; /* like ghosts */
    int spinors, face_first[DIRECTIONS + 1];
    const int *face_source;
};

struct packed_spinor {
    int direction, ghost; /* where it goes */
    int place;            /* in `in` */
};

INLINE struct packed_spinor packed_spinor_of(const struct coarse_pack_args *a, int item)
{
    const int entry = item / a->spinors;
    int direction = 0;
    while (entry >= a->face_first[direction + 1])
        direction++;
    const int site = a->face_source[entry] >> NEIGHBOUR_SHIFT;
    const struct packed_spinor spinor = {direction, item - a->face_first[direction] * a->spinors,
                                         site * a->spinors + item % a->spinors};
    return spinor;
}

struct dense_kernels {
    struct kernel dense, pack;
};

#endif

/* Arguments of the kernels behind dslash/coarse/coarse.h. */
#ifndef DSLASH_COARSE_COARSE_KERNELS_H
#define DSLASH_COARSE_COARSE_KERNELS_H

#include "lib/device/launch.h"
#include "lib/fields/neighbour.h"

/* out = factor (sum over `count` directions from `first` on of matrix in) + y_factor y. Without a neighbour
 * table `in` is taken at the site itself. An item is a site's strip: as many of its rows as there
 * are lanes. */
struct dense_args {
    struct launch launch;
    struct view out, in, y, matrices;
    float factor, y_factor;
    int spinors, strips, sites, first, count;
    const int *neighbour;
    const float *ghosts[DIRECTIONS]; /* [slot][ghost][spinor][word] */
    int ghost_count[DIRECTIONS];
};

/* Items count through all faces, and then through a site's spinors. */
struct coarse_pack_args {
    struct launch launch;
    struct view in;
    float *faces[DIRECTIONS];
    int spinors, face_first[DIRECTIONS + 1];
    const int *face_source;
};

/* Twelve columns of a field become the record `record` of each strip. */
struct collect_args {
    struct launch launch;
    struct view from, matrices;
    int spinors, strips, record;
};

/* The square matrices in the columns of a field: one for each site if `width`, the rows that they take from
 * each spinor, is 12, and one for each chirality if it is 6. An item is one of them. */
struct square_args {
    struct launch launch;
    struct view matrix, result;
    int spinors, width;
    int first; /* unit columns: the row of the 1 in column 0 */
};

struct coarse_kernels {
    struct kernel dense, pack, collect, unit_columns, eliminate;
};

#endif

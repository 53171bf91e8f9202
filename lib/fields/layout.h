/* How a rank's sites map to the items of a field, and who neighbours whom.
 *
 * The box is cut into as many equal sub-lattices as the target has lanes, and an item holds the same site of
 * each. So a neighbour is a whole item, whose lanes need permuting only across a sub-lattice's edge. Items of
 * one parity are numbered in the order in which kernels visit them: the interior, then those that need a
 * halo, each in tiles that suit the caches.
 *
 * Along one direction, with eight sites and two lanes:
 *
 *     site   0 1 2 3 | 4 5 6 7
 *     lane   0 0 0 0 | 1 1 1 1
 *     item   a b c d | a b c d
 *
 * The forward neighbour of item b is item c. That of d is a with its lanes swapped: sites 4 and 0. */
#ifndef LIB_FIELDS_LAYOUT_H
#define LIB_FIELDS_LAYOUT_H

#include "lib/base/geometry.h"
#include "lib/device/pool.h"
#include "lib/fields/neighbour.h"

/* The tables for one width of word. Arrays of two are by parity; pointers are to device memory. */
struct stencil {
    int lanes, items; /* items of one parity */
    int extent[4];    /* of a sub-lattice */
    int interior[2];
    int *site[2];      /* [item][lane]: the local site number */
    int *neighbour[2]; /* [direction][item]: see lib/fields/neighbour.h */
    int *fresh[2];     /* [item][FRESH_NEIGHBOURS]: what to prefetch; only where there are lanes */
    struct lane_orders orders;

    /* A face lists the items whose neighbour in one direction needs a message. Seen as if the box were
     * periodic that neighbour is local, and is what the rank on the opposite side needs. */
    int face_first[DIRECTIONS + 1];
    int *face_source[2]; /* [face_first[direction] + ghost]: that local neighbour */
    int remote_lanes[4]; /* how many of a ghost's lanes come from the other rank */
    int remote_lane[DIRECTIONS][MAX_LANES];
    /* A step that is longer than a sub-lattice crosses two edges. The last `far_ghosts` of a face are for
     * such steps, and have twice as many remote lanes. */
    int far_ghosts[4];
    int far_lane[DIRECTIONS][MAX_LANES];
};

struct layout {
    struct pool pool;
    struct geometry geometry;
    struct stencil stencils[2]; /* for 4-byte words, and for doubles where their lanes are fewer */
    int *cuts[2]; /* of blocks: [parity][item], a bit for each direction that leaves the block */
};

/* Whether the box can be cut into `lanes` sub-lattices of even extents. */
bool layout_fills_lanes(const struct geometry *geometry, int lanes);

/* The items of one parity in double precision, which has the most. */
int layout_max_items(const struct geometry *geometry, enum target target);

/* The box must fill the device's lanes. */
int layout_create(struct layout *layout, struct device *device, const struct geometry *geometry);

/* The same for any number of lanes that the box fills. */
int layout_create_with_lanes(struct layout *layout, struct device *device, const struct geometry *geometry,
                             int lanes);

/* A copy of the single-precision stencil's table of sites. */
int *layout_sites_on_host(struct pool *pool, const struct layout *layout, int parity);

void layout_destroy(struct layout *layout);

const struct stencil *layout_stencil(const struct layout *layout, enum precision precision);

/* ---- For those who build tables of items ---- */

/* Fills in `fresh` from `neighbour`. Places that are left over name a neighbour that is in the cache.
 * `last_reader` is room for a number per item. */
void list_fresh_neighbours(const struct stencil *stencil, int parity, int *last_reader);

/* Integers that the host fills in and kernels read. */
struct index_table {
    int **address; /* of the pointer to them */
    size_t entries;
};

/* Points each table at zeros on the host, which come from `scratch` if a GPU will have its own copy. */
void index_tables_draft(const struct index_table *tables, int count, struct pool *pool, struct pool *scratch);

/* Once they are filled, points them at device memory with the same contents. */
void index_tables_mirror(const struct index_table *tables, int count, struct pool *pool);

#endif

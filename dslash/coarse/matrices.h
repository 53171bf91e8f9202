/* How a coarse operator stores its matrices, and their products with fields. */
#ifndef DSLASH_COARSE_MATRICES_H
#define DSLASH_COARSE_MATRICES_H

#include "dslash/fermion.h"

/* A matrix is stored in records of twelve entries of a row. An item is a strip of a site's rows, one in each
 * lane, and a column is a spinor's worth of the matrix's columns. */
struct coarse {
    struct fermion fermion;
    struct field scaled_links;           /* L = A^-1 K; the columns count through the directions too */
    struct field blocks, inverse_blocks; /* A and A^-1 */
    int enough_threads;                  /* a GPU's thread takes several columns only if so many remain */
};

static inline const struct coarse *coarse_of(const struct fermion *fermion)
{
    return (const struct coarse *)fermion;
}

static inline int coarse_rows(const struct space *space)
{
    return space->record * space->site_records;
}

static inline int strip_rows(const struct space *space)
{
    return target_lanes(space->layout->pool.device->target);
}

static inline int coarse_strips(const struct space *space)
{
    return (coarse_rows(space) + strip_rows(space) - 1) / strip_rows(space);
}

/* The matrices of one direction, as a field of their own. */
static inline struct field coarse_link(const struct coarse *coarse, int direction)
{
    return field_from_column(&coarse->scaled_links, direction * coarse->fermion.space.site_records);
}

/* out = factor (L in + site_matrices at_site) + y_factor y on one parity, where L has `directions` of the
 * scaled links, from `first_direction` on. Each of `in`, `at_site` and `y` may be NULL. */
struct dense_sum {
    int parity;
    struct field *out;
    const struct field *in, *site_matrices, *at_site, *y;
    int first_direction, directions;
    float factor, y_factor;
};

/* For a sum without an `in`. */
void coarse_sum_at_sites(const struct coarse *coarse, const struct dense_sum *sum,
                         const struct columns *columns);

/* Collective. For a sum with one. */
void coarse_sum_with_links(struct hopper *hopper, const struct dense_sum *sum, const struct columns *columns);

#endif

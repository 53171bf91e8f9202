/* The lattice and one rank's box of it. Directions 0..3 are x, y, z, t, and x runs fastest. */
#ifndef LIB_BASE_GEOMETRY_H
#define LIB_BASE_GEOMETRY_H

#include "lib/base/portable.h"

/* Direction 2 mu steps forward along mu, and 2 mu + 1 backward. */
enum { DIRECTIONS = 8 };

INLINE int axis_of(int direction)
{
    return direction / 2;
}

INLINE bool is_backward(int direction)
{
    return direction & 1;
}

/* 1 or -1 */
INLINE int sign_of(int direction)
{
    return is_backward(direction) ? -1 : 1;
}

INLINE int opposite_of(int direction)
{
    return direction ^ 1;
}

enum parity { EVEN = 0, ODD = 1 };

/* Keep a rank's site numbers, with two flag bits, in an int, and the lattice's in 64 bits. */
enum { MAX_EXTENT = 1 << 14, MAX_LOCAL_VOLUME = 1 << 28 };

/* The arguments for a format with four %d. */
#define XYZT(v) (v)[0], (v)[1], (v)[2], (v)[3]

struct geometry {
    int global[4]; /* extents of the lattice */
    int grid[4];   /* ranks along each direction */
    int block[4];  /* ranks of one node along each direction */
    int local[4];  /* extents of this rank's box */
    int origin[4]; /* global coordinates of its first site */
    bool split[4]; /* neighbours across this direction's edges arrive in messages */
    int volume;    /* sites in the box */
};

INLINE int64_t box_volume(const int extent[4])
{
    return (int64_t)extent[0] * extent[1] * extent[2] * extent[3];
}

INLINE int64_t box_index(const int extent[4], const int x[4])
{
    return x[0] + extent[0] * (x[1] + extent[1] * (x[2] + extent[2] * (int64_t)x[3]));
}

/* The difference in index between neighbours along mu. */
INLINE int box_stride(const int extent[4], int mu)
{
    int stride = 1;
    for (int nu = 0; nu < mu; nu++)
        stride *= extent[nu];
    return stride;
}

/* The index of the nth site on the slice x_mu = t. */
INLINE int box_slice_site(const int extent[4], int mu, int t, int n)
{
    const int stride = box_stride(extent, mu), before_mu = n % stride, after_mu = n / stride;
    return before_mu + stride * (t + extent[mu] * after_mu);
}

INLINE void box_coordinates(const int extent[4], int index, int x[4])
{
    UNROLL
    for (int mu = 0; mu < 4; mu++) {
        x[mu] = index % extent[mu];
        index /= extent[mu];
    }
}

INLINE int parity_of(const int x[4])
{
    return (x[0] + x[1] + x[2] + x[3]) & 1;
}

INLINE void global_coordinates(const struct geometry *geometry, int site, int x[4])
{
    box_coordinates(geometry->local, site, x);
    UNROLL
    for (int mu = 0; mu < 4; mu++)
        x[mu] += geometry->origin[mu];
}

/* A local site's number on the whole lattice. Noise and checksums use it, so no rank grid shows in them. */
INLINE int64_t global_site(const struct geometry *geometry, int site)
{
    int x[4];
    global_coordinates(geometry, site, x);
    return box_index(geometry->global, x);
}

#endif

/* Arguments of the kernels that make sources and sinks, which exist in double precision only. Each writes the
 * sites of one parity. All but the last expect zeros there, and leave items alone that stay zero. */
#ifndef PHYSICS_QUARKS_SOURCE_KERNELS_H
#define PHYSICS_QUARKS_SOURCE_KERNELS_H

#include "lib/base/geometry.h"
#include "lib/base/su3.h"
#include "lib/device/launch.h"
#include "lib/device/record_sizes.h"

enum noise_sites { BOTH_PARITIES, EVEN_PARITY, ODD_PARITY };

/* One vector of roots of unity, whose entries are shared out among the first columns by dilution. It is the
 * same on any ranks. */
struct noise_source {
    int roots; /* 2 or 4 */
    uint64_t seed;
    bool by_spin, by_colour;
    int first_slice, last_slice; /* it is zero on the others */
    enum noise_sites sites;
};

enum { MAX_MASK_SITES = 1024 };

/* The noise of Chroma's generator (physics/gauge/chroma_random.h). All but the seed is for Z(N) noise alone.
 */
struct chroma_noise {
    uint64_t seed;
    int roots;
    int spins, colours; /* a bit for each that is kept */
    /* A box that is repeated over the lattice, and a bit for each of its sites that is kept. */
    int period[4], mask[MAX_MASK_SITES / 32];
};

INLINE bool mask_keeps(const struct chroma_noise *noise, int site)
{
    return (unsigned)noise->mask[site / 32] >> site % 32 & 1;
}

struct source_args {
    struct launch launch;
    struct view out;
    struct geometry geometry;
    const int *site;
    int lower[4], upper[4]; /* the corners of the box of the lattice that the source covers */
    bool skips_odd[4];      /* coordinates within that box */

    unsigned units[MAX_COLUMNS]; /* by column: a bit for each entry that is 1 */
    struct noise_source noise;
    struct chroma_noise chroma;
    uint64_t chroma_step; /* see chroma_random_at */
    double wave[4];       /* in units of 2 pi / extent, */
    int origin[4];        /* and where its phase is zero */
    struct view packed;   /* one column, which holds source colour c in its spin c */
    /* [entry][slice of the lattice across `direction`] */
    const dcomplex *on_slices;
    int direction;
};

struct source_kernels {
    struct kernel put_units[QUARK_KINDS], put_noise[QUARK_KINDS];
    struct kernel put_wave[QUARK_KINDS], put_z2_wall; /* a number on each site, times the unit matrix */
    struct kernel put_zn_noise;                       /* in one column */
    struct kernel unpack;      /* column 3 s + c gets spin c of `packed` in its spin s */
    struct kernel fill_slices; /* in one column, each site gets the spinor of its slice */
};

#endif

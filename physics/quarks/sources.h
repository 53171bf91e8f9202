/* The sources of propagators. None is normalised, and none has a boundary sign. */
#ifndef PHYSICS_QUARKS_SOURCES_H
#define PHYSICS_QUARKS_SOURCES_H

#include "physics/quarks/displacement.h"
#include "physics/quarks/propagator.h"
#include "physics/quarks/source_kernels.h"

/* The first three are also the profiles of sinks. Z2_WALL and ZN_NOISE are Chroma's noise, on a slice. A
 * corner wall has the sites of a wall whose coordinates within the slice are all even. */
enum profile { POINT, SHELL, WALL, NOISE, VOLUME, Z2_WALL, ZN_NOISE, CORNER_WALL };

struct source {
    enum profile profile;
    int at[4];     /* of one on a slice, only at[direction] counts */
    int direction; /* in which correlators decay */
    struct gaussian smearing;
    struct noise_source noise;
    struct displacement displacement; /* of a point or a shell */
    double wave[4]; /* a wall or a volume has the factor exp(+i wave (x - at)), in units of 2 pi / extent */
    struct chroma_noise chroma;
};

/* Whether a source or a sink needs links. */
static inline bool is_covariant(const struct source *source)
{
    return source->profile == SHELL || source->displacement.length != 0;
}

/* Those that are not zero; they come first. */
int source_columns(const struct source *source, enum quark_kind kind);

/* Collective. `out` is a propagator that is zero before. Only a covariant one needs the links. Those, and
 * Chroma's noise, are for spinors alone. */
int make_source(struct field *out, const struct source *source, const struct gauge *gauge,
                struct domain *domain);

/* Gives each site of one column the spinor of its slice across `direction`. `on_slices` is on the device, by
 * [spin][colour][slice of the lattice]. */
void fill_slices(struct field *out, int column, const dcomplex *on_slices, int direction);

#endif

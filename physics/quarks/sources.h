/* The sources of propagators. None is normalised, and none has a boundary sign. */
#ifndef PHYSICS_QUARKS_SOURCES_H
#define PHYSICS_QUARKS_SOURCES_H

#include "physics/quarks/propagator.h"
#include "physics/quarks/quark_smearing.h"

/* The first three are also the profiles of sinks. */
enum profile { POINT, SHELL, WALL, NOISE };

/* One vector of roots of unity, whose entries are shared out among the first columns by dilution. It is the
 * same on any ranks. */
struct noise_source {
    int roots; /* 2 or 4 */
    uint64_t seed;
    bool by_spin, by_colour;
    int first_slice, last_slice; /* it is zero on the others */
};

struct source {
    enum profile profile;
    int at[4];     /* of a wall only at[direction] counts */
    int direction; /* in which correlators decay */
    struct gaussian smearing;
    struct noise_source noise;
};

/* Those that are not zero; they come first. */
int source_columns(const struct source *source);

/* Collective. `out` is zero before. Only a shell uses the links. */
int make_source(const struct propagator *out, const struct source *source, const struct gauge *gauge,
                struct domain *domain, const struct layout *layout);

#endif

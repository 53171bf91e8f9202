/* What later tasks need to know of an object, as its record says. */
#ifndef JOB_PLAN_PROVENANCE_H
#define JOB_PLAN_PROVENANCE_H

#include "job/xml/xml_input.h"
#include "physics/contractions/spectrum.h"
#include "physics/quarks/sources.h"

/* A propagator's shape without a record that we understand is UNDESCRIBED. */
enum object_stage {
    GAUGE_FIELD,
    UNDESCRIBED,
    SOURCE,
    PROPAGATOR,
    SINK_SMEARED,
    SEQUENTIAL_SOURCE,
    SEQUENTIAL_PROPAGATOR
};

/* The <invType> of Quiver's solves. */
#define RECORDED_SOLVER_TYPE "QUIVER_INVERTER"

/* By enum profile. */
#define SOURCE_TYPES                                                                                \
    "POINT_SOURCE", "SHELL_SOURCE", "WALL_SOURCE", "QUIVER_NOISE_SOURCE", "MOMENTUM_VOLUME_SOURCE", \
        "RAND_Z2_WALL_SOURCE", "RAND_DILUTE_ZN_SOURCE", "QUIVER_CORNER_WALL_SOURCE"
#define SINK_TYPES "POINT_SINK", "SHELL_SINK", "WALL_SINK"

enum { FOREIGN_PROFILE = -1 };

/* Of a source or a sink. */
struct ending {
    const char *type, *displacement;
    int profile;        /* or FOREIGN_PROFILE if the type is none of ours */
    bool uses_links;    /* it is smeared or displaced */
    double momentum[4]; /* a shell's boost, or the wave of a wall or a volume */
    int shift[4];       /* its displacement */
};

/* Whether two have the same momentum and shift; and whether one has none. */
bool lean_alike(const struct ending *a, const struct ending *b);
bool is_isotropic(const struct ending *ending);

/* Whether a solve lies behind it. */
static inline bool is_solved_stage(enum object_stage stage)
{
    return stage == PROPAGATOR || stage == SINK_SMEARED;
}

/* Its source, frame and action are then those of its first forward propagator. */
static inline bool is_sequential_stage(enum object_stage stage)
{
    return stage == SEQUENTIAL_SOURCE || stage == SEQUENTIAL_PROPAGATOR;
}

/* The sink of a sequential source or propagator, in Chroma's terms. */
struct stated_hadron {
    const char *type;
    int slice, momentum[3];
};

struct provenance {
    enum object_stage stage;
    struct ending source, sink;
    struct stated_hadron hadron;
    struct frame frame;
    int columns;       /* that may be other than zero; they come first */
    const char *noise; /* NULL, or all that sets a source of our noise apart from others */
    bool has_noise_on_one_slice;
    double mass;     /* NaN if it is not stated */
    bool has_walls;  /* its action has a fifth dimension */
    int boundary[4]; /* 0 if it is not stated */
    double phases[4];
    bool is_cut[4]; /* its boundary is stated to be 0 */
    /* Equal for directions that the anisotropy and all smearings treat alike. */
    uint64_t treatment[4];
};

/* For the record of a source or a propagator, which may be NULL. The strings live as long as `job`. */
struct provenance provenance_of(const char *record, const struct xml_input *job);

#endif

/* What later tasks need to know of an object, as its record says. */
#ifndef JOB_PLAN_PROVENANCE_H
#define JOB_PLAN_PROVENANCE_H

#include "job/xml/xml_input.h"
#include "physics/contractions/spectrum.h"
#include "physics/quarks/sources.h"

/* A propagator's shape without a record that we understand is UNDESCRIBED. */
enum object_stage { GAUGE_FIELD, UNDESCRIBED, SOURCE, PROPAGATOR, SINK_SMEARED };

/* By enum profile. */
#define SOURCE_TYPES "POINT_SOURCE", "SHELL_SOURCE", "WALL_SOURCE", "QUIVER_NOISE_SOURCE"
#define SINK_TYPES "POINT_SINK", "SHELL_SINK", "WALL_SINK"

/* Of a source or a sink. */
struct ending {
    const char *type, *displacement;
    int profile;     /* or -1 if the type is none of ours */
    bool uses_links; /* it is smeared or displaced */
};

struct provenance {
    enum object_stage stage;
    struct ending source, sink;
    struct frame frame;
    int columns;     /* that may be other than zero; they come first */
    double mass;     /* NaN if it is not stated */
    int boundary[4]; /* 0 if it is not stated */
    double phases[4];
    bool is_cut[4]; /* its boundary is stated to be 0 */
    /* Equal for directions that the anisotropy and all smearings treat alike. */
    uint64_t treatment[4];
};

/* For the record of a source or a propagator, which may be NULL. The strings live as long as `job`. */
struct provenance provenance_of(const char *record, const struct xml_input *job);

#endif

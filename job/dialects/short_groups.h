/* Readers of the short dialect's elements. Every element and attribute must be known, and must have an
 * effect. An element may be NULL. */
#ifndef JOB_DIALECTS_SHORT_GROUPS_H
#define JOB_DIALECTS_SHORT_GROUPS_H

#include "job/job.h"

#define NO_NAMES ((const char *const[]){NULL})

enum { MAX_MASSES = 64 };

struct masses {
    int count;
    double value[MAX_MASSES];
    const char *name[MAX_MASSES]; /* as typed, also for a kappa */
};

void allow_only(const struct xml_input *in, const xmlNode *element, const char *const *attributes,
                const char *const *children);

/* Refuses attributes that have no effect without `unless`. */
void forbid(const struct xml_input *in, const xmlNode *element, const char *const *attributes,
            const char *unless);

/* All but the file. */
void read_gauge(const struct xml_input *in, const xmlNode *element, struct gauge_spec *gauge);

/* The child <links> of an action, a source or a sink. */
void read_links(const struct xml_input *in, const xmlNode *parent, struct link_smearing *smearing);

/* The masses come lightest first. */
void read_action(const struct xml_input *in, const xmlNode *element, qv_action *action,
                 struct masses *masses);
void read_solver(const struct xml_input *in, const xmlNode *element, struct solve_spec *spec);

/* The task becomes a READ if the source is a file, whose path is then left to the caller. A noise source that
 * is on all slices has last_slice -1. Returns whether it is diluted in time. */
bool read_source(const struct xml_input *in, const xmlNode *element, struct task *task);
void read_sink(const struct xml_input *in, const xmlNode *element, struct task *task);

/* All but the file. */
void read_spectrum(const struct xml_input *in, const xmlNode *element, struct spectrum_plan *plan);

#endif

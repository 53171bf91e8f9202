/* The short dialect's <loops> and <one-end>. */
#ifndef JOB_DIALECTS_NOISE_SHORT_NOISE_H
#define JOB_DIALECTS_NOISE_SHORT_NOISE_H

#include "job/dialects/short_groups.h"
#include "job/tasks/noise/hits.h"

/* By enum estimate_kind. */
#define ESTIMATE_NAMES "loops", "one-end"

/* All hits of such an element, with the seed as it is typed. */
struct estimate_plan read_estimate(const struct xml_input *in, const xmlNode *element,
                                   const struct solve_spec *solve, const int lattice[4]);

/* The parameters of the task that begins with this hit. It has as many as fill its batches. */
struct hits_spec hits_from(int first_hit, const struct estimate_plan *all, const struct solve_spec *solve);

#endif

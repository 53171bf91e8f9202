/* What the readers of the short dialect's elements share, and those of gauge fields and links. Every element
 * and attribute must be known, and must have an effect. An element may be NULL. */
#ifndef JOB_DIALECTS_SHORT_GROUPS_H
#define JOB_DIALECTS_SHORT_GROUPS_H

#include "job/tasks/make_gauge.h"
#include "job/tasks/solve/solve_spec.h"

#define NO_NAMES ((const char *const[]){NULL})

void allow_only(const struct xml_input *in, const xmlNode *element, const char *const *attributes,
                const char *const *children);

/* Refuses attributes that have no effect without `unless`. */
void forbid(const struct xml_input *in, const xmlNode *element, const char *const *attributes,
            const char *unless);

/* The element's attribute `seed`, which it must have. */
uint64_t read_seed(const struct xml_input *in, const xmlNode *element);

/* The word that `*text` begins with; it moves on to the next. */
const char *next_word(const struct xml_input *in, const char **text);

/* All but the file. */
void read_gauge(const struct xml_input *in, const xmlNode *element, struct gauge_spec *gauge);

/* The attributes `time` and `step`, for a flow in all directions. */
struct flow read_flow_steps(const struct xml_input *in, const xmlNode *element);

/* The child <links> of an action, a source or a sink. */
void read_links(const struct xml_input *in, const xmlNode *parent, struct link_smearing *smearing);

#endif

/* The short dialect's <three-point>. */
#ifndef JOB_DIALECTS_THREE_POINT_SHORT_THREE_POINT_H
#define JOB_DIALECTS_THREE_POINT_SHORT_THREE_POINT_H

#include "job/job.h"
#include "job/tasks/solve/solve_spec.h"

/* Where in a campaign an element is measured. */
struct three_point_setting {
    struct job *job;
    const char *const *label;
    const char *path, *name; /* of the element's file, and its own */

    /* The forward solve: */
    const char *links;
    struct solve_spec solve;
    const xmlNode *solve_node;
    const struct source *source;

    const struct source *sink;
    const struct task *sink_task; /* has the links that smear it */

    /* Objects: the forward propagator, the same after the sink, and a meson's antiquark after its sink. */
    const char *forward, *smeared, *antiquark;
};

/* In lower case. */
const char *hadron_name(const struct xml_input *in, const xmlNode *element);
bool is_meson_element(const struct xml_input *in, const xmlNode *element);

/* Adds the element's two-point function, and its sequential sources, solves and insertions. */
void add_three_point(const struct three_point_setting *setting, const xmlNode *element);

#endif

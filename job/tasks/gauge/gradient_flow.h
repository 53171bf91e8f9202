/* The task that makes flowed links, and measures along the way. */
#ifndef JOB_TASKS_GAUGE_GRADIENT_FLOW_H
#define JOB_TASKS_GAUGE_GRADIENT_FLOW_H

#include "job/task.h"
#include "physics/gauge/flow.h"

extern const struct task_type gradient_flow_type;

/* Its parameters. */
struct flow_spec {
    struct flow flow;
    int time_direction; /* for Chroma's report */
};

/* Refuses a step that is too long to be stable. */
void require_stable_flow(const struct xml_input *in, const xmlNode *node, double step);

#endif

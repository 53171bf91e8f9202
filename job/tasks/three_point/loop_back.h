/* Chroma's SEQPROP_TEST. A sequential propagator at its hadron's source gives the two-point function at the
 * sink, and this compares the two. That takes three propagators, and so two tasks that share an entry. */
#ifndef JOB_TASKS_THREE_POINT_LOOP_BACK_H
#define JOB_TASKS_THREE_POINT_LOOP_BACK_H

#include "job/workshop/workshop.h"
#include "physics/contractions/three_point/hadron.h"

/* The first task has the sequential propagator. The one that continues it has two with smeared sinks: a
 * meson's quark and antiquark, or a baryon's d and u. */
extern const struct task_type loop_back_type;

struct loop_back_spec {
    int source_gamma;
    struct source source; /* of the first task; binding sets its place */
    struct hadron hadron; /* of the second, from binding */
};

/* Collective. Adds <LoopBackTest> to the entry, with what a sequential propagator gives at a source:
 * tr[(g5 Q g5)^+ source Gamma(source_gamma)], summed over the lattice. The task has the source's links. */
void report_loop_back(struct workshop *w, const struct task *task, const struct task *sequential,
                      const struct source *source, int source_gamma, xmlNode *entry);

#endif

/* All that jobs know of each kind of action. */
#ifndef JOB_TASKS_SOLVE_ACTIONS_H
#define JOB_TASKS_SOLVE_ACTIONS_H

#include "comms/context.h"
#include "dslash/fermion.h"
#include "job/tasks/solve/solve_spec.h"

struct action_type {
    enum quark_kind quarks;
    bool has_long_links;

    /* Collective. NULL after a failure. */
    const struct fermion *(*create)(struct pool *, struct context *, const struct gauge *,
                                    const struct solve_spec *);
    /* NULL, or the operator at another mass, which shares the links of the first. */
    const struct fermion *(*with_mass)(struct pool *, const struct fermion *, double mass);
    /* Adds its name and its parameters to a record's <FermionAction>, but for the boundaries. */
    void (*record)(xmlNode *, const struct solve_spec *);
};

const struct action_type *action_type_of(const struct solve_spec *spec);

/* Refuses domain-wall parameters that make no operator, at that node of the job. */
void check_walls(const struct xml_input *in, const xmlNode *node, const struct solve_spec *spec);

/* Whether, on one gauge field, the operator of the second is that of the first `with_mass`. */
bool may_share_links(const struct solve_spec *first, const struct solve_spec *second);

#endif

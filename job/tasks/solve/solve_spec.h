/* The parameters of a solve. */
#ifndef JOB_TASKS_SOLVE_SOLVE_SPEC_H
#define JOB_TASKS_SOLVE_SOLVE_SPEC_H

#include "job/task.h"

/* Chroma's quarkSpinType. The source spins that are not solved for are copies: S_(s+2) = -S_s, or S_s =
 * S_(s+2). */
enum spins { ALL_SPINS, UPPER_SPINS, LOWER_SPINS };

/* By qv_stop, qv_method and qv_precision. */
#define STOP_NAMES "auto", "lattice", "slices"
#define METHOD_NAMES "auto", "cg", "bicgstab", "schwarz", "multigrid"
#define PRECISION_NAMES "auto", "double", "single", "half"

struct solve_spec {
    qv_action action;
    qv_solver_options solver;
    qv_multigrid_options multigrid;
    enum spins spins;
    bool is_for_fermion; /* as Chroma's PROPAGATOR_FERM is */
    double slack;        /* a solve that ends within this factor of its tolerance passes, with a warning */
    /* For the record: Chroma's own tags of the action, and a <boundary> that stands apart from them. */
    const xmlNode *chroma_action, *chroma_boundary;
};

static inline struct solve_spec default_solve_spec(void)
{
    return (struct solve_spec){.action = QV_ACTION_INIT,
                               .solver = QV_SOLVER_OPTIONS_INIT,
                               .multigrid = QV_MULTIGRID_OPTIONS_INIT,
                               .spins = ALL_SPINS,
                               .slack = 1};
}

static inline struct solve_spec *solve_spec_of(const struct task *task)
{
    return task->parameters;
}

static inline int solved_columns(const struct task *task)
{
    return solve_spec_of(task)->spins == ALL_SPINS ? task->provenance.columns : SPINOR / 2;
}

static inline int first_solved_column(const struct task *task)
{
    return solve_spec_of(task)->spins == LOWER_SPINS ? SPINOR / 2 : 0;
}

#endif

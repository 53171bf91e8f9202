/* The parameters of a solve. */
#ifndef JOB_TASKS_SOLVE_SOLVE_SPEC_H
#define JOB_TASKS_SOLVE_SOLVE_SPEC_H

#include "dslash/mobius/action.h"
#include "job/plan/parameters.h"

/* Chroma's quarkSpinType. The source spins that are not solved for are copies: S_(s+2) = -S_s, or S_s =
 * S_(s+2). */
enum spins { ALL_SPINS, UPPER_SPINS, LOWER_SPINS };

/* By qv_stop, qv_method and qv_precision. */
#define STOP_NAMES "auto", "lattice", "slices"
#define METHOD_NAMES "auto", "cg", "bicgstab", "schwarz", "multigrid"
#define PRECISION_NAMES "auto", "double", "single", "half"

/* job/tasks/solve/actions.h says what each is. Digests hold these numbers. */
enum action_kind { WILSON_ACTION, NAIVE_ACTION, ASQTAD_ACTION, HISQ_ACTION, MOBIUS_ACTION, ACTION_KINDS };

/* job/tasks/solve/head_starts.h */
enum multi_mass_use { NEVER_MULTI_MASS, ALWAYS_MULTI_MASS, MULTI_MASS_WHERE_FASTER };
#define MULTI_MASS_NAMES "false", "true", "auto"

/* What the report has of a fifth dimension. The last two are Chroma's obsvP, and DWF's has the currents. */
enum wall_report { ONLY_MIDPOINT, NEF_OBSERVABLES, DWF_OBSERVABLES };

/* The default limit. Physical domain-wall quarks take some ten thousand. */
enum { WALLS_MAX_ITERATIONS = 100000 };

/* The parameters of any task that solves begin with this. */
struct solve_spec {
    enum action_kind kind;
    qv_action action;   /* the others take its mass, boundary and phases, and domain walls its anisotropy */
    double epsilon, u0; /* see struct staggered_action */
    struct walls walls;
    enum wall_report wall_report;
    qv_solver_options solver;
    qv_multigrid_options multigrid;
    enum multi_mass_use multi_mass;
    enum spins spins;
    bool is_for_fermion;    /* as Chroma's PROPAGATOR_FERM is */
    double slack;           /* a solve that ends within this factor of its tolerance passes, with a warning */
    const char *slack_name; /* for that */
    /* For the record: Chroma's own tags of the action, and a <boundary> that stands apart from them. */
    const xmlNode *chroma_action, *chroma_boundary;
    /* Of a task that makes its own sources and keeps no solutions: all its columns, and the most of a batch.
     */
    int streamed_columns, streamed_batch;
};

static inline struct solve_spec default_solve_spec(void)
{
    return (struct solve_spec){.action = QV_ACTION_INIT,
                               .u0 = 1,
                               .solver = QV_SOLVER_OPTIONS_INIT,
                               .multigrid = QV_MULTIGRID_OPTIONS_INIT,
                               .spins = ALL_SPINS,
                               .slack = 1};
}

static inline struct solve_spec *solve_spec_of(const struct task *task)
{
    return task->parameters;
}

/* Those of a propagator that need a solve, or of a stream's batch. */
static inline int solved_columns(const struct task *task)
{
    if (solve_spec_of(task)->streamed_batch)
        return solve_spec_of(task)->streamed_batch;
    return solve_spec_of(task)->spins == ALL_SPINS ? task->provenance.columns : SPINOR / 2;
}

static inline int first_solved_column(const struct task *task)
{
    return solve_spec_of(task)->spins == LOWER_SPINS ? SPINOR / 2 : 0;
}

static inline double stops_by_slices(const struct task *task)
{
    return solve_spec_of(task)->solver.stop == QV_STOP_SLICES;
}

static inline bool has_other_action(const struct task *task)
{
    return solve_spec_of(task)->kind != WILSON_ACTION;
}

static inline bool has_walls(const struct task *task)
{
    return solve_spec_of(task)->kind == MOBIUS_ACTION;
}

static inline bool has_exponential_term(const struct task *task)
{
    return solve_spec_of(task)->action.exponential;
}

static inline double column_count(const struct task *task)
{
    return solved_columns(task);
}

/* The first rows in the table of such a task. The set-up is the operator and the solver. Multigrid's own
 * options are no part of it: all solves on the same links share one, which the first of them describes. */
/* clang-format off */
#define SOLVE_PARAMETERS \
    {MEMBER(struct solve_spec, action.mass), .use = IN_DIGEST | IN_SET_UP}, \
    {MEMBER(struct solve_spec, action.csw), .use = IN_DIGEST | IN_SET_UP}, \
    {MEMBER(struct solve_spec, action.twisted_mass), .use = IN_DIGEST | IN_SET_UP}, \
    {MEMBER(struct solve_spec, action.boundary), .use = IN_DIGEST | IN_SET_UP}, \
    {MEMBER(struct solve_spec, action.phases), .use = IN_DIGEST | IN_SET_UP}, \
    {MEMBER(struct solve_spec, action.time_direction), .use = IN_DIGEST | IN_SET_UP}, \
    {MEMBER(struct solve_spec, action.xi0), .use = IN_DIGEST | IN_SET_UP}, \
    {MEMBER(struct solve_spec, action.nu), .use = IN_DIGEST | IN_SET_UP}, \
    {MEMBER(struct solve_spec, action.csw_time), .use = IN_DIGEST | IN_SET_UP}, \
    {MEMBER(struct solve_spec, action.open_time), .use = IN_DIGEST | IN_SET_UP}, \
    {MEMBER(struct solve_spec, action.cf), .use = IN_DIGEST | IN_SET_UP}, \
    {MEMBER(struct solve_spec, solver.tolerance), .use = IN_DIGEST | IN_SET_UP}, \
    {MEMBER(struct solve_spec, spins), .use = IN_DIGEST}, \
    {.derived = stops_by_slices, .use = IN_DIGEST}, \
    {MEMBER(struct solve_spec, solver.method), .use = IN_SET_UP}, \
    {MEMBER(struct solve_spec, solver.precision), .use = IN_SET_UP}, \
    {MEMBER(struct solve_spec, solver.max_iterations), .use = IN_SET_UP}, \
    {MEMBER(struct solve_spec, solver.stop), .use = IN_SET_UP}, \
    {MEMBER(struct solve_spec, solver.slice_direction), .use = IN_SET_UP}, \
    {MEMBER(struct solve_spec, solver.schwarz.block), .use = IN_SET_UP}, \
    {MEMBER(struct solve_spec, solver.schwarz.cycles), .use = IN_SET_UP}, \
    {MEMBER(struct solve_spec, solver.schwarz.steps), .use = IN_SET_UP}, \
    {.derived = column_count, .use = IN_SET_UP}, \
    {MEMBER(struct solve_spec, kind), .use = IN_DIGEST | IN_SET_UP, .applies = has_other_action}, \
    {MEMBER(struct solve_spec, epsilon), .use = IN_DIGEST | IN_SET_UP, .applies = has_other_action}, \
    {MEMBER(struct solve_spec, u0), .use = IN_DIGEST | IN_SET_UP, .applies = has_other_action}, \
    {MEMBER(struct solve_spec, walls.slices), .use = IN_DIGEST | IN_SET_UP, .applies = has_walls}, \
    {MEMBER(struct solve_spec, walls.m5), .use = IN_DIGEST | IN_SET_UP, .applies = has_walls}, \
    {MEMBER(struct solve_spec, walls.b), .use = IN_DIGEST | IN_SET_UP, .applies = has_walls}, \
    {MEMBER(struct solve_spec, walls.c), .use = IN_DIGEST | IN_SET_UP, .applies = has_walls}, \
    {MEMBER(struct solve_spec, action.exponential), .use = IN_DIGEST | IN_SET_UP, .applies = has_exponential_term}
/* clang-format on */

#endif

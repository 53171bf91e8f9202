#include "api/choices.h"

_Static_assert(QV_SCHUR_ASYMMETRIC == (int)ASYMMETRIC && QV_SCHUR_SYMMETRIC == (int)SYMMETRIC &&
                   QV_NORMAL == (int)NORMAL_EQUATIONS && QV_SHIFTED == (int)SHIFTED_EQUATIONS &&
                   QV_CG == (int)WANTS_CG && QV_BICGSTAB == (int)WANTS_BICGSTAB &&
                   QV_SCHWARZ == (int)WANTS_SCHWARZ && QV_MULTIGRID == (int)WANTS_MULTIGRID &&
                   QV_SMOOTHER_GAUSS_SEIDEL == (int)SMOOTHER_GAUSS_SEIDEL &&
                   QV_SMOOTHER_SCHWARZ == (int)SMOOTHER_SCHWARZ,
               "public and private choices are the same numbers");

_Static_assert(QV_TRANSPORT_STAGED == (int)TRANSPORT_STAGED && QV_TRANSPORT_DIRECT == (int)TRANSPORT_DIRECT &&
                   QV_TRANSPORT_NCCL == (int)TRANSPORT_NCCL && QV_OVERLAP_ON == (int)OVERLAP_ON &&
                   QV_OVERLAP_OFF == (int)OVERLAP_OFF && QV_PLACEMENT_IN_ORDER == (int)PLACEMENT_IN_ORDER &&
                   QV_PLACEMENT_LATENCY == (int)PLACEMENT_LATENCY,
               "and so are those of a context");

/* Returns whether the condition holds. Of several failures, the first stands. */
static bool check(struct status *status, bool condition, const char *message)
{
    if (!condition)
        status_fail(status, BAD_INPUT, "%s", message);
    return condition;
}

/* Also for a member of an enumeration, whose last is given. */
static bool is_from_zero_to(int value, int last)
{
    return value >= 0 && value <= last;
}

/* ---- Contexts ---- */

struct context_options context_options_of(const qv_context_options *given, struct status *status)
{
    enum { MAX_THREADS = 1 << 12 };
    check(status, is_from_zero_to(given->threads, MAX_THREADS),
          "the number of threads must be from 0 to 4096");
    check(status,
          is_from_zero_to((int)given->transport, QV_TRANSPORT_NCCL) &&
              is_from_zero_to((int)given->overlap, QV_OVERLAP_OFF) &&
              is_from_zero_to((int)given->placement, QV_PLACEMENT_LATENCY),
          "the transport, overlap or placement is unknown");
    const bool plans_nothing = given->planned_ranks == 0 && given->planned_per_node == 0;
    check(status, plans_nothing || (given->planned_ranks > 0 && given->dry_run),
          "planned ranks must be positive, and need a dry run");
    check(status, !given->coordinates || (given->grid[0] && !given->planned_ranks),
          "coordinates need a grid, and no planned ranks");
    const struct grid_request grid = {
        .lattice = {XYZT(given->lattice)}, .grid = {XYZT(given->grid)}, .per_node = given->planned_per_node};
    return (struct context_options){.domain = {.grid = grid,
                                               .backend = given->backend,
                                               .dry = given->dry_run,
                                               .planned_ranks = given->planned_ranks,
                                               .threads = given->threads,
                                               .overlap = (enum overlap)given->overlap,
                                               .avoids_graphs = given->no_graphs != 0,
                                               .placement = (enum placement)given->placement,
                                               .coordinates = given->coordinates,
                                               .gpu = given->gpu},
                                    .transport = (enum transport)given->transport,
                                    .memory_limit = given->memory_limit};
}

/* ---- Actions ---- */

static void check_action(const qv_action *action, struct status *status)
{
    const bool is_anisotropic = action->time_direction != -1;
    /* The sum is finite only if all of its terms are. */
    double sum = action->mass + action->csw + action->twisted_mass + action->cf;
    for (int mu = 0; mu < 4; mu++)
        sum += action->boundary[mu] + action->phases[mu];
    if (is_anisotropic)
        sum += action->xi0 + action->nu + action->csw_time;
    check(status, isfinite(sum), "the action holds NaN or infinity");
    if (!is_anisotropic)
        return;
    check(status, is_from_zero_to(action->time_direction, 3), "the time direction must be from -1 to 3");
    check(status, action->xi0 > 0 && action->nu > 0, "the anisotropies xi0 and nu must be positive");
}

static double clover_coefficient(const qv_action *given, int mu, int nu)
{
    const int time = given->time_direction;
    if (time == -1)
        return given->csw;
    return mu == time || nu == time ? given->csw_time : given->csw / given->xi0;
}

struct action action_of(const qv_action *given, const struct domain *domain)
{
    check_action(given, domain->status);
    struct action action = {.mass = given->mass,
                            .twist = given->twisted_mass,
                            .hopping_in_links = given->scaled_links,
                            .is_exponential = given->exponential,
                            .open_time = given->open_time,
                            .edge_shift = given->cf - 1};
    for (int mu = 0; mu < 4; mu++) {
        const bool is_rescaled = given->time_direction != -1 && mu != given->time_direction;
        action.hopping[mu] = is_rescaled ? given->nu / given->xi0 : 1;
        action.boundary[mu] = given->boundary[mu];
        action.phase[mu] = M_PI * given->phases[mu] / domain->geometry.global[mu];
    }
    for (int mu = 0; mu < 4; mu++) {
        for (int nu = mu + 1; nu < 4; nu++) {
            action.clover[mu][nu] = clover_coefficient(given, mu, nu);
            if (given->scaled_links) /* a clover leaf has two links of each of its directions */
                action.clover[mu][nu] /= pow(action.hopping[mu] * action.hopping[nu], 2);
        }
    }
    return action;
}

int time_direction_of(const qv_action *given)
{
    return given->time_direction == -1 ? 3 : given->time_direction;
}

/* ---- Solvers ---- */

static enum precision precision_of(qv_precision precision, const struct domain *domain)
{
    check(domain->status, is_from_zero_to((int)precision, QV_HALF), "the precision is unknown");
    switch (precision) {
    case QV_DOUBLE:
        return DOUBLE;
    case QV_SINGLE:
        return SINGLE;
    case QV_HALF:
        return HALF;
    default:
        return default_precision(&domain->device);
    }
}

static struct schwarz_plan schwarz_plan_of(const qv_schwarz *given, struct status *status)
{
    check(status,
          is_from_zero_to(given->cycles, QV_MAX_REPEATS) && is_from_zero_to(given->steps, QV_MAX_REPEATS),
          "Schwarz's cycles and steps must be from 0 to QV_MAX_REPEATS");
    return (struct schwarz_plan){
        .block = {XYZT(given->block)}, .cycles = given->cycles, .steps = given->steps};
}

bool check_tolerance(double tolerance, struct status *status)
{
    return check(status, tolerance > 0 && tolerance < 1, "a tolerance must be between 0 and 1");
}

static void check_solver_options(const qv_solver_options *options, struct status *status)
{
    check(status, options->columns >= 1 && options->columns <= MAX_COLUMNS,
          "a solver must have from 1 to QV_MAX_COLUMNS columns");
    check(status, is_from_zero_to((int)options->method, QV_MULTIGRID), "the method is unknown");
    check(status,
          is_from_zero_to((int)options->form, QV_SCHUR_SYMMETRIC) &&
              is_from_zero_to((int)options->equations, QV_SHIFTED),
          "the form or the equations are unknown");
    check(status, is_from_zero_to((int)options->stop, QV_STOP_SLICES),
          "the criterion for stopping is unknown");
    check(status, options->stop != QV_STOP_SLICES || options->equations == QV_PLAIN,
          "QV_STOP_SLICES needs the equations QV_PLAIN");
    check(status, options->slice_direction >= -1 && options->slice_direction < 4,
          "the slice direction must be from -1 to 3");
    check_tolerance(options->tolerance, status);
    check(status, options->max_iterations > 0, "the iteration limit must be positive");
}

double slice_bound_of(const qv_solver_options *options)
{
    if (options->stop == QV_STOP_LATTICE || options->equations != QV_PLAIN)
        return 0;
    return options->stop == QV_STOP_SLICES ? options->tolerance : sqrt(options->tolerance);
}

struct solver_options solver_options_of(const qv_solver_options *given, int time_direction,
                                        const struct domain *domain)
{
    check_solver_options(given, domain->status);
    struct solver_options options = {.equations = (enum equation_kind)given->equations,
                                     .form = (enum form)given->form,
                                     .tolerance = given->tolerance,
                                     .slice_bound = slice_bound_of(given),
                                     .slice_direction = given->slice_direction == -1 ? time_direction
                                                                                     : given->slice_direction,
                                     .max_iterations = given->max_iterations,
                                     .uses_guess = given->use_guess,
                                     .method = (enum wanted_method)given->method,
                                     .precision = precision_of(given->precision, domain),
                                     .insists_on_precision = given->precision != QV_PRECISION_AUTO,
                                     .max_columns = given->columns,
                                     .expected_columns = given->expected_columns,
                                     .monitor = given->monitor,
                                     .monitor_user = given->monitor_user};
    if (given->method == QV_SCHWARZ)
        options.schwarz = schwarz_plan_of(&given->schwarz, domain->status);
    return options;
}

struct multigrid_plan multigrid_plan_of(const qv_multigrid_options *given, const struct domain *domain)
{
    struct status *status = domain->status;
    struct multigrid_plan plan = {.precision = precision_of(given->precision, domain),
                                  .levels = given->levels,
                                  .vectors = given->vectors,
                                  .block = {{XYZT(given->block)}, {XYZT(given->coarse_block)}},
                                  .setup_rounds = given->setup_rounds,
                                  .smoother = (enum smoother)given->smoother,
                                  .sweeps = given->sweeps,
                                  .coarse_tolerance = given->coarse_tolerance};
    check(status, is_from_zero_to((int)given->smoother, QV_SMOOTHER_SCHWARZ), "the smoother is unknown");
    check(status,
          is_from_zero_to(given->setup_rounds, QV_MAX_REPEATS) &&
              is_from_zero_to(given->sweeps, QV_MAX_REPEATS),
          "multigrid's set-up rounds and sweeps must be from 0 to QV_MAX_REPEATS");
    check(status, given->coarse_tolerance >= 0 && given->coarse_tolerance < 1,
          "the coarse tolerance must be from 0 to below 1");
    plan.schwarz = schwarz_plan_of(&given->schwarz, status);
    if (!status->code)
        multigrid_complete_plan(&plan, domain, status);
    return plan;
}

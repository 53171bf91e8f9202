#include "solvers/methods.h"

#include "solvers/krylov/bicgstab.h"
#include "solvers/krylov/cg.h"
#include "solvers/krylov/flexible.h"

/* The steps of GMRES between two restarts. */
enum { MULTIGRID_LENGTH = 8, SCHWARZ_LENGTH = 16 };

/* The symmetric form converges faster. The preconditioners want the asymmetric one, whose residual is the
 * true one. */
enum form inner_form(const struct plan *plan)
{
    if (plan->is_normal)
        return plan->normal_form;
    if (plan->is_folded)
        return FOLDED;
    return plan->preconditioning == NO_PRECONDITIONER ? SYMMETRIC : ASYMMETRIC;
}

static struct inner *with_cg(struct inner_parts *parts, struct pool *pool, const struct plan *plan)
{
    if (plan->is_on_square) {
        parts->normal = parts->fermion->ops->square(parts->fermion, pool, plan->parity, plan->max_columns);
    } else {
        struct linear *factor = &parts->schur->linear;
        parts->normal = normal_of(pool, factor, linear_field(pool, factor, plan->max_columns));
    }
    return parts->normal ? cg_of(pool, &parts->normal->linear, plan->max_columns) : NULL;
}

static void apply_schwarz(void *schwarz, struct field *z, const struct field *r,
                          const struct columns *columns)
{
    schwarz_apply(schwarz, z, false, r, columns);
}

static struct inner *with_schwarz(struct schur *schur, struct pool *pool, const struct plan *plan)
{
    const struct preconditioner schwarz = {
        .apply = apply_schwarz, .self = schwarz_of(pool, schur, &plan->schwarz, plan->max_columns)};
    return flexible_gmres_of(pool, &schur->linear, schwarz, SCHWARZ_LENGTH, plan->max_columns);
}

/* Collective. The work space for the coarse operators is given back before GMRES takes its own. */
static struct inner *with_multigrid(struct schur *schur, struct pool *pool, const struct plan *plan)
{
    const struct null_space *null_space = plan->null_space;
    struct hierarchy *hierarchy =
        hierarchy_of(pool, schur, &null_space->plan, null_space->aggregates, plan->max_columns);
    struct pool scratch = {.device = pool->device};
    const struct setup_room room = hierarchy_room(hierarchy, &scratch);
    if (!comm_agree(&schur->linear.domain->comm))
        hierarchy_coarsen(hierarchy, &room);
    pool_release(&scratch);
    if (!hierarchy)
        return NULL;
    const struct preconditioner cycle = {.apply = level_cycle, .self = &hierarchy->levels[0]};
    return flexible_gmres_of(pool, &schur->linear, cycle, MULTIGRID_LENGTH, plan->max_columns);
}

int assemble_inner(struct inner_parts *parts, struct pool *pool, const struct fermion *exact,
                   const struct plan *plan)
{
    struct comm *comm = &exact->domain->comm;
    *parts =
        (struct inner_parts){.fermion = fermion_narrow(pool, exact, plan->precision, plan->compress_links)};
    if (!plan->is_on_square)
        parts->schur = schur_of(pool, parts->fermion, inner_form(plan), plan->parity, plan->max_columns);
    if (comm_agree(comm))
        return comm->status->code;

    switch (plan->method) {
    case CG:
        parts->inner = with_cg(parts, pool, plan);
        break;
    case BICGSTAB:
        parts->inner = bicgstab_of(pool, &parts->schur->linear, plan->max_columns);
        break;
    case FLEXIBLE_GMRES:
        parts->inner = plan->preconditioning == MULTIGRID ? with_multigrid(parts->schur, pool, plan)
                                                          : with_schwarz(parts->schur, pool, plan);
        break;
    }
    return comm_agree(comm);
}

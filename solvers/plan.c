#include "solvers/plan.h"

const char *plan_name(const struct plan *plan)
{
    if (plan->preconditioning != NO_PRECONDITIONER)
        return plan->preconditioning == MULTIGRID ? "multigrid" : "Schwarz";
    return plan->method == CG ? "CG" : "BiCGStab";
}

struct plan plan_with_multigrid(struct plan plan, struct null_space *null_space)
{
    plan.method = FLEXIBLE_GMRES;
    plan.preconditioning = MULTIGRID;
    plan.null_space = null_space;
    plan.precision = null_space->plan.precision;
    plan.parity = ODD;
    return plan;
}

bool plan_make_safer(struct plan *plan)
{
    if (plan->preconditioning != NO_PRECONDITIONER) {
        plan->method = BICGSTAB;
        plan->preconditioning = NO_PRECONDITIONER;
        plan->null_space = NULL;
        plan->precision = SINGLE;
    } else if (plan->precision == HALF) {
        plan->precision = SINGLE;
    } else if (plan->precision == SINGLE) {
        plan->precision = DOUBLE;
        plan->compress_links = false; /* whole links in double need no copy */
    } else if (plan->method != CG) {
        plan->method = CG;
    } else {
        return false;
    }
    return true;
}

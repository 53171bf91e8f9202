#include "solvers/eigen/eigenspace.h"

#include "dslash/normal.h"

#include <float.h>
#include <string.h>

/* Of a signature, over its scale. Links that differ by their last digits in double precision pass. */
#define SIGNATURE_ROUNDING 1e-10

/* Its `linear` is NULL after any failure, which is this rank's alone. */
static struct hermitian map_of(struct pool *pool, const struct fermion *exact,
                               const struct eigenspace_plan *plan, int max_columns)
{
    struct normal *normal = NULL;
    if (exact->ops->square) {
        normal = exact->ops->square(exact, pool, plan->parity, max_columns);
    } else {
        struct schur *schur = schur_of(pool, exact, plan->form, plan->parity, max_columns);
        if (schur)
            normal = normal_of(pool, &schur->linear, linear_field(pool, &schur->linear, max_columns));
    }
    if (!normal)
        return (struct hermitian){0};
    return (struct hermitian){
        .linear = &normal->linear, .offset = eigenvalue_offset(exact), .shifts = normal->shift};
}

/* ---- Signatures ---- */

static int sign(struct signature *signature, const struct fermion *exact, const struct eigenspace *eigenspace)
{
    struct domain *domain = exact->domain;
    struct pool scratch = {.device = &domain->device};
    const struct columns one = first_columns(1), two = first_columns(2);
    struct hermitian map = map_of(&scratch, exact, &eigenspace->plan, 1);
    struct field noise = field_create(&scratch, eigenspace->space, DOUBLE, two.count);
    struct field product = field_like(&scratch, &noise, one.count);
    struct sums sums = {0};
    if (!comm_agree(&domain->comm) && !domain->device.dry) {
        const struct field probe = field_from_column(&noise, 1);
        field_noise(&noise, &two);
        hermitian_apply(&map, &product, &noise, 0, &one);
        field_combine(&(struct combination){.x = &product, .probe = &probe, .sums = domain_begin_sum(domain)},
                      &one);
        domain_sum(domain, &sums);
    }
    pool_release(&scratch);
    *signature = (struct signature){
        .re = sums.of[0][SUM_PROBE], .im = sums.of[0][SUM_PROBE + 1], .scale = sqrt(sums.of[0][SUM_NORM2])};
    return domain->status->code;
}

int check_signature(struct signature stored, struct signature of_operator, const struct fermion *exact)
{
    const double bound = (SIGNATURE_ROUNDING + DBL_EPSILON * eigenvalue_offset(exact)) * of_operator.scale;
    if (exact->domain->device.dry || hypot(stored.re - of_operator.re, stored.im - of_operator.im) <= bound)
        return SUCCESS;
    return status_fail(exact->domain->status, BAD_INPUT,
                       "the eigenspace belongs to other links, or to another action, %s or boundary",
                       exact->ops->square ? "epsilon" : "mass");
}

int eigenspace_check_operator(const struct eigenspace *eigenspace, const struct fermion *exact)
{
    struct status *status = exact->domain->status;
    const struct space *space = &eigenspace->space;
    if (space->record != exact->space.record || space->site_records != exact->space.site_records)
        return status_fail(status, BAD_INPUT, "the eigenspace belongs to another kind of quark");
    struct signature signature;
    return sign(&signature, exact, eigenspace) ? status->code
                                               : check_signature(eigenspace->signature, signature, exact);
}

/* ---- Its life ---- */

int eigenspace_create(struct eigenspace *eigenspace, const struct fermion *exact,
                      const struct eigenspace_plan *plan)
{
    struct domain *domain = exact->domain;
    *eigenspace =
        (struct eigenspace){.plan = *plan,
                            .domain = domain,
                            .space = space_on(exact->space, sites_of_form(plan->form, plan->parity)),
                            .pool = {.device = &domain->device},
                            .search_pool = {.device = &domain->device}};
    const bool lacks_form = exact->ops->square ? plan->form != SYMMETRIC : plan->parity != ODD;
    if (lacks_form || (plan->form == FOLDED && !exact->can_be_folded)) /* as a file's plan may be */
        status_fail(domain->status, BAD_INPUT, "the eigenspace belongs to another kind of quark");
    if (plan->precision == HALF)
        status_fail(domain->status, BAD_INPUT, "an eigenspace is kept in double or single precision");
    search_complete_plan(&eigenspace->plan.search, &eigenspace->space, domain->status);
    return comm_agree(&domain->comm) ? domain->status->code : sign(&eigenspace->signature, exact, eigenspace);
}

void eigenspace_forget(struct eigenspace *eigenspace)
{
    pool_release(&eigenspace->search_pool);
    pool_release(&eigenspace->pool);
    eigenspace->search = NULL;
    eigenspace->is_complete = false;
}

void eigenspace_release(struct eigenspace *eigenspace)
{
    eigenspace_forget(eigenspace);
    *eigenspace = (struct eigenspace){0};
}

static void take_pairs(struct eigenspace *eigenspace, enum precision precision)
{
    const int wanted = eigenspace->plan.search.wanted;
    eigenspace->vectors = shared_basis_create(&eigenspace->pool, eigenspace->space, precision, wanted);
    eigenspace->values = pool_take(&eigenspace->pool, HOST_MEMORY, wanted * sizeof(double));
    eigenspace->residuals = pool_take(&eigenspace->pool, HOST_MEMORY, wanted * sizeof(double));
}

void eigenspace_take_vectors(struct eigenspace *eigenspace)
{
    take_pairs(eigenspace, eigenspace->plan.precision);
}

void eigenspace_take_search(struct eigenspace *eigenspace)
{
    take_pairs(eigenspace, DOUBLE);
    eigenspace->search = pool_take_object(&eigenspace->search_pool, sizeof *eigenspace->search, NULL);
    if (eigenspace->search)
        search_create(eigenspace->search, &eigenspace->search_pool, &eigenspace->domain->comm,
                      &eigenspace->plan.search, &eigenspace->vectors);
}

static int run_search(struct eigenspace *eigenspace, const struct fermion *exact, struct search_watch watch)
{
    struct domain *domain = exact->domain;
    struct pool scratch = {.device = &domain->device};
    struct hermitian map = map_of(&scratch, exact, &eigenspace->plan, eigenspace->plan.search.block);
    map.watch = watch.watch;
    map.user = watch.user;
    map.products = eigenspace->products;
    if (!comm_agree(&domain->comm) && !domain->device.dry) {
        device_mark(&domain->device, "eigensolver");
        search_run(eigenspace->search, &map);
        device_mark(&domain->device, NULL);
    }
    eigenspace->products = map.products;
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}

/* The search gives its memory back before the vectors in single precision take theirs. */
static void keep_result(struct eigenspace *eigenspace)
{
    const bool is_dry = eigenspace->domain->device.dry;
    const int wanted = eigenspace->plan.search.wanted;
    if (!is_dry) {
        memcpy(eigenspace->values, eigenspace->search->values, wanted * sizeof(double));
        memcpy(eigenspace->residuals, eigenspace->search->residuals, wanted * sizeof(double));
        eigenspace->top = eigenspace->search->lanczos.state.filter.top;
    }
    pool_release(&eigenspace->search_pool);
    eigenspace->search = NULL;
    if (eigenspace->plan.precision == DOUBLE)
        return;

    struct eigenspace wide = *eigenspace;
    const struct columns one = first_columns(1);
    eigenspace->pool = (struct pool){.device = wide.pool.device};
    eigenspace_take_vectors(eigenspace);
    for (int n = 0; n < wanted && !device_skips_work(wide.pool.device); n++) {
        const struct field from = shared_vector(&wide.vectors, n);
        struct field to = shared_vector(&eigenspace->vectors, n);
        field_narrow(&to, NULL, &from, &one);
        eigenspace->values[n] = wide.values[n];
        eigenspace->residuals[n] = wide.residuals[n];
    }
    pool_release(&wide.pool);
}

int eigenspace_find(struct eigenspace *eigenspace, const struct fermion *exact, struct search_watch watch)
{
    struct domain *domain = exact->domain;
    if (eigenspace->is_complete)
        return SUCCESS;
    if (!eigenspace->search)
        eigenspace_take_search(eigenspace);
    if (!run_search(eigenspace, exact, watch) && eigenspace->search)
        keep_result(eigenspace);
    const int code = comm_agree(&domain->comm);
    eigenspace->is_complete = !code;
    const bool has_begun = eigenspace->search && eigenspace->search->lanczos.state.filter.degree;
    if (code && !(code == CANCELLED && has_begun))
        eigenspace_forget(eigenspace);
    return code;
}

int eigenspace_converged(const struct eigenspace *eigenspace)
{
    if (eigenspace->is_complete)
        return eigenspace->plan.search.wanted;
    return eigenspace->search ? eigenspace->search->converged : 0;
}

/* ---- Vectors from elsewhere ---- */

void widen_vectors(struct field *out, const struct shared_basis *basis, int first, struct field *spare,
                   const struct columns *columns)
{
    struct field on_its_sites = field_on(out, spare->space.sites);
    shared_basis_get(spare, basis, first, columns);
    field_zero(&on_its_sites, columns);
    field_absorb(&on_its_sites, NULL, spare, columns);
}

int eigenspace_confirm(struct eigenspace *eigenspace, const struct fermion *exact)
{
    struct domain *domain = exact->domain;
    struct pool scratch = {.device = &domain->device};
    const struct search_plan *plan = &eigenspace->plan.search;
    const double bound =
        plan->tolerance +
        eigenspace->top * (eigenspace->plan.precision == DOUBLE ? 4 * DBL_EPSILON : FLT_EPSILON);
    struct hermitian map = map_of(&scratch, exact, &eigenspace->plan, plan->block);
    struct field v = field_create(&scratch, eigenspace->space, DOUBLE, plan->block);
    struct field work = field_like(&scratch, &v, plan->block);
    struct field spare = field_like(&scratch, &eigenspace->vectors.head, plan->block);
    for (int first = 0; first < plan->wanted && !comm_agree(&domain->comm) && !domain->device.dry;
         first += plan->block) {
        const struct columns some =
            first_columns(plan->wanted - first < plan->block ? plan->wanted - first : plan->block);
        double values[MAX_COLUMNS] = {0}, residuals[MAX_COLUMNS] = {0};
        widen_vectors(&v, &eigenspace->vectors, first, &spare, &some);
        hermitian_measure(&map, &v, &work, values, residuals, &some);
        FOR_EACH_COLUMN(c, &some) {
            const double residual = hypot(residuals[c], values[c] - eigenspace->values[first + c]);
            if (!(residual <= bound))
                status_fail(domain->status, BAD_INPUT,
                            "its vector %d has the residual %.1e on these links, and the tolerance is %g",
                            first + c, residual, plan->tolerance);
        }
    }
    eigenspace->products += map.products;
    pool_release(&scratch);
    eigenspace->is_complete = !comm_agree(&domain->comm);
    return domain->status->code;
}

#include "solvers/multi_mass.h"

#include "solvers/shifts.h"

struct multi_mass {
    struct multi_mass_plan plan;
    struct shifts *shifts;
    struct hopper *hopper;
    struct field b, y;
    struct problem problem;
};

struct multi_mass *multi_mass_of(struct pool *pool, const struct fermion *exact,
                                 const struct multi_mass_plan *plan)
{
    const struct multi_mass parts = {.plan = *plan,
                                     .shifts =
                                         shifts_of(pool, exact, ASYMMETRIC, plan->parity,
                                                   plan->options.precision != DOUBLE, NULL, plan->count),
                                     .hopper = hopper_of(pool, exact, 1),
                                     .b = fermion_field(pool, exact, plan->parity, 1),
                                     .y = fermion_field(pool, exact, plan->parity, plan->count)};
    struct multi_mass *multi_mass = pool_take_object(pool, sizeof *multi_mass, NULL);
    if (multi_mass)
        *multi_mass = parts;
    return multi_mass;
}

static void pose(struct multi_mass *m)
{
    const struct multi_mass_plan *plan = &m->plan;
    const double least = m->hopper->fermion->diagonal;
    m->problem = (struct problem){.x = &m->y,
                                  .b = &m->b,
                                  .form = ASYMMETRIC,
                                  .is_on_even_sites = plan->parity == EVEN,
                                  .max_iterations = plan->options.max_iterations,
                                  .monitor = plan->options.monitor,
                                  .monitor_user = plan->options.monitor_user};
    for (int n = 0; n < plan->count; n++) {
        m->problem.shift[n] = (plan->diagonal[n] - least) * (plan->diagonal[n] + least);
        m->problem.tolerance[n] = plan->options.tolerance;
    }
}

int multi_mass_run(struct multi_mass *multi_mass, const struct field *source)
{
    struct domain *domain = multi_mass->hopper->fermion->domain;
    const struct columns one = first_columns(1);
    struct columns masses = first_columns(multi_mass->plan.count);
    field_copy(&multi_mass->b, source, &one);
    pose(multi_mass);
    if (!problem_begin(&multi_mass->problem, domain, &masses, false) && masses.count)
        shifts_approach(multi_mass->shifts, &multi_mass->problem, &masses);
    domain->asks_to_cancel = domain->cancels = false;
    return comm_agree(&domain->comm);
}

int multi_mass_add_solution(struct multi_mass *multi_mass, int n, struct field *x)
{
    const int parity = multi_mass->plan.parity;
    const struct columns one = first_columns(1);
    const struct field y = field_from_column(&multi_mass->y, n);
    const double complex diagonal[MAX_COLUMNS] = {multi_mass->plan.diagonal[n]};
    struct field x_there = field_on(x, parity);

    /* x += A_n y on the source's parity, and K y on the other */
    field_combine(&(struct combination){.out = &x_there, .x = &x_there, .b = diagonal, .y = &y}, &one);
    hop_apply(multi_mass->hopper, &(struct hop){.parity = !parity, .out = x, .in = &y, .addend = x}, &one);
    return multi_mass->problem.result[n].iterations;
}

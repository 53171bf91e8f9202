#include "tests/unit/solving.h"

#include <stdlib.h>

struct plan numbered_plan(int number, int columns)
{
    return (struct plan){.method = number % 2 ? CG : BICGSTAB,
                         .precision = number / 2,
                         .compress_links = true,
                         .parity = ODD,
                         .max_columns = columns};
}

void trial_run(struct trial *trial, struct rig *rig)
{
    const int columns = trial->plan.max_columns;
    trial->tolerance = trial->tolerance != 0 ? trial->tolerance : 1e-11;
    struct field x = rig_field(rig, DOUBLE, columns), b = rig_field(rig, DOUBLE, columns);
    rig_put(rig, &b, trial->sources);
    rig_put(rig, &x, trial->guesses ? trial->guesses : trial->sources);
    struct problem problem = {
        .x = &x, .b = &b, .max_iterations = trial->max_iterations ? trial->max_iterations : 10000};
    struct columns all = first_columns(columns);
    FOR_EACH_COLUMN(c, &all)
        problem.tolerance[c] = trial->tolerance;
    struct ladder ladder;
    trial->code = ladder_create(&ladder, rig->fermion, &trial->plan);
    trial->global_sums = -rig->domain.comm.global_sums;
    if (!trial->code && !problem_begin(&problem, &rig->domain, &all, trial->guesses != NULL))
        ladder_improve(&ladder, &problem, &all);
    trial->code = problem_finish(&problem, &rig->domain, columns);
    trial->global_sums += rig->domain.comm.global_sums;
    ladder_destroy(&ladder);

    const struct status outcome = rig->status;
    status_clear(&rig->status);
    for (int c = 0; c < columns; c++) {
        trial->result[c] = problem.result[c];
        trial->solutions[c] = rig_get(rig, &x, c);
    }
    rig->status = outcome;
}

void trial_confirm(const struct trial *trial, const struct rig *rig, const struct reference *reference)
{
    assert_string_equal(rig->status.message, "");
    assert_int_equal(trial->code, SUCCESS);
    for (int c = 0; c < trial->plan.max_columns; c++) {
        assert_int_equal(trial->result[c].verdict, CONVERGED);
        if (!trial->sources[c])
            continue;
        spinor *product = reference_product(reference, &rig->action, trial->solutions[c]);
        const double residual = distance(reference, product, 1, trial->sources[c]);
        assert_below(residual, trial->tolerance + 1e-15);
        assert_below(fabs(residual - trial->result[c].residual), 1e-3 * residual + 2e-15);
        free(product);
    }
}

void trial_release(struct trial *trial)
{
    for (int c = 0; c < trial->plan.max_columns; c++)
        free(trial->solutions[c]);
}

struct grid_request row_of(int x, int y, int z, int t)
{
    return (struct grid_request){{x, y, z, t * world_size}, {1, 1, 1, world_size}, .self_halos = 8};
}

void complete_null_space(struct null_space *space, struct rig *rig)
{
    multigrid_complete_plan(&space->plan, &rig->domain, &rig->status);
    assert_string_equal(rig->status.message, "");
}

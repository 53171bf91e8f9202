/* A heavy quark's tail, through quiver.h. The judge is the closed form for free Wilson quarks. */
#include "api/quiver.h"
#include "tests/unit/rig.h"

#include <math.h>
#include <stdlib.h>

enum { SLICES = 24, MASS = 20 };

struct tail {
    qv_context *context;
    qv_gauge *gauge;
    qv_operator *op;
    qv_field *b, *x;
    int direction, local[4], origin[4], volume;
    spinor *spinors;
};

/* The site's slice, or -1 if it is even. */
static int slice_if_odd(const struct tail *tail, int site)
{
    int x[4];
    box_coordinates(tail->local, site, x);
    return parity_of(x) == ODD ? tail->origin[tail->direction] + x[tail->direction] : -1;
}

/* The source is 1 in one component on the odd sites of slice 0. */
static struct tail tail_open(const char *target, int direction, bool is_anisotropic)
{
    struct tail tail = {.direction = direction};
    qv_context_options options = {sizeof options, {2, 4, 4, 2}, {1, 1, 1, 1}, .backend = target};
    options.lattice[direction] = SLICES;
    options.grid[direction] = world_size;
    const qv_action action = {
        sizeof action, MASS,   .boundary = {1, 1, 1, 1}, .time_direction = is_anisotropic ? direction : -1,
        .xi0 = 1,      .nu = 1};
    qv_context_info info = QV_CONTEXT_INFO_INIT;
    if (qv_context_create(MPI_COMM_WORLD, &options, &tail.context)) { /* too small for this target's lanes */
        qv_context_destroy(tail.context);
        return (struct tail){0};
    }
    qv_context_describe(tail.context, &info);
    memcpy(tail.local, info.local, sizeof tail.local);
    memcpy(tail.origin, info.origin, sizeof tail.origin);
    tail.volume = (int)box_volume(tail.local);
    tail.spinors = zeros(tail.volume, sizeof *tail.spinors);
    for (int site = 0; site < tail.volume; site++)
        tail.spinors[site].e[0][0] = slice_if_odd(&tail, site) == 0;
    assert_int_equal(qv_gauge_create(tail.context, &tail.gauge), QV_OK);
    assert_int_equal(qv_operator_create(tail.gauge, &action, &tail.op), QV_OK);
    assert_int_equal(qv_field_create(tail.context, 1, &tail.b), QV_OK);
    assert_int_equal(qv_field_create(tail.context, 1, &tail.x), QV_OK);
    assert_int_equal(qv_field_import(tail.b, (const void *[]){tail.spinors}, NULL), QV_OK);
    return tail;
}

static void tail_close(struct tail *tail)
{
    qv_field_destroy(tail->b), qv_field_destroy(tail->x);
    qv_operator_destroy(tail->op);
    qv_gauge_destroy(tail->gauge);
    qv_context_destroy(tail->context);
    free(tail->spinors);
}

/* On odd sites, of the half that has gone t slices one way. The source has the momenta 0 and (pi, pi, pi). */
static double amplitude(int t)
{
    return (pow(1 + MASS, -t - 1) + (t % 2 ? -1 : 1) * pow(7 + MASS, -t - 1)) / 2;
}

/* The largest relative error in the norm of an odd site. */
static double error_of(const struct tail *tail, const qv_solver_options *options)
{
    qv_solver *solver;
    assert_int_equal(qv_solver_create(tail->op, options, &solver), QV_OK);
    assert_int_equal(qv_solve(solver, tail->x, tail->b), QV_OK);
    qv_solver_destroy(solver);
    assert_int_equal(qv_field_export(tail->x, (void *[]){tail->spinors}, NULL), QV_OK);
    double worst = 0;
    for (int site = 0; site < tail->volume; site++) {
        const int t = slice_if_odd(tail, site);
        double norm = 0;
        for (int spin = 0; spin < 4; spin++)
            norm = hypot(norm, cabs(tail->spinors[site].e[spin][0]));
        const double exact = hypot(amplitude(t), amplitude(SLICES - t)) / sqrt(2) *
                             (options->form == QV_SCHUR_SYMMETRIC ? 4 + MASS : 1);
        if (t > 0 && !(fabs(norm / exact - 1) <= worst))
            worst = fabs(norm / exact - 1);
    }
    MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return worst;
}

static void by_default_every_form_has_the_right_tail(void **state)
{
    (void)state;
    int cases = 0;
    FOR_EACH_TARGET(target)
    {
        struct tail tail = tail_open(target, 3, false);
        for (qv_form form = QV_FULL; tail.context && form <= QV_SCHUR_SYMMETRIC; form++, cases++) {
            qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
            options.form = form;
            for (options.method = QV_CG; options.method <= QV_BICGSTAB; options.method++) {
                set_case("%s, form %d, method %d", target, form, options.method);
                assert_below(error_of(&tail, &options), 1e-5);
            }
        }
        tail_close(&tail);
    }
    if (!cases)
        skip(); /* the lattice fills the lanes of no target under test */
}

static void slices_lie_across_the_direction_that_is_chosen(void **state)
{
    (void)state;
    for (int is_anisotropic = 0; is_anisotropic < 2; is_anisotropic++) {
        struct tail tail =
            tail_open(strcmp(tested_targets[0], "cuda") ? "scalar" : "cuda", 0, is_anisotropic);
        qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
        options.slice_direction = is_anisotropic ? -1 : 0;
        assert_non_null(tail.context);
        assert_below(error_of(&tail, &options), 1e-5);
        options.stop = QV_STOP_SLICES;
        assert_below(error_of(&tail, &options), 1e-10);
        options.stop = QV_STOP_LATTICE;
        assert_true(error_of(&tail, &options) > 1e-2);
        tail_close(&tail);
    }
}

int run_tail_tests(void)
{
    const struct CMUnitTest tails[] = {
        cmocka_unit_test(by_default_every_form_has_the_right_tail),
        cmocka_unit_test(slices_lie_across_the_direction_that_is_chosen),
    };
    return cmocka_run_group_tests(tails, NULL, NULL);
}

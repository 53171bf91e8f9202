/* The Moebius operator against a plain one, its symmetries, and its solves. */
#include "dslash/mobius/walls.h"
#include "physics/contractions/wall_correlators.h"
#include "solvers/fifth_dimension.h"
#include "tests/unit/plain_mobius.h"
#include "tests/unit/solving.h"

#include <stdlib.h>

static const double accuracy[PRECISIONS] = {4e-15, 1e-6, 3e-4};

static const struct walls shamir = {.slices = 4, .m5 = 1.4, .b = 1},
                          moebius = {.slices = 6, .m5 = 1.7, .b = 1.6, .c = 0.5};

/* Anisotropic, and antiperiodic in x and t. */
static struct plain_mobius plain_on(const int lattice[4], enum link_kind links, struct walls walls,
                                    double mass)
{
    return (struct plain_mobius){
        .links = reference_create(lattice, links, 1),
        .action = {.wilson = {.mass = mass, .hopping = {0.9, 1.1, 0.8, 1}, .boundary = {-1, 1, 1, -1}},
                   .walls = walls}};
}

static void open_rig(struct rig *rig, const struct grid_request *split)
{
    int last = 0;
    while (tested_targets[last + 1])
        last++;
    assert_true(rig_open(rig, tested_targets[last], split));
}

static double norm_of(struct rig *rig, const struct field *x, const struct field *subtracted,
                      const struct columns *columns)
{
    struct sums sums;
    field_subtract(NULL, x, subtracted, domain_begin_sum(&rig->domain), columns);
    assert_int_equal(domain_sum(&rig->domain, &sums), SUCCESS);
    return sqrt(sums.of[columns->index[columns->count - 1]][SUM_NORM2]);
}

/* Of a product in a narrow precision, from that in double. The middle one of three columns sits out. */
static double narrow_error(struct rig *rig, enum precision precision, enum form form, bool adjoint,
                           const struct field *in)
{
    const struct columns active = {.count = 2, .index = {0, 2}};
    struct pool scratch = {.device = &rig->domain.device};
    struct linear *exact = &schur_of(&scratch, rig->fermion, form, ODD, 3)->linear;
    struct linear *narrow =
        &schur_of(&scratch, fermion_narrow(&scratch, rig->fermion, precision, true), form, ODD, 3)->linear;
    struct field wanted = linear_field(&scratch, exact, 3), from = linear_field(&scratch, narrow, 3),
                 found = linear_field(&scratch, narrow, 3);
    linear_apply(exact, &(struct product){.out = &wanted, .in = in, .adjoint = adjoint}, &active);
    field_narrow(&from, NULL, in, &active);
    linear_apply(narrow, &(struct product){.out = &found, .in = &from, .adjoint = adjoint}, &active);
    field_narrow(&from, NULL, &wanted, &active);
    const double error = norm_of(rig, &found, &from, &active) / norm_of(rig, &from, NULL, &active);
    pool_release(&scratch);
    return error;
}

static spinor *product_on(struct rig *rig, const struct field *in)
{
    const struct columns last = {.count = 1, .index = {field_columns(in) - 1}};
    struct field out = field_like(&rig->pool, in, field_columns(in));
    hop_whole_operator(hopper_of(&rig->operator_pool, rig->fermion, field_columns(in)), &out, in, false, NULL,
                       &last);
    return rig_get_slices(rig, &out);
}

/* Returns the number of targets and splits that were tried. */
static int check_operator(const struct plain_mobius *plain, const struct splits *splits)
{
    spinor *in = random_slices(plain, 2), *wanted = plain_mobius_product(plain, in);
    int tried = 0;
    FOR_EACH_TARGET(target)
    {
        for (int n = 0; n < splits->count; n++) {
            struct rig rig;
            if (!rig_open(&rig, target, &splits->request[n]))
                continue;
            rig_set_mobius(&rig, plain);
            const struct field field = rig_put_slices(&rig, in, 3);
            spinor *found = product_on(&rig, &field);
            assert_below(distance_of_slices(plain, found, wanted), accuracy[DOUBLE]);
            for (enum precision precision = SINGLE; precision < PRECISIONS; precision++)
                assert_below(narrow_error(&rig, precision, FOLDED, (n + precision) % 2, &field),
                             accuracy[precision]);
            free(found);
            rig_close(&rig);
            tried++;
        }
    }
    free(in), free(wanted), free(plain->links.links);
    return tried;
}

static void slow_mobius_hops_across_each_split(void **state)
{
    (void)state;
    const int lattice[4] = {4, 4, 4, world_size == 3 ? 12 : 8};
    const struct splits splits = splits_of(lattice, false);
    const struct plain_mobius plain = plain_on(lattice, RANDOM_LINKS, moebius, 0.3);
    assert_true(check_operator(&plain, &splits) > 0);
}

/* Phases need whole links. A GPU's block has idle threads for each of these. Only the first lattice fills 16
 * lanes. */
static void mobius_halos_with_phases_and_long_fifth_dimensions(void **state)
{
    (void)state;
    static const int lengths[] = {10, 44, 64};
    for (int n = 0; n < COUNT_OF(lengths); n++) {
        const struct splits splits = {.count = 1, .request = {n ? row_of(2, 2, 2, 4) : row_of(4, 4, 4, 4)}};
        struct plain_mobius plain = plain_on(splits.request->lattice, RANDOM_LINKS, moebius, 0.02);
        plain.action.walls.slices = lengths[n];
        plain.action.walls.c = n == 1 ? -0.7 : 1.1;
        plain.action.wilson.phase[1] = n == 0 ? 0.3 : 0;
        assert_true(check_operator(&plain, &splits) > 0 || n > 0);
    }
}

static double complex inner_product(struct rig *rig, const struct field *a, const struct field *b)
{
    const struct columns one = first_columns(1);
    struct sums sums;
    field_combine(&(struct combination){.x = b, .probe = a, .sums = domain_begin_sum(&rig->domain)}, &one);
    assert_int_equal(domain_sum(&rig->domain, &sums), SUCCESS);
    return complex_sum(&sums, 0, SUM_PROBE);
}

static void each_mobius_form_has_its_adjoint(void **state)
{
    (void)state;
    const struct columns one = first_columns(1);
    const struct grid_request split = row_of(4, 4, 4, 4);
    for (int is_shamir = 0; is_shamir < 2; is_shamir++) {
        const struct plain_mobius plain =
            plain_on(split.lattice, RANDOM_LINKS, is_shamir ? shamir : moebius, 0.2);
        spinor *plain_u = random_slices(&plain, 3), *plain_v = random_slices(&plain, 4);
        struct rig rig;
        open_rig(&rig, &split);
        rig_set_mobius(&rig, &plain);
        const struct field u = rig_put_slices(&rig, plain_u, 1), v = rig_put_slices(&rig, plain_v, 1);
        for (enum form form = WHOLE; form <= FOLDED; form++) {
            struct linear *map = &schur_of(&rig.operator_pool, rig.fermion, form, ODD, 1)->linear;
            struct field out = linear_field(&rig.pool, map, 1);
            linear_apply(map, &(struct product){.out = &out, .in = &v}, &one);
            const double complex direct = inner_product(&rig, &u, &out);
            linear_apply(map, &(struct product){.out = &out, .in = &u, .adjoint = true}, &one);
            assert_below(cabs(conj(inner_product(&rig, &v, &out)) / direct - 1), 1e-12);
        }
        rig_close(&rig);
        free(plain_u), free(plain_v), free(plain.links.links);
    }
}

/* v(x) -> g(x) v(x), on each slice */
static void rotate(spinor *v, const struct plain_mobius *plain, const struct reference *rotations)
{
    for (int n = 0; n < plain->links.volume * plain->action.walls.slices; n++) {
        const matrix g = rotations->links[4 * (n % plain->links.volume)];
        const spinor old = v[n];
        for (int spin = 0; spin < 4; spin++)
            for (int i = 0; i < 3; i++)
                v[n].e[spin][i] =
                    g.e[i][0] * old.e[spin][0] + g.e[i][1] * old.e[spin][1] + g.e[i][2] * old.e[spin][2];
    }
}

static void the_mobius_operator_is_gauge_covariant(void **state)
{
    (void)state;
    const struct grid_request split = row_of(4, 4, 4, 4);
    const struct plain_mobius plain = plain_on(split.lattice, RANDOM_LINKS, moebius, 0.1);
    const struct reference g = reference_create(split.lattice, RANDOM_LINKS, 7);
    spinor *in = random_slices(&plain, 2), *products[2];
    struct rig rig;
    open_rig(&rig, &split);
    for (int n = 0; n < 2; n++) {
        rig_set_mobius(&rig, &plain);
        const struct field field = rig_put_slices(&rig, in, 1);
        products[n] = product_on(&rig, &field);
        rotate(in, &plain, &g);
        for (int site = 0; site < g.volume; site++)
            for (int mu = 0; mu < 4; mu++)
                plain.links.links[4 * site + mu] =
                    times(times(g.links[4 * site], plain.links.links[4 * site + mu]),
                          dagger(g.links[4 * shifted(&g, site, mu, 1)]));
    }
    rotate(products[0], &plain, &g);
    assert_below(distance_of_slices(&plain, products[1], products[0]), 1e-14);
    rig_close(&rig);
    free(in), free(products[0]), free(products[1]), free(plain.links.links), free(g.links);
}

/* A solve for random spinors eta. */
struct solved {
    struct plain_mobius plain;
    struct rig rig;
    struct solver_options options;
    spinor *plain_eta;
    struct field eta, q, chi, psi;
};

static void solve(struct solved *s, struct walls walls, enum precision precision)
{
    const struct columns one = first_columns(1);
    const struct grid_request split = row_of(2, 4, 4, 8);
    struct solver solver;
    s->plain = plain_on(split.lattice, SMOOTH_LINKS, walls, 0.15);
    s->options = (struct solver_options){.tolerance = 1e-12,
                                         .slice_bound = 1e-6,
                                         .slice_direction = 3,
                                         .max_iterations = 2000,
                                         .precision = precision,
                                         .max_columns = 1};
    s->plain_eta = random_spinors(&s->plain.links, 5);
    for (int site = 2 * 4 * 4; site < s->plain.links.volume; site++)
        s->plain_eta[site] = (spinor){0};
    assert_true(rig_open(&s->rig, tested_targets[0], &split));
    rig_set_mobius(&s->rig, &s->plain);
    s->eta = rig_field(&s->rig, DOUBLE, 1);
    s->q = rig_field(&s->rig, DOUBLE, 1);
    s->chi = fermion_field(&s->rig.pool, s->rig.fermion, ALL_SITES, 1);
    s->psi = field_like(&s->rig.pool, &s->chi, 1);
    rig_put(&s->rig, &s->eta, (const spinor *[]){s->plain_eta});
    assert_int_equal(walls_lift(&s->chi, &s->eta, s->rig.fermion, 1), SUCCESS);
    assert_int_equal(solver_create(&solver, s->rig.fermion, &s->options), SUCCESS);
    solver_pose(&solver, &s->psi, &s->chi);
    assert_int_equal(solver_solve(&solver, 1), SUCCESS);
    assert_string_equal(s->rig.warnings, "");
    solver_destroy(&solver);
    walls_project(&s->q, &s->psi, 0, &one);
}

static void release(struct solved *s)
{
    rig_close(&s->rig);
    free(s->plain_eta), free(s->plain.links.links);
}

static double true_residual(struct solved *s)
{
    spinor *psi = rig_get_slices(&s->rig, &s->psi), *chi = rig_get_slices(&s->rig, &s->chi);
    spinor *product = plain_mobius_product(&s->plain, psi);
    const double residual = distance_of_slices(&s->plain, product, chi);
    free(psi), free(chi), free(product);
    return residual;
}

/* Summed over the lattice, mass |q|^2 + |midpoint|^2 = Re eta^+ q. For Shamir's operator and off the source's
 * slice, twice the left side is the divergence of the axial current. */
static void mobius_solutions_obey_the_axial_ward_identity(void **state)
{
    (void)state;
    for (int is_shamir = 0; is_shamir < 2; is_shamir++) {
        struct solved s;
        solve(&s, is_shamir ? shamir : moebius, is_shamir ? SINGLE : HALF);
        assert_below(true_residual(&s), 1.01e-12);
        struct wall_correlators sums = wall_correlators_create(&s.rig.pool, &s.rig.domain.geometry, 3, true);
        assert_int_equal(wall_correlators_add(&sums, 1, &s.psi, 1, s.rig.fermion), SUCCESS);
        spinor *q = rig_get(&s.rig, &s.q, 0);
        double total = 0;
        for (int t = 0; t < sums.slices; t++) {
            double breaking = sums.midpoint[t];
            const double *numbers = (const double *)(q + t * 2 * 4 * 4);
            for (int n = 0; n < 2 * 4 * 4 * 2 * SPINOR; n++)
                breaking += s.plain.action.wilson.mass * numbers[n] * numbers[n];
            if (is_shamir && t > 0)
                assert_below(fabs(sums.conserved_axial[t] - sums.conserved_axial[t - 1] - 2 * breaking),
                             1e-11 * sums.bulk[0]);
            total += breaking;
        }
        assert_below(fabs(total / creal(inner_product(&s.rig, &s.eta, &s.q)) - 1), 1e-10);
        free(q);
        release(&s);
    }
}

static void slow_a_mobius_propagator_gives_its_fifth_dimension_back(void **state)
{
    (void)state;
    const struct columns one = first_columns(1);
    struct solved s;
    solve(&s, moebius, DOUBLE);
    const struct walled_solution solution = {
        .eta = &s.eta, .q = &s.q, .psi = &s.psi, .chi = &s.chi, .count = 1};
    double defect, size;
    field_zero(&s.psi, &one);
    assert_int_equal(rebuild_fifth_dimension(&solution, s.rig.fermion, &s.options), SUCCESS);
    assert_int_equal(measure_wall_defects(&defect, &size, &solution, &s.rig.domain), SUCCESS);
    assert_below(true_residual(&s), 2e-12);
    assert_below(defect, 1e-12);

    field_combine(&(struct combination){.out = &s.q, .a = (double complex[]){1 + 1e-8}, .x = &s.q}, &one);
    assert_int_equal(rebuild_fifth_dimension(&solution, s.rig.fermion, &s.options), SUCCESS);
    assert_int_equal(measure_wall_defects(&defect, &size, &solution, &s.rig.domain), SUCCESS);
    assert_below(1e-9 * size, defect);
    release(&s);
}

static void what_does_not_suit_mobius_quarks_is_refused(void **state)
{
    (void)state;
    static const struct {
        struct walls walls;
        double mass;
        const char *cause;
    } faults[] = {{{7, 1.8, 1, 0}, 0.1, "Ls is 7"},      {{66, 1.8, 1, 0}, 0.1, "Ls is 66"},
                  {{8, -1.8, 1, 0}, 0.1, "M5 is -1.8"},  {{8, 3.9, 1, 0}, 0.1, "and 3.8"},
                  {{8, 1.8, 0.5, 1.5}, 0.1, "c is 1.5"}, {{8, 1.8, 1, NAN}, 0.1, "c is nan"},
                  {{8, 1.8, 1, 0}, -1, "the mass is -1"}};
    const struct grid_request split = row_of(4, 4, 4, 4);
    struct plain_mobius plain = plain_on(split.lattice, UNIT_LINKS, shamir, 0.1);
    struct rig rig;
    struct solver solver;
    open_rig(&rig, &split);
    rig_set_mobius(&rig, &plain);
    assert_int_equal(solver_create(&solver, rig.fermion,
                                   &(struct solver_options){.method = WANTS_BICGSTAB, .max_columns = 1}),
                     BAD_INPUT);
    assert_contains(rig.status.message, "only CG");
    solver_destroy(&solver);
    for (int n = 0; n < COUNT_OF(faults); n++) {
        status_clear(&rig.status);
        plain.action.walls = faults[n].walls;
        plain.action.wilson.mass = faults[n].mass;
        assert_null(mobius_create(&rig.pool, &rig.domain, &rig.layout, &rig.gauge, &plain.action));
        assert_contains(rig.status.message, faults[n].cause);
    }
    rig_close(&rig);
    free(plain.links.links);
}

int run_mobius_tests(void)
{
    const struct CMUnitTest mobius[] = {
        cmocka_unit_test(slow_mobius_hops_across_each_split),
        cmocka_unit_test(mobius_halos_with_phases_and_long_fifth_dimensions),
        cmocka_unit_test(each_mobius_form_has_its_adjoint),
        cmocka_unit_test(the_mobius_operator_is_gauge_covariant),
        cmocka_unit_test(mobius_solutions_obey_the_axial_ward_identity),
        cmocka_unit_test(slow_a_mobius_propagator_gives_its_fifth_dimension_back),
        cmocka_unit_test(what_does_not_suit_mobius_quarks_is_refused),
    };
    return cmocka_run_group_tests(mobius, NULL, NULL);
}

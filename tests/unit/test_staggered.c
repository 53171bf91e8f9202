/* The staggered operator against a plain one, its symmetries, and its solves. */
#include "solvers/solver.h"
#include "tests/unit/plain_staggered.h"

#include <stdlib.h>

static const double accuracy[PRECISIONS] = {2e-15, 5e-7, 1e-4};

static const struct staggered_action twisted = {.kind = HISQ,
                                                .mass = 0.3,
                                                .epsilon = -0.2,
                                                .boundary = {-1, 1, 0, -1},
                                                .phase = {0.11, -0.23, 0.37, 0.05}};

/* Fat links that are far from unitary, and long ones that are multiples of matrices in U(3). */
static struct plain_staggered random_links(const int lattice[4], bool has_long_links)
{
    struct plain_staggered links = {.fat = reference_create(lattice, RANDOM_LINKS, 1)};
    const struct reference other = reference_create(lattice, RANDOM_LINKS, 2);
    for (int n = 0; n < 4 * other.volume; n++) {
        links.fat.links[n] = mix(1, links.fat.links[n], 0.3, other.links[n]);
        other.links[n] = mix(0.2 * cexp(I * n), other.links[n], 0, zero);
    }
    if (has_long_links)
        links.naik = other;
    else
        free(other.links);
    return links;
}

static void release_links(const struct plain_staggered *links)
{
    free(links->fat.links), free(links->naik.links);
}

/* Returns the number of targets and splits that were tried. */
static int check_hops(const struct plain_staggered *links, const struct splits *splits, int narrow_link_reals)
{
    spinor *in = random_spinors(&links->fat, 2);
    spinor *wanted[2] = {plain_staggered_product(links, &twisted, in, false),
                         plain_staggered_product(links, &twisted, in, true)};
    int tried = 0;
    FOR_EACH_TARGET(target)
    {
        for (int n = 0; n < splits->count; n++) {
            struct rig rig;
            if (!rig_open(&rig, target, &splits->request[n]))
                continue;
            rig_set_staggered_links(&rig, links, &twisted);
            for (enum precision precision = 0; precision < PRECISIONS; precision++) {
                const struct fermion *narrow = rig_narrow(&rig, precision, true);
                const bool adjoint = (n + precision) % 2;
                assert_int_equal(narrow->link_reals, precision == DOUBLE ? 18 : narrow_link_reals);
                spinor *out = rig_apply_staggered(&rig, narrow, in, adjoint);
                assert_below(distance(&links->fat, out, 1, wanted[adjoint]), accuracy[precision]);
                free(out);
            }
            rig_close(&rig);
            tried++;
        }
    }
    free(in), free(wanted[0]), free(wanted[1]);
    release_links(links);
    return tried;
}

/* The ranks share direction mu, and one rank sends those halos to itself. */
static struct splits split_along(const int local[4], int mu, unsigned self_halos)
{
    struct grid_request request = {
        .lattice = {XYZT(local)}, .grid = {1, 1, 1, 1}, .self_halos = self_halos | 1U << mu};
    request.lattice[mu] *= world_size;
    request.grid[mu] = world_size;
    return (struct splits){.count = 1, .request = {request}};
}

/* Sub-lattices of 2 sites, across which a long step passes two edges; and longer ones, with an interior. */
static void staggered_halos_in_each_direction_and_lane(void **state)
{
    (void)state;
    for (int mu = 0; mu < 4; mu++) {
        static const int lengths[] = {4, 12, 32, 128};
        for (int n = 0; n < COUNT_OF(lengths); n++) {
            const int across = lengths[n] < 32 ? 4 : 2;
            int local[4] = {across, across, across, across};
            local[mu] = lengths[n];
            const struct splits splits = split_along(local, mu, n == 0 && mu == 3 ? 15 : 0);
            const struct plain_staggered links = random_links(splits.request->lattice, true);
            assert_true(check_hops(&links, &splits, 14) > 0);
        }
    }
}

static void staggered_hops_on_two_split_directions_and_none(void **state)
{
    (void)state;
    if (world_size == 3 || world_size > 4)
        skip();
    const int along_x = world_size > 1 ? 2 : 1, along_z = world_size / along_x;
    const int lattice[4] = {8 * along_x, 2, 8 * along_z, 8};
    const struct splits splits = {.count = 2,
                                  .request = {{{XYZT(lattice)}, {along_x, 1, along_z, 1}, .self_halos = 5},
                                              {{XYZT(lattice)}, .grid = {along_x, 1, along_z, 1}}}};
    const struct plain_staggered links = random_links(lattice, true);
    assert_true(check_hops(&links, &splits, 14) > 0);
}

static void naive_quarks_and_long_links_that_cannot_be_compressed(void **state)
{
    (void)state;
    const struct splits thin = split_along((int[]){4, 8, 2, 4}, 2, 3),
                        thick = split_along((int[]){4, 4, 4, 4}, 1, 0);
    const struct plain_staggered naive = random_links(thin.request->lattice, false);
    assert_true(check_hops(&naive, &thin, 18) > 0);
    const struct plain_staggered spoilt = random_links(thick.request->lattice, true);
    spoilt.naik.links[7].e[2][1] += 0.01;
    assert_true(check_hops(&spoilt, &thick, 18) > 0);
}

static void open_rig(struct rig *rig, const int local[4], int mu)
{
    int last = 0;
    while (tested_targets[last + 1])
        last++;
    const struct splits splits = split_along(local, mu, 0);
    assert_true(rig_open(rig, tested_targets[last], splits.request));
}

static void a_box_too_thin_for_long_links_is_refused(void **state)
{
    (void)state;
    struct rig rig;
    open_rig(&rig, (int[]){4, 2, 4, 8}, 1);
    assert_null(staggered_create(&rig.pool, &rig.domain, &rig.gauge, &twisted));
    assert_int_equal(rig.status.code, BAD_INPUT);
    assert_contains(rig.status.message, "2 sites along y, and long links need 4");
    rig_close(&rig);
}

/* A part that is uniform in (-1, 1) has the mean square 1/3. */
static void noise_of_colour_vectors_is_the_same_in_both_precisions(void **state)
{
    (void)state;
    struct rig rig;
    open_rig(&rig, (int[]){4, 4, 4, 4}, 3);
    const struct columns all = first_columns(PLAIN_COLUMNS);
    const int volume = (int)box_volume(rig.domain.geometry.global);
    spinor *nothing = zeros(volume, sizeof *nothing);
    struct field wide = rig_put_staggered(&rig, nothing), widened = rig_put_staggered(&rig, nothing);
    struct field narrow = field_create(&rig.pool, wide.space, SINGLE, PLAIN_COLUMNS);
    field_noise(&wide, &all);
    field_noise(&narrow, &all);
    field_absorb(&widened, (const double[MAX_COLUMNS]){1, 1, 1, 1}, &narrow, &all);

    spinor *wanted = rig_get_staggered(&rig, &wide), *found = rig_get_staggered(&rig, &widened);
    double squares = 0;
    for (int site = 0; site < volume; site++) {
        for (int c = 0; c < PLAIN_COLUMNS; c++) {
            for (int i = 0; i < 3; i++) {
                assert_below(cabs(found[site].e[c][i] - wanted[site].e[c][i]), 1e-7);
                squares += pow(cabs(wanted[site].e[c][i]), 2);
            }
        }
    }
    assert_below(fabs(squares / (2 * 3 * PLAIN_COLUMNS * volume) - 1.0 / 3), 0.02);
    free(nothing), free(wanted), free(found);
    rig_close(&rig);
}

/* ---- Symmetries of HISQ ---- */

static spinor *rotated(const struct reference *rotations, const spinor *in)
{
    spinor *out = zeros(rotations->volume, sizeof *out);
    for (int site = 0; site < rotations->volume; site++)
        for (int c = 0; c < PLAIN_COLUMNS; c++)
            FOR_EACH_ENTRY(i, j)
                out[site].e[c][i] += rotations->links[4 * site].e[i][j] * in[site].e[c][j];
    return out;
}

static void hisq_is_gauge_covariant(void **state)
{
    (void)state;
    struct rig rig;
    open_rig(&rig, (int[]){4, 4, 4, 4}, 0);
    const struct reference thin = reference_create(rig.domain.geometry.global, SMOOTH_LINKS, 1);
    const struct reference g = reference_create(thin.lattice, RANDOM_LINKS, 2);
    spinor *in = random_spinors(&thin, 3), *rotated_in = rotated(&g, in);
    rig_set_staggered(&rig, &thin, &twisted);
    spinor *out = rig_apply_staggered(&rig, rig.fermion, in, false), *wanted = rotated(&g, out);
    for (int site = 0; site < thin.volume; site++)
        for (int mu = 0; mu < 4; mu++)
            thin.links[4 * site + mu] = times(times(g.links[4 * site], thin.links[4 * site + mu]),
                                              dagger(g.links[4 * shifted(&thin, site, mu, 1)]));
    rig_set_staggered(&rig, &thin, &twisted);
    spinor *found = rig_apply_staggered(&rig, rig.fermion, rotated_in, false);
    assert_below(distance(&thin, found, 1, wanted), 1e-14);
    free(thin.links), free(g.links), free(in), free(rotated_in), free(out), free(wanted), free(found);
    rig_close(&rig);
}

static double complex inner_product(const struct reference *lattice, const spinor *a, const spinor *b)
{
    double complex sum = 0;
    for (int n = 0; n < lattice->volume * SPINOR; n++)
        sum += conj(((const double complex *)a)[n]) * ((const double complex *)b)[n];
    return sum;
}

/* With 16-bit links it holds to the rounding of the arithmetic, and not just to that of the links. */
static void massless_hisq_is_anti_hermitian_in_every_precision(void **state)
{
    (void)state;
    struct rig rig;
    open_rig(&rig, (int[]){4, 4, 4, 4}, 3);
    const struct reference thin = reference_create(rig.domain.geometry.global, RANDOM_LINKS, 1);
    spinor *u = random_spinors(&thin, 2), *v = random_spinors(&thin, 3);
    rig_set_staggered(&rig, &thin, &twisted);
    const struct fermion *massless = staggered_with_mass(&rig.pool, rig.fermion, 0);
    for (enum precision precision = 0; precision < PRECISIONS; precision++) {
        const struct fermion *d = fermion_narrow(&rig.pool, massless, precision, true);
        spinor *du = rig_apply_staggered(&rig, d, u, false), *dv = rig_apply_staggered(&rig, d, v, false);
        const double size = sqrt(creal(inner_product(&thin, du, du) * inner_product(&thin, v, v)));
        assert_true(size > 1);
        assert_below(cabs(inner_product(&thin, u, dv) + inner_product(&thin, du, v)) / size,
                     precision == DOUBLE ? 1e-15 : 2e-8);
        free(du), free(dv);
    }
    free(thin.links), free(u), free(v);
    rig_close(&rig);
}

/* M^+ M = 4 m^2 + 4 sum_mu ((9 + epsilon) / 8 sin p - (1 + epsilon) / 24 sin 3 p)^2 on a plane wave. */
static void free_hisq_has_the_dispersion_of_the_naik_term(void **state)
{
    (void)state;
    const struct staggered_action action = {
        .kind = HISQ, .mass = 0.2, .epsilon = -0.3, .boundary = {1, 1, 1, -1}, .phase = {0, 0.1}};
    struct rig rig;
    open_rig(&rig, (int[]){8, 4, 6, 8}, 3);
    const struct reference thin = reference_create(rig.domain.geometry.global, UNIT_LINKS, 1);
    const double turns[4] = {1, 0, 2, 1.5};
    double eigenvalue = 4 * action.mass * action.mass;
    for (int mu = 0; mu < 4; mu++) {
        const double p = 2 * M_PI * turns[mu] / thin.lattice[mu] + action.phase[mu];
        eigenvalue += 4 * pow((9 + action.epsilon) / 8 * sin(p) - (1 + action.epsilon) / 24 * sin(3 * p), 2);
    }
    spinor *wave = zeros(thin.volume, sizeof *wave);
    for (int site = 0; site < thin.volume; site++) {
        int x[4];
        box_coordinates(thin.lattice, site, x);
        wave[site].e[0][1] = 1;
        for (int mu = 0; mu < 4; mu++)
            wave[site].e[0][1] *= cexp(2 * M_PI * I * turns[mu] * x[mu] / thin.lattice[mu]);
    }
    rig_set_staggered(&rig, &thin, &action);
    spinor *once = rig_apply_staggered(&rig, rig.fermion, wave, false),
           *twice = rig_apply_staggered(&rig, rig.fermion, once, true);
    assert_below(distance(&thin, twice, eigenvalue, wave), 1e-14);
    free(thin.links), free(wave), free(once), free(twice);
    rig_close(&rig);
}

/* ---- Solves ---- */

struct solve_case {
    struct rig rig;
    struct plain_staggered links;
    struct staggered_action action;
    spinor *source;
};

static void open_case(struct solve_case *test, double mass, int length)
{
    open_rig(&test->rig, (int[]){4, 4, length, 4}, 2);
    test->links = random_links(test->rig.domain.geometry.global, true);
    test->action = (struct staggered_action){.mass = mass, .boundary = {1, 1, 1, -1}};
    test->source = random_spinors(&test->links.fat, 5);
    rig_set_staggered_links(&test->rig, &test->links, &test->action);
}

static void close_case(struct solve_case *test)
{
    release_links(&test->links);
    free(test->source);
    rig_close(&test->rig);
}

/* The solution, for free(). With shifts, the source's first column serves them all. */
static spinor *solve(struct solve_case *test, struct solver_options options, const double *shifts)
{
    struct solver solver;
    const struct field b = rig_put_staggered(&test->rig, test->source);
    struct field x = field_like(&test->rig.pool, &b, PLAIN_COLUMNS),
                 first = field_like(&test->rig.pool, &b, 1);
    const struct columns one_column = first_columns(1);
    field_copy(&first, &b, &one_column);
    options.max_columns = PLAIN_COLUMNS;
    options.max_iterations = 50000;
    solver_create(&solver, test->rig.fermion, &options);
    assert_string_equal(test->rig.status.message, "");
    struct problem *problem = solver_pose(&solver, &x, shifts ? &first : &b);
    if (shifts)
        memcpy(problem->shift, shifts, sizeof(double[PLAIN_COLUMNS]));
    solver_solve(&solver, PLAIN_COLUMNS);
    assert_string_equal(test->rig.status.message, "");
    solver_destroy(&solver);
    return rig_get_staggered(&test->rig, &x);
}

static void check_solve(double mass, int length, enum precision precision, double tolerance)
{
    struct solve_case test;
    open_case(&test, mass, length);
    spinor *x = solve(&test,
                      (struct solver_options){.tolerance = tolerance,
                                              .slice_bound = 1e-7,
                                              .slice_direction = 3,
                                              .insists_on_precision = true,
                                              .precision = precision},
                      NULL);
    spinor *found = plain_staggered_product(&test.links, &test.action, x, false);
    assert_below(distance(&test.links.fat, found, 1, test.source), 1.1 * tolerance);
    free(x), free(found);
    close_case(&test);
}

static void staggered_solves_reach_the_rounding_level_in_each_precision(void **state)
{
    (void)state;
    check_solve(-0.2, 4, HALF, 1e-14);
    check_solve(0.5, 4, SINGLE, 1e-14);
    check_solve(1, 4, DOUBLE, 1e-14);
    check_solve(50, 4, HALF, 1e-14);
}

/* Its residual stands still for thousands of iterations. And completing the odd sites from the even ones
 * alone would leave it far above this tolerance. */
static void slow_staggered_solve_at_a_very_light_mass(void **state)
{
    (void)state;
    if (world_size > 1 || !strcmp(tested_targets[0], "cuda"))
        skip();
    check_solve(1e-4, 16, HALF, 1e-12);
}

static void several_masses_at_once_on_either_parity(void **state)
{
    (void)state;
    const double shifts[PLAIN_COLUMNS] = {0.3, 0, 4, 0.01};
    for (int parity = 0; parity < 2; parity++) {
        struct solve_case test;
        open_case(&test, 0.3, 4);
        spinor *x = solve(&test,
                          (struct solver_options){.equations = SHIFTED_EQUATIONS,
                                                  .form = ASYMMETRIC,
                                                  .is_on_even_sites = parity == EVEN,
                                                  .tolerance = 1e-11,
                                                  .precision = HALF},
                          shifts);
        spinor *once = plain_staggered_product(&test.links, &test.action, x, false);
        spinor *found = plain_staggered_product(&test.links, &test.action, once, true);
        for (int site = 0; site < test.links.fat.volume; site++) {
            int at[4];
            box_coordinates(test.links.fat.lattice, site, at);
            for (int c = PLAIN_COLUMNS - 1; c >= 0; c--) {
                for (int i = 0; i < 3; i++) {
                    found[site].e[c][i] += shifts[c] * x[site].e[c][i];
                    test.source[site].e[c][i] = parity_of(at) == parity ? test.source[site].e[0][i] : 0;
                }
            }
        }
        assert_below(distance(&test.links.fat, found, 1, test.source), 1.01e-11);
        free(x), free(once), free(found);
        close_case(&test);
    }
}

static void a_light_staggered_mass_gets_16_bit_links_only_on_request(void **state)
{
    (void)state;
    static const struct {
        double mass;
        bool insists;
        const char *chosen;
    } cases[] = {{0.01, false, "half"}, {0.002, false, "single"}, {0.002, true, "half"}};
    for (int n = 0; n < COUNT_OF(cases); n++) {
        struct solve_case test;
        struct solver solver;
        open_case(&test, cases[n].mass, 4);
        const struct solver_options options = {.tolerance = 1e-10,
                                               .precision = HALF,
                                               .insists_on_precision = cases[n].insists,
                                               .max_columns = 1};
        assert_int_equal(solver_create(&solver, test.rig.fermion, &options), SUCCESS);
        assert_contains(solver.description, cases[n].chosen);
        solver_destroy(&solver);
        close_case(&test);
    }
}

static void what_does_not_suit_staggered_quarks_is_refused(void **state)
{
    (void)state;
    for (enum wanted_method method = WANTS_CG; method <= WANTS_MULTIGRID; method++) {
        struct solve_case test;
        struct solver solver;
        open_case(&test, method == WANTS_CG ? 0 : 0.1, 4);
        const struct solver_options options = {
            .method = method, .tolerance = 1e-10, .precision = SINGLE, .max_columns = 1};
        assert_int_equal(solver_create(&solver, test.rig.fermion, &options), BAD_INPUT);
        assert_contains(test.rig.status.message, method == WANTS_CG ? "mass 0" : "only CG");
        solver_destroy(&solver);
        close_case(&test);
    }
}

int run_staggered_tests(void)
{
    const struct CMUnitTest staggered[] = {
        cmocka_unit_test(staggered_halos_in_each_direction_and_lane),
        cmocka_unit_test(staggered_hops_on_two_split_directions_and_none),
        cmocka_unit_test(naive_quarks_and_long_links_that_cannot_be_compressed),
        cmocka_unit_test(a_box_too_thin_for_long_links_is_refused),
        cmocka_unit_test(noise_of_colour_vectors_is_the_same_in_both_precisions),
        cmocka_unit_test(hisq_is_gauge_covariant),
        cmocka_unit_test(massless_hisq_is_anti_hermitian_in_every_precision),
        cmocka_unit_test(free_hisq_has_the_dispersion_of_the_naik_term),
        cmocka_unit_test(staggered_solves_reach_the_rounding_level_in_each_precision),
        cmocka_unit_test(slow_staggered_solve_at_a_very_light_mass),
        cmocka_unit_test(several_masses_at_once_on_either_parity),
        cmocka_unit_test(a_light_staggered_mass_gets_16_bit_links_only_on_request),
        cmocka_unit_test(what_does_not_suit_staggered_quarks_is_refused),
    };
    return cmocka_run_group_tests(staggered, NULL, NULL);
}

/* Eigenspaces against exact and dense spectra; their files; deflation. */
#include "io/hdf5/eigenspace_file.h"
#include "lib/fields/transfer.h"
#include "solvers/solver.h"
#include "tests/unit/plain_staggered.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static double complex *numbers_of_vector(const struct shared_basis *basis, int number)
{
    const struct field vector = shared_vector(basis, number);
    return local_numbers(&vector, 0);
}

/* ---- Spectra ---- */

/* Naive staggered quarks, on the widest target that the box allows. */
struct eigen_case {
    struct rig rig;
    struct plain_staggered links;
    struct staggered_action action;
    struct eigenspace eigenspace;
};

static void open_case(struct eigen_case *test, struct grid_request request, enum link_kind kind, double mass)
{
    *test = (struct eigen_case){.links.fat = reference_create(request.lattice, kind, 19),
                                .action = {.mass = mass, .boundary = {1, 1, 1, -1}}};
    int last = 0;
    while (tested_targets[last + 1])
        last++;
    while (!rig_open(&test->rig, tested_targets[last], &request))
        if (last-- == 0)
            skip();
    rig_set_staggered_links(&test->rig, &test->links, &test->action);
}

static void close_case(struct eigen_case *test)
{
    eigenspace_release(&test->eigenspace);
    free(test->links.fat.links);
    rig_close(&test->rig);
}

static struct eigenspace_plan plan_for(int wanted, enum precision precision)
{
    return (struct eigenspace_plan){.search = {.wanted = wanted, .tolerance = 1e-11},
                                    .precision = precision,
                                    .form = SYMMETRIC,
                                    .parity = EVEN};
}

static void find(struct eigen_case *test, struct eigenspace_plan plan)
{
    eigenspace_release(&test->eigenspace);
    eigenspace_create(&test->eigenspace, test->rig.fermion, &plan);
    assert_string_equal(test->rig.status.message, "");
    eigenspace_find(&test->eigenspace, test->rig.fermion, (struct search_watch){0});
    assert_string_equal(test->rig.status.message, "");
}

/* (M^+ M - 4 mass^2) in, for free(). */
static spinor *plain_square(const struct eigen_case *test, const spinor *in)
{
    struct staggered_action massless = test->action;
    massless.mass = 0;
    spinor *once = plain_staggered_product(&test->links, &massless, in, false);
    spinor *twice = plain_staggered_product(&test->links, &massless, once, true);
    free(once);
    return twice;
}

static void assert_orthonormal(struct eigen_case *test)
{
    const struct shared_basis *basis = &test->eigenspace.vectors;
    const int numbers = test->rig.domain.geometry.volume * basis->head.space.record, count = basis->length;
    double complex **vectors = zeros(count, sizeof *vectors), *gram = zeros(count, count * sizeof *gram);
    for (int j = 0; j < count; j++) {
        vectors[j] = numbers_of_vector(basis, j);
        for (int i = 0; i <= j; i++)
            gram[j * count + i] = local_product(vectors[i], vectors[j], numbers);
    }
    comm_sum(&test->rig.domain.comm, (double *)gram, 2 * count * count);
    for (int j = 0; j < count; j++) {
        for (int i = 0; i <= j; i++)
            assert_below(cabs(gram[j * count + i] - (i == j)), 1e-13);
        free(vectors[j]);
    }
    free(vectors), free(gram);
}

/* By the plain operator. The spectrum rises, and the count is a multiple of PLAIN_COLUMNS. */
static void assert_lowest_pairs(struct eigen_case *test, const double *spectrum)
{
    const struct eigenspace *eigenspace = &test->eigenspace;
    const struct columns all = first_columns(PLAIN_COLUMNS);
    struct field v = field_of_zeros(&test->rig.pool, test->rig.fermion->space, DOUBLE, PLAIN_COLUMNS);
    for (int first = 0; first < eigenspace->vectors.length; first += PLAIN_COLUMNS) {
        shared_basis_get(&v, &eigenspace->vectors, first, &all);
        spinor *vectors = rig_get_staggered(&test->rig, &v), *products = plain_square(test, vectors);
        FOR_EACH_COLUMN(c, &all) {
            double residual = 0;
            for (int site = 0; site < test->links.fat.volume; site++)
                for (int a = 0; a < 3; a++)
                    residual = hypot(residual, cabs(products[site].e[c][a] -
                                                    eigenspace->values[first + c] * vectors[site].e[c][a]));
            assert_below(residual, eigenspace->plan.search.tolerance);
            assert_below(fabs(residual - eigenspace->residuals[first + c]), 1e-14);
            assert_below(fabs(eigenspace->values[first + c] - spectrum[first + c]), 1e-12);
        }
        free(vectors), free(products);
    }
    assert_orthonormal(test);
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* 4 sum sin^2 p for each momentum and colour, of which one parity has every other. For free(). */
static double *free_spectrum(const struct eigen_case *test)
{
    const struct reference *lattice = &test->links.fat;
    double *spectrum = zeros(lattice->volume, sizeof(double[3]));
    for (int n = 0; n < 3 * lattice->volume; n++) {
        for (int mu = 0, rest = n / 3; mu < 4; rest /= lattice->lattice[mu++]) {
            const double turns = rest % lattice->lattice[mu] + (test->action.boundary[mu] < 0 ? 0.5 : 0);
            spectrum[n] += 4 * pow(sin(2 * M_PI * turns / lattice->lattice[mu]), 2);
        }
    }
    qsort(spectrum, (size_t)3 * lattice->volume, sizeof *spectrum, compare_numbers);
    for (int n = 0; n < 3 * lattice->volume / 2; n++)
        spectrum[n] = spectrum[(size_t)2 * n];
    return spectrum;
}

/* The lowest value has 48 vectors, or 24 at zero; on 2^4 sites it is the only one. */
static void degenerate_eigenvalues_are_all_found(void **state)
{
    (void)state;
    static const struct {
        int x, local_t, boundary, wanted;
    } cases[] = {{4, 4, -1, 56}, {4, 4, 1, 28}, {2, 2, -1, 12}};
    for (int n = 0; n < COUNT_OF(cases); n++) {
        struct eigen_case test;
        set_case("case %d", n);
        open_case(&test, shared_along_t(cases[n].x, cases[n].x, 2, cases[n].local_t), UNIT_LINKS, 0.1);
        test.action.boundary[3] = cases[n].boundary;
        rig_set_staggered_links(&test.rig, &test.links, &test.action);
        find(&test, plan_for(cases[n].wanted, DOUBLE));
        double *spectrum = free_spectrum(&test);
        assert_lowest_pairs(&test, spectrum);
        free(spectrum);
        close_case(&test);
    }
}

/* Of the plain operator's matrix on one parity, for free(). */
static double *dense_spectrum(struct eigen_case *test, int parity)
{
    const struct reference *lattice = &test->links.fat;
    const int order = 3 * lattice->volume / 2;
    int *sites = zeros(lattice->volume, sizeof *sites), count = 0;
    for (int site = 0; site < lattice->volume; site++) {
        int sum = 0;
        for (int mu = 0, rest = site; mu < 4; rest /= lattice->lattice[mu++])
            sum += rest % lattice->lattice[mu];
        if (sum % 2 == parity)
            sites[count++] = site;
    }
    double complex *entries = zeros(order, order * sizeof *entries);
    for (int from = 0; from < count; from++) {
        spinor *units = zeros(lattice->volume, sizeof *units);
        for (int colour = 0; colour < 3; colour++)
            units[sites[from]].e[colour][colour] = 1;
        spinor *products = plain_square(test, units);
        for (int colour = 0; colour < 3; colour++)
            for (int row = 0; row < order; row++)
                entries[(3 * from + colour) * order + row] = products[sites[row / 3]].e[colour][row % 3];
        free(units), free(products);
    }
    double *spectrum = zeros(order, sizeof *spectrum);
    const struct lapack lapack = lapack_create(&test->rig.pool, &test->rig.domain.comm, order);
    assert_int_equal(diagonalise(&lapack, order, entries, spectrum), SUCCESS);
    free(sites), free(entries);
    return spectrum;
}

static void slow_eigenvalues_are_the_lowest_of_the_dense_matrix(void **state)
{
    (void)state;
    struct eigen_case test;
    open_case(&test, shared_along_t(4, 2, 2, world_size > 1 ? 2 : 6), RANDOM_LINKS, 0.3);
    struct eigenspace_plan plan = plan_for(16, DOUBLE);
    plan.parity = ODD;
    double *spectrum = dense_spectrum(&test, plan.parity);
    find(&test, plan);
    assert_lowest_pairs(&test, spectrum);

    /* Filters that have missed the low end, the wanted values, or the high end. */
    const double top = test.eigenspace.top;
    const struct filter wrong[] = {{spectrum[20], spectrum[24], top, 61},
                                   filter_for(spectrum[0], spectrum[6], top),
                                   filter_for(spectrum[0], spectrum[40], 0.85 * top)};
    for (int n = 0; n < COUNT_OF(wrong); n++) {
        set_case("filter %d", n);
        eigenspace_forget(&test.eigenspace);
        eigenspace_take_search(&test.eigenspace);
        test.eigenspace.search->lanczos.state.filter = wrong[n];
        lanczos_begin(&test.eigenspace.search->lanczos);
        eigenspace_find(&test.eigenspace, test.rig.fermion, (struct search_watch){0});
        assert_string_equal(test.rig.status.message, "");
        assert_lowest_pairs(&test, spectrum);
    }
    free(spectrum);
    close_case(&test);
}

/* ---- Files ---- */

/* At every fourth turn once the search has begun, on one rank. */
struct canceller {
    const struct eigenspace *eigenspace;
    int turns;
};

static int cancel_now_and_then(void *user)
{
    struct canceller *canceller = user;
    const bool has_begun = canceller->eigenspace->search->lanczos.state.filter.degree;
    return world_rank == world_size - 1 && has_begun && ++canceller->turns % 4 == 0;
}

static void assert_refused(struct rig *rig, int code, const char *reason)
{
    assert_int_equal(code, BAD_INPUT);
    assert_contains(rig->status.message, reason);
    status_clear(&rig->status);
}

static void slow_a_cancelled_search_for_eigenvectors_goes_on_from_its_file(void **state)
{
    (void)state;
    char path[64];
    struct eigen_case test;
    struct eigenspace *eigenspace = &test.eigenspace, whole;
    const struct eigenspace_plan plan = plan_for(8, DOUBLE);
    open_case(&test, shared_along_t(4, 4, 2, 4), RANDOM_LINKS, 0.1);
    snprintf(path, sizeof path, "eigenspace-%d.h5", (int)getpid());
    comm_broadcast(&test.rig.domain.comm, path, sizeof path);
    const struct fermion *fermion = test.rig.fermion;
    eigenspace_create(&whole, fermion, &plan);
    eigenspace_create(eigenspace, fermion, &plan);
    assert_int_equal(eigenspace_find(&whole, fermion, (struct search_watch){0}), SUCCESS);

    int stops = 0;
    const struct search_watch watch = {cancel_now_and_then, &(struct canceller){.eigenspace = eigenspace}};
    for (; eigenspace_find(eigenspace, fermion, watch); stops++) {
        assert_int_equal(test.rig.status.code, CANCELLED);
        status_clear(&test.rig.status);
        assert_int_equal(eigenspace_file_write(eigenspace, &(struct field_file){.path = path}), SUCCESS);
        eigenspace_forget(eigenspace);
        eigenspace_file_read(eigenspace, fermion, path);
        assert_string_equal(test.rig.status.message, "");
        assert_false(eigenspace->is_complete);
    }
    assert_true(stops >= 2);
    assert_memory_equal(eigenspace->values, whole.values, sizeof(double[8]));

    assert_int_equal(eigenspace_file_write(eigenspace, &(struct field_file){.path = path}), SUCCESS);
    eigenspace_forget(eigenspace);
    assert_int_equal(eigenspace_file_read(eigenspace, fermion, path), SUCCESS);
    assert_lowest_pairs(&test, whole.values);

    test.links.fat.links[5].e[1][2] += 1e-6;
    rig_set_staggered_links(&test.rig, &test.links, &test.action);
    assert_refused(&test.rig, eigenspace_check_operator(eigenspace, test.rig.fermion), "other links");
    eigenspace_release(eigenspace);
    eigenspace_create(eigenspace, test.rig.fermion, &plan);
    assert_refused(&test.rig, eigenspace_file_read(eigenspace, test.rig.fermion, path), "other links");
    eigenspace->signature = whole.signature;
    assert_refused(&test.rig, eigenspace_file_read(eigenspace, test.rig.fermion, path), "has the residual");
    if (world_rank == 0)
        unlink(path);
    eigenspace_release(&whole);
    close_case(&test);
}

/* ---- Deflation ---- */

/* Solves for noise, and returns the iterations of the first column. Its solution is for free(). */
static int iterations_of(struct eigen_case *test, struct solver_options options, double complex **solution)
{
    enum { COLUMNS = 2 };
    struct rig *rig = &test->rig;
    const bool is_shifted = options.equations == SHIFTED_EQUATIONS;
    const struct columns sources = first_columns(is_shifted ? 1 : COLUMNS);
    struct field b = field_create(&rig->pool, rig->fermion->space, DOUBLE, sources.count);
    struct field x = field_like(&rig->pool, &b, COLUMNS);
    struct solver solver;
    field_noise(&b, &sources);
    options.method = WANTS_CG;
    options.tolerance = 1e-11;
    options.max_iterations = 10000;
    options.max_columns = COLUMNS;
    solver_create(&solver, rig->fermion, &options);
    assert_string_equal(rig->status.message, "");
    solver_pose(&solver, &x, &b)->shift[1] = is_shifted ? 0.01 : 0;
    solver_solve(&solver, COLUMNS);
    assert_string_equal(rig->status.message, "");
    const int iterations = solver.problem.result[0].iterations;
    solver_destroy(&solver);
    *solution = local_numbers(&x, 1);
    return iterations;
}

static void assert_deflation_gains(struct eigen_case *test, struct solver_options options, double gain)
{
    double complex *plain, *deflated;
    const int numbers = test->rig.domain.geometry.volume * test->rig.fermion->space.record;
    const int without = iterations_of(test, options, &plain);
    options.eigenspace = &test->eigenspace;
    const int with = iterations_of(test, options, &deflated);
    for (int n = 0; n < numbers; n++)
        deflated[n] -= plain[n];
    assert_true(on_every_rank(cabs(local_product(deflated, deflated, numbers)) <
                              1e-16 * cabs(local_product(plain, plain, numbers))));
    assert_below(with * gain, without + 0.5);
    free(plain), free(deflated);
}

static void slow_deflation_serves_each_kind_of_equation_and_mass(void **state)
{
    (void)state;
    struct eigen_case test;
    struct solver solver;
    open_case(&test, shared_along_t(4, 4, 2, 4), RANDOM_LINKS, 0.01);
    const struct solver_options on_even_sites = {.form = ASYMMETRIC, .is_on_even_sites = true};
    for (enum precision kept = DOUBLE; kept <= SINGLE; kept++) {
        find(&test, plan_for(24 * world_size, kept));
        for (enum equation_kind kind = PLAIN_EQUATIONS; kind <= SHIFTED_EQUATIONS; kind++) {
            struct solver_options options =
                kind == PLAIN_EQUATIONS ? (struct solver_options){0} : on_even_sites;
            options.equations = kind;
            options.precision = (enum precision)((kind + kept + 2) % PRECISIONS);
            set_case("equations %d, vectors in %s precision", kind, precision_name(kept));
            assert_deflation_gains(&test, options, 2);
        }
    }

    const struct solver_options on_odd_sites = {
        .equations = NORMAL_EQUATIONS, .form = ASYMMETRIC, .max_columns = 1, .eigenspace = &test.eigenspace};
    assert_refused(&test.rig, solver_create(&solver, test.rig.fermion, &on_odd_sites),
                   "needs one on the odd");
    solver_destroy(&solver);
    for (int n = 0; n < 2; n++) {
        test.rig.fermion = staggered_with_mass(&test.rig.pool, test.rig.fermion, n ? 3 : 0.05);
        assert_deflation_gains(&test, (struct solver_options){.precision = HALF}, n ? 1 : 2);
    }
    close_case(&test);
}

static void deflation_serves_wilson_quarks(void **state)
{
    (void)state;
    struct eigen_case test;
    struct solver solver;
    struct action action = clover_action(-1.6, 0.3);
    open_case(&test, shared_along_t(4, 2, 2, 2), RANDOM_LINKS, 0);
    rig_set_operator(&test.rig, &test.links.fat, &action);
    struct eigenspace_plan plan = plan_for(16 * world_size, DOUBLE);
    plan.parity = ODD;
    find(&test, plan);
    assert_orthonormal(&test);
    assert_deflation_gains(&test, (struct solver_options){.precision = HALF}, 1.25);

    struct solver_options options = {
        .equations = NORMAL_EQUATIONS, .form = ASYMMETRIC, .max_columns = 1, .eigenspace = &test.eigenspace};
    assert_refused(&test.rig, solver_create(&solver, test.rig.fermion, &options), "one of the asymmetric");
    solver_destroy(&solver);
    action.mass += 1e-6;
    options.form = SYMMETRIC;
    rig_set_operator(&test.rig, &test.links.fat, &action);
    assert_refused(&test.rig, solver_create(&solver, test.rig.fermion, &options), "another action, mass");
    solver_destroy(&solver);
    close_case(&test);
}

int run_eigen_tests(void)
{
    const struct CMUnitTest eigen[] = {
        cmocka_unit_test(degenerate_eigenvalues_are_all_found),
        cmocka_unit_test(slow_eigenvalues_are_the_lowest_of_the_dense_matrix),
        cmocka_unit_test(slow_a_cancelled_search_for_eigenvectors_goes_on_from_its_file),
        cmocka_unit_test(slow_deflation_serves_each_kind_of_equation_and_mass),
        cmocka_unit_test(deflation_serves_wilson_quarks),
    };
    return cmocka_run_group_tests(eigen, NULL, NULL);
}

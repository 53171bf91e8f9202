/* The pieces of noise and their bilinears, against plain references on the whole lattice. */
#include "lib/base/noise.h"
#include "physics/noise/estimator.h"
#include "tests/unit/rig.h"

#include <stdlib.h>

enum { COLUMNS = 8 };

static double complex wave_at(const struct reference *u, const int p[3], int site)
{
    int x[4];
    box_coordinates(u->lattice, site, x);
    double turns = 0;
    for (int mu = 0; mu < 3; mu++)
        turns += (double)p[mu] * x[mu] / u->lattice[mu];
    return cexp(2 * M_PI * I * turns);
}

static int slice_of(const struct reference *u, int site)
{
    return site / (u->volume / u->lattice[3]);
}

/* Hit 5, in the column that has this spin and parity, and the momentum p. For free(). */
static spinor *plain_piece(const struct reference *u, const struct estimate_plan *plan, int spin, int parity,
                           const int p[3])
{
    spinor *v = zeros(u->volume, sizeof *v);
    for (int site = 0; site < u->volume; site++) {
        int x[4];
        box_coordinates(u->lattice, site, x);
        if (x[3] < plan->first_slice || x[3] > plan->last_slice ||
            (parity != UNDILUTED && parity_of(x) != parity))
            continue;
        uint32_t words[4];
        philox(words, (uint32_t[]){0, 5, site, 0}, (uint32_t[]){(uint32_t)plan->seed, 0});
        for (int colour = 0; colour < 3; colour++) {
            const int entry = plan->kind == LOOPS ? 3 * spin + colour : colour;
            const double complex root =
                (double complex[]){1, -1, I, -I}[(words[0] >> 2 * entry) % plan->roots];
            v[site].e[spin][colour] = root / wave_at(u, p, site);
        }
    }
    return v;
}

typedef struct {
    double complex e[4][4];
} spins;

static spins gamma_product(int n)
{
    spins product = {{{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}}};
    for (int mu = 0; mu < 4; mu++) {
        spins next = {0};
        for (int a = 0; a < 4; a++)
            for (int b = 0; b < 4; b++)
                for (int c = 0; c < 4; c++)
                    next.e[a][c] += product.e[a][b] * gamma_matrix[mu][b][c];
        if (n >> mu & 1)
            product = next;
    }
    return product;
}

/* The sum over a slice of exp(+i p x) left^+ Gamma(n) right, with a gamma5 after left^+ if asked. */
static double complex plain_bilinear(const struct reference *u, const spinor *left, const spinor *right,
                                     int n, bool has_gamma5, const int p[3], int slice)
{
    const spins gamma = gamma_product(n);
    const int sites = u->volume / u->lattice[3];
    double complex sum = 0;
    for (int site = slice * sites; slice_of(u, site) == slice; site++) {
        double complex density = 0;
        for (int a = 0; a < 4; a++)
            for (int b = 0; b < 4; b++)
                for (int colour = 0; colour < 3; colour++)
                    density += (has_gamma5 && a >= 2 ? -1 : 1) * conj(left[site].e[a][colour]) *
                               gamma.e[a][b] * right[site].e[b][colour];
        sum += wave_at(u, p, site) * density;
    }
    return sum;
}

/* A meson's first four columns are its antiquark, and the others its quark. */
static double complex plain_estimate(const struct reference *u, const struct estimate_plan *plan,
                                     spinor *const *sources, spinor *const *solutions, int n, int t)
{
    const int *p = plan->momenta.listed, slice = (plan->first_slice + t) % plan->slices;
    const spins gamma = gamma_product(n);
    double complex sum = 0;
    for (int c = 0; plan->kind == LOOPS && c < COLUMNS; c++)
        sum += plain_bilinear(u, sources[c], solutions[c], n, false, p, t);
    for (int a = 0; plan->kind == ONE_END_MESONS && a < 4; a++)
        for (int b = 0; b < 4; b++)
            if (gamma.e[a][b] != 0)
                sum += gamma.e[a][b] * (b < 2 ? 1 : -1) * plan->slices / u->volume *
                       plain_bilinear(u, solutions[b], solutions[4 + a], n, true, p, slice);
    return sum;
}

/* In two batches, which cut a meson's spins apart. */
static void check_estimator(struct rig *rig, const struct reference *u, const struct estimate_plan *plan,
                            spinor *const *pieces, spinor *const *solutions)
{
    struct estimator estimator;
    struct field sources = rig_field(rig, DOUBLE, COLUMNS), solved = rig_field(rig, DOUBLE, COLUMNS);
    estimator_create(&estimator, &rig->pool, plan, &rig->layout, &rig->domain);
    estimator_make_sources(&estimator, &sources, 0, COLUMNS);
    for (int c = 0; c < COLUMNS; c++) {
        spinor *found = rig_get(rig, &sources, c);
        assert_below(distance(u, found, 1, pieces[c]), 1e-14);
        free(found);
    }
    rig_put(rig, &solved, (const spinor *const *)solutions);
    const struct field later_sources = field_from_column(&sources, 3),
                       later_solved = field_from_column(&solved, 3);
    estimator_add_solutions(&estimator, &sources, &solved, 0, 3);
    estimator_add_solutions(&estimator, &later_sources, &later_solved, 3, COLUMNS - 3);
    for (int n = 0; n < MESONS; n++) {
        const int t = n % plan->slices;
        const dcomplex found = estimator.values[n * plan->slices + t];
        assert_below(cabs(found.re + I * found.im - plain_estimate(u, plan, pieces, solutions, n, t)), 1e-12);
    }
}

static void loops_and_one_end_mesons_are_the_plain_sums_over_their_pieces(void **state)
{
    (void)state;
    const struct grid_request split = some_split((int[]){4, 4, 4, 4 * world_size});
    const int slices = split.lattice[3], at_rest[3] = {0};
    struct reference u = reference_create(split.lattice, UNIT_LINKS, 0);
    for (enum estimate_kind kind = LOOPS; kind <= ONE_END_MESONS; kind++) {
        const bool is_loop = kind == LOOPS;
        const struct estimate_plan plan = {
            .kind = kind,
            .seed = 77,
            .roots = is_loop ? 4 : 2,
            .dilution = {.by_spin = true, .by_parity = is_loop, .spacing = {1, 1, 1, 1}},
            .momenta = {.count = 1, .listed = {1, 0, -1}},
            .first_slice = is_loop ? 0 : slices - 1,
            .last_slice = slices - 1,
            .slices = slices,
            .first_hit = 5,
            .hits = 1};
        spinor *pieces[COLUMNS], *solutions[COLUMNS];
        assert_int_equal(columns_per_hit(&plan), COLUMNS);
        for (int c = 0; c < COLUMNS; c++) {
            pieces[c] = plain_piece(&u, &plan, c % 4, is_loop ? c / 4 : UNDILUTED,
                                    is_loop || c < 4 ? at_rest : plan.momenta.listed);
            solutions[c] = random_spinors(&u, 300 + c);
        }
        FOR_EACH_TARGET(target)
        {
            struct rig rig;
            assert_true(rig_open(&rig, target, &split));
            check_estimator(&rig, &u, &plan, pieces, solutions);
            rig_close(&rig);
        }
        for (int c = 0; c < COLUMNS; c++)
            free(pieces[c]), free(solutions[c]);
    }
    free(u.links);
}

int run_noise_tests(void)
{
    const struct CMUnitTest noise[] = {
        cmocka_unit_test(loops_and_one_end_mesons_are_the_plain_sums_over_their_pieces),
    };
    return cmocka_run_group_tests(noise, NULL, NULL);
}

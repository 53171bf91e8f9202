/* Properties of the operator that hold whatever the reference says. */
#include "dslash/schur.h"
#include "lib/fields/algebra.h"
#include "tests/unit/rig.h"

#include <stdlib.h>

static double complex inner(const struct reference *reference, const spinor *a, const spinor *b)
{
    double complex sum = 0;
    for (int n = 0; n < reference->volume * SPINOR; n++)
        sum += conj(((const double complex *)a)[n]) * ((const double complex *)b)[n];
    return sum;
}

/* The rotation at a site is its first link in `g`. */
static spinor *rotated(const struct reference *g, const spinor *in)
{
    spinor *out = zeros(g->volume, sizeof *out);
    for (int site = 0; site < g->volume; site++)
        for (int n = 0; n < 36; n++)
            out[site].e[n / 9][n / 3 % 3] +=
                g->links[4 * site].e[n / 3 % 3][n % 3] * in[site].e[n / 9][n % 3];
    return out;
}

static void gauge_covariance(void **state)
{
    (void)state;
    const int lattice[4] = {4, 6, 4, 8 * world_size};
    const struct grid_request split = some_split(lattice);
    const struct action action = twisted_action();
    struct reference u = reference_create(lattice, RANDOM_LINKS, 3),
                     g = reference_create(lattice, RANDOM_LINKS, 4);
    struct reference transformed = reference_create(lattice, UNIT_LINKS, 0);
    for (int n = 0; n < 4 * u.volume; n++)
        transformed.links[n] =
            times(times(g.links[n - n % 4], u.links[n]), dagger(g.links[4 * shifted(&u, n / 4, n % 4, 1)]));
    spinor *in = random_spinors(&u, 5), *rotated_in = rotated(&g, in);
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        assert_true(rig_open(&rig, target, &split));
        rig_set_operator(&rig, &u, &action);
        spinor *out = rig_apply(&rig, rig.fermion, in, false), *wanted = rotated(&g, out);
        rig_set_operator(&rig, &transformed, &action);
        spinor *found = rig_apply(&rig, rig.fermion, rotated_in, false);
        assert_below(distance(&u, found, 1, wanted), 1e-14);
        assert_below(0.5, distance(&u, found, 1, out));
        free(out), free(wanted), free(found);
        rig_close(&rig);
    }
    free(u.links), free(g.links), free(transformed.links), free(in), free(rotated_in);
}

static void gamma5_hermiticity(void **state)
{
    (void)state;
    const int lattice[4] = {4, 6, 4, 8 * world_size};
    const struct grid_request split = some_split(lattice);
    struct action action = twisted_action();
    action.twist = 0;
    struct reference u = reference_create(lattice, RANDOM_LINKS, 6);
    spinor *a = random_spinors(&u, 7), *b = random_spinors(&u, 8), *a5 = gamma5_times(&u, a),
           *b5 = gamma5_times(&u, b);
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        assert_true(rig_open(&rig, target, &split));
        rig_set_operator(&rig, &u, &action);
        spinor *ma = rig_apply(&rig, rig.fermion, a, false), *mb = rig_apply(&rig, rig.fermion, b, false);
        assert_below(cabs(inner(&u, a5, mb) / inner(&u, ma, b5) - 1), 1e-12);
        assert_below(1e-3, cabs(inner(&u, a, mb) / inner(&u, ma, b) - 1));
        free(ma), free(mb);
        rig_close(&rig);
    }
    free(u.links), free(a), free(b), free(a5), free(b5);
}

/* On unit links, M e^{ipx} v = (m + sum_mu c_mu (1 - cos q_mu + i gamma_mu sin q_mu)) e^{ipx} v, with q = p +
 * phase. */
static void free_plane_waves(void **state)
{
    (void)state;
    const int lattice[4] = {4, 6, 4, 8 * world_size}, mode[4] = {1, 2, 3, 1};
    const struct grid_request split = some_split(lattice);
    struct action action = twisted_action();
    action.twist = 0;
    struct reference u = reference_create(lattice, UNIT_LINKS, 0);
    spinor *in = random_spinors(&u, 9), *wanted = zeros(u.volume, sizeof *wanted), v = in[0], mv = {0};
    double p[4];
    for (int mu = 0; mu < 4; mu++) {
        p[mu] = M_PI * (2 * mode[mu] + (action.boundary[mu] < 0)) / lattice[mu];
        const double q = p[mu] + action.phase[mu];
        for (int n = 0; n < 48; n++) {
            const int s = n / 12, r = n / 3 % 4;
            const double complex entry =
                action.hopping[mu] * ((s == r) * (1 - cos(q)) + I * gamma_matrix[mu][s][r] * sin(q));
            mv.e[s][n % 3] += (entry + (s == r) * action.mass / 4) * v.e[r][n % 3];
        }
    }
    for (int site = 0; site < u.volume; site++) {
        int x[4];
        box_coordinates(lattice, site, x);
        const double complex wave = cexp(I * (p[0] * x[0] + p[1] * x[1] + p[2] * x[2] + p[3] * x[3]));
        for (int i = 0; i < SPINOR; i++) {
            in[site].e[i / 3][i % 3] = wave * v.e[i / 3][i % 3];
            wanted[site].e[i / 3][i % 3] = wave * mv.e[i / 3][i % 3];
        }
    }
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        assert_true(rig_open(&rig, target, &split));
        rig_set_operator(&rig, &u, &action);
        spinor *out = rig_apply(&rig, rig.fermion, in, false);
        assert_below(distance(&u, out, 1, wanted), 1e-14);
        free(out);
        rig_close(&rig);
    }
    free(u.links), free(in), free(wanted);
}

/* b^+ (S a) = conj(a^+ (S^+ b)), with the sums that the hop itself returns. */
static void both_even_odd_forms_have_their_adjoints(void **state)
{
    (void)state;
    const int lattice[4] = {4, 4, 4, 4 * world_size};
    const struct grid_request split = some_split(lattice);
    const struct action action = twisted_action();
    const struct columns one = first_columns(1);
    struct reference u = reference_create(lattice, RANDOM_LINKS, 10);
    const spinor *plain_a = random_spinors(&u, 11), *plain_b = random_spinors(&u, 12);
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        assert_true(rig_open(&rig, target, &split));
        rig_set_operator(&rig, &u, &action);
        struct field a = rig_field(&rig, DOUBLE, 1), b = rig_field(&rig, DOUBLE, 1),
                     out = rig_field(&rig, DOUBLE, 1);
        rig_put(&rig, &a, &plain_a);
        rig_put(&rig, &b, &plain_b);
        for (int form = 0; form < 4; form++) {
            struct schur *schur = schur_of(&rig.pool, rig.fermion, ASYMMETRIC + form / 2, form % 2, 1);
            struct sums sums[2];
            linear_apply(
                &schur->linear,
                &(struct product){.out = &out, .in = &a, .probe = &b, .sums = domain_begin_sum(&rig.domain)},
                &one);
            assert_int_equal(domain_sum(&rig.domain, &sums[0]), SUCCESS);
            linear_apply(&schur->linear,
                         &(struct product){.out = &out,
                                           .in = &b,
                                           .probe = &a,
                                           .adjoint = true,
                                           .sums = domain_begin_sum(&rig.domain)},
                         &one);
            assert_int_equal(domain_sum(&rig.domain, &sums[1]), SUCCESS);
            assert_below(
                cabs(complex_sum(&sums[0], 0, SUM_PROBE) / conj(complex_sum(&sums[1], 0, SUM_PROBE)) - 1),
                1e-12);
        }
        rig_close(&rig);
    }
    free(u.links), free((void *)plain_a), free((void *)plain_b);
}

/* At this mass the site term has eigenvalues of both signs. */
static void an_indefinite_site_term_is_inverted(void **state)
{
    (void)state;
    const int lattice[4] = {4, 4, 4, 4 * world_size};
    const struct grid_request split = some_split(lattice);
    const struct columns one = first_columns(1);
    struct reference u = reference_create(lattice, RANDOM_LINKS, 13);
    const spinor *plain = random_spinors(&u, 14);
    FOR_EACH_TARGET(target)
    {
        for (int twisted = 0; twisted < 2; twisted++) {
            struct rig rig;

            struct action action = clover_action(-4, 1.5);
            action.twist = 0.3 * twisted;
            assert_true(rig_open(&rig, target, &split));
            rig_set_operator(&rig, &u, &action);
            struct hopper *hopper = hopper_of(&rig.pool, rig.fermion, 1);
            struct field v = rig_field(&rig, DOUBLE, 1);
            rig_put(&rig, &v, &plain);
            for (int p = 0; p < 2; p++) {
                multiply_by_site_term(hopper, &v, p, &one);
                hop_apply(hopper, &(struct hop){.parity = p, .out = &v, .addend = &v, .term = INVERSE_ON_SUM},
                          &one);
            }
            spinor *out = rig_get(&rig, &v, 0);
            assert_below(distance(&u, out, 1, plain), 1e-11);
            free(out);
            rig_close(&rig);
        }
    }
    free(u.links), free((void *)plain);
}

int run_symmetry_tests(void)
{
    const struct CMUnitTest symmetries[] = {
        cmocka_unit_test(gauge_covariance),
        cmocka_unit_test(gamma5_hermiticity),
        cmocka_unit_test(free_plane_waves),
        cmocka_unit_test(an_indefinite_site_term_is_inverted),
        cmocka_unit_test(both_even_odd_forms_have_their_adjoints),
    };
    return cmocka_run_group_tests(symmetries, NULL, NULL);
}

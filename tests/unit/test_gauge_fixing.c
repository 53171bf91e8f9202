/* Gauge fixing, against a plain sweep. */
#include "physics/gauge/fixing.h"
#include "tests/unit/plain_links.h"

#include <stdlib.h>

static matrix fixed_links_from(const struct reference *field, int x, int free_direction)
{
    matrix sum = zero;
    for (int mu = 0; mu < 4; mu++)
        for (int step = -1; step <= 1 && mu != free_direction; step += 2)
            sum = mix(1, sum, 1,
                      step > 0 ? field->links[4 * x + mu]
                               : dagger(field->links[4 * shifted(field, x, mu, -1) + mu]));
    return sum;
}

static double plain_theta(const struct reference *field, int free_direction)
{
    double sum = 0;
    for (int x = 0; x < field->volume; x++)
        sum += pow(size_of(traceless_anti_hermitian(fixed_links_from(field, x, free_direction))), 2);
    return sum / (3 * field->volume);
}

/* The product of the best rotations of the three subgroups in turn, each with its angle times the factor. */
static matrix best_rotations(matrix links, double factor)
{
    static const int subgroups[3][2] = {{0, 1}, {1, 2}, {0, 2}};
    matrix product = one;
    for (int n = 0; n < 3; n++) {
        const int i = subgroups[n][0], j = subgroups[n][1];
        const matrix v = dagger(times(product, links));
        const double complex a = v.e[i][i] + conj(v.e[j][j]), b = v.e[i][j] - conj(v.e[j][i]);
        const double axis = hypot(cimag(a), cabs(b)), angle = factor * atan2(axis, creal(a));
        matrix r = one;
        r.e[i][i] = cos(angle) + I * sin(angle) * cimag(a) / axis;
        r.e[i][j] = sin(angle) * b / axis;
        r.e[j][i] = -conj(r.e[i][j]);
        r.e[j][j] = conj(r.e[i][i]);
        product = times(r, product);
    }
    return product;
}

/* Gram-Schmidt on the first two columns; the third completes SU(3). */
static matrix reunitarised(matrix m)
{
    for (int j = 0; j < 2; j++) {
        const double complex overlap = j ? times(dagger(m), m).e[0][1] : 0;
        for (int i = 0; i < 3; i++)
            m.e[i][j] -= overlap * m.e[i][0];
        const double norm = sqrt(creal(times(dagger(m), m).e[j][j]));
        for (int i = 0; i < 3; i++)
            m.e[i][j] /= norm;
    }
    for (int i = 0; i < 3; i++)
        m.e[i][2] =
            conj(m.e[(i + 1) % 3][0] * m.e[(i + 2) % 3][1] - m.e[(i + 2) % 3][0] * m.e[(i + 1) % 3][1]);
    return m;
}

/* In the first sweep. */
static matrix rotation_of(matrix links, const struct gauge_fixing *fixing)
{
    const double factor = fixing->over_relaxation;
    if (fixing->scheme == CHROMA_SCHEME)
        return best_rotations(links, factor);
    const matrix first = best_rotations(links, 1), second = best_rotations(times(first, links), 1);
    return reunitarised(mix(1 - factor, one, factor, times(second, first)));
}

static struct reference swept_once(const struct reference *original, const struct gauge_fixing *fixing)
{
    struct reference field = copy_of(original);
    for (int parity = EVEN; parity <= ODD; parity++) {
        for (int site = 0; site < field.volume; site++) {
            int x[4];
            box_coordinates(field.lattice, site, x);
            if (parity_of(x) == parity)
                transform_site(&field, site,
                               rotation_of(fixed_links_from(&field, site, fixing->free_direction), fixing));
        }
    }
    return field;
}

struct sweep_case {
    struct gauge_fixing fixing;
    struct reference wanted;
    double theta;
};

static void check_sweep(struct rig *rig, const void *argument)
{
    const struct sweep_case *c = argument;
    struct gauge fixed = gauge_create(&rig->pool, &rig->layout);
    struct fixing_outcome outcome;
    assert_int_equal(fix_gauge(&fixed, &outcome, &rig->gauge, &c->fixing, NULL, &rig->domain), SUCCESS);
    assert_int_equal(outcome.sweeps, 1);
    assert_below(largest_error(rig, &fixed, &c->wanted), 1e-9);
    assert_below(fabs(outcome.theta - c->theta), 1e-11);
}

/* Random links need rotations by all angles. The tolerances are such that one sweep is needed, and enough. */
static void a_gauge_fixing_sweep_is_the_references(void **state)
{
    (void)state;
    static const struct gauge_fixing fixings[] = {
        {.free_direction = 1, .over_relaxation = 1.7, .scheme = CHROMA_SCHEME, .max_sweeps = 1},
        {.free_direction = LANDAU_GAUGE, .over_relaxation = 1.3, .scheme = THETA_SCHEME, .max_sweeps = 1}};
    struct reference field = field_of(4, 4, RANDOM_LINKS);
    for (int n = 0; n < COUNT_OF(fixings); n++) {
        struct sweep_case c = {.fixing = fixings[n], .wanted = swept_once(&field, &fixings[n])};
        c.theta = plain_theta(&c.wanted, c.fixing.free_direction);
        c.fixing.tolerance = c.fixing.scheme == THETA_SCHEME ? 1.001 * c.theta : 1e9;
        check_everywhere(check_sweep, &field, &c);
        free(c.wanted.links);
    }
    free(field.links);
}

static void fixed_links_meet_the_gauge_condition_or_fail(void **state)
{
    (void)state;
    struct reference smooth = field_of(4, 4, SMOOTH_LINKS), field = randomly_transformed(&smooth);
    struct rig rig;
    open_one_rig(&rig, &field);
    struct gauge fixed = gauge_create(&rig.pool, &rig.layout);
    struct gauge_fixing fixing = {
        .over_relaxation = GROWING_OVER_RELAXATION, .tolerance = 1e-20, .max_sweeps = 1000};
    struct fixing_outcome outcome;
    for (int free_direction = 3; free_direction <= LANDAU_GAUGE; free_direction++) {
        fixing.free_direction = free_direction;
        assert_int_equal(fix_gauge(&fixed, &outcome, &rig.gauge, &fixing, NULL, &rig.domain), SUCCESS);
        struct reference found = gathered(&rig, &fixed, &field);
        assert_below(outcome.theta, fixing.tolerance);
        assert_below(fabs(plain_theta(&found, fixing.free_direction) / outcome.theta - 1), 1e-4);
        assert_below(cabs(trace(rectangle(&found, 5, 0, 2, 3, 1)) - trace(rectangle(&field, 5, 0, 2, 3, 1))),
                     1e-13);
        free(found.links);
    }
    fixing.max_sweeps = 3;
    assert_int_equal(fix_gauge(&fixed, &outcome, &rig.gauge, &fixing, NULL, &rig.domain), NOT_CONVERGED);
    status_clear(&rig.status);
    rig_close(&rig);
    free(smooth.links), free(field.links);
}

int run_fixing_tests(void)
{
    const struct CMUnitTest fixing[] = {
        cmocka_unit_test(a_gauge_fixing_sweep_is_the_references),
        cmocka_unit_test(fixed_links_meet_the_gauge_condition_or_fail),
    };
    return cmocka_run_group_tests(fixing, NULL, NULL);
}

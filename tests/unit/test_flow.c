/* The gradient flow and clovers, against plain references that share no code with the kernels. */
#include "physics/gauge/clovers.h"
#include "physics/gauge/flow.h"
#include "physics/gauge/flow_history.h"
#include "physics/gauge/link_smearing.h"
#include "tests/unit/plain_links.h"

#include <stdlib.h>

/* ---- The references ---- */

/* The mean of four loops that turn the same way. */
static matrix clover(const struct reference *field, int x, int mu, int a, int nu, int b)
{
    return mix(0.25, mix(1, rectangle(field, x, mu, a, nu, b), 1, rectangle(field, x, nu, b, mu, -a)), 0.25,
               mix(1, rectangle(field, x, mu, -a, nu, -b), 1, rectangle(field, x, nu, -b, mu, a)));
}

/* weight[a][b] is that of the loops of a + 1 by b + 1. */
static double plain_charge(const struct reference *field, const double weight[3][3])
{
    static const int planes[3][2][2] = {{{0, 1}, {2, 3}}, {{0, 2}, {3, 1}}, {{0, 3}, {1, 2}}};
    double sum = 0;
    for (int x = 0; x < field->volume; x++) {
        for (int term = 0; term < 3; term++) {
            matrix f[2] = {zero, zero};
            for (int n = 0; n < 2; n++)
                FOR_EACH_ENTRY(a, b)
                    if (weight[a][b] != 0)
                        f[n] = mix(1, f[n], weight[a][b],
                                   clover(field, x, planes[term][n][0], a + 1, planes[term][n][1], b + 1));
            sum -= creal(trace(times(traceless_anti_hermitian(f[0]), traceless_anti_hermitian(f[1]))));
        }
    }
    return sum / (4 * M_PI * M_PI);
}

static struct clover_averages plain_averages(const struct reference *field, bool keeps_trace)
{
    struct clover_averages averages = {.charge = plain_charge(field, (const double[3][3]){{1}})};
    for (int x = 0; x < field->volume; x++) {
        for (int nu = 1; nu < 4; nu++) {
            for (int mu = 0; mu < nu; mu++) {
                const matrix q = clover(field, x, mu, 1, nu, 1);
                const matrix f = keeps_trace ? mix(0.5, q, -0.5, dagger(q)) : traceless_anti_hermitian(q);
                averages.plane[mu][nu] -= creal(trace(times(f, f))) / field->volume;
                averages.clover_energy -= creal(trace(times(f, f))) / field->volume;
                averages.plaquette_energy +=
                    2 * (3 - creal(trace(rectangle(field, x, mu, 1, nu, 1)))) / field->volume;
            }
        }
    }
    return averages;
}

/* The step times Z for each link, for free(). */
static matrix *forces(const struct reference *field, const struct flow *flow)
{
    matrix *z = zeros(field->volume, sizeof(matrix[4]));
    for (int x = 0; x < field->volume; x++)
        for (int mu = 0; mu < 4; mu++)
            for (int nu = 0; nu < 4; nu++)
                for (int side = -1; side <= 1 && nu != mu && flow->directions >> nu & 1; side += 2)
                    z[4 * x + mu] = mix(1, z[4 * x + mu], flow->step,
                                        traceless_anti_hermitian(rectangle(field, x, nu, side, mu, 1)));
    return z;
}

/* One step, as the paper writes it. */
static struct reference flowed_once(const struct reference *original, const struct flow *flow)
{
    static const double weights[3][3] = {{1.0 / 4}, {-17.0 / 36, 8.0 / 9}, {17.0 / 36, -8.0 / 9, 3.0 / 4}};
    struct reference field = copy_of(original);
    matrix *z[3];
    for (int stage = 0; stage < 3; stage++) {
        z[stage] = forces(&field, flow);
        for (int link = 0; link < 4 * field.volume; link++) {
            matrix exponent = zero;
            for (int n = 0; n <= stage; n++)
                exponent = mix(1, exponent, weights[stage][n], z[n][link]);
            if (flow->directions >> link % 4 & 1 || (flow->moves_others && stage > 0))
                field.links[link] = times(taylor_exp(exponent), field.links[link]);
        }
    }
    free(z[0]), free(z[1]), free(z[2]);
    return field;
}

/* ---- The tests ---- */

struct flow_case {
    struct flow flow;
    struct reference wanted;
};

static void check_flow(struct rig *rig, const void *argument)
{
    const struct flow_case *c = argument;
    struct gauge flowed = gauge_create(&rig->pool, &rig->layout);
    assert_int_equal(flow_links(&flowed, &rig->gauge, &c->flow, NULL, &rig->domain), SUCCESS);
    assert_below(largest_error(rig, &flowed, &c->wanted), 1e-13);
}

static void a_flow_step_is_the_references(void **state)
{
    (void)state;
    struct reference field = field_of(4, 4, OPEN_LINKS);
    struct flow_case c = {.flow = {.steps = 1, .step = 0.1, .directions = ALL_DIRECTIONS}};
    c.wanted = flowed_once(&field, &c.flow);
    check_everywhere(check_flow, &field, &c);
    free(c.wanted.links);

    struct rig rig;
    open_one_rig(&rig, &field);
    c.flow.directions = SPACE_DIRECTIONS;
    for (int moves_others = 0; moves_others < 2; moves_others++) {
        c.flow.moves_others = moves_others;
        c.wanted = flowed_once(&field, &c.flow);
        check_flow(&rig, &c);
        free(c.wanted.links);
    }
    rig_close(&rig);
    free(field.links);
}

static void halving_the_flow_step_divides_its_error_by_eight(void **state)
{
    (void)state;
    struct reference field = field_of(4, 4, SMOOTH_LINKS), coarser = {0};
    struct rig rig;
    double difference[3] = {0};
    open_one_rig(&rig, &field);
    struct gauge flowed = gauge_create(&rig.pool, &rig.layout);
    for (int halvings = 0; halvings < 3; halvings++) {
        const int steps = 3 << halvings;
        const struct flow flow = {.steps = steps, .step = 0.03 / steps, .directions = ALL_DIRECTIONS};
        assert_int_equal(flow_links(&flowed, &rig.gauge, &flow, NULL, &rig.domain), SUCCESS);
        if (coarser.links)
            difference[halvings] = largest_error(&rig, &flowed, &coarser);
        free(coarser.links);
        coarser = gathered(&rig, &flowed, &field);
    }
    assert_below(fabs(difference[1] / difference[2] - 8), 0.8);
    rig_close(&rig);
    free(field.links), free(coarser.links);
}

/* The fastest mode is a chequerboard. This one, of a small Abelian field along x, is partly a gauge mode. */
static void the_longest_flow_step_is_at_the_edge_of_stability(void **state)
{
    (void)state;
    struct reference field = field_of(4, 4, UNIT_LINKS);
    for (int site = 0; site < field.volume; site++) {
        int x[4];
        box_coordinates(field.lattice, site, x);
        matrix *link = &field.links[4 * site];
        link->e[0][0] = cexp(I * (parity_of(x) ? 1e-3 : -1e-3));
        link->e[1][1] = conj(link->e[0][0]);
    }
    struct rig rig;
    open_one_rig(&rig, &field);
    struct gauge flowed = gauge_create(&rig.pool, &rig.layout);
    struct clover_averages before, after;
    measure_clovers(&before, &rig.gauge, false, &rig.domain);
    for (int is_too_long = 0; is_too_long < 2; is_too_long++) {
        const struct flow flow = {
            .steps = 1, .step = LONGEST_FLOW_STEP + 0.001 * is_too_long, .directions = ALL_DIRECTIONS};
        flow_links(&flowed, &rig.gauge, &flow, NULL, &rig.domain);
        assert_int_equal(measure_clovers(&after, &flowed, false, &rig.domain), SUCCESS);
        assert_int_equal(after.plaquette_energy > before.plaquette_energy, is_too_long);
    }
    rig_close(&rig);
    free(field.links);
}

struct clover_case {
    struct clover_averages averages[2]; /* without the trace, and with it */
    double k5, improved_charge;
};

static void check_clovers(struct rig *rig, const void *argument)
{
    const struct clover_case *c = argument;
    for (int keeps_trace = 0; keeps_trace < 2; keeps_trace++) {
        const struct clover_averages *wanted = &c->averages[keeps_trace];
        struct clover_averages found;
        assert_int_equal(measure_clovers(&found, &rig->gauge, keeps_trace, &rig->domain), SUCCESS);
        for (int nu = 1; nu < 4; nu++)
            for (int mu = 0; mu < nu; mu++)
                assert_below(fabs(found.plane[mu][nu] - wanted->plane[mu][nu]), 1e-13);
        assert_below(fabs(found.clover_energy - wanted->clover_energy), 1e-12);
        assert_below(fabs(found.plaquette_energy - wanted->plaquette_energy), 1e-12);
        assert_below(fabs(found.charge - wanted->charge), 1e-13);
    }
    double charge;
    assert_int_equal(measure_improved_charge(&charge, &rig->gauge, c->k5, &rig->domain), SUCCESS);
    assert_below(fabs(charge - c->improved_charge), 1e-12);
}

/* The kernels get another gauge than the references. Loops of three are longer than a lane's sub-lattice. */
static void clovers_are_the_references_in_any_gauge(void **state)
{
    (void)state;
    const double k5 = 1.0 / 180;
    const double weights[3][3] = {{19.0 / 9 - 55 * k5, 32 * k5 - 16.0 / 45, 1.0 / 30 - 3 * k5},
                                  {32 * k5 - 16.0 / 45, 1.0 / 36 - 16 * k5, 0},
                                  {1.0 / 30 - 3 * k5, 0, k5}};
    struct reference field = field_of(4, 4, RANDOM_LINKS), transformed = randomly_transformed(&field);
    const struct clover_case c = {.averages = {plain_averages(&field, false), plain_averages(&field, true)},
                                  .k5 = k5,
                                  .improved_charge = plain_charge(&field, weights)};
    check_everywhere(check_clovers, &transformed, &c);
    free(field.links), free(transformed.links);
}

/* One unit of flux through the planes xy and zt, in the colour direction (1, -1, 0), has the charge 2. */
static void a_constant_flux_has_an_integer_charge(void **state)
{
    (void)state;
    struct reference field = field_of(8, 4, UNIT_LINKS);
    const int *extent = field.lattice;
    for (int site = 0; site < field.volume; site++) {
        int x[4];
        box_coordinates(extent, site, x);
        for (int mu = 0; mu < 4; mu += 2) {
            const int nu = mu + 1;
            const double flux = 2 * M_PI / (extent[mu] * extent[nu]);
            matrix *link = &field.links[4 * site];
            link[nu].e[0][0] = cexp(I * flux * x[mu]);
            link[mu].e[0][0] = x[mu] == extent[mu] - 1 ? cexp(-I * flux * extent[mu] * x[nu]) : 1;
            link[nu].e[1][1] = conj(link[nu].e[0][0]);
            link[mu].e[1][1] = conj(link[mu].e[0][0]);
        }
    }
    struct rig rig;
    double charge;
    open_one_rig(&rig, &field);
    assert_int_equal(measure_improved_charge(&charge, &rig.gauge, SQUARE_LOOPS_K5, &rig.domain), SUCCESS);
    assert_below(fabs(charge - 2), 0.03);
    rig_close(&rig);
    free(field.links);
}

/* For t^2 E = t^3 / 10, which a cubic holds exactly. */
static void the_flow_scales_are_where_the_curves_cross(void **state)
{
    (void)state;
    enum { TIMES = 12 };
    double time[TIMES], clover_energy[TIMES], plaquette_energy[TIMES];
    for (int n = 0; n < TIMES; n++) {
        time[n] = 0.135 * n;
        clover_energy[n] = time[n] / 10;
        plaquette_energy[n] = time[n] / 20;
    }
    struct flow_history history = {
        .count = TIMES,
        .curve = {
            [FLOW_TIME] = time, [CLOVER_ENERGY] = clover_energy, [PLAQUETTE_ENERGY] = plaquette_energy}};
    find_flow_scales(&history);
    assert_below(fabs(history.number[CLOVER_T0] - cbrt(3)), 1e-13);
    assert_below(fabs(history.number[CLOVER_W0] - 1), 1e-13);
    assert_true(isnan(history.number[PLAQUETTE_T0]));
    assert_below(fabs(history.number[PLAQUETTE_W0] - sqrt(cbrt(2))), 1e-13);
}

int run_flow_tests(void)
{
    const struct CMUnitTest flow[] = {
        cmocka_unit_test(a_flow_step_is_the_references),
        cmocka_unit_test(halving_the_flow_step_divides_its_error_by_eight),
        cmocka_unit_test(the_longest_flow_step_is_at_the_edge_of_stability),
        cmocka_unit_test(clovers_are_the_references_in_any_gauge),
        cmocka_unit_test(a_constant_flux_has_an_integer_charge),
        cmocka_unit_test(the_flow_scales_are_where_the_curves_cross),
    };
    return cmocka_run_group_tests(flow, NULL, NULL);
}

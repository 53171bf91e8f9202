/* Gauge fields on the device, against plain references that share no code with the kernels. */
#include "physics/gauge/link_smearing.h"
#include "physics/gauge/observables.h"
#include "tests/unit/plain_links.h"

#include <stdlib.h>

/* ---- The references ---- */

/* Cabibbo and Marinari's sweeps from u toward the largest Re tr(u blend^+). */
static matrix projected(matrix u, matrix blend, int sweeps)
{
    for (int sweep = 0; sweep < sweeps; sweep++) {
        for (int i = 0; i < 3; i++) {
            const int j = (i + 1) % 3;
            const matrix w = times(blend, dagger(u));
            const double complex a = w.e[i][i] + conj(w.e[j][j]), b = w.e[i][j] - conj(w.e[j][i]);
            const double size = hypot(cabs(a), cabs(b));
            matrix rotation = one;
            rotation.e[i][i] = a / size;
            rotation.e[i][j] = b / size;
            rotation.e[j][i] = -conj(b) / size;
            rotation.e[j][j] = conj(a) / size;
            u = times(rotation, u);
        }
    }
    return u;
}

/* The links of one direction, [site], for free(). */
static matrix *links_along(const struct reference *field, int mu)
{
    matrix *links = zeros(field->volume, sizeof *links);
    for (int x = 0; x < field->volume; x++)
        links[x] = field->links[4 * x + mu];
    return links;
}

/* sum += the staples toward +nu and -nu, of the links `along` mu and those on the `side`, along nu */
static void add_plain_staples(matrix *sum, const struct reference *field, const matrix *along, int mu,
                              const matrix *side, int nu)
{
    for (int x = 0; x < field->volume; x++) {
        const int ahead = shifted(field, x, mu, 1), above = shifted(field, x, nu, 1),
                  below = shifted(field, x, nu, -1);
        const matrix upper = times(side[x], times(along[above], dagger(side[ahead])));
        const matrix lower =
            times(dagger(side[below]), times(along[below], side[shifted(field, below, mu, 1)]));
        sum[x] = mix(1, sum[x], 1, mix(1, upper, 1, lower));
    }
}

/* The links along mu after one step with staples toward the set of directions `toward`, for free(). HYP makes
 * a staple of links that are smeared toward the rest of that set. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static matrix *smeared_along(const struct reference *field, const struct link_smearing *smearing, int mu,
                             int toward)
{
    matrix *links = links_along(field, mu);
    const int count = __builtin_popcount(toward);
    if (!count)
        return links;
    matrix *staples = zeros(field->volume, sizeof *staples);
    for (int nu = 0; nu < 4; nu++) {
        if (!(toward >> nu & 1))
            continue;
        const int rest = smearing->kind == HYP ? toward & ~(1 << nu) : 0;
        matrix *along = smeared_along(field, smearing, mu, rest),
               *side = smeared_along(field, smearing, nu, rest);
        add_plain_staples(staples, field, along, mu, side, nu);
        free(along), free(side);
    }
    const double weight = smearing->weight[smearing->kind == HYP ? 3 - count : 0];
    for (int x = 0; x < field->volume; x++) {
        const matrix u = links[x];
        if (smearing->kind == STOUT)
            links[x] = times(
                taylor_exp(traceless_anti_hermitian(times(mix(weight, staples[x], 0, zero), dagger(u)))), u);
        else if (smearing->kind == APE)
            links[x] = projected(u, mix(weight, u, 1, staples[x]), smearing->max_sweeps);
        else
            links[x] =
                projected(u, mix(1 - weight, u, weight / (2 * count), staples[x]), smearing->max_sweeps);
    }
    free(staples);
    return links;
}

/* Its links are for free(). */
static struct reference smeared_reference(const struct reference *original,
                                          const struct link_smearing *smearing)
{
    struct reference field = *original;
    field.links = zeros(field.volume, sizeof(matrix[4]));
    memcpy(field.links, original->links, field.volume * sizeof(matrix[4]));
    for (int step = 0; step < smearing->steps; step++) {
        matrix *next[4];
        for (int mu = 0; mu < 4; mu++) {
            const bool is_smeared = smearing->directions >> mu & 1;
            next[mu] =
                smeared_along(&field, smearing, mu, is_smeared ? smearing->directions & ~(1 << mu) : 0);
        }
        for (int mu = 0; mu < 4; mu++) {
            for (int x = 0; x < field.volume; x++)
                field.links[4 * x + mu] = next[mu][x];
            free(next[mu]);
        }
    }
    return field;
}

static double plain_plaquette(const struct reference *field, int mu, int nu)
{
    double sum = 0;
    for (int x = 0; x < field->volume; x++) {
        const matrix *here = &field->links[4 * x];
        const matrix ahead = field->links[4 * shifted(field, x, mu, 1) + nu],
                     above = field->links[4 * shifted(field, x, nu, 1) + mu];
        sum += creal(trace(times(times(here[mu], ahead), times(dagger(above), dagger(here[nu])))));
    }
    return sum / (3 * field->volume);
}

static double complex plain_polyakov_loop(const struct reference *field, int mu)
{
    double complex sum = 0;
    for (int x = 0; x < field->volume; x++) {
        if (shifted(field, x, mu, -1) < x) /* a loop begins on the first slice */
            continue;
        matrix loop = one;
        for (int distance = 0; distance < field->lattice[mu]; distance++)
            loop = times(loop, field->links[4 * shifted(field, x, mu, distance) + mu]);
        sum += trace(loop);
    }
    return sum * field->lattice[mu] / (3 * field->volume);
}

/* ---- The tests ---- */

struct smearing_case {
    const struct link_smearing *smearing;
    struct reference wanted;
    double plaquette; /* of the plane zt */
};

/* The plaquette shows whether the margins are filled. */
static void check_smeared_links(struct rig *rig, const void *argument)
{
    const struct smearing_case *c = argument;
    struct gauge smeared = gauge_create(&rig->pool, &rig->layout);
    struct gauge_averages averages;
    assert_int_equal(smear_links(&smeared, &rig->gauge, c->smearing, &rig->domain), SUCCESS);
    assert_below(largest_error(rig, &smeared, &c->wanted), 1e-13);
    assert_int_equal(measure_gauge(&averages, &smeared, &rig->domain), SUCCESS);
    assert_below(fabs(averages.plane[2][3] - c->plaquette), 1e-14);
}

static void check_smearing(enum link_kind kind, const struct link_smearing *smearing)
{
    struct reference field = field_of(4, 4, kind);
    struct smearing_case c = {.smearing = smearing, .wanted = smeared_reference(&field, smearing)};
    c.plaquette = plain_plaquette(&c.wanted, 2, 3);
    check_everywhere(check_smeared_links, &field, &c);
    free(field.links), free(c.wanted.links);
}

/* At rho = 0.5 the exponents of an item's lanes are halved different numbers of times. */
static void stout_links_are_the_references(void **state)
{
    (void)state;
    check_smearing(
        RANDOM_LINKS,
        &(struct link_smearing){.kind = STOUT, .steps = 1, .directions = ALL_DIRECTIONS, .weight = {0.5}});
    check_smearing(
        OPEN_LINKS,
        &(struct link_smearing){.kind = STOUT, .steps = 3, .directions = SPACE_DIRECTIONS, .weight = {0.1}});
    check_smearing(RANDOM_LINKS,
                   &(struct link_smearing){.kind = STOUT, .steps = 0, .directions = ALL_DIRECTIONS});
}

/* Without an accuracy, all sweeps are made. */
static void ape_links_are_the_references(void **state)
{
    (void)state;
    const int all_but_y = ALL_DIRECTIONS & ~(1 << 1);
    check_smearing(SMOOTH_LINKS,
                   &(struct link_smearing){
                       .kind = APE, .steps = 2, .directions = all_but_y, .max_sweeps = 2, .weight = {2.5}});
}

static void hyp_links_are_the_references(void **state)
{
    (void)state;
    struct link_smearing hyp = {
        .kind = HYP, .steps = 1, .directions = ALL_DIRECTIONS, .max_sweeps = 1, .weight = {0.75, 0.6, 0.3}};
    check_smearing(SMOOTH_LINKS, &hyp);
    hyp.directions = SPACE_DIRECTIONS;
    check_smearing(SMOOTH_LINKS, &hyp);
}

/* The sweeps end by a global sum, so they see any change in its bits. */
static void smeared_links_do_not_depend_on_threads(void **state)
{
    (void)state;
    struct reference field = field_of(4, 8, SMOOTH_LINKS);
    const struct grid_request split = some_split(field.lattice);
    const struct link_smearing ape = {.kind = APE,
                                      .steps = 1,
                                      .directions = ALL_DIRECTIONS,
                                      .max_sweeps = 100,
                                      .accuracy = 1e-5,
                                      .weight = {2.5}};
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        struct gauge_averages averages[2];
        assert_true(rig_open(&rig, target, &split));
        rig_set_links(&rig, &field);
        struct gauge smeared = gauge_create(&rig.pool, &rig.layout);
        for (int n = 0; n < 2; n++) {
            rig.domain.device.threads = 1 + 2 * n;
            assert_int_equal(smear_links(&smeared, &rig.gauge, &ape, &rig.domain), SUCCESS);
            assert_int_equal(measure_gauge(&averages[n], &smeared, &rig.domain), SUCCESS);
        }
        assert_memory_equal(&averages[0], &averages[1], sizeof *averages);
        rig_close(&rig);
    }
    free(field.links);
}

struct observables {
    double link, plane[4][4];
    double complex loops[4];
};

static void check_observables(struct rig *rig, const void *argument)
{
    const struct observables *wanted = argument;
    struct gauge_averages averages;
    dcomplex loops[4];
    assert_int_equal(measure_gauge(&averages, &rig->gauge, &rig->domain), SUCCESS);
    assert_int_equal(measure_polyakov_loops(loops, &rig->gauge, &rig->domain), SUCCESS);
    assert_below(fabs(averages.link - wanted->link), 1e-14);
    for (int mu = 0; mu < 4; mu++) {
        assert_below(cabs(loops[mu].re + I * loops[mu].im - wanted->loops[mu]), 1e-14);
        for (int nu = mu + 1; nu < 4; nu++)
            assert_below(fabs(averages.plane[mu][nu] - wanted->plane[mu][nu]), 1e-14);
    }
}

static void plaquettes_and_polyakov_loops_are_the_references(void **state)
{
    (void)state;
    struct reference field = field_of(6, 8, RANDOM_LINKS);
    struct observables wanted = {0};
    for (int n = 0; n < 4 * field.volume; n++)
        wanted.link += creal(trace(field.links[n])) / (12 * field.volume);
    for (int mu = 0; mu < 4; mu++) {
        wanted.loops[mu] = plain_polyakov_loop(&field, mu);
        for (int nu = mu + 1; nu < 4; nu++)
            wanted.plane[mu][nu] = plain_plaquette(&field, mu, nu);
    }
    check_everywhere(check_observables, &field, &wanted);
    free(field.links);
}

enum { EMPTY_SLICE = 3, SLICE_WITH_ONE_LINK = 1 };

static void check_linked_slices(struct rig *rig, const void *argument)
{
    (void)argument;
    const int *lattice = rig->domain.geometry.global;
    double *is_linked[4];
    for (int mu = 0; mu < 4; mu++)
        is_linked[mu] = pool_take(&rig->pool, HOST_MEMORY, lattice[mu] * sizeof(double));
    gauge_mark_linked_slices(is_linked, &rig->gauge);
    for (int mu = 0; mu < 4; mu++) {
        comm_max(&rig->domain.comm, is_linked[mu], lattice[mu]);
        for (int t = 0; t < lattice[mu]; t++)
            assert_int_equal((int)is_linked[mu][t], t != EMPTY_SLICE);
    }
}

static void a_single_link_joins_two_slices(void **state)
{
    (void)state;
    struct reference field = field_of(4, 8, UNIT_LINKS);
    for (int mu = 0; mu < 4; mu++) {
        for (int site = 0; site < field.volume; site++) {
            int x[4];
            box_coordinates(field.lattice, site, x);
            if (x[mu] == EMPTY_SLICE || x[mu] == SLICE_WITH_ONE_LINK)
                field.links[4 * site + mu] = zero;
        }
        /* It is on the slice's last site. */
        field.links[4 * shifted(&field, field.volume - 1, mu, 1 + SLICE_WITH_ONE_LINK) + mu] = one;
    }
    check_everywhere(check_linked_slices, &field, NULL);
    free(field.links);
}

/* 17,920 sites are a whole piece and a part of one (lib/fields/gauge_transfer.c). */
static void links_cross_the_bus_once_and_come_back_the_same(void **state)
{
    (void)state;
    if (world_size > 1)
        skip();
    struct reference field = reference_create((int[]){8, 10, 14, 16}, RANDOM_LINKS, 41);
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        assert_true(rig_open(&rig, target, &(struct grid_request){.lattice = {XYZT(field.lattice)}}));
        const struct device *device = &rig.domain.device;
        const int64_t before = device->counts.bytes_to_device;
        rig_set_links(&rig, &field);
        assert_int_equal(device->counts.bytes_to_device - before,
                         device_is_gpu(device) ? 576 * field.volume : 0);
        assert_true(largest_error(&rig, &rig.gauge, &field) == 0);
        rig_close(&rig);
    }
    free(field.links);
}

int run_gauge_tests(void)
{
    const struct CMUnitTest gauge_fields[] = {
        cmocka_unit_test(stout_links_are_the_references),
        cmocka_unit_test(ape_links_are_the_references),
        cmocka_unit_test(hyp_links_are_the_references),
        cmocka_unit_test(smeared_links_do_not_depend_on_threads),
        cmocka_unit_test(plaquettes_and_polyakov_loops_are_the_references),
        cmocka_unit_test(a_single_link_joins_two_slices),
        cmocka_unit_test(links_cross_the_bus_once_and_come_back_the_same),
    };
    return cmocka_run_group_tests(gauge_fields, NULL, NULL);
}

/* The operator against the reference, on every target, storage format and split. */
#include "tests/unit/rig.h"

#include <stdlib.h>

static const double accuracy[PRECISIONS] = {2e-15, 5e-7, 1e-4};

struct expectation {
    struct reference reference;
    struct action action;
    spinor *in, *out[2]; /* M in and M^+ in */
    bool two_rows[PRECISIONS];
};

/* M^+ = gamma5 M gamma5, with the twist reversed. */
static struct expectation expect(const int lattice[4], enum link_kind links, struct action action,
                                 bool two_rows)
{
    struct expectation e = {reference_create(lattice, links, 1), action,
                            .two_rows = {two_rows && links != ROUNDED_LINKS, two_rows, two_rows}};
    e.in = random_spinors(&e.reference, 2);
    e.out[0] = reference_product(&e.reference, &action, e.in);
    action.twist = -action.twist;
    spinor *flipped = gamma5_times(&e.reference, e.in),
           *product = reference_product(&e.reference, &action, flipped);
    e.out[1] = gamma5_times(&e.reference, product);
    free(flipped);
    free(product);
    return e;
}

static void check_formats(struct rig *rig, const struct expectation *e, int turn)
{
    rig_set_operator(rig, &e->reference, &e->action);
    for (enum precision precision = 0; precision < PRECISIONS; precision++) {
        /* Whole links have their turn with the actions that cannot be compressed. */
        const struct fermion *narrow = rig_narrow(rig, precision, true);
        assert_int_equal(narrow->link_reals, e->two_rows[precision] ? 12 : 18);
        const bool adjoint = (turn + precision) % 2;
        spinor *out = rig_apply(rig, narrow, e->in, adjoint);
        assert_below(distance(&e->reference, out, 1, e->out[adjoint]), accuracy[precision]);
        free(out);
    }
}

/* Returns the number of targets and splits that could not be tried, for lack of lanes. */
static int check_everywhere(struct expectation e, struct splits splits)
{
    int left_out = 0;
    FOR_EACH_TARGET(target)
    {
        for (int n = 0; n < splits.count; n++) {
            struct rig rig;
            if (!rig_open(&rig, target, &splits.request[n])) {
                left_out++;
                continue;
            }
            check_formats(&rig, &e, n);
            if (splits.count == 1)
                check_formats(&rig, &e, 1);
            rig_close(&rig);
        }
    }
    free(e.reference.links), free(e.in), free(e.out[0]), free(e.out[1]);
    if (!splits.count)
        skip();
    return left_out;
}

static struct splits only(struct grid_request request)
{
    return (struct splits){1, {request}};
}

static const int unequal[4] = {8, 12, 16, 20};

static void slow_large_lattice_with_anisotropy_and_12_reals(void **state)
{
    (void)state;
    assert_int_equal(check_everywhere(expect(unequal, RANDOM_LINKS, anisotropic_action(), true),
                                      splits_of(unequal, false)),
                     0);
}

static void slow_large_lattice_with_phases_twist_and_18_reals(void **state)
{
    (void)state;
    assert_int_equal(
        check_everywhere(expect(unequal, RANDOM_LINKS, twisted_action(), false), splits_of(unequal, false)),
        0);
}

/* Only t has factors of 2 to spare, so lanes and ranks must share it. */
static void lanes_in_a_split_direction(void **state)
{
    (void)state;
    const int lattice[4] = {2, 2, 6, 32 * world_size};
    const struct grid_request split = {{XYZT(lattice)}, {1, 1, 1, world_size}, .self_halos = 15};
    assert_int_equal(check_everywhere(expect(lattice, RANDOM_LINKS, anisotropic_action(), true), only(split)),
                     0);
}

static void every_direction_and_pair_split_with_corners(void **state)
{
    (void)state;
    const int lattice[4] = {4, 6, 8, 10}, doubled[4] = {4, 12, 8, 20};
    check_everywhere(expect(doubled, RANDOM_LINKS, twisted_action(), false), splits_of(doubled, true));
    if (splits_of(lattice, true).count)
        check_everywhere(expect(lattice, RANDOM_LINKS, anisotropic_action(), true), splits_of(lattice, true));
}

static void antiperiodic_time_split_in_both_link_formats(void **state)
{
    (void)state;
    const int lattice[4] = {4, 4, 4, 4 * world_size};
    const struct grid_request split = {{XYZT(lattice)}, {1, 1, 1, world_size}, .self_halos = 8};
    struct expectation e = expect(lattice, RANDOM_LINKS, clover_action(0.1, 1.5), true);
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        assert_true(rig_open(&rig, target, &split));
        rig_set_operator(&rig, &e.reference, &e.action);
        for (int format = 0; format < 2 * PRECISIONS; format++) {
            const struct fermion *narrow = rig_narrow(&rig, format / 2, format % 2);
            assert_int_equal(narrow->link_reals, format % 2 ? 12 : 18);
            spinor *out = rig_apply(&rig, narrow, e.in, false);
            assert_below(distance(&e.reference, out, 1, e.out[0]), accuracy[format / 2]);
            free(out);
        }
        rig_close(&rig);
    }
    free(e.reference.links), free(e.in), free(e.out[0]), free(e.out[1]);
}

static void special_links_are_compressed_only_where_that_is_exact(void **state)
{
    (void)state;
    const int lattice[4] = {4, 4, 4, 4 * world_size};
    const struct splits split = only(some_split(lattice));
    struct action plain = clover_action(0.1, 1.2), open = plain, doubled = plain, phased = plain;
    open.boundary[3] = 0;
    doubled.boundary[1] = 2;
    phased.phase[2] = 0.3;
    check_everywhere(expect(lattice, UNIT_LINKS, plain, true), split);
    check_everywhere(expect(lattice, OPEN_LINKS, plain, true), split);
    check_everywhere(expect(lattice, RANDOM_LINKS, open, true), split);
    check_everywhere(expect(lattice, ROUNDED_LINKS, plain, true), split);
    check_everywhere(expect(lattice, RANDOM_LINKS, phased, false), split);
    check_everywhere(expect(lattice, RANDOM_LINKS, doubled, false), split);
    check_everywhere(expect(lattice, NON_UNITARY_LINKS, plain, false), split);
}

static void wilson_with_and_without_a_twist(void **state)
{
    (void)state;
    const int lattice[4] = {4, 4, 4, 4 * world_size};
    struct action action = clover_action(-0.3, 0);
    check_everywhere(expect(lattice, RANDOM_LINKS, action, true), only(some_split(lattice)));
    action.twist = 0.4;
    check_everywhere(expect(lattice, RANDOM_LINKS, action, true), only(some_split(lattice)));
}

static void open_time_boundaries_with_cf(void **state)
{
    (void)state;
    const int lattice[4] = {4, 4, 4, 8 * world_size};
    const struct grid_request along_time = {{XYZT(lattice)}, {1, 1, 1, world_size}, .self_halos = 8};
    struct action action = clover_action(0.5 / 0.135 - 4, 1.978);
    action.open_time = true;
    action.edge_shift = 0.3;
    check_everywhere(expect(lattice, RANDOM_LINKS, action, true), only(along_time));
    action.twist = 0.1;
    check_everywhere(expect(lattice, OPEN_LINKS, action, true), only(some_split(lattice)));
}

static void local_extents_of_2_and_6(void **state)
{
    (void)state;
    const int six[4] = {6, 6, 6, 6}, thin[4] = {2, 2, 2, 2 * world_size};
    check_everywhere(expect(thin, RANDOM_LINKS, anisotropic_action(), true), splits_of(thin, false));
    if (splits_of(six, false).count)
        check_everywhere(expect(six, RANDOM_LINKS, anisotropic_action(), true), splits_of(six, false));
}

/* |x - y|^2 of column 1. Without y, |x|^2. */
static double squared_distance(struct rig *rig, const struct field *x, const struct field *y)
{
    const struct columns second = {.count = 1, .index = {1}};
    struct sums sums;
    field_subtract(NULL, x, y, domain_begin_sum(&rig->domain), &second);
    assert_int_equal(domain_sum(&rig->domain, &sums), SUCCESS);
    return sums.of[1][SUM_NORM2];
}

/* A^-1 K in on both parities, for column 1 and perhaps column 0. */
static struct field hop_and_invert(struct rig *rig, const struct fermion *fermion, const spinor *in,
                                   bool adjoint, const struct columns *columns)
{
    struct field from = rig_field(rig, fermion->precision, 2), to = rig_field(rig, fermion->precision, 2);
    struct hopper *hopper = hopper_of(&rig->pool, fermion, 2);
    struct hop hop = {.out = &to, .in = &from, .term = INVERSE_ON_SUM, .adjoint = adjoint};
    rig_put(rig, &from, (const spinor *[]){in, in});
    for (hop.parity = 0; hop.parity < 2; hop.parity++)
        hop_apply(hopper, &hop, columns);
    return to;
}

static void check_plain_hop(struct rig *rig, const spinor *in, bool adjoint)
{
    const struct columns both = first_columns(2), second = {.count = 1, .index = {1}};
    const struct field exact = hop_and_invert(rig, rig->fermion, in, adjoint, &second);
    for (enum precision precision = SINGLE; precision <= HALF; precision++) {
        const struct fermion *narrow = rig_narrow(rig, precision, true);
        const struct field alone = hop_and_invert(rig, narrow, in, adjoint, &second);
        const struct field in_batch = hop_and_invert(rig, narrow, in, adjoint, &both);
        struct field wanted = rig_field(rig, precision, 2);
        field_narrow(&wanted, (const double[]){1, 1}, &exact, &second);
        const double error2 = squared_distance(rig, &alone, &wanted) / squared_distance(rig, &wanted, NULL);
        assert_below(sqrt(error2), accuracy[precision]);
        assert_true(squared_distance(rig, &alone, &wanted) == squared_distance(rig, &in_batch, &wanted));
    }
}

/* A GPU has kernels for this hop alone, which the whole operator does not use. */
static void the_plain_hop_is_right_on_every_split_and_the_same_in_a_batch(void **state)
{
    (void)state;
    const int lattice[4] = {4, 4, 4, 4 * world_size};
    const struct splits splits = splits_of(lattice, false);
    const struct action action = anisotropic_action();
    struct reference reference = reference_create(lattice, RANDOM_LINKS, 3);
    spinor *in = random_spinors(&reference, 4);
    FOR_EACH_TARGET(target)
    {
        for (int n = 0; n < splits.count; n++) {
            struct rig rig;
            if (!rig_open(&rig, target, &splits.request[n]))
                continue;
            rig_set_operator(&rig, &reference, &action);
            check_plain_hop(&rig, in, false);
            check_plain_hop(&rig, in, true);
            rig_close(&rig);
        }
    }
    free(reference.links), free(in);
}

int run_operator_tests(void)
{
    const struct CMUnitTest operators[] = {
        cmocka_unit_test(lanes_in_a_split_direction),
        cmocka_unit_test(slow_large_lattice_with_anisotropy_and_12_reals),
        cmocka_unit_test(slow_large_lattice_with_phases_twist_and_18_reals),
        cmocka_unit_test(every_direction_and_pair_split_with_corners),
        cmocka_unit_test(antiperiodic_time_split_in_both_link_formats),
        cmocka_unit_test(special_links_are_compressed_only_where_that_is_exact),
        cmocka_unit_test(wilson_with_and_without_a_twist),
        cmocka_unit_test(open_time_boundaries_with_cf),
        cmocka_unit_test(local_extents_of_2_and_6),
        cmocka_unit_test(the_plain_hop_is_right_on_every_split_and_the_same_in_a_batch),
    };
    return cmocka_run_group_tests(operators, NULL, NULL);
}

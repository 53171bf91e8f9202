/* The levels of multigrid: their operators, and the way between them. */
#include "tests/unit/solving.h"

#include "dslash/coarse/squares.h"
#include "lib/device/team.h"

#include <stdlib.h>

/* a^+ b on both parities, in the last of `columns`. */
static double complex product_of(struct rig *rig, const struct field *a, const struct field *b,
                                 const struct columns *columns)
{
    struct sums sums;
    field_combine(&(struct combination){.x = b, .probe = a, .sums = domain_begin_sum(&rig->domain)}, columns);
    assert_int_equal(domain_sum(&rig->domain, &sums), SUCCESS);
    return complex_sum(&sums, columns->index[columns->count - 1], SUM_PROBE);
}

/* The largest |a - b| / |b| of any column. */
static double difference_of(struct rig *rig, const struct field *a, const struct field *b,
                            const struct columns *columns)
{
    struct sums sums[2];
    field_subtract(NULL, a, b, domain_begin_sum(&rig->domain), columns);
    assert_int_equal(domain_sum(&rig->domain, &sums[0]), SUCCESS);
    field_combine(&(struct combination){.x = b, .sums = domain_begin_sum(&rig->domain)}, columns);
    assert_int_equal(domain_sum(&rig->domain, &sums[1]), SUCCESS);
    double worst = 0;
    FOR_EACH_COLUMN(c, columns) {
        const double relative = sqrt(sums[0].of[c][SUM_NORM2] / sums[1].of[c][SUM_NORM2]);
        worst = relative <= worst || isnan(worst) ? worst : relative;
    }
    return worst;
}

/* Ten active columns take each of the coarse kernel's paths. */
enum { WIDTH = 11 };
static const struct columns active = {.count = 10, .index = {0, 1, 2, 4, 5, 6, 7, 8, 9, 10}};

static struct field operand_of(struct rig *rig, const struct fermion *fermion)
{
    return fermion_field(&rig->pool, fermion, ALL_SITES, WIDTH);
}

/* out = A^-1 (K in + addend) */
static void relax(struct hopper *hopper, struct field *out, const struct field *in,
                  const struct field *addend, const struct columns *columns)
{
    for (int parity = 0; parity < 2; parity++)
        hop_apply(
            hopper,
            &(struct hop){.parity = parity, .out = out, .in = in, .addend = addend, .term = INVERSE_ON_SUM},
            columns);
}

/* Checks the level below `level` with the restriction of v, which it returns. */
static struct field check_level(struct rig *rig, struct level *level, const struct field *v, double accuracy)
{
    const struct aggregates *p = level->aggregates;
    struct hopper *fine = level->schur->hopper, *coarse = level[1].schur->hopper;
    struct field e = operand_of(rig, coarse->fermion), found = operand_of(rig, coarse->fermion),
                 wanted = operand_of(rig, coarse->fermion);
    struct field pe = operand_of(rig, fine->fermion), dpe = operand_of(rig, fine->fermion);
    restrict_field(p, &e, v, WHOLE_AGGREGATE, &active);
    prolong_field(p, &pe, &e, &active);
    assert_below(cabs(product_of(rig, v, &pe, &active) / product_of(rig, &e, &e, &active) - 1), accuracy);

    restrict_field(p, &found, &pe, WHOLE_AGGREGATE, &active);
    assert_below(difference_of(rig, &found, &e, &active), accuracy);

    hop_whole_operator(fine, &dpe, &pe, false, NULL, &active);
    restrict_field(p, &wanted, &dpe, WHOLE_AGGREGATE, &active);
    hop_whole_operator(coarse, &found, &e, false, NULL, &active);
    assert_below(difference_of(rig, &found, &wanted, &active), accuracy);

    relax(coarse, &wanted, &e, &found, &active); /* A^-1 (K e + M e) = e */
    assert_below(difference_of(rig, &wanted, &e, &active), accuracy);
    return e;
}

/* Other noise than field_noise makes, which would lie in the span of the vectors. */
static struct field with_parities_swapped(struct field field)
{
    const struct view even = field.part[EVEN];
    field.part[EVEN] = field.part[ODD];
    field.part[ODD] = even;
    return field;
}

/* The vectors are noise: the identities hold for any. */
static void check_galerkin(struct rig *rig, struct multigrid_plan plan)
{
    const struct columns all = first_columns(plan.vectors), some = first_columns(WIDTH);
    struct null_space space = {.plan = plan};
    struct aggregates *aggregates = space.aggregates;
    complete_null_space(&space, rig);
    const struct fermion *narrow = rig_narrow(rig, plan.precision, true);
    struct schur *schur = schur_of(&rig->pool, narrow, ASYMMETRIC, ODD, WIDTH);
    struct field noise = rig_field(rig, plan.precision, MAX_COLUMNS), v = operand_of(rig, narrow);
    const struct field other_noise = with_parities_swapped(noise);
    aggregates_create(aggregates, narrow->space, plan.precision, plan.block[0], plan.vectors);
    aggregates_create(aggregates + 1, aggregates->space, SINGLE, plan.block[1], plan.vectors);
    struct hierarchy *hierarchy = hierarchy_of(&rig->pool, schur, &space.plan, aggregates, MAX_COLUMNS);
    struct setup_room room = hierarchy_room(hierarchy, &rig->pool);
    struct field *b = &hierarchy->levels[1].b;
    field_noise(&noise, &all);
    aggregates_set_vectors(aggregates, &noise, &room.of[0]);
    restrict_field(aggregates, b, &other_noise, WHOLE_AGGREGATE, &all);
    aggregates_set_vectors(aggregates + 1, b, &room.of[1]);
    assert_int_equal(hierarchy_coarsen(hierarchy, &room), SUCCESS);

    field_noise(&v, &some);
    v = with_parities_swapped(v);
    for (int n = 0; n < 2; n++)
        v = check_level(rig, &hierarchy->levels[n], &v, plan.precision == HALF ? 2e-4 : 1e-5);
    null_space_release(&space);
}

static void each_coarse_operator_is_r_d_p(void **state)
{
    (void)state;
    const struct action action = twisted_action();
    const struct multigrid_plan plans[] = {{SINGLE, 3, 12, .block = {{3, 2, 1, 2}, {1, 1, 2, 2}}},
                                           {HALF, 3, 6, .block = {{2, 1, 2, 2}, {1, 2, 1, 1}}}};
    struct grid_request splits[] = {row_of(12, 4, 4, 8), row_of(4, 4, 4, 4)};
    splits[1].self_halos = 15;
    if (world_size == 4)
        splits[1] = (struct grid_request){{8, 8, 4, 4}, .grid = {2, 2, 1, 1}};
    for (int n = 0; n < 2; n++) {
        struct reference reference = reference_create(splits[n].lattice, RANDOM_LINKS, 100);
        FOR_EACH_TARGET(target)
        {
            struct rig rig;
            assert_true(rig_open(&rig, target, &splits[n]));
            rig_set_operator(&rig, &reference, &action);
            check_galerkin(&rig, plans[n]);
            rig_close(&rig);
        }
        free(reference.links);
    }
}

/* Numbers in (-1, 1), for a coarse field that has no spare lanes. */
static void fill_with_noise(struct field *field, unsigned seed)
{
    const size_t count = (size_t)column_bytes(field) * field_columns(field) / sizeof(float);
    float *noise = zeros(count, sizeof(float));
    for (int parity = 0; parity < 2; parity++) {
        for (size_t n = 0; n < count; n++)
            noise[n] = (float)(2.0 * rand_r(&seed) / RAND_MAX - 1);
        device_transfer(field_device(field), TO_DEVICE, field->part[parity].data, noise,
                        count * sizeof(float));
    }
    free(noise);
}

/* All entries are noise, and the site term has a large diagonal besides. */
static struct coarse *noisy_coarse(struct rig *rig, struct space space, enum precision precision)
{
    const struct columns twelve = first_columns(SPINOR);
    struct coarse *coarse = coarse_create(&rig->pool, &rig->domain, space, precision);
    struct field site_term = field_create(&rig->pool, space, SINGLE, SPINOR * space.site_records),
                 room = field_like(&rig->pool, &site_term, field_columns(&site_term)),
                 part = field_like(&rig->pool, &site_term, SPINOR);
    double complex diagonal[SPINOR];
    FOR_EACH_COLUMN(c, &twelve)
        diagonal[c] = 20 + c * I;
    fill_with_noise(&site_term, 1);
    for (int record = 0; record < space.site_records; record++) {
        struct field columns = field_from_column(&site_term, record * SPINOR);
        squares_set_unit_columns(&part, record * SPINOR);
        field_combine(&(struct combination){.out = &columns, .a = diagonal, .x = &part, .y = &columns},
                      &twelve);
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            fill_with_noise(&part, 2 + record * DIRECTIONS + direction);
            coarse_set_link(coarse, direction, record, &part);
        }
    }
    coarse_complete(coarse, &site_term, &room);
    return coarse;
}

static void check_coarse_hops(struct rig *rig, struct coarse *coarse, double accuracy)
{
    struct device *device = &rig->domain.device;
    struct hopper *hopper = hopper_of(&rig->pool, &coarse->fermion, WIDTH);
    struct field e = operand_of(rig, &coarse->fermion), me = operand_of(rig, &coarse->fermion),
                 alone = operand_of(rig, &coarse->fermion), found = operand_of(rig, &coarse->fermion);
    fill_with_noise(&e, 0);

    /* A^-1 (K e + M e) = e, one column at a time */
    hop_whole_operator(hopper, &me, &e, false, NULL, &active);
    FOR_EACH_COLUMN(c, &active)
        relax(hopper, &alone, &e, &me, &(struct columns){.count = 1, .index = {c}});
    assert_below(difference_of(rig, &alone, &e, &active), accuracy);

    /* The same in tiles of every width */
    const int64_t launches = device->counts.launches;
    coarse->enough_threads = 0;
    relax(hopper, &found, &e, &me, &active);
    if (device_is_gpu(device) && !hopper->halo.messages)
        assert_int_equal(device->counts.launches - launches, 2);
    assert_true(difference_of(rig, &found, &alone, &active) == 0);

    /* The same through a gate. Column 3 of `me` has never been written. */
    static int flags[WIDTH] = {0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1};
    const struct columns all = first_columns(WIDTH), open = {.count = 4, .index = {1, 2, 9, 10}},
                         shut = {.count = 7, .index = {0, 3, 4, 5, 6, 7, 8}};
    const struct columns gated = columns_where(device, pool_mirror(&rig->pool, flags, sizeof flags), &all);
    field_copy(&found, &e, &all);
    relax(hopper, &found, &e, &me, &gated);
    assert_true(difference_of(rig, &found, &alone, &open) == 0);
    assert_true(difference_of(rig, &found, &e, &shut) == 0);
}

static void check_noisy_coarse(const struct grid_request *split, enum precision precision, int vectors)
{
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        struct aggregates aggregates;
        assert_true(rig_open(&rig, target, split));
        aggregates_create(&aggregates, spinor_space(&rig.layout), precision, (int[4]){2, 2, 2, 2}, vectors);
        check_coarse_hops(&rig, noisy_coarse(&rig, aggregates.space, precision),
                          precision == HALF ? 2e-4 : 1e-5);
        assert_string_equal(rig.status.message, "");
        aggregates_destroy(&aggregates);
        rig_close(&rig);
    }
}

static void a_coarse_hop_is_one_launch_with_the_same_bits_in_any_batch(void **state)
{
    (void)state;
    struct grid_request split = row_of(8, 4, 4, 4);
    split.self_halos = 0;
    check_noisy_coarse(&split, HALF, 24);
}

static void a_coarse_hop_serves_halos_and_sites_of_three_spinors(void **state)
{
    (void)state;
    const struct grid_request split = row_of(4, 4, 4, 8);
    check_noisy_coarse(&split, SINGLE, 18);
}

/* v^+ P e = e^+ e, with e = R v. That holds for any P, so it is noise. No message is sent, so one rank will
 * do. A GPU must give each aggregate so many threads for a column. */
static void check_adjoint(const int lattice[4], const int block[4], enum precision precision, int vectors,
                          int threads)
{
    const struct grid_request split = {{XYZT(lattice)}, .grid = {1, 1, 1, 1}};
    const struct columns one = first_columns(1), all = first_columns(vectors);
    if (world_size > 1)
        skip();
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        struct aggregates p;
        if (!rig_open(&rig, target, &split))
            continue;
        aggregates_create(&p, spinor_space(&rig.layout), precision, block, vectors);
        struct field v = rig_field(&rig, precision, 1), pe = rig_field(&rig, precision, 1);
        struct field e = field_create(&rig.pool, p.space, SINGLE, 1);
        field_noise(&p.vectors, &all);
        field_noise(&v, &one);
        v = with_parities_swapped(v);
        restrict_field(&p, &e, &v, WHOLE_AGGREGATE, &one);
        prolong_field(&p, &pe, &e, &one);
        assert_below(cabs(product_of(&rig, &v, &pe, &one) / product_of(&rig, &e, &e, &one) - 1), 1e-5);
        if (device_is_gpu(&rig.domain.device))
            assert_int_equal(p.teams.of[ODD][WHOLE_AGGREGATE].pieces * p.space.site_records * TEAM, threads);
        aggregates_destroy(&p);
        rig_close(&rig);
    }
}

/* The 256 aggregates of 16^4 sites then have 32,768 threads. */
static void restriction_is_the_adjoint_of_prolongation(void **state)
{
    (void)state;
    check_adjoint((int[4]){16, 8, 8, 8}, (int[4]){4, 4, 4, 4}, HALF, 24, 128);
}

/* These have 40 or 41 sites of a parity. */
static void restriction_serves_aggregates_that_fill_no_teams(void **state)
{
    (void)state;
    check_adjoint((int[4]){6, 6, 6, 6}, (int[4]){3, 3, 3, 3}, SINGLE, 6, 2 * TEAM);
}

int run_multigrid_tests(void)
{
    const struct CMUnitTest multigrid[] = {
        cmocka_unit_test(each_coarse_operator_is_r_d_p),
        cmocka_unit_test(a_coarse_hop_is_one_launch_with_the_same_bits_in_any_batch),
        cmocka_unit_test(a_coarse_hop_serves_halos_and_sites_of_three_spinors),
        cmocka_unit_test(restriction_is_the_adjoint_of_prolongation),
        cmocka_unit_test(restriction_serves_aggregates_that_fill_no_teams),
    };
    return cmocka_run_group_tests(multigrid, NULL, NULL);
}

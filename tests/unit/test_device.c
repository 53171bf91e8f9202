/* Storage and sums. */
#include "lib/device/cuda/launch_shapes.h"
#include "lib/fields/algebra.h"
#include "lib/fields/transfer.h"
#include "tests/unit/rig.h"

#include <stdlib.h>

static void check_sums(const int lattice[4])
{
    if (world_size > 1)
        skip();
    const struct reference shape = {{XYZT(lattice)}, (int)box_volume(lattice), NULL};
    spinor *a = random_spinors(&shape, 30), *b = random_spinors(&shape, 31);
    double complex wanted = 0;
    for (int n = 0; n < shape.volume * SPINOR; n++)
        wanted +=
            conj(((double complex *)b)[n]) * (2 * I * ((double complex *)a)[n] + ((double complex *)b)[n]);
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        if (!rig_open(&rig, target, &(struct grid_request){.lattice = {XYZT(lattice)}})) {
            assert_non_null(strstr(target, "avx")); /* whose lanes a ragged lattice does not fill */
            continue;
        }
        struct field x = rig_field(&rig, DOUBLE, 2), y = rig_field(&rig, DOUBLE, 2);
        rig_put(&rig, &x, (const spinor *[]){b, a});
        rig_put(&rig, &y, (const spinor *[]){a, b});
        struct sums sums[2];
        for (int n = 0; n < 2; n++) {
            rig.domain.device.threads = 1 + 2 * n;
            field_combine(&(struct combination){.a = (double complex[]){1, 2 * I},
                                                .x = &x,
                                                .y = &y,
                                                .probe = &y,
                                                .sums = domain_begin_sum(&rig.domain)},
                          n ? &(struct columns){.count = 1, .index = {1}}
                            : &(struct columns){.count = 2, .index = {0, 1}});
            domain_sum(&rig.domain, &sums[n]);
        }
        assert_string_equal(rig.status.message, "");
        assert_below(cabs(complex_sum(&sums[0], 1, SUM_PROBE) / wanted - 1), 1e-12);
        assert_memory_equal(sums[0].of[1], sums[1].of[1], sizeof sums->of[1]);
        assert_true(sums[1].of[0][SUM_NORM2] == 0);
        rig_close(&rig);
    }
    free(a), free(b);
}

/* 34,944 sites of a parity make a GPU's tree of sums three levels deep. */
static void sums_are_right_and_do_not_depend_on_threads_or_companions(void **state)
{
    (void)state;
    check_sums((int[]){14, 12, 16, 26});
}

/* Two levels, of which the upper has a node with a single child. */
static void a_short_sum_is_right(void **state)
{
    (void)state;
    check_sums((int[]){4, 4, 6, 22});
}

/* Without links to mix the sites, M = 4 + mass, and each site must come through with its own accuracy. */
static void sixteen_bits_keep_the_tails_of_a_propagator(void **state)
{
    (void)state;
    const int lattice[4] = {4, 4, 4, 4 * world_size};
    const struct grid_request split = some_split(lattice);
    const struct action action = clover_action(1, 0);
    struct reference reference = reference_create(lattice, UNIT_LINKS, 0), one_site = {.volume = 1};
    memset(reference.links, 0, 4 * sizeof(matrix) * reference.volume);
    spinor *in = random_spinors(&reference, 32);
    for (int n = 0; n < reference.volume * SPINOR; n++)
        ((double complex *)in)[n] *= n < SPINOR ? 0 : pow(10, 10 - n / SPINOR % 33);
    FOR_EACH_TARGET(target)
    {
        struct rig rig;

        assert_true(rig_open(&rig, target, &split));
        rig_set_operator(&rig, &reference, &action);
        spinor *out = rig_apply(&rig, rig_narrow(&rig, HALF, false), in, false);
        for (int i = 0; i < SPINOR; i++)
            assert_true(out->e[i / 3][i % 3] == 0);
        for (int site = 1; site < reference.volume; site++)
            assert_below(distance(&one_site, out + site, 5, in + site), 5e-5);
        free(out);
        rig_close(&rig);
    }
    free(reference.links), free(in);
}

static void the_fastest_launch_shape_is_found_and_kept(void **state)
{
    (void)state;
    struct shape_searches *searches = zeros(1, sizeof *searches);
    for (int columns = 1; columns <= MAX_COLUMNS; columns++) {
        const struct launch_kind kind = {NULL, 1000, columns, 256, 1};
        const struct shape fastest = {64, columns % 3 ? 1 : 3};
        struct shape_search *trial;
        struct shape shape;
        int launches = 0;
        do {
            shape = choose_shape(searches, &kind, &trial);
            assert_true(shape.width % WARP == 0 && columns % shape.height == 0 &&
                        shape.width * shape.height <= kind.max_threads);
            if (trial)
                record_trial(trial, shape,
                             (float)(abs(shape.width - fastest.width) + abs(shape.height - fastest.height)));
        } while (trial && ++launches < 100);
        assert_null(trial);
        assert_memory_equal(&shape, &fastest, sizeof shape);
    }
    free(searches);
}

static void zeros_replace_what_a_field_held(void **state)
{
    (void)state;
    const int lattice[4] = {4, 4, 4, 4 * world_size};
    const struct grid_request split = some_split(lattice);
    const struct reference shape = {{XYZT(lattice)}, (int)box_volume(lattice), NULL};
    const spinor *dense = random_spinors(&shape, 33), *nothing = zeros(shape.volume, sizeof *nothing);
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        assert_true(rig_open(&rig, target, &split));
        struct field field = rig_field(&rig, DOUBLE, 1);
        rig_put(&rig, &field, &dense);
        field_import(&field, (const void *[]){nothing}, 1, NULL);
        spinor *found = rig_get(&rig, &field, 0);
        assert_memory_equal(found, nothing, shape.volume * sizeof *found);
        free(found);
        rig_close(&rig);
    }
    free((void *)dense), free((void *)nothing);
}

/* On this lattice a GPU's pinned buffers hold 12,288 words of 4 bytes. */
static void a_transfer_of_any_length_arrives_whole(void **state)
{
    (void)state;
    const int lengths[] = {1, 12288, 12289, 24576, 70001};
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        assert_true(rig_open(&rig, target, &(struct grid_request){.lattice = {4, 4, 4, 4 * world_size}}));
        for (int n = 0; n < COUNT_OF(lengths); n++) {
            const size_t bytes = lengths[n] * sizeof(int32_t);
            int32_t *sent = pool_take(&rig.pool, HOST_MEMORY, bytes);
            int32_t *returned = pool_take(&rig.pool, HOST_MEMORY, bytes);
            void *on_device = pool_take(&rig.pool, DEVICE_MEMORY, bytes);
            for (int i = 0; i < lengths[n]; i++)
                sent[i] = lengths[n] + i;
            device_transfer(&rig.domain.device, TO_DEVICE, on_device, sent, bytes);
            device_transfer(&rig.domain.device, TO_HOST, returned, on_device, bytes);
            assert_true(on_every_rank(!rig.status.code && !memcmp(returned, sent, bytes)));
        }
        rig_close(&rig);
    }
}

int run_device_tests(void)
{
    const struct CMUnitTest devices[] = {
        cmocka_unit_test(sums_are_right_and_do_not_depend_on_threads_or_companions),
        cmocka_unit_test(a_short_sum_is_right),
        cmocka_unit_test(a_transfer_of_any_length_arrives_whole),
        cmocka_unit_test(the_fastest_launch_shape_is_found_and_kept),
        cmocka_unit_test(zeros_replace_what_a_field_held),
        cmocka_unit_test(sixteen_bits_keep_the_tails_of_a_propagator),
    };
    return cmocka_run_group_tests(devices, NULL, NULL);
}

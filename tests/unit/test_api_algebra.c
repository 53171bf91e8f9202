/* The algebra of quiver.h on propagators of both kinds. It is compared with numpy in
 * tests/programs/test_python_algebra.py. */
#include "tests/unit/client.h"

#include <math.h>
#include <stdlib.h>

/* Random links, a unitary propagator, and room for two more. */
struct bench {
    struct client client;
    int columns;
    qv_field *given, *first, *second;
};

static void bench_open(struct bench *bench, const char *target, int spins, bool dry_run)
{
    qv_source wave = QV_SOURCE_INIT;
    wave.kind = QV_VOLUME;
    wave.wave[0] = 1;
    bench->columns = 3 * spins;
    assert_int_equal(client_open(&bench->client, target, dry_run), QV_OK);
    assert_int_equal(qv_gauge_generate(bench->client.gauge, 1, 1, 7, NULL), QV_OK);
    qv_field **fields[] = {&bench->given, &bench->first, &bench->second};
    for (int n = 0; n < COUNT_OF(fields); n++)
        assert_int_equal(qv_field_create_of(bench->client.context, spins, 1, bench->columns, fields[n]),
                         QV_OK);
    /* A wave is a phase on each site. A link on its left makes it a full unitary matrix. */
    assert_int_equal(qv_field_set_source(bench->first, &wave, NULL, NULL), QV_OK);
    assert_int_equal(qv_field_shift(bench->given, bench->first, bench->client.gauge, 3, 1), QV_OK);
}

static void bench_close(struct bench *bench)
{
    qv_field_destroy(bench->given);
    qv_field_destroy(bench->first);
    qv_field_destroy(bench->second);
    client_close(&bench->client);
}

/* The mean over all sites of Re tr(left^+ right), as a share of a unit matrix's. */
static double mean_overlap(const struct bench *bench, const qv_field *left, const qv_field *right)
{
    const qv_projection at_rest = QV_PROJECTION_INIT;
    double(*sums)[2] = zeros(4 * (size_t)world_size, sizeof *sums), total = 0;
    assert_int_equal(qv_field_project(left, right, &at_rest, *sums), QV_OK);
    for (int t = 0; t < 4 * world_size; t++)
        total += sums[t][0];
    free(sums);
    return total / (bench->columns * CLIENT_SITES * world_size);
}

static void check_identities(struct bench *bench)
{
    assert_below(fabs(mean_overlap(bench, bench->given, bench->given) - 1), 1e-13);
    assert_below(fabs(mean_overlap(bench, NULL, bench->given)), 0.5);

    assert_int_equal(qv_field_transpose(bench->first, bench->given, true), QV_OK);
    assert_int_equal(qv_field_multiply(bench->second, bench->first, bench->given), QV_OK);
    assert_below(fabs(mean_overlap(bench, NULL, bench->second) - 1), 1e-13);

    assert_int_equal(qv_field_shift(bench->first, bench->given, bench->client.gauge, 3, -1), QV_OK);
    assert_int_equal(qv_field_shift(bench->second, bench->first, bench->client.gauge, 3, 1), QV_OK);
    assert_below(fabs(mean_overlap(bench, bench->given, bench->first)), 0.5);
    assert_below(fabs(mean_overlap(bench, bench->given, bench->second) - 1), 1e-13);
}

/* The propagator is a unit matrix in spin, and so commutes with any other. */
static void check_spins(struct bench *bench)
{
    double cycle[4][4][2] = {{{0}}};
    for (int spin = 0; spin < 4; spin++)
        cycle[spin][(spin + 1) % 4][1] = 1;
    assert_int_equal(qv_field_multiply_spins(bench->first, **cycle, bench->given, NULL), QV_OK);
    assert_int_equal(qv_field_multiply_spins(bench->second, NULL, bench->given, **cycle), QV_OK);
    assert_below(fabs(mean_overlap(bench, bench->given, bench->first)), 1e-13);
    assert_below(fabs(mean_overlap(bench, bench->first, bench->second) - 1), 1e-13);
}

static void products_and_shifts_of_unitary_propagators_undo_each_other(void **state)
{
    (void)state;
    FOR_EACH_TARGET(target)
    {
        for (int spins = 1; spins <= 4; spins += 3) {
            struct bench bench;
            set_case("%s, %d spins", target, spins);
            bench_open(&bench, target, spins, false);
            check_identities(&bench);
            if (spins == 4)
                check_spins(&bench);
            bench_close(&bench);
        }
    }
}

static void a_dry_run_predicts_the_memory_of_measurements(void **state)
{
    (void)state;
    const qv_projection at_rest = QV_PROJECTION_INIT;
    double *values = zeros((size_t)QV_GAMMAS * 4 * world_size, sizeof(double[2]));
    qv_spectrum spectrum = QV_SPECTRUM_INIT;
    qv_currents currents = QV_CURRENTS_INIT;
    qv_sink sink = QV_SINK_INIT;
    spectrum.meson_values = currents.local = values;
    sink.line = QV_PROTON_U;
    sink.separation = 2;
    const qv_shell shell = {sizeof shell, .width = 1, .steps = 2};
    double bytes[2];
    for (int dry = 0; dry < 2; dry++) {
        struct bench bench;
        qv_context_info info = QV_CONTEXT_INFO_INIT;
        bench_open(&bench, tested_targets[0], 4, dry);
        const qv_gauge *gauge = bench.client.gauge;
        assert_int_equal(qv_field_smear(bench.first, bench.given, &shell, gauge, false), QV_OK);
        assert_int_equal(qv_measure_spectrum(bench.first, bench.first, NULL, &at_rest, &spectrum), QV_OK);
        assert_int_equal(qv_sequential_source(bench.second, bench.first, &sink), QV_OK);
        assert_int_equal(qv_measure_currents(bench.second, bench.given, gauge, &at_rest, &currents), QV_OK);
        qv_context_describe(bench.client.context, &info);
        bytes[dry] = (double)(info.host_bytes + info.gpu_bytes);
        bench_close(&bench);
    }
    free(values);
    assert_below(bytes[0], bytes[1] + 1);
    assert_below(bytes[1], 1.05 * bytes[0]);
}

int run_api_algebra_tests(void)
{
    const struct CMUnitTest api_algebra[] = {
        cmocka_unit_test(products_and_shifts_of_unitary_propagators_undo_each_other),
        cmocka_unit_test(a_dry_run_predicts_the_memory_of_measurements),
    };
    return cmocka_run_group_tests(api_algebra, NULL, NULL);
}

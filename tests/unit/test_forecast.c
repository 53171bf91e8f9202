/* When BiCGStab gives way to multigrid. */
#include "solvers/forecast.h"
#include "tests/unit/harness.h"

#include <math.h>

/* The iteration at which a residual that falls tenfold every `per_decade` iterations makes it change over; or
 * 0. */
static int change_over(struct forecast forecast, double per_decade)
{
    forecast.costs =
        forecast.costs.setup ? forecast.costs : multigrid_costs(&(struct machine){.target = TARGET_AVX512});
    for (int n = 0; n < -per_decade * log10(forecast.tolerance); n += 8)
        if (forecast_favours_multigrid(&forecast, n, pow(10, -n / per_decade)))
            return n;
    return 0;
}

static void multigrid_is_forecast_to_pay_for_light_quarks_and_many_columns(void **state)
{
    (void)state;
    assert_int_equal(change_over((struct forecast){1e-10, 12, .columns = 12}, 15), 0);
    assert_in_range(change_over((struct forecast){1e-10, 12, .columns = 12}, 60), 32, 48);
    assert_int_equal(change_over((struct forecast){1e-10, 1, .columns = 1}, 60), 0);
    assert_in_range(change_over((struct forecast){1e-10, 1, .columns = 1}, 600), 100, 200);
    assert_in_range(change_over((struct forecast){1e-10, 12, .columns = 120}, 15), 32, 48);
    assert_in_range(change_over((struct forecast){1e-10, 12, 12, .has_setup = true}, 15), 32, 48);
    assert_int_equal(change_over((struct forecast){1e-10, 12, .columns = 1200}, 6), 0);
}

static bool pays_on(struct machine machine, double per_decade)
{
    return change_over((struct forecast){1e-10, 12, 12, .costs = multigrid_costs(&machine)}, per_decade) > 0;
}

static void the_forecast_weighs_the_costs_of_the_machine(void **state)
{
    (void)state;
    assert_true(pays_on((struct machine){.target = TARGET_AVX512}, 26));
    assert_false(pays_on((struct machine){.target = TARGET_AVX2}, 26));

    /* A GPU with few sites waits for multigrid's many launches and messages. */
    struct machine gpu = {.is_gpu = true, .local_sites = 32 * 32 * 32 * 64, .messages = MESSAGES_BY_HOST};
    assert_true(pays_on(gpu, 30));
    gpu.local_sites = 16 * 16 * 16 * 16;
    assert_false(pays_on(gpu, 30));
    assert_true(pays_on(gpu, 100));
    gpu.messages = NO_MESSAGES;
    assert_true(pays_on(gpu, 30));
}

int run_forecast_tests(void)
{
    const struct CMUnitTest forecast[] = {
        cmocka_unit_test(multigrid_is_forecast_to_pay_for_light_quarks_and_many_columns),
        cmocka_unit_test(the_forecast_weighs_the_costs_of_the_machine),
    };
    return cmocka_run_group_tests(forecast, NULL, NULL);
}

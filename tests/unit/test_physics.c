#include "physics/contractions/correlator.h"
#include "physics/gauge/heatbath.h"
#include "physics/gauge/host_averages.h"
#include "physics/gauge/starts.h"
#include "tests/unit/rig.h"

#include <stdlib.h>

static double plaquette_of(struct rig *rig)
{
    struct gauge_averages averages;
    assert_int_equal(measure_host_gauge(&averages, &rig->host_gauge, &rig->domain), SUCCESS);
    return averages.plaquette;
}

/* The values are those of Chroma 3.44's reports. */
static void random_starts_are_chromas(void **state)
{
    (void)state;
    struct rig rig;
    struct grid_request split = some_split((int[]){4, 4, 4, 8});
    assert_true(rig_open(&rig, "scalar", &split));
    start_disordered(&rig.host_gauge, &rig.domain, 5 + (6 << 12) + (7 << 24) + (8ULL << 36));
    assert_below(fabs(plaquette_of(&rig) - 0.0044960408185768), 1e-14);
    rig_close(&rig);
    split = some_split((int[]){6, 4, 4, 10});
    assert_true(rig_open(&rig, "scalar", &split));
    start_weak_field(&rig.host_gauge, &rig.domain, 11);
    assert_below(fabs(plaquette_of(&rig) - 0.99470580636189), 1e-14);
    rig_close(&rig);
}

static void the_heatbath_gives_the_same_bits_on_any_ranks(void **state)
{
    (void)state;
    const struct heatbath chain = {5.7, 2, 99};
    const int lattice[4] = {4, 4, 4, 12};
    const struct grid_request split = some_split(lattice);
    struct rig rig;
    assert_true(rig_open(&rig, "scalar", &split));
    heatbath_generate(&rig.host_gauge, &rig.domain, &chain);

    struct status status = {0};
    struct domain alone;
    assert_int_equal(domain_open(&alone, MPI_COMM_SELF,
                                 &(struct domain_options){{.lattice = {XYZT(lattice)}}, .backend = "scalar"},
                                 &status),
                     SUCCESS);
    alone.device.threads = 1;
    struct host_gauge whole = host_gauge_create(&rig.pool, &alone);
    heatbath_generate(&whole, &alone, &chain);
    bool same = true;
    for (int site = 0; site < rig.domain.geometry.volume; site++)
        same &= !memcmp((char *)host_links_of(&rig.host_gauge, site),
                        (char *)host_links_of(&whole, (int)global_site(&rig.domain.geometry, site)),
                        4 * sizeof(su3));
    assert_true(on_every_rank(same));
    assert_below(plaquette_of(&rig), 0.9);
    domain_close(&alone);
    rig_close(&rig);
}

/* At strong coupling the plaquette is beta / 18 + beta^2 / 216 + O(beta^4). Each mean has an error near
 * 0.001. */
static void the_heatbath_follows_the_strong_coupling_series(void **state)
{
    (void)state;
    const int lattice[4] = {4, 4, 4, 4 * world_size}, sweeps = 40 / world_size;
    const struct grid_request split = some_split(lattice);
    struct rig rig;
    assert_true(rig_open(&rig, "scalar", &split));
    for (int beta = 0; beta <= 2; beta += 2) {
        const struct heatbath chain = {beta, 4, 7};
        double sum = 0;
        heatbath_generate(&rig.host_gauge, &rig.domain, &chain);
        for (int sweep = 0; sweep < sweeps; sweep++) {
            heatbath_sweep(&rig.host_gauge, &rig.domain, &chain, chain.sweeps + sweep);
            sum += plaquette_of(&rig);
        }
        assert_below(fabs(sum / sweeps - (beta / 18.0 + beta * beta / 216.0)), 0.004);
    }
    rig_close(&rig);
}

static void the_effective_mass_of_a_cosh_is_its_mass(void **state)
{
    (void)state;
    double correlator[12];
    for (int t = 0; t < 12; t++)
        correlator[(t + 5) % 12] = 3 * cosh(0.4 * (t - 6));
    for (int t = 0; t < 12; t++)
        assert_below(fabs(effective_mass(correlator, 12, 5, t) - 0.4), 1e-12);
    assert_true(isnan(effective_mass((double[]){1, 2, 0, 0}, 4, 0, 0)) &&
                isnan(effective_mass((double[]){1, 2, 0, 0}, 4, 0, 1)));
}

int run_physics_tests(void)
{
    const struct CMUnitTest physics[] = {
        cmocka_unit_test(random_starts_are_chromas),
        cmocka_unit_test(the_heatbath_gives_the_same_bits_on_any_ranks),
        cmocka_unit_test(the_heatbath_follows_the_strong_coupling_series),
        cmocka_unit_test(the_effective_mass_of_a_cosh_is_its_mass),
    };
    return cmocka_run_group_tests(physics, NULL, NULL);
}

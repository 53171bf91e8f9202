/* The links of asqtad and HISQ quarks. */
#include "dslash/staggered/smearing.h"
#include "io/field_inspection.h"
#include "io/gauge_file.h"
#include "physics/gauge/heatbath.h"
#include "tests/unit/plain_staggered.h"

#include <stdio.h>
#include <stdlib.h>

struct smeared_links {
    struct staggered_action action;
    struct reference fat, naik;
};

static void check_smearing(struct rig *rig, const void *argument)
{
    const struct smeared_links *wanted = argument;
    struct gauge fat = gauge_create(&rig->pool, &rig->layout), naik = gauge_create(&rig->pool, &rig->layout);
    smear_fat_and_long(smearer_of(&rig->pool, &rig->domain, &rig->gauge), &fat, &naik, &rig->gauge,
                       &wanted->action);
    assert_below(largest_error(rig, &fat, &wanted->fat), 2e-14);
    assert_below(largest_error(rig, &naik, &wanted->naik), 2e-15);
}

/* One link is not unitary, so that no path may be shortened by U U^+ = 1. */
static void fat_and_long_links_are_sums_of_paths_with_halos(void **state)
{
    (void)state;
    const double u0 = 0.9;
    const struct reference thin = reference_create((int[]){4, 4, 4, 4 * world_size}, NON_UNITARY_LINKS, 3);
    const struct plain_paths paths = {.link = 5.0 / 8,
                                      .three = pow(u0, -2) / 16,
                                      .five = pow(u0, -4) / 64,
                                      .seven = pow(u0, -6) / 384,
                                      .lepage = -pow(u0, -4) / 16};
    const struct smeared_links wanted = {.action = {.kind = ASQTAD, .u0 = u0},
                                         .fat = plain_fat_links(&thin, &paths),
                                         .naik = plain_long_links(&thin, -pow(u0, -2) / 24)};
    check_everywhere(check_smearing, &thin, &wanted);
    free(thin.links), free(wanted.fat.links), free(wanted.naik.links);
}

/* ---- The projection on U(3) ---- */

static const double singular_values[][3] = {
    {1, 1, 1},       {3, 0.7, 0.2},         {1, 1, 1e-4}, {1, 1e-6, 1e-6},   {1, 1e-4, 1e-8},
    {1, 0.5, 1e-12}, {1e-30, 2e-30, 3e-30}, {1, 1, 0},    {1, 1e-13, 1e-17}, {1, 0, 0},
    {0, 0, 0}};

/* A link of `links` is W times a positive matrix with those eigenvalues. */
struct polar_case {
    struct reference links, unitary;
};

static void check_projection(struct rig *rig, const void *argument)
{
    const struct polar_case *wanted = argument;
    const struct geometry *geometry = &rig->domain.geometry;
    project_on_u3(smearer_of(&rig->pool, &rig->domain, &rig->gauge), &rig->gauge);
    assert_int_equal(gauge_download(&rig->host_gauge, &rig->gauge, &rig->domain), SUCCESS);
    bool all_unitary = true, all_near = true;
    for (int site = 0; site < geometry->volume; site++) {
        matrix found[4];
        memcpy(found, host_links_of(&rig->host_gauge, site), sizeof found);
        for (int mu = 0; mu < 4; mu++) {
            const int64_t n = 4 * global_site(geometry, site) + mu;
            const double *sigma = singular_values[n % COUNT_OF(singular_values)];
            const double error = size_of(mix(1, found[mu], -1, wanted->unitary.links[n]));
            const matrix square = sigma[0] == 0 ? zero : one; /* an open boundary stays open */
            all_unitary &= size_of(mix(1, times(found[mu], dagger(found[mu])), -1, square)) < 3e-15;
            all_near &= error * sigma[2] <= 1e-14 * sigma[0];
        }
    }
    assert_true(on_every_rank(all_unitary));
    assert_true(on_every_rank(all_near));
}

static void the_projection_is_unitary_and_as_exact_as_singular_links_allow(void **state)
{
    (void)state;
    const int lattice[4] = {4, 4, 4, 4 * world_size};
    const struct polar_case wanted = {.links = reference_create(lattice, RANDOM_LINKS, 4),
                                      .unitary = reference_create(lattice, RANDOM_LINKS, 5)};
    for (int n = 0; n < 4 * wanted.links.volume; n++) {
        const double *sigma = singular_values[n % COUNT_OF(singular_values)];
        const matrix diagonal = {{{sigma[0], 0, 0}, {0, sigma[1], 0}, {0, 0, sigma[2]}}};
        const bool is_aligned = n < 4 * COUNT_OF(singular_values); /* so that zeros are exact */
        const matrix axes = is_aligned ? one : wanted.links.links[n];
        wanted.unitary.links[n] = mix(cexp(I * n), is_aligned ? one : wanted.unitary.links[n], 0, zero);
        wanted.links.links[n] = times(wanted.unitary.links[n], times(times(axes, diagonal), dagger(axes)));
    }
    check_everywhere(check_projection, &wanted.links, &wanted);
    free(wanted.links.links), free(wanted.unitary.links);
}

/* ---- MILC's values ---- */

enum { FIELD = 1, ACTION, EPSILON = 4, TADPOLE, FAT7 = 8, UNITARY, FAT, LONG, COLUMNS_READ };

/* `text` has the means of Re tr L / 3 and of tr L^+ L / 3. Both are held to the size of the links. */
static void check_invariants(struct rig *rig, const struct gauge *links, const char *text, double accuracy)
{
    double found[2] = {0, 0};
    assert_int_equal(gauge_download(&rig->host_gauge, links, &rig->domain), SUCCESS);
    for (int site = 0; site < rig->domain.geometry.volume; site++) {
        for (int mu = 0; mu < 4; mu++) {
            const su3 link = host_links_of(&rig->host_gauge, site)[mu];
            found[0] += su3_trace(link).re;
            found[1] += su3_overlap(link, link);
        }
    }
    comm_sum(&rig->domain.comm, found, 2);
    char *rest;
    const double mean_trace = strtod(text, &rest), mean_square = strtod(rest, NULL);
    const double count = 12.0 * (double)box_volume(rig->domain.geometry.global);
    assert_below(fabs(found[0] / count - mean_trace), accuracy * sqrt(mean_square));
    assert_below(fabs(found[1] / count - mean_square), accuracy * mean_square);
}

static void check_case(struct rig *rig, char *const *row)
{
    const double accuracy = strstr(row[FIELD], ".milc") ? 1e-7 : 1e-9;
    const struct staggered_action action = {.kind = strcmp(row[ACTION], "hisq") ? ASQTAD : HISQ,
                                            .epsilon = strtod(row[EPSILON], NULL),
                                            .u0 = strtod(row[TADPOLE], NULL)};
    if (!strcmp(row[ACTION], "naive")) {
        check_invariants(rig, &rig->gauge, row[FAT], accuracy);
        return;
    }
    struct smearer *smearer = smearer_of(&rig->pool, &rig->domain, &rig->gauge);
    struct gauge fat = gauge_create(&rig->pool, &rig->layout), naik = gauge_create(&rig->pool, &rig->layout);
    struct gauge links = rig->gauge;
    if (action.kind == HISQ) {
        links = gauge_create(&rig->pool, &rig->layout);
        smear_fat7(smearer, &links, &rig->gauge);
        check_invariants(rig, &links, row[FAT7], accuracy);
        project_on_u3(smearer, &links);
        check_invariants(rig, &links, row[UNITARY], accuracy);
    }
    smear_fat_and_long(smearer, &fat, &naik, &links, &action);
    check_invariants(rig, &fat, row[FAT], accuracy);
    check_invariants(rig, &naik, row[LONG], accuracy);
}

static bool is_generated(const char *name)
{
    return !strcmp(name, "seed7.nersc");
}

static struct reference field_named(const char *shared, const char *name)
{
    static const int generated[4] = {8, 12, 8, 16}, of_a[4] = {4, 4, 4, 8}, of_c[4] = {6, 4, 4, 10};
    const int *lattice = is_generated(name) ? generated : strstr(name, "cfgA") ? of_a : of_c;
    struct rig rig;
    assert_true(rig_open(&rig, "scalar", &(struct grid_request){.lattice = {XYZT(lattice)}}));
    if (is_generated(name)) {
        heatbath_generate(&rig.host_gauge, &rig.domain,
                          &(struct heatbath){.beta = 6, .sweeps = 30, .seed = 7});
    } else {
        char path[4096];
        snprintf(path, sizeof path, "%s/data/chroma/%s", shared, name);
        const struct field_file input = {.path = path};
        struct field_header header = {0};
        struct gauge_averages averages;
        assert_int_equal(field_file_inspect(&header, &input, lattice, &rig.domain.comm), SUCCESS);
        assert_int_equal(gauge_file_read(&rig.host_gauge, &averages, &input, &header, &rig.domain), SUCCESS);
        field_header_release(&header);
    }
    gauge_upload(&rig.gauge, &rig.host_gauge, &rig.domain);
    const struct reference shape = {.lattice = {XYZT(lattice)}, .volume = (int)box_volume(lattice)};
    const struct reference field = gathered(&rig, &rig.gauge, &shape);
    rig_close(&rig);
    return field;
}

/* On one rank without halos, and on several with each grid. */
static int check_row(const struct reference *field, char *const *row)
{
    const struct splits splits = splits_of(field->lattice, false);
    int checked = 0;
    FOR_EACH_TARGET(target)
    {
        for (int n = 0; n < (world_size == 1 ? 1 : splits.count); n++) {
            struct rig rig;
            if (!rig_open(&rig, target, &splits.request[n]))
                continue;
            rig_set_links(&rig, field);
            check_case(&rig, row);
            rig_close(&rig);
            checked++;
        }
    }
    return checked;
}

static void slow_link_invariants_are_those_of_milc(void **state)
{
    (void)state;
    const char *shared = getenv("QUIVER_SHARED");
    if (!shared || !*shared || world_size == 3 || world_size > 4)
        skip();
    char line[4096], field_name[sizeof line] = "";
    snprintf(line, sizeof line, "%s/data/staggered.tsv", shared);
    FILE *table = fopen(line, "r");
    assert_non_null(table);
    struct reference field = {0};
    int cases = 0;
    while (fgets(line, sizeof line, table)) {
        char *row[COLUMNS_READ], *rest = line;
        for (int n = 0; n < COLUMNS_READ; n++)
            row[n] = strsep(&rest, "\t");
        if (line[0] != 's' || (world_size > 1 && !is_generated(row[FIELD])))
            continue;
        if (strcmp(field_name, row[FIELD]) != 0) {
            free(field.links);
            field = field_named(shared, row[FIELD]);
            snprintf(field_name, sizeof field_name, "%s", row[FIELD]);
        }
        cases += check_row(&field, row) > 0;
    }
    fclose(table);
    free(field.links);
    assert_int_equal(cases, world_size == 1 ? 9 : 3);
}

int run_fat_link_tests(void)
{
    const struct CMUnitTest fat_links[] = {
        cmocka_unit_test(fat_and_long_links_are_sums_of_paths_with_halos),
        cmocka_unit_test(the_projection_is_unitary_and_as_exact_as_singular_links_allow),
        cmocka_unit_test(slow_link_invariants_are_those_of_milc),
    };
    return cmocka_run_group_tests(fat_links, NULL, NULL);
}

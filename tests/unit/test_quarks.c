/* Sources, sinks and the smearing of quarks, against plain references on the whole lattice. */
#include "lib/base/noise.h"
#include "physics/contractions/wall_sink.h"
#include "physics/quarks/sources.h"
#include "tests/unit/rig.h"

#include <stdlib.h>

/* Lanes and ranks both cut it. */
static struct grid_request quark_split(void)
{
    struct grid_request split = some_split((int[]){4, 4, 4, 4 * world_size});
    split.self_halos = world_size == 1 ? 9 : 0;
    return split;
}

/* sum += weight link v */
static void add_moved(spinor *sum, double complex weight, matrix link, const spinor *v)
{
    for (int spin = 0; spin < 4; spin++)
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 3; column++)
                sum->e[spin][row] += weight * link.e[row][column] * v->e[spin][column];
}

/* For free(). */
static spinor *plain_smearing(const struct reference *u, const struct gaussian *gaussian, const spinor *in)
{
    const double weight = gaussian->width * gaussian->width / (4 * gaussian->steps);
    const matrix unit = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    spinor *v = memcpy(zeros(u->volume, sizeof *v), in, u->volume * sizeof *v);
    for (int step = 0; step < gaussian->steps; step++) {
        spinor *next = zeros(u->volume, sizeof *next);
        for (int site = 0; site < u->volume; site++) {
            add_moved(&next[site], 1 - weight * (gaussian->left_out == 4 ? 8 : 6), unit, &v[site]);
            for (int mu = 0; mu < 4; mu++) {
                const int ahead = shifted(u, site, mu, 1), behind = shifted(u, site, mu, -1);
                if (mu == gaussian->left_out)
                    continue;
                const double complex phase = cexp(2 * M_PI * I * gaussian->boost[mu] / u->lattice[mu]);
                add_moved(&next[site], weight * phase, u->links[4 * site + mu], &v[ahead]);
                add_moved(&next[site], weight / phase, dagger(u->links[4 * behind + mu]), &v[behind]);
            }
        }
        free(v);
        v = next;
    }
    return v;
}

/* in(x + sites mu), transported to x. Frees `in`. */
static spinor *plain_fetch(const struct reference *u, spinor *in, int mu, int sites)
{
    for (int step = 0; step < abs(sites); step++) {
        spinor *next = zeros(u->volume, sizeof *next);
        for (int site = 0; site < u->volume; site++) {
            const int there = shifted(u, site, mu, sites > 0 ? 1 : -1);
            add_moved(&next[site], 1, sites > 0 ? u->links[4 * site + mu] : dagger(u->links[4 * there + mu]),
                      &in[there]);
        }
        free(in);
        in = next;
    }
    return in;
}

/* Frees `wanted`. */
static void assert_column(struct rig *rig, const struct reference *u, const struct field *field, int column,
                          spinor *wanted)
{
    spinor *found = rig_get(rig, field, column);
    assert_below(distance(u, found, 1, wanted), 1e-14);
    free(found), free(wanted);
}

static void gaussian_smearing_is_that_of_the_covariant_laplacian(void **state)
{
    (void)state;
    const struct grid_request split = quark_split();
    const struct gaussian gaussians[] = {{.width = 1.1, .steps = 3, .left_out = 3},
                                         {.width = 0.8, .steps = 2, .left_out = 0},
                                         {.width = 0.6, .steps = 1, .left_out = 4},
                                         {.width = 0.7, .steps = 2, .left_out = -1},
                                         {.width = 1.1, .steps = 2, .left_out = 3, .boost = {0.4, 0, -1.3}}};
    struct reference u = reference_create(split.lattice, RANDOM_LINKS, 130);
    const spinor *columns[2] = {random_spinors(&u, 131), random_spinors(&u, 132)};
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        assert_true(rig_open(&rig, target, &split));
        rig_set_links(&rig, &u);
        struct field in = rig_field(&rig, DOUBLE, 2), out = rig_field(&rig, DOUBLE, 2);
        rig_put(&rig, &in, columns);
        for (int n = 0; n < COUNT_OF(gaussians); n++) {
            assert_int_equal(smear_quarks(&out, &in, 2, &gaussians[n], &rig.gauge, &rig.domain), SUCCESS);
            assert_column(&rig, &u, &out, n % 2, plain_smearing(&u, &gaussians[n], columns[n % 2]));
        }
        rig_close(&rig);
    }
    free(u.links), free((void *)columns[0]), free((void *)columns[1]);
}

static int coordinate_of(const struct reference *u, int site, int mu)
{
    int x[4];
    box_coordinates(u->lattice, site, x);
    return x[mu];
}

static void put_plain_noise(spinor *v, const struct noise_source *source, int site, int column)
{
    struct noise noise = noise_stream(source->seed, site, UINT32_MAX);
    for (int spin = 0; spin < 4; spin++) {
        for (int colour = 0; colour < 3; colour++) {
            const double complex root =
                (double complex[]){1, -1, I, -I}[(int)(source->roots * noise_uniform(&noise))];
            const int own = source->by_spin && source->by_colour ? 3 * spin + colour
                            : source->by_spin                    ? spin
                            : source->by_colour                  ? colour
                                                                 : 0;
            v->e[spin][colour] = own == column ? root : 0;
        }
    }
}

static double complex plain_wave(const struct reference *u, const struct source *source, int site)
{
    double complex wave = 1;
    for (int mu = 0; mu < 4; mu++)
        wave *= cexp(2 * M_PI * I * source->wave[mu] * (coordinate_of(u, site, mu) - source->at[mu]) /
                     u->lattice[mu]);
    return wave;
}

/* For free(). */
static spinor *plain_source(const struct reference *u, const struct source *source, int column)
{
    spinor *v = zeros(u->volume, sizeof *v);
    for (int site = 0; site < u->volume; site++) {
        const int t = coordinate_of(u, site, 3);
        if (source->profile == NOISE && t >= source->noise.first_slice && t <= source->noise.last_slice)
            put_plain_noise(&v[site], &source->noise, site, column);
        const bool is_on_slice = coordinate_of(u, site, source->direction) == source->at[source->direction];
        if (source->profile == VOLUME || (source->profile == WALL && is_on_slice))
            v[site].e[column / 3][column % 3] = plain_wave(u, source, site);
    }
    if (source->profile == POINT || source->profile == SHELL)
        v[box_index(u->lattice, source->at)].e[column / 3][column % 3] = 1;
    const struct displacement *shift = &source->displacement;
    v = plain_fetch(u, v, shift->direction, shift->is_in_reverse_order ? 0 : -shift->length);
    spinor *smeared = plain_smearing(u, &source->smearing, v);
    free(v);
    return plain_fetch(u, smeared, shift->direction, shift->is_in_reverse_order ? -shift->length : 0);
}

static void each_source_has_its_profile(void **state)
{
    (void)state;
    const struct grid_request split = quark_split();
    const int last = split.lattice[3] - 1;
    const struct source sources[] = {
        {.profile = POINT, .at = {3, 0, 2, last}},
        {.profile = SHELL, .at = {0, 3, 1, last}, .smearing = {.width = 1, .steps = 3, .left_out = 1}},
        {.profile = WALL, .at = {0, 0, 3, 0}, .direction = 2},
        {.profile = WALL, .at = {0, 0, 0, 1}, .direction = 3, .wave = {1, 0, -1}},
        {.profile = VOLUME, .at = {1, 0, 2, 3}, .wave = {1, -1, 0, 0.5}},
        {.profile = POINT, .at = {3, 0, 2, last}, .displacement = {.direction = 3, .length = 2}},
        {.profile = SHELL,
         .smearing = {.width = 1, .steps = 2, .left_out = 3},
         .displacement = {.length = -1}},
        {.profile = SHELL,
         .smearing = {.width = 1, .steps = 2, .left_out = 3, .boost = {0, 0.7}},
         .displacement = {.direction = 1, .length = 1, .is_in_reverse_order = true}},
        {.profile = NOISE,
         .noise = {.roots = 4, .seed = 1ULL << 40, .by_spin = true, .by_colour = true, .last_slice = last}},
        {.profile = NOISE,
         .noise = {.roots = 2, .seed = 7, .by_spin = true, .first_slice = 1, .last_slice = 2}},
        {.profile = NOISE,
         .noise = {.roots = 4, .seed = 8, .by_colour = true, .first_slice = last, .last_slice = last}}};
    struct reference u = reference_create(split.lattice, RANDOM_LINKS, 133);
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        assert_true(rig_open(&rig, target, &split));
        rig_set_links(&rig, &u);
        for (const struct source *source = sources; source < sources + COUNT_OF(sources); source++) {
            struct field out = propagator_create(&rig.pool, &rig.layout);
            assert_int_equal(make_source(&out, source, &rig.gauge, &rig.domain), SUCCESS);
            for (int column = source_columns(source, OF_SPINORS) - 1; column >= 0; column -= 2)
                assert_column(&rig, &u, &out, column, plain_source(&u, source, column));
        }
        rig_close(&rig);
    }
    free(u.links);
}

/* For free(). */
static spinor *plain_wall_sink(const struct reference *u, const spinor *in, int direction)
{
    const matrix unit = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    spinor *sums = zeros(u->lattice[direction], sizeof *sums), *out = zeros(u->volume, sizeof *out);
    for (int site = 0; site < u->volume; site++)
        add_moved(&sums[coordinate_of(u, site, direction)], 1, unit, &in[site]);
    for (int site = 0; site < u->volume; site++)
        out[site] = sums[coordinate_of(u, site, direction)];
    free(sums);
    return out;
}

static double plain_slice_norm(const struct reference *u, const spinor *in, int direction, int slice)
{
    double norm2 = 0;
    for (int n = 0; n < u->volume * SPINOR; n++)
        if (coordinate_of(u, n / SPINOR, direction) == slice)
            norm2 += pow(cabs(((const double complex *)in)[n]), 2);
    return norm2;
}

static void wall_sinks_and_norms_sum_over_the_slices_of_any_direction(void **state)
{
    (void)state;
    const struct grid_request split = quark_split();
    struct reference u = reference_create(split.lattice, UNIT_LINKS, 0);
    const spinor *columns[SPINOR] = {[0] = random_spinors(&u, 134), [1] = random_spinors(&u, 135)};
    columns[SPINOR - 1] = columns[1];
    FOR_EACH_TARGET(target)
    {
        struct rig rig;
        assert_true(rig_open(&rig, target, &split));
        struct field in = rig_field(&rig, DOUBLE, SPINOR), out = rig_field(&rig, DOUBLE, 2);
        rig_put(&rig, &in, columns);
        for (int direction = 0; direction < 4; direction += 3) {
            assert_int_equal(make_wall_sink(&out, &in, 2, direction, &rig.domain), SUCCESS);
            assert_column(&rig, &u, &out, 1, plain_wall_sink(&u, columns[1], direction));

            double *norms = zeros(u.lattice[direction], sizeof *norms);
            assert_int_equal(slice_norms(norms, &in, direction, &rig.domain), SUCCESS);
            for (int t = 0; t < u.lattice[direction]; t++) {
                const double wanted = plain_slice_norm(&u, columns[0], direction, t) +
                                      2 * plain_slice_norm(&u, columns[1], direction, t);
                assert_below(fabs(norms[t] / wanted - 1), 1e-14);
            }
            free(norms);
        }
        rig_close(&rig);
    }
    free(u.links), free((void *)columns[0]), free((void *)columns[1]);
}

/* Its authors publish these, for zeros and for digits of pi. */
static void the_generator_gives_philoxs_known_answers(void **state)
{
    (void)state;
    uint32_t output[4];
    philox(output, (uint32_t[4]){0}, (uint32_t[2]){0});
    assert_memory_equal(output, ((uint32_t[]){0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}),
                        sizeof output);
    philox(output, (uint32_t[]){0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
           (uint32_t[]){0xa4093822, 0x299f31d0});
    assert_memory_equal(output, ((uint32_t[]){0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}),
                        sizeof output);
}

int run_quark_tests(void)
{
    const struct CMUnitTest quarks[] = {
        cmocka_unit_test(gaussian_smearing_is_that_of_the_covariant_laplacian),
        cmocka_unit_test(each_source_has_its_profile),
        cmocka_unit_test(wall_sinks_and_norms_sum_over_the_slices_of_any_direction),
        cmocka_unit_test(the_generator_gives_philoxs_known_answers),
    };
    return cmocka_run_group_tests(quarks, NULL, NULL);
}

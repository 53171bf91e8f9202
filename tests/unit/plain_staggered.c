#include "tests/unit/plain_staggered.h"

#include "comms/gauge_halo.h"
#include "lib/fields/transfer.h"

#include <stdlib.h>

static struct reference links_like(const struct reference *model)
{
    struct reference links = *model;
    links.links = zeros(4 * (size_t)model->volume, sizeof(matrix));
    return links;
}

/* The product of the links along these directions. */
static matrix path_from(const struct reference *thin, int site, const int *directions, int count)
{
    matrix product = one;
    for (int n = 0; n < count; n++) {
        const int mu = axis_of(directions[n]), next = shifted(thin, site, mu, sign_of(directions[n]));
        product = times(product, is_backward(directions[n]) ? dagger(thin->links[4 * next + mu])
                                                            : thin->links[4 * site + mu]);
        site = next;
    }
    return product;
}

/* It steps aside in these directions, then along mu, and back the same way. */
static matrix staple(const struct reference *thin, int site, int mu, const int *aside, int count)
{
    int directions[7];
    for (int n = 0; n < count; n++) {
        directions[n] = aside[n];
        directions[2 * count - n] = opposite_of(aside[n]);
    }
    directions[count] = 2 * mu;
    return path_from(thin, site, directions, 2 * count + 1);
}

static matrix fat_link(const struct reference *thin, const struct plain_paths *paths, int site, int mu)
{
    matrix sum = mix(paths->link, thin->links[4 * site + mu], 0, zero);
    for (int a = 0; a < DIRECTIONS; a++) {
        if (axis_of(a) == mu)
            continue;
        sum = mix(1, sum, paths->three, staple(thin, site, mu, (int[]){a}, 1));
        sum = mix(1, sum, paths->lepage, staple(thin, site, mu, (int[]){a, a}, 2));
        for (int b = 0; b < DIRECTIONS; b++) {
            if (axis_of(b) == mu || axis_of(b) == axis_of(a))
                continue;
            const int last = 2 * (6 - mu - axis_of(a) - axis_of(b));
            sum = mix(1, sum, paths->five, staple(thin, site, mu, (int[]){a, b}, 2));
            sum = mix(1, sum, paths->seven, staple(thin, site, mu, (int[]){a, b, last}, 3));
            sum = mix(1, sum, paths->seven, staple(thin, site, mu, (int[]){a, b, last + 1}, 3));
        }
    }
    return sum;
}

struct reference plain_fat_links(const struct reference *thin, const struct plain_paths *paths)
{
    struct reference fat = links_like(thin);
    for (int site = world_rank; site < thin->volume; site += world_size)
        for (int mu = 0; mu < 4; mu++)
            fat.links[4 * site + mu] = fat_link(thin, paths, site, mu);
    MPI_Allreduce(MPI_IN_PLACE, fat.links, 4 * thin->volume * 2 * LINK, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return fat;
}

struct reference plain_long_links(const struct reference *thin, double factor)
{
    struct reference naik = links_like(thin);
    for (int site = 0; site < thin->volume; site++)
        for (int mu = 0; mu < 4; mu++)
            naik.links[4 * site + mu] =
                mix(factor, path_from(thin, site, (int[]){2 * mu, 2 * mu, 2 * mu}, 3), 0, zero);
    return naik;
}

static int walk(const struct reference *lattice, int site, int mu, int steps)
{
    for (int n = 0; n < abs(steps); n++)
        site = shifted(lattice, site, mu, steps > 0 ? 1 : -1);
    return site;
}

static matrix with_signs(const struct reference *links, const struct staggered_action *action, int site,
                         int mu, int length)
{
    int x[4];
    box_coordinates(links->lattice, site, x);
    const int exponents[4] = {x[3], x[3] + x[0], x[3] + x[0] + x[1], 0};
    double complex factor = exponents[mu] % 2 ? -1 : 1;
    for (int n = 0; n < length; n++)
        factor *=
            cexp(I * action->phase[mu]) * ((x[mu] + n + 1) % links->lattice[mu] ? 1 : action->boundary[mu]);
    return mix(factor, links->links[4 * site + mu], 0, zero);
}

static void add_product(spinor *sum, double weight, matrix u, const spinor *v)
{
    for (int column = 0; column < PLAIN_COLUMNS; column++)
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                sum->e[column][i] += weight * u.e[i][j] * v->e[column][j];
}

spinor *plain_staggered_product(const struct plain_staggered *links, const struct staggered_action *action,
                                const spinor *in, bool adjoint)
{
    const double sign = adjoint ? -1 : 1;
    spinor *out = zeros(links->fat.volume, sizeof *out);
    for (int site = 0; site < links->fat.volume; site++) {
        add_product(&out[site], 2 * action->mass, one, &in[site]);
        for (int length = 1; length <= (links->naik.links ? 3 : 1); length += 2) {
            const struct reference *set = length == 1 ? &links->fat : &links->naik;
            for (int mu = 0; mu < 4; mu++) {
                const int ahead = walk(set, site, mu, length), behind = walk(set, site, mu, -length);
                add_product(&out[site], sign, with_signs(set, action, site, mu, length), &in[ahead]);
                add_product(&out[site], -sign, dagger(with_signs(set, action, behind, mu, length)),
                            &in[behind]);
            }
        }
    }
    return out;
}

void rig_set_staggered_links(struct rig *rig, const struct plain_staggered *links,
                             const struct staggered_action *action)
{
    const struct columns axes = first_columns(4);
    pool_release(&rig->operator_pool);
    struct gauge naik = gauge_create(&rig->operator_pool, &rig->layout);
    if (links->naik.links) {
        rig_set_links(rig, &links->naik);
        gauge_copy(&naik, &rig->gauge, &axes);
    }
    rig_set_links(rig, &links->fat);
    const struct staggered_links given = {.fat = &rig->gauge, .naik = links->naik.links ? &naik : NULL};
    rig->fermion = staggered_of_links(&rig->operator_pool, &rig->domain, &given, action);
    assert_string_equal(rig->status.message, "");
}

void rig_set_staggered(struct rig *rig, const struct reference *thin, const struct staggered_action *action)
{
    rig_set_links(rig, thin);
    pool_release(&rig->operator_pool);
    rig->fermion = staggered_create(&rig->operator_pool, &rig->domain, &rig->gauge, action);
    assert_string_equal(rig->status.message, "");
}

/* The columns of a rank's own spinors are arrays with gaps. */
static struct plain_layout columns_within(void *columns[PLAIN_COLUMNS], spinor *local, int volume)
{
    for (int c = 0; c < PLAIN_COLUMNS; c++)
        columns[c] = local->e[c];
    return (struct plain_layout){
        .order = LEXICOGRAPHIC, .volume = volume, .numbers = 2 * COLOUR_VECTOR, .stride = sizeof *local};
}

struct field rig_put_staggered(struct rig *rig, const spinor *plain)
{
    const struct geometry *geometry = &rig->domain.geometry;
    struct field field = field_create(&rig->pool, colour_vector_space(&rig->layout), DOUBLE, PLAIN_COLUMNS);
    spinor *local = zeros(geometry->volume + 1, sizeof *local);
    void *columns[PLAIN_COLUMNS];
    for (int site = 0; site < geometry->volume; site++)
        local[site] = plain[global_site(geometry, site)];
    const struct plain_layout layout = columns_within(columns, local, geometry->volume);
    field_import(&field, (const void *const *)columns, PLAIN_COLUMNS, &layout);
    free(local);
    return field;
}

spinor *rig_get_staggered(struct rig *rig, const struct field *field)
{
    const struct geometry *geometry = &rig->domain.geometry;
    const int volume = (int)box_volume(geometry->global);
    spinor *local = zeros(geometry->volume + 1, sizeof *local), *whole = zeros(volume, sizeof *whole);
    void *columns[PLAIN_COLUMNS];
    const struct plain_layout layout = columns_within(columns, local, geometry->volume);
    field_export(columns, field, PLAIN_COLUMNS, &layout);
    for (int site = 0; site < geometry->volume; site++)
        whole[global_site(geometry, site)] = local[site];
    free(local);
    MPI_Allreduce(MPI_IN_PLACE, whole, volume * 2 * SPINOR, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return whole;
}

/* In two batches, whose columns are not their slots. */
spinor *rig_apply_staggered(struct rig *rig, const struct fermion *fermion, const spinor *in, bool adjoint)
{
    const struct columns all = first_columns(PLAIN_COLUMNS);
    const struct columns batches[] = {{.count = 3, .index = {0, 2, 3}}, {.count = 1, .index = {1}}};
    struct pool scratch = {.device = &rig->domain.device};
    struct field wide = rig_put_staggered(rig, in);
    struct field from = fermion_field(&scratch, fermion, ALL_SITES, all.count),
                 to = field_like(&scratch, &from, all.count);
    struct hopper *hopper = hopper_of(&scratch, fermion, all.count);
    field_narrow(&from, NULL, &wide, &all);
    for (int n = 0; n < COUNT_OF(batches); n++)
        hop_whole_operator(hopper, &to, &from, adjoint, NULL, &batches[n]);
    field_zero(&wide, &all);
    field_absorb(&wide, NULL, &to, &all);
    spinor *out = rig_get_staggered(rig, &wide);
    pool_release(&scratch);
    comm_agree(&rig->domain.comm);
    assert_string_equal(rig->status.message, "");
    return out;
}

#include "tests/unit/plain_links.h"

#include <stdlib.h>

matrix mix(double complex a, matrix x, double complex b, matrix y)
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            x.e[i][j] = a * x.e[i][j] + b * y.e[i][j];
    return x;
}

const matrix zero = {0}, one = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

double complex trace(matrix a)
{
    return a.e[0][0] + a.e[1][1] + a.e[2][2];
}

double size_of(matrix a)
{
    return sqrt(creal(trace(times(a, dagger(a)))));
}

matrix traceless_anti_hermitian(matrix a)
{
    a = mix(0.5, a, -0.5, dagger(a));
    return mix(1, a, -trace(a) / 3, one);
}

matrix taylor_exp(matrix a)
{
    matrix sum = one, term = one;
    for (int n = 1; n < 40; n++) {
        term = mix(1.0 / n, times(term, a), 0, zero);
        sum = mix(1, sum, 1, term);
    }
    return sum;
}

struct reference field_of(int y_extent, int t_extent, enum link_kind kind)
{
    return reference_create((int[]){4, y_extent, world_size > 2 ? 4 * world_size : 8, t_extent}, kind, 40);
}

void check_everywhere(gauge_check *check, const struct reference *field, const void *argument)
{
    const struct splits splits = splits_of(field->lattice, false);
    FOR_EACH_TARGET(target)
    {
        int checked = 0;
        for (int n = 0; n < splits.count; n++) {
            struct rig rig;
            if (!rig_open(&rig, target, &splits.request[n]))
                continue;
            rig_set_links(&rig, field);
            check(&rig, argument);
            rig_close(&rig);
            checked++;
        }
        assert_true(checked > 0);
    }
}

double largest_error(struct rig *rig, const struct gauge *gauge, const struct reference *wanted)
{
    const struct geometry *geometry = &rig->domain.geometry;
    memset(rig->host_gauge.links, 0, host_link_count(geometry) * sizeof(su3));
    assert_int_equal(gauge_download(&rig->host_gauge, gauge, &rig->domain), SUCCESS);
    double largest = 0;
    for (int site = 0; site < geometry->volume; site++) {
        matrix found[4];
        memcpy(found, host_links_of(&rig->host_gauge, site), sizeof found);
        for (int mu = 0; mu < 4; mu++) {
            const double error =
                size_of(mix(1, found[mu], -1, wanted->links[4 * global_site(geometry, site) + mu]));
            largest = isnan(error) ? INFINITY : fmax(largest, error);
        }
    }
    comm_max(&rig->domain.comm, &largest, 1);
    return largest;
}

struct reference copy_of(const struct reference *original)
{
    struct reference field = *original;
    field.links = zeros(field.volume, sizeof(matrix[4]));
    memcpy(field.links, original->links, field.volume * sizeof(matrix[4]));
    return field;
}

struct walk {
    int site;
    matrix path;
};

static struct walk go(const struct reference *field, struct walk walk, int mu, int distance)
{
    for (int n = 0; n < abs(distance); n++) {
        const int next = shifted(field, walk.site, mu, distance > 0 ? 1 : -1);
        walk.path = times(walk.path, distance > 0 ? field->links[4 * walk.site + mu]
                                                  : dagger(field->links[4 * next + mu]));
        walk.site = next;
    }
    return walk;
}

matrix rectangle(const struct reference *field, int x, int mu, int a, int nu, int b)
{
    const struct walk half = go(field, go(field, (struct walk){.site = x, .path = one}, mu, a), nu, b);
    return go(field, go(field, half, mu, -a), nu, -b).path;
}

void transform_site(struct reference *field, int x, matrix g)
{
    for (int mu = 0; mu < 4; mu++) {
        matrix *ahead = &field->links[4 * x + mu],
               *behind = &field->links[4 * shifted(field, x, mu, -1) + mu];
        *ahead = times(g, *ahead);
        *behind = times(*behind, dagger(g));
    }
}

struct reference randomly_transformed(const struct reference *original)
{
    struct reference field = copy_of(original), g = reference_create(field.lattice, RANDOM_LINKS, 41);
    for (int x = 0; x < field.volume; x++)
        transform_site(&field, x, g.links[x]);
    free(g.links);
    return field;
}

struct reference gathered(struct rig *rig, const struct gauge *gauge, const struct reference *model)
{
    const struct geometry *geometry = &rig->domain.geometry;
    struct reference field = *model;
    field.links = zeros(field.volume, sizeof(matrix[4]));
    assert_int_equal(gauge_download(&rig->host_gauge, gauge, &rig->domain), SUCCESS);
    for (int site = 0; site < geometry->volume; site++)
        memcpy(&field.links[4 * global_site(geometry, site)], host_links_of(&rig->host_gauge, site),
               sizeof(matrix[4]));
    MPI_Allreduce(MPI_IN_PLACE, field.links, 4 * 18 * field.volume, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return field;
}

void open_one_rig(struct rig *rig, const struct reference *field)
{
    const struct grid_request split = some_split(field->lattice);
    const char *best = NULL;
    FOR_EACH_TARGET(target)
    {
        if (rig_open(rig, target, &split)) {
            rig_close(rig);
            best = target;
        }
    }
    if (!best)
        skip();
    rig_open(rig, best, &split);
    rig_set_links(rig, field);
}

#include "tests/unit/plain_links.h"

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

#include "tests/unit/plain_mobius.h"

#include "lib/fields/transfer.h"

#include <stdlib.h>

static size_t spinors_of(const struct plain_mobius *mobius)
{
    return (size_t)mobius->links.volume * mobius->action.walls.slices;
}

spinor *random_slices(const struct plain_mobius *mobius, uint64_t seed)
{
    return random_spinors(&(struct reference){.volume = (int)spinors_of(mobius)}, seed);
}

spinor *plain_mix(const struct plain_mobius *mobius, double constant, double slope, const spinor *in)
{
    const int volume = mobius->links.volume, slices = mobius->action.walls.slices;
    spinor *out = zeros(spinors_of(mobius), sizeof *out);
    for (int s = 0; s < slices; s++) {
        for (int spin = 0; spin < 4; spin++) {
            const int from = spin < 2 ? s - 1 : s + 1, wrapped = (from + slices) % slices;
            const double factor = slope * (from == wrapped ? 1 : -mobius->action.wilson.mass);
            for (int site = 0; site < volume; site++)
                for (int i = 0; i < 3; i++)
                    out[s * volume + site].e[spin][i] = constant * in[s * volume + site].e[spin][i] +
                                                        factor * in[wrapped * volume + site].e[spin][i];
        }
    }
    return out;
}

spinor *plain_mobius_product(const struct plain_mobius *mobius, const spinor *in)
{
    const struct walls *walls = &mobius->action.walls;
    const int volume = mobius->links.volume;
    struct action wilson = mobius->action.wilson;
    wilson.mass = -walls->m5;
    spinor *mixed = plain_mix(mobius, walls->b, walls->c, in), *out = plain_mix(mobius, 1, -1, in);
    for (int s = 0; s < walls->slices; s++) {
        spinor *product = reference_product(&mobius->links, &wilson, mixed + s * volume);
        for (int site = 0; site < volume; site++)
            for (int spin = 0; spin < 4; spin++)
                for (int i = 0; i < 3; i++)
                    out[s * volume + site].e[spin][i] += product[site].e[spin][i];
        free(product);
    }
    free(mixed);
    return out;
}

double distance_of_slices(const struct plain_mobius *mobius, const spinor *a, const spinor *b)
{
    return distance(&(struct reference){.volume = (int)spinors_of(mobius)}, a, 1, b);
}

void rig_set_mobius(struct rig *rig, const struct plain_mobius *mobius)
{
    rig_set_links(rig, &mobius->links);
    pool_release(&rig->operator_pool);
    rig->fermion =
        mobius_create(&rig->operator_pool, &rig->domain, &rig->layout, &rig->gauge, &mobius->action);
    assert_string_equal(rig->status.message, "");
}

struct field rig_put_slices(struct rig *rig, const spinor *in, int columns)
{
    const struct geometry *geometry = &rig->domain.geometry;
    const int slices = rig->fermion->space.site_records;
    struct field field = field_of_zeros(&rig->pool, rig->fermion->space, DOUBLE, columns),
                 last = field_from_column(&field, columns - 1);
    spinor *local = zeros((size_t)geometry->volume * slices, sizeof *local);
    for (int site = 0; site < geometry->volume; site++)
        for (int s = 0; s < slices; s++)
            local[site * slices + s] = in[s * box_volume(geometry->global) + global_site(geometry, site)];
    field_import(&last, (const void *[]){local}, 1, NULL);
    free(local);
    return field;
}

spinor *rig_get_slices(struct rig *rig, const struct field *field)
{
    const struct geometry *geometry = &rig->domain.geometry;
    const int slices = field->space.site_records, volume = (int)box_volume(geometry->global);
    const struct field last = field_from_column(field, field_columns(field) - 1);
    spinor *local = zeros((size_t)geometry->volume * slices, sizeof *local),
           *whole = zeros((size_t)volume * slices, sizeof *whole);
    field_export((void *[]){local}, &last, 1, NULL);
    for (int site = 0; site < geometry->volume; site++)
        for (int s = 0; s < slices; s++)
            whole[(int64_t)s * volume + global_site(geometry, site)] = local[site * slices + s];
    free(local);
    comm_sum(&rig->domain.comm, (double *)whole, 2 * SPINOR * volume * slices);
    return whole;
}

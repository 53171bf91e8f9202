#include "physics/quarks/propagator.h"

#include "lib/fields/slices.h"

#include <float.h>
#include <math.h>

struct space propagator_space(const struct layout *layout, enum quark_kind kind)
{
    return kind == OF_COLOUR_VECTORS ? colour_vector_space(layout) : spinor_space(layout);
}

struct field propagator_of_kind(struct pool *pool, const struct layout *layout, enum quark_kind kind)
{
    return field_of_zeros(pool, propagator_space(layout, kind), DOUBLE, propagator_shape(kind).columns);
}

struct field propagator_create(struct pool *pool, const struct layout *layout)
{
    return propagator_of_kind(pool, layout, OF_SPINORS);
}

int slice_norms(double *norms, const struct field *propagator, int direction, struct domain *domain)
{
    const struct columns all = first_columns(shape_of(propagator).columns);
    struct pool scratch = {.device = &domain->device};
    struct slices slices;
    slices_create(&slices, &scratch, propagator->space.layout, direction, all.count);
    double *squares = pool_take(&scratch, HOST_MEMORY, sizeof(double) * all.count * slices.count);
    slices_add_squares(&slices, &(struct sliced_field){.field = *propagator, .squares = squares}, 1, NULL,
                       &all);
    if (!comm_agree(&domain->comm) && !domain->device.dry) {
        for (int t = 0; t < slices.count; t++) {
            norms[t] = 0;
            FOR_EACH_COLUMN(c, &all)
                norms[t] += squares[c * slices.count + t];
        }
        comm_sum(&domain->comm, norms, slices.count);
    }
    pool_release(&scratch);
    return domain->status->code;
}

bool fits_single_precision(const double *norms, int direction, const int lattice[4], enum quark_kind kind)
{
    const double entries = (double)box_volume(lattice) / lattice[direction] * propagator_site_reals(kind);
    bool fits = true;
    for (int t = 0; t < lattice[direction]; t++)
        fits &= norms[t] == 0 || (sqrt(norms[t] / entries) >= FLT_MIN && sqrt(norms[t]) <= FLT_MAX);
    return fits;
}

void clear_time_boundaries(struct field *propagator)
{
    const struct columns all = first_columns(SPINOR);
    struct pool scratch = {.device = field_device(propagator)};
    struct slices slices;
    slices_create(&slices, &scratch, propagator->space.layout, 3, SPINOR);
    bool *is_kept = pool_take(&scratch, HOST_MEMORY, sizeof(bool) * SPINOR * slices.count);
    for (int c = 0; is_kept && c < SPINOR; c++)
        for (int t = 1; t < slices.count - 1; t++)
            is_kept[c * slices.count + t] = true;
    slices_keep(&slices, propagator, is_kept, &all);
    pool_release(&scratch);
}

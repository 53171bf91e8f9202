#include "dslash/fermion.h"

#include "lib/fields/gauge.h"

struct field fermion_field(struct pool *pool, const struct fermion *fermion, enum sites sites, int columns)
{
    return field_create(pool, space_on(fermion->space, sites), fermion->precision, columns);
}

const struct fermion *fermion_narrow(struct pool *pool, const struct fermion *exact, enum precision precision,
                                     bool compress)
{
    return exact->ops->narrow(exact, pool, precision, compress);
}

struct hopper *hopper_of(struct pool *pool, const struct fermion *fermion, int max_columns)
{
    return fermion ? fermion->ops->hopper(fermion, pool, max_columns) : NULL;
}

static void finish_hopper(void *hopper)
{
    halo_destroy(&((struct hopper *)hopper)->halo);
}

struct hopper *hopper_on_stencil(struct pool *pool, const struct fermion *fermion,
                                 const struct stencil *stencil, int words, int max_columns)
{
    struct hopper *hopper = pool_take_object(pool, sizeof *hopper, finish_hopper);
    if (!hopper)
        return NULL;
    hopper->fermion = fermion;
    halo_create(&hopper->halo, pool, fermion->domain, stencil, words, word_bytes(fermion->precision),
                max_columns);
    return hopper;
}

struct hopper *hopper_with_halo(struct pool *pool, const struct fermion *fermion, int words, int max_columns)
{
    return hopper_on_stencil(pool, fermion, layout_stencil(fermion->space.layout, fermion->precision), words,
                             max_columns);
}

int fermion_find_joints(struct fermion *fermion, struct pool *pool, const struct gauge *gauge,
                        const double boundary[4])
{
    struct domain *domain = fermion->domain;
    double *joints[4];
    for (int mu = 0; mu < 4; mu++) {
        joints[mu] = pool_take(pool, HOST_MEMORY, domain->geometry.global[mu] * sizeof(double));
        fermion->joints[mu] = joints[mu];
    }
    gauge_mark_linked_slices(joints, gauge);
    if (comm_agree(&domain->comm) || domain->device.dry)
        return domain->status->code;
    for (int mu = 0; mu < 4; mu++) {
        const int slices = domain->geometry.global[mu];
        comm_max(&domain->comm, joints[mu], slices);
        if (boundary[mu] == 0)
            joints[mu][slices - 1] = 0;
        if (fermion->has_open_time && mu == 3)
            joints[mu][0] = joints[mu][slices - 2] = joints[mu][slices - 1] = 0;
    }
    return SUCCESS;
}

static bool has_work(const struct hopper *hopper, const struct columns *columns)
{
    return columns->count > 0 && !hopper->fermion->domain->device.dry;
}

void hop_apply(struct hopper *hopper, const struct hop *hop, const struct columns *columns)
{
    if (has_work(hopper, columns))
        hopper->fermion->ops->hop(hopper, hop, columns);
}

void hop_one_direction(struct hopper *hopper, const struct hop *hop, int direction,
                       const struct columns *columns)
{
    if (has_work(hopper, columns))
        hopper->fermion->ops->one_direction(hopper, hop, direction, columns);
}

void hop_whole_operator(struct hopper *hopper, struct field *out, const struct field *in, bool adjoint,
                        const struct scalars *sums, const struct columns *columns)
{
    /* out = -(K in - A in) */
    struct hop hop = {
        .out = out, .in = in, .x = in, .term = TERM_ON_X, .negated = true, .adjoint = adjoint, .sums = sums};
    for (hop.parity = 0; hop.parity < 2; hop.parity++)
        hop_apply(hopper, &hop, columns);
}

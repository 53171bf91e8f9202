#include "physics/quarks/transport.h"

#include "physics/quarks/transport_kernels.h"

DOUBLE_KERNEL_DIRECTORY(directory, transport_kernels);

struct transporter {
    const struct gauge *gauge;
    struct halo halo;
};

static void finish(void *transporter)
{
    halo_destroy(&((struct transporter *)transporter)->halo);
}

struct transporter *transporter_of(struct pool *pool, const struct gauge *gauge, struct domain *domain,
                                   int record, int max_columns)
{
    struct transporter *transporter = pool_take_object(pool, sizeof *transporter, finish);
    if (!transporter)
        return NULL;
    transporter->gauge = gauge;
    halo_create(&transporter->halo, pool, domain, layout_stencil(gauge->layout, DOUBLE),
                record_words(DOUBLE, record), word_bytes(DOUBLE), max_columns);
    return transporter;
}

static void count_work(const struct field *out, const struct transport_weights *weights,
                       const struct columns *columns)
{
    const int record = out->space.record;
    const int direction_flops = record / 3 * 72; /* a link times each spin, added to a sum */
    int directions = 0;
    for (int direction = 0; direction < DIRECTIONS; direction++)
        directions += weights->neighbour[direction] != 0;
    const double link_bytes = column_bytes(out) * LINK / record;
    field_count_work(out, columns, 2 * record + directions * direction_flops,
                     2 * column_bytes(out) + directions * link_bytes / columns->count);
}

static void transport_onto(struct transporter *transporter, int parity, struct field *out,
                           const struct field *in, const struct transport_weights *weights,
                           const struct columns *columns)
{
    const struct transport_kernels *kernels = directory[field_target(out)];
    struct halo *halo = &transporter->halo;
    const struct stencil *stencil = halo->stencil;
    struct transport_args args = {.launch = {.columns = *columns},
                                  .gauge = *transporter->gauge,
                                  .out = view_of(out, parity),
                                  .own = view_of(in, parity),
                                  .neighbours = view_of(in, !parity),
                                  .site = stencil->site[parity],
                                  .neighbour = stencil->neighbour[parity],
                                  .orders = &stencil->orders,
                                  .own_weight = weights->own,
                                  .streaming = outgrows_caches(out, columns)};
    if (weights->has_one_slice) {
        const struct geometry *geometry = &out->space.layout->geometry;
        args.slice = weights->slice - geometry->origin[weights->across];
        args.slice_stride = box_stride(geometry->local, weights->across);
        args.slice_extent = geometry->local[weights->across];
    }
    struct quark_pack_args pack = {
        .in = args.neighbours, .face_source = stencil->face_source[parity], .orders = &stencil->orders};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        args.weight[direction] = weights->neighbour[direction];
        const double angle = sign_of(direction) * weights->angle[axis_of(direction)];
        args.phase[direction] = dcomplex_of(cos(angle), sin(angle));
        args.ghosts[direction] = halo_ghosts(halo, direction, columns->count);
        pack.faces[direction] = halo_packed(halo, direction, columns->count);
        pack.face_first[direction + 1] = stencil->face_first[direction + 1];
    }
    halo_run(halo, &(struct stencil_pass){.kernel = entry_for(out, kernels->transport),
                                          .pack = entry_for(out, kernels->pack),
                                          .arguments = &args.launch,
                                          .pack_arguments = &pack.launch,
                                          .options = {.precision = DOUBLE, .variant = 1},
                                          .parity = parity,
                                          .items_per_site = 1,
                                          .pack_items_per_site = 1});
    if (!weights->has_one_slice)
        count_work(out, weights, columns);
}

void transport(struct transporter *transporter, struct field *out, const struct field *in,
               const struct transport_weights *weights, const struct columns *columns)
{
    for (int parity = 0; parity < 2 && !field_device(out)->dry; parity++)
        transport_onto(transporter, parity, out, in, weights, columns);
}

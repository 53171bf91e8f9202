#include "comms/gauge_halo.h"

#include "comms/gauge_halo_kernels.h"
#include "lib/device/record_sizes.h"

DOUBLE_KERNEL_DIRECTORY(directory, gauge_halo_kernels);

void link_faces_create(struct link_faces *faces, struct pool *pool, struct domain *domain,
                       const struct layout *layout, const int items[DIRECTIONS], int columns)
{
    faces->stencil = *layout_stencil(layout, DOUBLE);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        faces->stencil.face_first[direction + 1] = faces->stencil.face_first[direction] + items[direction];
    halo_create(&faces->halo, pool, domain, &faces->stencil, 2 * LINK, sizeof(double), columns);
}

/* The axes take turns, and each passes on the margins of the earlier ones. That fills the corners. */
static struct margin_args margin_in(const struct gauge *gauge, int direction)
{
    const int mu = axis_of(direction);
    struct margin_args args = {.gauge = *gauge, .direction = direction, .extent = {XYZT(gauge->extent)}};
    for (int earlier = 0; earlier < mu; earlier++) {
        args.first[earlier] = -gauge->margin[earlier];
        args.extent[earlier] += 2 * gauge->margin[earlier];
    }
    args.first[mu] = is_backward(direction) ? -gauge->margin[mu] : gauge->extent[mu];
    args.extent[mu] = gauge->margin[mu];
    args.launch.count = (int)box_volume(args.extent);
    return args;
}

void gauge_halo_create(struct gauge_halo *halo, struct pool *pool, struct domain *domain,
                       const struct gauge *model)
{
    for (int mu = 0; mu < 4; mu++) {
        int items[DIRECTIONS] = {0};
        items[2 * mu] = items[2 * mu + 1] = margin_in(model, 2 * mu).launch.count;
        link_faces_create(&halo->across[mu], pool, domain, model->layout, items, 4);
    }
}

void gauge_halo_destroy(struct gauge_halo *halo)
{
    for (int mu = 0; mu < 4; mu++)
        halo_destroy(&halo->across[mu].halo);
}

static void run_on_margin(const struct kernel *kernel, const struct gauge *gauge, int direction,
                          struct view face, const struct columns *links)
{
    struct margin_args args = margin_in(gauge, direction);
    args.launch.columns = *links;
    args.face = face;
    gauge_launch_items(gauge, kernel, &args.launch, NULL);
}

void gauge_halo_fill(struct gauge_halo *halo, struct gauge *gauge, const struct columns *directions)
{
    const struct device *device = gauge_device(gauge);
    const struct gauge_halo_kernels *kernels = directory[device->target];
    for (int mu = 0; mu < 4; mu++) {
        struct halo *faces = &halo->across[mu].halo;
        if (!gauge->margin[mu] || !directions->count || device->dry)
            continue;
        for (int side = 2 * mu; side <= 2 * mu + 1; side++)
            run_on_margin(&kernels->pack_margin, gauge, side, halo_packed(faces, side, directions->count),
                          directions);
        halo_exchange(faces, directions->count);
        for (int side = 2 * mu; side <= 2 * mu + 1; side++)
            run_on_margin(&kernels->unpack_margin, gauge, side, halo_ghosts(faces, side, directions->count),
                          directions);
    }
}

int gauge_fill_margins(struct gauge *gauge, struct domain *domain)
{
    const struct columns all = first_columns(4);
    struct pool scratch = {.device = &domain->device};
    struct gauge_halo halo;
    gauge_halo_create(&halo, &scratch, domain, gauge);
    if (!comm_agree(&domain->comm))
        gauge_halo_fill(&halo, gauge, &all);
    gauge_halo_destroy(&halo);
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}

#include "lib/fields/gauge_transfer.h"

#include "lib/device/pool.h"
#include "lib/fields/gauge_kernels.h"

#include <string.h>

DOUBLE_KERNEL_DIRECTORY(directory, gauge_kernels);

enum { MAX_PIECE_SITES = 1 << 14 };

/* Consecutive sites on their way to or from a GPU, as [site][mu] without gaps. */
struct piece {
    int first_site, sites;
    char *on_host, *on_device;
};

/* Packs the piece on the host from the arrays, or unpacks it into them. */
static void copy_on_host(const struct piece *piece, const struct link_arrays *arrays,
                         const struct gauge *gauge, enum copy_direction direction)
{
    const size_t link_bytes = plain_record_bytes(&arrays->layout);
#pragma omp parallel for num_threads(gauge_device(gauge)->threads)
    for (int n = 0; n < piece->sites; n++) {
        int x[4];
        box_coordinates(gauge->box, piece->first_site + n, x);
        const int number = (int)box_index(arrays->extent, x);
        for (int mu = 0; mu < 4; mu++) {
            char *in_array = plain_record(&arrays->layout, arrays->of_direction[mu], number, parity_of(x));
            char *in_piece = piece->on_host + (4 * n + mu) * link_bytes;
            if (direction == TO_DEVICE)
                memcpy(in_piece, in_array, link_bytes);
            else
                memcpy(in_array, in_piece, link_bytes);
        }
    }
}

/* A GPU has one lane, so its items are the sites of the box. */
static void transfer_piece(const struct piece *piece, const struct link_arrays *arrays,
                           const struct gauge *gauge, enum copy_direction direction)
{
    struct device *device = gauge_device(gauge);
    const struct gauge_kernels *kernels = directory[device->target];
    const size_t link_bytes = plain_record_bytes(&arrays->layout), bytes = 4 * link_bytes * piece->sites;
    struct link_transfer_args args = {
        .launch = {.first = piece->first_site, .count = piece->sites, .columns = first_columns(4)},
        .gauge = *gauge,
        .arrays = {.layout = arrays->layout, .extent = {XYZT(gauge->box)}},
        .first_site = piece->first_site};
    args.arrays.layout.order = LEXICOGRAPHIC;
    args.arrays.layout.stride = 4 * link_bytes;
    for (int mu = 0; mu < 4; mu++)
        args.arrays.of_direction[mu] = piece->on_device + mu * link_bytes;

    if (direction == TO_DEVICE) {
        copy_on_host(piece, arrays, gauge, direction);
        device_transfer(device, TO_DEVICE, piece->on_device, piece->on_host, bytes);
        gauge_launch_items(gauge, &kernels->gather_links, &args.launch, NULL);
    } else {
        gauge_launch_items(gauge, &kernels->scatter_links, &args.launch, NULL);
        device_transfer(device, TO_HOST, piece->on_host, piece->on_device, bytes);
        copy_on_host(piece, arrays, gauge, direction);
    }
}

static void transfer_in_pieces(const struct link_arrays *arrays, const struct gauge *gauge,
                               enum copy_direction direction)
{
    struct pool scratch = {.device = gauge_device(gauge)};
    const int sites = gauge_sites(gauge), most_sites = sites < MAX_PIECE_SITES ? sites : MAX_PIECE_SITES;
    const size_t bytes = 4 * plain_record_bytes(&arrays->layout) * most_sites;
    struct piece piece = {.on_host = pool_take(&scratch, HOST_MEMORY, bytes)};
    piece.on_device = pool_take(&scratch, DEVICE_MEMORY, bytes);
    for (int first = 0; first < sites && !device_skips_work(scratch.device); first += most_sites) {
        piece.first_site = first;
        piece.sites = sites - first < most_sites ? sites - first : most_sites;
        transfer_piece(&piece, arrays, gauge, direction);
    }
    pool_release(&scratch);
}

static void transfer(const struct link_arrays *arrays, const struct gauge *gauge,
                     enum copy_direction direction)
{
    struct device *device = gauge_device(gauge);
    const bool kernels_reach_arrays = !device_is_gpu(device) || arrays->layout.on_gpu;
    if (kernels_reach_arrays) {
        const struct gauge_kernels *kernels = directory[device->target];
        const struct columns directions = first_columns(4);
        struct link_transfer_args args = {.gauge = *gauge, .arrays = *arrays};
        gauge_launch(gauge, direction == TO_DEVICE ? &kernels->gather_links : &kernels->scatter_links,
                     &args.launch, &directions, NULL);
    } else {
        transfer_in_pieces(arrays, gauge, direction);
    }
    device_wait(device, COMPUTE_STREAM);
}

void gauge_from_arrays(struct gauge *gauge, const struct link_arrays *arrays)
{
    transfer(arrays, gauge, TO_DEVICE);
}

void gauge_to_arrays(const struct link_arrays *arrays, const struct gauge *gauge)
{
    transfer(arrays, gauge, TO_HOST);
}

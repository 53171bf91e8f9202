#include "physics/contractions/momenta.h"

#include <stdlib.h>
#include <string.h>

DOUBLE_KERNEL_DIRECTORY(directory, contraction_kernels);

const struct contraction_kernels *contraction_kernels_of(const struct domain *domain)
{
    return directory[domain->device.target];
}

/* A plane wave, and its share in one of the listed momenta. */
struct wave {
    int p[3], listed;
    double weight;
};

/* A slice's three axes are the lattice's directions without that of the decay. */
static int direction_of_axis(const struct momenta *m, int axis)
{
    return axis < m->frame.direction ? axis : axis + 1;
}

/* Of all that are averaged with p, the one that is positive where it can be, and falls within each family. */
static void representative(int out[3], const int p[3], const struct momenta *m,
                           const struct symmetry *average)
{
    memcpy(out, p, sizeof(int[3]));
    if (!average)
        return;
    for (int axis = 0; axis < 3; axis++)
        if (!average->keeps_sign[direction_of_axis(m, axis)])
            out[axis] = abs(out[axis]);
    for (int axis = 0; axis < 3; axis++) {
        for (int later = axis + 1; later < 3; later++) {
            const bool may_swap =
                average->family[direction_of_axis(m, axis)] == average->family[direction_of_axis(m, later)];
            if (may_swap && out[later] > out[axis]) {
                const int larger = out[later];
                out[later] = out[axis];
                out[axis] = larger;
            }
        }
    }
}

/* A wave that is its own representative is a listed momentum too. */
static void add_wave(struct momenta *m, const int p[3], const struct symmetry *average)
{
    int listed[3];
    representative(listed, p, m, average);
    const bool is_listed = memcmp(listed, p, sizeof listed) == 0;
    if (m->waves) {
        memcpy(m->waves[m->args.waves].p, p, sizeof listed);
        if (is_listed)
            memcpy(m->momentum[m->count], p, sizeof listed);
    }
    m->args.waves++;
    if (is_listed)
        m->count++;
}

/* Counts the waves and the momenta, and lists them once there is room. */
static void list_waves(struct momenta *m, int max_square, const struct symmetry *average)
{
    const int most = (int)sqrt(max_square);
    m->count = m->args.waves = 0;
    for (int z = -most; z <= most; z++)
        for (int y = -most; y <= most; y++)
            for (int x = -most; x <= most; x++)
                if (x * x + y * y + z * z <= max_square)
                    add_wave(m, (const int[]){x, y, z}, average);
}

/* Finds each wave's momentum, and gives the waves of one momentum equal weights. */
static void share_out_waves(const struct momenta *m, const struct symmetry *average)
{
    struct wave *const end = m->waves + m->args.waves;
    for (struct wave *wave = m->waves; wave < end; wave++) {
        int listed[3];
        representative(listed, wave->p, m, average);
        while (memcmp(m->momentum[wave->listed], listed, sizeof listed) != 0)
            wave->listed++;
    }
    for (struct wave *wave = m->waves; wave < end; wave++) {
        int equals = 0;
        for (const struct wave *other = m->waves; other < end; other++)
            equals += other->listed == wave->listed;
        wave->weight = 1.0 / equals;
    }
}

/* phases[wave][axis][x] = exp(2 pi i p (x - origin) / extent) */
static void fill_phases(dcomplex *phases, const struct momenta *m)
{
    const struct geometry *geometry = &m->domain->geometry;
    for (int wave = 0; wave < m->args.waves; wave++) {
        for (int axis = 0; axis < 3; axis++) {
            const int mu = direction_of_axis(m, axis), extent = geometry->global[mu];
            dcomplex *along_axis = phases + (3 * wave + axis) * m->args.max_extent;
            for (int x = 0; x < geometry->local[mu]; x++) {
                const int distance = geometry->origin[mu] + x - m->frame.origin[mu];
                const int steps = m->waves[wave].p[axis] * distance % extent;
                const double angle = 2 * M_PI * steps / extent;
                along_axis[x] = dcomplex_of(cos(angle), sin(angle));
            }
        }
    }
}

void momenta_create(struct momenta *momenta, struct pool *pool, int max_square,
                    const struct symmetry *average, const struct frame *frame, struct domain *domain)
{
    const int *local = domain->geometry.local;
    struct fourier_args *args = &momenta->args;
    *momenta = (struct momenta){.frame = *frame, .domain = domain};
    args->slice_stride = box_stride(local, frame->direction);
    for (int axis = 0; axis < 3; axis++) {
        args->extent[axis] = local[direction_of_axis(momenta, axis)];
        args->stride[axis] = box_stride(local, direction_of_axis(momenta, axis));
        args->max_extent = args->extent[axis] > args->max_extent ? args->extent[axis] : args->max_extent;
    }
    list_waves(momenta, max_square, average);
    const size_t phase_bytes = sizeof(dcomplex) * args->waves * 3 * args->max_extent;
    const size_t sum_bytes = sizeof(dcomplex) * local[frame->direction] * args->waves * BARYONS;
    dcomplex *phases = pool_take(pool, HOST_MEMORY, phase_bytes);
    momenta->momentum = pool_take(pool, HOST_MEMORY, (momenta->count + 1) * sizeof *momenta->momentum);
    momenta->waves = pool_take(pool, HOST_MEMORY, args->waves * sizeof *momenta->waves);
    momenta->host_sums = pool_take(pool, HOST_MEMORY, sum_bytes);
    if (!device_skips_work(&domain->device)) {
        list_waves(momenta, max_square, average);
        share_out_waves(momenta, average);
        fill_phases(phases, momenta);
    }
    args->phases = pool_mirror(pool, phases, phase_bytes);
    args->sums = pool_mirror(pool, momenta->host_sums, sum_bytes);
}

/* out[channel][momentum][t] += the weighted sums of that momentum's waves, on this rank's slices */
static void add_waves(dcomplex *out, const struct momenta *m, int channels)
{
    const struct geometry *geometry = &m->domain->geometry;
    const int direction = m->frame.direction, slices = geometry->global[direction];
    const dcomplex *next = m->host_sums; /* [slice][wave][channel] */
    for (int slice = 0; slice < geometry->local[direction]; slice++) {
        const int t = (geometry->origin[direction] + slice - m->frame.slice + slices) % slices;
        for (const struct wave *wave = m->waves; wave < m->waves + m->args.waves; wave++) {
            for (int channel = 0; channel < channels; channel++) {
                dcomplex *sum = &out[(channel * m->count + wave->listed) * slices + t];
                *sum = dadd(*sum, dscale(wave->weight, *next++));
            }
        }
    }
}

void momenta_project(struct momenta *momenta, dcomplex *out, dcomplex *densities, int channels)
{
    struct domain *domain = momenta->domain;
    struct fourier_args *args = &momenta->args;
    const int direction = momenta->frame.direction, slices = domain->geometry.global[direction];
    const int items = domain->geometry.local[direction] * args->waves * channels;
    args->launch = (struct launch){.count = items, .columns = first_columns(1)};
    args->in = (struct densities){.values = densities, .channels = channels};
    device_launch(&domain->device, &contraction_kernels_of(domain)->fourier, &args->launch,
                  &(struct launch_options){.precision = DOUBLE, .chunk_items = channels});
    device_transfer(&domain->device, TO_HOST, momenta->host_sums, args->sums, items * sizeof(dcomplex));

    const int numbers = channels * momenta->count * slices;
    memset(out, 0, numbers * sizeof *out);
    add_waves(out, momenta, channels);
    comm_sum(&domain->comm, &out->re, 2 * numbers);
}

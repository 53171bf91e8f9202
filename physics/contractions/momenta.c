#include "physics/contractions/momenta.h"

#include <stdlib.h>
#include <string.h>

DECLARE_KERNELS(contraction_kernels, double);
static const struct contraction_kernels *const directory[TARGETS] =
    KERNELS_BY_TARGET(contraction_kernels, double);

const struct contraction_kernels *contraction_kernels_of(const struct domain *domain)
{
    return directory[domain->device.target];
}

/* A plane wave, and its share in one of the listed momenta. */
struct wave {
    int p[3], listed;
    double weight;
};

static int direction_of_axis(const struct momenta *m, int axis)
{
    return axis + (axis >= m->frame.direction);
}

/* Of all that are averaged with p, the one that is positive where it can be, and falls within each family. */
static void representative(int out[3], const int p[3], const struct momenta *m,
                           const struct symmetry *average)
{
    for (int axis = 0; axis < 3; axis++)
        out[axis] = average && !average->keeps_sign[direction_of_axis(m, axis)] ? abs(p[axis]) : p[axis];
    for (int axis = 0; average && axis < 3; axis++) {
        for (int later = axis + 1; later < 3; later++) {
            const int larger = out[later];
            if (larger > out[axis] &&
                average->family[direction_of_axis(m, axis)] == average->family[direction_of_axis(m, later)]) {
                out[later] = out[axis];
                out[axis] = larger;
            }
        }
    }
}

/* Counts the waves and the momenta, and lists them once there is room. */
static void list_waves(struct momenta *m, int max_square, const struct symmetry *average)
{
    const int most = (int)sqrt(max_square), side = 2 * most + 1;
    m->count = m->args.waves = 0;
    for (int n = 0; n < side * side * side; n++) {
        const int p[3] = {n % side - most, n / side % side - most, n / side / side - most};
        int listed[3];
        if (p[0] * p[0] + p[1] * p[1] + p[2] * p[2] > max_square)
            continue;
        representative(listed, p, m, average);
        if (m->waves) {
            memcpy(m->waves[m->args.waves].p, p, sizeof p);
            memcpy(m->momentum[m->count], p, sizeof p);
        }
        m->args.waves++;
        m->count += !memcmp(listed, p, sizeof p);
    }
}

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

static void fill_phases(dcomplex *phases, const struct momenta *m)
{
    const struct geometry *geometry = &m->domain->geometry;
    for (int n = 0; n < 3 * m->args.waves; n++) {
        const int mu = direction_of_axis(m, n % 3), extent = geometry->global[mu];
        for (int x = 0; x < geometry->local[mu]; x++) {
            const int turns =
                m->waves[n / 3].p[n % 3] * (geometry->origin[mu] + x - m->frame.origin[mu]) % extent;
            const double angle = 2 * M_PI * turns / extent;
            phases[n * m->args.max_extent + x] = dcomplex_of(cos(angle), sin(angle));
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

void momenta_project(struct momenta *momenta, dcomplex *out, dcomplex *densities, int channels)
{
    struct domain *domain = momenta->domain;
    struct fourier_args *args = &momenta->args;
    const int direction = momenta->frame.direction, slices = domain->geometry.global[direction];
    const int items = domain->geometry.local[direction] * args->waves * channels;
    args->launch = (struct launch){.count = items, .columns = first_columns(1)};
    args->in = (struct densities){densities, channels, NULL};
    device_launch(&domain->device, &contraction_kernels_of(domain)->fourier, &args->launch,
                  &(struct launch_options){.precision = DOUBLE, .chunk_items = channels});
    device_transfer(&domain->device, TO_HOST, momenta->host_sums, args->sums, items * sizeof(dcomplex));

    const int numbers = channels * momenta->count * slices;
    memset(out, 0, numbers * sizeof *out);
    for (int item = 0; item < items; item++) {
        const struct wave *wave = &momenta->waves[item / channels % args->waves];
        const int slice = domain->geometry.origin[direction] + item / channels / args->waves;
        dcomplex *sum = &out[(item % channels * momenta->count + wave->listed) * slices +
                             (slice - momenta->frame.slice + slices) % slices];
        *sum = dadd(*sum, dscale(wave->weight, momenta->host_sums[item]));
    }
    comm_sum(&domain->comm, &out->re, 2 * numbers);
}

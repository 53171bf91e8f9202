#include "physics/contractions/momenta.h"

#include <stdlib.h>
#include <string.h>

DOUBLE_KERNEL_DIRECTORY(directory, contraction_kernels);

const struct contraction_kernels *contraction_kernels_of(const struct domain *domain)
{
    return directory[domain->device.target];
}

/* The sums that a CPU's thread takes at a time. */
enum { CHUNK_SUMS = 512 };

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
        memcpy(m->waves[m->wave_count].p, p, sizeof listed);
        if (is_listed)
            memcpy(m->momentum[m->count], p, sizeof listed);
    }
    m->wave_count++;
    if (is_listed)
        m->count++;
}

/* Counts the waves and the momenta, and lists them once there is room. Only the first `axes` components
 * are nonzero. */
static void list_waves(struct momenta *m, int axes, int max_square, const struct symmetry *average)
{
    const int most = (int)sqrt(max_square);
    const int most_y = axes > 1 ? most : 0, most_z = axes > 2 ? most : 0;
    m->count = m->wave_count = 0;
    for (int z = -most_z; z <= most_z; z++)
        for (int y = -most_y; y <= most_y; y++)
            for (int x = -most; x <= most; x++)
                if (x * x + y * y + z * z <= max_square)
                    add_wave(m, (const int[]){x, y, z}, average);
}

/* Finds each wave's momentum, and gives the waves of one momentum equal weights. */
static void share_out_waves(const struct momenta *m, const struct symmetry *average)
{
    struct wave *const end = m->waves + m->wave_count;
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

/* The sum along an axis is for the waves whose later components are zero, as those have no effect yet. */
static bool ends_at(const struct wave *wave, int axis)
{
    for (int later = axis + 1; later < 3; later++)
        if (wave->p[later] != 0)
            return false;
    return true;
}

static int count_waves_ending_at(int axis, int max_square)
{
    struct momenta counter = {0};
    list_waves(&counter, axis + 1, max_square, NULL);
    return counter.wave_count;
}

/* Among the waves of the axis before, the place of the one that has the same components so far. */
static int stem_of(const struct wave *wave, int axis, const struct momenta *m)
{
    int place = 0;
    for (const struct wave *other = m->waves;; other++) {
        if (!ends_at(other, axis - 1))
            continue;
        if (memcmp(other->p, wave->p, axis * sizeof(int)) == 0)
            return place;
        place++;
    }
}

/* exp(2 pi i p (x - origin) / extent), for an x within the rank's box */
static dcomplex phase_at(const struct momenta *m, int mu, int p, int x)
{
    const struct geometry *geometry = &m->domain->geometry;
    const int distance = geometry->origin[mu] + x - m->frame.origin[mu];
    const int steps = p * distance % geometry->global[mu];
    const double angle = 2 * M_PI * steps / geometry->global[mu];
    return dcomplex_of(cos(angle), sin(angle));
}

static void fill_tables(dcomplex *phases, int *stem, const struct momenta *m, int axis)
{
    const struct fourier_args *args = &m->along_axis[axis];
    int place = 0;
    for (const struct wave *wave = m->waves; wave < m->waves + m->wave_count; wave++) {
        if (!ends_at(wave, axis))
            continue;
        for (int x = 0; x < args->extent; x++)
            phases[x * args->waves + place] = phase_at(m, direction_of_axis(m, axis), wave->p[axis], x);
        stem[place++] = stem_of(wave, axis, m);
    }
}

/* The sites of the box that are left once it is summed along the axes up to this one. */
static int lines_along(const struct momenta *m, int axis)
{
    int lines = m->domain->geometry.volume;
    for (int summed = 0; summed <= axis; summed++)
        lines /= m->domain->geometry.local[direction_of_axis(m, summed)];
    return lines;
}

static void prepare_axis(struct momenta *m, struct pool *pool, int axis, int max_square)
{
    const int *local = m->domain->geometry.local;
    const int mu = direction_of_axis(m, axis), decay = m->frame.direction;
    struct fourier_args *args = &m->along_axis[axis];
    *args = (struct fourier_args){.in = axis > 0 ? m->along_axis[axis - 1].out : NULL,
                                  .extent = local[mu],
                                  .inners = decay < mu ? local[decay] : 1,
                                  .waves = count_waves_ending_at(axis, max_square),
                                  .stems = axis > 0 ? m->along_axis[axis - 1].waves : 1};
    const size_t phase_bytes = sizeof(dcomplex) * args->extent * args->waves;
    const size_t stem_bytes = sizeof(int) * args->waves;
    dcomplex *phases = pool_take(pool, HOST_MEMORY, phase_bytes);
    int *stem = pool_take(pool, HOST_MEMORY, stem_bytes);
    if (!device_skips_work(pool->device))
        fill_tables(phases, stem, m, axis);
    args->phases = pool_mirror(pool, phases, phase_bytes);
    args->stem = pool_mirror(pool, stem, stem_bytes);
    args->out =
        pool_take(pool, DEVICE_MEMORY, sizeof(dcomplex[BARYONS]) * lines_along(m, axis) * args->waves);
}

void momenta_create(struct momenta *momenta, struct pool *pool, int max_square,
                    const struct symmetry *average, const struct frame *frame, struct domain *domain)
{
    *momenta = (struct momenta){.frame = *frame, .domain = domain};
    list_waves(momenta, 3, max_square, average);
    const int slices = domain->geometry.local[frame->direction];
    momenta->momentum = pool_take(pool, HOST_MEMORY, (momenta->count + 1) * sizeof *momenta->momentum);
    momenta->waves = pool_take(pool, HOST_MEMORY, momenta->wave_count * sizeof *momenta->waves);
    momenta->host_sums =
        pool_take(pool, HOST_MEMORY, sizeof(dcomplex[BARYONS]) * slices * momenta->wave_count);
    if (!device_skips_work(&domain->device)) {
        list_waves(momenta, 3, max_square, average);
        share_out_waves(momenta, average);
    }
    for (int axis = 0; axis < 3; axis++)
        prepare_axis(momenta, pool, axis, max_square);
}

/* out[channel][momentum][t] += the weighted sums of that momentum's waves, on this rank's slices */
static void add_waves(dcomplex *out, const struct momenta *m, int channels)
{
    const struct geometry *geometry = &m->domain->geometry;
    const int direction = m->frame.direction, slices = geometry->global[direction];
    const dcomplex *next = m->host_sums; /* [slice][wave][channel] */
    for (int slice = 0; slice < geometry->local[direction]; slice++) {
        const int t = (geometry->origin[direction] + slice - m->frame.slice + slices) % slices;
        for (const struct wave *wave = m->waves; wave < m->waves + m->wave_count; wave++) {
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
    const int slices = domain->geometry.global[momenta->frame.direction];
    momenta->along_axis[0].in = densities;
    for (int axis = 0; axis < 3; axis++) {
        struct fourier_args *args = &momenta->along_axis[axis];
        args->launch = (struct launch){.count = lines_along(momenta, axis) * args->waves * channels,
                                       .columns = first_columns(1)};
        args->channels = channels;
        device_launch(&domain->device, &contraction_kernels_of(domain)->fourier, &args->launch,
                      &(struct launch_options){.precision = DOUBLE, .chunk_items = CHUNK_SUMS});
    }
    const struct fourier_args *last = &momenta->along_axis[2];
    device_transfer(&domain->device, TO_HOST, momenta->host_sums, last->out,
                    last->launch.count * sizeof(dcomplex));

    const int numbers = channels * momenta->count * slices;
    memset(out, 0, numbers * sizeof *out);
    add_waves(out, momenta, channels);
    comm_sum(&domain->comm, &out->re, 2 * numbers);
}

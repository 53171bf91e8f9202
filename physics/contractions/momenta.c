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
    int place[3]; /* of its sum along each axis, among those of the other waves */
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

static bool are_related(const int p[3], const int q[3], const struct momenta *m,
                        const struct symmetry *average)
{
    int of_p[3], of_q[3];
    representative(of_p, p, m, average);
    representative(of_q, q, m, average);
    return memcmp(of_p, of_q, sizeof of_p) == 0;
}

static bool has_wave(const struct momenta *m, int first, const int p[3])
{
    for (int n = first; n < m->wave_count; n++)
        if (memcmp(m->waves[n].p, p, sizeof(int[3])) == 0)
            return true;
    return false;
}

enum { ORDERS = 6, SIGNS = 8, MOST_EQUALS = ORDERS * SIGNS };

/* Lists a momentum, with a wave of equal weight for each of those that it is averaged with. */
static void add_momentum(struct momenta *m, const int p[3], const struct symmetry *average)
{
    static const int orders[ORDERS][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    const int first = m->wave_count;
    for (int order = 0; order < ORDERS; order++) {
        for (int signs = 0; signs < SIGNS; signs++) {
            struct wave wave = {.listed = m->count};
            for (int axis = 0; axis < 3; axis++)
                wave.p[axis] = (signs >> axis & 1 ? -1 : 1) * p[orders[order][axis]];
            if (are_related(wave.p, p, m, average) && !has_wave(m, first, wave.p))
                m->waves[m->wave_count++] = wave;
        }
    }
    for (int n = first; n < m->wave_count; n++)
        m->waves[n].weight = 1.0 / (m->wave_count - first);
    memcpy(m->momentum[m->count++], p, sizeof(int[3]));
}

/* Of those that are averaged, only the representative is listed. */
static void add_momenta_up_to(struct momenta *m, int max_square, const struct symmetry *average)
{
    const int most = (int)sqrt(max_square);
    for (int z = -most; z <= most; z++) {
        for (int y = -most; y <= most; y++) {
            for (int x = -most; x <= most; x++) {
                const int p[3] = {x, y, z};
                int listed[3];
                representative(listed, p, m, average);
                if (x * x + y * y + z * z <= max_square && memcmp(listed, p, sizeof p) == 0)
                    add_momentum(m, p, average);
            }
        }
    }
}

static void move_momenta(const struct momenta *m, const int by[3])
{
    for (int axis = 0; axis < 3; axis++) {
        for (int n = 0; n < m->count; n++)
            m->momentum[n][axis] += by[axis];
        for (int n = 0; n < m->wave_count; n++)
            m->waves[n].p[axis] += by[axis];
    }
}

/* Waves that agree up to an axis share their sum along it, unless it is the last. Returns the number of sums.
 */
static int place_waves(const struct momenta *m, int axis)
{
    int sums = 0;
    for (struct wave *wave = m->waves; wave < m->waves + m->wave_count; wave++) {
        const struct wave *equal = axis == 2 ? wave : m->waves;
        while (memcmp(equal->p, wave->p, (axis + 1) * sizeof(int)) != 0)
            equal++;
        wave->place[axis] = equal == wave ? sums++ : equal->place[axis];
    }
    return sums;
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
    for (const struct wave *wave = m->waves; wave < m->waves + m->wave_count; wave++) {
        const int place = wave->place[axis];
        for (int x = 0; x < args->extent; x++)
            phases[x * args->waves + place] = phase_at(m, direction_of_axis(m, axis), wave->p[axis], x);
        stem[place] = axis > 0 ? wave->place[axis - 1] : 0;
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

static void prepare_axis(struct momenta *m, struct pool *pool, int axis)
{
    const int *local = m->domain->geometry.local;
    const int mu = direction_of_axis(m, axis), decay = m->frame.direction;
    struct fourier_args *args = &m->along_axis[axis];
    *args = (struct fourier_args){.in = axis > 0 ? m->along_axis[axis - 1].out : NULL,
                                  .extent = local[mu],
                                  .inners = decay < mu ? local[decay] : 1,
                                  .waves = place_waves(m, axis),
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

/* A copy in the pool, which a dry run only counts. Frees the draft. */
static void *kept_in(struct pool *pool, void *draft, size_t bytes)
{
    void *copy = pool_take(pool, HOST_MEMORY, bytes);
    if (copy && draft && !device_skips_work(pool->device))
        memcpy(copy, draft, bytes);
    free(draft);
    return copy;
}

/* The sizes follow from the lists, so a dry run too makes a draft of those. */
void momenta_of_set(struct momenta *momenta, struct pool *pool, const struct momentum_set *set,
                    const struct symmetry *average, const struct frame *frame, struct domain *domain)
{
    const size_t side = 2 * (size_t)sqrt(set->max_square) + 1;
    const size_t most = set->count ? (size_t)set->count * MOST_EQUALS : side * side * side;
    *momenta = (struct momenta){.frame = *frame, .domain = domain};
    momenta->momentum = allocate_handle(domain->status, most * sizeof *momenta->momentum);
    momenta->waves = allocate_handle(domain->status, most * sizeof *momenta->waves);
    if (momenta->momentum && momenta->waves) {
        for (int n = 0; n < set->count; n++)
            add_momentum(momenta, &set->listed[3 * n], average);
        if (!set->count)
            add_momenta_up_to(momenta, set->max_square, average);
        move_momenta(momenta, set->centre);
        for (int axis = 0; axis < 3; axis++)
            prepare_axis(momenta, pool, axis);
    }
    const int slices = domain->geometry.local[frame->direction];
    momenta->momentum = kept_in(pool, momenta->momentum, momenta->count * sizeof *momenta->momentum);
    momenta->waves = kept_in(pool, momenta->waves, momenta->wave_count * sizeof *momenta->waves);
    momenta->host_sums =
        pool_take(pool, HOST_MEMORY, sizeof(dcomplex[BARYONS]) * slices * momenta->wave_count);
}

void momenta_create(struct momenta *momenta, struct pool *pool, int max_square,
                    const struct symmetry *average, const struct frame *frame, struct domain *domain)
{
    momenta_of_set(momenta, pool, &(struct momentum_set){.max_square = max_square}, average, frame, domain);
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

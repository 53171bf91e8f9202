#include "tests/unit/rig.h"

#include "lib/base/noise.h"
#include "lib/fields/algebra.h"
#include "lib/fields/transfer.h"

#include <stdio.h>
#include <stdlib.h>

static matrix random_link(struct noise *noise, double spread)
{
    su3 u = su3_diagonal(spread < 1);
    for (int i = 0; i < 18; i++)
        ((double *)&u)[i] += spread * (2 * noise_uniform(noise) - 1);
    u = su3_reunitarise(u);
    matrix link;
    memcpy(&link, &u, sizeof link);
    return link;
}

/* gcc 12's vectoriser drops a pair of such conversions unless the value passes through memory. */
static double rounded(double value)
{
    const volatile float narrow = (float)value;
    return narrow;
}

struct reference reference_create(const int lattice[4], enum link_kind kind, uint64_t seed)
{
    struct reference reference = {{XYZT(lattice)}, (int)box_volume(lattice), NULL};
    reference.links = zeros(4 * (size_t)reference.volume, sizeof(matrix));
    for (int n = 0; n < 4 * reference.volume; n++) {
        struct noise noise = noise_stream(seed, n, 0);
        matrix *link = &reference.links[n];
        *link = random_link(&noise, kind == UNIT_LINKS ? 0 : kind == SMOOTH_LINKS ? 0.3 : 1);
        for (int i = 0; i < 9; i++) {
            double complex *entry = &link->e[i / 3][i % 3];
            if (kind == ROUNDED_LINKS)
                *entry = rounded(creal(*entry)) + I * rounded(cimag(*entry));
            if (kind == OPEN_LINKS && n % 4 == 3 && shifted(&reference, n / 4, 3, 1) < n / 4)
                *entry = 0;
            if (kind == NON_UNITARY_LINKS && n == 5)
                *entry *= i < 3 ? 4 : i < 6 ? 0.25 : 1;
        }
    }
    return reference;
}

spinor *random_spinors(const struct reference *reference, uint64_t seed)
{
    spinor *spinors = zeros(reference->volume, sizeof *spinors);
    for (int site = 0; site < reference->volume; site++) {
        struct noise noise = noise_stream(seed, site, 1);
        for (int i = 0; i < 2 * SPINOR; i++)
            ((double *)&spinors[site])[i] = noise_uniform(&noise) - 0.5;
    }
    return spinors;
}

static spinor *summed_over_ranks(spinor *spinors, int64_t volume)
{
    MPI_Allreduce(MPI_IN_PLACE, spinors, (int)volume * 2 * SPINOR, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return spinors;
}

spinor *reference_product(const struct reference *reference, const struct action *action, const spinor *in)
{
    spinor *out = zeros(reference->volume, sizeof *out);
    for (int site = world_rank; site < reference->volume; site += world_size)
        out[site] = reference_apply(reference, action, in, site);
    return summed_over_ranks(out, reference->volume);
}

spinor *gamma5_times(const struct reference *reference, const spinor *in)
{
    spinor *out = zeros(reference->volume, sizeof *out);
    for (int site = 0; site < reference->volume; site++)
        for (int i = 0; i < SPINOR; i++)
            out[site].e[i / 3][i % 3] = (i < 6 ? 1 : -1) * in[site].e[i / 3][i % 3];
    return out;
}

double distance(const struct reference *reference, const spinor *a, double complex factor, const spinor *b)
{
    double difference = 0, size = 0;
    for (int n = 0; n < reference->volume * SPINOR; n++) {
        const double complex wanted = factor * ((const double complex *)b)[n],
                             error = ((const double complex *)a)[n] - wanted;
        difference += creal(error) * creal(error) + cimag(error) * cimag(error);
        size += creal(wanted) * creal(wanted) + cimag(wanted) * cimag(wanted);
    }
    return sqrt(difference / size);
}

struct action clover_action(double mass, double csw)
{
    struct action action = {mass, .hopping = {1, 1, 1, 1}, .boundary = {1, 1, 1, -1}};
    for (int n = 0; n < 16; n++)
        action.clover[n / 4][n % 4] = csw;
    return action;
}

struct action anisotropic_action(void)
{
    struct action action = {0.2, .hopping = {0.4, 0.7, 1.3, 1}, .boundary = {-1, 1, 1, -1}};
    for (int n = 0; n < 16; n++)
        action.clover[n / 4][n % 4] = 0.6 + 0.1 * n;
    return action;
}

struct action twisted_action(void)
{
    struct action action = anisotropic_action();
    action.twist = 0.15;
    memcpy(action.phase, (double[4]){0.11, -0.23, 0.37, 0.05}, sizeof action.phase);
    return action;
}

struct splits splits_of(const int lattice[4], bool every_subset)
{
    struct splits splits = {0};
    for (unsigned mask = 0; world_size == 1 && mask < 16; mask++)
        if (every_subset || __builtin_popcount(mask) <= 1 || mask == 15)
            splits.request[splits.count++] = (struct grid_request){{XYZT(lattice)}, .self_halos = mask};
    const int choices[4] = {world_size, world_size, world_size, world_size};
    for (int n = 0; world_size > 1 && n < box_volume(choices) && splits.count < COUNT_OF(splits.request);
         n++) {
        struct grid_request request = {.lattice = {XYZT(lattice)}};
        box_coordinates(choices, n, request.grid);
        bool fits = true;
        for (int mu = 0; mu < 4; mu++)
            fits &= lattice[mu] % (2 * ++request.grid[mu]) == 0;
        if (fits && box_volume(request.grid) == world_size)
            splits.request[splits.count++] = request;
    }
    return splits;
}

struct grid_request shared_along_t(int x, int y, int z, int local_t)
{
    return (struct grid_request){.lattice = {x, y, z, local_t * world_size}, .grid = {1, 1, 1, world_size}};
}

struct grid_request some_split(const int lattice[4])
{
    const struct splits splits = splits_of(lattice, false);
    if (!splits.count)
        skip();
    return splits.request[splits.count - 1 - (world_size == 1)];
}

static void keep_warning(void *user, int level, const char *line)
{
    struct rig *rig = user;
    const size_t used = strlen(rig->warnings);
    if (level == LOG_WARNING)
        snprintf(rig->warnings + used, sizeof rig->warnings - used, "%s\n", line);
}

bool rig_open(struct rig *rig, const char *target, const struct grid_request *split)
{
    return rig_open_with(rig, &(struct domain_options){*split, .backend = target});
}

bool rig_open_with(struct rig *rig, const struct domain_options *options)
{
    const struct grid_request *split = &options->grid;
    const char *target = options->backend;
    *rig = (struct rig){.status = {.log = keep_warning, .log_user = rig},
                        .pool.device = &rig->domain.device,
                        .operator_pool.device = &rig->domain.device};
    set_case("%s on %d %d %d %d, grid %d %d %d %d, self-halos %u", target, XYZT(split->lattice),
             XYZT(split->grid), split->self_halos);
    if (domain_open(&rig->domain, MPI_COMM_WORLD, options, &rig->status)) {
        assert_contains(rig->status.message, "cannot fill");
        domain_close(&rig->domain);
        return false;
    }
    assert_string_equal(target_name(rig->domain.device.target), target);
    layout_create(&rig->layout, &rig->domain.device, &rig->domain.geometry);
    rig->host_gauge = host_gauge_create(&rig->pool, &rig->domain);
    rig->gauge = gauge_create(&rig->pool, &rig->layout);
    assert_int_equal(comm_agree(&rig->domain.comm), SUCCESS);
    return true;
}

void rig_set_links(struct rig *rig, const struct reference *reference)
{
    const struct geometry *geometry = &rig->domain.geometry;
    for (int site = 0; site < geometry->volume; site++)
        memcpy(host_links_of(&rig->host_gauge, site), &reference->links[4 * global_site(geometry, site)],
               4 * sizeof(matrix));
    assert_int_equal(gauge_upload(&rig->gauge, &rig->host_gauge, &rig->domain), SUCCESS);
}

void rig_set_operator(struct rig *rig, const struct reference *reference, const struct action *action)
{
    rig_set_links(rig, reference);
    pool_release(&rig->operator_pool);
    rig->action = *action;
    rig->fermion = wilson_create(&rig->operator_pool, &rig->domain, &rig->layout, &rig->gauge, action, NULL);
    assert_string_equal(rig->status.message, "");
}

const struct fermion *rig_narrow(struct rig *rig, enum precision precision, bool compress)
{
    return fermion_narrow(&rig->operator_pool, rig->fermion, precision, compress);
}

void rig_close(struct rig *rig)
{
    pool_release(&rig->pool);
    pool_release(&rig->operator_pool);
    layout_destroy(&rig->layout);
    domain_close(&rig->domain);
    assert_true(on_every_rank(rig->domain.device.host_use.now + rig->domain.device.gpu_use.now == 0));
}

struct field rig_field(struct rig *rig, enum precision precision, int columns)
{
    return field_create(&rig->pool, spinor_space(&rig->layout), precision, columns);
}

void rig_put(struct rig *rig, struct field *field, const spinor *const *columns)
{
    const struct geometry *geometry = &rig->domain.geometry;
    const struct columns all = first_columns(field_columns(field));
    struct pool scratch = {.device = &rig->domain.device};
    const void *arrays[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, &all) {
        spinor *local = pool_take(&scratch, HOST_MEMORY, geometry->volume * sizeof *local);
        for (int site = 0; columns[c] && site < geometry->volume; site++)
            local[site] = columns[c][global_site(geometry, site)];
        arrays[c] = local;
    }
    struct field wide = field_create(&scratch, spinor_space(&rig->layout), DOUBLE, all.count);
    field_import(&wide, arrays, all.count, NULL);
    field_narrow(field, NULL, &wide, &all);
    pool_release(&scratch);
}

double complex *local_numbers(const struct field *field, int column)
{
    const struct columns only_column = first_columns(1);
    struct pool scratch = {.device = field_device(field)};
    const struct field from = field_from_column(field, column);
    struct field copy = field_like(&scratch, field, 1);
    struct field wide = field_of_zeros(&scratch, space_on(field->space, ALL_SITES), DOUBLE, 1);
    field_copy(&copy, &from, &only_column);
    field_absorb(&wide, NULL, &copy, &only_column);
    double complex *numbers =
        zeros(field->space.layout->geometry.volume, sizeof(dcomplex) * field->space.record);
    field_export((void *[]){numbers}, &wide, 1, NULL);
    pool_release(&scratch);
    return numbers;
}

double complex local_product(const double complex *a, const double complex *b, int count)
{
    double complex sum = 0;
    for (int n = 0; n < count; n++)
        sum += conj(a[n]) * b[n];
    return sum;
}

spinor *rig_get(struct rig *rig, const struct field *field, int column)
{
    const struct geometry *geometry = &rig->domain.geometry;
    spinor *local = zeros(geometry->volume, sizeof *local),
           *whole = zeros(box_volume(geometry->global), sizeof *whole);
    void *arrays[MAX_COLUMNS];
    spinor *unwanted = zeros(geometry->volume, sizeof *unwanted);
    for (int c = 0; c <= column; c++)
        arrays[c] = c == column ? local : unwanted;
    field_export(arrays, field, column + 1, NULL);
    for (int site = 0; site < geometry->volume; site++)
        whole[global_site(geometry, site)] = local[site];
    free(local);
    free(unwanted);
    return summed_over_ranks(whole, box_volume(geometry->global));
}

/* 16-bit fields leave only through a solver's single-precision sum, so their bytes are decoded here, by the
 * description in lib/device/storage.h. */
static void widen_half(struct rig *rig, struct view single, struct view half)
{
    struct device *device = &rig->domain.device;
    const int items = half.items, columns = half.columns, lanes = target_lanes(device->target);
    const size_t records = (size_t)items * columns * lanes;
    int32_t *words = zeros(records, 13 * sizeof *words);
    float *reals = zeros(records, 24 * sizeof *reals);
    device_transfer(device, TO_HOST, words, half.data, records * 13 * sizeof *words);
    for (size_t n = 0; n < records; n++) {
        const size_t item = n % items, column = n / items, vector = n / lanes, lane = n % lanes;
        const bool gpu = device_is_gpu(device);
        float unit;
        memcpy(&unit, &words[gpu ? (column * 13 + 12) * items + item : (vector * 13 + 12) * lanes + lane],
               sizeof unit);
        for (size_t i = 0; i < 24; i++) {
            const int32_t word = words[gpu ? (column * 13 + i / 8 * 4) * items + 4 * item + i / 2 % 4
                                           : (vector * 13 + i / 2) * lanes + lane];
            const int32_t upper = lanes >= 8 ? word & ~0xffff : word; /* pairs */
            reals[gpu ? (column * 24 + i / 4 * 4) * items + 4 * item + i % 4
                      : (vector * 24 + i) * lanes + lane] =
                unit * (i % 2 ? 65536.0F * (float)(int16_t)word : (float)upper);
        }
    }
    device_transfer(device, TO_DEVICE, single.data, reals, records * 24 * sizeof *reals);
    free(words);
    free(reals);
}

spinor *rig_apply(struct rig *rig, const struct fermion *fermion, const spinor *in, bool adjoint)
{
    const struct columns active = {.count = 2, .index = {0, 2}}, all = first_columns(3);
    struct pool scratch = {.device = &rig->domain.device};
    struct field from = field_create(&scratch, spinor_space(&rig->layout), fermion->precision, 3);
    struct field to = field_create(&scratch, spinor_space(&rig->layout), fermion->precision, 3);
    struct field wide = field_create(&scratch, spinor_space(&rig->layout), DOUBLE, 3);
    struct field single = field_create(&scratch, spinor_space(&rig->layout), SINGLE, 3);
    struct hopper *hopper = hopper_of(&scratch, fermion, 3);
    rig_put(rig, &from, (const spinor *[]){NULL, NULL, in});
    field_zero(&to, &(struct columns){.count = 1, .index = {1}}); /* widen_half copies the idle column too */
    hop_whole_operator(hopper, &to, &from, adjoint, NULL, &active);
    for (int parity = 0; parity < 2 && fermion->precision == HALF; parity++)
        widen_half(rig, view_of(&single, parity), view_of(&to, parity));
    field_zero(&wide, &all);
    field_absorb(&wide, NULL, fermion->precision == HALF ? &single : &to, &active);
    spinor *out = rig_get(rig, &wide, 2);
    pool_release(&scratch);
    comm_agree(&rig->domain.comm);
    assert_string_equal(rig->status.message, "");
    return out;
}

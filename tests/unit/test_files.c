/* Files across rank grids. The formats themselves are checked from outside, in tests/programs. */
#include "io/field_inspection.h"
#include "io/gauge_file.h"
#include "io/hdf5/h5_file.h"
#include "io/propagator_file.h"
#include "lib/base/noise.h"
#include "lib/fields/transfer.h"
#include "tests/unit/rig.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct scratch {
    char folder[64], path[96];
};

static int make_folder(void **state)
{
    struct scratch *scratch = *state = zeros(1, sizeof *scratch);
    snprintf(scratch->folder, sizeof scratch->folder, "/tmp/quiver-test-XXXXXX");
    const bool made = world_rank || mkdtemp(scratch->folder);
    MPI_Bcast(scratch->folder, sizeof scratch->folder, MPI_CHAR, 0, MPI_COMM_WORLD);
    snprintf(scratch->path, sizeof scratch->path, "%s/field", scratch->folder);
    return !on_every_rank(made);
}

/* It fails if a temporary file is left. */
static int remove_folder(void **state)
{
    struct scratch *scratch = *state;
    MPI_Barrier(MPI_COMM_WORLD);
    const bool removed = world_rank || (unlink(scratch->path), !rmdir(scratch->folder));
    free(scratch);
    return !on_every_rank(removed);
}

static struct {
    int calls;
    long long bytes, largest;
} writes;

int MPI_File_write_at_all(MPI_File file, MPI_Offset offset, const void *buffer, int count, MPI_Datatype type,
                          MPI_Status *status)
{
    int size;
    MPI_Type_size(type, &size);
    writes.calls++;
    writes.bytes += (long long)size * count;
    writes.largest = (long long)size * count > writes.largest ? (long long)size * count : writes.largest;
    return PMPI_File_write_at_all(file, offset, buffer, count, type, status);
}

static const struct field_file kinds[] = {
    {.format = LIME_FORMAT, .admits_any_links = true},
    {.format = NERSC_FORMAT, .admits_any_links = true},
    {.format = HDF5_FORMAT, .admits_any_links = true},
    {.format = HDF5_FORMAT, .admits_any_links = true, .dataset = "/for/lalibe"},
    {.format = LIME_FORMAT, .is_propagator = true},
    {.format = HDF5_FORMAT, .is_propagator = true},
    {.format = USQCD_FORMAT, .is_propagator = true},
};

/* Links or a propagator on one grid. */
struct holder {
    struct rig rig;
    struct field propagator;
    double *columns[SPINOR]; /* its numbers on the host */
    const struct field_file *file;
};

static void open_holder(struct holder *h, const struct field_file *file, const struct grid_request *split)
{
    assert_true(rig_open(&h->rig, "scalar", split));
    h->file = file;
    if (!file->is_propagator)
        return;
    h->propagator = propagator_create(&h->rig.pool, &h->rig.layout);
    for (int c = 0; c < SPINOR; c++)
        h->columns[c] = pool_take(&h->rig.pool, HOST_MEMORY, h->rig.domain.geometry.volume * sizeof(spinor));
}

/* Compares the field with random numbers that the file's precision holds exactly, after setting it
 * to them. */
static bool visit(struct holder *h, bool sets)
{
    const struct geometry *geometry = &h->rig.domain.geometry;
    bool same = true;
    if (h->file->is_propagator && !sets)
        field_export((void *const *)h->columns, &h->propagator, SPINOR, NULL);
    for (int site = 0; site < geometry->volume; site++) {
        struct noise noise = noise_stream(40, global_site(geometry, site), 0);
        for (int n = 0; n < (h->file->is_propagator ? 288 : 72); n++) {
            double *number = h->file->is_propagator ? h->columns[n / 24] + 24 * site + n % 24
                                                    : (double *)host_links_of(&h->rig.host_gauge, site) + n;
            const double random = (noise_uniform(&noise) - 0.5) / 3,
                         value = h->file->precision == SINGLE ? (float)random : random;
            *number = sets ? value : *number;
            same &= *number == value;
        }
    }
    if (h->file->is_propagator && sets)
        field_import(&h->propagator, (const void *const *)h->columns, SPINOR, NULL);
    return on_every_rank(same);
}

static void write_field(const struct field_file *file, const struct grid_request *split)
{
    struct holder h;
    struct gauge_averages averages;
    open_holder(&h, file, split);
    visit(&h, true);
    host_gauge_fill_margins(&h.rig.host_gauge, &h.rig.domain);
    measure_host_gauge(&averages, &h.rig.host_gauge, &h.rig.domain);
    assert_int_equal(file->is_propagator
                         ? propagator_file_write(&h.propagator, &h.propagator, file,
                                                 "<Propagator></Propagator>", &h.rig.domain)
                         : gauge_file_write(&h.rig.host_gauge, &averages, file, "<test/>", &h.rig.domain),
                     SUCCESS);
    rig_close(&h.rig);
}

/* Leaves the header, released. */
static int read_field(struct holder *h, struct field_header *header)
{
    struct domain *domain = &h->rig.domain;
    status_clear(domain->status);
    if (!field_file_inspect(header, h->file, (int[4]){0}, &domain->comm)) {
        if (h->file->is_propagator)
            propagator_file_read(&h->propagator, h->file, header, domain);
        else
            gauge_file_read(&h->rig.host_gauge, &(struct gauge_averages){0}, h->file, header, domain);
    }
    field_header_release(header);
    return domain->status->code;
}

static void fields_written_on_one_grid_are_read_on_another(void **state)
{
    const struct scratch *scratch = *state;
    const struct splits splits = splits_of((int[]){4, 6, 2, 12}, false);
    for (int n = 0; n < 2 * COUNT_OF(kinds); n++) {
        struct field_file file = kinds[n / 2];
        struct field_header header;
        struct holder h;
        file.path = scratch->path;
        file.precision = n % 2 ? SINGLE : DOUBLE;
        file.inputs = 0xfedcba9876543210U + n;
        set_case("kind %d", n);
        write_field(&file, &splits.request[n % splits.count]);
        open_holder(&h, &file, &splits.request[(n + 1) % splits.count]);
        assert_int_equal(read_field(&h, &header), SUCCESS);
        assert_true(visit(&h, false) && header.inputs == file.inputs);
        rig_close(&h.rig);
    }
}

/* QDP++ reads only a dataset of shape (t, z, y, x, 4) whose elements are 3x3 arrays. */
static void named_links_in_hdf5_have_the_layout_of_qdp(void **state)
{
    const struct scratch *scratch = *state;
    const struct grid_request split = some_split((int[]){4, 6, 2, 12});
    write_field(&(struct field_file){.path = scratch->path, .format = HDF5_FORMAT, .dataset = "u"}, &split);
    struct status status = {0};
    struct h5_file h5;
    hsize_t shape[H5S_MAX_RANK] = {0}, element[H5S_MAX_RANK] = {0};
    h5_open(&h5, scratch->path, MPI_COMM_WORLD, &status);
    const hid_t dataset = h5_kept(&h5, H5Dopen2(h5.file, "u", H5P_DEFAULT));
    H5Sget_simple_extent_dims(h5_kept(&h5, H5Dget_space(dataset)), shape, NULL);
    H5Tget_array_dims2(h5_kept(&h5, H5Dget_type(dataset)), element);
    const bool has_named_type = h5_has(&h5, ".ColorMatrixDouble3");
    h5_close(&h5);
    assert_true(on_every_rank(!status.code && has_named_type &&
                              !memcmp(shape, (hsize_t[]){12, 2, 6, 4, 4, 0}, 6 * sizeof *shape) &&
                              !memcmp(element, (hsize_t[]){3, 3, 0}, 3 * sizeof *element)));
}

/* On rank 0, while the others wait. */
static void flip_bit(const char *path, int64_t bit)
{
    const int descriptor = world_rank ? -1 : open(path, O_RDWR);
    char byte = 0;
    bool flipped = world_rank || pread(descriptor, &byte, 1, bit / 8) == 1;
    byte = (char)(byte ^ 1 << bit % 8);
    flipped = world_rank || (flipped && pwrite(descriptor, &byte, 1, bit / 8) == 1 && !close(descriptor));
    assert_true(on_every_rank(flipped));
}

/* The cuts begin with the last bytes, and then halve the file. One that takes just the whole checksum record
 * leaves a valid LIME file, which gets a warning. */
static void any_flipped_bit_of_the_data_and_any_cut_is_refused(void **state)
{
    const struct scratch *scratch = *state;
    const struct grid_request split = some_split((int[]){2, 2, 2, 24});
    struct noise noise = noise_stream(41, 0, 0);
    for (int n = 0; n < COUNT_OF(kinds); n++) {
        struct field_file file = kinds[n];
        struct field_header whole, header;
        struct holder h;
        file.path = scratch->path;
        write_field(&file, &split);
        open_holder(&h, &file, &split);
        assert_int_equal(read_field(&h, &whole), SUCCESS);
        for (int trial = 0; trial < 6; trial++) {
            const int64_t bit = 8 * whole.part[(int)(whole.parts * noise_uniform(&noise))].offset +
                                (int64_t)(8 * (double)whole.bytes * noise_uniform(&noise));
            set_case("kind %d, bit %lld", n, (long long)bit);
            flip_bit(file.path, bit);
            assert_int_equal(read_field(&h, &header), BAD_INPUT);
            assert_contains(h.rig.status.message, "checksum");
            flip_bit(file.path, bit);
        }
        struct stat facts;
        assert_true(on_every_rank(!stat(file.path, &facts)));
        for (int64_t size = facts.st_size, cut = 1; size > 0;
             cut = 1 + (int64_t)(4 * (double)cut * noise_uniform(&noise)) + cut) {
            size = cut < size / 2 ? size - cut : size / 2;
            set_case("kind %d, size %lld", n, (long long)size);
            assert_true(on_every_rank(world_rank || !truncate(file.path, size)));
            assert_int_equal(read_field(&h, &header), BAD_INPUT);
        }
        rig_close(&h.rig);
    }
}

/* HDF5 makes these calls too. */
static void a_field_goes_out_in_a_few_large_collective_writes(void **state)
{
    const struct scratch *scratch = *state;
    const int lattice[4] = {12, 12, 12, 12};
    if (world_size > 2)
        skip();
    const struct grid_request split = some_split(lattice);
    for (enum file_format format = LIME_FORMAT; format <= HDF5_FORMAT; format++) {
        memset(&writes, 0, sizeof writes);
        write_field(&(struct field_file){scratch->path, true, .format = format}, &split);
        assert_true(on_every_rank(writes.calls <= 4 && writes.largest <= 32 << 20 &&
                                  writes.bytes >= box_volume(lattice) * 288 * 8 / world_size));
    }
}

static void put_site_number(const struct site_format *format, int site, char *bytes)
{
    memset(bytes, 0, site_bytes(format));
    memcpy(bytes, &(int64_t){global_site(format->field, site)}, sizeof(int64_t));
}

/* Each rank takes a box in the far corner of the lattice, and the file stays sparse. */
static void sites_offsets_and_noise_are_right_on_192_cubed_by_384(void **state)
{
    const struct scratch *scratch = *state;
    const int64_t last = 192LL * 192 * 192 * 384 - 1;
    struct rig rig;
    assert_true(rig_open(&rig, "scalar", &(struct grid_request){.lattice = {2, 2, 2, 2 * world_size}}));
    struct geometry *geometry = &rig.domain.geometry;
    memcpy(geometry->global, (int[]){192, 192, 192, 384}, sizeof geometry->global);
    memcpy(geometry->origin, (int[]){190 - 2 * world_rank, 190, 190, 382}, sizeof geometry->origin);
    assert_true(on_every_rank(global_site(geometry, 15) == last - 2 * world_rank));
    struct noise far = noise_stream(1, last, 0), wrapped = noise_stream(1, last + (1LL << 32), 0);
    assert_true(noise_uniform(&far) != noise_uniform(&wrapped));

    const int descriptor = open(scratch->path, O_RDWR | O_CREAT, 0666);
    const struct site_format format = {{8, true}, 72, SCIDAC_CHECKSUM, put_site_number, .field = geometry};
    int64_t found = 0;
    assert_int_equal(move_sites_at(&rig.domain, &format, WRITING, scratch->path, 96, &(struct checksum){0}),
                     SUCCESS);
    assert_true(on_every_rank(pread(descriptor, &found, sizeof found, 96 + 576 * last) == sizeof found &&
                              found == last));
    close(descriptor);
    rig_close(&rig);
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int run_file_tests(void)
{
    const struct CMUnitTest files[] = {
        IN_A_FOLDER(fields_written_on_one_grid_are_read_on_another),
        IN_A_FOLDER(named_links_in_hdf5_have_the_layout_of_qdp),
        IN_A_FOLDER(any_flipped_bit_of_the_data_and_any_cut_is_refused),
        IN_A_FOLDER(a_field_goes_out_in_a_few_large_collective_writes),
        IN_A_FOLDER(sites_offsets_and_noise_are_right_on_192_cubed_by_384),
    };
    return cmocka_run_group_tests(files, NULL, NULL);
}

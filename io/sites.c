#include "io/sites.h"

#include "io/mpi_path.h"
#include "lib/device/pool.h"

#include <zlib.h>

enum { SLAB_BYTES = 32 << 20 };

/* The most whole rows, planes or slices that fit SLAB_BYTES and divide the box. */
static void choose_slab(int extent[4], const int local[4], size_t bytes)
{
    bool whole = true;
    for (int mu = 0; mu < 4; mu++) {
        extent[mu] = whole ? local[mu] : 1;
        while (extent[mu] > 1 && (bytes * extent[mu] > SLAB_BYTES || local[mu] % extent[mu]))
            extent[mu]--;
        whole = extent[mu] == local[mu] && whole;
        bytes *= extent[mu];
    }
}

static const struct geometry *geometry_of(const struct domain *domain, const struct site_format *format)
{
    return format->geometry ? format->geometry : &domain->geometry;
}

static uint32_t rotated(uint32_t word, int64_t places)
{
    return word << places | word >> (-places & 31);
}

static uint32_t word_in(const char *bytes, int n, const struct site_format *format)
{
    uint32_t word;
    memcpy(&word, bytes + n * sizeof word, sizeof word);
    return in_file_order32(word, format->encoding);
}

/* The two words of SciDAC's or MILC's checksum gain a term with this number. */
static void add_rotated(uint32_t *a, uint32_t *b, uint32_t term, int64_t number)
{
    *a ^= rotated(term, number % 29);
    *b ^= rotated(term, number % 31);
}

/* Converts consecutive local sites, and adds their bytes to the checksum. */
static void convert_sites(const struct domain *domain, const struct site_format *format, int first_site,
                          int sites, char *first_bytes, struct checksum *checksum)
{
    const int words = (int)(site_bytes(format) / sizeof(uint32_t));
    uint32_t a = 0, b = 0, sum = 0;
#pragma omp parallel for num_threads(domain->device.threads) reduction(^ : a, b) reduction(+ : sum)
    for (int n = 0; n < sites; n++) {
        char *bytes = first_bytes + n * site_bytes(format);
        const int64_t number = global_site(&domain->geometry, first_site + n);
        if (format->convert)
            format->convert(format, first_site + n, bytes);
        if (format->checksum == SCIDAC_CHECKSUM)
            add_rotated(&a, &b, (uint32_t)crc32(0, (const Bytef *)bytes, (uInt)site_bytes(format)), number);
        for (int i = 0; format->checksum == ROTATED_WORDS && i < words; i++)
            add_rotated(&a, &b, word_in(bytes, i, format), words * number + i);
        for (int i = 0; format->checksum == WORD_SUM && i < words; i++)
            sum += word_in(bytes, i, format);
    }
    checksum->word[0] = (checksum->word[0] ^ a) + sum;
    checksum->word[1] ^= b;
}

static void convert_slab(const struct domain *domain, const struct site_format *format,
                         const struct slab *slab, struct checksum *checksum)
{
    if (!format->convert || !format->begin_piece) {
        convert_sites(domain, format, slab->first_site, slab->sites, slab->bytes, checksum);
        return;
    }
    for (int done = 0; done < slab->sites; done += format->piece_sites) {
        const int sites = slab->sites - done < format->piece_sites ? slab->sites - done : format->piece_sites;
        format->begin_piece(format, slab->first_site + done, sites);
        convert_sites(domain, format, slab->first_site + done, sites, slab->bytes + done * site_bytes(format),
                      checksum);
        if (format->end_piece)
            format->end_piece(format);
    }
}

int move_sites(struct domain *domain, const struct site_format *format, enum access access, slab_mover *move,
               void *file, struct checksum *checksum)
{
    const struct geometry *geometry = geometry_of(domain, format);
    struct pool scratch = {.device = &domain->device};
    struct slab slab = {0};
    choose_slab(slab.extent, geometry->local, site_bytes(format));
    slab.sites = (int)box_volume(slab.extent);
    slab.bytes = pool_take(&scratch, HOST_MEMORY, slab.sites * site_bytes(format));
    *checksum = (struct checksum){0};
    for (; !comm_agree(&domain->comm) && slab.first_site < geometry->volume; slab.first_site += slab.sites) {
        global_coordinates(geometry, slab.first_site, slab.origin);
        if (access == WRITING)
            convert_slab(domain, format, &slab, checksum);
        move(file, &slab, access, domain->status);
        if (access == READING)
            convert_slab(domain, format, &slab, checksum);
    }
    pool_release(&scratch);
    MPI_Allreduce(MPI_IN_PLACE, checksum->word, 2, MPI_UINT32_T,
                  format->checksum == WORD_SUM ? MPI_SUM : MPI_BXOR, domain->comm.mpi);
    return domain->status->code;
}

struct plain_file {
    MPI_File handle;
    MPI_Datatype site;
};

static void check_mpi(int error, const char *doing, struct status *status)
{
    char reason[MPI_MAX_ERROR_STRING];
    int length;
    if (error == MPI_SUCCESS)
        return;
    MPI_Error_string(error, reason, &length);
    status_fail(status, MACHINE_FAILED, "cannot %s: %s", doing, reason);
}

static void move_plain_slab(void *file, const struct slab *slab, enum access access, struct status *status)
{
    const struct plain_file *plain = file;
    const char *doing = access == WRITING ? "write" : "read";
    MPI_Status result;
    int moved = 0;
    const int error = access == WRITING ? MPI_File_write_at_all(plain->handle, slab->first_site, slab->bytes,
                                                                slab->sites, plain->site, &result)
                                        : MPI_File_read_at_all(plain->handle, slab->first_site, slab->bytes,
                                                               slab->sites, plain->site, &result);
    check_mpi(error, doing, status);
    if (!error && (MPI_Get_count(&result, plain->site, &moved) || moved != slab->sites))
        status_fail(status, MACHINE_FAILED, "cannot %s all of %d sites", doing, slab->sites);
}

int move_sites_at(struct domain *domain, const struct site_format *format, enum access access,
                  const char *path, int64_t offset, struct checksum *checksum)
{
    const struct geometry *geometry = geometry_of(domain, format);
    struct status *status = domain->status;
    if (comm_agree(&domain->comm))
        return status->code;
    struct plain_file file = {MPI_FILE_NULL, MPI_DATATYPE_NULL};
    const struct mpi_path name = mpi_path_open(path);
    check_mpi(MPI_File_open(domain->comm.mpi, name.text,
                            access == WRITING ? MPI_MODE_WRONLY : MPI_MODE_RDONLY, MPI_INFO_NULL,
                            &file.handle),
              "open it on every rank", status);
    if (comm_agree(&domain->comm)) {
        mpi_path_close(&name);
        return status->code; /* closing is collective, and would hang if some ranks have no handle */
    }

    MPI_Datatype box;
    MPI_Type_contiguous((int)site_bytes(format), MPI_BYTE, &file.site);
    MPI_Type_commit(&file.site);
    MPI_Type_create_subarray(4, geometry->global, geometry->local, geometry->origin, MPI_ORDER_FORTRAN,
                             file.site, &box);
    MPI_Type_commit(&box);
    check_mpi(MPI_File_set_view(file.handle, offset, file.site, box, "native", MPI_INFO_NULL), "set a view",
              status);
    if (!move_sites(domain, format, access, move_plain_slab, &file, checksum) && access == WRITING)
        check_mpi(MPI_File_sync(file.handle), "write", status);
    check_mpi(MPI_File_close(&file.handle), "close", status);
    mpi_path_close(&name);
    MPI_Type_free(&box);
    MPI_Type_free(&file.site);
    return comm_agree(&domain->comm);
}

int confirm_written(struct checksum written, struct checksum read_back, struct status *status)
{
    if (!same_checksum(written, read_back))
        status_fail(status, MACHINE_FAILED,
                    "the checksum of the data read back is not that of the data written; is the disk full?");
    return status->code;
}

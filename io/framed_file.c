#include "io/framed_file.h"

#include "io/staged_file.h"
#include "lib/base/text.h"

#include <errno.h>

static int64_t field_bytes(const struct framed_file *file, int n, const struct domain *domain)
{
    return box_volume(domain->geometry.global) * (int64_t)site_bytes(&file->formats[n]);
}

/* Collective. Sets the offsets of the fields, and after them that of the file's end. */
static int write_texts(const struct framed_file *file, const char *path, struct part *parts,
                       struct domain *domain)
{
    if (domain->comm.rank == 0) {
        FILE *stream = fopen(path, "r+b");
        bool is_good = stream;
        for (int n = 0; is_good && n <= file->count; n++) {
            is_good = file->put_text(stream, file->content, n, parts);
            parts[n].offset = ftello(stream);
            is_good &= n == file->count || !fseeko(stream, field_bytes(file, n, domain), SEEK_CUR);
        }
        if (!stream || !close_stream(stream) || !is_good)
            status_fail(domain->status, MACHINE_FAILED, "cannot write: %s", strerror(errno));
    }
    comm_broadcast(&domain->comm, parts, (file->count + 1) * sizeof *parts);
    return comm_agree(&domain->comm);
}

/* The texts are written twice: first for their lengths, and then with the checksums. */
int framed_file_write(const struct framed_file *file, const char *path, struct domain *domain)
{
    struct status *status = domain->status;
    struct part parts[MAX_PARTS + 1] = {0};
    struct staged_file staged;
    if (!staged_file_begin(&staged, path, file->count * field_bytes(file, 0, domain), &domain->comm) &&
        !write_texts(file, staged.temporary, parts, domain))
        staged_file_reserve(&staged, parts[file->count].offset, &domain->comm);
    for (int n = 0; n < file->count && !status->code; n++)
        move_sites_at(domain, &file->formats[n], WRITING, staged.temporary, parts[n].offset,
                      &parts[n].checksum);
    if (!status->code)
        write_texts(file, staged.temporary, parts, domain);
    for (int n = 0; n < file->count && !status->code; n++) {
        struct site_format unconverted = file->formats[n];
        struct checksum read_back;
        unconverted.convert = NULL;
        if (!move_sites_at(domain, &unconverted, READING, staged.temporary, parts[n].offset, &read_back))
            confirm_written(parts[n].checksum, read_back, status);
    }
    return staged_file_end(&staged, &domain->comm);
}

#include "job/outputs/stored.h"

#include "io/field_inspection.h"
#include "io/field_reader.h"
#include "io/hdf5/hdf5_field.h"
#include "job/outputs/paths.h"

#include <stdio.h>
#include <string.h>

void check_stored_field(struct stored *stored, const struct field_file *file, uint64_t former_inputs,
                        struct domain *domain)
{
    struct field_header header;
    if (!field_file_inspect(&header, file, domain->geometry.global, &domain->comm) &&
        (header.inputs == file->inputs || header.inputs == former_inputs)) {
        if (header.checksum_kind == NO_CHECKSUM)
            status_fail(domain->status, BAD_INPUT, "the file is cut short: it has lost its checksum");
        field_file_read((struct site_format){0}, file, &header, domain);
        status_locate(domain->status, "%s", file->path);
    }
    field_header_release(&header);
    stored->inputs = header.inputs;
    stored->has_checked_tails = header.has_checked_tails;
}

static bool is_missing(const struct field_file *file)
{
    return !has_contents(file->path) || (file->extends && !hdf5_holds(file, &(struct status){0}));
}

struct stored examine_stored(const struct field_file *file, uint64_t former_inputs, output_checker *check,
                             struct domain *domain)
{
    struct status *status = domain->status;
    struct stored stored = {.condition = MISSING};
    snprintf(stored.fault, sizeof stored.fault, "%s%s%s is missing", file->path, file->extends ? ": " : "",
             file->extends ? file->dataset : "");
    if (comm_agree(&domain->comm) || comm_all(&domain->comm, domain->comm.rank || is_missing(file)))
        return stored;
    check(&stored, file, former_inputs, domain);
    const bool is_own = stored.inputs == file->inputs || stored.inputs == former_inputs;
    if (is_own) {
        stored.condition = status->code ? DAMAGED : SOUND;
    } else {
        stored.condition = FOREIGN;
        status_fail(status, BAD_INPUT, "%s was made from other inputs than this job's", file->path);
    }
    memcpy(stored.fault, status->message, sizeof stored.fault);
    if (status->code == BAD_INPUT)
        status_clear(status);
    return stored;
}

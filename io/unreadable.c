#include "io/unreadable.h"

#include <limits.h>
#include <unistd.h>

#define SEVERAL_FILES                                                                                   \
    "stored in several files (QIO's PARTFILE or MULTIFILE), which is not supported; write it again as " \
    "a SINGLEFILE"

static const char *kind_of(const struct field_file *input)
{
    return input->is_propagator ? "propagator" : "gauge";
}

/* QIO puts the first part of NAME into NAME.vol0000 or vol0000/NAME. */
static bool find_first_part(char part[PATH_MAX], const char *path)
{
    const char *name = basename(path);
    return (snprintf(part, PATH_MAX, "%s.vol0000", path) < PATH_MAX && !access(part, F_OK)) ||
           (snprintf(part, PATH_MAX, "%.*svol0000/%s", (int)(name - path), path, name) < PATH_MAX &&
            !access(part, F_OK));
}

int refuse_unopened(const struct field_file *input, const char *reason, struct status *status)
{
    char part[PATH_MAX];
    if (access(input->path, F_OK) && find_first_part(part, input->path))
        return status_fail(status, BAD_INPUT, "there is only %s and its like: the field is " SEVERAL_FILES,
                           part);
    return status_fail(status, BAD_INPUT, "cannot read the %s file: %s", kind_of(input), reason);
}

int refuse_part_of_field(struct status *status)
{
    return status_fail(status, BAD_INPUT, "it is one part of a field that is " SEVERAL_FILES);
}

int refuse_unknown_content(const struct field_file *input, FILE *file, struct status *status)
{
    static const struct {
        const char *signature, *cause;
    } known[] = {{.signature = "\37\213", .cause = "is compressed by gzip; unpack it first"},
                 {.signature = "BZh", .cause = "is compressed by bzip2; unpack it first"},
                 {.signature = "\3757zXZ", .cause = "is compressed by xz; unpack it first"},
                 {.signature = "\50\265\57\375", .cause = "is compressed by zstd; unpack it first"},
                 {.signature = "version https://git-lfs",
                  .cause = "is only Git LFS's pointer to its data; run git lfs pull"}};
    char start[SIGNATURE_BYTES + 1] = "";
    if (fseeko(file, 0, SEEK_SET) || !fread(start, 1, SIGNATURE_BYTES, file))
        return status_fail(status, BAD_INPUT, "the %s file is empty", kind_of(input));
    for (int n = 0; n < COUNT_OF(known); n++)
        if (!strncmp(start, known[n].signature, strlen(known[n].signature)))
            return status_fail(status, BAD_INPUT, "the %s file %s", kind_of(input), known[n].cause);
    return status_fail(status, BAD_INPUT, "the %s file is in no known format (%s)", kind_of(input),
                       input->is_propagator ? "SciDAC, USQCD, HDF5"
                                            : "ILDG, SciDAC, NERSC, MILC, openQCD, DDalphaAMG, HDF5");
}

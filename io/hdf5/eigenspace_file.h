/* An eigenspace, or a search for one that is under way, as an HDF5 file: docs/eigenspaces.md has its layout.
 * Any rank grid and target reads it. The functions are collective, and messages begin with the path. */
#ifndef IO_HDF5_EIGENSPACE_FILE_H
#define IO_HDF5_EIGENSPACE_FILE_H

#include "io/field_file.h"
#include "solvers/eigen/eigenspace.h"

/* What a file says of itself. */
struct eigenspace_header {
    struct eigenspace_plan plan;
    bool is_complete;
    int lattice[4], site_numbers;
    struct signature signature;
    double top;
    struct lanczos_state state; /* of a search */
    uint64_t inputs;            /* see struct field_file */

    int vectors, real_bytes; /* in the file */
    int64_t offset;          /* of the first */
};

/* Of the output, it takes the path and the
 * inputs. */
int eigenspace_file_write(const struct eigenspace *eigenspace, const struct field_file *output);

int eigenspace_file_header(struct eigenspace_header *header, const char *path, struct comm *comm);

/* Not collective. BAD_INPUT unless the file has what this plan asks for. It may have more vectors, and
 * better ones. The message lacks the path. */
int check_header_against_plan(const struct eigenspace_header *header, const struct eigenspace_plan *plan,
                              struct status *status);

/* Fills an empty eigenspace that was made for this operator, and measures each pair anew. After a failure it
 * is empty. A dry run reads the header alone. */
int eigenspace_file_read(struct eigenspace *eigenspace, const struct fermion *exact, const char *path);

/* Compares the checksums of a file that has this header, and the domain's lattice. It needs no device. */
int eigenspace_file_check(const struct eigenspace_header *header, const char *path, struct domain *domain);

#endif

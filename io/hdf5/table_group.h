/* A group of small datasets and attributes in an HDF5 file, with a stamp and one checksum. Rank 0 has them
 * all.
 */
#ifndef IO_HDF5_TABLE_GROUP_H
#define IO_HDF5_TABLE_GROUP_H

#include "io/hdf5/h5_file.h"

enum table_kind { INTEGER_TABLE, REAL_TABLE, COMPLEX_TABLE };
enum { MAX_TABLE_RANK = 5 };

struct group_table {
    const void *values; /* NULL: it is left out */
    enum table_kind kind;
    int shape[MAX_TABLE_RANK]; /* zeros after the last axis */
};

/* An attribute: its text or, if that is NULL, its number. */
struct group_note {
    const char *name, *text;
    double number;
};

struct table_group {
    const char *const *names;         /* of all tables that this kind of group can have, and then NULL */
    const struct group_table *tables; /* by those */
    const struct group_note *notes;   /* they end at one without a name */
};

/* Collective. Writes the group that the output names as its dataset. */
int table_group_write(const struct table_group *group, const struct field_file *output, struct comm *comm);

/* A stored table's bytes, for free(); NULL if the group lacks it. One rank does this. */
void *table_read(struct h5_file *h5, hid_t group, const char *name, size_t *size);

/* See struct field_file. */
struct table_stamp {
    uint64_t inputs;
    bool has_checked_tails;
};

/* Checks a stored group against its checksum, after it has taken its stamp. One rank does this. */
int table_group_check(const struct field_file *file, const char *const *names, struct table_stamp *stamp,
                      struct status *status);

#endif

/* A batch of vectors of one space, its columns, in device memory. The memory belongs to a pool, so a struct
 * field may be copied freely, and several may look at parts of the same numbers. */
#ifndef LIB_FIELDS_FIELD_H
#define LIB_FIELDS_FIELD_H

#include "lib/fields/space.h"

struct field {
    struct space space;
    enum precision precision;
    int words;           /* in a record; a word has 8 bytes in double precision, else 4 */
    struct view part[2]; /* by parity. One that the space lacks has its sizes, and no data. */
};

/* Words that hold n complex numbers: lib/device/storage.h. */
static inline int record_words(enum precision precision, int n)
{
    return precision == HALF ? n + 1 : 2 * n;
}

static inline size_t word_bytes(enum precision precision)
{
    return precision == DOUBLE ? sizeof(double) : sizeof(float);
}

/* The contents are undefined. Lanes past the last site, which a coarse space may have, are zero. */
struct field field_create(struct pool *pool, struct space space, enum precision precision, int columns);
struct field field_of_zeros(struct pool *pool, struct space space, enum precision precision, int columns);
struct field field_like(struct pool *pool, const struct field *model, int columns);

/* The first of `count` fields that lie one behind the other: see lib/fields/bases/basis.h. */
struct field fields_create(struct pool *pool, struct space space, enum precision precision, int columns,
                           int count);

/* For records in a packed format of their own. With no words the field has no memory. */
struct field field_of_words(struct pool *pool, struct space space, enum precision precision, int words,
                            int columns);

/* Records for any number of items, which belong to no sites. */
struct view view_create(struct pool *pool, enum precision precision, int words, int items, int columns);

/* Other looks at the same memory: some of its sites; the even sites of one field with the odd ones of
 * another; and the field with its column `first` as column 0. */
struct field field_on(const struct field *field, enum sites sites);
struct field field_joined(const struct field *even, const struct field *odd);
struct field field_from_column(const struct field *field, int first);

/* What a kernel gets of one parity, which the field must have. An empty view for NULL. */
struct view view_of(const struct field *field, int parity);

/* Those that it was made with. */
static inline int field_columns(const struct field *field)
{
    return field->part[EVEN].columns;
}

/* Of one parity. */
static inline int field_items(const struct field *field)
{
    return field->part[EVEN].items;
}

static inline struct device *field_device(const struct field *field)
{
    return field->space.layout->pool.device;
}

static inline enum target field_target(const struct field *field)
{
    return field_device(field)->target;
}

/* The one of a kernel's entries that serves this field. */
static inline const struct kernel *entry_for(const struct field *field,
                                             const struct kernel entries[QUARK_KINDS])
{
    return &entries[quark_kind_of(&field->space)];
}

/* The size of one column on one parity; 0 for NULL. */
double column_bytes(const struct field *field);

/* Whether the next kernel would no longer find these columns in a cache, so that they are best written past
 * it. */
bool outgrows_caches(const struct field *field, const struct columns *columns);

/* Runs a kernel over the items of one of the field's parities, in the compute stream. */
void field_launch(const struct field *field, const struct kernel *kernel, struct launch *arguments,
                  const struct columns *columns, const struct scalars *sums);

/* The same over the items of its layout, each of which has all records of its sites. */
void field_launch_by_site(const struct field *field, const struct kernel *kernel, struct launch *arguments,
                          const struct columns *columns);

/* Adds such a launch to the device's counters: flops for each record, and bytes for each column. */
void field_count_work(const struct field *field, const struct columns *columns, int record_flops,
                      double bytes);

#endif

/* Fields on the sites of one parity, in device memory. */
#ifndef LIB_FIELDS_FIELD_H
#define LIB_FIELDS_FIELD_H

#include "lib/device/record_sizes.h"
#include "lib/fields/layout.h"

/* A batch of columns, each with a record of complex numbers per site. The parity is the user's to know. */
struct field {
    const struct layout *layout;
    enum precision precision;
    int words; /* in a record; a word has 8 bytes in double precision, else 4 */
    struct view view;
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

/* The contents are undefined. */
struct field field_create(struct pool *pool, const struct layout *layout, enum precision precision, int words,
                          int columns);

/* The same with any number of items. */
struct field field_of_items(struct pool *pool, const struct layout *layout, enum precision precision,
                            int words, int items, int columns);

struct field field_like(struct pool *pool, const struct field *model, int columns);

/* The same memory, with column `first` as column 0. */
struct field field_from_column(const struct field *field, int first);

struct field spinor_field_create(struct pool *pool, const struct layout *layout, enum precision precision,
                                 int columns);

/* The size of one column; 0 for NULL. */
double column_bytes(const struct field *field);

/* Whether the next kernel would no longer find these columns in a cache, so that they are best written past
 * it. */
bool outgrows_caches(const struct field *field, const struct columns *columns);

/* An empty view for NULL. */
struct view view_of(const struct field *field);

/* Runs a kernel over all items of `field`, in the compute stream. */
void field_launch(const struct field *field, const struct kernel *kernel, struct launch *arguments,
                  const struct columns *columns, struct sums *sums);

/* Adds to the device's counters: flops for each site, and bytes for each column, of those in the list. */
void field_count_work(const struct field *field, const struct columns *columns, int site_flops, double bytes);

static inline enum target field_target(const struct field *field)
{
    return field->layout->pool.device->target;
}

#endif

/* A look from the host at a few consecutive sites of a quark field in double precision. Files pass through
 * it, so they need no copy of a whole field. Nothing here is collective. */
#ifndef LIB_FIELDS_WINDOW_H
#define LIB_FIELDS_WINDOW_H

#include "lib/base/su3.h"
#include "lib/fields/field.h"

/* Some columns of some local sites, which count with x fastest. */
struct excerpt {
    int first_site, sites;
    int first_column, columns;
};

struct window {
    int record, max_sites;
    struct excerpt excerpt; /* the present one */
    dcomplex *numbers;      /* [site][column][number of the record], on the host */
    dcomplex *on_device;    /* the same */
    int *place;             /* see struct window_args */
};

/* For any field of this space, with up to `max_columns` columns at a time. */
struct window window_create(struct pool *pool, const struct space *space, int max_columns);

/* Copy the window's excerpt from the field into `numbers`, and from there into the field. Both wait for that.
 */
void window_fill(const struct window *window, const struct field *field);
void window_apply(const struct window *window, struct field *field);

/* The site and the column must be within the excerpt. */
static inline dcomplex *window_record(const struct window *window, int site, int column)
{
    const struct excerpt *excerpt = &window->excerpt;
    return window->numbers +
           ((size_t)(site - excerpt->first_site) * excerpt->columns + column - excerpt->first_column) *
               window->record;
}

#endif

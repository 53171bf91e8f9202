/* The checks of a caller's arrays and their layout. */
#ifndef API_ARRAYS_H
#define API_ARRAYS_H

#include "api/handles.h"

struct array_kind {
    const char *name;
    int numbers; /* in a record */
    bool may_have_one_parity;
};

/* Checks `count` arrays and converts their layout. False after a failure. In a dry run they may be NULL. */
bool take_arrays(qv_context *context, struct plain_layout *layout, const qv_layout *given,
                 const struct array_kind *kind, const void *const *arrays, int count);

#endif

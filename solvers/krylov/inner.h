/* An inner iteration: a Krylov method that lowers the residual of N x = b for a batch of columns, in the
 * map's precision. It sees neither x nor b. Its caller goes round this loop:
 *
 *   1. It puts the true residual of each paused column in `residual`, and resumes those.
 *   2. It lets the method run, which pauses a column once its true residual is due.
 *   3. It adds the `correction` of each paused column to x, and zeroes it. That is a reliable update.
 *
 * No column depends on the others. */
#ifndef SOLVERS_KRYLOV_INNER_H
#define SOLVERS_KRYLOV_INNER_H

#include "dslash/linear.h"

/* A residual should come with about this norm, so that its squares stay well within single precision. */
#define INNER_NORM 0x1p30

/* What a method is to do for a column. */
struct inner_goal {
    double reduction; /* of the residual */
    int iterations;   /* at most */
};

struct inner_state {
    bool is_paused;
    int iterations_left;
    double fall; /* of the iterated residual, since it was resumed */
    /* It does not build on the earlier iterations: after a breakdown or a drift of the residual, or as there
     * are none. The caller sets this if the next residual is no continuation of the last. */
    bool restarts;
    bool has_restarted; /* when it was last resumed; this is known once it has run */
    bool is_patient;    /* for the caller to set: each update will cost a restart, so it waits until one is
                           urgent */
};

/* The first member of each method's own struct. */
struct inner {
    const struct inner_ops *ops;
    struct linear *linear;
    struct field residual, correction;
    struct inner_state state[MAX_COLUMNS];
};

/* The last two are collective, and only the last waits for the device. */
struct inner_ops {
    bool always_restarts; /* so the residual's scale may change at each update */
    /* Forgets the columns' past, and leaves them paused. */
    void (*begin)(struct inner *, const struct columns *);
    void (*resume)(struct inner *, const struct inner_goal *goals, const struct columns *);
    /* A few iterations on columns that are not paused. A cancellation (struct domain) pauses them all. */
    int (*run)(struct inner *, const struct columns *);
};

/* z = an approximation to N^-1 r, which may differ from call to call. Collective. */
struct preconditioner {
    void (*apply)(void *self, struct field *z, const struct field *r, const struct columns *columns);
    void *self;
};

#endif

/* Steps of a method that the host queues without waiting. The method keeps its scalars on the device, where
 * small kernels run its recurrence and stop each column in time. So results do not depend on when the host
 * looks. */
#ifndef SOLVERS_KRYLOV_STEPS_H
#define SOLVERS_KRYLOV_STEPS_H

#include "dslash/linear.h"

struct steps {
    const struct linear *linear;
    /* Queues a step for those of the columns that are still running by then. */
    void (*step)(void *self, int number, const struct columns *);
    void *self;
    const int *is_running; /* by column, on the device */
    bool waits;            /* a step does more than queue work, so it cannot be part of a graph */

    /* Since the last look: */
    int queued; /* steps of one column */
    struct work_done before;
};

/* Collective. Queues the steps from `first` on, or fewer after a cancellation or where it is plain that all
 * columns have stopped. The same numbers must stand for the same work until device_forget_runs. Returns the
 * number of the next step. */
int steps_queue(struct steps *steps, int first, int count, const struct columns *columns);

/* After a look that has found `taken` steps of one column done: takes the others out of the device's counts.
 */
void steps_settle(struct steps *steps, int taken);

/* How many steps to queue before the next look, of at most `room`, if the columns are expected to stop after
 * `expected`. */
int steps_before_look(const struct steps *steps, int expected, int room);

#endif

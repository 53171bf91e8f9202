/* Quiver on MILC's lattice and ranks. All functions are collective, and a failure ends the run. */
#ifndef QUIVER_MILC_CONTEXT_H
#define QUIVER_MILC_CONTEXT_H

#include <quiver.h>

#include <milc.h>
#include <stdbool.h>

/* The reals of a colour vector. */
enum { VECTOR_REALS = 6 };

struct machine {
    qv_context *context;
    MPI_Comm comm;
    int threads;
    size_t sites;         /* of this rank */
    double volume;        /* of the lattice */
    bool goes_on_at_miss; /* QUIVER_ON_MISS=warn */
};

/* The first call sets it up, and checks that MILC's precision and layout are the expected ones. */
const struct machine *quiver_machine(void);

/* Rank 0 prints a line. */
void quiver_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

_Noreturn void quiver_fail(const char *message);
void quiver_check(qv_status status);

/* Zeros, for free(). */
void *quiver_allocate(size_t bytes);

/* Over the ranks, in place. */
void quiver_sum(double *values, int count);

/* Of a whole field of MILC's. */
qv_layout quiver_milc_layout(void);

#endif

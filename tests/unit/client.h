/* A program of the kind that uses quiver.h, in steps. Each returns the first status that is not QV_OK. */
#ifndef TESTS_CLIENT_H
#define TESTS_CLIENT_H

#include "api/quiver.h"
#include "tests/unit/rig.h"

/* The lattice is 4 4 4 4 on each rank, in a row along t. */
enum { CLIENT_SITES = 256 };

struct client {
    qv_context *context;
    qv_gauge *gauge;
    qv_field *x, *b;
    qv_method method;
    double tolerance; /* 0: the default */
    qv_multigrid *multigrid;
    qv_result result;              /* of the last solve */
    spinor solution[CLIENT_SITES]; /* this rank's */
};

qv_status client_open(struct client *client, const char *backend, bool dry_run);

/* [site][mu] */
qv_status client_import_links(struct client *client, const matrix *links);

/* Solves `repeats` times with one solver, on links from `seed`. */
qv_status client_solve(struct client *client, uint64_t seed, double mass, double csw, int repeats);

/* Later solves share a small set-up. */
qv_status client_use_multigrid(struct client *client);

void client_close(struct client *client);

#define assert_refused(call, context, reason)         \
    do {                                              \
        assert_int_equal(call, QV_BAD_INPUT);         \
        assert_contains(qv_message(context), reason); \
    } while (0)

#endif

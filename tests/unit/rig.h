/* An operator on one target and rank grid, beside its reference. Plain spinor arrays here cover the whole
 * lattice. */
#ifndef TESTS_RIG_H
#define TESTS_RIG_H

#include "comms/host_gauge.h"
#include "dslash/wilson/wilson.h"
#include "tests/unit/harness.h"
#include "tests/unit/reference.h"

enum link_kind {
    RANDOM_LINKS,
    SMOOTH_LINKS, /* near 1, as a real field is after gauge fixing */
    UNIT_LINKS,
    ROUNDED_LINKS,     /* random, and as a 32-bit file holds them */
    OPEN_LINKS,        /* random, and zero where they leave the last time slice */
    NON_UNITARY_LINKS, /* random, with one link stretched at determinant 1 */
};

struct reference reference_create(const int lattice[4], enum link_kind kind, uint64_t seed);

/* All three are for free(). The reference is applied in shares and gathered, so this is collective. */
spinor *random_spinors(const struct reference *reference, uint64_t seed);
spinor *reference_product(const struct reference *reference, const struct action *action, const spinor *in);
spinor *gamma5_times(const struct reference *reference, const spinor *in);

/* |a - factor b| / |factor b| */
double distance(const struct reference *reference, const spinor *a, double complex factor, const spinor *b);

struct action clover_action(double mass, double csw);

/* Different couplings in every direction and plane, and antiperiodic in x and t. */
struct action anisotropic_action(void);

/* The same with phases and a twisted mass. */
struct action twisted_action(void);

/* The rank grids of this many ranks that fit a lattice. One rank instead sends its halos to itself: in no
 * direction, in each, and in all, or with `every_subset` in each subset of them. */
struct splits {
    int count;
    struct grid_request request[16];
};

struct splits splits_of(const int lattice[4], bool every_subset);

/* One way to have halos, where the lattice can be shared at all; else the test is skipped. */
struct grid_request some_split(const int lattice[4]);

/* A lattice that grows in time with the number of ranks. */
struct grid_request shared_along_t(int x, int y, int z, int local_t);

struct rig {
    struct status status;
    char warnings[4096]; /* on rank 0 */
    struct domain domain;
    struct layout layout;
    struct pool pool;
    struct host_gauge host_gauge;
    struct gauge gauge;
    struct pool operator_pool; /* also for copies of the operator */
    struct action action;
    const struct fermion *fermion;
};

/* False, with nothing to close, if the local lattice cannot fill the target's lanes. Asserts that this target
 * runs. */
bool rig_open(struct rig *rig, const char *target, const struct grid_request *split);
bool rig_open_with(struct rig *rig, const struct domain_options *options);
void rig_set_links(struct rig *rig, const struct reference *reference);
void rig_set_operator(struct rig *rig, const struct reference *reference, const struct action *action);
const struct fermion *rig_narrow(struct rig *rig, enum precision precision, bool compress);
void rig_close(struct rig *rig);

struct field rig_field(struct rig *rig, enum precision precision, int columns);
void rig_put(struct rig *rig, struct field *field, const spinor *const *columns);

/* This rank's numbers of one column, for free(). They are zero on the sites that the field lacks. */
double complex *local_numbers(const struct field *field, int column);
double complex local_product(const double complex *a, const double complex *b, int count);

/* A column of a double-precision field, for free(). */
spinor *rig_get(struct rig *rig, const struct field *field, int column);

/* M in or M^+ in through `fermion`, in its precision, for free(). It is the last of three columns, of which
 * the middle one sits out. */
spinor *rig_apply(struct rig *rig, const struct fermion *fermion, const spinor *in, bool adjoint);

#endif

/* What tasks make: links, or a source or a propagator. An object lives on the device. Only when a GPU is full
 * does it wait on the host, and then a task gets a copy of what it needs for as long as it needs that. Tasks
 * need not know which is so: they borrow an object, and end the loan.
 *
 * Nothing here is collective, so failures are to be agreed on by the caller. */
#ifndef JOB_WORKSHOP_OBJECTS_H
#define JOB_WORKSHOP_OBJECTS_H

#include "job/report/report.h"
#include "lib/fields/gauge.h"
#include "physics/gauge/fingerprint.h"
#include "physics/quarks/propagator.h"

/* Decides where objects live. They stay on the device as long as they fit its room, in the order of their
 * making. */
struct storeroom {
    const struct layout *layout;
    enum quark_kind quarks;
    double room; /* bytes for objects on the device */
    double used, most_used;
    int objects, objects_on_host; /* made so far */
};

/* What multi-mass CG has done for a propagator. */
struct head_start {
    int masses;             /* that shared it; 0 if there was none */
    int iterations[SPINOR]; /* by column */
};

/* All zero, it does not exist. */
struct object {
    struct storeroom *storeroom;
    struct pool pool;
    double bytes;

    /* On the device: */
    struct gauge links;
    struct field quarks; /* it has its space in any case */
    /* Or on the host, in the same order: */
    bool is_on_host;
    char *on_host;
    unsigned written; /* a bit for each column, or one for the links */

    /* Of links: */
    struct gauge_facts facts;
    struct fingerprint fingerprint; /* unless they were smeared here */
    /* Of a solve's propagator: */
    struct head_start head_start;
    bool is_worth_saving; /* it is complete, or nearer to that than zero is */
    bool is_forgiven;     /* it has missed the tolerance */
    bool is_saved;        /* in a file, to the last bit */
};

/* Links are undefined at first, and quarks zero. */
void object_create_links(struct object *object, struct storeroom *storeroom);
void object_create_quarks(struct object *object, struct storeroom *storeroom);

/* Frees its fields, and keeps what is known of them. */
void object_release(struct object *object);

struct column_range {
    int first, count;
};

/* However many an object has. */
#define ALL_COLUMNS ((struct column_range){.first = 0, .count = -1})

/* An object, or some of its columns, on the device. All zero, it is a loan of nothing. */
struct loan {
    struct gauge links;
    struct field quarks; /* its column 0 is the first that was asked for */

    struct object *object;
    struct column_range columns; /* none, for links */
    struct pool pool;            /* of a copy */
};

struct loan borrow_links(struct object *object);
struct loan borrow_quarks(struct object *object, struct column_range columns);

/* A loan whose field was written must end with the second. */
void end_loan(struct loan *loan);
void end_loan_with_changes(struct loan *loan);

#endif

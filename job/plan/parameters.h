/* A task type lists its parameters in one table. That gives a task's digest, and tells whether a task can
 * take over the set-up of the one before it, such as a solver:
 *
 *     static const struct parameter parameters[] = {
 *         {MEMBER(struct solve_spec, action.mass), .use = IN_DIGEST | IN_SET_UP},
 *         {MEMBER(struct solve_spec, solver.method), .use = IN_SET_UP},
 *         {0}};
 *
 * Files keep digests, so the rows with IN_DIGEST keep their order. A new one comes last, with an `applies`
 * that is false at its default. */
#ifndef JOB_PLAN_PARAMETERS_H
#define JOB_PLAN_PARAMETERS_H

#include "job/task.h"

#include <stddef.h>

enum parameter_use {
    IN_DIGEST = 1, /* the result depends on it */
    IN_SET_UP = 2, /* what is prepared for the task depends on it */
    IN_ENTRY = 4   /* its entry in the report depends on it, though the result does not */
};

/* An enumeration is an INT_PARAMETER. All but seeds count as real numbers, in which -0 is 0. */
enum parameter_type { BOOL_PARAMETER, INT_PARAMETER, REAL_PARAMETER, SEED_PARAMETER };

struct parameter {
    int use; /* bits of enum parameter_use; 0 ends the table */

    /* A member of the type's own struct, which may be an array; */
    enum parameter_type type;
    size_t offset, bytes;
    /* or else one number that follows from the task. */
    double (*derived)(const struct task *);

    bool (*applies)(const struct task *); /* NULL: always */
    /* Not NULL if release 1.0.0 left it out of its digests: what is wrong with a result that has such a
     * digest. */
    const char *former_fault;
};

/* Sets a row's type, offset and bytes. */
#define MEMBER(owner, member)                                                           \
    .type = PARAMETER_TYPE_OF(((owner *)0)->member), .offset = offsetof(owner, member), \
    .bytes = sizeof(((owner *)0)->member)

/* clang-format off */
#define PARAMETER_TYPE_OF(value) _Generic((value),                           \
    bool: BOOL_PARAMETER, bool *: BOOL_PARAMETER,                            \
    int: INT_PARAMETER, int *: INT_PARAMETER, unsigned: INT_PARAMETER,       \
    double: REAL_PARAMETER, double *: REAL_PARAMETER,                        \
    uint64_t: SEED_PARAMETER)
/* clang-format on */

/* How many values the task has for a row: none if it does not apply, and several for an array. */
int parameter_count(const struct parameter *row, const struct task *task);

/* The bits of its value n. */
uint64_t parameter_bits(const struct parameter *row, const struct task *task, int n);
uint64_t bits_of_real(double value);

/* For two tasks of one type: whether they agree in all rows with IN_SET_UP. */
bool have_same_set_up(const struct task *a, const struct task *b);

/* That of the first row that applies to the task and has one, or NULL. */
const char *former_fault_of(const struct task *task);

#endif

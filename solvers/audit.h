/* Judges given solutions of M x = b, such as stored ones, as a solver judges its own. */
#ifndef SOLVERS_AUDIT_H
#define SOLVERS_AUDIT_H

#include "solvers/problem.h"

struct audit {
    double tolerance;
    int slice_direction;
    double slice_bound; /* see struct problem */
    double epsilon;     /* 0, or that of a precision below double in which x was stored */
};

struct audit_finding {
    double residual; /* |b - M x| / |b|, without the slices that an open boundary cuts off */
    bool meets_tolerance;
    int missed_slices;
};

/* Collective. Of the first `count` columns; findings are by column. */
int audit_solutions(struct audit_finding *findings, const struct audit *audit, const struct fermion *exact,
                    const struct field *x, const struct field *b, int count);

#endif

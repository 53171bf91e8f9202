/* A batch of domain-wall quarks in five dimensions. A job's objects have four, so a solution's fifth
 * dimension lives only as long as its batch, and is rebuilt where a stored propagator needs it. All is
 * collective. */
#ifndef JOB_TASKS_SOLVE_LIFTING_H
#define JOB_TASKS_SOLVE_LIFTING_H

#include "job/tasks/solve/batch_audit.h"

struct lifted_batch {
    struct batch batch; /* with chi as its source and psi as its solution */
    struct pool pool;
};

/* Takes the batch's solution as the guess. To find its fifth dimension, the workshop's solver may be made
 * anew. */
int lift_batch(struct workshop *w, struct lifted_batch *lifted, const struct batch *batch);

/* Gives the batch its propagator, adds to the correlators unless they are NULL, and releases the rest. A
 * solve's failure that stands does not prevent that. */
void lower_batch(struct workshop *w, struct lifted_batch *lifted, struct batch *batch,
                 struct wall_correlators *correlators);

/* How much more than the tolerance the defect of a right propagator may be. */
#define WALL_DEFECT_FACTOR 10

/* As audit_batch, with the defect of solvers/fifth_dimension.h as the residual. It judges no slice. */
int audit_walls(struct workshop *w, const struct batch *batch, struct leniency leniency,
                struct audit_finding *findings);

#endif

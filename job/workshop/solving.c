#include "job/workshop/solving.h"

void solving_release_solver(struct solving *solving)
{
    solver_destroy(&solving->solver);
    solving->has_solver = false;
}

void solving_keep_links(struct solving *solving)
{
    solving_release_solver(solving);
    pool_release(&solving->mass_pool);
    solving->fermion = NULL;
}

void solving_keep_null_space_alone(struct solving *solving)
{
    solving_keep_links(solving);
    pool_release(&solving->pool);
    solving->model = NULL;
}

void solving_release(struct solving *solving)
{
    solving_keep_null_space_alone(solving);
    null_space_release(&solving->null_space);
    solving->has_null_space = false;
}

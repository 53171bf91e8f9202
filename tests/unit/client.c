#include "tests/unit/client.h"

#include <stdlib.h>

qv_status client_open(struct client *client, const char *backend, bool dry_run)
{
    const qv_context_options options = {
        sizeof options, {4, 4, 4, 4 * world_size}, {1, 1, 1, world_size}, backend, .dry_run = dry_run};
    *client = (struct client){0};
    qv_status status = qv_context_create(MPI_COMM_WORLD, &options, &client->context);
    status = status ? status : qv_gauge_create(client->context, &client->gauge);
    status = status ? status : qv_field_create(client->context, 1, &client->x);
    return status ? status : qv_field_create(client->context, 1, &client->b);
}

qv_status client_import_links(struct client *client, const matrix *links)
{
    const qv_layout by_site = {sizeof by_site, .stride = 4 * sizeof *links};
    return qv_gauge_import(client->gauge, (const void *[]){links, links + 1, links + 2, links + 3}, &by_site);
}

qv_status client_solve(struct client *client, uint64_t seed, double mass, double csw, int repeats)
{
    const struct reference local = reference_create((int[]){4, 4, 4, 4}, SMOOTH_LINKS, seed + world_rank);
    spinor *source = random_spinors(&local, world_rank);
    qv_action action = QV_ACTION_INIT;
    action.mass = mass;
    action.csw = csw;
    qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
    options.precision = QV_HALF;
    options.tolerance = client->tolerance ? client->tolerance : options.tolerance;
    options.method = client->method;
    options.multigrid = client->multigrid;
    qv_operator *op = NULL;
    qv_solver *solver = NULL;
    qv_status status = client_import_links(client, local.links);
    status = status ? status : qv_operator_create(client->gauge, &action, &op);
    status = status ? status : qv_solver_create(op, &options, &solver);
    status = status ? status : qv_field_import(client->b, (const void *[]){source}, NULL);
    for (int n = 0; n < repeats && !status; n++)
        status = qv_solve(solver, client->x, client->b);
    status = status ? status : qv_field_export(client->x, (void *[]){client->solution}, NULL);
    client->result = (qv_result)QV_RESULT_INIT;
    qv_solver_result(solver, 0, &client->result);
    qv_solver_destroy(solver);
    qv_operator_destroy(op);
    free(local.links), free(source);
    return status;
}

qv_status client_use_multigrid(struct client *client)
{
    const qv_multigrid_options options = {sizeof options, QV_HALF, .vectors = 6, .setup_rounds = 1};
    client->method = QV_MULTIGRID;
    return qv_multigrid_create(client->context, &options, &client->multigrid);
}

void client_close(struct client *client)
{
    qv_multigrid_destroy(client->multigrid);
    qv_field_destroy(client->x);
    qv_field_destroy(client->b);
    qv_gauge_destroy(client->gauge);
    qv_context_destroy(client->context);
}

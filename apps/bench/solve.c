#include "apps/bench/solve.h"

#include "apps/bench/random_fields.h"

/* Solves as a client makes them. The arrays are in QDP++'s order. */
struct client {
    const struct bench_setting *setting;
    qv_solver *solver;
    qv_field *x, *b;
    int sources;
    void *b_arrays[MAX_COLUMNS], *x_arrays[MAX_COLUMNS];
};

static const qv_layout even_odd = {.size = sizeof even_odd, .order = QV_EVEN_ODD};

/* The first slice of the arrays is the four-dimensional source. */
static qv_status import_lifted(struct client *client, const qv_operator *op)
{
    const qv_layout first_slice = {.size = sizeof first_slice,
                                   .stride = sizeof(dcomplex) * site_numbers(&op->fermion->space)};
    qv_field *eta;
    if (!qv_field_create(op->context, client->sources, &eta) &&
        !qv_field_import(eta, (const void *const *)client->b_arrays, &first_slice))
        qv_mobius_lift(op, client->b, eta);
    qv_field_destroy(eta);
    return (qv_status)op->context->core.status.code;
}

/* The shifted solves of all but staggered quarks are on the odd sites, which lack the origin. */
static int first_point(const struct bench_setting *setting)
{
    return setting->shifted && setting->quarks != BENCH_HISQ ? 1 : 0;
}

/* Point sources count through spin and colour at the first point, and then at the next site. */
static int fill_sources(struct client *client, struct pool *pool, const qv_operator *op)
{
    const struct domain *domain = &client->b->context->core.domain;
    const int record = site_numbers(&client->b->field.space);
    const int columns_of_point = client->b->field.space.record;
    const size_t bytes = sizeof(dcomplex) * record * domain->geometry.volume;
    for (int c = 0; c < client->setting->columns; c++)
        client->x_arrays[c] = pool_take(pool, HOST_MEMORY, bytes);
    for (int c = 0; c < client->sources; c++) {
        const int point = first_point(client->setting) + c / columns_of_point;
        dcomplex *plain = client->b_arrays[c] = pool_take(pool, HOST_MEMORY, bytes);
#pragma omp parallel for num_threads(domain->device.threads)
        for (int site = 0; site < (plain ? domain->geometry.volume : 0); site++) {
            dcomplex *quark = plain + (size_t)site * record;
            if (client->setting->point_source)
                quark[c % columns_of_point].re = global_site(&domain->geometry, site) == point;
            else
                random_quark(quark, record, global_site(&domain->geometry, site), c);
        }
    }
    if (agreed(op->context))
        return op->context->core.status.code;
    const bool lifts = is_mobius(op) && client->setting->point_source;
    return (lifts ? import_lifted(client, op)
                  : qv_field_import(client->b, (const void *const *)client->b_arrays, NULL)) ||
           qv_field_export(client->b, client->b_arrays, &even_odd);
}

static void import_and_export(void *argument)
{
    struct client *client = argument;
    if (!qv_field_import(client->b, (const void *const *)client->b_arrays, &even_odd))
        qv_field_export(client->x, client->x_arrays, &even_odd);
}

/* Shifts rise from 1e-4 to 10 by equal factors. */
static void solve(struct client *client)
{
    const int count = client->setting->columns;
    double shifts[MAX_COLUMNS] = {1e-4};
    for (int c = 1; c < count; c++)
        shifts[c] = shifts[0] * pow(1e5, c / (count - 1.0));
    if (client->setting->shifted)
        qv_solve_shifted(client->solver, client->x, client->b, shifts, NULL);
    else
        qv_solve(client->solver, client->x, client->b);
}

static void time_solve(struct bench_row *row, struct client *client)
{
    qv_context *context = client->x->context;
    qv_context_info before = QV_CONTEXT_INFO_INIT, after = before;
    qv_context_describe(context, &before);
    const struct activity earlier = domain_activity(&context->core.domain);
    const double start = wall_seconds();
    solve(client);
    qv_context_describe(context, &after);
    row->rate = (struct rate){.seconds = wall_seconds() - start,
                              .flops = after.flops - before.flops,
                              .bytes = after.bytes_moved - before.bytes_moved};
    row->hops = after.hops - before.hops;
    row->traffic = domain_activity(&context->core.domain);
    activity_add(&row->traffic, -1, earlier);
    comm_max(&context->core.domain.comm, &row->rate.seconds, 1);
}

static qv_solver_options solver_options_for(const struct bench_setting *setting)
{
    qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
    options.columns = setting->columns;
    options.method = setting->method;
    options.precision = setting->precision;
    options.tolerance = setting->tolerance;
    if (setting->shifted)
        options.form = setting->quarks == BENCH_HISQ ? QV_EVEN_SQUARE : QV_SCHUR_ASYMMETRIC;
    options.equations = setting->shifted ? QV_SHIFTED : QV_PLAIN;
    return options;
}

/* The row keeps the last of them. */
static void time_solves(struct bench_row *row, struct client *client, const qv_operator *op)
{
    const struct bench_setting *setting = client->setting;
    const struct status *status = &op->context->core.status;
    const qv_solver_options options = solver_options_for(setting);

    /* The first solve also touches the memory, and tries out launch shapes and overlap. */
    const double start = wall_seconds();
    if (!status->code && !qv_solver_create(op, &options, &client->solver))
        time_solve(row, client);
    row->first_seconds = wall_seconds() - start;
    if (setting->once)
        return;

    double spent = 0;
    while (spent < setting->seconds && !status->code) {
        time_solve(row, client);
        spent += row->rate.seconds;
    }
}

static void add_results(struct bench_row *row, const struct client *client, int volume)
{
    for (int c = 0; c < client->setting->columns; c++) {
        qv_result result = QV_RESULT_INIT;
        qv_solver_result(client->solver, c, &result);
        if (c < client->sources)
            row->sites += 0.5 * volume * client->setting->slices * result.iterations;
        row->error = fmax(row->error, result.residual);
        row->iterations = result.iterations > row->iterations ? result.iterations : row->iterations;
    }
}

int bench_solve(struct bench_row *row, const qv_operator *op, const struct bench_setting *setting)
{
    qv_context *context = op->context;
    struct client client = {.setting = setting, .sources = setting->shifted ? 1 : setting->columns};
    struct pool arrays = {.device = &context->core.domain.device};
    *row = (struct bench_row){.name = "iteration"};
    const bool has_sources = !qv_field_create_for(op, setting->columns, &client.x) &&
                             !qv_field_create_for(op, client.sources, &client.b) &&
                             !fill_sources(&client, &arrays, op);
    if (has_sources)
        row->copy_seconds = measure_rate(context, setting->seconds / 8, import_and_export, &client).seconds;
    pool_release(&arrays);
    if (has_sources)
        time_solves(row, &client, op);
    add_results(row, &client, context->core.domain.geometry.volume);
    qv_field_destroy(client.x);
    qv_field_destroy(client.b);
    qv_solver_destroy(client.solver);
    return context->core.status.code;
}

#include "batch.h"

#include "cache.h"

#include <math.h>
#include <stdlib.h>

enum array { SOURCE, SOLUTION, RESIDUAL, ARRAYS };

void quiver_batch_open(struct batch *batch)
{
    batch->reals = quiver_machine()->sites / 2 * VECTOR_REALS;
    double *next = quiver_allocate(batch->reals * ARRAYS * batch->count * sizeof(double));
    for (int c = 0; c < batch->count; c++, next += ARRAYS * batch->reals)
        batch->columns[c] = (struct column){
            .b = next, .y = next + SOLUTION * batch->reals, .r = next + RESIDUAL * batch->reals};
    quiver_check(qv_field_create_for(batch->massless, batch->count, &batch->out));
    quiver_check(qv_field_create_for(batch->massless, batch->count, &batch->in));
}

void quiver_batch_close(struct batch *batch)
{
    qv_field_destroy(batch->in);
    qv_field_destroy(batch->out);
    free(batch->columns[0].b);
}

Real *quiver_batch_sites(const struct batch *batch, su3_vector *field)
{
    return (Real *)field + (batch->parity == ODD ? batch->reals : 0);
}

/* ---- Between the host and Quiver ---- */

static qv_form form_of(const struct batch *batch)
{
    return batch->parity == EVEN ? QV_EVEN_SQUARE : QV_ODD_SQUARE;
}

static qv_layout list_arrays(void **arrays, const struct batch *batch, enum array array)
{
    for (int c = 0; c < batch->count; c++)
        arrays[c] = batch->columns[c].b + array * batch->reals;
    qv_layout layout = QV_LAYOUT_INIT;
    layout.order = batch->parity == EVEN ? QV_EVEN_SITES : QV_ODD_SITES;
    return layout;
}

static void put(qv_field *field, const struct batch *batch, enum array array)
{
    void *arrays[QV_MAX_COLUMNS];
    const qv_layout layout = list_arrays(arrays, batch, array);
    quiver_check(qv_field_import(field, (const void *const *)arrays, &layout));
}

static void get(struct batch *batch, enum array array, const qv_field *field)
{
    void *arrays[QV_MAX_COLUMNS];
    const qv_layout layout = list_arrays(arrays, batch, array);
    quiver_check(qv_field_export(field, arrays, &layout));
}

/* ---- Residuals ---- */

enum { SUM_B2, SUM_Y2, SUM_R2, SUM_RATIOS, SUM_OPEN_R2, SUMS };

static double norm2_of(const double *vector)
{
    double sum = 0;
    for (int n = 0; n < VECTOR_REALS; n++)
        sum += vector[n] * vector[n];
    return sum;
}

/* On entry, r holds -D^2 y. */
static void measure_column(double *sums, const struct batch *batch, struct column *column, double site_bound)
{
    const double shift = 4 * batch->mass * batch->mass;
#pragma omp parallel for num_threads(quiver_machine()->threads) reduction(+ : sums[:SUMS])
    for (size_t at = 0; at < batch->reals; at += VECTOR_REALS) {
        const double *b = column->b + at, *y = column->y + at;
        double *r = column->r + at;
        for (int n = 0; n < VECTOR_REALS; n++)
            r[n] = b[n] - (shift * y[n] + r[n]);
        const double y2 = norm2_of(y), r2 = norm2_of(r);
        sums[SUM_B2] += norm2_of(b);
        sums[SUM_Y2] += y2;
        sums[SUM_R2] += r2;
        sums[SUM_RATIOS] += y2 == 0 ? 1 : r2 / y2;
        const bool is_open = !(r2 <= site_bound * site_bound * y2); /* also for NaN */
        sums[SUM_OPEN_R2] += is_open ? r2 : 0;
        for (int n = 0; n < VECTOR_REALS && !is_open; n++)
            r[n] = 0;
    }
}

void quiver_batch_measure(struct batch *batch, double site_bound)
{
    put(batch->in, batch, SOLUTION);
    quiver_check(qv_operator_apply(batch->massless, form_of(batch), 0, batch->out, batch->in));
    get(batch, RESIDUAL, batch->out);
    double sums[QV_MAX_COLUMNS][SUMS] = {{0}};
    for (int c = 0; c < batch->count; c++)
        measure_column(sums[c], batch, &batch->columns[c], site_bound);
    quiver_sum(&sums[0][0], batch->count * SUMS);
    for (int c = 0; c < batch->count; c++) {
        struct column *column = &batch->columns[c];
        column->source_norm = sqrt(sums[c][SUM_B2]);
        column->solution_norm = sqrt(sums[c][SUM_Y2]);
        column->resid = sums[c][SUM_R2] == 0 ? 0 : sqrt(sums[c][SUM_R2]) / column->source_norm;
        column->relresid = sqrt(2 * sums[c][SUM_RATIOS] / quiver_machine()->volume);
        column->open_norm = sqrt(sums[c][SUM_OPEN_R2]);
    }
}

/* ---- Solves ---- */

static qv_solver_options options_for(const struct batch *batch, double tolerance, int max_iterations)
{
    qv_solver_options options = QV_SOLVER_OPTIONS_INIT;
    options.columns = batch->count;
    options.form = form_of(batch);
    options.tolerance = tolerance;
    options.max_iterations = max_iterations;
    return options;
}

/* A miss is left to the caller, who judges by the residuals. Returns whether any column has iterated. */
static bool take_results(struct batch *batch, const qv_solver *solver, qv_status status)
{
    bool has_iterated = false;
    quiver_check(status == QV_NOT_CONVERGED ? QV_OK : status);
    for (int c = 0; c < batch->count; c++) {
        qv_result result = QV_RESULT_INIT;
        qv_solver_result(solver, c, &result);
        batch->columns[c].iterations += result.iterations;
        batch->columns[c].resid = result.residual;
        has_iterated |= result.iterations > 0;
    }
    return has_iterated;
}

bool quiver_batch_solve(struct batch *batch, double tolerance, int max_iterations)
{
    qv_solver_options options = options_for(batch, tolerance, max_iterations);
    options.use_guess = 1;
    qv_solver *solver = quiver_solver_of(batch->massless, batch->mass, &options);
    put(batch->in, batch, SOURCE);
    put(batch->out, batch, SOLUTION);
    const bool has_changed = take_results(batch, solver, qv_solve(solver, batch->out, batch->in));
    get(batch, SOLUTION, batch->out);
    return has_changed;
}

/* The residual of a tail may be too small to be a source, so it is normalised. */
void quiver_batch_correct(struct batch *batch, double tolerance, int max_iterations)
{
    const qv_solver_options options = options_for(batch, tolerance, max_iterations);
    qv_solver *solver = quiver_solver_of(batch->massless, batch->mass, &options);
    for (struct column *column = batch->columns; column < batch->columns + batch->count; column++)
        for (size_t n = 0; n < batch->reals; n++)
            column->r[n] = column->open_norm > 0 ? column->r[n] / column->open_norm : 0;
    put(batch->in, batch, RESIDUAL);
    take_results(batch, solver, qv_solve(solver, batch->out, batch->in));
    get(batch, RESIDUAL, batch->out);
    for (struct column *column = batch->columns; column < batch->columns + batch->count; column++)
        for (size_t n = 0; n < batch->reals; n++)
            column->y[n] += column->open_norm * column->r[n];
}

void quiver_batch_solve_shifted(struct batch *batch, const double *shifts, const double *tolerances,
                                int max_iterations)
{
    qv_solver_options options = options_for(batch, tolerances[0], max_iterations);
    options.equations = QV_SHIFTED;
    qv_solver *solver = quiver_solver_of(batch->massless, 0, &options);
    qv_field *source;
    quiver_check(qv_field_create_for(batch->massless, 1, &source));
    put(source, batch, SOURCE);
    take_results(batch, solver, qv_solve_shifted(solver, batch->out, source, shifts, tolerances));
    get(batch, SOLUTION, batch->out);
    qv_field_destroy(source);
}

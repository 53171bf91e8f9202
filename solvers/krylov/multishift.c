#include "solvers/krylov/multishift.h"

#include "solvers/krylov/krylov.h"

/* Single precision takes over when no residual has further than this to fall. */
#define SINGLE_RANGE 1e5

/* The iterated residuals aim this far below the tolerances, to leave room for rounding. */
#define AIM 0.7

/* The state of one run. A shift's residual is zeta r. */
struct recursion {
    struct multishift *multishift;
    struct problem *problem;
    struct shifted_vectors *vectors;
    struct columns running;
    double smallest;                             /* shift */
    double scale;                                /* of the vectors against the problem's */
    double norm2;                                /* of r */
    double alpha, beta;                          /* of the last step */
    double zeta[MAX_COLUMNS], fall[MAX_COLUMNS]; /* the second is zeta over its last value */
};

static void create_vectors(struct shifted_vectors *vectors, struct pool *pool, const struct dirac *dirac,
                           enum form form, int max_shifts)
{
    schur_create(&vectors->schur, pool, dirac, ODD, form, 1);
    for (int part = 0; part < schur_parts(&vectors->schur); part++) {
        struct field *own[] = {vectors->r, vectors->p, vectors->t, vectors->v};
        for (int n = 0; n < COUNT_OF(own); n++)
            own[n][part] = operand_create(pool, dirac, 1);
        vectors->directions[part] = operand_create(pool, dirac, max_shifts);
    }
}

void multishift_create(struct multishift *multishift, const struct dirac *exact, enum form form, bool mixed,
                       int max_shifts)
{
    struct multishift *m = multishift;
    *m = (struct multishift){.pool.device = exact->pool.device, .mixed = mixed};
    create_vectors(&m->wide, &m->pool, exact, form, max_shifts);
    if (!mixed)
        return;
    dirac_narrow(&m->inner, exact, SINGLE, true);
    create_vectors(&m->narrow, &m->pool, &m->inner, form, max_shifts);
    for (int part = 0; part < schur_parts(&m->narrow.schur); part++)
        m->corrections[part] = operand_create(&m->pool, &m->inner, max_shifts);
}

void multishift_destroy(struct multishift *multishift)
{
    schur_destroy(&multishift->wide.schur);
    schur_destroy(&multishift->narrow.schur);
    dirac_destroy(&multishift->inner);
    pool_release(&multishift->pool);
}

static bool is_narrow(const struct recursion *state)
{
    return state->vectors == &state->multishift->narrow;
}

static double residual_of(const struct recursion *state, int column)
{
    return state->zeta[column] * sqrt(state->norm2) / state->scale / state->problem->source_norm[column];
}

static void go_narrow(struct recursion *state, const struct columns *columns)
{
    struct multishift *m = state->multishift;
    const struct columns one = first_columns(1);
    double scales[MAX_COLUMNS];
    state->scale = INNER_NORM / sqrt(state->norm2);
    state->norm2 = INNER_NORM * INNER_NORM;
    state->vectors = &m->narrow;
    for (int c = 0; c < MAX_COLUMNS; c++)
        scales[c] = state->scale;
    for (int part = 0; part < schur_parts(&m->wide.schur); part++) {
        field_narrow(&m->narrow.r[part], scales, &m->wide.r[part], &one);
        field_narrow(&m->narrow.p[part], scales, &m->wide.p[part], &one);
        field_narrow(&m->narrow.directions[part], scales, &m->wide.directions[part], &state->running);
        field_zero(&m->corrections[part], columns);
    }
}

static void absorb_corrections(const struct recursion *state, const struct columns *columns)
{
    struct field *x = state->problem->x + first_parity(state->problem);
    double unscale[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns)
        unscale[c] = 1 / state->scale;
    for (int part = 0; is_narrow(state) && part < schur_parts(&state->vectors->schur); part++)
        field_absorb(&x[part], unscale, &state->multishift->corrections[part], columns);
}

/* Every shift's solution and direction follow the smallest one's new alpha, beta and r. */
static void advance_shifts(struct recursion *state, double alpha, double beta)
{
    struct shifted_vectors *v = state->vectors;
    struct problem *problem = state->problem;
    const struct field *x =
        is_narrow(state) ? state->multishift->corrections : problem->x + first_parity(problem);
    struct advance_args args = {0};
    FOR_EACH_COLUMN(c, &state->running) {
        const double fall = 1 / (1 + alpha * (problem->shift[c] - state->smallest) +
                                 alpha * state->beta / state->alpha * (1 - state->fall[c]));
        state->fall[c] = fall;
        state->zeta[c] *= fall;
        args.alpha[c].re = alpha * fall;
        args.beta[c].re = beta * fall * fall;
        args.renewal[c] = state->zeta[c];
        problem->result[c].iterations++;
    }
    for (int part = 0; part < schur_parts(&v->schur); part++)
        advance_vectors(&args, &x[part], &v->r[part], &v->directions[part], &state->running);
    state->alpha = alpha;
    state->beta = beta;
}

/* Numbers that cease to be finite end the run, and leave x as it was. */
static int step(struct recursion *state)
{
    struct shifted_vectors *v = state->vectors;
    struct domain *domain = v->schur.hopper.dirac->domain;
    const struct columns one = first_columns(1);
    double curvature;
    struct sums of_r = {0};
    if (schur_apply_normal(&v->schur, &curvature, v->v, v->t, v->p, &state->smallest, &one))
        return domain->status->code;
    const double alpha = state->norm2 / curvature;
    schur_combine(&v->schur,
                  (struct combination){v->r, NULL, &(double complex){-alpha}, v->r, v->v, .sums = &of_r},
                  &one);
    if (domain_sum(domain, &of_r, 1))
        return domain->status->code;
    const double norm2 = of_r.of[0][SUM_NORM2], beta = norm2 / state->norm2;
    if (!isfinite(alpha + beta)) {
        state->running.count = 0;
        return SUCCESS;
    }
    state->norm2 = norm2;
    schur_combine(&v->schur, (struct combination){v->p, NULL, &(double complex){beta}, v->r, .y = v->p},
                  &one);
    advance_shifts(state, alpha, beta);
    return SUCCESS;
}

/* Drops the shifts that are done. Returns how far the slowest of the others still has to fall. */
static double drop_finished(struct recursion *state)
{
    const struct problem *problem = state->problem;
    const struct columns before = state->running;
    double farthest = 0;
    state->running.count = 0;
    FOR_EACH_COLUMN(c, &before) {
        const double distance = residual_of(state, c) / (AIM * problem->tolerance[c]);
        if (distance > 1 && problem->result[c].iterations < problem->max_iterations) {
            columns_add(&state->running, c);
            farthest = fmax(farthest, distance);
        }
    }
    return farthest;
}

int multishift_run(struct multishift *multishift, struct problem *problem, const struct columns *columns)
{
    struct shifted_vectors *wide = &multishift->wide;
    struct domain *domain = wide->schur.hopper.dirac->domain;
    const struct field *b = problem->b + first_parity(problem);
    const struct columns one = first_columns(1);
    struct recursion state = {multishift, problem, wide, *columns, INFINITY, 1, .alpha = 1};
    state.norm2 = problem->source_norm[0] * problem->source_norm[0];
    FOR_EACH_COLUMN(c, columns) {
        state.smallest = fmin(state.smallest, problem->shift[c]);
        state.zeta[c] = state.fall[c] = 1;
    }
    schur_combine(&wide->schur, (struct combination){wide->r, .x = b}, &one);
    schur_combine(&wide->schur, (struct combination){wide->p, .x = b}, &one);
    schur_combine(&wide->schur, (struct combination){wide->directions, .x = b}, columns);

    device_mark(&domain->device, "multi-shift CG");
    int code = SUCCESS, iterations = 0;
    for (double distance, absorbed_at = INFINITY;
         !code && !domain->cancels && (distance = drop_finished(&state)) > 0; iterations++) {
        if (multishift->mixed && !is_narrow(&state) && distance < SINGLE_RANGE)
            go_narrow(&state, columns);
        if (distance < 0.1 * absorbed_at) { /* small terms would be lost in a large sum */
            absorb_corrections(&state, &state.running);
            absorbed_at = distance;
        }
        if (iterations % UPDATE_PERIOD == 0) {
            double largest = 0;
            FOR_EACH_COLUMN(c, &state.running)
                largest = fmax(largest, residual_of(&state, c));
            problem_report(problem, domain, iterations, largest);
        }
        code = step(&state);
    }
    absorb_corrections(&state, columns);
    device_mark(&domain->device, NULL);
    return !code && domain->cancels ? problem_cancel(domain) : code;
}

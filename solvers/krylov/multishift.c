#include "solvers/krylov/multishift.h"

#include "solvers/krylov/krylov.h"

/* Single precision takes over when no residual has further than this to fall. */
#define SINGLE_RANGE 1e5

/* The iterated residuals aim this far below the tolerances, to leave room for rounding. */
#define AIM 0.7

/* The vectors in one precision. */
struct vectors {
    struct linear *linear;
    struct field r, p, v;    /* of CG on N */
    struct field directions; /* p_shift */
};

struct multishift {
    struct vectors wide, narrow;
    struct field corrections; /* to x, in single precision */
};

/* The state of one run. */
struct recursion {
    struct multishift *multishift;
    struct shifted_problem *problem;
    struct vectors *vectors;
    struct columns running;
    double scale;       /* of the vectors against the problem's */
    double norm2;       /* of r */
    double alpha, beta; /* of the last step */
    double zeta[MAX_COLUMNS], fall[MAX_COLUMNS];
};

static struct vectors vectors_for(struct pool *pool, struct linear *linear, int max_shifts)
{
    struct vectors vectors = {.linear = linear};
    vectors.r = linear_field(pool, linear, 1);
    vectors.p = linear_field(pool, linear, 1);
    vectors.v = linear_field(pool, linear, 1);
    vectors.directions = linear_field(pool, linear, max_shifts);
    return vectors;
}

struct multishift *multishift_of(struct pool *pool, struct linear *wide, struct linear *narrow,
                                 int max_shifts)
{
    struct multishift *multishift = pool_take_object(pool, sizeof *multishift, NULL);
    if (!multishift)
        return NULL;
    multishift->wide = vectors_for(pool, wide, max_shifts);
    if (narrow) {
        multishift->narrow = vectors_for(pool, narrow, max_shifts);
        multishift->corrections = linear_field(pool, narrow, max_shifts);
    }
    return multishift;
}

static bool is_narrow(const struct recursion *state)
{
    return state->vectors == &state->multishift->narrow;
}

static double residual_of(const struct recursion *state, int column)
{
    return state->zeta[column] * sqrt(state->norm2) / state->scale / state->problem->source_norm;
}

static void go_narrow(struct recursion *state, const struct columns *columns)
{
    struct multishift *m = state->multishift;
    const struct columns one = first_columns(1);
    state->scale = INNER_NORM / sqrt(state->norm2);
    state->norm2 = INNER_NORM * INNER_NORM;
    state->vectors = &m->narrow;

    double scales[MAX_COLUMNS];
    for (int c = 0; c < MAX_COLUMNS; c++)
        scales[c] = state->scale;
    field_narrow(&m->narrow.r, scales, &m->wide.r, &one);
    field_narrow(&m->narrow.p, scales, &m->wide.p, &one);
    field_narrow(&m->narrow.directions, scales, &m->wide.directions, &state->running);
    field_zero(&m->corrections, columns);
}

static void absorb_corrections(const struct recursion *state, const struct columns *columns)
{
    if (!is_narrow(state))
        return;
    double unscale[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns)
        unscale[c] = 1 / state->scale;
    field_absorb(state->problem->x, unscale, &state->multishift->corrections, columns);
}

/* Every shift's solution and direction follow CG's new alpha, beta and r. */
static void advance_shifts(struct recursion *state, double alpha, double beta)
{
    struct shifted_problem *problem = state->problem;
    struct advance advance = {.x = is_narrow(state) ? &state->multishift->corrections : problem->x,
                              .r = &state->vectors->r,
                              .p = &state->vectors->directions};
    FOR_EACH_COLUMN(c, &state->running) {
        const double fall =
            1 / (1 + alpha * problem->shift[c] + alpha * state->beta / state->alpha * (1 - state->fall[c]));
        state->fall[c] = fall;
        state->zeta[c] *= fall;
        advance.alpha[c] = alpha * fall;
        advance.beta[c] = beta * fall * fall;
        advance.renewal[c] = state->zeta[c];
        problem->iterations[c]++;
    }
    field_advance(&advance, &state->running);
    state->alpha = alpha;
    state->beta = beta;
}

/* Numbers that cease to be finite end the run, and leave x as it was. */
static int step(struct recursion *state)
{
    struct vectors *cg = state->vectors;
    struct domain *domain = cg->linear->domain;
    const struct columns one = first_columns(1);

    /* v = N p, with p^+ v */
    double curvature;
    if (cg->linear->apply_positive(cg->linear, &cg->v, &cg->p, &curvature, &one))
        return domain->status->code;
    const double alpha = state->norm2 / curvature;

    /* r -= alpha v, with |r|^2 */
    struct sums of_r = {0};
    field_combine(
        &(struct combination){
            .out = &cg->r, .x = &cg->r, .b = &(double complex){-alpha}, .y = &cg->v, .sums = &of_r},
        &one);
    if (domain_sum(domain, &of_r, 1))
        return domain->status->code;
    const double norm2 = of_r.of[0][SUM_NORM2], beta = norm2 / state->norm2;
    if (!isfinite(alpha + beta)) {
        state->running.count = 0;
        return SUCCESS;
    }
    state->norm2 = norm2;

    /* p = r + beta p */
    field_combine(
        &(struct combination){.out = &cg->p, .x = &cg->r, .b = &(double complex){beta}, .y = &cg->p}, &one);
    advance_shifts(state, alpha, beta);
    return SUCCESS;
}

/* Drops the shifts that are done. Returns how far the slowest of the others still has to fall. */
static double drop_finished(struct recursion *state)
{
    const struct shifted_problem *problem = state->problem;
    const struct columns before = state->running;
    double farthest = 0;
    state->running.count = 0;
    FOR_EACH_COLUMN(c, &before) {
        const double distance = residual_of(state, c) / (AIM * problem->tolerance[c]);
        if (distance > 1 && problem->iterations[c] < problem->max_iterations) {
            columns_add(&state->running, c);
            farthest = fmax(farthest, distance);
        }
    }
    return farthest;
}

static void report(const struct recursion *state, int iterations)
{
    double largest = 0;
    FOR_EACH_COLUMN(c, &state->running)
        largest = fmax(largest, residual_of(state, c));
    state->problem->report(state->problem->user, iterations, largest);
}

int multishift_run(struct multishift *multishift, struct shifted_problem *problem,
                   const struct columns *columns)
{
    struct vectors *wide = &multishift->wide;
    struct domain *domain = wide->linear->domain;
    const struct columns one = first_columns(1);
    struct recursion state = {.multishift = multishift,
                              .problem = problem,
                              .vectors = wide,
                              .running = *columns,
                              .scale = 1,
                              .norm2 = problem->source_norm * problem->source_norm,
                              .alpha = 1};
    FOR_EACH_COLUMN(c, columns) {
        state.zeta[c] = state.fall[c] = 1;
        problem->iterations[c] = 0;
    }
    field_copy(&wide->r, problem->b, &one);
    field_copy(&wide->p, problem->b, &one);
    field_copy(&wide->directions, problem->b, columns);

    device_mark(&domain->device, "multi-shift CG");
    int code = SUCCESS;
    double absorbed_at = INFINITY;
    for (int iterations = 0; !code && !domain->cancels; iterations++) {
        const double distance = drop_finished(&state);
        if (!state.running.count)
            break;
        if (multishift->narrow.linear && !is_narrow(&state) && distance < SINGLE_RANGE)
            go_narrow(&state, columns);
        if (distance < 0.1 * absorbed_at) { /* small terms would be lost in a large sum */
            absorb_corrections(&state, &state.running);
            absorbed_at = distance;
        }
        if (iterations % UPDATE_PERIOD == 0)
            report(&state, iterations);
        code = step(&state);
    }
    absorb_corrections(&state, columns);
    device_mark(&domain->device, NULL);
    return code;
}

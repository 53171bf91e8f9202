#include "solvers/krylov/multishift.h"

#include "lib/device/scalars.h"
#include "solvers/krylov/krylov.h"
#include "solvers/krylov/multishift_kernels.h"

DOUBLE_KERNEL_DIRECTORY(directory, multishift_kernels);

/* Single precision takes over when no residual has further than this to fall. */
#define SINGLE_RANGE 1e5

/* After each such fall the corrections go into x, as small terms would be lost in a large sum. */
#define FALL_BETWEEN_ABSORPTIONS 0.1

/* The iterated residuals aim this far below the tolerances, to leave room for rounding. */
#define AIM 0.7

/* The vectors in one precision. */
struct cg_vectors {
    struct linear *linear;
    struct field r, p, v;    /* of CG on N */
    struct field directions; /* p_shift */
};

struct multishift {
    struct cg_vectors wide, narrow;
    struct field corrections; /* to x, in single precision */
    struct shift_scalars *scalars;
    struct scalars curvature, norm2;
};

/* The state of one run. */
struct recursion {
    struct multishift *multishift;
    struct shifted_problem *problem;
    struct domain *domain;
    const struct columns *shifts;
    struct cg_vectors *vectors;
    double scale;              /* of the vectors against the problem's */
    struct shift_scalars seen; /* at the latest look */
    struct steps steps;
};

static struct cg_vectors vectors_for(struct pool *pool, struct linear *linear, int max_shifts)
{
    struct cg_vectors vectors = {.linear = linear};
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
    multishift->scalars = pool_take(pool, DEVICE_MEMORY, sizeof *multishift->scalars);
    multishift->curvature = scalars_create(pool, SUM_PROBE + 2, 1);
    multishift->norm2 = scalars_create(pool, 1, 1);
    return multishift;
}

static bool is_narrow(const struct recursion *state)
{
    return state->vectors == &state->multishift->narrow;
}

static void run_recurrence(const struct recursion *state, const struct kernel *kernel,
                           const struct scalars *sums, const struct columns *one)
{
    struct shift_args args = {.scalars = state->multishift->scalars, .sums = *sums};
    sum_over_ranks(state->domain, sums, one);
    scalars_launch(&state->domain->device, kernel, &args.launch, one);
}

static void step(void *self, int number, const struct columns *one)
{
    (void)number;
    struct recursion *state = self;
    struct multishift *m = state->multishift;
    struct cg_vectors *cg = state->vectors;
    const struct device *device = &state->domain->device;
    const struct weights *weights = &m->scalars->weights;
    const struct columns running = columns_where(device, &m->scalars->is_running, one);

    /* v = N p, with p^+ v */
    linear_apply(cg->linear, &(struct product){.out = &cg->v, .in = &cg->p, .sums = &m->curvature}, &running);
    run_recurrence(state, &KERNELS_ON(device, directory)->alpha, &m->curvature, one);

    /* r -= alpha v, with |r|^2 */
    field_combine(
        &(struct combination){.out = &cg->r, .weights = weights, .x = &cg->r, .y = &cg->v, .sums = &m->norm2},
        &running);
    run_recurrence(state, &KERNELS_ON(device, directory)->beta, &m->norm2, one);

    /* p = r + beta p, and each shift's x and p */
    const struct columns advancing = columns_where(device, &m->scalars->advances, one);
    const struct columns shifts = columns_where(device, m->scalars->shift_advances, state->shifts);
    field_combine(&(struct combination){.out = &cg->p, .weights = weights, .x = &cg->r, .y = &cg->p},
                  &advancing);
    field_advance(&(struct advance){.x = is_narrow(state) ? &m->corrections : state->problem->x,
                                    .r = &cg->r,
                                    .p = &cg->directions,
                                    .weights = m->scalars->advance},
                  &shifts);
}

static struct columns live_shifts(const struct recursion *state)
{
    struct columns live = {0};
    FOR_EACH_COLUMN(c, state->shifts)
        if (state->seen.column[c].is_live)
            columns_add(&live, c);
    return live;
}

static void go_narrow(struct recursion *state)
{
    struct multishift *m = state->multishift;
    const struct columns one = first_columns(1), live = live_shifts(state);
    state->scale = INNER_NORM / sqrt(state->seen.norm2);
    state->seen.norm2 = INNER_NORM * INNER_NORM;
    state->vectors = &m->narrow;
    device_forget_runs(&state->domain->device);

    double scales[MAX_COLUMNS];
    for (int c = 0; c < MAX_COLUMNS; c++) {
        scales[c] = state->scale;
        state->seen.column[c].aim *= state->scale;
    }
    field_narrow(&m->narrow.r, scales, &m->wide.r, &one);
    field_narrow(&m->narrow.p, scales, &m->wide.p, &one);
    field_narrow(&m->narrow.directions, scales, &m->wide.directions, &live);
    field_zero(&m->corrections, state->shifts);
}

static void absorb_corrections(const struct recursion *state, const struct columns *columns)
{
    double unscale[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns)
        unscale[c] = 1 / state->scale;
    field_absorb(state->problem->x, unscale, &state->multishift->corrections, columns);
}

/* Does what the recurrence has paused for, and lets it go on. */
static void resume(struct recursion *state)
{
    struct shift_scalars *seen = &state->seen;
    const bool may_go_narrow = state->multishift->narrow.linear != NULL;
    const struct columns live = live_shifts(state);
    if (is_narrow(state))
        absorb_corrections(state, &live);
    else if (may_go_narrow && seen->distance <= SINGLE_RANGE)
        go_narrow(state);

    if (is_narrow(state))
        seen->pause_below = FALL_BETWEEN_ABSORPTIONS * seen->distance;
    else
        seen->pause_below = may_go_narrow ? SINGLE_RANGE : 0;
    seen->is_running = true;
    device_transfer(&state->domain->device, TO_DEVICE, state->multishift->scalars, seen, sizeof *seen);
}

static void report(const struct recursion *state)
{
    const struct columns live = live_shifts(state);
    double zeta = 0;
    FOR_EACH_COLUMN(c, &live)
        zeta = fmax(zeta, state->seen.column[c].zeta);
    state->problem->report(state->problem->user, state->seen.iterations,
                           zeta * sqrt(state->seen.norm2) / state->scale / state->problem->source_norm);
}

static void begin(struct recursion *state)
{
    const struct shifted_problem *problem = state->problem;
    struct multishift *m = state->multishift;
    struct device *device = &state->domain->device;
    const struct columns one = first_columns(1);
    state->seen = (struct shift_scalars){.max_iterations = problem->max_iterations,
                                         .norm2 = problem->source_norm * problem->source_norm,
                                         .alpha = 1};
    FOR_EACH_COLUMN(c, state->shifts)
        state->seen.column[c] =
            (struct shift_column){.shift = problem->shift[c],
                                  .zeta = 1,
                                  .fall = 1,
                                  .aim = AIM * problem->tolerance[c] * problem->source_norm,
                                  .is_live = true};
    drop_finished(&state->seen);
    state->steps = (struct steps){
        .linear = m->wide.linear, .step = step, .self = state, .is_running = &m->scalars->is_running};

    field_copy(&m->wide.r, problem->b, &one);
    field_copy(&m->wide.p, problem->b, &one);
    field_copy(&m->wide.directions, problem->b, state->shifts);
    device_clear(device, m->curvature.values, scalars_bytes(m->curvature, 1));
    device_clear(device, m->norm2.values, scalars_bytes(m->norm2, 1));
    device_forget_runs(device);
}

static int iterate(struct recursion *state)
{
    const struct columns one = first_columns(1);
    const int before = state->seen.iterations;
    domain_spread_cancellation(state->domain);
    steps_queue(&state->steps, 0, steps_before_look(&state->steps, UPDATE_PERIOD, UPDATE_PERIOD), &one);
    const int code = domain_look(state->domain, &state->seen, state->multishift->scalars, sizeof state->seen);
    steps_settle(&state->steps, state->seen.iterations - before);
    return code;
}

int multishift_run(struct multishift *multishift, struct shifted_problem *problem,
                   const struct columns *columns)
{
    struct domain *domain = multishift->wide.linear->domain;
    struct recursion state = {.multishift = multishift,
                              .problem = problem,
                              .domain = domain,
                              .shifts = columns,
                              .vectors = &multishift->wide,
                              .scale = 1};
    device_mark(&domain->device, "multi-shift CG");
    begin(&state);
    int code = SUCCESS;
    while (state.seen.distance > 0 && !code && !domain->cancels) {
        if (!state.seen.is_running)
            resume(&state);
        report(&state);
        code = iterate(&state);
    }
    if (is_narrow(&state))
        absorb_corrections(&state, columns);
    FOR_EACH_COLUMN(c, columns)
        problem->iterations[c] = state.seen.column[c].iterations;
    device_mark(&domain->device, NULL);
    return code;
}

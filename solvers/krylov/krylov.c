#include "solvers/krylov/krylov.h"

#include "lib/device/scalars.h"

static struct domain *domain_of(const struct krylov *krylov)
{
    return krylov->inner.linear->domain;
}

/* A failure may have left sums behind, and the map may have other numbers now. */
static void begin(struct inner *inner, const struct columns *columns)
{
    struct krylov *krylov = (struct krylov *)inner;
    struct device *device = &domain_of(krylov)->device;
    const int max_columns = field_columns(&krylov->p);
    FOR_EACH_COLUMN(c, columns)
        inner->state[c] = (struct inner_state){.is_paused = true, .restarts = true};
    field_zero(&inner->correction, columns);
    device_clear(device, krylov->first_sums.values, scalars_bytes(krylov->first_sums, max_columns));
    device_clear(device, krylov->second_sums.values, scalars_bytes(krylov->second_sums, max_columns));
    device_forget_runs(device);
    krylov->expected_steps = UPDATE_PERIOD;
}

static void resume(struct inner *inner, const struct inner_goal *goals, const struct columns *columns)
{
    struct krylov *krylov = (struct krylov *)inner;
    struct domain *domain = domain_of(krylov);
    struct krylov_scalars *scalars = krylov->scalars;
    const struct field *r = &inner->residual;
    const struct field *probe = krylov->recurrence.has_shadow ? &krylov->shadow : &krylov->p;

    /* |r|^2 and probe^+ r */
    field_combine(&(struct combination){.x = r, .probe = probe, .sums = &krylov->first_sums}, columns);
    sum_over_ranks(domain, &krylov->first_sums, columns);

    struct resume_args args = {.scalars = scalars, .sums = krylov->first_sums};
    FOR_EACH_COLUMN(c, columns) {
        struct inner_state *state = &inner->state[c];
        args.order[c] = (struct resume_order){.reduction = goals[c].reduction,
                                              .iterations = goals[c].iterations,
                                              .restarts = state->restarts,
                                              .is_patient = state->is_patient};
        state->is_paused = false;
        state->iterations_left = goals[c].iterations;
        state->fall = 1;
    }
    scalars_launch(&domain->device, krylov->recurrence.resume, &args.launch, columns);

    /* p = r, or p = a r + b p */
    const struct columns restarting = columns_where(&domain->device, scalars->starts_afresh, columns);
    const struct columns continuing = columns_where(&domain->device, scalars->continues, columns);
    field_copy(&krylov->p, r, &restarting);
    field_combine(
        &(struct combination){.out = &krylov->p, .weights = scalars->weights, .x = r, .y = &krylov->p},
        &continuing);
}

/* Brings the states up to date, and takes paused columns off the list. Returns the most steps that a column
 * has taken. */
static int look(struct krylov *krylov, struct columns *running)
{
    const struct columns listed = *running;
    struct krylov_summary summary = {0};
    running->count = 0;
    const size_t bytes =
        offsetof(struct krylov_summary, column) + field_columns(&krylov->p) * sizeof *summary.column;
    if (domain_look(domain_of(krylov), &summary, &krylov->scalars->summary, bytes)) {
        steps_settle(&krylov->steps, 0);
        return 0;
    }

    int all_steps = 0, most_steps = 0;
    FOR_EACH_COLUMN(c, &listed) {
        const struct krylov_column *column = &summary.column[c];
        struct inner_state *state = &krylov->inner.state[c];
        const int steps = state->iterations_left - column->iterations_left;
        all_steps += steps;
        most_steps = steps > most_steps ? steps : most_steps;
        state->iterations_left = column->iterations_left;
        state->fall = sqrt(column->norm2 / column->first_norm2);
        state->restarts = column->restarts;
        state->has_restarted = column->has_restarted;
        state->is_paused = !summary.is_running[c] || domain_of(krylov)->cancels;
        if (!state->is_paused)
            columns_add(running, c);
    }
    steps_settle(&krylov->steps, all_steps);
    return most_steps;
}

/* A heavy quark's columns all pause within a few steps, and then the host looks that soon the next time. */
static int run(struct inner *inner, const struct columns *columns)
{
    struct krylov *krylov = (struct krylov *)inner;
    struct domain *domain = domain_of(krylov);
    struct columns running = *columns;
    int taken = 0;
    domain_spread_cancellation(domain);
    while (taken < UPDATE_PERIOD && running.count) {
        const int expected = krylov->expected_steps - taken;
        steps_queue(&krylov->steps, 0, steps_before_look(&krylov->steps, expected, UPDATE_PERIOD - taken),
                    &running);
        taken += look(krylov, &running);
    }
    krylov->expected_steps = taken;
    return domain->status->code;
}

struct krylov *krylov_create(struct pool *pool, const struct recurrence *recurrence, struct linear *linear,
                             int max_columns)
{
    static const struct inner_ops ops = {.begin = begin, .resume = resume, .run = run};
    struct krylov *krylov = pool_take_object(pool, sizeof *krylov, NULL);
    if (!krylov)
        return NULL;
    /* The correction gathers many small terms, which 16 bits would lose. */
    const enum precision sum_precision = linear->precision == DOUBLE ? DOUBLE : SINGLE;
    krylov->inner = (struct inner){.ops = &ops, .linear = linear};
    krylov->inner.correction = field_create(pool, linear->space, sum_precision, max_columns);
    krylov->inner.residual = linear_field(pool, linear, max_columns);
    krylov->recurrence = *recurrence;
    /* resume may read p before it is written */
    krylov->p = field_of_zeros(pool, linear->space, linear->precision, max_columns);
    krylov->v = linear_field(pool, linear, max_columns);
    krylov->scalars = pool_take_zeroed(pool, sizeof *krylov->scalars);
    krylov->first_sums = scalars_create(pool, SUM_PROBE + 2, max_columns);
    krylov->second_sums = scalars_create(pool, recurrence->second_sums, max_columns);
    krylov->steps =
        (struct steps){.linear = linear,
                       .step = recurrence->step,
                       .self = krylov,
                       .is_running = krylov->scalars ? krylov->scalars->summary.is_running : NULL};
    return krylov;
}

struct columns krylov_running(const struct krylov *krylov, const struct columns *columns)
{
    return columns_where(&domain_of(krylov)->device, krylov->steps.is_running, columns);
}

static void run_recurrence(struct krylov *krylov, const struct kernel *kernel, const struct scalars *sums,
                           const struct columns *columns)
{
    struct recurrence_args args = {.scalars = krylov->scalars, .sums = *sums};
    sum_over_ranks(domain_of(krylov), sums, columns);
    scalars_launch(&domain_of(krylov)->device, kernel, &args.launch, columns);
}

void krylov_find_alpha(struct krylov *krylov, const struct columns *columns)
{
    run_recurrence(krylov, krylov->recurrence.alpha, &krylov->first_sums, columns);
}

void krylov_advance(struct krylov *krylov, const struct columns *columns)
{
    const bool has_t = krylov->recurrence.has_shadow;
    run_recurrence(krylov, krylov->recurrence.beta, &krylov->second_sums, columns);
    const struct columns advancing =
        columns_where(&domain_of(krylov)->device, krylov->scalars->advances, columns);
    field_advance(&(struct advance){.x = &krylov->inner.correction,
                                    .r = &krylov->inner.residual,
                                    .p = &krylov->p,
                                    .t = has_t ? &krylov->t : NULL,
                                    .v = has_t ? &krylov->v : NULL,
                                    .weights = krylov->scalars->advance},
                  &advancing);
}

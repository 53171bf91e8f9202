#include "solvers/krylov/krylov.h"

/* Falls of the residual from its largest value. The first makes an update due; the second nears the accuracy
 * of 16 bits, and cannot wait for the batch. */
#define DUE_FALL 0.1
#define URGENT_FALL 0.002

/* A residual that never falls is still checked this often. */
enum { LONGEST_RUN = 25 * UPDATE_PERIOD, LONGEST_PATIENT_RUN = 5 * LONGEST_RUN };

static void begin(struct inner *inner, const struct columns *columns)
{
    struct krylov *krylov = (struct krylov *)inner;
    FOR_EACH_COLUMN(c, columns) {
        inner->state[c] = (struct inner_state){.is_paused = true, .restarts = true};
        krylov->column[c] = (struct krylov_column){0};
    }
    field_zero(&inner->correction, columns);
}

static int resume(struct inner *inner, const struct inner_goal *goals, const struct columns *columns)
{
    struct krylov *krylov = (struct krylov *)inner;
    const struct field *r = &inner->residual;
    const struct field *probe = krylov->recurrence->has_shadow ? &krylov->shadow : &krylov->p;

    /* |r|^2 and probe^+ r */
    struct sums sums = {0};
    field_combine(&(struct combination){.x = r, .probe = probe, .sums = &sums}, columns);
    if (domain_sum(inner->linear->domain, &sums, 1))
        return inner->linear->domain->status->code;

    double complex a[MAX_COLUMNS], b[MAX_COLUMNS];
    struct columns restarting = {0}, continuing = {0};
    FOR_EACH_COLUMN(c, columns) {
        struct krylov_column *column = &krylov->column[c];
        struct inner_state *state = &inner->state[c];
        const double norm2 = sums.of[c][SUM_NORM2];
        const bool has_drifted = !(norm2 < 4 * column->norm2); /* the true residual, from the iterated one */
        column->norm2 = column->first_norm2 = column->max_norm2 = norm2;
        column->goal_norm2 = norm2 * goals[c].reduction * goals[c].reduction;
        column->steps = 0;
        krylov->recurrence->redirect(column, complex_sum(&sums, c, SUM_PROBE), &a[c], &b[c]);

        state->is_paused = false;
        state->iterations_left = goals[c].iterations;
        state->fall = 1;
        state->restarts |= has_drifted || !is_finite(a[c]) || !is_finite(b[c]);
        columns_add(state->restarts ? &restarting : &continuing, c);
    }

    /* p = r, or p = a r + b p */
    field_copy(&krylov->p, r, &restarting);
    field_combine(&(struct combination){.out = &krylov->p, .a = a, .x = r, .b = b, .y = &krylov->p},
                  &continuing);
    return SUCCESS;
}

static int run(struct inner *inner, const struct columns *columns)
{
    struct krylov *krylov = (struct krylov *)inner;
    struct domain *domain = inner->linear->domain;
    struct columns running = *columns;
    for (int n = 0; n < UPDATE_PERIOD && running.count; n++) {
        const struct columns stepping = running;
        device_mark(&domain->device, "iteration");
        const int code = krylov->recurrence->step(krylov, &stepping);
        device_mark(&domain->device, NULL);
        if (code)
            return code;

        running.count = 0;
        FOR_EACH_COLUMN(c, &stepping) {
            struct inner_state *state = &inner->state[c];
            state->iterations_left--;
            state->is_paused |= state->iterations_left <= 0 || domain->cancels;
            if (!state->is_paused)
                columns_add(&running, c);
        }
    }
    return SUCCESS;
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
    krylov->recurrence = recurrence;
    krylov->p =
        field_of_zeros(pool, linear->space, linear->precision, max_columns); /* resume may read it first */
    krylov->v = linear_field(pool, linear, max_columns);
    return krylov;
}

void krylov_break_down(struct krylov *krylov, int column)
{
    krylov->inner.state[column].is_paused = true;
    krylov->inner.state[column].restarts = true;
}

static bool is_due(const struct krylov_column *column, bool is_patient)
{
    const double fall = sqrt(column->norm2 / column->max_norm2);
    if (column->norm2 <= column->goal_norm2 || fall < URGENT_FALL)
        return true;
    if (is_patient)
        return column->steps >= LONGEST_PATIENT_RUN;
    return (column->steps % UPDATE_PERIOD == 0 && fall < DUE_FALL) || column->steps >= LONGEST_RUN;
}

void krylov_advance(struct krylov *krylov, struct advance *advance, const struct columns *columns)
{
    FOR_EACH_COLUMN(c, columns) {
        struct krylov_column *column = &krylov->column[c];
        struct inner_state *state = &krylov->inner.state[c];
        column->steps++;
        column->max_norm2 = fmax(column->max_norm2, column->norm2);
        state->fall = sqrt(column->norm2 / column->first_norm2);
        state->restarts = !is_finite(column->beta);
        state->is_paused = state->restarts || is_due(column, state->is_patient);
        advance->beta[c] = state->is_paused ? 1 : column->beta;
        advance->renewal[c] = state->is_paused ? 0 : 1;
    }
    advance->x = &krylov->inner.correction;
    advance->r = &krylov->inner.residual;
    advance->p = &krylov->p;
    field_advance(advance, columns);
}

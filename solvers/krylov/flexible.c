#include "solvers/krylov/flexible.h"

#include "solvers/krylov/gmres.h"

struct flexible {
    struct inner inner;
    struct gmres gmres;
    struct inner_goal goals[MAX_COLUMNS];
};

static void begin(struct inner *inner, const struct columns *columns)
{
    FOR_EACH_COLUMN(c, columns)
        inner->state[c] = (struct inner_state){.is_paused = true};
}

static void resume(struct inner *inner, const struct inner_goal *goals, const struct columns *columns)
{
    struct flexible *flexible = (struct flexible *)inner;
    /* Below this, the true residual no longer follows the iterated one. */
    const double deepest = inner->linear->precision == HALF ? 3e-4 : 3e-6;
    FOR_EACH_COLUMN(c, columns) {
        flexible->goals[c] = goals[c];
        flexible->goals[c].reduction = fmax(deepest, goals[c].reduction);
        inner->state[c] = (struct inner_state){
            .iterations_left = goals[c].iterations, .fall = 1, .restarts = true, .has_restarted = true};
    }
}

static int run(struct inner *inner, const struct columns *columns)
{
    struct flexible *flexible = (struct flexible *)inner;
    domain_spread_cancellation(inner->linear->domain);
    const int code = gmres_cycle(&flexible->gmres, &inner->correction, flexible->goals, columns);
    FOR_EACH_COLUMN(c, columns) {
        inner->state[c].iterations_left =
            code ? flexible->goals[c].iterations : flexible->gmres.seen.iterations_left[c];
        inner->state[c].is_paused = true;
    }
    return code;
}

struct inner *flexible_gmres_of(struct pool *pool, struct linear *linear,
                                struct preconditioner preconditioner, int length, int max_columns)
{
    static const struct inner_ops ops = {
        .always_restarts = true, .begin = begin, .resume = resume, .run = run};
    struct flexible *flexible = pool_take_object(pool, sizeof *flexible, NULL);
    if (!flexible)
        return NULL;
    gmres_create(&flexible->gmres, pool, linear, preconditioner, length, max_columns);
    flexible->inner = (struct inner){.ops = &ops,
                                     .linear = linear,
                                     .residual = flexible->gmres.basis.first,
                                     .correction = linear_field(pool, linear, max_columns)};
    return &flexible->inner;
}

#include "solvers/eigen/search.h"

#include "solvers/eigen/survey.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_WANTED = 10000,
    MAX_LENGTH = 20000,
    LEAST_SPARE_BLOCKS = 6, /* in the basis, beyond the wanted vectors */
    MAX_RESTARTS = 500,     /* of a round */
    MAX_FAILED_CHECKS = 4,  /* of the true residuals in a round */
    MAX_FRUITLESS_ROUNDS = 40,
};

#define LEAST_TOLERANCE 1e-13
#define LARGEST_TOLERANCE 1e-2

/* Pairs with a smaller gain would converge too slowly, so the cut is raised for them. */
#define LEAST_GAIN 2

/* Values within so many tolerances of each other may be one to the Krylov space. */
#define CLUSTER_WIDTH 100

/* A Ritz vector is known not to belong when it has at most this part along the eigenvectors that do. */
#define FOREIGN_PART 0.03

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

static int larger(int a, int b)
{
    return a > b ? a : b;
}

int search_complete_plan(struct search_plan *plan, const struct space *space, struct status *status)
{
    const int dimension = (int)fmin((double)dimension_of(space), 2 * MAX_LENGTH);
    const int most = smaller(dimension / 2, MAX_WANTED), longest = smaller(dimension, MAX_LENGTH);
    if (plan->wanted < 1 || plan->wanted > most)
        return status_fail(status, BAD_INPUT,
                           "an eigenspace on this lattice has from 1 to %d vectors, not %d", most,
                           plan->wanted);
    if (!(plan->tolerance >= LEAST_TOLERANCE && plan->tolerance <= LARGEST_TOLERANCE))
        return status_fail(status, BAD_INPUT, "an eigenspace's tolerance must be from %g to %g, not %g",
                           LEAST_TOLERANCE, LARGEST_TOLERANCE, plan->tolerance);

    /* Narrower blocks need fewer products, and wider ones share the links better. */
    const int widest = smaller((longest - plan->wanted) / LEAST_SPARE_BLOCKS, MAX_COLUMNS);
    const int best = space->record == COLOUR_VECTOR ? 4 * smaller(1 + plan->wanted / 32, 3) : 4;
    if (!plan->block)
        plan->block = smaller(best, widest);
    if (plan->block < 1 || plan->block > widest)
        return status_fail(status, BAD_INPUT,
                           "this eigenspace's block must have from 1 to %d columns, not %d", widest,
                           plan->block);

    const int shortest = plan->wanted + LEAST_SPARE_BLOCKS * plan->block;
    if (!plan->length)
        plan->length = smaller(plan->wanted + plan->wanted / 2 + 10 * plan->block, longest);
    if (plan->length < shortest || plan->length > longest)
        return status_fail(status, BAD_INPUT,
                           "this eigenspace's basis must have from %d to %d vectors, not %d", shortest,
                           longest, plan->length);
    return SUCCESS;
}

void search_create(struct search *search, struct pool *pool, struct comm *comm,
                   const struct search_plan *plan, const struct shared_basis *head)
{
    *search = (struct search){.plan = *plan,
                              .values = pool_take(pool, HOST_MEMORY, plan->length * sizeof(double)),
                              .residuals = pool_take(pool, HOST_MEMORY, plan->length * sizeof(double))};
    lanczos_create(&search->lanczos, pool, comm, head, plan->length, plan->block);
}

/* ---- Judging the Ritz pairs ---- */

/* Pairs that are looser than this, beside the spectrum below the cut, need not be the lowest. */
static double resolution_of(const struct search *search)
{
    const struct filter *filter = &search->lanczos.state.filter;
    return fmin(search->plan.tolerance, 1e-3 * (filter->cut - filter->bottom));
}

static double ritz_value(const struct search *search, int number)
{
    return filter_inverse(&search->lanczos.state.filter, search->lanczos.gains[number]);
}

/* The error of a Ritz vector lies all over the spectrum, where p(A) is at most 1. */
static bool seems_converged(const struct search *search, int number, double goal)
{
    const struct lanczos *lanczos = &search->lanczos;
    const double width = lanczos->state.filter.top - lanczos->state.filter.bottom;
    return 0.5 * width * lanczos->residuals[number] <
           fmax(goal, DBL_EPSILON * width) * (lanczos->gains[number] - 1);
}

struct judgement {
    int belonging; /* the first Ritz pairs, which are among the lowest with the locked ones */
    int converged; /* of those */
    double limit;  /* an eigenvalue below this would belong too */
    bool is_over, may_have_missed;
};

static bool belongs(const struct search *search, int number)
{
    const int displaced = search->plan.wanted - 1 - number;
    if (displaced < 0 || search->lanczos.gains[number] < LEAST_GAIN)
        return false;
    return displaced >= search->lanczos.state.locked ||
           ritz_value(search, number) < search->values[displaced] - resolution_of(search);
}

static double limit_of(const struct search *search, int belonging)
{
    const int staying = search->plan.wanted - belonging; /* of the locked ones */
    if (staying > search->lanczos.state.locked)
        return filter_inverse(&search->lanczos.state.filter, LEAST_GAIN);
    return fmax(staying ? search->values[staying - 1] : -INFINITY,
                belonging ? ritz_value(search, belonging - 1) : -INFINITY) -
           resolution_of(search);
}

static bool fills_block_with_one_value(const struct search *search, const struct judgement *judgement)
{
    const int block = search->plan.block, active = search->lanczos.state.size - search->lanczos.state.locked;
    for (int n = 0; n < judgement->belonging && n + block <= active; n++) {
        const double width = ritz_value(search, n + block - 1) - ritz_value(search, n);
        if (ritz_value(search, n) < judgement->limit && width < CLUSTER_WIDTH * resolution_of(search))
            return true;
    }
    return false;
}

/* The most pairs that a round can hold, and still have room for its steps. */
static int capacity_of(const struct search *search)
{
    return search->plan.length - search->lanczos.state.locked - (LEAST_SPARE_BLOCKS - 2) * search->plan.block;
}

static struct judgement judge(const struct search *search, double goal)
{
    const struct lanczos *lanczos = &search->lanczos;
    struct judgement judgement = {0};
    for (; judgement.belonging < capacity_of(search) && belongs(search, judgement.belonging);
         judgement.belonging++)
        judgement.converged += seems_converged(search, judgement.belonging, goal);
    judgement.limit = limit_of(search, judgement.belonging);

    const int next = judgement.belonging;
    const double distance = filter_gain(&lanczos->state.filter, judgement.limit) - lanczos->gains[next];
    const bool is_full = belongs(search, next);
    const bool knows_next = lanczos->residuals[next] < FOREIGN_PART * distance ||
                            seems_converged(search, next, resolution_of(search));
    judgement.is_over = judgement.converged == judgement.belonging && (is_full || knows_next);
    judgement.may_have_missed = is_full || fills_block_with_one_value(search, &judgement);
    return judgement;
}

/* Where the survey has missed an end of the spectrum, gains are so large that rounding would spoil the rest.
 * Returns whether it has changed the filter. */
static bool mend_filter(struct search *search)
{
    struct lanczos *lanczos = &search->lanczos;
    struct filter *filter = &lanczos->state.filter;
    const double lowest_gain = lanczos->gains[lanczos->state.size - lanczos->state.locked - 1];
    if (lowest_gain < -LEAST_GAIN) {
        const double highest = filter->top + filter->cut - filter_inverse(filter, -lowest_gain);
        *filter = filter_for(filter->bottom, filter->cut, highest + 0.03 * (highest - filter->bottom));
        return true;
    }
    if (lanczos->gains[0] > 100 * filter_gain(filter, filter->bottom)) {
        *filter = filter_for(ritz_value(search, 0), filter->cut, filter->top);
        return true;
    }
    return false;
}

/* ---- Locking ---- */

/* Sets the values and the true residuals of the first active vectors, behind those of the locked ones. */
static int measure(struct search *search, struct hermitian *map, int count, double *largest)
{
    struct lanczos *lanczos = &search->lanczos;
    const int end = lanczos->state.locked + count;
    *largest = 0;
    for (int first = lanczos->state.locked; first < end; first += lanczos->block) {
        const struct columns some = first_columns(smaller(lanczos->block, end - first));
        shared_basis_get(&lanczos->work[0], &lanczos->basis, first, &some);
        if (hermitian_measure(map, &lanczos->work[0], &lanczos->work[1], search->values + first,
                              search->residuals + first, &some))
            return map->linear->domain->status->code;
        FOR_EACH_COLUMN(c, &some)
            if (!(search->residuals[first + c] <= *largest))
                *largest = search->residuals[first + c];
    }
    return SUCCESS;
}

static void exchange_numbers(double *numbers, int a, int b)
{
    const double of_a = numbers[a];
    numbers[a] = numbers[b];
    numbers[b] = of_a;
}

static void exchange_pairs(struct search *search, int a, int b)
{
    struct lanczos *lanczos = &search->lanczos;
    const struct columns one = first_columns(1);
    shared_basis_get(&lanczos->work[0], &lanczos->basis, a, &one);
    shared_basis_get(&lanczos->work[1], &lanczos->basis, b, &one);
    shared_basis_put(&lanczos->basis, b, &lanczos->work[0], &one);
    shared_basis_put(&lanczos->basis, a, &lanczos->work[1], &one);
    exchange_numbers(search->values, a, b);
    exchange_numbers(search->residuals, a, b);
}

/* Sorts the measured pairs in among the locked ones, and keeps the lowest. */
static void lock(struct search *search, int count)
{
    const int all = search->lanczos.state.locked + count, kept = smaller(all, search->plan.wanted);
    for (int place = 0; place < kept; place++) {
        int lowest = place;
        for (int n = place + 1; n < all; n++)
            lowest = search->values[n] < search->values[lowest] ? n : lowest;
        if (lowest != place)
            exchange_pairs(search, place, lowest);
    }
    search->lanczos.state.locked = kept;
}

/* ---- Rounds ---- */

/* Half of the room beyond the belonging pairs goes to their neighbours, which would else slow them down. */
static int vectors_to_keep(const struct search *search, int belonging)
{
    const int active = search->lanczos.state.size - search->lanczos.state.locked, block = search->plan.block;
    const int room = search->plan.length - search->lanczos.state.locked - block;
    const int steps = larger((room - belonging) / (2 * block), 2);
    return smaller(room - steps * block, active);
}

static int fail_to_converge(const struct search *search, struct status *status, double residual)
{
    if (residual > 0)
        return status_fail(status, NOT_CONVERGED,
                           "rounding keeps the eigenvectors' residuals at %.1e, above the tolerance %g",
                           residual, search->plan.tolerance);
    return status_fail(status, NOT_CONVERGED, "only %d of %d eigenvectors have converged after %d restarts",
                       search->converged, search->plan.wanted, search->restarts);
}

/* Goes on with the round under way until it has locked its pairs, or has to change the filter. */
static int finish_round(struct search *search, struct hermitian *map, bool *may_have_missed)
{
    struct lanczos *lanczos = &search->lanczos;
    struct status *status = map->linear->domain->status;
    double goal = resolution_of(search), residual = 0;
    *may_have_missed = true;
    for (int restarts = 0, failed_checks = 0; restarts < MAX_RESTARTS && failed_checks < MAX_FAILED_CHECKS;
         restarts++) {
        while (lanczos_has_room(lanczos))
            if (lanczos_step(lanczos, map))
                return status->code;
        if (lanczos_find_ritz_pairs(lanczos) || mend_filter(search))
            return status->code;

        const struct judgement judgement = judge(search, goal);
        lanczos_restart(lanczos, vectors_to_keep(search, judgement.belonging));
        search->restarts++;
        search->converged = smaller(lanczos->state.locked + judgement.converged, search->plan.wanted);
        status_log(status, LOG_INFO, "eigensolver: round %d, restart %d: %d of %d pairs after %lld products",
                   search->rounds, search->restarts, search->converged, search->plan.wanted,
                   (long long)map->products);
        if (!judgement.is_over)
            continue;
        if (measure(search, map, judgement.belonging, &residual))
            return status->code;
        if (residual <= search->plan.tolerance) {
            lock(search, judgement.belonging);
            *may_have_missed = judgement.may_have_missed;
            return SUCCESS;
        }
        failed_checks++;
        goal *= fmin(0.1, goal / residual);
    }
    return fail_to_converge(search, status, residual);
}

static int begin_round(struct search *search, struct status *status)
{
    const struct filter *filter = &search->lanczos.state.filter;
    search->rounds++;
    status_log(status, LOG_INFO, "eigensolver: round %d has a filter of degree %d on [%.4g, %.4g]",
               search->rounds, filter->degree, filter->cut, filter->top);
    return lanczos_begin(&search->lanczos);
}

/* The basis is still empty, so the survey's third field is made of its first vectors. */
static int choose_filter(struct search *search, struct hermitian *map)
{
    struct lanczos *lanczos = &search->lanczos;
    struct field work[3] = {lanczos->work[0], lanczos->work[1], lanczos->basis.tail};
    for (int parity = EVEN; parity <= ODD; parity++)
        work[2].part[parity].columns = lanczos->block;
    struct filter filter;
    const int code = survey_spectrum(&filter, map, search->plan.wanted, work);
    if (!code)
        lanczos->state.filter = filter;
    return code;
}

int search_run(struct search *search, struct hermitian *map)
{
    struct lanczos_state *state = &search->lanczos.state;
    struct status *status = map->linear->domain->status;
    if (!state->filter.degree && (choose_filter(search, map) || begin_round(search, status)))
        return status->code;

    search->rounds = larger(search->rounds, 1); /* a search from a file has one under way */
    const int most_rounds = search->rounds + search->plan.wanted + MAX_FRUITLESS_ROUNDS;
    while (search->rounds < most_rounds) {
        bool may_have_missed;
        if (finish_round(search, map, &may_have_missed))
            return status->code;
        if (!may_have_missed && state->locked == search->plan.wanted)
            return SUCCESS;
        if (!may_have_missed) /* too few lie below the cut */
            state->filter = filter_for(state->filter.bottom, 2 * state->filter.cut - state->filter.bottom,
                                       state->filter.top);
        if (begin_round(search, status))
            return status->code;
    }
    return fail_to_converge(search, status, 0);
}

#include "solves.h"

#include "batch.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* About the largest eigenvalue of -D^2, for any of the actions. */
#define HOP_NORM2 25.0

/* Rounding leaves a residual of so many DBL_EPSILON |4 mass^2 - D^2| |y|: on the lattice, and on nearly all
 * sites. */
#define LATTICE_ROUNDING 4.0
#define SITE_ROUNDING 100.0

/* Of its norm. */
#define SMALLEST_SOURCE 1e-120

/* One correction lowers the residual of a tail by a factor between these. */
#define LEAST_CORRECTION 0.1
#define MOST_CORRECTION 1e-8
enum { MAX_CORRECTIONS = 60 };

/* Iterations in low precision are cheaper than MILC's, and there may be more of them. */
enum { ITERATION_ALLOWANCE = 2 };

struct goal {
    double resid, relresid; /* 0: none */
    int max_iterations;
};

static struct goal goal_of(const quark_invert_control *qic)
{
    const double limit = (double)qic->max * fmax(1, qic->nrestart) * ITERATION_ALLOWANCE;
    const struct goal goal = {
        .resid = qic->resid, .relresid = qic->relresid, .max_iterations = (int)fmin(limit, 1e9)};
    if (!(goal.resid >= 0 && goal.resid < 1 && goal.relresid >= 0 && goal.relresid < 1))
        quiver_fail("resid and relresid must be from 0 to below 1");
    if (goal.resid == 0 && goal.relresid == 0)
        quiver_fail("resid and relresid are both 0, so nothing says when to stop: give one of them");
    if (goal.max_iterations < 1)
        quiver_fail("the iteration limit must be positive");
    return goal;
}

static double rounding_at(double mass)
{
    return DBL_EPSILON * (4 * mass * mass + HOP_NORM2);
}

/* MILC documents relresid as a bound on that measure, and its own solver takes the square of the number. So
 * the first must hold, and the second is aimed at, as far as rounding allows. */
static double relative_aim(const struct goal *goal, double mass)
{
    return fmin(goal->relresid, fmax(goal->relresid * goal->relresid, SITE_ROUNDING * rounding_at(mass)));
}

static bool misses_resid(const struct column *column, const struct goal *goal)
{
    return goal->resid > 0 && !(column->resid <= goal->resid);
}

/* Without open sites, what is left of the measure counts sites where y and r both vanish. */
static bool misses_relresid(const struct column *column, double bound)
{
    return bound > 0 && !(column->relresid <= bound) && column->open_norm != 0;
}

static bool any_misses_resid(const struct batch *batch, const struct goal *goal)
{
    bool misses = false;
    for (int c = 0; c < batch->count; c++)
        misses |= misses_resid(&batch->columns[c], goal);
    return misses;
}

static int iterations_left(const struct batch *batch, const struct goal *goal)
{
    int most = 0;
    for (int c = 0; c < batch->count; c++)
        most = batch->columns[c].iterations > most ? batch->columns[c].iterations : most;
    return goal->max_iterations - most;
}

/* Takes the columns that meet the aim out of the next correction, and returns its tolerance, or 0 if none is
 * needed. */
static double plan_correction(struct batch *batch, double aim)
{
    double worst = 0;
    for (struct column *column = batch->columns; column < batch->columns + batch->count; column++) {
        if (misses_relresid(column, aim))
            worst = fmax(worst, column->relresid);
        else
            column->open_norm = 0;
    }
    return worst == 0 ? 0 : fmax(MOST_CORRECTION, LEAST_CORRECTION * aim / worst);
}

/* A tail is far below the rounding of the residual near the source. So it is corrected for the residual on
 * the open sites alone, which each round pushes further out. */
static void reach(struct batch *batch, const struct goal *goal)
{
    const double aim = relative_aim(goal, batch->mass);
    bool may_solve = true;
    for (int round = 0;; round++) {
        quiver_batch_measure(batch, aim / 2);
        const int left = iterations_left(batch, goal);
        if (left <= 0 || round == MAX_CORRECTIONS)
            return;
        if (may_solve && any_misses_resid(batch, goal)) {
            const bool has_changed = quiver_batch_solve(batch, goal->resid, left);
            may_solve = !any_misses_resid(batch, goal);
            if (aim == 0 && may_solve)
                return;
            if (has_changed)
                continue;
        }
        const double tolerance = plan_correction(batch, aim);
        if (tolerance == 0)
            return;
        quiver_batch_correct(batch, tolerance, left);
    }
}

static void report_miss(const struct column *column, const struct goal *goal, double mass)
{
    const double rounding =
        LATTICE_ROUNDING * rounding_at(mass) * column->solution_norm / column->source_norm;
    const bool is_resid =
        misses_resid(column, goal) && !(column->resid <= rounding && misses_relresid(column, goal->relresid));
    const bool is_rounding = is_resid && column->resid <= rounding;
    char text[300];
    snprintf(text, sizeof text, "the solve at mass %g has %s %.2e after %d iterations, and misses %g%s", mass,
             is_resid ? "resid" : "relresid", is_resid ? column->resid : column->relresid, column->iterations,
             is_resid ? goal->resid : goal->relresid,
             is_rounding ? ", which is below the rounding level"
                         : ": allow more iterations, or ask for less");
    if (!is_rounding && !quiver_machine()->goes_on_at_miss)
        quiver_fail(text);
    quiver_say("warning: %s", text);
}

static void judge(struct outcome *outcome, const struct column *column, const struct goal *goal, double mass)
{
    if (misses_resid(column, goal) || misses_relresid(column, goal->relresid)) {
        report_miss(column, goal, mass);
        outcome->has_missed = true;
    }
    outcome->resid = fmax(outcome->resid, column->resid);
    if (goal->relresid > 0 && column->source_norm > 0)
        outcome->relresid = fmax(outcome->relresid, column->relresid);
    if (column->iterations > outcome->most_iterations)
        outcome->most_iterations = column->iterations;
    outcome->all_iterations += column->iterations;
}

static void load(double *to, const struct batch *batch, su3_vector *field)
{
    const Real *from = quiver_batch_sites(batch, field);
    for (size_t n = 0; n < batch->reals; n++)
        to[n] = from[n];
}

static void store(su3_vector *field, const struct batch *batch, const double *from)
{
    Real *to = quiver_batch_sites(batch, field);
    for (size_t n = 0; n < batch->reals; n++)
        to[n] = (Real)from[n];
}

/* A source that is zero has that solution, whatever the guess. */
static void load_source_and_guess(struct column *column, const struct batch *batch, su3_vector *source,
                                  su3_vector *guess)
{
    enum { NONZEROS, SOURCE_NORM2, GUESS_NORM2, SUMS };
    double sums[SUMS] = {0};
    load(column->b, batch, source);
    load(column->y, batch, guess);
    for (size_t n = 0; n < batch->reals; n++) {
        sums[NONZEROS] += column->b[n] != 0;
        sums[SOURCE_NORM2] += column->b[n] * column->b[n];
        sums[GUESS_NORM2] += column->y[n] * column->y[n];
    }
    quiver_sum(sums, SUMS);
    if (sums[NONZEROS] == 0)
        memset(column->y, 0, batch->reals * sizeof *column->y);
    else if (!isfinite(sums[SOURCE_NORM2] + sums[GUESS_NORM2]))
        quiver_fail("a source or a guess holds NaN or infinity, or its norm overflows");
    else if (sums[SOURCE_NORM2] < SMALLEST_SOURCE * SMALLEST_SOURCE)
        quiver_fail("a source is so small that the norm of a residual would underflow");
}

void quiver_solve_sources(const struct request *request, double mass, struct outcome *outcome)
{
    const struct goal goal = goal_of(request->qic);
    if (!isfinite(mass))
        quiver_fail("a mass is NaN or infinite");
    struct batch batch = {
        .massless = request->massless, .mass = mass, .parity = request->parity, .count = request->count};
    quiver_batch_open(&batch);
    for (int c = 0; c < batch.count; c++)
        load_source_and_guess(&batch.columns[c], &batch, request->sources[c], request->solutions[c]);
    reach(&batch, &goal);
    for (int c = 0; c < batch.count; c++) {
        judge(outcome, &batch.columns[c], &goal, mass);
        store(request->solutions[c], &batch, batch.columns[c].y);
    }
    quiver_batch_close(&batch);
}

/* Of two bounds, where 0 is none. */
static double stricter(double a, double b)
{
    return a == 0 || (b != 0 && b < a) ? b : a;
}

/* A batch of one mass alone, from where the solve of all has left it. */
static void open_one_mass(struct batch *alone, const struct batch *all, int c, double mass)
{
    *alone = (struct batch){.massless = all->massless, .mass = mass, .parity = all->parity, .count = 1};
    quiver_batch_open(alone);
    memcpy(alone->columns[0].b, all->columns[0].b, all->reals * sizeof(double));
    memcpy(alone->columns[0].y, all->columns[c].y, all->reals * sizeof(double));
    alone->columns[0].iterations = all->columns[c].iterations;
}

void quiver_solve_masses(const struct request *request, const ks_param *ksp,
                         const quark_invert_control *first, struct outcome *outcomes)
{
    const struct goal common = goal_of(first);
    struct goal goals[QV_MAX_COLUMNS];
    double shifts[QV_MAX_COLUMNS] = {0}, tolerances[QV_MAX_COLUMNS] = {0};
    for (int c = 0; c < request->count; c++) {
        const struct goal own = goal_of(&request->qic[c]);
        goals[c] = (struct goal){.resid = stricter(own.resid, common.resid),
                                 .relresid = own.relresid,
                                 .max_iterations = common.max_iterations};
        shifts[c] = ksp[c].offset;
        tolerances[c] = goals[c].resid > 0 ? goals[c].resid : relative_aim(&goals[c], sqrt(shifts[c]) / 2);
    }

    struct batch batch = {.massless = request->massless, .parity = request->parity, .count = request->count};
    quiver_batch_open(&batch);
    load(batch.columns[0].b, &batch, request->sources[0]);
    quiver_batch_solve_shifted(&batch, shifts, tolerances, common.max_iterations);
    for (int c = 0; c < request->count; c++) {
        const double mass = sqrt(shifts[c]) / 2;
        const bool needs_more = goals[c].relresid > 0 || misses_resid(&batch.columns[c], &goals[c]);
        struct batch alone;
        if (needs_more) {
            open_one_mass(&alone, &batch, c, mass);
            reach(&alone, &goals[c]);
        }
        const struct column *column = needs_more ? &alone.columns[0] : &batch.columns[c];
        judge(&outcomes[c], column, &goals[c], mass);
        store(request->solutions[c], &batch, column->y);
        if (needs_more)
            quiver_batch_close(&alone);
    }
    quiver_batch_close(&batch);
}

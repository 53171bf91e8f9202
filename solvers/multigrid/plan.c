#include "solvers/multigrid/plan.h"

#include "solvers/multigrid/aggregates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The next level needs even extents too. */
static bool fits_evenly(const int block[4], const int local[4])
{
    for (int mu = 0; mu < 4; mu++)
        if (block[mu] < 1 || local[mu] % (2 * (int64_t)block[mu]) != 0)
            return false;
    return true;
}

static bool is_given(const int block[4])
{
    return block[0] || block[1] || block[2] || block[3];
}

/* How far a block is from `edge`^4 in its edges and, above all, in its volume:
 * sum_mu r_mu^2 + (sum_mu r_mu)^2, with r_mu = log(block_mu / edge). */
static double misfit_of(const int block[4], int edge)
{
    double squares = 0, sum = 0;
    for (int mu = 0; mu < 4; mu++) {
        const double r = log((double)block[mu] / edge);
        squares += r * r;
        sum += r;
    }
    return squares + sum * sum;
}

/* Tries all with edges from 1 to 4 `edge`. Of equally good ones the last wins, which is longest in time. */
static void choose_block(int block[4], const int local[4], int edge)
{
    const int limits[4] = {4 * edge, 4 * edge, 4 * edge, 4 * edge};
    double least = INFINITY;
    for (int n = 0; n < box_volume(limits); n++) {
        int trial[4];
        box_coordinates(limits, n, trial);
        for (int mu = 0; mu < 4; mu++)
            trial[mu]++;
        const double misfit = fits_evenly(trial, local) ? misfit_of(trial, edge) : INFINITY;
        if (misfit < least + 1e-9) {
            least = misfit;
            memcpy(block, trial, sizeof trial);
        }
    }
}

/* Makes `local` the next level's extents. */
static int complete_block(int block[4], int local[4], int edge, const char *name, struct status *status)
{
    int chosen[4] = {1, 1, 1, 1};
    choose_block(chosen, local, edge);
    if (!is_given(block))
        memcpy(block, chosen, sizeof chosen);
    if (!fits_evenly(block, local))
        return status_fail(status, BAD_INPUT,
                           "the %s %d %d %d %d must fit an even number of times into a rank's %d %d %d "
                           "%d sites; %d %d %d %d would do",
                           name, XYZT(block), XYZT(local), XYZT(chosen));
    for (int mu = 0; mu < 4; mu++)
        local[mu] /= block[mu];
    return SUCCESS;
}

/* An aggregate has six numbers of a chirality on each site, and the null vectors may span half of them. */
static int complete_vectors(struct multigrid_plan *plan, const struct domain *domain, struct status *status)
{
    const int64_t room = VECTORS_PER_SPINOR * (box_volume(plan->block[0]) / 2);
    const int most = room < MAX_COLUMNS ? (int)room : MAX_COLUMNS, asked = plan->vectors;
    if (!most)
        return status_fail(
            status, BAD_INPUT,
            "multigrid needs blocks of several sites, such as 2 2 2 2, and so an extent of 4 or more in a "
            "rank's lattice, which is %d %d %d %d",
            XYZT(domain->geometry.local));
    plan->vectors = asked ? asked : most;
    if (plan->vectors > 0 && plan->vectors <= most && plan->vectors % VECTORS_PER_SPINOR == 0)
        return SUCCESS;
    const int at_least_one = asked < 1 ? 1 : asked;
    const int within_range = at_least_one > most ? most : at_least_one;
    const int would_do = (within_range + VECTORS_PER_SPINOR - 1) / VECTORS_PER_SPINOR * VECTORS_PER_SPINOR;
    return status_fail(status, BAD_INPUT,
                       "the number of null vectors is %d, but must be a multiple of 6 up to %d; %d would do",
                       asked, most, would_do);
}

static int complete_levels(struct multigrid_plan *plan, int local[4], struct status *status)
{
    int *block = plan->block[1];
    const bool given = is_given(block);
    const bool levels_are_valid = plan->levels == 0 || plan->levels == 3 || (plan->levels == 2 && !given);
    if (!levels_are_valid)
        return status_fail(status, BAD_INPUT, "the number of levels is %d, but must be %s", plan->levels,
                           given ? "3 where a coarse block is given" : "2 or 3");
    if (complete_block(block, local, 2, "coarse block", status))
        return status->code;
    if (!plan->levels)
        plan->levels = given || box_volume(block) >= 8 ? 3 : 2;
    if (plan->levels == 3 && box_volume(block) == 1)
        return status_fail(status, BAD_INPUT,
                           "a third level needs coarse blocks of several sites, and a rank's second level "
                           "has %d %d %d %d; 2 levels would do",
                           XYZT(local));
    return SUCCESS;
}

/* Those that do not depend on the lattice. */
static void take_defaults(struct multigrid_plan *plan)
{
    if (plan->setup_rounds == 0)
        plan->setup_rounds = 2;
    if (plan->smoother == SMOOTHER_AUTO)
        plan->smoother = SMOOTHER_GAUSS_SEIDEL;
    if (plan->sweeps == 0)
        plan->sweeps = 6;
    if (plan->schwarz.cycles == 0)
        plan->schwarz.cycles = 2;
    if (plan->coarse_tolerance == 0)
        plan->coarse_tolerance = 0.1;
}

int multigrid_complete_plan(struct multigrid_plan *plan, const struct domain *domain, struct status *status)
{
    int local[4] = {XYZT(domain->geometry.local)};
    if (plan->precision == DOUBLE)
        return status_fail(
            status, BAD_INPUT,
            "multigrid has no inner precision double; single would do, and gives the same accuracy");
    take_defaults(plan);
    if (complete_block(plan->block[0], local, 4, "multigrid block", status) ||
        complete_vectors(plan, domain, status) || complete_levels(plan, local, status))
        return status->code;
    return schwarz_complete_plan(&plan->schwarz, domain, status);
}

#include "solvers/schwarz/plan.h"

#include <string.h>

/* The most sites of a block that is chosen. */
enum { BLOCK_SITES = 512 };

static int next_even_divisor(int number, int after)
{
    do
        after += 2;
    while (after < number && number % after);
    return after;
}

/* The shortest edge grows, while the block stays small and each colour still fills the lanes. */
static void choose_block(int block[4], const struct domain *domain)
{
    const struct geometry *geometry = &domain->geometry;
    const int most = geometry->volume / (2 * target_lanes(domain->device.target));
    block[0] = block[1] = block[2] = block[3] = 2;
    for (;;) {
        int best = -1, best_edge = 0;
        for (int mu = 0; mu < 4; mu++) {
            const int edge = next_even_divisor(geometry->local[mu], block[mu]);
            const int64_t sites = box_volume(block) / block[mu] * edge;
            if (edge <= geometry->local[mu] && sites <= BLOCK_SITES && sites <= most &&
                (best < 0 || edge <= best_edge)) {
                best = mu;
                best_edge = edge;
            }
        }
        if (best < 0)
            return;
        block[best] = best_edge;
    }
}

int schwarz_complete_plan(struct schwarz_plan *plan, const struct domain *domain, struct status *status)
{
    const int *local = domain->geometry.local;
    int chosen[4], *block = plan->block;
    choose_block(chosen, domain);
    if (!block[0] && !block[1] && !block[2] && !block[3])
        memcpy(block, chosen, sizeof chosen);
    plan->cycles = plan->cycles ? plan->cycles : 3;
    plan->steps = plan->steps ? plan->steps : 6;
    for (int mu = 0; mu < 4; mu++)
        if (block[mu] < 2 || block[mu] % 2 || local[mu] % block[mu])
            return status_fail(status, BAD_INPUT,
                               "the Schwarz block %d %d %d %d must have even extents that divide a rank's "
                               "lattice %d %d %d %d; %d %d %d %d would do",
                               XYZT(block), XYZT(local), XYZT(chosen));
    return SUCCESS;
}

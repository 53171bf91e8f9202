#include "solvers/multigrid/teams.h"

#include "lib/device/team.h"

#include <string.h>

/* With fewer turns than this, a team would spend too much of its time on its sums. */
enum { LEAST_TURNS = 4 };

static int divided_up(int number, int divisor)
{
    return (number + divisor - 1) / divisor;
}

/* Of one parity, in that part of an aggregate. */
static int most_items(const struct membership *membership, int part)
{
    const int *block = membership->block;
    const int sites = (int)box_volume(block) / (part == WHOLE_AGGREGATE ? 1 : block[axis_of(part)]);
    return divided_up(sites, 2) * membership->spinors;
}

/* Aggregates are cut into as few pieces as let one column fill a GPU. The cut decides the order of the sums,
 * so it must not follow a batch's width. */
static struct teams shape_teams(int items, const struct space *coarse)
{
    const int threads_of_a_piece = coarse->layout->geometry.volume * coarse->site_records * TEAM;
    const int wanted = divided_up(THREADS_THAT_FILL_A_GPU, threads_of_a_piece);
    const int possible = divided_up(items, TEAM * LEAST_TURNS);
    const int pieces = wanted < possible ? wanted : possible;
    return (struct teams){.pieces = pieces, .turns = divided_up(items, TEAM * pieces)};
}

/* Deals out each aggregate's items in their order. `dealt` has a zero for each coarse site. */
static void deal_items(const struct teams *teams, int *dealt, const struct membership *membership, int parity,
                       int part)
{
    const int items = membership->fine->volume / 2 * membership->spinors;
    const size_t in_a_turn = (size_t)membership->coarse->volume * TEAM;
    memset(teams->items, -1, in_a_turn * teams->pieces * teams->turns * sizeof(int));
    for (int item = 0; item < items; item++) {
        const int site = coarse_site_of(membership, parity, item, part);
        if (site < 0)
            continue;
        const int n = dealt[site]++;
        teams->items[n / TEAM * in_a_turn + (size_t)site * TEAM + n % TEAM] = item;
        if (part == WHOLE_AGGREGATE)
            teams->aggregate_of[item] = membership->aggregate_at[site];
    }
    memcpy(teams->aggregate_at, membership->aggregate_at, membership->coarse->volume * sizeof(int));
}

static void make_teams(struct teams *teams, struct pool *pool, const struct membership *membership,
                       int parity, int part)
{
    struct pool scratch = {.device = pool->device};
    const size_t sites = membership->coarse->volume;
    const size_t items = (size_t)membership->fine->volume / 2 * membership->spinors;
    const struct index_table tables[] = {
        {.address = &teams->items, .entries = sites * TEAM * teams->pieces * teams->turns},
        {.address = &teams->aggregate_at, .entries = sites},
        {.address = &teams->aggregate_of, .entries = part == WHOLE_AGGREGATE ? items : 0},
    };
    index_tables_draft(tables, COUNT_OF(tables), pool, &scratch);
    int *dealt = pool_take(&scratch, HOST_MEMORY, sites * sizeof(int));
    if (!device_skips_work(pool->device))
        deal_items(teams, dealt, membership, parity, part);
    index_tables_mirror(tables, COUNT_OF(tables), pool);
    pool_release(&scratch);
}

void teams_create(struct team_tables *tables, struct pool *pool, const struct field *fine,
                  const struct space *coarse, const int block[4])
{
    struct pool scratch = {.device = pool->device};
    const struct membership membership = membership_of(&scratch, fine, coarse->layout, block);
    for (int parity = 0; parity < 2; parity++) {
        for (int part = 0; part <= WHOLE_AGGREGATE; part++) {
            tables->of[parity][part] = shape_teams(most_items(&membership, part), coarse);
            make_teams(&tables->of[parity][part], pool, &membership, parity, part);
        }
    }
    const int most_pieces = tables->of[EVEN][WHOLE_AGGREGATE].pieces;
    tables->shares = most_pieces > 1 ? most_pieces * membership.coarse->volume : 0;
    pool_release(&scratch);
}

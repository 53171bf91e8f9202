#include "comms/neighbour_joining.h"

#include "lib/device/pool.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A leaf, or two subtrees that were joined. */
struct subtree {
    int parent, leaves;
    double link; /* to the parent */
    struct switch_path path;
};

/* The first `active` rows and columns of the matrix are the subtrees that have no parent yet. */
struct forest {
    double *distance;
    size_t stride;
    int active, count;
    struct row {
        int subtree;
        double sum;
    } * rows;
    struct subtree *subtrees;
};

static double *distance(const struct forest *forest, int i, int j)
{
    return forest->distance + i * forest->stride + j;
}

/* The pair i < j with the least (n - 2) d(i, j) - sum_i - sum_j. */
static void find_neighbours(struct forest *forest, int pair[2])
{
    double least = INFINITY;
    for (int j = 0; j < forest->active; j++) {
        forest->rows[j].sum = 0;
        for (int i = 0; i < forest->active; i++)
            forest->rows[j].sum += *distance(forest, j, i);
        for (int i = 0; i < j; i++) {
            const double cost =
                (forest->active - 2) * *distance(forest, j, i) - forest->rows[i].sum - forest->rows[j].sum;
            if (cost < least) {
                least = cost;
                pair[0] = i;
                pair[1] = j;
            }
        }
    }
}

/* Of one latency. Without noise, true neighbours differ by the same amount in their distances to
 * all others. */
static double estimate_noise(const struct forest *forest, const int pair[2])
{
    const int others = forest->active - 2;
    const double mean = (forest->rows[pair[0]].sum - forest->rows[pair[1]].sum) / others;
    double squares = 0;
    for (int k = 0; k < forest->active; k++)
        if (k != pair[0] && k != pair[1])
            squares += pow(*distance(forest, pair[0], k) - *distance(forest, pair[1], k) - mean, 2);
    return sqrt(squares / (2 * others));
}

/* The new subtree takes the pair's first row, and the last row moves to its second. */
static void join(struct forest *forest, const int pair[2])
{
    const int i = pair[0], j = pair[1], last = forest->active - 1, parent = forest->count++;
    const double between = *distance(forest, i, j);
    const double skew = last > 1 ? (forest->rows[i].sum - forest->rows[j].sum) / (last - 1) : between;
    for (int n = 0; n < 2; n++) {
        struct subtree *child = &forest->subtrees[forest->rows[pair[n]].subtree];
        child->parent = parent;
        child->link = (between + (n ? -skew : skew)) / 2;
        forest->subtrees[parent].leaves += child->leaves;
    }
    for (int k = 0; k <= last; k++)
        *distance(forest, i, k) = *distance(forest, k, i) =
            k == i ? 0 : (*distance(forest, i, k) + *distance(forest, j, k) - between) / 2;
    for (int k = 0; k < last; k++)
        *distance(forest, j, k) = *distance(forest, k, j) = k == j ? 0 : *distance(forest, last, k);
    forest->rows[i].subtree = parent;
    forest->rows[j] = forest->rows[last];
    forest->active--;
}

/* A link's length is averaged over the leaves on its smaller side, so more leaves resolve a shorter one. A
 * link with one leaf on a side is that node's own cable. */
static void name_switches(const struct forest *forest, int nodes, double noise)
{
    for (int n = forest->count - 2; n >= 0; n--) {
        struct subtree *subtree = &forest->subtrees[n];
        const double fewer = fmin(subtree->leaves, nodes - subtree->leaves);
        subtree->path = forest->subtrees[subtree->parent].path;
        const size_t used = strlen(subtree->path.text);
        if (fewer > 1 && subtree->link > 5 * noise / sqrt(fewer))
            snprintf(subtree->path.text + used, sizeof subtree->path.text - used, "%d.", n);
    }
}

int join_neighbours(struct switch_path *paths, double *latency, int nodes, struct status *status)
{
    struct forest forest = {.distance = latency,
                            .stride = nodes,
                            .active = nodes,
                            .count = nodes,
                            .rows = allocate_handle(status, nodes * sizeof *forest.rows),
                            .subtrees = allocate_handle(status, 2 * (size_t)nodes * sizeof *forest.subtrees)};
    if (forest.rows && forest.subtrees) {
        for (int n = 0; n < nodes; n++) {
            forest.rows[n].subtree = n;
            forest.subtrees[n].leaves = 1;
        }
        double noise = 0;
        int pair[2] = {0, 1};
        while (forest.active > 1) {
            find_neighbours(&forest, pair);
            if (forest.active == nodes && nodes > 2) /* no clock is better than a percent */
                noise = fmax(estimate_noise(&forest, pair), 0.01 * *distance(&forest, pair[0], pair[1]));
            join(&forest, pair);
        }
        name_switches(&forest, nodes, noise);
        for (int n = 0; n < nodes; n++)
            paths[n] = forest.subtrees[n].path;
    }
    free(forest.rows);
    free(forest.subtrees);
    return status->code;
}

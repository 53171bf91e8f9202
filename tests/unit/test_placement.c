/* Placement on simulated clusters, and the pairing of ranks with GPUs. */
#include "comms/switches.h"
#include "lib/base/noise.h"
#include "tests/unit/rig.h"

#include <stdio.h>
#include <stdlib.h>

static struct geometry geometry_of(const int lattice[4], int ranks, int per_node)
{
    struct geometry geometry;
    const struct grid_request request = {{XYZT(lattice)}, .per_node = per_node};
    assert_int_equal(grid_divide(&geometry, &request, 0, ranks, &(struct status){0}), SUCCESS);
    return geometry;
}

static void a_node_gets_the_block_with_the_least_surface(void **state)
{
    (void)state;
    const struct geometry large = geometry_of((int[]){96, 96, 96, 192}, 1024, 8);
    assert_int_equal(halo_sites(&large, large.block), 2 * (48 * 48 * 24 * 2 + 48 * 24 * 24 * 2));
    /* Two nodes are best parted across t, and the ranks of each then cut other directions too. */
    const struct geometry small = geometry_of((int[]){32, 32, 32, 64}, 16, 8);
    assert_int_equal(small.grid[3], 2 * small.block[3]);
    assert_int_equal(halo_sites(&small, small.block), 2 * 32 * 32 * 32);
}

/* A fat tree: a node's number over 32 is its switch, and over 256 the switch above that. */
struct cluster {
    int nodes, per_node, per_switch;
    int *node_of; /* by the launcher's number for a node */
    struct noise noise;
};

static int *shuffled(int count, struct noise *noise)
{
    int *order = zeros(count, sizeof *order);
    for (int n = 1; n < count; n++) {
        const int other = (int)(noise_uniform(noise) * (n + 1)) % (n + 1);
        order[n] = order[other];
        order[other] = n;
    }
    return order;
}

/* In microseconds: 1 under one switch and 0.3 more for each level, up to 0.2 for each node's own card, and up
 * to 10% of noise. */
static double *noisy_latencies(struct cluster *c)
{
    double *latency = zeros((size_t)c->nodes * c->nodes, sizeof *latency),
           *card = zeros(c->nodes, sizeof *card);
    for (size_t i = 0; i < (size_t)c->nodes; i++) {
        card[i] = 0.2 * noise_uniform(&c->noise);
        for (size_t j = 0; j < i; j++) {
            const int a = c->node_of[i] / c->per_switch, b = c->node_of[j] / c->per_switch;
            latency[i * c->nodes + j] = latency[j * c->nodes + i] =
                (1 + 0.3 * (a != b) + 0.3 * (a / 8 != b / 8) + card[i] + card[j]) *
                (1 + 0.1 * noise_uniform(&c->noise));
        }
    }
    free(card);
    return latency;
}

/* The halo sites that leave a switch. */
static double crossing(const struct cluster *c, const struct geometry *geometry, const int *place)
{
    const int ranks = c->nodes * c->per_node;
    int *switch_at = zeros(ranks, sizeof *switch_at);
    double sites = 0;
    for (int rank = 0; rank < ranks; rank++) {
        assert_int_equal(switch_at[place ? place[rank] : rank], 0);
        switch_at[place ? place[rank] : rank] = 1 + c->node_of[rank / c->per_node] / c->per_switch;
    }
    for (int n = 0; n < 4 * ranks; n++) {
        int x[4];
        box_coordinates(geometry->grid, n / 4, x);
        x[n % 4] = (x[n % 4] + 1) % geometry->grid[n % 4];
        if (switch_at[n / 4] != switch_at[box_index(geometry->grid, x)])
            sites += 2.0 * geometry->volume / geometry->local[n % 4];
    }
    free(switch_at);
    return sites;
}

static void check_cluster(int nodes, int per_switch, uint64_t seed)
{
    struct cluster c = {nodes, 4, per_switch, .noise = noise_stream(seed, nodes, 0)};
    const int ranks = nodes * c.per_node;
    set_case("%d nodes, %d to a switch", nodes, per_switch);
    c.node_of = shuffled(nodes, &c.noise);
    double *latency = noisy_latencies(&c);
    struct switch_path *paths = zeros(nodes, sizeof *paths);
    assert_int_equal(join_neighbours(paths, latency, nodes, &(struct status){0}), SUCCESS);
    int misjudged = 0;
    for (int i = 0; i < nodes; i++)
        for (int j = 0; j < i; j++)
            misjudged += !strcmp(paths[i].text, paths[j].text) !=
                         (c.node_of[i] / per_switch == c.node_of[j] / per_switch);
    assert_int_equal(misjudged, 0);

    const struct geometry geometry = geometry_of((int[]){96, 96, 96, 192}, ranks, c.per_node);
    struct address *addresses = zeros(ranks, sizeof *addresses);
    int *place = zeros(ranks, sizeof *place);
    for (int rank = 0; rank < ranks; rank++) {
        addresses[rank].rank = rank;
        snprintf(addresses[rank].path, sizeof addresses[rank].path, "%s%d.", paths[rank / c.per_node].text,
                 rank / c.per_node);
    }
    place_ranks(place, addresses, &geometry);
    assert_int_equal(place[0], 0);
    const double placed = crossing(&c, &geometry, place), in_order = crossing(&c, &geometry, NULL);
    if (nodes > per_switch) {
        print_message("%4d nodes: %.2f of the bytes between switches remain\n", nodes, placed / in_order);
        assert_below(placed, 0.5 * in_order);
    }
    free(c.node_of), free(latency), free(paths), free(addresses), free(place);
}

static void slow_neighbour_joining_finds_the_switches_and_placement_uses_them(void **state)
{
    (void)state;
    if (world_size > 1)
        skip();
    const int nodes[] = {1, 2, 3, 32, 64, 96, 128, 256, 432, 512, 1024};
    for (int n = 0; n < COUNT_OF(nodes); n++)
        check_cluster(nodes[n], 32, n);
}

static struct visible_gpus seeing(int first, int count, unsigned near)
{
    struct visible_gpus own = {.count = count};
    for (int gpu = 0; gpu < count; gpu++) {
        own.identity[gpu].uuid[0] = (char)(first + gpu);
        own.near[gpu] = near >> gpu & 1;
    }
    return own;
}

static void ranks_get_near_gpus_but_never_crowd_them(void **state)
{
    (void)state;
    static const struct {
        int ranks, gpus;
        unsigned near[6];
        int chosen[6];
    } cases[] = {
        {4, 4, {8, 2, 1, 4}, {3, 1, 0, 2}},   /* one GPU to each memory domain, in another order */
        {4, 4, {3, 12, 3, 12}, {0, 2, 1, 3}}, /* ranks dealt out to two sockets */
        {4, 4, {3, 3, 3, 12}, {0, 1, 3, 2}},  /* too many on one socket */
        {3, 4, {0, 0, 0}, {0, 1, 2}},         /* nothing is known */
        {4, 2, {1, 1, 2, 2}, {0, 0, 1, 1}},   {5, 2, {1, 1, 1, 1, 1}, {0, 1, 0, 1, 0}},
    };
    for (int n = 0; n < COUNT_OF(cases); n++) {
        struct visible_gpus ranks[6];
        for (int rank = 0; rank < cases[n].ranks; rank++)
            ranks[rank] = seeing(0, cases[n].gpus, cases[n].near[rank]);
        pair_gpus(ranks, cases[n].ranks);
        for (int rank = 0; rank < cases[n].ranks; rank++)
            assert_int_equal(ranks[rank].chosen, cases[n].chosen[rank]);
    }
    /* Before MPI starts, each rank can tell its own GPU if the ranks fill the sockets in turn. */
    for (int count = 1; count <= 6; count++) {
        for (int is_bound = 0; is_bound < 2; is_bound++) {
            struct visible_gpus ranks[6];
            for (int rank = 0; rank < count; rank++)
                ranks[rank] = seeing(0, 4, !is_bound ? 15 : rank % 4 < 2 ? 12 : 3);
            pair_gpus(ranks, count);
            for (int rank = 0; rank < count; rank++)
                assert_int_equal(likely_gpu(&ranks[rank], rank), ranks[rank].chosen);
        }
    }
    struct visible_gpus partly_hidden[3] = {seeing(0, 2, 0), seeing(0, 2, 0), seeing(2, 2, 0)};
    pair_gpus(partly_hidden, 3);
    assert_true(partly_hidden[0].chosen == 0 && partly_hidden[1].chosen == 1 && partly_hidden[2].chosen == 0);
}

int run_placement_tests(void)
{
    const struct CMUnitTest placement[] = {
        cmocka_unit_test(a_node_gets_the_block_with_the_least_surface),
        cmocka_unit_test(slow_neighbour_joining_finds_the_switches_and_placement_uses_them),
        cmocka_unit_test(ranks_get_near_gpus_but_never_crowd_them),
    };
    return cmocka_run_group_tests(placement, NULL, NULL);
}

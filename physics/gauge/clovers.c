#include "physics/gauge/clovers.h"

#include "comms/gauge_halo.h"
#include "comms/sums.h"
#include "lib/device/scalars.h"
#include "physics/gauge/clover_kernels.h"

#include <math.h>

DOUBLE_KERNEL_DIRECTORY(directory, clover_kernels);

#define CHARGE_UNIT (4 * M_PI * M_PI)

int measure_clovers(struct clover_averages *averages, const struct gauge *gauge, bool keeps_trace,
                    struct domain *domain)
{
    const struct columns pairs = first_columns(PLANE_PAIRS);
    struct clover_args args = {.gauge = *gauge, .keeps_trace = keeps_trace};
    struct sums sums;
    gauge_launch(gauge, &KERNELS_ON(&domain->device, directory)->small_clovers, &args.launch, &pairs,
                 domain_begin_sum(domain));
    domain_sum(domain, &sums);

    const double volume = (double)box_volume(domain->geometry.global);
    *averages = (struct clover_averages){0};
    for (int k = 0; k < PLANE_PAIRS; k++) {
        const double *sum = sums.of[k];
        const int lower = k == 0 ? 1 : 0, higher = k == 2 ? 1 : 2;
        averages->plane[k][3] = sum[SUM_TEMPORAL] / volume;
        averages->plane[lower][higher] = sum[SUM_SPATIAL] / volume;
        averages->clover_energy += (sum[SUM_TEMPORAL] + sum[SUM_SPATIAL]) / volume;
        averages->plaquette_energy += 2 * sum[SUM_DEFICIT] / volume;
        averages->charge += sum[SUM_CROSSED] / CHARGE_UNIT;
    }
    return domain->status->code;
}

/* Larger loops reach beyond the margins. So each site's four leaves grow by one link at a time, from their
 * ends, and their own margins are filled in between. */
struct leaf_walk {
    const struct clover_kernels *kernels;
    const struct gauge *gauge;
    struct gauge paths, spare;
    struct gauge_halo halo;
};

struct rectangle {
    int along_first, along_second; /* axis */
    double weight;
};

static void walk_leaves(struct leaf_walk *walk, int mu, int nu, const struct rectangle *loop)
{
    const struct side {
        int mu, step, reversing, length;
    } backwards[] = {{.mu = nu, .step = -1, .reversing = BEHIND_SECOND_AXIS, .length = loop->along_second},
                     {.mu = mu, .step = -1, .reversing = BEHIND_FIRST_AXIS, .length = loop->along_first},
                     {.mu = nu, .step = 1, .reversing = BEHIND_SECOND_AXIS, .length = loop->along_second},
                     {.mu = mu, .step = 1, .reversing = BEHIND_FIRST_AXIS, .length = loop->along_first}};
    const struct columns leaves = first_columns(LEAVES);
    for (const struct side *side = backwards; side < backwards + COUNT_OF(backwards); side++) {
        for (int link = 0; link < side->length; link++) {
            struct leaf_args args = {.gauge = *walk->gauge,
                                     .in = walk->paths,
                                     .out = walk->spare,
                                     .mu = side->mu,
                                     .step = side->step,
                                     .reversing = side->reversing,
                                     .is_last = side == backwards && link == 0};
            if (!args.is_last && walk->paths.margin[side->mu])
                gauge_halo_fill(&walk->halo, &walk->paths, &leaves);
            gauge_launch(walk->gauge, &walk->kernels->extend_leaves, &args.launch, &leaves, NULL);
            walk->paths = args.out;
            walk->spare = args.in;
        }
    }
}

static void improve_strength(struct view strength, struct leaf_walk *walk, int mu, int nu, double k5)
{
    const double rounding = 1e-15;
    const struct rectangle loops[] = {{.along_first = 1, .along_second = 1, .weight = 19.0 / 9 - 55 * k5},
                                      {.along_first = 2, .along_second = 2, .weight = 1.0 / 36 - 16 * k5},
                                      {.along_first = 1, .along_second = 2, .weight = 32 * k5 - 16.0 / 45},
                                      {.along_first = 2, .along_second = 1, .weight = 32 * k5 - 16.0 / 45},
                                      {.along_first = 1, .along_second = 3, .weight = 1.0 / 30 - 3 * k5},
                                      {.along_first = 3, .along_second = 1, .weight = 1.0 / 30 - 3 * k5},
                                      {.along_first = 3, .along_second = 3, .weight = k5}};
    const struct columns one = first_columns(1);
    struct strength_args args = {.strength = strength};
    for (int n = 0; n < COUNT_OF(loops); n++) {
        if (fabs(loops[n].weight) < rounding)
            continue;
        walk_leaves(walk, mu, nu, &loops[n]);
        args.leaves = walk->paths;
        args.weight = loops[n].weight;
        gauge_launch(walk->gauge, &walk->kernels->add_clover, &args.launch, &one, NULL);
        args.adds = true;
    }
}

static double sum_charge(struct leaf_walk *walk, struct crossing_args *planes, double k5,
                         struct domain *domain)
{
    const struct columns one = first_columns(1);
    const struct scalars *crossed = domain_begin_sum(domain);
    for (int k = 0; k < PLANE_PAIRS; k++) {
        improve_strength(planes->temporal, walk, k, 3, k5);
        improve_strength(planes->spatial, walk, (k + 1) % 3, (k + 2) % 3, k5);
        gauge_launch(walk->gauge, &walk->kernels->cross_planes, &planes->launch, &one, crossed);
    }
    struct sums sums;
    return domain_sum(domain, &sums) ? NAN : sums.of[0][SUM_CROSSED] / CHARGE_UNIT;
}

int measure_improved_charge(double *charge, const struct gauge *gauge, double k5, struct domain *domain)
{
    struct pool scratch = {.device = &domain->device};
    struct leaf_walk walk = {.kernels = KERNELS_ON(&domain->device, directory),
                             .gauge = gauge,
                             .paths = gauge_create(&scratch, gauge->layout),
                             .spare = gauge_create(&scratch, gauge->layout)};
    struct crossing_args planes = {.temporal = link_buffer_create(&scratch, gauge, gauge_sites(gauge)),
                                   .spatial = link_buffer_create(&scratch, gauge, gauge_sites(gauge))};
    gauge_halo_create(&walk.halo, &scratch, domain, gauge);
    *charge = NAN;
    if (!comm_agree(&domain->comm) && !domain->device.dry)
        *charge = sum_charge(&walk, &planes, k5, domain);
    gauge_halo_destroy(&walk.halo);
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}

#include "physics/gauge/observables.h"

#include "comms/gauge_halo.h"
#include "comms/sums.h"
#include "physics/gauge/observable_kernels.h"

DOUBLE_KERNEL_DIRECTORY(directory, observable_kernels);

struct gauge_averages averages_of_sums(const struct trace_sums *sums, const int lattice[4])
{
    const double weight = 1 / (3 * (double)box_volume(lattice));
    struct gauge_averages averages = {.link = weight * sums->link / 4};
    for (int mu = 0; mu < 4; mu++) {
        for (int nu = mu + 1; nu < 4; nu++) {
            averages.plane[mu][nu] = weight * sums->plane[mu][nu];
            if (nu == 3)
                averages.temporal_plaquette += averages.plane[mu][nu] / 3;
            else
                averages.spatial_plaquette += averages.plane[mu][nu] / 3;
        }
    }
    averages.plaquette = (averages.spatial_plaquette + averages.temporal_plaquette) / 2;
    return averages;
}

int measure_gauge(struct gauge_averages *averages, const struct gauge *gauge, struct domain *domain)
{
    const struct columns directions = first_columns(4);
    struct plaquette_args args = {.gauge = *gauge};
    struct sums sums;
    gauge_launch(gauge, &directory[domain->device.target]->plaquettes, &args.launch, &directions,
                 domain_begin_sum(domain));
    domain_sum(domain, &sums);
    struct trace_sums traces = {0};
    for (int mu = 0; mu < 4; mu++) {
        traces.link += sums.of[mu][SUM_LINK];
        for (int nu = mu + 1; nu < 4; nu++)
            traces.plane[mu][nu] = sums.of[mu][nu];
    }
    *averages = averages_of_sums(&traces, domain->geometry.global);
    return domain->status->code;
}

/* A loop crosses several sub-lattices, of this rank or others, and has a segment in each. In each round a
 * sub-lattice puts its segment before the path that the next one has so far. In the end each has the whole
 * loop, from its own segment on, and adds the trace to the sums of column mu. `halo` is NULL if mu is not
 * split. */
static void close_loops(struct line_args *args, struct halo *halo, const struct scalars *sums)
{
    const struct gauge *gauge = &args->gauge;
    const struct observable_kernels *kernels = directory[gauge_device(gauge)->target];
    const int mu = args->launch.columns.index[0];
    const int segments = gauge->layout->geometry.global[mu] / gauge->extent[mu];
    gauge_launch_items(gauge, &kernels->begin_paths, &args->launch, segments == 1 ? sums : NULL);
    for (int length = 2; length <= segments; length++) {
        if (halo)
            halo_exchange(halo, 1);
        gauge_launch_items(gauge, &kernels->extend_paths, &args->launch, length == segments ? sums : NULL);
    }
}

/* Collective. */
static void sum_loops_along(int mu, const struct scalars *sums, const struct gauge *gauge,
                            struct domain *domain)
{
    const int lines = gauge_sites(gauge) / gauge->extent[mu], forward = 2 * mu;
    const bool is_split = domain->geometry.split[mu];
    struct pool scratch = {.device = &domain->device};
    struct line_args args = {
        .launch.count = lines, .gauge = *gauge, .segments = link_buffer_create(&scratch, gauge, lines)};
    columns_add(&args.launch.columns, mu);

    int face_items[DIRECTIONS] = {0};
    face_items[forward] = is_split ? lines : 0;
    struct link_faces faces;
    link_faces_create(&faces, &scratch, domain, gauge->layout, face_items, 1);
    args.passed_back =
        is_split ? halo_packed(&faces.halo, forward, 1) : link_buffer_create(&scratch, gauge, lines);
    args.from_ahead = is_split ? halo_ghosts(&faces.halo, forward, 1) : args.passed_back;

    if (!comm_agree(&domain->comm) && !domain->device.dry)
        close_loops(&args, is_split ? &faces.halo : NULL, sums);
    halo_destroy(&faces.halo);
    pool_release(&scratch);
}

int measure_polyakov_loops(dcomplex loops[4], const struct gauge *gauge, struct domain *domain)
{
    struct sums sums;
    const struct scalars *traces_of_loops = domain_begin_sum(domain);
    for (int mu = 0; mu < 4; mu++)
        sum_loops_along(mu, traces_of_loops, gauge, domain);
    domain_sum(domain, &sums);
    for (int mu = 0; mu < 4; mu++) {
        const double traces = (double)box_volume(domain->geometry.global) / gauge->extent[mu];
        loops[mu] = dscale(1 / (3 * traces), dcomplex_of(sums.of[mu][SUM_LOOP_RE], sums.of[mu][SUM_LOOP_IM]));
    }
    return domain->status->code;
}

#include "physics/contractions/three_point/insertions.h"

#include "physics/quarks/transport.h"

DOUBLE_KERNEL_DIRECTORY(directory, insertion_kernels);

_Static_assert((int)GAMMAS <= (int)BARYONS, "momenta have room for all channels");

void plan_point_split_current(struct insertion_plan *plan, int mu, int n)
{
    plan->gammas[2 * mu] |= 1 | 1 << n;
    plan->gammas[2 * mu + 1] |= 1 | 1 << n;
}

bool has_links(const struct insertion_plan *plan)
{
    for (int path = 0; path < NO_LINK; path++)
        if (plan->gammas[path])
            return true;
    return false;
}

dcomplex *insertion_of(const struct insertions *insertions, int path, int n, int momentum)
{
    const size_t row = ((size_t)path * GAMMAS + n) * insertions->momenta.count + momentum;
    return insertions->values + row * insertions->slices;
}

static dcomplex unit_number(double angle)
{
    return dcomplex_of(cos(angle), sin(angle));
}

struct insertion_work {
    const struct insertion_plan *plan;
    struct domain *domain;
    const struct field *sequential;
    dcomplex *densities; /* on the device */
    dcomplex *sums;      /* [channel][momentum][t] */
};

static void fill_densities(const struct insertion_work *work, int path, const struct field *forward)
{
    const struct geometry *geometry = &work->domain->geometry;
    const struct columns one = first_columns(1);
    struct insertion_args args = {.gammas = work->plan->gammas[path],
                                  .source_gamma = work->plan->source_gamma};
    if (path != NO_LINK) {
        const int mu = axis_of(path);
        args.edge =
            edge_at(geometry, mu, is_backward(path) ? 0 : geometry->global[mu] - 1, work->plan->boundary[mu]);
    }
    for (int parity = 0; parity < 2; parity++) {
        args.out = (struct densities){.values = work->densities,
                                      .channels = __builtin_popcount(args.gammas),
                                      .site = layout_stencil(forward->space.layout, DOUBLE)->site[parity]};
        args.sequential = view_of(work->sequential, parity);
        args.forward = view_of(forward, parity);
        field_launch(forward, &directory[field_target(forward)]->insert, &args.launch, &one, NULL);
    }
}

/* `forward` has been taken along the path, whose phase is the same on all sites. */
static void measure_path(struct insertions *insertions, const struct insertion_work *work, int path,
                         const struct field *forward)
{
    const int gammas = work->plan->gammas[path], *lattice = work->domain->geometry.global;
    const double turn = path == NO_LINK ? 0 : work->plan->phases[axis_of(path)] / lattice[axis_of(path)];
    const dcomplex phase = unit_number(M_PI * sign_of(path) * turn);
    fill_densities(work, path, forward);
    momenta_project(&insertions->momenta, work->sums, work->densities, __builtin_popcount(gammas));

    const dcomplex *next = work->sums;
    for (int n = 0; n < GAMMAS; n++) {
        dcomplex *values = insertion_of(insertions, path, n, 0);
        for (int i = 0; gammas >> n & 1 && i < insertions->momenta.count * insertions->slices; i++)
            values[i] = dmul(phase, *next++);
    }
}

static void measure_paths_with_links(struct insertions *insertions, const struct insertion_work *work,
                                     const struct field *forward, const struct gauge *gauge)
{
    struct domain *domain = work->domain;
    const struct columns all = first_columns(SPINOR);
    struct pool scratch = {.device = &domain->device};
    struct transporter *transporter = transporter_of(&scratch, gauge, domain, SPINOR, SPINOR);
    struct field moved = field_like(&scratch, forward, SPINOR);
    for (int path = 0; path < NO_LINK && !comm_agree(&domain->comm) && !domain->device.dry; path++) {
        if (!work->plan->gammas[path])
            continue;
        struct transport_weights step = {0};
        step.neighbour[path] = 1;
        transport(transporter, &moved, forward, &step, &all);
        measure_path(insertions, work, path, &moved);
    }
    pool_release(&scratch);
}

int measure_insertions(struct insertions *insertions, struct pool *pool, const struct insertion_plan *plan,
                       const struct field *sequential, const struct field *forward, const struct gauge *gauge,
                       struct domain *domain)
{
    struct pool scratch = {.device = &domain->device};
    struct insertion_work work = {.plan = plan, .domain = domain, .sequential = sequential};
    device_mark(&domain->device, "insertions");
    *insertions = (struct insertions){.slices = domain->geometry.global[plan->frame.direction],
                                      .phase_change = {XYZT(plan->phase_change)}};
    momenta_of_set(&insertions->momenta, pool, &plan->momenta, NULL, &plan->frame, domain);
    const size_t path_bytes = sizeof(dcomplex[GAMMAS]) * insertions->momenta.count * insertions->slices;
    insertions->values = pool_take(pool, HOST_MEMORY, PATHS * path_bytes);
    work.sums = pool_take(&scratch, HOST_MEMORY, path_bytes);
    work.densities = pool_take(&scratch, DEVICE_MEMORY, sizeof(dcomplex[GAMMAS]) * domain->geometry.volume);
    if (!comm_agree(&domain->comm)) {
        if (plan->gammas[NO_LINK] && !domain->device.dry)
            measure_path(insertions, &work, NO_LINK, forward);
        if (has_links(plan))
            measure_paths_with_links(insertions, &work, forward, gauge);
    }
    device_mark(&domain->device, NULL);
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}

/* The first term is the backward path at y + mu. So it comes from the next slice, or else with a phase. */
void point_split_current(dcomplex *out, const struct insertions *insertions, int mu, int n, int momentum)
{
    const struct momenta *m = &insertions->momenta;
    const int decay = m->frame.direction, slices = insertions->slices;
    const int q = mu == decay ? 0 : m->momentum[momentum][mu < decay ? mu : mu - 1];
    const dcomplex phase =
        unit_number(-M_PI * (2 * q + insertions->phase_change[mu]) / m->domain->geometry.global[mu]);
    const dcomplex *forward_1 = insertion_of(insertions, 2 * mu, 0, momentum),
                   *forward_g = insertion_of(insertions, 2 * mu, n, momentum),
                   *backward_1 = insertion_of(insertions, 2 * mu + 1, 0, momentum),
                   *backward_g = insertion_of(insertions, 2 * mu + 1, n, momentum);
    for (int t = 0; t < slices; t++) {
        const int ahead = mu == decay ? (t + 1) % slices : t;
        const dcomplex first = dmul(phase, dadd(backward_1[ahead], backward_g[ahead]));
        out[t] = dscale(0.5, dadd(first, dsub(forward_g[t], forward_1[t])));
    }
}

void conserved_currents(dcomplex *out, const struct insertions *insertions, const double hopping[4])
{
    for (int mu = 0; mu < 4; mu++) {
        for (int q = 0; q < insertions->momenta.count; q++) {
            point_split_current(out, insertions, mu, 1 << mu, q);
            for (int t = 0; t < insertions->slices; t++, out++)
                *out = dscale(hopping[mu], *out);
        }
    }
}

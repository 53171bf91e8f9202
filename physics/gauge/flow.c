#include "physics/gauge/flow.h"

#include "comms/gauge_halo.h"
#include "lib/device/scalars.h"
#include "physics/gauge/flow_kernels.h"

DOUBLE_KERNEL_DIRECTORY(directory, flow_kernels);

enum { STAGES = 3, EVERY_DIRECTION = 15 };

static const struct {
    double of_force, of_exponent;
} stages[STAGES] = {{.of_force = 1.0 / 4},
                    {.of_force = 8.0 / 9, .of_exponent = -17.0 / 9},
                    {.of_force = 3.0 / 4, .of_exponent = -1}};

struct integrator {
    const struct flow *flow;
    struct gauge_halo halo;
    struct view exponents;
    const struct gauge *links;
    struct gauge *next, *after_next; /* they take turns at holding a stage's result */
};

static void take_stage(struct integrator *s, int stage)
{
    const struct flow *flow = s->flow;
    const struct columns all = first_columns(4);
    struct gauge *out = s->next;
    struct flow_stage_args args = {.in = *s->links,
                                   .out = *out,
                                   .exponents = s->exponents,
                                   .of_force = flow->step * stages[stage].of_force,
                                   .of_exponent = stages[stage].of_exponent,
                                   .toward = flow->directions,
                                   .moving =
                                       flow->moves_others && stage > 0 ? EVERY_DIRECTION : flow->directions};
    gauge_launch(out, &KERNELS_ON(gauge_device(out), directory)->flow_stage, &args.launch, &all, NULL);
    gauge_halo_fill(&s->halo, out, &all);
    s->links = out;
    s->next = s->after_next;
    s->after_next = out;
}

static void integrate(struct integrator *s, const struct flow_watch *watch)
{
    for (int done = 0;; done++) {
        if ((watch && watch->look(watch->user, s->links, done)) || done == s->flow->steps)
            return;
        for (int stage = 0; stage < STAGES; stage++)
            take_stage(s, stage);
    }
}

int flow_links(struct gauge *out, const struct gauge *in, const struct flow *flow,
               const struct flow_watch *watch, struct domain *domain)
{
    struct pool scratch = {.device = &domain->device};
    struct gauge spare = gauge_create(&scratch, in->layout);
    const size_t exponent_bytes = sizeof(double[4][GENERATOR_WORDS]) * domain->geometry.volume;
    const bool ends_where_it_begins = STAGES * flow->steps % 2;
    struct integrator s = {.flow = flow,
                           .exponents = {.data = pool_take(&scratch, DEVICE_MEMORY, exponent_bytes),
                                         .items = gauge_sites(in),
                                         .columns = 4},
                           .links = in,
                           .next = ends_where_it_begins ? out : &spare,
                           .after_next = ends_where_it_begins ? &spare : out};
    gauge_halo_create(&s.halo, &scratch, domain, in);

    device_mark(&domain->device, "gradient flow");
    if (!comm_agree(&domain->comm) && !domain->device.dry)
        integrate(&s, watch);
    device_mark(&domain->device, NULL);
    gauge_halo_destroy(&s.halo);
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}

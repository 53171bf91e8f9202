#include "physics/contractions/contraction.h"

#include "lib/fields/transfer.h"

#include <string.h>

static void take_room(struct spectrum *spectrum, struct pool *pool, struct contraction *c)
{
    const struct spectrum_plan *plan = c->plan;
    *spectrum = (struct spectrum){.slices = c->domain->geometry.global[plan->frame.direction]};
    for (int number = 0; number < BARYONS; number++)
        if (plan->baryons >> number & 1)
            spectrum->baryon_number[spectrum->baryon_count++] = number;
    momenta_create(&spectrum->momenta, pool, plan->max_momentum2,
                   plan->average_momenta ? &plan->symmetry : NULL, &plan->frame, c->domain);
    const size_t channel_bytes = sizeof(dcomplex) * spectrum->momenta.count * spectrum->slices;
    spectrum->mesons = pool_take(pool, HOST_MEMORY, plan->mesons * channel_bytes * MESONS);
    spectrum->baryons = pool_take(pool, HOST_MEMORY, spectrum->baryon_count * channel_bytes);
    spectrum->currents =
        pool_take(pool, HOST_MEMORY, plan->currents * sizeof(double[CURRENTS]) * spectrum->slices);
    c->spare = pool_take(&c->pool, HOST_MEMORY, BARYONS * channel_bytes);
    c->densities = pool_take(&c->pool, DEVICE_MEMORY, sizeof(dcomplex[BARYONS]) * c->domain->geometry.volume);
}

static void bring_quark(struct contraction *c, int n, const struct propagator *quark,
                        const struct layout *layout)
{
    c->quarks[n] = field_create(&c->pool, spinor_space(layout), DOUBLE, SPINOR);
    field_import(&c->quarks[n], (const void *const *)quark->column, SPINOR, NULL);
}

int measure_spectrum(struct spectrum *spectrum, struct pool *pool, const struct spectrum_plan *plan,
                     const struct propagator *first, const struct propagator *second,
                     const struct gauge *gauge, struct domain *domain, const struct layout *layout)
{
    struct contraction c = {plan, domain, .pool.device = &domain->device};
    device_mark(&domain->device, "contractions");
    take_room(spectrum, pool, &c);
    bring_quark(&c, 0, first, layout);
    if (second == first)
        c.quarks[1] = c.quarks[0];
    else
        bring_quark(&c, 1, second, layout);
    if (!comm_agree(&domain->comm)) {
        if (spectrum->mesons)
            contract_mesons(spectrum, &c);
        if (spectrum->baryons)
            contract_baryons(spectrum, &c);
        if (plan->currents)
            contract_currents(spectrum, &c, gauge);
    }
    device_mark(&domain->device, NULL);
    pool_release(&c.pool);
    return comm_agree(&domain->comm);
}

#include "physics/contractions/spectrum.h"

#include "physics/contractions/baryons.h"
#include "physics/contractions/mesons.h"
#include "physics/contractions/staggered_mesons.h"

static size_t channel_bytes(const struct spectrum *spectrum)
{
    return sizeof(dcomplex) * spectrum->momenta.count * spectrum->slices;
}

static void take_room(struct spectrum *spectrum, struct pool *pool, const struct spectrum_plan *plan,
                      struct domain *domain)
{
    *spectrum = (struct spectrum){.slices = domain->geometry.global[plan->frame.direction],
                                  .first_meson = plan->has_only_pion ? MESONS - 1 : 0};
    for (int number = 0; number < BARYONS; number++)
        if (plan->baryons >> number & 1)
            spectrum->baryon_number[spectrum->baryon_count++] = number;
    momenta_of_set(&spectrum->momenta, pool, &plan->momenta, plan->average_momenta ? &plan->symmetry : NULL,
                   &plan->frame, domain);
    if (plan->mesons)
        spectrum->mesons = pool_take(pool, HOST_MEMORY, meson_count(spectrum) * channel_bytes(spectrum));
    if (plan->baryons)
        spectrum->baryons = pool_take(pool, HOST_MEMORY, spectrum->baryon_count * channel_bytes(spectrum));
    if (plan->currents)
        spectrum->currents = pool_take(pool, HOST_MEMORY, sizeof(double[CURRENTS]) * spectrum->slices);
}

static void (*const contract_mesons_of[QUARK_KINDS])(struct spectrum *, const struct contraction *) = {
    [OF_SPINORS] = contract_mesons, [OF_COLOUR_VECTORS] = contract_staggered_mesons};

int measure_spectrum(struct spectrum *spectrum, struct pool *pool, const struct spectrum_plan *plan,
                     const struct field *first, const struct field *second, const struct gauge *gauge,
                     struct domain *domain)
{
    struct pool scratch = {.device = &domain->device};
    struct contraction c = {.plan = plan, .domain = domain, .first = first, .second = second};
    device_mark(&domain->device, "contractions");
    take_room(spectrum, pool, plan, domain);
    c.spare = pool_take(&scratch, HOST_MEMORY, BARYONS * channel_bytes(spectrum));
    c.densities = pool_take(&scratch, DEVICE_MEMORY, sizeof(dcomplex[BARYONS]) * domain->geometry.volume);
    if (!comm_agree(&domain->comm)) {
        if (plan->mesons && !domain->device.dry)
            contract_mesons_of[quark_kind_of(&first->space)](spectrum, &c);
        struct contraction of_quarks = c;
        of_quarks.second = plan->has_own_antiquark ? first : second;
        if (plan->baryons && !domain->device.dry)
            contract_baryons(spectrum, &of_quarks);
        if (plan->currents)
            contract_currents(spectrum, &c, gauge);
    }
    device_mark(&domain->device, NULL);
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}

#include "physics/quarks/displacement.h"

#include <stdlib.h>

/* out(x) = in(x + sites mu), transported to x. `sites` is not 0. */
static void fetch_along(struct field *out, const struct field *in, int count, int mu, int sites,
                        const struct gauge *gauge, struct domain *domain)
{
    const struct columns columns = first_columns(count);
    struct transport_weights step = {0};
    step.neighbour[sites > 0 ? 2 * mu : 2 * mu + 1] = 1;
    struct pool scratch = {.device = &domain->device};
    struct transporter *transporter = transporter_of(&scratch, gauge, domain, in->space.record, count);
    struct field spare = abs(sites) > 1 ? field_like(&scratch, out, count) : *out;
    if (!comm_agree(&domain->comm)) {
        /* Two fields take turns, so that the last step lands in `out`. */
        for (int left = abs(sites); left > 0; left--) {
            struct field *next = left % 2 == 1 ? out : &spare;
            transport(transporter, next, in, &step, &columns);
            in = next;
        }
    }
    pool_release(&scratch);
}

int smear_and_displace(struct field *out, const struct field *in, int count, enum quark_end end,
                       const struct gaussian *gaussian, const struct displacement *displacement,
                       const struct gauge *gauge, struct domain *domain)
{
    const int mu = displacement->direction;
    const int sites = end == SINK_END ? displacement->length : -displacement->length;
    if (sites == 0)
        return smear_quarks(out, in, count, gaussian, gauge, domain);
    if (gaussian->steps == 0) {
        fetch_along(out, in, count, mu, sites, gauge, domain);
        return comm_agree(&domain->comm);
    }

    const bool smears_first = (end == SINK_END) != displacement->is_in_reverse_order;
    struct pool scratch = {.device = &domain->device};
    struct field between = field_like(&scratch, out, count);
    if (smears_first) {
        smear_quarks(&between, in, count, gaussian, gauge, domain);
        fetch_along(out, &between, count, mu, sites, gauge, domain);
    } else {
        fetch_along(&between, in, count, mu, sites, gauge, domain);
        smear_quarks(out, &between, count, gaussian, gauge, domain);
    }
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}

#include "physics/quarks/quark_smearing.h"

#include "lib/fields/transfer.h"

#include <math.h>

int transporter_create(struct transporter *transporter, const struct gauge *gauge, const double hopping[4],
                       int columns, struct domain *domain, const struct layout *layout)
{
    const struct action action = {.mass = 1, .hopping = {XYZT(hopping)}, .boundary = {1, 1, 1, 1}};
    *transporter = (struct transporter){.pool = {.device = &domain->device}};
    transporter->fermion = wilson_create(&transporter->pool, domain, layout, gauge, &action, NULL);
    transporter->hopper = hopper_of(&transporter->pool, transporter->fermion, columns);
    return comm_agree(&domain->comm);
}

void transporter_destroy(struct transporter *transporter)
{
    pool_release(&transporter->pool);
}

static void hop_both_ways(struct transporter *transporter, struct field *out, const struct field *in)
{
    const struct columns all = first_columns(field_columns(in));
    for (int parity = 0; parity < 2; parity++) {
        hop_apply(transporter->hopper,
                  &(struct hop){.parity = parity, .out = out, .in = in, .x = in, .term = TERM_ON_X}, &all);
        hop_apply(transporter->hopper,
                  &(struct hop){.parity = parity, .out = out, .in = in, .addend = out, .adjoint = true},
                  &all);
    }
}

void transport_forward(struct transporter *transporter, struct field *out, const struct field *in, int mu)
{
    const struct columns all = first_columns(field_columns(in));
    for (int parity = 0; parity < 2; parity++) {
        hop_one_direction(transporter->hopper, &(struct hop){.parity = parity, .out = out, .in = in}, 2 * mu,
                          &all);
        hop_one_direction(
            transporter->hopper,
            &(struct hop){.parity = parity, .out = out, .in = in, .addend = out, .adjoint = true}, 2 * mu,
            &all);
    }
}

/* A step multiplies a mode by 1 - width^2 / (4 steps) lambda, which must not fall below -1. The largest
 * lambda is the Laplacian's diagonal plus the number of its hops. */
double least_stable_steps(const struct gaussian *gaussian)
{
    const int largest = gaussian->left_out < 0 ? 6 + 8 : gaussian->left_out < 4 ? 6 + 6 : 8 + 8;
    return ceil(largest * gaussian->width * gaussian->width / 8 * (1 - 1e-12));
}

int smear_columns(double *const *out, double *const *in, int count, int batch,
                  const struct gaussian *gaussian, const struct gauge *gauge, struct domain *domain,
                  const struct layout *layout)
{
    const double weight = gaussian->steps ? gaussian->width * gaussian->width / (4 * gaussian->steps) : 0;
    double hopping[4];
    for (int mu = 0; mu < 4; mu++)
        hopping[mu] = mu == gaussian->left_out ? 0 : weight;
    struct transporter transporter;
    transporter_create(&transporter, gauge, hopping, batch, domain, layout);
    /* The hop subtracts its site term, so that is minus the diagonal of a step. */
    if (transporter.fermion)
        ((struct fermion *)transporter.fermion)->diagonal = weight * (gaussian->left_out < 4 ? 6 : 8) - 1;
    struct field turns[2];
    for (int n = 0; n < 2; n++)
        turns[n] = field_create(&transporter.pool, spinor_space(layout), DOUBLE, batch);
    device_mark(&domain->device, "quark smearing");
    for (int first = 0; first < count && !comm_agree(&domain->comm); first += batch) {
        field_import(&turns[0], (const void *const *)in + first, batch, NULL);
        for (int step = 0; step < gaussian->steps; step++)
            hop_both_ways(&transporter, &turns[1 - step % 2], &turns[step % 2]);
        field_export((void *const *)out + first, &turns[gaussian->steps % 2], batch, NULL);
    }
    device_mark(&domain->device, NULL);
    transporter_destroy(&transporter);
    return comm_agree(&domain->comm);
}

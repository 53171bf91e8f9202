#include "physics/quarks/quark_smearing.h"

#include "lib/fields/transfer.h"

#include <math.h>

int transporter_create(struct transporter *transporter, const struct gauge *gauge, const double hopping[4],
                       int columns, struct domain *domain, const struct layout *layout)
{
    const struct action action = {.mass = 1, .hopping = {XYZT(hopping)}, .boundary = {1, 1, 1, 1}};
    *transporter = (struct transporter){0};
    if (!dirac_create(&transporter->dirac, domain, layout, gauge, &action, NULL))
        hopper_create(&transporter->hopper, &transporter->dirac.pool, &transporter->dirac, columns);
    return comm_agree(&domain->comm);
}

void transporter_destroy(struct transporter *transporter)
{
    hopper_destroy(&transporter->hopper);
    dirac_destroy(&transporter->dirac);
}

/* Runs `first` onto both parities, and adds what its adjoint brings from the neighbours. */
static void hop_both_ways(struct transporter *transporter, struct field out[2], const struct field in[2],
                          struct hop first)
{
    const struct columns all = first_columns(in->view.columns);
    for (int parity = 0; parity < 2; parity++) {
        first.parity = parity;
        first.out = &out[parity];
        first.in = &in[!parity];
        first.x = first.term == TERM_ON_X ? &in[parity] : NULL;
        hop_apply(&transporter->hopper, &first, &all);
        hop_apply(&transporter->hopper,
                  &(struct hop){parity, first.out, first.in, .addend = first.out, .adjoint = true,
                                .one_direction = first.one_direction, .direction = first.direction},
                  &all);
    }
}

void transport_forward(struct transporter *transporter, struct field out[2], const struct field in[2], int mu)
{
    hop_both_ways(transporter, out, in, (struct hop){.one_direction = true, .direction = 2 * mu});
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
    struct action *action = &transporter.dirac.action;
    action->mass -= action_diagonal(action) + 1 - weight * (gaussian->left_out < 4 ? 6 : 8);

    struct field turns[2][2];
    for (int n = 0; n < 4; n++)
        turns[n / 2][n % 2] = spinor_field_create(&transporter.dirac.pool, layout, DOUBLE, batch);
    device_mark(&domain->device, "quark smearing");
    for (int first = 0; first < count && !comm_agree(&domain->comm); first += batch) {
        field_import(turns[0], (const void *const *)in + first, batch, NULL);
        for (int step = 0; step < gaussian->steps; step++)
            hop_both_ways(&transporter, turns[1 - step % 2], turns[step % 2],
                          (struct hop){.term = TERM_ON_X});
        field_export((void *const *)out + first, turns[gaussian->steps % 2], batch, NULL);
    }
    device_mark(&domain->device, NULL);
    transporter_destroy(&transporter);
    return comm_agree(&domain->comm);
}

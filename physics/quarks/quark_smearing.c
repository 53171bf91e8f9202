#include "physics/quarks/quark_smearing.h"

#include "lib/fields/algebra.h"

/* The Laplacian is the sum of its hops, less this. */
static int diagonal_of(const struct gaussian *gaussian)
{
    return gaussian->left_out < 4 ? 6 : 8;
}

static int hops_of(const struct gaussian *gaussian)
{
    return gaussian->left_out >= 0 && gaussian->left_out < 4 ? 6 : 8;
}

/* A step multiplies a mode by 1 - width^2 / (4 steps) lambda, which must not fall below -1. */
double least_stable_steps(const struct gaussian *gaussian)
{
    const int largest_lambda = diagonal_of(gaussian) + hops_of(gaussian);
    return ceil(largest_lambda * gaussian->width * gaussian->width / 8 * (1 - 1e-12));
}

static struct transport_weights step_of(const struct gaussian *gaussian, const int lattice[4])
{
    const double weight = gaussian->width * gaussian->width / (4 * gaussian->steps);
    struct transport_weights step = {.own = 1 - weight * diagonal_of(gaussian),
                                     .has_one_slice = gaussian->has_one_slice,
                                     .across = gaussian->left_out,
                                     .slice = gaussian->slice};
    for (int direction = 0; direction < DIRECTIONS; direction++)
        step.neighbour[direction] = axis_of(direction) == gaussian->left_out ? 0 : weight;
    for (int mu = 0; mu < 4; mu++)
        step.angle[mu] = 2 * M_PI * gaussian->boost[mu] / lattice[mu];
    return step;
}

int smear_quarks(struct field *out, const struct field *in, int count, const struct gaussian *gaussian,
                 const struct gauge *gauge, struct domain *domain)
{
    const struct columns columns = first_columns(count);
    if (gaussian->steps == 0) {
        field_copy(out, in, &columns);
        return comm_agree(&domain->comm);
    }

    struct pool scratch = {.device = &domain->device};
    const struct transport_weights step = step_of(gaussian, domain->geometry.global);
    struct transporter *transporter = transporter_of(&scratch, gauge, domain, in->space.record, count);
    struct field spare = gaussian->has_one_slice ? field_of_zeros(&scratch, out->space, DOUBLE, count)
                                                 : field_like(&scratch, out, count);
    device_mark(&domain->device, "quark smearing");
    if (!comm_agree(&domain->comm)) {
        /* Two fields take turns, so that the last step lands in `out`. */
        for (int left = gaussian->steps; left > 0; left--) {
            struct field *next = left % 2 == 1 ? out : &spare;
            transport(transporter, next, in, &step, &columns);
            in = next;
        }
    }
    device_mark(&domain->device, NULL);
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}

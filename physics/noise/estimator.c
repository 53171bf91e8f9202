#include "physics/noise/estimator.h"

#include "lib/fields/algebra.h"

#include <string.h>

DOUBLE_KERNEL_DIRECTORY(directory, noise_kernels);

static size_t numbers_of_hit(const struct estimator *e)
{
    return (size_t)e->channels * e->momenta.count * e->plan->slices;
}

static dcomplex *values_of(const struct estimator *e, int hit)
{
    return e->values + (hit - e->plan->first_hit) * numbers_of_hit(e);
}

void estimator_create(struct estimator *e, struct pool *pool, const struct estimate_plan *plan,
                      const struct layout *layout, struct domain *domain)
{
    *e = (struct estimator){.plan = plan, .channels = has_pion_alone(plan) ? 1 : MESONS};
    momenta_of_set(&e->momenta, pool, &plan->momenta, NULL, &(struct frame){.direction = 3}, domain);
    e->values = pool_take(pool, HOST_MEMORY, sizeof(dcomplex) * numbers_of_hit(e) * plan->hits);
    e->projected = pool_take(pool, HOST_MEMORY, sizeof(dcomplex) * numbers_of_hit(e));
    e->densities = pool_take(pool, DEVICE_MEMORY, sizeof(dcomplex) * e->channels * domain->geometry.volume);
    if (plan->kind == ONE_END_MESONS) {
        e->antiquark = field_create(pool, spinor_space(layout), DOUBLE, spins_of(plan));
        e->quark = field_like(pool, &e->antiquark, spins_of(plan));
    }
}

void estimator_make_sources(const struct estimator *e, struct field *sources, int first, int count)
{
    const struct estimate_plan *plan = e->plan;
    const struct layout *layout = sources->space.layout;
    const struct columns columns = first_columns(count);
    struct piece_args args = {.geometry = layout->geometry,
                              .seed = plan->seed,
                              .roots = plan->roots,
                              .links_spins = plan->kind == ONE_END_MESONS && plan->dilution.by_spin};
    memcpy(args.spacing, plan->dilution.spacing, sizeof args.spacing);
    for (int c = 0; c < count; c++)
        args.piece[c] = piece_of(plan, first + c);
    for (int parity = 0; parity < 2; parity++) {
        args.out = view_of(sources, parity);
        args.site = layout_stencil(layout, DOUBLE)->site[parity];
        field_launch(sources, &directory[field_target(sources)]->put_pieces, &args.launch, &columns, NULL);
    }
}

/* Leaves the bilinears of so many columns in `projected`. The pion alone is left^+ right, which is channel 0.
 */
static void project(struct estimator *e, const struct field *left, const struct field *right, int columns)
{
    const struct columns channels = first_columns(e->channels);
    struct bilinear_args args = {.out = {.values = e->densities, .channels = e->channels},
                                 .columns = columns,
                                 .is_meson = e->plan->kind == ONE_END_MESONS && e->plan->dilution.by_spin};
    for (int parity = 0; parity < 2; parity++) {
        args.out.site = layout_stencil(left->space.layout, DOUBLE)->site[parity];
        args.left = view_of(left, parity);
        args.right = view_of(right, parity);
        field_launch(left, &directory[field_target(left)]->bilinears, &args.launch, &channels, NULL);
    }
    momenta_project(&e->momenta, e->projected, e->densities, e->channels);
}

/* The columns of one hit are contracted together. */
static void add_loops(struct estimator *e, const struct field *sources, const struct field *solutions,
                      int first, int count)
{
    for (int begin = 0, end = 0; begin < count; begin = end) {
        const int hit = piece_of(e->plan, first + begin).hit;
        while (end < count && piece_of(e->plan, first + end).hit == hit)
            end++;
        const struct field left = field_from_column(sources, begin),
                           right = field_from_column(solutions, begin);
        project(e, &left, &right, end - begin);
        dcomplex *values = values_of(e, hit);
        for (size_t n = 0; n < numbers_of_hit(e); n++)
            values[n] = dadd(values[n], e->projected[n]);
    }
}

/* The quark has all spins of the piece, whose momentum is the only one that it can give. */
static void add_mesons(struct estimator *e, const struct field *quark, const struct noise_piece *piece)
{
    const int slices = e->plan->slices, count = e->momenta.count;
    const double share = (double)slices / (double)box_volume(e->momenta.domain->geometry.global);
    int momentum = 0;
    while (momentum < count &&
           memcmp(e->momenta.momentum[momentum], piece->momentum, sizeof piece->momentum) != 0)
        momentum++;
    if (momentum == count)
        return;
    project(e, &e->antiquark, quark, spins_of(e->plan));
    for (int channel = 0; channel < e->channels; channel++) {
        const size_t start = ((size_t)channel * count + momentum) * slices;
        dcomplex *values = values_of(e, piece->hit) + start;
        for (int t = 0; t < slices; t++)
            values[t] = dadd(values[t], dscale(share, e->projected[start + (piece->first[3] + t) % slices]));
    }
}

static void take_meson_column(struct estimator *e, const struct field *solution, int column)
{
    const struct noise_piece piece = piece_of(e->plan, column);
    const struct columns one = first_columns(1);
    const int spin = piece.spin == UNDILUTED ? 0 : piece.spin;
    const bool moves = piece.momentum[0] || piece.momentum[1] || piece.momentum[2];
    const struct field *quark = moves ? &e->quark : &e->antiquark;
    struct field place = field_from_column(quark, spin);
    field_copy(&place, solution, &one);
    if (spin == spins_of(e->plan) - 1)
        add_mesons(e, quark, &piece);
}

void estimator_add_solutions(struct estimator *e, const struct field *sources, const struct field *solutions,
                             int first, int count)
{
    if (e->plan->kind == LOOPS) {
        add_loops(e, sources, solutions, first, count);
        return;
    }
    for (int c = 0; c < count; c++) {
        const struct field solution = field_from_column(solutions, c);
        take_meson_column(e, &solution, first + c);
    }
}

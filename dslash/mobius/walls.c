#include "dslash/mobius/walls.h"

#include "dslash/mobius/stored.h"
#include "dslash/mobius/walls_kernels.h"

DOUBLE_KERNEL_DIRECTORY(directory, walls_kernels);

/* `args` has the slices and the direction. */
static void move_spins(struct field *out, const struct field *in, struct move_spins_args args,
                       const struct columns *columns)
{
    args.out_slices = out->space.site_records;
    args.in_slices = in->space.site_records;
    FOR_EACH_PARITY(parity, &out->space) {
        args.out = view_of(out, parity);
        args.in = view_of(in, parity);
        field_launch_by_site(out, &directory[field_target(out)]->move_spins, &args.launch, columns);
    }
}

void walls_project(struct field *out, const struct field *psi, int depth, const struct columns *columns)
{
    const int opposite = psi->space.site_records - 1 - depth;
    move_spins(out, psi, (struct move_spins_args){.upper = opposite, .lower = depth, .mu = NO_GAMMA},
               columns);
}

void walls_take_slice(struct field *out, const struct field *psi, int slice, const struct columns *columns)
{
    move_spins(out, psi, (struct move_spins_args){.upper = slice, .lower = slice, .mu = NO_GAMMA}, columns);
}

void walls_multiply_by_gamma(struct field *out, const struct field *in, int mu, const struct columns *columns)
{
    move_spins(out, in, (struct move_spins_args){.mu = mu}, columns);
}

int walls_lift(struct field *chi, const struct field *eta, const struct fermion *fermion, int count)
{
    const struct mobius *mobius = mobius_of(fermion);
    const struct columns columns = first_columns(count);
    struct pool scratch = {.device = &fermion->domain->device};
    struct hopper *hopper = hopper_of(&scratch, mobius->wilson, count);
    struct field half = fermion_field(&scratch, mobius->wilson, ALL_SITES, count),
                 wall = field_like(&scratch, &half, count);
    double complex minus_c[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, &columns)
        minus_c[c] = -mobius->action.walls.c;

    field_zero(chi, &columns);
    for (int is_lower = 0; is_lower < 2 && !comm_agree(&fermion->domain->comm); is_lower++) {
        const struct move_spins_args chirality = {
            .upper = is_lower ? NO_SLICE : 0, .lower = is_lower ? 0 : NO_SLICE, .mu = NO_GAMMA};
        const int slice = is_lower ? chi->space.site_records - 1 : 0;
        move_spins(&half, eta, chirality, &columns);
        hop_whole_operator(hopper, &wall, &half, false, NULL, &columns);
        field_combine(&(struct combination){.out = &wall, .x = &half, .b = minus_c, .y = &wall}, &columns);
        move_spins(chi, &wall, (struct move_spins_args){.to = slice, .mu = NO_GAMMA}, &columns);
    }
    pool_release(&scratch);
    return comm_agree(&fermion->domain->comm);
}

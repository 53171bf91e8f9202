#include "dslash/mobius/walls_kernels.h"

#include "dslash/gamma.h"
#include "lib/device/kernel.h"

INLINE void move_spins_item(const struct move_spins_args *a, struct work work)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx v[SPINOR];
        UNROLL
        for (int i = 0; i < SPINOR; i++) {
            const int spin = i / 3, from_spin = a->mu == NO_GAMMA ? spin : gamma_partner(a->mu, spin);
            const int slice = from_spin < 2 ? a->upper : a->lower;
            v[i] = cplx_zero();
            if (slice != NO_SLICE)
                v[i] = add_turned(v[i],
                                  load_number(a->in, work.item * a->in_slices + slice, column, SPINOR,
                                              3 * from_spin + i % 3),
                                  a->mu == NO_GAMMA ? 0 : gamma_turns(a->mu, spin));
        }
        store_record(a->out, work.item * a->out_slices + a->to, column, v, SPINOR, false);
    }
}

KERNEL(move_spins, move_spins_item, struct move_spins_args, 0)
KERNEL_TABLE(walls_kernels) = {ENTRY(move_spins)};

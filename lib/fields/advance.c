#include "lib/fields/advance.h"

KERNEL_DIRECTORY(kernels, advance_kernels);

void field_advance(const struct advance *advance, const struct columns *columns)
{
    const struct field *p = advance->p;
    struct advance_args args = {.weights = advance->weights};
    const int number_flops = advance->t ? 40 : 8, passes = advance->t ? 6 : 3;
    FOR_EACH_PARITY(parity, &p->space) {
        args.x = view_of(advance->x, parity);
        args.r = view_of(advance->r, parity);
        args.p = view_of(p, parity);
        args.t = view_of(advance->t, parity);
        args.v = view_of(advance->v, parity);
        field_launch(p, entry_for(p, kernels[p->precision][field_target(p)]->advance), &args.launch, columns,
                     NULL);
        field_count_work(p, columns, p->space.record * number_flops,
                         2 * column_bytes(advance->x) + passes * column_bytes(p));
    }
}

#include "dslash/wilson/copies.h"

#include "dslash/wilson/stored.h"

/* It shares the original's fields until it is given its own. NULL after any failure. */
static struct wilson *copy_of(const struct fermion *fermion, struct pool *pool)
{
    struct wilson *copy = pool_take_object(pool, sizeof *copy, NULL);
    if (copy)
        *copy = *wilson_of(fermion);
    return copy;
}

static void narrow_links(const struct wilson *copy, const struct wilson *exact)
{
    const struct columns directions = first_columns(DIRECTIONS);
    for (int parity = 0; parity < 2; parity++) {
        struct narrow_links_args args = {.from = view_of(&exact->links, parity),
                                         .to = wilson_links(copy, parity)};
        field_launch(&copy->links, &wilson_kernels(copy)->narrow_links, &args.launch, &directions, NULL);
    }
}

static void narrow_blocks(const struct wilson *copy, const struct field *to, const struct field *from)
{
    const struct columns chiralities = first_columns(2);
    for (int parity = 0; parity < 2; parity++) {
        struct narrow_blocks_args args = {.from = view_of(from, parity), .to = view_of(to, parity)};
        field_launch(to, &wilson_kernels(copy)->narrow_blocks, &args.launch, &chiralities, NULL);
    }
}

const struct fermion *wilson_narrow(const struct fermion *fermion, struct pool *pool,
                                    enum precision precision, bool compress)
{
    const struct wilson *exact = wilson_of(fermion);
    struct wilson *copy = copy_of(fermion, pool);
    if (!copy)
        return NULL;
    copy->fermion.precision = precision;
    copy->two_rows = compress && exact->two_rows_suffice[precision];
    if (precision == DOUBLE && !copy->two_rows)
        return &copy->fermion;

    wilson_allocate(copy, pool);
    narrow_links(copy, exact);
    if (copy->has_clover) {
        narrow_blocks(copy, &copy->blocks, &exact->blocks);
        narrow_blocks(copy, &copy->inverse_blocks, &exact->inverse_blocks);
    }
    return &copy->fermion;
}

const struct fermion *wilson_on_blocks(const struct fermion *fermion, struct pool *pool,
                                       const struct blocks *blocks)
{
    const struct wilson *whole = wilson_of(fermion);
    struct wilson *copy = copy_of(fermion, pool);
    if (!copy)
        return NULL;
    copy->fermion.space.layout = blocks->layout;
    copy->links = field_on_blocks(pool, &whole->links, blocks, true);
    copy->inverse_blocks = field_on_blocks(pool, &whole->inverse_blocks, blocks, false);
    if (whole->action.twist != 0) /* only then is H a factor of A^-1 */
        copy->blocks = field_on_blocks(pool, &whole->blocks, blocks, false);
    return &copy->fermion;
}

/* A dry run reads no field, so the original's can stay. */
const struct fermion *wilson_stand_in(const struct fermion *fermion, struct pool *pool, struct domain *domain,
                                      const struct layout *layout)
{
    struct wilson *copy = copy_of(fermion, pool);
    if (!copy)
        return NULL;
    copy->fermion.domain = domain;
    copy->fermion.space.layout = layout;
    return &copy->fermion;
}

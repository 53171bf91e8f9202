#include "dslash/wilson/hop_kernels.h"

#include "dslash/wilson/hop_body.h"

INLINE void hop_item(const struct hop_args *a, struct work work)
{
    hop_columns(a, work, (struct scope){.ghosts = true, .rare_cases = true}, FEW_REGISTERS);
}

#if !defined(GPU_LAYOUT) && !FEW_REGISTERS
INLINE void hop_batch_item(const struct hop_args *a, struct work work)
{
    hop_columns(a, work, (struct scope){.ghosts = true, .rare_cases = true}, true);
}
#endif

/* Narrow hops on a GPU are limited by instructions and registers, and double ones by memory. */
#if defined(GPU_LAYOUT) && STORAGE_BITS < 64
#define HAS_SPECIAL_HOPS

/* out = A^-1 K in, where A^-1 is a clover block for each chirality */
template <bool GHOSTS> INLINE void plain_hop_item(const struct hop_args *a, struct work work)
{
    const struct view blocks = {.data = a->factor->blocks.data, .items = a->in.items}; /* saves a register */
    cplx sum[SPINOR], out[SPINOR];
    UNROLL
    for (int i = 0; i < SPINOR; i++)
        sum[i] = cplx_of(-0.0F, -0.0F); /* unlike +0, this changes no number, so the first addition goes */
    add_neighbours(sum, NULL, NULL, a, {.ghosts = GHOSTS, .rare_cases = false}, work.item,
                   column_strand(work.first_slot));
    UNROLL
    for (int chirality = 0; chirality < 2; chirality++) {
        cplx block[CLOVER_BLOCK], *part = sum + 6 * chirality;
        const real unit = load_in_units(block, CLOVER_BLOCK, blocks, work.item, chirality);
        UNROLL
        for (int i = 0; i < 6; i++)
            part[i] = cscale(unit, part[i]); /* it has fewer numbers than the block */
        multiply_block(out + 6 * chirality, block, part);
    }
    store_record(a->out, work.item, a->launch.columns.index[work.first_slot], out, SPINOR, false);
}

template <bool GHOSTS> INLINE void fused_hop_item(const struct hop_args *a, struct work work)
{
    hop_columns(a, work, {.ghosts = GHOSTS, .rare_cases = false}, false);
}
#endif

/* Here and in pack_item, a loop runs over all projectors to find one. Unrolled, it makes that one a constant,
 * so that its signs and spins cost nothing. */
INLINE void one_direction_item(const struct hop_args *a, struct work work)
{
    if (a->needed && a->needed[work.item] < 0)
        return;
    const int entry = a->neighbour[(size_t)a->direction * a->items + work.item];
    cplx u[LINK];
    load_link(u, &a->links, work.item, a->direction, axis_of(a->direction));
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx h[HALF_SPINOR], v[SPINOR];
        memset(v, 0, sizeof v);
        prefetch_ahead(a->in, entry >> NEIGHBOUR_SHIFT, column, WORDS_OF(SPINOR));
        UNROLL
        for (int projector = 0; projector < DIRECTIONS; projector++) {
            if (projector != projector_of(a->direction, a->adjoint))
                continue;
            load_neighbour(h, projector, a, entry, column_strand(slot));
            add_transported(v, projector, 0, u, splat(1), h);
            add_transported(v, projector, 1, u, splat(1), h);
        }
        if (a->addend.data)
            add_record(v, splat(1), a->addend, work.item, column);
        store_record(a->out, work.item, column, v, SPINOR, a->streaming);
    }
}

INLINE void pack_item(const struct pack_args *a, struct work work)
{
    struct strand strand = {
        .slot = 0, .is_slice = false, .record = work.item % a->records, .records = a->records};
    const int ghost = work.item / a->records;
    int direction = 0;
    while (ghost >= a->face_first[direction + 1])
        direction++;
    UNROLL
    for (int projector = 0; projector < DIRECTIONS; projector++) {
        if (projector != projector_of(direction, a->adjoint))
            continue;
        for (strand.slot = work.first_slot; strand.slot < work.end_slot; strand.slot++) {
            cplx h[HALF_SPINOR];
            load_projected(h, projector, a->in, a->face_source[ghost], strand,
                           a->launch.columns.index[strand.slot], a->orders->words[direction]);
            store_record(a->faces[direction], work.item - a->face_first[direction] * a->records, strand.slot,
                         h, HALF_SPINOR, false);
        }
    }
}

INLINE void narrow_links_item(const struct narrow_links_args *a, struct work work)
{
    for (int direction = work.first_slot; direction < work.end_slot; direction++) {
        cplx u[LINK];
        load_from_double(u, LINK, 1, a->from, work.item, direction);
        store_link(&a->to, work.item, direction, u);
    }
}

INLINE void narrow_blocks_item(const struct narrow_blocks_args *a, struct work work)
{
    for (int chirality = work.first_slot; chirality < work.end_slot; chirality++) {
        cplx block[CLOVER_BLOCK];
        load_from_double(block, CLOVER_BLOCK, 1, a->from, work.item, chirality);
        store_record(a->to, work.item, chirality, block, CLOVER_BLOCK, false);
    }
}

KERNEL(hop, hop_item, struct hop_args, SUM_OUT_X + 2)
KERNEL(one_direction, one_direction_item, struct hop_args, 0)
KERNEL(pack, pack_item, struct pack_args, 0)
KERNEL(narrow_links, narrow_links_item, struct narrow_links_args, 0)
KERNEL(narrow_blocks, narrow_blocks_item, struct narrow_blocks_args, 0)

/* The numbers of registers are ones with which nvcc 13 spills none, as tests/programs/test_compiled_code.py
 * checks. A multiprocessor holds 24 warps with 80 registers, 20 with up to 96, and 16 with up to 128. */
#if defined(HAS_SPECIAL_HOPS) && STORAGE_BITS == 16
#if __CUDA_ARCH__ >= 900
#define PLAIN_REGISTERS 80
#else
#define PLAIN_REGISTERS 88
#endif
LEAN_KERNEL(hop_plain_interior, plain_hop_item<false>, struct hop_args, 0, PLAIN_REGISTERS)
LEAN_KERNEL(hop_plain_boundary, plain_hop_item<true>, struct hop_args, 0, PLAIN_REGISTERS)
LEAN_KERNEL(hop_fused_interior, fused_hop_item<false>, struct hop_args, SUM_OUT_X + 2, 96)
LEAN_KERNEL(hop_fused_boundary, fused_hop_item<true>, struct hop_args, SUM_OUT_X + 2, 96)
#elif defined(HAS_SPECIAL_HOPS)
LEAN_KERNEL(hop_plain_interior, plain_hop_item<false>, struct hop_args, 0, 96)
KERNEL(hop_plain_boundary, plain_hop_item<true>, struct hop_args, 0)
LEAN_KERNEL(hop_fused_interior, fused_hop_item<false>, struct hop_args, SUM_OUT_X + 2, 112)
KERNEL(hop_fused_boundary, fused_hop_item<true>, struct hop_args, SUM_OUT_X + 2)
#elif !defined(GPU_LAYOUT) && !FEW_REGISTERS
#define HAS_BATCH_HOP
KERNEL(hop_batch, hop_batch_item, struct hop_args, SUM_OUT_X + 2)
#endif

KERNEL_TABLE(hop_kernels) = {
    .hop = ENTRY(hop),
#ifdef HAS_BATCH_HOP
    .hop_batch = ENTRY(hop_batch),
#else
    .hop_batch = ENTRY(hop),
#endif
    .one_direction = ENTRY(one_direction),
    .pack = ENTRY(pack),
    .narrow_links = ENTRY(narrow_links),
    .narrow_blocks = ENTRY(narrow_blocks),
#ifdef HAS_SPECIAL_HOPS
    .plain = {.interior = ENTRY(hop_plain_interior), .boundary = ENTRY(hop_plain_boundary)},
    .fused = {.interior = ENTRY(hop_fused_interior), .boundary = ENTRY(hop_fused_boundary)},
#endif
};

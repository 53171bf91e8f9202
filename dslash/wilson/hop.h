/* The hops of a Wilson operator, each in one fused kernel: see struct fermion_ops. */
#ifndef DSLASH_WILSON_HOP_H
#define DSLASH_WILSON_HOP_H

#include "dslash/fermion.h"
#include "dslash/wilson/hop_args.h"

/* Flops per site and column, as they are customarily counted. */
enum { HOP_FLOPS = 1320, CLOVER_FLOPS = 504 };

struct hopper *wilson_hopper(const struct fermion *fermion, struct pool *pool, int max_columns);
void wilson_hop(struct hopper *hopper, const struct hop *hop, const struct columns *columns);
void wilson_one_direction(struct hopper *hopper, const struct hop *hop, int direction,
                          const struct columns *columns);

/* For an action whose kernel is built on this one. The first gives the arguments but for the site term. The
 * second runs a pass, whose pack and arguments it fills in; the halo has a half spinor for each record of a
 * site. */
struct hop_args wilson_arguments(const struct fermion *fermion, const struct hop *hop,
                                 const struct columns *columns);
void wilson_run_with_halos(const struct fermion *fermion, struct halo *halo, struct hop_args *args,
                           struct stencil_pass pass);

#endif

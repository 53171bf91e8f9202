#include "solvers/krylov/cg.h"

#include "lib/device/scalars.h"
#include "solvers/krylov/cg_kernels.h"
#include "solvers/krylov/krylov.h"

DOUBLE_KERNEL_DIRECTORY(directory, cg_kernels);

static void step(void *self, int number, const struct columns *columns)
{
    (void)number;
    struct krylov *k = self;
    struct linear *linear = k->inner.linear;
    struct field *r = &k->inner.residual;
    const struct columns running = krylov_running(k, columns);
    device_mark(&linear->domain->device, "iteration");

    /* v = N p, with p^+ v */
    linear_apply(linear, &(struct product){.out = &k->v, .in = &k->p, .sums = &k->first_sums}, &running);
    krylov_find_alpha(k, columns);

    /* r -= alpha v, with |r|^2 and v^+ r */
    field_combine(&(struct combination){.out = r,
                                        .weights = k->scalars->weights,
                                        .x = r,
                                        .y = &k->v,
                                        .probe = &k->v,
                                        .sums = &k->second_sums},
                  &running);
    krylov_advance(k, columns);
    device_mark(&linear->domain->device, NULL);
}

struct inner *cg_of(struct pool *pool, struct linear *positive, int max_columns)
{
    const struct cg_kernels *kernels = KERNELS_ON(pool->device, directory);
    const struct recurrence recurrence = {.resume = &kernels->resume,
                                          .alpha = &kernels->alpha,
                                          .beta = &kernels->beta,
                                          .second_sums = SUM_PROBE + 2,
                                          .step = step};
    struct krylov *krylov = krylov_create(pool, &recurrence, positive, max_columns);
    return krylov ? &krylov->inner : NULL;
}

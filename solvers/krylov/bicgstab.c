#include "solvers/krylov/bicgstab.h"

#include "lib/device/scalars.h"
#include "solvers/krylov/bicgstab_kernels.h"
#include "solvers/krylov/krylov.h"

DOUBLE_KERNEL_DIRECTORY(directory, bicgstab_kernels);

/* s overwrites r. */
static void step(void *self, int number, const struct columns *columns)
{
    (void)number;
    struct krylov *k = self;
    struct linear *linear = k->inner.linear;
    struct field *r = &k->inner.residual;
    const struct scalars of_s = scalars_part(k->second_sums, 0, SUMS_OF_S);
    const struct scalars of_t = scalars_part(k->second_sums, SUMS_OF_S, SUMS_OF_T);
    device_mark(&linear->domain->device, "iteration");

    /* v = N p, with w^+ v */
    const struct columns running = krylov_running(k, columns);
    linear_apply(linear,
                 &(struct product){.out = &k->v, .in = &k->p, .probe = &k->shadow, .sums = &k->first_sums},
                 &running);
    krylov_find_alpha(k, columns);

    /* s = r - alpha v, with |s|^2 and w^+ s */
    const struct columns sound = krylov_running(k, columns);
    field_combine(
        &(struct combination){
            .out = r, .weights = k->scalars->weights, .x = r, .y = &k->v, .probe = &k->shadow, .sums = &of_s},
        &sound);

    /* t = N s, with |t|^2, w^+ t and t^+ s */
    linear_apply(linear, &(struct product){.out = &k->t, .in = r, .probe = &k->shadow, .sums = &of_t},
                 &sound);
    krylov_advance(k, columns);
    device_mark(&linear->domain->device, NULL);
}

struct inner *bicgstab_of(struct pool *pool, struct linear *linear, int max_columns)
{
    const struct bicgstab_kernels *kernels = KERNELS_ON(pool->device, directory);
    const struct recurrence recurrence = {.resume = &kernels->resume,
                                          .alpha = &kernels->alpha,
                                          .beta = &kernels->beta,
                                          .second_sums = SUMS_OF_S + SUMS_OF_T,
                                          .has_shadow = true,
                                          .step = step};
    struct krylov *krylov = krylov_create(pool, &recurrence, linear, max_columns);
    if (!krylov)
        return NULL;
    krylov->t = linear_field(pool, linear, max_columns);

    /* The first residual, the usual shadow, is a poor one for a point source: later ones soon vanish on its
     * site. */
    const struct columns one = first_columns(1);
    krylov->shadow = linear_field(pool, linear, 1);
    field_noise(&krylov->shadow, &one);
    return &krylov->inner;
}

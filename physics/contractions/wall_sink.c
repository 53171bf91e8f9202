#include "physics/contractions/wall_sink.h"

#include "lib/fields/transfer.h"
#include "physics/contractions/momenta.h"
#include "physics/quarks/sources.h"

/* The twelve entries of a column are summed as the densities of so many channels. */
int make_wall_sink(struct field *out, const struct field *in, int count, int direction, struct domain *domain)
{
    struct device *device = &domain->device;
    const struct plain_layout by_site = {.order = LEXICOGRAPHIC,
                                         .on_gpu = device_is_gpu(device),
                                         .volume = domain->geometry.volume,
                                         .numbers = 2 * SPINOR,
                                         .stride = sizeof(dcomplex[SPINOR])};
    const size_t sum_bytes = sizeof(dcomplex[SPINOR]) * domain->geometry.global[direction];
    struct pool scratch = {.device = device};
    struct momenta at_rest;
    momenta_create(&at_rest, &scratch, 0, NULL, &(struct frame){.direction = direction}, domain);
    void *densities = pool_take(&scratch, DEVICE_MEMORY, plain_span(&by_site));
    dcomplex *sums = pool_take(&scratch, HOST_MEMORY, sum_bytes);
    dcomplex *sums_on_device = pool_take(&scratch, DEVICE_MEMORY, sum_bytes);

    for (int c = 0; c < count && !comm_agree(&domain->comm) && !device->dry; c++) {
        const struct field column = field_from_column(in, c);
        field_export(&densities, &column, 1, &by_site);
        momenta_project(&at_rest, sums, densities, SPINOR);
        device_transfer(device, TO_DEVICE, sums_on_device, sums, sum_bytes);
        fill_slices(out, c, sums_on_device, direction);
    }
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}

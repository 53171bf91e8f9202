#include "solvers/krylov/steps.h"

int steps_queue(struct steps *steps, int first, int count, const struct columns *columns)
{
    struct domain *domain = steps->linear->domain;
    struct device *device = &domain->device;
    const bool is_a_run =
        steps->linear->is_queued && !steps->waits && !domain->avoids_graphs && !domain->cancels;
    if (!steps->queued)
        steps->before = device->done;
    if (is_a_run)
        device_begin_run(
            device,
            &(struct run_key){.owner = steps->self, .first = first, .count = count, .columns = *columns});
    int number = first;
    for (; number < first + count; number++) {
        const int running = columns_where(device, steps->is_running, columns).count;
        /* News of a cancellation comes in mid-run only where the host takes part, and so never within a
         * graph. */
        if (!running || (domain->cancels && number > first))
            break;
        steps->queued += running;
        steps->step(steps->self, number, columns);
    }
    if (is_a_run)
        device_end_run(device);
    return number;
}

void steps_settle(struct steps *steps, int taken)
{
    struct work_done *done = &steps->linear->domain->device.done;
    if (taken < steps->queued) {
        const double idle = 1 - (double)taken / steps->queued;
        done->flops -= idle * (done->flops - steps->before.flops);
        done->bytes -= idle * (done->bytes - steps->before.bytes);
        done->hopped_sites -= llround(idle * (double)(done->hopped_sites - steps->before.hopped_sites));
    }
    steps->queued = 0;
}

int steps_before_look(const struct steps *steps, int expected, int room)
{
    const int period = steps->linear->domain->look_period;
    const int wanted = period > 0 ? period : expected;
    return wanted > 0 && wanted < room ? wanted : room;
}

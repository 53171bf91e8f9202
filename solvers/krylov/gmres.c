#include "solvers/krylov/gmres.h"

DOUBLE_KERNEL_DIRECTORY(directory, gmres_kernels);

/* Without a preconditioner steps are cheap. They are queued in runs of this many, which few graphs cover. */
enum { STEPS_IN_A_RUN = 2 };

static struct device *device_of(const struct gmres *gmres)
{
    return &gmres->linear->domain->device;
}

static void step(void *self, int j, const struct columns *columns)
{
    struct gmres *gmres = self;
    struct domain *domain = gmres->linear->domain;
    const struct preconditioner *preconditioner = &gmres->preconditioner;
    const struct columns running = columns_where(&domain->device, gmres->steps.is_running, columns);
    struct field v = basis_vector(&gmres->basis, j), z = basis_vector(&gmres->directions, j);
    struct field w = basis_vector(&gmres->basis, j + 1);
    const struct scalars products = products_of_step(&gmres->scalars, j);
    const struct scalars norm2 = {
        .values = gmres->scalars.norms2 + (ptrdiff_t)(j + 1) * MAX_COLUMNS, .stride = 1, .count = 1};

    /* w = N z_j, with z_j = P v_j */
    if (preconditioner->apply)
        preconditioner->apply(preconditioner->self, &z, &v, &running);
    linear_apply(gmres->linear, &(struct product){.out = &w, .in = &z}, &running);

    /* Classical Gram-Schmidt: all v_i^+ w at once, and then w -= its parts along them, with |w|^2 */
    basis_project(&products, &gmres->basis, &w, &running);
    sum_over_ranks(domain, &products, &running);
    basis_orthogonalise(&(struct orthogonalisation){.w = &w,
                                                    .basis = &gmres->basis,
                                                    .products = &products,
                                                    .norms2 = gmres->scalars.norms2,
                                                    .size = BASIS_NORM,
                                                    .sums = &norm2},
                        &running);
    sum_over_ranks(domain, &norm2, &running);
}

static size_t product_bytes(int length)
{
    return sizeof(double[MAX_COLUMNS]) * length * (length + 1);
}

void gmres_create(struct gmres *gmres, struct pool *pool, struct linear *linear,
                  struct preconditioner preconditioner, int length, int max_columns)
{
    *gmres = (struct gmres){.linear = linear, .preconditioner = preconditioner, .length = length};
    gmres->basis = basis_create(pool, linear->space, linear->precision, length + 1, max_columns);
    gmres->directions = gmres->basis;
    if (preconditioner.apply)
        gmres->directions = basis_create(pool, linear->space, linear->precision, length, max_columns);

    struct gmres_scalars *scalars = &gmres->scalars;
    scalars->summary = pool_take_zeroed(pool, sizeof *scalars->summary);
    scalars->column = pool_take(pool, DEVICE_MEMORY, max_columns * sizeof *scalars->column);
    scalars->residual = scalars_create(pool, 1, max_columns);
    scalars->norms2 = pool_take_zeroed(pool, sizeof(double[MAX_COLUMNS]) * (length + 1));
    scalars->products = pool_take_zeroed(pool, product_bytes(length));
    scalars->weights = scalars_create(pool, 2 * length, max_columns);
    gmres->steps = (struct steps){.linear = linear,
                                  .step = step,
                                  .self = gmres,
                                  .is_running = scalars->summary ? scalars->summary->is_running : NULL,
                                  .waits = preconditioner.apply != NULL};
}

static void begin_solve(struct gmres *gmres, const struct inner_goal *goals, const struct columns *columns)
{
    const struct gmres_scalars *scalars = &gmres->scalars;
    const int max_columns = field_columns(&gmres->basis.first);
    if (gmres->is_under_way) {
        device_clear(device_of(gmres), scalars->summary, sizeof *scalars->summary);
        device_clear(device_of(gmres), scalars->products, product_bytes(gmres->length));
        device_clear(device_of(gmres), scalars->residual.values,
                     scalars_bytes(scalars->residual, max_columns));
    }
    gmres->is_under_way = true;
    gmres->expected = gmres->taken < gmres->taken_before ? gmres->taken : gmres->taken_before;
    gmres->taken_before = gmres->taken;
    gmres->taken = 0;
    FOR_EACH_COLUMN(c, columns)
        gmres->seen.iterations_left[c] = goals[c].iterations;
}

static int end_solve(struct gmres *gmres)
{
    const int code = gmres->linear->domain->status->code;
    gmres->is_under_way = code != SUCCESS;
    return code;
}

/* A step with a preconditioner is dear, and so is any on a device that the host can look at for nothing.
 * Otherwise the host queues as many as both of the last two solves took. */
static int steps_to_queue(const struct gmres *gmres, int room)
{
    const int missing = gmres->expected - gmres->taken;
    if (gmres->preconditioner.apply || !device_queues_work(device_of(gmres)))
        return 1;
    const int runs = missing > STEPS_IN_A_RUN ? missing / STEPS_IN_A_RUN : 1;
    return steps_before_look(&gmres->steps, runs * STEPS_IN_A_RUN, room);
}

/* Queues some steps from `first` on, and the kernel that judges them. Returns the number of the next. */
static int queue_steps(struct gmres *gmres, int first, const struct columns *columns)
{
    struct device *device = device_of(gmres);
    const int end = first + steps_to_queue(gmres, gmres->length - first);
    int next = first;
    for (int j = first; j < end && next == j; j += STEPS_IN_A_RUN)
        next = steps_queue(&gmres->steps, j, end - j < STEPS_IN_A_RUN ? end - j : STEPS_IN_A_RUN, columns);

    struct gmres_rotate_args args = {.scalars = gmres->scalars,
                                     .first = first,
                                     .end = next,
                                     .length = gmres->length,
                                     .is_cancelled = gmres->linear->domain->cancels};
    scalars_launch(device, &KERNELS_ON(device, directory)->rotate, &args.launch, columns);
    return next;
}

/* Takes the columns that have stopped off the list: all of them, after a failure. */
static void look(struct gmres *gmres, struct columns *running)
{
    const struct columns listed = *running;
    const struct gmres_summary before = gmres->seen;
    running->count = 0;
    if (domain_look(gmres->linear->domain, &gmres->seen, gmres->scalars.summary, sizeof gmres->seen)) {
        gmres->seen = (struct gmres_summary){0};
        steps_settle(&gmres->steps, 0);
        return;
    }
    int all_steps = 0, most_steps = 0;
    FOR_EACH_COLUMN(c, &listed) {
        const int steps = before.iterations_left[c] - gmres->seen.iterations_left[c];
        all_steps += steps;
        most_steps = steps > most_steps ? steps : most_steps;
        if (gmres->seen.is_running[c])
            columns_add(running, c);
    }
    gmres->taken += most_steps;
    steps_settle(&gmres->steps, all_steps);
}

/* This rank's |v_0|^2 has been added to the scalars. `goals` is NULL for a further cycle, which adds to x. */
static void cycle(struct gmres *gmres, struct field *x, const struct inner_goal *goals,
                  const struct columns *columns)
{
    struct gmres_start_args args = {
        .scalars = gmres->scalars, .length = gmres->length, .has_goals = goals != NULL};
    FOR_EACH_COLUMN(c, columns) {
        args.reduction[c] = goals ? goals[c].reduction : 0;
        args.iterations[c] = goals ? goals[c].iterations : 0;
    }
    sum_over_ranks(gmres->linear->domain, &gmres->scalars.residual, columns);
    scalars_launch(device_of(gmres), &KERNELS_ON(device_of(gmres), directory)->start, &args.launch, columns);

    struct columns running = *columns;
    for (int j = 0; running.count; look(gmres, &running))
        j = queue_steps(gmres, j, &running);

    /* x = the sum of weights[j] z_j, over each column's own steps */
    int most_steps = 0;
    FOR_EACH_COLUMN(c, columns)
        most_steps = gmres->seen.steps[c] > most_steps ? gmres->seen.steps[c] : most_steps;
    const struct scalars weights = scalars_part(gmres->scalars.weights, 0, 2 * most_steps);
    basis_add(&(struct expansion){.out = x,
                                  .adds = !goals,
                                  .basis = &gmres->directions,
                                  .weights = &weights,
                                  .lengths = gmres->scalars.summary->steps},
              columns);
}

int gmres_cycle(struct gmres *gmres, struct field *x, const struct inner_goal *goals,
                const struct columns *columns)
{
    begin_solve(gmres, goals, columns);
    field_combine(&(struct combination){.x = &gmres->basis.first, .sums = &gmres->scalars.residual}, columns);
    cycle(gmres, x, goals, columns);
    return end_solve(gmres);
}

static struct columns wanting_a_cycle(const struct gmres *gmres, const struct columns *columns)
{
    struct columns wanting = {.gate = columns->gate};
    FOR_EACH_COLUMN(c, columns)
        if (gmres->seen.wants_cycle[c])
            columns_add(&wanting, c);
    return wanting;
}

int gmres_solve(struct gmres *gmres, struct field *x, const struct field *b, struct inner_goal goal,
                const struct columns *columns)
{
    struct field *r = &gmres->basis.first;
    struct inner_goal goals[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns)
        goals[c] = goal;
    begin_solve(gmres, goals, columns);

    /* r = b */
    field_combine(&(struct combination){.out = r, .x = b, .sums = &gmres->scalars.residual}, columns);
    cycle(gmres, x, goals, columns);
    for (struct columns left = wanting_a_cycle(gmres, columns); left.count;
         left = wanting_a_cycle(gmres, &left)) {
        /* r = b - N x */
        linear_apply(gmres->linear, &(struct product){.out = r, .in = x}, &left);
        field_subtract(r, b, r, &gmres->scalars.residual, &left);
        cycle(gmres, x, NULL, &left);
    }
    return end_solve(gmres);
}

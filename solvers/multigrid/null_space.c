#include "solvers/multigrid/null_space.h"

/* Sweeps that turn noise into the first test vectors, and those between two normalisations. */
enum { FIRST_SWEEPS = 40, SWEEPS_PER_NORM = 5 };

/* The rounds of an update that has test vectors already. */
enum { REFRESH_ROUNDS = 1 };

/* The state of one update. */
struct setup {
    struct null_space *space;
    struct domain *domain;
    struct columns all;
    struct schur *schur;
    struct hierarchy *hierarchy;
    struct setup_room room;
};

void null_space_release(struct null_space *space)
{
    for (int n = 0; n < MAX_LEVELS - 1; n++)
        aggregates_destroy(&space->aggregates[n]);
    pool_release(&space->pool);
    *space = (struct null_space){.plan = space->plan, .generation = space->generation};
}

static void allocate(struct null_space *space, const struct fermion *exact)
{
    const struct multigrid_plan *plan = &space->plan;
    struct aggregates *aggregates = space->aggregates;
    space->pool.device = &exact->domain->device;
    space->tests =
        field_create(&space->pool, space_on(exact->space, ODD_SITES), plan->precision, plan->vectors);
    aggregates_create(&aggregates[0], exact->space, plan->precision, plan->block[0], plan->vectors);
    if (plan->levels > 2)
        aggregates_create(&aggregates[1], aggregates[0].space, SINGLE, plan->block[1], plan->vectors);
}

/* tests = from, scaled to components near 1. */
static int normalise(struct setup *setup, const struct field *from)
{
    struct domain *domain = setup->domain;
    struct sums sums;
    field_combine(&(struct combination){.x = from, .sums = domain_begin_sum(domain)}, &setup->all);
    if (domain_sum(domain, &sums))
        return domain->status->code;

    double complex factor[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, &setup->all)
        factor[c] = sqrt((double)box_volume(domain->geometry.global) / sums.of[c][SUM_NORM2]);
    field_combine(&(struct combination){.out = &setup->space->tests, .a = factor, .x = from}, &setup->all);
    return SUCCESS;
}

static int start_from_noise(struct setup *setup)
{
    struct field *tests = &setup->space->tests;
    field_noise(tests, &setup->all);
    for (int sweep = 1; sweep <= FIRST_SWEEPS; sweep++) {
        schur_relax(setup->schur, tests, tests, NULL, &setup->all);
        if (sweep % SWEEPS_PER_NORM == 0 && normalise(setup, tests))
            return setup->domain->status->code;
    }
    return SUCCESS;
}

/* The test vectors on all sites. Their even sites go into those of `room`, and are A^-1 K tests, so that M
 * maps them to zero there. */
static struct field whole_tests(struct setup *setup, struct field *room)
{
    const struct field *tests = &setup->space->tests;
    hop_apply(setup->schur->hopper,
              &(struct hop){.parity = EVEN, .out = room, .in = tests, .term = INVERSE_ON_SUM}, &setup->all);
    return field_joined(room, tests);
}

/* The second level's test vectors are the restrictions of the first's. */
static int make_aggregates(struct setup *setup)
{
    struct aggregates *aggregates = setup->space->aggregates;
    struct field *rooms = setup->room.of;
    const struct field tests = whole_tests(setup, &aggregates[0].vectors);
    aggregates_set_vectors(&aggregates[0], &tests, &rooms[0]);
    if (setup->space->plan.levels > 2) {
        const struct field again = whole_tests(setup, &rooms[0]); /* P has taken the place of the first */
        struct field *coarse_tests = &setup->hierarchy->levels[1].b;
        restrict_field(&aggregates[0], coarse_tests, &again, WHOLE_AGGREGATE, &setup->all);
        aggregates_set_vectors(&aggregates[1], coarse_tests, &rooms[1]);
    }
    return comm_agree(&setup->domain->comm);
}

/* Inverse iteration, with the cycle that the vectors so far make. */
static int improve(struct setup *setup)
{
    struct field better = field_on(&setup->room.of[0], ODD_SITES);
    if (hierarchy_coarsen(setup->hierarchy, &setup->room))
        return setup->domain->status->code;
    level_cycle(&setup->hierarchy->levels[0], &better, &setup->space->tests, &setup->all);
    if (normalise(setup, &better))
        return setup->domain->status->code;
    return make_aggregates(setup);
}

static int run(struct setup *setup)
{
    const bool has_vectors = setup->space->ready;
    const int rounds = has_vectors ? REFRESH_ROUNDS : setup->space->plan.setup_rounds;
    if (!has_vectors && start_from_noise(setup))
        return setup->domain->status->code;
    int code = make_aggregates(setup);
    for (int round = 0; round < rounds && !code; round++)
        code = improve(setup);
    return code;
}

int null_space_update(struct null_space *space, const struct fermion *exact)
{
    struct domain *domain = exact->domain;
    const struct multigrid_plan *plan = &space->plan;
    const bool was_empty = !space->pool.device;
    struct pool scratch = {.device = &domain->device};
    struct setup setup = {.space = space, .domain = domain, .all = first_columns(plan->vectors)};
    device_mark(&domain->device, "multigrid set-up");
    if (was_empty)
        allocate(space, exact);
    const struct fermion *narrow = fermion_narrow(&scratch, exact, plan->precision, true);
    setup.schur = schur_of(&scratch, narrow, ASYMMETRIC, ODD, plan->vectors);
    setup.hierarchy = hierarchy_of(&scratch, setup.schur, plan, space->aggregates, plan->vectors);
    setup.room = hierarchy_room(setup.hierarchy, &scratch);

    const bool has_memory = !comm_agree(&domain->comm);
    space->ready = has_memory && !run(&setup);
    space->generation++;
    pool_release(&scratch);
    if (was_empty && !has_memory)
        null_space_release(space);
    device_mark(&domain->device, NULL);
    return domain->status->code;
}

#include "apps/bench/scaling.h"

#include "apps/bench/random_fields.h"
#include "apps/bench/solve.h"
#include "dslash/fermion.h"

#include <unistd.h>

enum { MAX_COUNTS = 32, MAX_POINTS = 4 * MAX_COUNTS };

struct point {
    bool weak, overlap;
    int ranks, lattice[4];
    qv_context_info info;
    double seconds_per_iteration, gflops, exposed_fraction;
    double halo_gbytes_per_second, global_sum_microseconds;
};

struct curves {
    int count;
    struct point points[MAX_POINTS];
};

static void exchange_faces(void *argument)
{
    struct halo *halo = argument;
    halo_exchange(halo, halo->columns);
}

static void sum_globally(void *argument)
{
    struct domain *domain = argument;
    const struct columns all = first_columns(MAX_COLUMNS);
    sum_over_ranks(domain, &domain->sums.for_host, &all);
}

/* Halos and sums alone, with no work beside them. */
static void time_messages(struct point *point, qv_context *context, const struct bench_setting *setting)
{
    const enum precision precision = bench_precision(setting);
    struct pool scratch = {.device = &context->core.domain.device};
    struct halo halo;
    halo_create(&halo, &scratch, &context->core.domain, layout_stencil(&context->core.layout, precision),
                record_words(precision, HALF_SPINOR), word_bytes(precision), setting->columns);
    halo.columns = setting->columns;
    if (!agreed(context) && halo.messages) {
        double bytes = 0;
        for (int direction = 0; direction < DIRECTIONS; direction++)
            bytes += (double)halo.faces[direction].column_bytes * setting->columns;
        point->halo_gbytes_per_second =
            1e-9 * bytes / measure_rate(context, setting->seconds / 8, exchange_faces, &halo).seconds;
    }
    domain_begin_sum(&context->core.domain);
    point->global_sum_microseconds =
        1e6 * measure_rate(context, setting->seconds / 8, sum_globally, &context->core.domain).seconds;
    halo_destroy(&halo);
    pool_release(&scratch);
}

static void measure_point(struct point *point, struct comm *comm, const struct bench_request *request,
                          qv_context_options options)
{
    qv_context *context;
    qv_gauge *gauge = NULL;
    qv_operator *op = NULL;
    struct bench_row row;
    options.overlap = point->overlap ? QV_OVERLAP_ON : QV_OVERLAP_OFF;
    int code = qv_context_create(comm->mpi, &options, &context);
    if (!code && !bench_operator(context, &request->setting, &gauge, &op) &&
        !bench_solve(&row, op, &request->setting)) {
        point->seconds_per_iteration = row.rate.seconds / row.iterations;
        point->gflops = 1e-9 * row.rate.flops * point->ranks / row.rate.seconds;
        point->exposed_fraction = (row.traffic.halo_seconds + row.traffic.sum_seconds) / row.rate.seconds;
        comm_max(comm, &point->exposed_fraction, 1);
        time_messages(point, context, &request->setting);
        qv_context_describe(context, &point->info);
    }
    if (!code)
        code = context->core.status.code;
    if (code)
        status_fail(comm->status, code, "%s scaling on %d ranks: %s", point->weak ? "weak" : "strong",
                    point->ranks, qv_message(context));
    qv_operator_destroy(op);
    qv_gauge_destroy(gauge);
    qv_context_destroy(context);
}

static int largest_prime_factor(int number)
{
    int prime = 2;
    while (number > prime) {
        if (number % prime == 0)
            number /= prime;
        else
            prime++;
    }
    return prime;
}

/* Each prime factor of the ranks, the largest first, goes to the direction that has the fewest so far. */
static void grow_lattice(qv_context_options *options, const int local[4], int ranks)
{
    int *grid = options->grid;
    grid[0] = grid[1] = grid[2] = grid[3] = 1;
    while (ranks > 1) {
        const int prime = largest_prime_factor(ranks);
        int fewest = 3;
        for (int mu = 2; mu >= 0; mu--)
            fewest = grid[mu] < grid[fewest] ? mu : fewest;
        grid[fewest] *= prime;
        ranks /= prime;
    }
    for (int mu = 0; mu < 4; mu++)
        options->lattice[mu] = local[mu] * grid[mu];
}

/* Against the faster order on the fewest ranks. */
static double efficiency_of(const struct point *point, const struct curves *curves)
{
    const int fewest = curves->points->ranks;
    double seconds = INFINITY;
    for (const struct point *p = curves->points; p < curves->points + curves->count; p++)
        if (p->ranks == fewest && p->weak == point->weak)
            seconds = fmin(seconds, p->seconds_per_iteration);
    return seconds / point->seconds_per_iteration * (point->weak ? 1 : (double)fewest / point->ranks);
}

/* With overlap and without, as far as the request allows each. */
static void measure_orders(struct curves *curves, struct comm *comm, const struct bench_request *request,
                           qv_context_options options, bool weak)
{
    for (int overlap = 1; overlap >= 0 && !comm->status->code; overlap--) {
        if (request->context.overlap == (overlap ? QV_OVERLAP_OFF : QV_OVERLAP_ON))
            continue;
        struct point *point = &curves->points[curves->count++];
        *point = (struct point){.weak = weak,
                                .overlap = overlap,
                                .ranks = comm->size,
                                .lattice = {XYZT(options.lattice)},
                                .info = QV_CONTEXT_INFO_INIT};
        measure_point(point, comm, request, options);
        options.log = NULL; /* it has said it once */
    }
}

/* Warns if the lattice cannot be divided among the ranks. */
static bool suits_ranks(const int lattice[4], const struct comm *comm)
{
    struct geometry geometry = {0};
    struct status unfit = {0};
    if (grid_divide(&geometry, &(struct grid_request){.lattice = {XYZT(lattice)}}, 0, comm->size, &unfit))
        status_log(comm->status, LOG_WARNING, "strong scaling skips a point: %s", unfit.message);
    return !unfit.code;
}

/* Weak and strong scaling. The others are compared with the fewest ranks, so those are never skipped. */
static void measure_count(struct curves *curves, struct comm *comm, const struct bench_request *request)
{
    qv_context_options grown = request->context;
    grow_lattice(&grown, request->local, comm->size);
    measure_orders(curves, comm, request, grown, true);
    if (comm->size == request->from_ranks || suits_ranks(request->context.lattice, comm))
        measure_orders(curves, comm, request, request->context, false);
}

/* A waiting MPI spins, which would slow the ranks that work. */
static void sleep_until_all_arrive(const struct comm *comm)
{
    MPI_Request arrival;
    MPI_Ibarrier(comm->mpi, &arrival);
    int done;
    MPI_Test(&arrival, &done, MPI_STATUS_IGNORE);
    while (!done) {
        usleep(20000);
        MPI_Test(&arrival, &done, MPI_STATUS_IGNORE);
    }
}

static void print_curves(struct console *console, const struct curves *curves,
                         const struct bench_request *request)
{
    static const char *const rows[] = {
        [AS_TABLE] = "%-6s %6d %6d %7d %16s %12s %12.6f %10.1f %10.2f %8.2f %10.2f %8.1f\n",
        [AS_JSON] =
            "{\"mode\": \"%s\", \"ranks\": %d, \"nodes\": %d, \"overlap\": %d, \"lattice\": \"%s\", "
            "\"grid\": \"%s\", \"seconds_per_iteration\": %.6g, \"gflops\": %.6g, \"efficiency\": %.4g, "
            "\"exposed_fraction\": %.4g, \"halo_gbytes_per_second\": %.4g, \"global_sum_microseconds\": "
            "%.4g}",
        [AS_CSV] = "%s,%d,%d,%d,%s,%s,%.6g,%.6g,%.4g,%.4g,%.4g,%.4g\n"};
    const qv_context_info *info = &curves->points->info;
    if (request->format == AS_JSON)
        console_print(
            console,
            "{\"format_version\": 1, \"benchmark\": \"scaling\", \"target\": \"%s\", \"threads\": %d, "
            "\"precision\": \"%s\", \"columns\": %d, \"rows\": [\n",
            info->target, info->threads, precision_name(bench_precision(&request->setting)),
            request->setting.columns);
    else if (request->format == AS_CSV)
        console_print(console,
                      "mode,ranks,nodes,overlap,lattice,grid,seconds_per_iteration,gflops,efficiency,"
                      "exposed_fraction,halo_gbytes_per_second,global_sum_microseconds\n");
    else
        console_print(console, "mode    ranks  nodes overlap          lattice         grid  s/iteration"
                               "    GFLOP/s efficiency  exposed  halo GB/s   sum us\n");
    for (const struct point *p = curves->points; p < curves->points + curves->count; p++) {
        char lattice[48], grid[48];
        snprintf(lattice, sizeof lattice, "%dx%dx%dx%d", XYZT(p->lattice));
        snprintf(grid, sizeof grid, "%dx%dx%dx%d", XYZT(p->info.grid));
        console_print(console, rows[request->format], p->weak ? "weak" : "strong", p->ranks, p->info.nodes,
                      p->overlap, lattice, grid, p->seconds_per_iteration, p->gflops,
                      efficiency_of(p, curves), p->exposed_fraction, p->halo_gbytes_per_second,
                      p->global_sum_microseconds);
        if (request->format == AS_JSON)
            console_print(console, p + 1 < curves->points + curves->count ? ",\n" : "]}\n");
    }
}

/* Collective over all ranks. */
static void measure_on_first(int ranks, struct curves *curves, struct comm *all,
                             const struct bench_request *request)
{
    const bool takes_part = all->rank < ranks;
    MPI_Comm first;
    MPI_Comm_split(all->mpi, takes_part ? 0 : MPI_UNDEFINED, all->rank, &first);
    if (takes_part) {
        struct comm comm;
        comm_open(&comm, first, all->status);
        measure_count(curves, &comm, request);
        comm_close(&comm);
        MPI_Comm_free(&first);
    }
    sleep_until_all_arrive(all);
}

/* Every rank keeps the threads that it has when all take part. What was measured before a failure
 * is printed. */
void run_scaling(struct program *program, const struct bench_request *request)
{
    struct comm *all = &program->comm;
    struct bench_request own = *request;
    struct node node = node_open(all, 0);
    own.context.threads = node_threads(&node, all->status);
    node_close(&node);

    struct curves curves = {0};
    for (int ranks = own.from_ranks; !comm_agree(all); ranks *= 2) {
        measure_on_first(ranks < all->size ? ranks : all->size, &curves, all, &own);
        if (ranks >= all->size)
            break;
    }
    if (all->status->code) /* the last point is the one that failed */
        curves.count--;
    if (curves.count > 0)
        print_curves(&program->console, &curves, &own);
}

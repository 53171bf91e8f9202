#include "apps/bench/rates.h"

#include "apps/bench/dslash.h"
#include "apps/bench/random_fields.h"
#include "apps/bench/solve.h"

struct findings {
    qv_context_info info;
    double limit;
    struct bench_row rows[2];
    int row_count;
};

static void print_table(struct console *console, const struct bench_request *request,
                        const struct findings *found)
{
    const struct bench_row *first = found->rows;
    console_machine(console, &found->info);
    console_print(console, "fields:   %s precision, %d column%s\n",
                  precision_name(bench_precision(&request->setting)), request->setting.columns,
                  request->setting.columns > 1 ? "s" : "");
    console_print(console, "limit:    %.1f GB/s per rank\n\n", 1e-9 * found->limit);
    console_print(console, "per rank    ns/site    GFLOP/s  bytes/site       GB/s   of limit      error\n");
    for (const struct bench_row *row = found->rows; row < found->rows + found->row_count; row++) {
        const struct rate *rate = &row->rate;
        console_print(console, "%-9s %9.3f %10.1f %11.0f %10.1f %9.0f%% %10.1e\n", row->name,
                      1e9 * rate->seconds / row->sites, 1e-9 * rate->flops / rate->seconds,
                      rate->bytes / row->sites, 1e-9 * rate->bytes / rate->seconds,
                      100 * rate->bytes / rate->seconds / found->limit, row->error);
    }
    if (request->kind == BENCH_SOLVE)
        console_print(console,
                      "\n%d iterations and %lld hops in %.3f s; the set-up and the first solve took %.3f s\n"
                      "importing the sources and exporting the solutions takes %.4f s\n",
                      first->iterations, first->hops, first->rate.seconds, first->first_seconds,
                      first->copy_seconds);
}

static void print_json_row(struct console *console, const struct bench_row *row, double limit)
{
    const struct rate *rate = &row->rate;
    console_print(
        console,
        "\"ns_per_site\": %.6g, \"gflops\": %.6g, \"bytes_per_site\": %.6g, \"gbytes_per_second\": %.6g, "
        "\"fraction_of_limit\": %.6g, \"error\": %.3g",
        1e9 * rate->seconds / row->sites, 1e-9 * rate->flops / rate->seconds, rate->bytes / row->sites,
        1e-9 * rate->bytes / rate->seconds, rate->bytes / rate->seconds / limit, row->error);
}

static void print_json(struct console *console, const struct bench_request *request,
                       const struct findings *found)
{
    console_print(console,
                  "{\"format_version\": 1, \"benchmark\": \"%s\", \"target\": \"%s\", \"threads\": %d, "
                  "\"lattice\": [%d, %d, %d, %d], "
                  "\"grid\": [%d, %d, %d, %d], \"precision\": \"%s\", \"columns\": %d, \"memory_bytes\": "
                  "%zu, \"limit_gbytes_per_second\": %.6g, ",
                  request->kind == BENCH_SOLVE ? "solve" : "dslash", found->info.target, found->info.threads,
                  XYZT(request->context.lattice), XYZT(found->info.grid),
                  precision_name(bench_precision(&request->setting)), request->setting.columns,
                  found->info.host_bytes + found->info.gpu_bytes, 1e-9 * found->limit);
    print_json_row(console, found->rows, found->limit);
    if (request->kind == BENCH_SOLVE) {
        const struct bench_row *row = found->rows;
        console_print(console,
                      ", \"iterations\": %d, \"hops\": %lld, \"seconds\": %.6g, \"first_seconds\": %.6g, "
                      "\"copy_seconds\": %.6g, \"halo_bytes\": %lld, \"global_sums\": %lld}\n",
                      row->iterations, row->hops, row->rate.seconds, row->first_seconds, row->copy_seconds,
                      (long long)row->traffic.halo_bytes, (long long)row->traffic.global_sums);
        return;
    }
    console_print(console, ", \"link_reals\": %d, \"%s\": {", request->setting.link_reals,
                  found->rows[1].name);
    print_json_row(console, &found->rows[1], found->limit);
    console_print(console, "}}\n");
}

static int benchmark(struct findings *found, qv_context *context, const struct bench_request *request)
{
    const struct bench_setting *setting = &request->setting;
    qv_gauge *gauge;
    qv_operator *op;
    if (!bench_operator(context, setting, &gauge, &op)) {
        if (request->kind == BENCH_SOLVE)
            bench_solve(found->rows, op, setting);
        else
            bench_dslash(found->rows, op, gauge, setting);
    }
    qv_operator_destroy(op);
    qv_gauge_destroy(gauge);
    qv_context_describe(context, &found->info);
    if (!context->core.status.code)
        found->limit = measure_memory_limit(context, setting->seconds / 2);
    return context->core.status.code;
}

void run_rates(struct program *program, const struct bench_request *request)
{
    qv_context *context;
    struct findings found = {.info = QV_CONTEXT_INFO_INIT, .row_count = request->kind == BENCH_SOLVE ? 1 : 2};
    int code = qv_context_create(program->comm.mpi, &request->context, &context);
    if (!code)
        code = benchmark(&found, context, request);
    if (code)
        status_fail(&program->status, code, "%s", qv_message(context));
    else if (request->format == AS_JSON)
        print_json(&program->console, request, &found);
    else
        print_table(&program->console, request, &found);
    qv_context_destroy(context);
}

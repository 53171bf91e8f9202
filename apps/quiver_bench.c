#include "apps/bench/benchmarks.h"
#include "apps/program.h"

#include <string.h>

static const char usage[] =
    "usage: quiver-bench dslash|solve [options]\n"
    "dslash times the hop and the even-odd clover operator, and solve an iteration of a whole solve. Times "
    "are per\n"
    "site of one parity and column. Each result is verified, and set against the memory limit that the run "
    "measures.\n"
    "  --lattice X Y Z T   default 16 16 16 32\n"
    "  --precision P       double, single (default) or half; also fp64, fp32, 64, 32, 16\n"
    "  --columns N         1 (default) to 24\n"
    "  --links R           dslash: reals per link, 12 (default) or 18\n"
    "  --solver NAME       solve: bicgstab (default) or cg\n"
    "  --gauge FILE        links from a file of that lattice, in place of random ones\n"
    "  --kappa K, --csw C  default 0.125 and 1\n"
    "  --seconds S         for each timing; default 2\n"
    "  --json              one JSON object in place of the table\n"
    "  -geom X Y Z T, --backend NAME   as for invert\n";

struct request {
    bool solving, json;
    qv_context_options context;
    struct bench_setting setting;
};

struct findings {
    qv_context_info info;
    double limit;
    struct bench_row rows[2];
    int row_count;
};

static const char *precision_of(const struct request *request)
{
    return precision_name(request->setting.precision - QV_DOUBLE);
}

static void print_table(struct console *console, const struct request *request, const struct findings *found)
{
    console_machine(console, &found->info);
    console_print(console, "fields:   %s precision, %d column%s\n", precision_of(request),
                  request->setting.columns, request->setting.columns > 1 ? "s" : "");
    console_print(console, "limit:    %.1f GB/s per rank\n\n", 1e-9 * found->limit);
    console_print(console, "per rank    ns/site    GFLOP/s  bytes/site       GB/s   of limit      error\n");
    for (const struct bench_row *row = found->rows; row < found->rows + found->row_count; row++) {
        const struct rate *rate = &row->rate;
        console_print(console, "%-9s %9.3f %10.1f %11.0f %10.1f %9.0f%% %10.1e\n", row->name,
                      1e9 * rate->seconds / row->sites, 1e-9 * rate->flops / rate->seconds,
                      rate->bytes / row->sites, 1e-9 * rate->bytes / rate->seconds,
                      100 * rate->bytes / rate->seconds / found->limit, row->error);
    }
    if (request->solving)
        console_print(console, "\n%d iterations in %.3f s\n", found->rows->iterations,
                      found->rows->rate.seconds);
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

static void print_json(struct console *console, const struct request *request, const struct findings *found)
{
    console_print(console,
                  "{\"format_version\": 1, \"benchmark\": \"%s\", \"target\": \"%s\", \"threads\": %d, "
                  "\"lattice\": [%d, %d, %d, %d], "
                  "\"grid\": [%d, %d, %d, %d], \"precision\": \"%s\", \"columns\": %d, \"memory_bytes\": "
                  "%zu, \"limit_gbytes_per_second\": %.6g, ",
                  request->solving ? "solve" : "dslash", found->info.target, found->info.threads,
                  XYZT(request->context.lattice), XYZT(found->info.grid), precision_of(request),
                  request->setting.columns, found->info.host_bytes + found->info.gpu_bytes,
                  1e-9 * found->limit);
    print_json_row(console, found->rows, found->limit);
    if (request->solving) {
        console_print(console, ", \"iterations\": %d, \"seconds\": %.6g}\n", found->rows->iterations,
                      found->rows->rate.seconds);
        return;
    }
    console_print(console, ", \"link_reals\": %d, \"clover\": {", request->setting.link_reals);
    print_json_row(console, &found->rows[1], found->limit);
    console_print(console, "}}\n");
}

static int benchmark(struct findings *found, qv_context *context, const struct request *request)
{
    const struct bench_setting *setting = &request->setting;
    qv_gauge *gauge = NULL;
    qv_operator *op = NULL;
    if (!qv_gauge_create(context, &gauge) && setting->gauge_path)
        qv_gauge_read(gauge, setting->gauge_path);
    else if (gauge)
        fill_random_links(gauge);
    if (!context->status.code && !qv_operator_create(gauge, &setting->action, &op)) {
        if (request->solving)
            bench_solve(found->rows, op, setting);
        else
            bench_dslash(found->rows, op, gauge, setting);
    }
    qv_operator_destroy(op);
    qv_gauge_destroy(gauge);
    qv_context_describe(context, &found->info);
    if (!context->status.code)
        found->limit = measure_memory_limit(context, setting->seconds / 2);
    return context->status.code;
}

/* The place of the next word among the first `count` of `names`, which may go on with synonyms in the same
 * order. */
static int take_choice(struct program *program, int count, const char *const *names)
{
    const char *flag = program->words[-1], *word = take_word(program);
    for (int i = 0; names[i]; i++)
        if (!strcmp(word, names[i]))
            return i % count;
    usage_error(program, "%s cannot be \"%s\"", flag, word);
    return 0;
}

static void take_option(struct program *program, struct request *request, double *kappa)
{
    static const char *const precisions[] = {"double", "single", "half", "fp64", "fp32",
                                             "fp16",   "64",     "32",   "16",   NULL};
    struct bench_setting *setting = &request->setting;
    if (take_flag(program, "--lattice"))
        take_ints(program, request->context.lattice, 4, 1, MAX_EXTENT);
    else if (take_flag(program, "-geom"))
        take_ints(program, request->context.grid, 4, 1, MAX_EXTENT);
    else if (take_flag(program, "--backend"))
        request->context.backend = take_word(program);
    else if (take_flag(program, "--precision"))
        setting->precision = QV_DOUBLE + take_choice(program, PRECISIONS, precisions);
    else if (take_flag(program, "--columns"))
        take_ints(program, &setting->columns, 1, 1, MAX_COLUMNS);
    else if (!request->solving && take_flag(program, "--links"))
        setting->link_reals = 12 + 6 * take_choice(program, 2, (const char *[]){"12", "18", NULL});
    else if (request->solving && take_flag(program, "--solver"))
        setting->method = QV_CG + take_choice(program, 2, (const char *[]){"cg", "bicgstab", NULL});
    else if (take_flag(program, "--gauge"))
        setting->gauge_path = take_word(program);
    else if (take_flag(program, "--kappa"))
        take_real(program, kappa);
    else if (take_flag(program, "--csw"))
        take_real(program, &setting->action.csw);
    else if (take_flag(program, "--seconds"))
        take_real(program, &setting->seconds);
    else if (take_flag(program, "--json"))
        request->json = true;
    else
        usage_error(program, "unknown option %s", take_word(program));
}

static void run(struct program *program)
{
    struct request request = {.solving = take_flag(program, "solve"),
                              .context = {sizeof request.context,
                                          {16, 16, 16, 32},
                                          .log = console_log,
                                          .log_user = &program->console},
                              .setting = {QV_SINGLE, 1, 12, 2, QV_BICGSTAB, .action = QV_ACTION_INIT}};
    double kappa = 0.125;
    request.setting.action.csw = 1;
    if (!request.solving && !take_flag(program, "dslash"))
        usage_error(program, "the first word must be dslash or solve");
    while (has_words(program))
        take_option(program, &request, &kappa);
    if (!(kappa > 0 && request.setting.seconds > 0 && request.setting.seconds <= 3600))
        usage_error(program, "--kappa must be positive, and --seconds above 0 and at most 3600");
    request.setting.action.mass = 0.5 / kappa - 4;
    if (comm_agree(&program->comm))
        return;

    qv_context *context;
    struct findings found = {QV_CONTEXT_INFO_INIT, .row_count = request.solving ? 1 : 2};
    int code = qv_context_create(program->comm.mpi, &request.context, &context);
    code = code ? code : benchmark(&found, context, &request);
    if (code)
        status_fail(&program->status, code, "%s", qv_message(context));
    else
        (request.json ? print_json : print_table)(&program->console, &request, &found);
    qv_context_destroy(context);
}

int main(int argc, char **argv)
{
    return program_main(argc, argv, "quiver-bench", usage, run);
}

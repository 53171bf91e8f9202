#include "apps/bench/rates.h"
#include "apps/bench/scaling.h"

static const char usage[] =
    "usage: quiver-bench dslash|solve|scaling [options]\n"
    "dslash times the hop and the even-odd clover operator, and solve an iteration of a whole solve, per\n"
    "site of one parity and column, against the memory limit that the run measures. scaling times solves\n"
    "on 1, 2, 4, ... and all of its ranks. Each result is verified.\n"
    "  --lattice X Y Z T   default 16 16 16 32; scaling: the whole lattice of strong scaling\n"
    "  --local X Y Z T  scaling: a rank's part in weak scaling; default 16 16 16 32\n"
    "  --from-ranks N   scaling: the fewest ranks; default 1\n"
    "  --precision P    double, single or half; also fp64, fp32, 64, 32, 16; default single (scaling: half)\n"
    "  --columns N      1 to 24; default 1 (scaling: 12)\n"
    "  --links R        dslash: reals per link, 12 (default) or 18\n"
    "  --solver NAME    solve, scaling: bicgstab (default), cg, schwarz, multigrid or auto\n"
    "  --shifts N       solve: multi-shift CG for N shifts from 1e-4 to 10, in place of columns\n"
    "  --once           solve: time the first solve only, which also touches the memory\n"
    "  --point          solve: point sources in place of noise\n"
    "  --gauge FILE     dslash, solve: links from a file of that lattice, in place of random ones\n"
    "  --kappa K, --csw C  default 0.125 and 1\n"
    "  --seconds S      for each timing; default 2\n"
    "  --json, --csv    one JSON object or, for scaling, CSV in place of the table\n" CONTEXT_USAGE;

static void take_option(struct program *program, struct bench_request *request, double *kappa)
{
    static const struct flag_choice precisions[] = {{"double", QV_DOUBLE}, {"fp64", QV_DOUBLE},
                                                    {"64", QV_DOUBLE},     {"single", QV_SINGLE},
                                                    {"fp32", QV_SINGLE},   {"32", QV_SINGLE},
                                                    {"half", QV_HALF},     {"fp16", QV_HALF},
                                                    {"16", QV_HALF},       {0}};
    static const struct flag_choice link_reals[] = {{"12", 12}, {"18", 18}, {0}};
    static const struct flag_choice methods[] = {{"auto", QV_METHOD_AUTO},    {"cg", QV_CG},
                                                 {"bicgstab", QV_BICGSTAB},   {"schwarz", QV_SCHWARZ},
                                                 {"multigrid", QV_MULTIGRID}, {0}};
    struct bench_setting *setting = &request->setting;
    const bool scaling = request->kind == BENCH_SCALING;
    if (take_context_flag(program, &request->context))
        return;
    if (take_flag(program, "--lattice"))
        take_ints(program, request->context.lattice, 4, 1, MAX_EXTENT);
    else if (scaling && take_flag(program, "--local"))
        take_ints(program, request->local, 4, 1, MAX_EXTENT);
    else if (scaling && take_flag(program, "--from-ranks"))
        take_ints(program, &request->from_ranks, 1, 1, program->comm.size);
    else if (take_flag(program, "--precision"))
        setting->precision = take_choice(program, precisions);
    else if (take_flag(program, "--columns"))
        take_ints(program, &setting->columns, 1, 1, MAX_COLUMNS);
    else if (request->kind == BENCH_SOLVE && take_flag(program, "--shifts"))
        take_ints(program, &request->shifts, 1, 1, MAX_COLUMNS);
    else if (request->kind == BENCH_DSLASH && take_flag(program, "--links"))
        setting->link_reals = take_choice(program, link_reals);
    else if (request->kind != BENCH_DSLASH && take_flag(program, "--solver"))
        setting->method = take_choice(program, methods);
    else if (!scaling && take_flag(program, "--gauge"))
        setting->gauge_path = take_word(program);
    else if (request->kind == BENCH_SOLVE && take_flag(program, "--point"))
        setting->point_source = true;
    else if (request->kind == BENCH_SOLVE && take_flag(program, "--once"))
        setting->once = true;
    else if (take_flag(program, "--kappa"))
        take_real(program, kappa);
    else if (take_flag(program, "--csw"))
        take_real(program, &setting->action.csw);
    else if (take_flag(program, "--seconds"))
        take_real(program, &setting->seconds);
    else if (take_flag(program, "--json"))
        request->format = AS_JSON;
    else if (scaling && take_flag(program, "--csv"))
        request->format = AS_CSV;
    else
        usage_error(program, "unknown option %s", take_word(program));
}

/* The benchmark that the first word names, with its defaults. */
static struct bench_request take_benchmark(struct program *program)
{
    struct bench_request request = {.kind = BENCH_DSLASH,
                                    .context = {.size = sizeof request.context,
                                                .lattice = {16, 16, 16, 32},
                                                .log = console_warn,
                                                .log_user = &program->console},
                                    .setting = {.precision = QV_SINGLE,
                                                .columns = 1,
                                                .link_reals = 12,
                                                .seconds = 2,
                                                .method = QV_BICGSTAB,
                                                .action = QV_ACTION_INIT},
                                    .local = {16, 16, 16, 32},
                                    .from_ranks = 1};
    request.setting.action.csw = 1;
    if (take_flag(program, "solve")) {
        request.kind = BENCH_SOLVE;
    } else if (take_flag(program, "scaling")) {
        request.kind = BENCH_SCALING;
        request.setting.precision = QV_HALF;
        request.setting.columns = SPINOR;
    } else if (!take_flag(program, "dslash")) {
        usage_error(program, "the first word must be dslash, solve or scaling");
    }
    return request;
}

static void run(struct program *program)
{
    struct bench_request request = take_benchmark(program);
    double kappa = 0.125;
    while (has_words(program))
        take_option(program, &request, &kappa);
    if (!(kappa > 0 && request.setting.seconds > 0 && request.setting.seconds <= 3600))
        usage_error(program, "--kappa must be positive, and --seconds above 0 and at most 3600");
    if (request.kind == BENCH_SCALING && request.context.grid[0])
        usage_error(program, "scaling chooses a grid for each number of ranks, and takes no -geom");
    if (request.shifts) {
        request.setting.shifted = true;
        request.setting.columns = request.shifts;
        request.setting.method = QV_CG;
    }
    request.setting.action.mass = 0.5 / kappa - 4;
    if (comm_agree(&program->comm))
        return;
    if (request.kind == BENCH_SCALING)
        run_scaling(program, &request);
    else
        run_rates(program, &request);
}

int main(int argc, char **argv)
{
    return program_main(
        argc, argv,
        &(struct program_kind){.name = "quiver-bench", .usage = usage, .run = run, .takes_backend = true});
}

#include "apps/bench/rates.h"
#include "apps/bench/scaling.h"
#include "dslash/mobius/action.h"

#include <math.h>

static const char usage[] =
    "usage: quiver-bench dslash|solve|scaling [options]\n"
    "dslash times the hop and the even-odd operator, and solve an iteration of a whole solve, per site\n"
    "of one parity and column, against the memory limit that the run measures. scaling times solves\n"
    "on 1, 2, 4, ... and all of its ranks. Each result is verified.\n"
    "  --lattice X Y Z T   default 16 16 16 32; scaling: the whole lattice of strong scaling\n"
    "  --local X Y Z T  scaling: a rank's part in weak scaling; default 16 16 16 32\n"
    "  --from-ranks N   scaling: the fewest ranks; default 1\n"
    "  --action A       dslash, solve: clover (default), hisq, or mobius with M5 1.8, b 1.5 and c 0.5\n"
    "  --ls N           mobius: default 12; times are for each slice of the fifth dimension\n"
    "  --exponential    clover: the exponential term\n"
    "  --precision P    double, single or half; also fp64, fp32, 64, 32, 16; default single (scaling: half)\n"
    "  --columns N      1 to 24; default 1 (scaling: 12)\n"
    "  --links R        dslash: reals per link, 12 (default) or 18; per long link of hisq, 14 or 18\n"
    "  --solver NAME    solve, scaling: bicgstab (default for clover), cg, schwarz, multigrid or auto\n"
    "  --shifts N       solve: multi-shift CG for N shifts from 1e-4 to 10, in place of columns\n"
    "  --once           solve: time the first solve only, which also touches the memory\n"
    "  --point          solve: point sources in place of noise\n"
    "  --gauge FILE     dslash, solve: links from a file of that lattice, in place of random ones\n"
    "  --kappa K, --csw C  default 0.125 and 1\n"
    "  --mass M         in place of --kappa; default 0.01 for hisq and 0.04 for mobius\n"
    "  --tolerance R    solve, scaling: default 1e-10\n"
    "  --seconds S      for each timing; default 2\n"
    "  --json, --csv    one JSON object or, for scaling, CSV in place of the table\n" CONTEXT_USAGE;

/* Options whose defaults depend on the action. NaN stands for one that was not given. */
struct given_options {
    double kappa, mass, csw;
    int method; /* -1 stands for none */
};

static void take_option(struct program *program, struct bench_request *request, struct given_options *given)
{
    static const struct flag_choice precisions[] = {{"double", QV_DOUBLE}, {"fp64", QV_DOUBLE},
                                                    {"64", QV_DOUBLE},     {"single", QV_SINGLE},
                                                    {"fp32", QV_SINGLE},   {"32", QV_SINGLE},
                                                    {"half", QV_HALF},     {"fp16", QV_HALF},
                                                    {"16", QV_HALF},       {0}};
    static const struct flag_choice link_reals[] = {{"12", 12}, {"14", 14}, {"18", 18}, {0}};
    static const struct flag_choice actions[] = {
        {"clover", BENCH_CLOVER}, {"hisq", BENCH_HISQ}, {"mobius", BENCH_MOBIUS}, {0}};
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
        given->method = take_choice(program, methods);
    else if (!scaling && take_flag(program, "--gauge"))
        setting->gauge_path = take_word(program);
    else if (request->kind == BENCH_SOLVE && take_flag(program, "--point"))
        setting->point_source = true;
    else if (request->kind == BENCH_SOLVE && take_flag(program, "--once"))
        setting->once = true;
    else if (take_flag(program, "--kappa"))
        take_real(program, &given->kappa);
    else if (take_flag(program, "--mass"))
        take_real(program, &given->mass);
    else if (!scaling && take_flag(program, "--action"))
        setting->quarks = take_choice(program, actions);
    else if (request->kind != BENCH_DSLASH && take_flag(program, "--tolerance"))
        take_real(program, &setting->tolerance);
    else if (!scaling && take_flag(program, "--ls"))
        take_ints(program, &setting->slices, 1, LEAST_SLICES, MAX_SLICES);
    else if (take_flag(program, "--exponential"))
        setting->action.exponential = true;
    else if (take_flag(program, "--csw"))
        take_real(program, &given->csw);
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
                                                .slices = 1,
                                                .tolerance = 1e-10,
                                                .seconds = 2,
                                                .action = QV_ACTION_INIT},
                                    .local = {16, 16, 16, 32},
                                    .from_ranks = 1};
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

static void complete_clover(struct program *program, struct bench_setting *setting,
                            const struct given_options *given)
{
    const double kappa = isnan(given->kappa) ? 0.125 : given->kappa;
    if (!(kappa > 0) || !(isnan(given->kappa) || isnan(given->mass)))
        usage_error(program, "give either a positive --kappa, or --mass");
    if (setting->link_reals == 14)
        usage_error(program, "clover's --links are 12 or 18");
    setting->action.mass = isnan(given->mass) ? 0.5 / kappa - 4 : given->mass;
    setting->method = given->method < 0 ? QV_BICGSTAB : (qv_method)given->method;
    setting->action.csw = isnan(given->csw) ? 1 : given->csw;
    if (!setting->link_reals)
        setting->link_reals = 12;
}

static void complete_hisq(struct program *program, struct bench_setting *setting,
                          const struct given_options *given)
{
    if (!isnan(given->kappa) || !isnan(given->csw))
        usage_error(program, "hisq takes --mass, and no --kappa or --csw");
    if (setting->link_reals == 12)
        usage_error(program, "hisq's --links are 14 or 18");
    setting->method = given->method < 0 ? QV_CG : (qv_method)given->method;
    setting->action.mass = isnan(given->mass) ? 0.01 : given->mass;
    if (!setting->link_reals)
        setting->link_reals = setting->precision == QV_DOUBLE ? 18 : 14;
}

static void complete_mobius(struct program *program, struct bench_setting *setting,
                            const struct given_options *given)
{
    if (!isnan(given->kappa) || !isnan(given->csw))
        usage_error(program, "mobius takes --mass, and no --kappa or --csw");
    if (setting->link_reals == 14)
        usage_error(program, "mobius's --links are 12 or 18");
    setting->method = given->method < 0 ? QV_CG : (qv_method)given->method;
    setting->action.mass = isnan(given->mass) ? 0.04 : given->mass;
    if (setting->slices == 1)
        setting->slices = 12;
    if (!setting->link_reals)
        setting->link_reals = 12;
}

static void run(struct program *program)
{
    struct bench_request request = take_benchmark(program);
    struct given_options given = {.kappa = NAN, .mass = NAN, .csw = NAN, .method = -1};
    while (has_words(program))
        take_option(program, &request, &given);
    if (request.setting.quarks != BENCH_MOBIUS && request.setting.slices > 1)
        usage_error(program, "--ls needs --action mobius");
    if (request.setting.quarks != BENCH_CLOVER && request.setting.action.exponential)
        usage_error(program, "--exponential needs --action clover");
    if (request.setting.quarks == BENCH_HISQ)
        complete_hisq(program, &request.setting, &given);
    else if (request.setting.quarks == BENCH_MOBIUS)
        complete_mobius(program, &request.setting, &given);
    else
        complete_clover(program, &request.setting, &given);
    if (!(request.setting.seconds > 0 && request.setting.seconds <= 3600))
        usage_error(program, "--seconds must be above 0 and at most 3600");
    if (request.kind == BENCH_SCALING && request.context.grid[0])
        usage_error(program, "scaling chooses a grid for each number of ranks, and takes no -geom");
    if (request.shifts) {
        request.setting.shifted = true;
        request.setting.columns = request.shifts;
        request.setting.method = QV_CG;
    }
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

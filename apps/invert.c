#include "apps/program.h"
#include "job/run.h"

#include <unistd.h>

static const char usage[] =
    "usage: invert [-i] JOB.xml [options]\n"
    "Solves for the propagators of a job, in the short dialect or in Chroma's, alone or under mpirun.\n"
    "  -o REPORT.xml    write the report there (default: XMLDAT for a Chroma job, else none)\n" CONTEXT_USAGE
    "  --memory MIB     what a rank may use, on its GPU if it has one (default: its share of what is free)\n"
    "  --dry-run        check the job, show the target, grid and memory, and stop\n"
    "  --ranks N        with --dry-run: plan for so many ranks, without starting them\n"
    "  --per-node M     with --ranks: of which a node has so many (default: all)\n"
    "  --overwrite      let a short job replace existing outputs\n"
    "  --time-limit T   save the work and stop in time: seconds, or [[DAYS-]HOURS:]MINUTES:SECONDS\n"
    "  --resume         go on from what an earlier run has finished or saved, if anything\n"
    "  --verify         check the job's stored results, by their residuals, in place of solving\n"
    "  -cwd FOLDER      holds the job and the report, unless their names begin with . or /\n"
    "  --version, --help\n"
    "Chroma's other flags, and those of the layers under it, are taken and have no effect.\n"
    "Exit status: 0 done, 1 the machine failed, 2 bad usage or input, 3 a solve did not converge,\n"
    "4 stopped by a signal or the time limit, with the work saved.\n";

static double take_duration(struct program *program)
{
    const char *word = take_word(program);
    const double seconds = parse_duration(word);
    if (!seconds)
        usage_error(program,
                    "--time-limit needs positive seconds or [[DAYS-]HOURS:]MINUTES:SECONDS, not \"%s\"",
                    word);
    return seconds;
}

/* Takes a flag of a Chroma launch line that means nothing here, with its values. */
static bool take_foreign_flag(struct program *program)
{
    static const char *const with_four_numbers[] = {"-iogeom", "-qmpgeom"};
    static const char *const with_one_word[] = {
        "-l",   "--chroma-l", "-pool-max-alloc", "-pool-max-alignment", "-by", "-bz", "-c", "-sy", "-sz",
        "-pxy", "-pxyz",      "-minct"};
    for (int n = 0; n < COUNT_OF(with_four_numbers); n++) {
        if (take_flag(program, with_four_numbers[n])) {
            take_ints(program, (int[4]){0}, 4, INT_MIN, INT_MAX);
            return true;
        }
    }
    for (int n = 0; n < COUNT_OF(with_one_word); n++) {
        if (take_flag(program, with_one_word[n])) {
            take_word(program);
            return true;
        }
    }
    return false;
}

/* Where -cwd puts the file `name`. The result may be in `path`. */
static const char *within(struct program *program, char path[PATH_MAX], const char *folder, const char *name)
{
    if (!folder || !name || *name == '.' || *name == '/')
        return name;
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
        usage_error(program, "the folder of -cwd has too long a name");
    return path;
}

/* The flag before it is optional. */
static void take_job_path(struct program *program, struct run_options *options)
{
    if (!take_flag(program, "-i"))
        take_flag(program, "--chroma-i");
    take_operand(program, &options->job_path);
}

/* Returns the folder of -cwd, or NULL. */
static const char *take_options(struct program *program, struct run_options *options)
{
    qv_context_options *context = &options->context;
    const char *folder = NULL;
    int memory_mib = 0;
    while (has_words(program)) {
        if (take_context_flag(program, context) || take_foreign_flag(program))
            continue;
        if (take_flag(program, "-o") || take_flag(program, "--chroma-o"))
            options->report_path = take_word(program);
        else if (take_flag(program, "-cwd") || take_flag(program, "--chroma-cwd"))
            folder = take_word(program);
        else if (take_flag(program, "--memory"))
            take_ints(program, &memory_mib, 1, 1, INT_MAX);
        else if (take_flag(program, "--dry-run"))
            context->dry_run = true;
        else if (take_flag(program, "--ranks"))
            take_ints(program, &context->planned_ranks, 1, 1, 1 << 24);
        else if (take_flag(program, "--per-node"))
            take_ints(program, &context->planned_per_node, 1, 1, 1 << 24);
        else if (take_flag(program, "--overwrite"))
            options->overwrite = true;
        else if (take_flag(program, "--time-limit"))
            options->stop.seconds = take_duration(program);
        else if (take_flag(program, "--resume"))
            options->resume = true;
        else if (take_flag(program, "--verify"))
            options->verify = true;
        else
            take_job_path(program, options);
    }
    context->memory_limit = (size_t)memory_mib << 20;
    return folder;
}

static void check_combinations(struct program *program, const struct run_options *options)
{
    const qv_context_options *context = &options->context;
    if ((context->planned_ranks && !context->dry_run) ||
        (context->planned_per_node && !context->planned_ranks))
        usage_error(program, "--ranks needs --dry-run, and --per-node needs --ranks");
    if (options->verify && (options->resume || options->overwrite))
        usage_error(program, "--verify writes no results, so it takes neither --resume nor --overwrite");
}

static void run(struct program *program)
{
    struct run_options options = {.context = QV_CONTEXT_OPTIONS_INIT,
                                  .stop = {.began = program->timers.began}};
    const char *folder = take_options(program, &options);

    /* DATA and XMLDAT are Chroma's names for a job and a report that were not named. */
    char job_path[PATH_MAX], report_path[PATH_MAX], chroma_report_path[PATH_MAX];
    const bool has_job = options.job_path;
    options.job_path = within(program, job_path, folder, has_job ? options.job_path : "DATA");
    options.report_path = within(program, report_path, folder, options.report_path);
    options.chroma_report_path = within(program, chroma_report_path, folder, "XMLDAT");
    if (!has_job && program->comm.rank == 0 && access(options.job_path, F_OK))
        usage_error(program, "no job file was given");

    check_combinations(program, &options);
    if (!comm_agree(&program->comm))
        run_job(&options, &program->comm, &program->console, &program->timers);
}

int main(int argc, char **argv)
{
    stop_catch_signals();
    return program_main(
        argc, argv,
        &(struct program_kind){.name = "invert", .usage = usage, .run = run, .takes_backend = true});
}

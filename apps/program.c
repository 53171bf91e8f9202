#include "apps/program.h"

#include "comms/start.h"
#include "io/lime/framing.h"
#include "lib/base/text.h"

#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool mentions(char **words, const char *flag)
{
    while (*words && strcmp(*words, flag) != 0)
        words++;
    return *words != NULL;
}

/* This looks ahead, since the words are taken only once MPI runs. */
static bool will_use_a_gpu(char **words)
{
    const char *backend = "auto";
    for (char **word = words; *word; word++)
        if (!strcmp(*word, "--backend") && word[1])
            backend = word[1];
    const bool only_plans = mentions(words, "--ranks");
    return !only_plans && (!strcmp(backend, "auto") || !strcmp(backend, "cuda"));
}

int program_main(int argc, char **argv, const struct program_kind *kind)
{
    const char *name = kind->name;
    struct program program = {.name = name, .timers = timers_start()};
    signal(SIGXFSZ, SIG_IGN); /* a write over the limit fails instead */
    const int early_gpu = kind->takes_backend && will_use_a_gpu(argv + 1) ? gpu_select_early() : -1;
    start_mpi(&argc, &argv, MPI_THREAD_FUNNELED);
    comm_open(&program.comm, MPI_COMM_WORLD, &program.status);
    gpu_confirm(early_gpu, &program.comm);
    program.words = argv + 1;
    program.console = console_open(program.comm.rank);
    program.status.log = program.comm.rank ? NULL : console_log;
    program.status.log_user = &program.console;

    if (mentions(program.words, "--help") || mentions(program.words, "-h"))
        console_print(&program.console, "%s", kind->usage);
    else if (mentions(program.words, "--version"))
        console_print(&program.console, "%s (Quiver) %s\nLIME framing: %s\n", name, qv_version(),
                      framing_name);
    else
        kind->run(&program);
    console_check(&program.console, &program.status);
    if (comm_agree(&program.comm))
        console_error(&program.console, name, &program.status);
    comm_close(&program.comm);
    MPI_Finalize();
    return program.status.code;
}

void usage_error(struct program *program, const char *format, ...)
{
    char cause[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    status_fail(&program->status, BAD_INPUT, "%s; see %s --help", cause, program->name);
}

bool has_words(const struct program *program)
{
    return *program->words && !program->status.code;
}

bool take_flag(struct program *program, const char *flag)
{
    const bool found = *program->words && !strcmp(*program->words, flag);
    if (found)
        program->words++;
    return found;
}

const char *take_word(struct program *program)
{
    if (*program->words)
        return *program->words++;
    usage_error(program, "%s lacks its value", program->words[-1]);
    return "";
}

void take_ints(struct program *program, int *values, int count, int least, int most)
{
    const char *flag = program->words[-1];
    for (int i = 0; i < count && !program->status.code; i++) {
        const char *word = *program->words ? take_word(program) : "";
        if (!parse_ints(word, &values[i], 1) || values[i] < least || values[i] > most)
            usage_error(program, "%s needs %d integer%s from %d to %d, not \"%s\"", flag, count,
                        count > 1 ? "s" : "", least, most, word);
    }
}

void take_real(struct program *program, double *value)
{
    const char *flag = program->words[-1], *word = take_word(program);
    if (!parse_reals(word, value, 1))
        usage_error(program, "%s needs a finite number, not \"%s\"", flag, word);
}

int take_choice(struct program *program, const struct flag_choice *choices)
{
    const char *flag = program->words[-1], *word = take_word(program);
    for (const struct flag_choice *choice = choices; choice->name; choice++)
        if (!strcasecmp(word, choice->name))
            return choice->value;
    usage_error(program, "%s cannot be \"%s\"", flag, word);
    return choices[0].value;
}

bool take_context_flag(struct program *program, qv_context_options *options)
{
    static const struct flag_choice transports[] = {{"auto", QV_TRANSPORT_AUTO},
                                                    {"staged", QV_TRANSPORT_STAGED},
                                                    {"direct", QV_TRANSPORT_DIRECT},
                                                    {"nccl", QV_TRANSPORT_NCCL},
                                                    {0}};
    static const struct flag_choice overlaps[] = {
        {"auto", QV_OVERLAP_AUTO}, {"on", QV_OVERLAP_ON}, {"off", QV_OVERLAP_OFF}, {0}};
    static const struct flag_choice placements[] = {{"auto", QV_PLACEMENT_AUTO},
                                                    {"in-order", QV_PLACEMENT_IN_ORDER},
                                                    {"latency", QV_PLACEMENT_LATENCY},
                                                    {0}};
    if (take_flag(program, "-geom"))
        take_ints(program, options->grid, 4, 1, MAX_EXTENT);
    else if (take_flag(program, "--backend"))
        options->backend = take_word(program);
    else if (take_flag(program, "--transport"))
        options->transport = take_choice(program, transports);
    else if (take_flag(program, "--no-graphs"))
        options->no_graphs = true;
    else if (take_flag(program, "--overlap"))
        options->overlap = take_choice(program, overlaps);
    else if (take_flag(program, "--placement"))
        options->placement = take_choice(program, placements);
    else
        return false;
    return true;
}

void take_operand(struct program *program, const char **value)
{
    const char *word = take_word(program);
    if (word[0] == '-')
        usage_error(program, "unknown option %s", word);
    else if (*value)
        usage_error(program, "\"%s\" is one word too many", word);
    else
        *value = word;
}

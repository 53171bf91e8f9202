/* What the programs share: MPI's start and end, the one error message, and the words of a command line. */
#ifndef APPS_PROGRAM_H
#define APPS_PROGRAM_H

#include "job/report/console.h"

struct program {
    const char *name;
    char **words; /* those not yet taken, ending in NULL */
    struct status status;
    struct comm comm;
    struct console console;
    struct timers timers;
};

struct program_kind {
    const char *name, *usage;
    void (*run)(struct program *);
    bool takes_backend; /* and so may use a GPU */
};

/* A word that a flag takes, and what it stands for. */
struct flag_choice {
    const char *name;
    int value;
};

/* Answers --help and --version, or else calls `run` on every rank. Returns the exit status. */
int program_main(int argc, char **argv, const struct program_kind *kind);

/* Takes the next word if it is `flag`. */
bool take_flag(struct program *program, const char *flag);

/* Each takes the values of the flag just taken; a bad one is a failure that names the flag. */
const char *take_word(struct program *program);
void take_ints(struct program *program, int *values, int count, int least, int most);
void take_real(struct program *program, double *value);

/* The value of the choice that the next word names, in any case. The list ends with a NULL name. After a
 * failure, the first one's. */
int take_choice(struct program *program, const struct flag_choice *choices);

/* Takes the next flag, with its values, if it is one of CONTEXT_USAGE. */
bool take_context_flag(struct program *program, qv_context_options *options);

#define CONTEXT_USAGE                                                                                   \
    "  -geom X Y Z T    ranks along each direction (default: the least halo between nodes)\n"           \
    "  --backend NAME   auto, cpu or cuda; or one CPU target: scalar, neon, avx2, avx512\n"             \
    "  --transport T    of a GPU's halos: auto, nccl, staged (through the host) or direct (CUDA-aware " \
    "MPI)\n"                                                                                            \
    "  --no-graphs      never replay a GPU's iterations as CUDA graphs\n"                               \
    "  --overlap O      of halos with the interior: auto (the faster), on or off\n"                     \
    "  --placement P    of ranks: auto (by node, and Slurm's switches), latency (measures them), in-order\n"

/* Takes a word that is no flag into `*value`, if that is still NULL; anything else is a failure. */
void take_operand(struct program *program, const char **value);

/* Whether words are left, and all so far were good. */
bool has_words(const struct program *program);

/* BAD_INPUT, with a pointer to --help. */
void usage_error(struct program *program, const char *format, ...) PRINTF_LIKE(2);

#endif

#include "context.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct machine machine;

void quiver_say(const char *format, ...)
{
    if (mynode() != 0)
        return;
    va_list arguments;
    va_start(arguments, format);
    fputs("QUIVER: ", stdout);
    vprintf(format, arguments);
    putchar('\n');
    fflush(stdout);
    va_end(arguments);
}

void quiver_fail(const char *message)
{
    quiver_say("error: %s", message);
    terminate(1);
    abort();
}

void quiver_check(qv_status status)
{
    if (status)
        quiver_fail(qv_message(machine.context));
}

void *quiver_allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    quiver_check(qv_context_agree(machine.context, "allocating", memory ? NULL : "out of host memory"));
    if (!memory)
        abort();
    return memory;
}

void quiver_sum(double *values, int count)
{
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, machine.comm);
}

qv_layout quiver_milc_layout(void)
{
    qv_layout layout = QV_LAYOUT_INIT;
    layout.order = QV_EVEN_ODD;
    layout.precision = sizeof(Real) == sizeof(float) ? QV_SINGLE : QV_DOUBLE;
    return layout;
}

/* A linker cannot see that MILC has another precision, but the length of what it clears shows that. */
static void check_precision(void)
{
    union {
        su3_vector vector;
        unsigned char bytes[VECTOR_REALS * sizeof(double)];
    } probe;
    memset(&probe, 1, sizeof probe);
    clearvec(&probe.vector);
    const bool is_double = probe.bytes[sizeof probe.bytes - 1] == 0;
    if (is_double != (sizeof(Real) == sizeof(double)))
        quiver_fail(is_double ? "this MILC has double precision: link it with quiver-milc.o"
                              : "this MILC has single precision: link it with quiver-milc-single.o");
}

static void end_mpi(void)
{
    MPI_Finalize();
}

static MPI_Comm milcs_ranks(void)
{
    if (mycomm())
        return *(MPI_Comm *)mycomm();
    if (numnodes() > 1)
        quiver_fail("this MILC does not give out its MPI communicator");
    int running;
    MPI_Initialized(&running);
    if (!running) {
        /* Quiver starts MPI such that runs can share a node. Without options, that is all that this does. */
        qv_context *unused;
        qv_context_create_fortran(NULL, NULL, &unused);
        qv_context_destroy(unused);
        atexit(end_mpi);
    }
    return MPI_COMM_SELF;
}

/* Whether MILC keeps each site of this rank's box where QV_EVEN_ODD does. */
static bool has_even_odd_layout(const qv_context_info *info)
{
    for (size_t site = 0; site < machine.sites; site++) {
        int x[4];
        size_t rest = site;
        for (int mu = 0; mu < 4; mu++) {
            x[mu] = info->origin[mu] + (int)(rest % info->local[mu]);
            rest /= info->local[mu];
        }
        const bool is_odd = (x[0] + x[1] + x[2] + x[3]) % 2;
        const size_t index = site / 2 + (is_odd ? machine.sites / 2 : 0);
        if (node_number(x[0], x[1], x[2], x[3]) != mynode() ||
            (size_t)node_index(x[0], x[1], x[2], x[3]) != index)
            return false;
    }
    return true;
}

static void print_line(void *user, int level, const char *line)
{
    (void)user;
    quiver_say("%s%s", level == QV_LOG_WARNING ? "warning: " : "", line);
}

static void open_context(void)
{
    const int lattice[4] = {nx, ny, nz, nt};
    qv_context_options options = QV_CONTEXT_OPTIONS_INIT;
    memcpy(options.lattice, lattice, sizeof lattice);
    memcpy(options.grid, get_logical_dimensions(), sizeof options.grid);
    options.coordinates = get_logical_coordinate();
    options.backend = getenv("QUIVER_BACKEND");
    options.log = print_line;
    machine.comm = milcs_ranks();
    quiver_check(qv_context_create(machine.comm, &options, &machine.context));

    qv_context_info info = QV_CONTEXT_INFO_INIT;
    qv_context_describe(machine.context, &info);
    machine.threads = info.threads;
    machine.sites = (size_t)info.local[0] * info.local[1] * info.local[2] * info.local[3];
    machine.volume = (double)nx * ny * nz * nt;
    const char *fault = "MILC orders its sites in another way: build it with LAYOUT=layout_hyper_prime.o";
    quiver_check(
        qv_context_agree(machine.context, "checking the layout", has_even_odd_layout(&info) ? NULL : fault));
    quiver_say("version %s on %s, %d threads per rank", qv_version(), info.device, info.threads);
}

static void read_choice_at_miss(void)
{
    const char *given = getenv("QUIVER_ON_MISS"), *choice = given && *given ? given : "stop";
    machine.goes_on_at_miss = strcmp(choice, "warn") == 0;
    const bool is_known = machine.goes_on_at_miss || strcmp(choice, "stop") == 0;
    quiver_check(qv_context_agree(machine.context,
                                  machine.goes_on_at_miss ? "QUIVER_ON_MISS=warn" : "QUIVER_ON_MISS=stop",
                                  is_known ? NULL : "QUIVER_ON_MISS must be stop or warn"));
}

const struct machine *quiver_machine(void)
{
    if (!machine.context) {
        check_precision();
        open_context();
        read_choice_at_miss();
    }
    return &machine;
}

#include "job/report/console.h"

#include "lib/device/record_sizes.h"
#include "physics/contractions/correlator.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };

/* A log gets a line for each such fall of the residual, and one for each such wait. */
#define LOGGED_FALL 1e-3
#define LOGGED_SECONDS 60.0
#define BAR_SECONDS 0.1

/* mpirun gives a rank a terminal for its standard output even when that goes to a file, but not
 * for errors. */
struct console console_open(int rank)
{
    return (struct console){.speaks = rank == 0,
                            .is_terminal = isatty(STDOUT_FILENO) && isatty(STDERR_FILENO)};
}

static void clear_bar(struct console *console)
{
    if (console->bar_is_shown)
        fputs("\r\033[K", stdout);
    fflush(stdout);
    console->bar_is_shown = false;
}

void console_print(struct console *console, const char *format, ...)
{
    if (!console->speaks)
        return;
    clear_bar(console);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    fflush(stdout);
}

void console_log(void *user, int level, const char *line)
{
    struct console *console = user;
    clear_bar(console);
    if (level == LOG_WARNING && console->speaks)
        fprintf(stderr, "warning: %s\n", line);
    else
        console_print(console, "note:     %s\n", line);
}

void console_warn(void *user, int level, const char *line)
{
    if (level == LOG_WARNING)
        console_log(user, level, line);
}

void console_begin_solve(struct console *console)
{
    console->shown_at = wall_seconds();
    console->shown_residual = 1;
}

void console_progress(struct console *console, int iterations, double residual)
{
    const double now = wall_seconds(), waited = now - console->shown_at;
    if (console->is_terminal && (waited > BAR_SECONDS || !console->bar_is_shown)) {
        const int done = (int)(BAR_WIDTH * fmin(1, fmax(0, log(residual) / log(console->tolerance))));
        console_print(console, "          [%.*s%*s] iteration %d, residual %.1e", done,
                      "##############################", BAR_WIDTH - done, "", iterations, residual);
        console->bar_is_shown = console->speaks;
    } else if (!console->is_terminal &&
               (waited > LOGGED_SECONDS || residual < LOGGED_FALL * console->shown_residual)) {
        console_print(console, "          iteration %d, residual %.1e\n", iterations, residual);
    } else {
        return;
    }
    console->shown_at = now;
    console->shown_residual = residual;
}

void console_machine(struct console *console, const qv_context_info *info)
{
    const int ranks = (int)box_volume(info->grid);
    console_print(console, "target:   %s, %d thread%s per rank\n", info->device, info->threads,
                  info->threads == 1 ? "" : "s");
    console_print(console, "ranks:    %d, as a grid of %d %d %d %d, with %d %d %d %d sites each\n", ranks,
                  XYZT(info->grid), XYZT(info->local));
    if (info->off_block_sites) {
        enum {
            BYTES_PER_SITE = SPINOR * HALF_SPINOR * 2 * sizeof(float) / 2
        }; /* half of the sites have a parity */
        console_print(
            console, "nodes:    %d, with blocks of %d %d %d %d ranks; %.0f%% of the halos leave a block\n",
            info->nodes, XYZT(info->block), 100 * (double)info->off_block_sites / (double)info->halo_sites);
        console_print(console,
                      "off-node: %lld bytes from each block in a hop of twelve columns in single precision\n",
                      BYTES_PER_SITE * info->off_block_sites);
    }
    if (info->ranks_on_gpu > 1)
        console_print(console, "sharing:  %d ranks on this GPU, with %.1f MiB for each\n", info->ranks_on_gpu,
                      info->gpu_room / (1 << 20));
}

void console_memory(struct console *console, const char *before, const qv_context_info *info,
                    const char *after)
{
    console_print(console, "%s%.1f MiB", before, (double)info->host_bytes / (1 << 20));
    if (info->gpu_bytes)
        console_print(console, " on the host and %.1f MiB on its GPU", (double)info->gpu_bytes / (1 << 20));
    console_print(console, "%s\n", after);
}

void console_solve(struct console *console, const struct solve_summary *summary)
{
    int least = INT_MAX, most = 0, columns = 0;
    double residual = 0;
    for (const qv_result *result = summary->result; result < summary->result + SPINOR; result++) {
        if (result->verdict == QV_UNSOLVED)
            continue;
        columns++;
        least = result->iterations < least ? result->iterations : least;
        most = result->iterations > most ? result->iterations : most;
        residual = fmax(residual, result->residual);
    }
    console_print(
        console, "solved:   %d column%s in %d to %d iterations, true residual %.2e, %.3f s, %.1f GFLOP/s\n",
        columns, columns == 1 ? "" : "s", least, most, residual, summary->seconds, gflops_of(summary));
    const struct activity *traffic = &summary->traffic;
    if (summary->is_on_gpu)
        console_print(console, "kernels:  %" PRId64 " launches and %" PRId64 " host waits\n",
                      traffic->launches, traffic->host_waits);
    if (!traffic->exchanges)
        return;
    console_print(console,
                  "halos:    %" PRId64 " exchanges, %" PRId64
                  " of them overlapped; a rank sent %.1f MiB%s, with %.3f s exposed%s\n",
                  traffic->exchanges, traffic->overlapped_exchanges, (double)traffic->halo_bytes / (1 << 20),
                  summary->transport == QV_TRANSPORT_STAGED ? " through its host"
                  : summary->transport == QV_TRANSPORT_NCCL ? " by NCCL"
                                                            : "",
                  traffic->halo_seconds, summary->transport == QV_TRANSPORT_NCCL ? " outside graphs" : "");
    console_print(console, "sums:     %" PRId64 " global sums in %.3f s\n", traffic->global_sums,
                  traffic->sum_seconds);
}

void console_device(struct console *console, const struct gpu_counts *counts)
{
    console_print(console,
                  "device:   %" PRId64 " launches, %" PRId64 " host waits, %" PRId64
                  " bytes copied to the GPU and %" PRId64 " back\n",
                  counts->launches, counts->host_waits, counts->bytes_to_device, counts->bytes_to_host);
}

void console_pion(struct console *console, const double *correlator, int slices, int source_slice,
                  bool periodic)
{
    console_print(console, "pion:        t       correlator   effective mass   (t counts from the source)\n");
    const int count = periodic ? slices : slices - source_slice;
    for (int t = 0; t < count; t++) {
        const int slice = (source_slice + t) % slices;
        double mass = NAN;
        if (periodic)
            mass = effective_mass(correlator, slices, source_slice, t);
        else if (slice + 1 < slices)
            mass = log(correlator[slice] / correlator[slice + 1]);
        if (isfinite(mass))
            console_print(console, "%14d   %.8e   %14.4f\n", t, correlator[slice], mass);
        else
            console_print(console, "%14d   %.8e\n", t, correlator[slice]);
    }
}

void console_timers(struct console *console, const struct timers *timers)
{
    console_print(console, "seconds:  ");
    for (enum phase phase = 0; phase < PHASES; phase++)
        console_print(console, "%s %.3f %s ", phase_name(phase), timers->seconds[phase],
                      phase + 1 < PHASES ? "+" : "=");
    console_print(console, "%.3f\n", timers->switched - timers->began);
}

void console_check(struct console *console, struct status *status)
{
    clear_bar(console);
    if (!console->speaks || !ferror(stdout) || (status->code && status->code != CANCELLED))
        return;
    if (console->is_dispensable) {
        status_log(status, LOG_WARNING, "the standard output could not be written in full");
        return;
    }
    status_clear(status);
    status_fail(status, MACHINE_FAILED, "cannot write the standard output, so the results are lost");
}

void console_error(struct console *console, const char *program, const struct status *status)
{
    clear_bar(console);
    if (console->speaks)
        fprintf(stderr, "%s: error: %s\n", program, status->message);
}

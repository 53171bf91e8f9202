/* What a job prints for people. Only rank 0's console speaks. */
#ifndef JOB_REPORT_CONSOLE_H
#define JOB_REPORT_CONSOLE_H

#include "job/report/report.h"

struct console {
    bool speaks;
    bool is_dispensable; /* the results are in files */
    bool is_terminal, bar_is_shown;
    double tolerance;                /* of the solve under way */
    double shown_at, shown_residual; /* its last sign of progress */
};

struct console console_open(int rank);

void console_print(struct console *console, const char *format, ...) PRINTF_LIKE(2);

/* For struct status and the options of quiver.h, with a console as `user`. Warnings go to standard error. */
void console_log(void *user, int level, const char *line);
void console_warn(void *user, int level, const char *line); /* drops all but warnings */

void console_begin_solve(struct console *console);
void console_progress(struct console *console, int iterations, double residual);
void console_machine(struct console *console, const qv_context_info *info);

/* A line with the bytes that a rank has held. */
void console_memory(struct console *console, const char *before, const qv_context_info *info,
                    const char *after);
void console_solve(struct console *console, const struct solve_summary *summary);
void console_device(struct console *console, const struct gpu_counts *counts);
void console_pion(struct console *console, const double *correlator, int slices, int source_slice,
                  bool periodic);
void console_timers(struct console *console, const struct timers *timers);

/* At the end: fails if what was printed is lost, unless that is dispensable. */
void console_check(struct console *console, struct status *status);

/* The one message of a failed run. */
void console_error(struct console *console, const char *program, const struct status *status);

#endif

/* When a job is to save its work and stop: on a signal, or ahead of a time limit. */
#ifndef JOB_STOP_H
#define JOB_STOP_H

#include "comms/comm.h"

struct stop {
    double began, seconds; /* by wall_seconds; 0 seconds is no limit */
    /* This run has done something that the next need not repeat. Until then the time limit does not stop it,
     * or a job whose set-up takes that long would be resumed for ever. */
    bool has_progress;
    double bytes_to_save, eigenspace_bytes; /* the first are those of solutions */
    double write_rate, read_rate;           /* bytes per second, or 0 */
    double looked_at, longest_wait;
};

/* Makes the signals that ask a job to end, such as SIGTERM and SIGINT, requests to stop. */
void stop_catch_signals(void);

/* On this rank. Call it wherever the job could stop, since it learns how far apart those places are. */
bool stop_is_due(struct stop *stop);

/* The seconds that saving the solutions will take, by the rates that were measured. */
double stop_saving_seconds(const struct stop *stop);

/* Collective. Fails with CANCELLED, and the cause; or with BAD_INPUT if the time limit has passed without
 * progress. */
int stop_now(const struct stop *stop, struct comm *comm);

/* Seconds, or Slurm's [[DAYS-]HOURS:]MINUTES:SECONDS. 0 if it is neither. */
double parse_duration(const char *text);

#endif

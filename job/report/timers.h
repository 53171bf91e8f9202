/* Where a job's time goes. Exactly one phase runs at any moment, so the phases add up to the wall time. */
#ifndef JOB_REPORT_TIMERS_H
#define JOB_REPORT_TIMERS_H

#include "lib/base/status.h"

enum phase {
    STARTING,
    LOADING,
    GENERATING,
    SETTING_UP,
    SOURCES,
    SOLVING,
    SMEARING,
    MEASURING,
    SAVING,
    PHASES
};

struct timers {
    enum phase running;
    double began, switched;
    double seconds[PHASES];
};

static inline const char *phase_name(enum phase phase)
{
    static const char *const names[PHASES] = {
        [STARTING] = "start",   [LOADING] = "read",      [GENERATING] = "generate",
        [SETTING_UP] = "setup", [SOURCES] = "source",    [SOLVING] = "solve",
        [SMEARING] = "smear",   [MEASURING] = "measure", [SAVING] = "write"};
    return names[phase];
}

static inline struct timers timers_start(void)
{
    const double now = wall_seconds();
    return (struct timers){.running = STARTING, .began = now, .switched = now};
}

/* Returns the seconds since the last switch. */
static inline double timers_switch(struct timers *timers, enum phase phase)
{
    const double now = wall_seconds(), lap = now - timers->switched;
    timers->seconds[timers->running] += lap;
    timers->running = phase;
    timers->switched = now;
    return lap;
}

#endif

/* A job from its file to its report. */
#ifndef JOB_RUN_H
#define JOB_RUN_H

#include "job/report/console.h"
#include "job/stop.h"

struct run_options {
    const char *job_path;
    const char *report_path; /* NULL: none, or for a Chroma job the next */
    const char *chroma_report_path;
    qv_context_options context; /* but for the lattice and the log */
    struct stop stop;
    bool overwrite, resume, verify;
};

/* Collective. Prints all but a failure, which is left in the communicator's status. */
int run_job(const struct run_options *options, struct comm *comm, struct console *console,
            struct timers *timers);

#endif

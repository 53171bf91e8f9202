/* The tasks that move objects between the workshop and files. Everything here is collective. */
#ifndef JOB_TASKS_TRANSFERS_H
#define JOB_TASKS_TRANSFERS_H

#include "job/tasks/tasks.h"

/* A job can wait long for its turn, so these look at the header again. The second leaves it, released. */
int load_links(struct workshop *w, const struct task *task, struct gauge_averages *averages);
int load_propagator(struct workshop *w, const struct propagator *propagator, const struct field_file *file,
                    struct field_header *header);

/* The source that a USQCD propagator file holds. */
int load_source(struct workshop *w, const struct propagator *source, const struct field_file *file);

void write_object(struct workshop *w, const struct task *task, xmlNode *entry);
void write_spectrum(struct workshop *w, const struct task *task, const struct spectrum *spectrum);

/* After a stop, or a failure other than the machine's, at the task `last`: saves the solutions that are still
 * needed. A failure to do so replaces the status of a stop. */
void save_solutions(struct workshop *w, const struct task *last);

#endif

/* Moves objects between the workshop and files. Everything here is collective. */
#ifndef JOB_WORKSHOP_TRANSFERS_H
#define JOB_WORKSHOP_TRANSFERS_H

#include "comms/host_gauge.h"
#include "job/workshop/workshop.h"

/* A job can wait long for its turn, so these look at the header again. The second leaves it, released. In a
 * dry run, the last two only take the memory. */
int load_links(struct workshop *w, const struct task *task, struct host_gauge *links,
               struct gauge_averages *averages);
int load_propagator(struct workshop *w, struct object *object, const struct field_file *file,
                    struct field_header *header);

/* The source that a USQCD propagator file holds. */
int load_source(struct workshop *w, struct object *object, const struct field_file *file);

/* The whole record of an object, for xmlFree, unless a failure stands. */
char *record_to_write(const struct workshop *w, const struct task *maker);

/* Writes the object of `maker`. `source` is NULL but for a USQCD file. A dry run only takes the memory. */
void write_field(struct workshop *w, const struct field_file *file, const struct task *maker,
                 const struct task *source);

/* After a stop, or a failure other than the machine's, at the task `last`: saves the solutions that are still
 * needed. A failure to do so replaces the status of a stop. */
void save_solutions(struct workshop *w, const struct task *last);

#endif

/* The task that makes a sequential source. Its operands have been through the sink's smearing, and are those
 * of make_sequential_source; the second is left out where it would repeat the first. */
#ifndef JOB_TASKS_THREE_POINT_MAKE_SEQUENTIAL_H
#define JOB_TASKS_THREE_POINT_MAKE_SEQUENTIAL_H

#include "job/task.h"
#include "physics/contractions/three_point/sequential_source.h"

extern const struct task_type make_sequential_type;

/* Its parameters. */
struct sequential_spec {
    struct hadron_sink sink; /* binding sets the frame, the sign, and the slice if there is a separation */
    int separation;          /* from the source; 0 if the slice is given */
    struct source smearing;  /* that of the operands, which the open line gets too */
    /* A displacement needs its adjoint on the open line, which is that of a source. Chroma repeats the
     * sink's.
     */
    enum quark_end end;

    /* For the record: */
    const char *type;
    const xmlNode *chroma_group; /* NULL, or the <SeqSource> of a job, which may hold spin matrices */
};

/* Chroma's <sink_mom> is a meson's momentum, but the opposite of a baryon's. This turns either into the
 * other.
 */
void convert_sink_momentum(int out[3], const int in[3], const struct hadron *hadron);

#endif

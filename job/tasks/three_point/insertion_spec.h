/* The parameters of the task that inserts currents. Its operands are the forward propagator, without a sink's
 * smearing, and then the sequential one. */
#ifndef JOB_TASKS_THREE_POINT_INSERTION_SPEC_H
#define JOB_TASKS_THREE_POINT_INSERTION_SPEC_H

#include "io/chroma/three_point_files.h"
#include "io/hdf5/three_point_file.h"
#include "job/task.h"

/* Digests hold these numbers. */
enum insertion_output { OWN_FILE, BAR3PTFN_FILE, BUILDING_BLOCK_FILES };

struct insertion_spec {
    struct insertion_plan plan; /* binding sets the frame */
    enum insertion_output output;

    /* For the task's own file: */
    struct three_point_layout layout;

    /* For Chroma's: */
    const char *name;   /* of BAR3PTFN's file, or the pattern of BUILDING_BLOCKS' */
    bool is_about_sink; /* binding moves the momenta by <sink_mom> */
    int decay;          /* the direction that BAR3PTFN states */
    int number, count;  /* of the sequential propagator, among those of the entry */
    struct block_options blocks;
};

static inline struct insertion_spec *insertion_spec_of(const struct task *task)
{
    return task->parameters;
}

#endif

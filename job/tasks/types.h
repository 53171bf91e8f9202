/* The list of task types. Each is a `struct task_type` (job/task.h) in the file that its row names.
 *
 * A type's number goes into the digests that users' files keep, so a row never changes, and a new one comes
 * last. */
#ifndef JOB_TASKS_TYPES_H
#define JOB_TASKS_TYPES_H

enum task_number {
    MAKE_GAUGE_TASK = 0,       /* make_gauge.c */
    SMEAR_LINKS_TASK = 1,      /* smear_links.c */
    PLAQUETTE_TASK = 2,        /* plaquette.c */
    MAKE_SOURCE_TASK = 3,      /* make_source.c */
    SOLVE_TASK = 4,            /* solve/solve.c */
    SMEAR_SINK_TASK = 5,       /* smear_sink.c */
    SPECTRUM_TASK = 6,         /* spectrum.c */
    READ_TASK = 7,             /* read.c */
    WRITE_TASK = 8,            /* write.c */
    ERASE_TASK = 9,            /* erase.c */
    FIX_GAUGE_TASK = 10,       /* gauge/fix_gauge.c */
    GRADIENT_FLOW_TASK = 11,   /* gauge/gradient_flow.c */
    CHARGE_TASK = 12,          /* gauge/charge.c */
    HITS_TASK = 13,            /* noise/hits.c */
    MAKE_SEQUENTIAL_TASK = 14, /* three_point/make_sequential.c */
    INSERT_TASK = 15,          /* three_point/insert.c */
    LOOP_BACK_TASK = 16,       /* three_point/loop_back.c */
    FIND_EIGENSPACE_TASK = 17, /* solve/find_eigenspace.c */
};

#endif

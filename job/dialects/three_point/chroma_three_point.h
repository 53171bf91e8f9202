/* Readers of SEQSOURCE, SEQPROP_TEST, BAR3PTFN and BUILDING_BLOCKS. Each adds its tasks to the job. */
#ifndef JOB_DIALECTS_THREE_POINT_CHROMA_THREE_POINT_H
#define JOB_DIALECTS_THREE_POINT_CHROMA_THREE_POINT_H

#include "job/tasks/three_point/insert.h"
#include "job/tasks/three_point/loop_back.h"
#include "job/tasks/three_point/make_sequential.h"

void read_chroma_seqsource(struct job *job, struct task *task);
void read_chroma_seqprop_test(struct job *job, struct task *task);
void read_chroma_bar3ptfn(struct job *job, struct task *task);

/* It finds the name of its links too. */
void read_chroma_building_blocks(struct job *job, struct task *task);

#endif

/* Readers of Chroma's tasks that read, write and erase objects. Each takes a task whose `chroma_input` and
 * file format are set, completes it, and adds it to the job. "Pairs" are USQCD's, of sources and solutions.
 */
#ifndef JOB_DIALECTS_CHROMA_FILES_H
#define JOB_DIALECTS_CHROMA_FILES_H

#include "job/job.h"

void read_chroma_read(struct job *job, struct task *task);
void read_chroma_read_pairs(struct job *job, struct task *task);
void read_chroma_write(struct job *job, struct task *task);
void read_chroma_write_pairs(struct job *job, struct task *task);
void read_chroma_write_and_erase(struct job *job, struct task *task);
void read_chroma_erase(struct job *job, struct task *task);

#endif

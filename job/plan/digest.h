/* A 64-bit digest of all that a task's result follows from: its own parameters (job/plan/parameters.h) and
 * the digests of its operands. Names, ranks and the way to the solution are no part of it. Files keep it, so
 * a later version must give a job the same digests.
 *
 * A former digest is the one that release 1.0.0 gave. It differs where that left something out: most of an
 * input file without a checksum, and which momenta an average has. job/plan/doubts.h judges results that have
 * one. */
#ifndef JOB_PLAN_DIGEST_H
#define JOB_PLAN_DIGEST_H

#include "job/job.h"

/* Collective. Sets the task's input digests, which stand for the contents of the file that it reads. Without
 * `reads_data` they may be of the header alone. */
void digest_input(struct task *task, const struct field_header *header, bool reads_data, struct comm *comm);

/* From its parameters, operands and input digests. */
void set_digests(struct task *task, const int lattice[4]);

/* With the names that the task's entry in the report holds, and the tasks that share that entry. The first
 * also tells whether tails were checked. */
uint64_t digest_of_entry(const struct task *last);
uint64_t former_digest_of_entry(const struct task *last);

#endif

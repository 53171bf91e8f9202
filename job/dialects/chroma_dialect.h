/* Jobs under the root <chroma> or <lalibe>. What Chroma would act on and we cannot is refused. */
#ifndef JOB_DIALECTS_CHROMA_DIALECT_H
#define JOB_DIALECTS_CHROMA_DIALECT_H

#include "job/job.h"

int read_chroma_dialect(struct job *job, const xmlNode *root);

#endif

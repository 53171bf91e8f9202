/* What sources and sinks share. A struct source describes either. */
#ifndef JOB_TASKS_PROFILE_H
#define JOB_TASKS_PROFILE_H

#include "job/task.h"

/* At the origin, for correlators that decay in time. */
#define DEFAULT_PROFILE ((struct source){.profile = POINT, .direction = 3})

/* Fills a record's <Source> or <Sink>, but for a source's place. `type` goes under `tag`. */
void add_profile(xmlNode *group, const char *tag, const char *type, const struct source *source,
                 const struct task *task);

/* Rows that a source's and a sink's tables share. Both kinds of parameters begin with a struct source. */
bool is_boosted(const struct task *task);
bool is_displaced(const struct task *task);
/* clang-format off */
#define BOOST_AND_DISPLACEMENT_PARAMETERS                                                         \
    {MEMBER(struct source, smearing.boost), .use = IN_DIGEST, .applies = is_boosted},             \
    {MEMBER(struct source, displacement.direction), .use = IN_DIGEST, .applies = is_displaced},   \
    {MEMBER(struct source, displacement.length), .use = IN_DIGEST, .applies = is_displaced},      \
    {MEMBER(struct source, displacement.is_in_reverse_order), .use = IN_DIGEST, .applies = is_displaced}
/* clang-format on */

/* For a task of any type: whether its object is Chroma's LatticeFermion, which has only the first column. */
bool is_fermion(const struct task *maker);

/* Whether it has a centre, and not only a slice. */
static inline bool is_local(enum profile profile)
{
    return profile == POINT || profile == SHELL;
}

#endif

/* What sources and sinks share. A struct source describes either. */
#ifndef JOB_TASKS_PROFILE_H
#define JOB_TASKS_PROFILE_H

#include "job/task.h"

/* At the origin, for correlators that decay in time. */
#define DEFAULT_PROFILE ((struct source){.profile = POINT, .direction = 3})

/* Fills a record's <Source> or <Sink>, but for a source's place. `type` goes under `tag`. */
void add_profile(xmlNode *group, const char *tag, const char *type, const struct source *source,
                 const struct task *task);

/* Whether it has a centre, and not only a slice. */
static inline bool is_local(enum profile profile)
{
    return profile == POINT || profile == SHELL;
}

#endif

/* The short dialect's <action>. */
#ifndef JOB_DIALECTS_SHORT_ACTION_H
#define JOB_DIALECTS_SHORT_ACTION_H

#include "job/dialects/short_groups.h"

enum { MAX_MASSES = 64 };

struct masses {
    int count;
    double value[MAX_MASSES], epsilon[MAX_MASSES];
    const char *name[MAX_MASSES]; /* as typed, also for a kappa */
};

enum action_kind read_action_kind(const struct xml_input *in, const xmlNode *element);

/* For a spec that has its kind. The masses come lightest first. */
void read_action(const struct xml_input *in, const xmlNode *element, struct solve_spec *spec,
                 struct masses *masses);

#endif

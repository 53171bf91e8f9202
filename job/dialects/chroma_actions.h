/* Chroma's names of the actions that Quiver solves for. */
#ifndef JOB_DIALECTS_CHROMA_ACTIONS_H
#define JOB_DIALECTS_CHROMA_ACTIONS_H

#include "job/xml/xml_input.h"

/* They end in NULL. The preconditionings of an action give one propagator. Its name ends in its kind. */
extern const char *const chroma_actions[];

/* Whether the plug-in can solve for this <FermionAction>. */
bool plug_in_serves(const struct xml_input *in, const xmlNode *action);

#endif

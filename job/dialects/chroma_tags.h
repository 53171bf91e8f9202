/* Chroma ignores a tag that it does not look for, and people rename a block to turn it off. So a tag that is
 * only misspelt changes the physics without a word. */
#ifndef JOB_DIALECTS_CHROMA_TAGS_H
#define JOB_DIALECTS_CHROMA_TAGS_H

#include "job/xml/xml_input.h"

/* As xml_optional, but it is a failure if the element is missing and another looks like it. */
const xmlNode *chroma_optional(const struct xml_input *in, const xmlNode *parent, const char *name);

/* The <version> that the group must have, or `newest` after a failure. */
int chroma_version(const struct xml_input *in, const xmlNode *group, int oldest, int newest);

/* The <elem> after `previous` within `list`, or the first for NULL. What else it passes is a blocker if it
 * looks like one, and gets a warning if it holds elements. */
const xmlNode *chroma_next_elem(const struct xml_input *in, const xmlNode *list, const xmlNode *previous);

/* Takes as read, with all that they hold, the children that Chroma reads to no effect on the result. The
 * names end in NULL. An <AnisoParam> right within one was meant for the action, and stays unread. */
void chroma_pass_over(const xmlNode *parent, const char *const *names);

/* For the root or a task's <elem>, once it has been read. Makes a blocker of each task within it that stands
 * outside the list, and of each group that changes the physics and stands beside a task's <Param>.
 * Such a group outside all tasks, or another list of tasks, gets a warning. */
void chroma_refuse_strays(const struct xml_input *in, const xmlNode *group);

/* One warning for all elements within `group` that no reader has looked for. */
void chroma_warn_of_unread(const struct xml_input *in, const xmlNode *group);

#endif

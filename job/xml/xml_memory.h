/* When libxml2 runs out of memory it drops nodes silently, or crashes. So it gets an allocator that then
 * lives on a reserve, and remembers the failure. */
#ifndef JOB_XML_XML_MEMORY_H
#define JOB_XML_XML_MEMORY_H

#include "lib/base/status.h"

#include <stdarg.h>

/* Before any other use of libxml2. It forgets an earlier failure, and keeps libxml2 from printing. */
void xml_memory_start(void);

/* Makes such a failure on this rank the status, in place of any that it may have caused. Returns the code. */
int xml_memory_check(struct status *status);

/* Text for xmlFree, or NULL. */
char *xml_format(const char *format, va_list arguments);

#endif

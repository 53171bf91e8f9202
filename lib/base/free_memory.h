#ifndef LIB_BASE_FREE_MEMORY_H
#define LIB_BASE_FREE_MEMORY_H

/* Bytes that this node can still give, within the limits of the control groups that batch systems put a job
 * in. Infinity if Linux does not say. */
double free_host_memory(void);

#endif

/* The list of all kernels in the program. */
#ifndef SIMULATED_PROFILE_H
#define SIMULATED_PROFILE_H

#include "tests/simulated/threads.h"

#include <stdio.h>

/* Before main. */
void profile_add_kernel(struct simulated_kernel *kernel);

bool kernels_are_traced(void);

/* A line for each kernel, with tabs between: its file, name and storage bits, and its launches. Then, if it
 * is traced: requests, sectors per request, and the share of the sectors' bytes that were asked for. */
void profile_print(FILE *file);

#endif

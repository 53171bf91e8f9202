/* Graphs on the simulated device, as the other files of this folder see them. */
#ifndef TESTS_SIMULATED_GRAPHS_H
#define TESTS_SIMULATED_GRAPHS_H

#include "tests/simulated/streams.h"

/* Queues a copy of the model or, while the stream is being captured, adds that to the graph. */
cudaError_t enqueue(cudaStream_t stream, const struct operation *model, const void *arguments, size_t bytes);

#endif

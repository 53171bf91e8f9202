#include "tests/simulated/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct simulated_kernel *kernels;

void profile_add_kernel(struct simulated_kernel *kernel)
{
    kernel->next = kernels;
    kernels = kernel;
}

bool kernels_are_traced(void)
{
    return kernels && kernels->is_traced;
}

void profile_print(FILE *file)
{
    for (const struct simulated_kernel *kernel = kernels; kernel; kernel = kernel->next) {
        fprintf(file, "%s\t%s\t%d\t%" PRId64, basename(kernel->file), kernel->name, kernel->storage_bits,
                kernel->launches);
        if (kernel->requests)
            fprintf(file, "\t%" PRId64 "\t%.2f\t%.3f", kernel->requests,
                    (double)kernel->sectors / (double)kernel->requests,
                    (double)kernel->used_bytes / (32.0 * (double)kernel->sectors));
        fputc('\n', file);
        fflush(file); /* ranks may share the file */
    }
}

__attribute__((destructor)) static void write_profile(void)
{
    const char *path = getenv("QUIVER_SIMULATED_PROFILE");
    FILE *file = path ? fopen(path, "a") : NULL;
    if (file) {
        profile_print(file);
        fclose(file);
    } else if (path) {
        perror(path);
    }
}

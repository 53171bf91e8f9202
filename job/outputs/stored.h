/* What an earlier run has left in the place of a result. */
#ifndef JOB_OUTPUTS_STORED_H
#define JOB_OUTPUTS_STORED_H

#include "io/field_file.h"

/* DAMAGED has the right inputs; FOREIGN has others, or does not say, or cannot be read. */
enum condition { MISSING, SOUND, DAMAGED, FOREIGN };

struct stored {
    enum condition condition;
    char fault[MESSAGE_SIZE]; /* unless it is SOUND; it begins with the path */
    uint64_t inputs;          /* as it states them, and the next */
    bool has_checked_tails;
    double pion_fall; /* of a spectrum; else 0 */
};

/* Collective. Takes the inputs and the tails that one kind of output states, and fails with BAD_INPUT if it
 * is damaged. It need not read on if those inputs are neither the file's nor the former ones. */
typedef void output_checker(struct stored *stored, const struct field_file *file, uint64_t former_inputs,
                            struct domain *domain);

/* That for links, a source or a propagator. */
void check_stored_field(struct stored *stored, const struct field_file *file, uint64_t former_inputs,
                        struct domain *domain);

/* Collective. Reads all of an output, and compares its checksum and its inputs, which may
 * also be `former_inputs`. Only a failure of the machine is left in the status. */
struct stored examine_stored(const struct field_file *file, uint64_t former_inputs, output_checker *check,
                             struct domain *domain);

#endif

#include "job/plan/parameters.h"

#include "io/encoding.h"

int parameter_count(const struct parameter *row, const struct task *task)
{
    static const size_t bytes_of_value[] = {[BOOL_PARAMETER] = sizeof(bool),
                                            [INT_PARAMETER] = sizeof(int),
                                            [REAL_PARAMETER] = sizeof(double),
                                            [SEED_PARAMETER] = sizeof(uint64_t)};
    if (row->applies && !row->applies(task))
        return 0;
    return row->derived ? 1 : (int)(row->bytes / bytes_of_value[row->type]);
}

uint64_t bits_of_real(double value)
{
    return value == 0 ? 0 : (union bits64){.value = value}.word;
}

uint64_t parameter_bits(const struct parameter *row, const struct task *task, int n)
{
    if (row->derived)
        return bits_of_real(row->derived(task));
    const void *values = (const char *)task->parameters + row->offset;
    switch (row->type) {
    case BOOL_PARAMETER:
        return bits_of_real(((const bool *)values)[n]);
    case INT_PARAMETER:
        return bits_of_real(((const int *)values)[n]);
    case REAL_PARAMETER:
        return bits_of_real(((const double *)values)[n]);
    default:
        return ((const uint64_t *)values)[n];
    }
}

static bool agree_in(const struct parameter *row, const struct task *a, const struct task *b)
{
    const int count = parameter_count(row, a);
    if (count != parameter_count(row, b))
        return false;
    for (int n = 0; n < count; n++)
        if (parameter_bits(row, a, n) != parameter_bits(row, b, n))
            return false;
    return true;
}

bool have_same_set_up(const struct task *a, const struct task *b)
{
    for (const struct parameter *row = a->type->parameters; row && row->use; row++)
        if (row->use & IN_SET_UP && !agree_in(row, a, b))
            return false;
    return true;
}

const char *former_fault_of(const struct task *task)
{
    for (const struct parameter *row = task->type->parameters; row && row->use; row++)
        if (row->former_fault && parameter_count(row, task))
            return row->former_fault;
    return NULL;
}

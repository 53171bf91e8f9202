/* Each record gets a reader or a writer of its own, since MPI moves the fields between them. */
#include "io/lime/framing.h"

#include <lime.h>
#include <string.h>

const char framing_name[] = "c-lime";

bool framing_read(FILE *file, char type[LIME_TYPE_BYTES], uint64_t *length)
{
    LimeReader *reader = limeCreateReader(file);
    const bool is_read = reader && limeReaderNextRecord(reader) == LIME_SUCCESS;
    if (is_read) {
        snprintf(type, LIME_TYPE_BYTES, "%.*s", LIME_TYPE_BYTES - 1, limeReaderType(reader));
        *length = limeReaderBytes(reader);
    }
    limeDestroyReader(reader);
    return is_read;
}

bool framing_write(FILE *file, const char *type, int flags, const void *payload, uint64_t length)
{
    LimeWriter *writer = limeCreateWriter(file);
    LimeRecordHeader *header = limeCreateHeader(!!(flags & LIME_OPENS_MESSAGE),
                                                !!(flags & LIME_CLOSES_MESSAGE), (char *)type, length);
    const bool is_written =
        writer && header && limeWriteRecordHeader(header, writer) == LIME_SUCCESS &&
        (!payload || limeWriteRecordData((void *)payload, &(n_uint64_t){length}, writer) == LIME_SUCCESS);
    limeDestroyHeader(header);
    limeDestroyWriter(writer);
    return is_written && !ferror(file);
}

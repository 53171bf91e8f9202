#include "job/plan/inputs.h"

#include "io/field_inspection.h"
#include "job/plan/digest.h"

/* NULL if it has none. */
static const char *stated_checksum(const struct job *job, const struct field_header *header)
{
    const uint32_t *words = header->part->checksum.word;
    if (header->checksum_kind == NO_CHECKSUM)
        return NULL;
    if (header->checksum_kind == WORD_SUM)
        return xml_string(&job->xml, "%08x", words[0]);
    return xml_string(&job->xml, "%08x %08x", words[0], words[1]);
}

static enum file_format take_from_header(const struct job *job, struct task *task, struct comm *comm)
{
    struct field_header header;
    if (!field_file_inspect(&header, &task->file, job->lattice, comm))
        digest_input(task, &header, !job->is_only_checked, comm);
    xml_blame(&job->xml, task->node);
    if (header.description)
        task->record = xml_string(&job->xml, "%s", header.description);
    task->reads_checked_tails = header.has_checked_tails;
    task->checksum = stated_checksum(job, &header);
    field_header_release(&header);
    return header.format;
}

static enum file_format take_from_writer(struct task *task)
{
    const struct task *writer = task->writer, *written = writer->operand[stored_operand(writer)];
    task->record = written->record;
    task->config = written->config;
    task->origin = written->origin;
    task->input_digest = writer->digest;
    task->former_input_digest = writer->former_digest;
    return writer->file.format;
}

enum file_format bind_input(const struct binding *binding, struct task *task)
{
    return task->writer ? take_from_writer(task) : take_from_header(binding->job, task, binding->comm);
}

#include "job/dialects/chroma_task.h"

const char *chroma_object_name(const struct xml_input *in, const struct task *task, const char *tag)
{
    return xml_text(in, xml_required(in, xml_required(in, task->chroma_input, "NamedObject"), tag));
}

const xmlNode *chroma_parameters(const struct xml_input *in, const struct task *task)
{
    return xml_required(in, task->chroma_input, "Param");
}

void chroma_read_xml_file(const struct xml_input *in, struct task *task)
{
    const xmlNode *file = xml_optional(in, task->chroma_input, "xml_file");
    task->xml_file = file && file->children ? xml_text(in, file) : NULL;
}

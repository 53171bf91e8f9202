#include "job/dialects/read_job.h"

#include "job/dialects/chroma_dialect.h"
#include "job/dialects/short_dialect.h"
#include "job/xml/xml_memory.h"

int job_read(struct job *job, const char *path, struct comm *comm)
{
    *job = (struct job){0};
    if (xml_load(&job->xml, path, comm))
        return comm->status->code;
    const xmlNode *root = xmlDocGetRootElement(job->xml.document);
    job->is_chroma = xml_is(root, "chroma") || xml_is(root, "lalibe");
    if (job->is_chroma)
        read_chroma_dialect(job, root);
    else if (xml_is(root, "invert"))
        read_short_dialect(job, root, comm);
    else
        xml_fail(&job->xml, root, "the root element is <%s>, but a job's is <invert>, <chroma> or <lalibe>",
                 root->name);
    xml_memory_check(comm->status);
    return comm_agree(comm);
}

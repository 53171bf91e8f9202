#include "api/handles.h"
#include "io/gauge_file.h"
#include "physics/starts.h"

#include <stdlib.h>

qv_status qv_gauge_create(qv_context *context, qv_gauge **gauge)
{
    if (gauge)
        *gauge = NULL;
    if (!begin_call(context))
        return QV_BAD_INPUT;
    qv_gauge *self = require(context, gauge, "the place for the gauge field is NULL")
                         ? allocate_handle(&context->status, sizeof *self)
                         : NULL;
    if (self) {
        *self = (qv_gauge){context, {.device = &context->domain.device}, .usable = true};
        self->links = gauge_create(&self->pool, &context->domain);
    }
    if (agreed(context) || !self || !gauge) {
        qv_gauge_destroy(self);
        return (qv_status)context->status.code;
    }
    start_unit(&self->links, &context->domain);
    *gauge = self;
    return QV_OK;
}

void qv_gauge_destroy(qv_gauge *gauge)
{
    if (gauge)
        pool_release(&gauge->pool);
    free(gauge);
}

qv_status qv_gauge_import(qv_gauge *gauge, const double *links)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    const struct domain *domain = &gauge->context->domain;
    require(gauge->context, links || domain->device.dry, "the array of links is NULL");
    if (agreed(gauge->context) || domain->device.dry || !links)
        return (qv_status)domain->status->code;
#pragma omp parallel for num_threads(domain->device.threads)
    for (int site = 0; site < domain->geometry.volume; site++)
        memcpy(gauge_links_of(&gauge->links, site), links + (size_t)site * 4 * 2 * LINK, 4 * sizeof(su3));
    gauge_fill_margins(&gauge->links, domain);
    gauge->usable = true;
    return QV_OK;
}

qv_status qv_gauge_read(qv_gauge *gauge, const char *path)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    struct domain *domain = &gauge->context->domain;
    struct gauge_header header = {0};
    struct gauge_averages averages;
    require(gauge->context, path, "the path is NULL");
    gauge->usable = !agreed(gauge->context) &&
                    !gauge_file_inspect(&header, path, domain->geometry.global, &domain->comm) &&
                    !gauge_file_read(&gauge->links, &averages, path, &header, domain);
    gauge_header_release(&header);
    return (qv_status)domain->status->code;
}

qv_status qv_gauge_plaquette(const qv_gauge *gauge, double *plaquette)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    struct gauge_averages averages;
    require(gauge->context, plaquette, "the place for the plaquette is NULL");
    require(gauge->context, gauge->usable, "the links are unusable after a failed read");
    if (!measure_gauge(&averages, &gauge->links, &gauge->context->domain) && plaquette)
        *plaquette = averages.plaquette;
    return (qv_status)gauge->context->status.code;
}

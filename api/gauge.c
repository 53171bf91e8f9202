#include "api/arrays.h"
#include "api/handles.h"
#include "io/field_inspection.h"
#include "io/gauge_file.h"
#include "lib/device/record_sizes.h"

#include <limits.h>
#include <stdlib.h>

qv_status qv_gauge_create(qv_context *context, qv_gauge **gauge)
{
    if (gauge)
        *gauge = NULL;
    if (!begin_call(context))
        return QV_BAD_INPUT;
    qv_gauge *self = NULL;
    if (require(context, gauge, "the place for the gauge field is NULL"))
        self = allocate_handle(&context->core.status, sizeof *self);
    if (self) {
        *self = (qv_gauge){.context = context, .pool.device = &context->core.domain.device, .usable = true};
        self->links = gauge_create(&self->pool, &context->core.layout);
        gauge_set_unit(&self->links);
    }
    if (agreed(context) || !self || !gauge) {
        qv_gauge_destroy(self);
        return end_call(context);
    }
    self->number = next_number(context);
    *gauge = self;
    return end_call(context);
}

void qv_gauge_destroy(qv_gauge *gauge)
{
    if (!gauge)
        return;
    pool_release(&gauge->pool);
    end_call(gauge->context);
    free(gauge);
}

qv_status qv_gauge_import(qv_gauge *gauge, const void *const links[4], const qv_layout *layout)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    qv_context *context = gauge->context;
    struct link_arrays arrays = {.extent = {XYZT(context->core.domain.geometry.local)}};
    const struct array_kind kind = {.name = "links", .numbers = 2 * LINK};
    const bool has_arrays =
        take_arrays(context, &arrays.layout, layout, &kind, links, 4) && !context->core.domain.device.dry;
    for (int mu = 0; mu < 4 && has_arrays; mu++)
        arrays.of_direction[mu] = (void *)links[mu];
    if (!AGREED_ON(context, "the gauge field", gauge->number))
        gauge->usable = !gauge_import(&gauge->links, &arrays, &context->core.domain);
    return end_call(context);
}

/* Each rank opens the file for itself, and a relative path depends on its working folder. */
static qv_status agreed_on_path(qv_context *context, const char *path)
{
    char resolved[PATH_MAX];
    const bool is_relative = require(context, path, "the path is NULL") && path && *path != '/';
    return agreed_on_text(context, "the path", is_relative && realpath(path, resolved) ? resolved : path);
}

static int read_and_upload(struct gauge *links, const struct field_file *input,
                           const struct field_header *header, struct domain *domain)
{
    struct pool scratch = {.device = &domain->device};
    struct host_gauge on_host = host_gauge_create(&scratch, domain);
    struct gauge_averages averages;
    if (!comm_agree(&domain->comm) && !gauge_file_read(&on_host, &averages, input, header, domain))
        gauge_upload(links, &on_host, domain);
    pool_release(&scratch);
    return domain->status->code;
}

static qv_status read_links(qv_gauge *gauge, const struct field_file *input)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    struct domain *domain = &gauge->context->core.domain;
    struct field_header header = {0};
    agreed_on_path(gauge->context, input->path);
    AGREED_ON(gauge->context, "the gauge field", gauge->number);
    AGREED_ON(gauge->context, "the choice to admit any links", input->admits_any_links);
    gauge->usable = !agreed(gauge->context) &&
                    !field_file_inspect(&header, input, domain->geometry.global, &domain->comm) &&
                    !read_and_upload(&gauge->links, input, &header, domain);
    field_header_release(&header);
    return end_call(gauge->context);
}

qv_status qv_gauge_read(qv_gauge *gauge, const char *path)
{
    return read_links(gauge, &(struct field_file){.path = path});
}

qv_status qv_gauge_read_any(qv_gauge *gauge, const char *path)
{
    return read_links(gauge, &(struct field_file){.path = path, .admits_any_links = true});
}

qv_status qv_gauge_plaquette(const qv_gauge *gauge, double *plaquette)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    struct gauge_averages averages;
    require(gauge->context, plaquette, "the place for the plaquette is NULL");
    require(gauge->context, gauge->usable, "the links are unusable after a failed read");
    if (!AGREED_ON(gauge->context, "the gauge field", gauge->number) &&
        !measure_gauge(&averages, &gauge->links, &gauge->context->core.domain) && plaquette)
        *plaquette = averages.plaquette;
    return end_call(gauge->context);
}

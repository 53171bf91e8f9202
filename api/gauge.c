#include "api/arrays.h"
#include "api/handles.h"
#include "io/field_inspection.h"
#include "io/gauge_file.h"
#include "physics/gauge/starts.h"

#include <limits.h>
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
    self->number = next_number(context);
    *gauge = self;
    return QV_OK;
}

void qv_gauge_destroy(qv_gauge *gauge)
{
    if (gauge)
        pool_release(&gauge->pool);
    free(gauge);
}

static void copy_direction(struct gauge *links, int mu, void *array, const struct plain_layout *layout,
                           int threads)
{
#pragma omp parallel for num_threads(threads)
    for (int site = 0; site < links->geometry.volume; site++) {
        int x[4];
        box_coordinates(links->geometry.local, site, x);
        const char *record = plain_record(layout, array, site, parity_of(x));
        su3 *link = gauge_links_of(links, site) + mu;
        for (int n = 0; n < LINK; n++)
            link->e[n / 3][n % 3] =
                dcomplex_of(plain_get(layout, record, 2 * n), plain_get(layout, record, 2 * n + 1));
    }
}

qv_status qv_gauge_import(qv_gauge *gauge, const void *const links[4], const qv_layout *layout)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    qv_context *context = gauge->context;
    struct device *device = &context->domain.device;
    struct pool scratch = {.device = device};
    struct plain_layout plain;
    const bool has_work =
        take_arrays(context, &plain, layout, &(struct array_kind){"links", 2 * LINK, false}, links, 4);
    void *copy = has_work && plain.on_gpu ? pool_take(&scratch, HOST_MEMORY, plain_span(&plain)) : NULL;
    if (!AGREED_ON(context, "the gauge field", gauge->number) && has_work && !device->dry) {
        for (int mu = 0; mu < 4; mu++) {
            if (copy)
                device_transfer(device, TO_HOST, copy, links[mu], plain_span(&plain));
            copy_direction(&gauge->links, mu, copy ? copy : (void *)links[mu], &plain, device->threads);
        }
        gauge_fill_margins(&gauge->links, &context->domain);
        gauge->usable = !agreed(context);
    }
    pool_release(&scratch);
    return end_call(context);
}

/* Each rank opens the file for itself, and a relative path depends on its working folder. */
static qv_status agreed_on_path(qv_context *context, const char *path)
{
    char resolved[PATH_MAX];
    const bool is_relative = require(context, path, "the path is NULL") && path && *path != '/';
    return agreed_on_text(context, "the path", is_relative && realpath(path, resolved) ? resolved : path);
}

static qv_status read_links(qv_gauge *gauge, const struct field_file *input)
{
    if (!gauge || !begin_call(gauge->context))
        return QV_BAD_INPUT;
    struct domain *domain = &gauge->context->domain;
    struct field_header header = {0};
    struct gauge_averages averages;
    agreed_on_path(gauge->context, input->path);
    AGREED_ON(gauge->context, "the gauge field", gauge->number);
    AGREED_ON(gauge->context, "the choice to admit any links", input->admits_any_links);
    gauge->usable = !agreed(gauge->context) &&
                    !field_file_inspect(&header, input, domain->geometry.global, &domain->comm) &&
                    !gauge_file_read(&gauge->links, &averages, input, &header, domain);
    field_header_release(&header);
    return (qv_status)domain->status->code;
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
        !measure_gauge(&averages, &gauge->links, &gauge->context->domain) && plaquette)
        *plaquette = averages.plaquette;
    return (qv_status)gauge->context->status.code;
}

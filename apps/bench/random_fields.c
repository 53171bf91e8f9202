#include "apps/bench/random_fields.h"

#include "comms/host_gauge.h"
#include "lib/base/noise.h"

enum { LINK_SEED = 1, SPINOR_SEED = 2 };

static void draw_links(struct host_gauge *gauge, const struct domain *domain)
{
#pragma omp parallel for num_threads(domain->device.threads)
    for (int site = 0; site < domain->geometry.volume; site++) {
        struct noise noise = noise_stream(LINK_SEED, global_site(&domain->geometry, site), 0);
        su3 *links = host_links_of(gauge, site);
        for (int mu = 0; mu < 4; mu++) {
            su3 u = su3_diagonal(1);
            for (int row = 0; row < 3; row++) {
                for (int column = 0; column < 3; column++) {
                    u.e[row][column].re += 0.6 * (noise_uniform(&noise) - 0.5);
                    u.e[row][column].im += 0.6 * (noise_uniform(&noise) - 0.5);
                }
            }
            links[mu] = su3_reunitarise(u);
        }
    }
}

static void fill_random_links(qv_gauge *gauge)
{
    struct domain *domain = &gauge->context->core.domain;
    struct pool scratch = {.device = &domain->device};
    struct host_gauge on_host = host_gauge_create(&scratch, domain);
    if (!device_skips_work(&domain->device))
        draw_links(&on_host, domain);
    gauge_upload(&gauge->links, &on_host, domain);
    pool_release(&scratch);
}

int bench_operator(qv_context *context, const struct bench_setting *setting, qv_gauge **gauge,
                   qv_operator **op)
{
    *op = NULL;
    if (qv_gauge_create(context, gauge))
        return context->core.status.code;
    if (setting->gauge_path)
        qv_gauge_read(*gauge, setting->gauge_path);
    else
        fill_random_links(*gauge);
    if (context->core.status.code)
        return context->core.status.code;
    if (setting->quarks == BENCH_CLOVER)
        return qv_operator_create(*gauge, &setting->action, op);
    if (setting->quarks == BENCH_MOBIUS) {
        qv_mobius_action mobius = QV_MOBIUS_ACTION_INIT;
        mobius.mass = setting->action.mass;
        mobius.ls = setting->slices;
        mobius.b = 1.5;
        mobius.c = 0.5;
        return qv_operator_create_mobius(*gauge, &mobius, op);
    }
    qv_staggered_action hisq = QV_STAGGERED_ACTION_INIT;
    hisq.mass = setting->action.mass;
    return qv_operator_create_staggered(*gauge, &hisq, op);
}

void random_quark(dcomplex *quark, int record, int64_t global_site, int column)
{
    struct noise noise = noise_stream(SPINOR_SEED, global_site, column);
    for (int i = 0; i < record; i++) {
        quark[i].re = noise_uniform(&noise) - 0.5;
        quark[i].im = noise_uniform(&noise) - 0.5;
    }
}

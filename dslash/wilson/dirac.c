#include "dslash/wilson/dirac.h"

#include "dslash/wilson/setup_kernels.h"

KERNEL_DIRECTORY(hop_directory, hop_kernels);
DECLARE_KERNELS(setup_kernels, double);
static const struct setup_kernels *const setup_directory[TARGETS] = KERNELS_BY_TARGET(setup_kernels, double);

const struct hop_kernels *dirac_kernels(const struct dirac *dirac)
{
    return hop_directory[dirac->precision][dirac->domain->device.target];
}

static void allocate_fields(struct dirac *dirac)
{
    const enum precision precision = dirac->precision;
    const int two_row_words = precision == HALF ? TWO_ROWS : 2 * TWO_ROWS;
    const int link_words = dirac->two_rows ? two_row_words : record_words(precision, LINK);
    const int block_words = dirac->has_clover ? record_words(precision, CLOVER_BLOCK) : 0;
    for (int parity = 0; parity < 2; parity++) {
        dirac->links[parity] = field_create(&dirac->pool, dirac->layout, precision, link_words, DIRECTIONS);
        dirac->blocks[parity] = field_create(&dirac->pool, dirac->layout, precision, block_words, 2);
        dirac->inverse_blocks[parity] = field_create(&dirac->pool, dirac->layout, precision, block_words, 2);
    }
}

static void run_setup(struct dirac *dirac, const struct gauge *gauge, const struct given_site_term *given,
                      struct sums *link_sums, struct sums *clover_sums)
{
    const struct setup_kernels *kernels = setup_directory[dirac->domain->device.target];
    const struct action *action = &dirac->action;
    const struct columns directions = first_columns(DIRECTIONS), chiralities = first_columns(2),
                         one = first_columns(1);
    struct pool scratch = {.device = dirac->pool.device};
    struct setup_args args = {.gauge = *gauge, .action = *action};
    args.gauge.links = pool_mirror(&scratch, gauge->links, gauge_bytes(&gauge->geometry));
    if (given) {
        args.site_term_layout = given->layout;
        args.site_term = given->layout.on_gpu
                             ? (void *)given->array
                             : pool_mirror(&scratch, (void *)given->array, plain_span(&given->layout));
    }
    for (int mu = 0; mu < 4; mu++)
        args.link_factor[mu] = dscale(action->hopping_in_links ? 0.5 : action->hopping[mu] / 2,
                                      dcomplex_of(cos(action->phase[mu]), sin(action->phase[mu])));
    for (int parity = 0; parity < 2; parity++) {
        args.site = layout_stencil(dirac->layout, DOUBLE)->site[parity];
        args.parity = parity;
        args.links = dirac->links[parity].view;
        args.blocks = dirac->blocks[parity].view;
        args.inverse_blocks = dirac->inverse_blocks[parity].view;
        field_launch(&dirac->links[parity], &kernels->links, &args.launch, &directions, link_sums);
        if (dirac->has_clover) {
            field_launch(&dirac->blocks[parity], &kernels->clover, &args.launch, &one, NULL);
            field_launch(&dirac->blocks[parity], &kernels->invert_clover, &args.launch, &chiralities,
                         clover_sums);
        }
    }
    pool_release(&scratch);
}

/* Of the links along mu that leave this rank's slice t. The first one mostly tells. */
static bool has_nonzero_link(const struct gauge *gauge, int mu, int t)
{
    const int *extent = gauge->geometry.local, stride = box_stride(extent, mu);
    for (int start = t * stride; start < gauge->geometry.volume; start += stride * extent[mu])
        for (int site = start; site < start + stride; site++)
            if (su3_overlap(gauge_links_of(gauge, site)[mu], gauge_links_of(gauge, site)[mu]) != 0)
                return true;
    return false;
}

static bool action_cuts(const struct action *action, int mu, int t, int slices)
{
    const bool touches_open_boundary = action->open_time && mu == 3 && (t == 0 || t >= slices - 2);
    return touches_open_boundary || (t == slices - 1 && action->boundary[mu] == 0);
}

/* Collective. */
static void find_joints(struct dirac *dirac, const struct gauge *gauge)
{
    const struct geometry *geometry = &gauge->geometry;
    for (int mu = 0; mu < 4; mu++) {
        for (int t = 0; t < geometry->local[mu]; t++) {
            const int slice = geometry->origin[mu] + t;
            dirac->joints[mu][slice] = !action_cuts(&dirac->action, mu, slice, geometry->global[mu]) &&
                                       has_nonzero_link(gauge, mu, t);
        }
        comm_max(&dirac->domain->comm, dirac->joints[mu], geometry->global[mu]);
    }
}

int dirac_create(struct dirac *dirac, struct domain *domain, const struct layout *layout,
                 const struct gauge *gauge, const struct action *action, const struct given_site_term *given)
{
    *dirac = (struct dirac){.domain = domain,
                            .layout = layout,
                            .pool.device = &domain->device,
                            .action = *action,
                            .has_clover = given || action->open_time};
    for (int n = 0; n < 16; n++)
        dirac->has_clover |= n / 4 < n % 4 && action->clover[n / 4][n % 4] != 0;
    allocate_fields(dirac);
    for (int mu = 0; mu < 4; mu++)
        dirac->joints[mu] =
            pool_take(&dirac->pool, HOST_MEMORY, domain->geometry.global[mu] * sizeof(double));
    struct sums sums[2] = {0};
    device_mark(&domain->device, "operator set-up");
    tenants_await_turn(&domain->tenants);
    run_setup(dirac, gauge, given, &sums[0], &sums[1]);
    tenants_pass_turn(&domain->tenants);
    device_mark(&domain->device, NULL);
    if (domain_sum(domain, sums, 2))
        return domain->status->code;

    double faulty[MAX_SUMS] = {0};
    for (int n = 0; n < DIRECTIONS * MAX_SUMS; n++)
        faulty[n % MAX_SUMS] += sums[0].of[n / MAX_SUMS][n % MAX_SUMS];
    if (faulty[SUM_NOT_FINITE] > 0)
        return status_fail(domain->status, BAD_INPUT, "%.0f of the links hold NaN or infinity",
                           faulty[SUM_NOT_FINITE] / 2);
    const bool has_singular_block = sums[1].of[0][SUM_SINGULAR] + sums[1].of[1][SUM_SINGULAR] > 0;
    if (given && has_singular_block)
        return status_fail(domain->status, BAD_INPUT, "the given site term is singular, or holds NaN");
    if (dirac->has_clover ? has_singular_block : hypot(action_diagonal(action), action->twist) < 1e-15)
        return status_fail(domain->status, BAD_INPUT,
                           "the site term is singular at mass %g, so there is no even-odd operator",
                           action->mass);
    if (!domain->device.dry)
        find_joints(dirac, gauge);
    /* A dry run has seen no links, and reckons with what takes more: whole ones in a lower precision, and in
     * double a copy of two rows, where whole ones would be shared. */
    dirac->two_rows_suffice[DOUBLE] = domain->device.dry;
    for (int precision = 0; precision < PRECISIONS && !domain->device.dry; precision++)
        dirac->two_rows_suffice[precision] =
            faulty[precision == DOUBLE ? SUM_INEXACT_IN_DOUBLE : SUM_INEXACT_IN_SINGLE] == 0;
    return SUCCESS;
}

static void narrow_blocks(const struct dirac *copy, const struct field *to, const struct field *from)
{
    const struct columns chiralities = first_columns(2);
    struct narrow_blocks_args args = {.from = from->view, .to = to->view};
    field_launch(to, &dirac_kernels(copy)->narrow_blocks, &args.launch, &chiralities, NULL);
}

void dirac_narrow(struct dirac *copy, const struct dirac *exact, enum precision precision, bool compress)
{
    *copy = *exact;
    copy->pool.blocks = NULL;
    copy->precision = precision;
    copy->two_rows = compress && exact->two_rows_suffice[precision];
    if (precision == DOUBLE && !copy->two_rows)
        return; /* it shares the fields */
    allocate_fields(copy);
    const struct columns directions = first_columns(DIRECTIONS);
    for (int parity = 0; parity < 2; parity++) {
        struct narrow_links_args args = {.from = exact->links[parity].view, .to = dirac_links(copy, parity)};
        field_launch(&copy->links[parity], &dirac_kernels(copy)->narrow_links, &args.launch, &directions,
                     NULL);
        if (copy->has_clover) {
            narrow_blocks(copy, &copy->blocks[parity], &exact->blocks[parity]);
            narrow_blocks(copy, &copy->inverse_blocks[parity], &exact->inverse_blocks[parity]);
        }
    }
}

double action_norm_bound(const struct action *action)
{
    double bound =
        fabs(action->mass) + fabs(action->twist) + (action->open_time ? fabs(action->edge_shift) : 0);
    for (int mu = 0; mu < 4; mu++) {
        bound += 2 * action->hopping[mu];
        for (int nu = mu + 1; nu < 4; nu++)
            bound += fabs(action->clover[mu][nu]) / 2;
    }
    return bound;
}

void dirac_destroy(struct dirac *dirac)
{
    pool_release(&dirac->pool);
}

struct link_field dirac_links(const struct dirac *dirac, int parity)
{
    struct link_field links = {.view = dirac->links[parity].view, .two_rows = dirac->two_rows};
    for (int mu = 0; mu < 4; mu++) {
        links.size[mu] = dirac->action.hopping[mu] / 2;
        links.inverse_size[mu] = 1 / links.size[mu];
    }
    return links;
}

/* (H + i t gamma5)^-1 = (H - i t gamma5) (H^2 + t^2)^-1 */
int dirac_site_factors(struct site_factor *factors, const struct dirac *dirac, int parity, bool inverse,
                       bool adjoint)
{
    const double diagonal = action_diagonal(&dirac->action),
                 twist = adjoint ? -dirac->action.twist : dirac->action.twist;
    const struct site_factor inverse_blocks = {.blocks = dirac->inverse_blocks[parity].view};
    factors[0] = (struct site_factor){dirac->blocks[parity].view, diagonal, inverse ? -twist : twist};
    if (!inverse)
        return 1;
    if (!dirac->has_clover) {
        factors[0].diagonal /= diagonal * diagonal + twist * twist;
        factors[0].twist /= diagonal * diagonal + twist * twist;
        return 1;
    }
    const int count = twist == 0 ? 1 : 2;
    factors[count - 1] = inverse_blocks;
    return count;
}

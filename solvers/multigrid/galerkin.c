#include "solvers/multigrid/galerkin.h"

#include "lib/fields/algebra.h"

/* Arrays of two are by parity. */
struct workspace {
    struct hopper hopper;
    struct field in[2], out[2];         /* on the finer level */
    struct field link[2], site_term[2]; /* columns of the coarser level's matrices */
};

/* Twelve columns of every matrix, from the columns of P that belong to one coarse spinor in all aggregates at
 * once. The hop from one direction, taken on that face of each aggregate, is the link. The whole operator
 * holds the site term and all eight of those. */
static void find_columns(struct dirac *coarse, struct workspace *w, const struct aggregates *aggregates,
                         int spinor)
{
    const struct columns twelve = first_columns(SPINOR);
    struct field site_term[2];
    for (int parity = 0; parity < 2; parity++) {
        site_term[parity] = field_from_column(&w->site_term[parity], spinor * SPINOR);
        coarse_unit_columns(&w->link[parity], coarse->spinors, spinor * SPINOR);
    }
    for (int parity = 0; parity < 2; parity++)
        prolong_field(aggregates, &w->in[parity], parity, w->link, &twelve);
    hop_whole_operator(&w->hopper, w->out, w->in, false, NULL, &twelve);
    restrict_field(aggregates, site_term, &w->out[EVEN], &w->out[ODD], WHOLE_AGGREGATE, &twelve);
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        for (int parity = 0; parity < 2; parity++)
            hop_apply(&w->hopper,
                      &(struct hop){parity, &w->out[parity], &w->in[!parity], .one_direction = true,
                                    .direction = direction},
                      &twelve);
        restrict_field(aggregates, w->link, &w->out[EVEN], &w->out[ODD], direction, &twelve);
        for (int parity = 0; parity < 2; parity++) {
            coarse_set_link(coarse, parity, direction, spinor, &w->link[parity]);
            field_combine(
                &(struct combination){&site_term[parity], .x = &site_term[parity], .y = &w->link[parity]},
                &twelve);
        }
    }
}

int galerkin_product(struct dirac *coarse, const struct dirac *fine, const struct aggregates *aggregates,
                     const struct field room[2])
{
    struct pool scratch = {.device = coarse->pool.device};
    struct workspace w;
    const int rows = SPINOR * coarse->spinors;
    struct field inverse = coarse_field_create(&scratch, coarse->layout, coarse->spinors, rows);
    hopper_create(&w.hopper, &scratch, fine, SPINOR);
    for (int parity = 0; parity < 2; parity++) {
        w.in[parity] = room[parity];
        w.out[parity] = field_from_column(&room[parity], SPINOR);
        w.link[parity] = operand_create(&scratch, coarse, SPINOR);
        w.site_term[parity] = operand_create(&scratch, coarse, rows);
    }
    if (!comm_agree(&coarse->domain->comm)) {
        for (int spinor = 0; spinor < coarse->spinors; spinor++)
            find_columns(coarse, &w, aggregates, spinor);
        for (int parity = 0; parity < 2; parity++)
            coarse_set_site_term(coarse, parity, &w.site_term[parity], &inverse);
    }
    hopper_destroy(&w.hopper);
    pool_release(&scratch);
    return comm_agree(&coarse->domain->comm);
}

#include "solvers/multigrid/galerkin.h"

#include "dslash/coarse/squares.h"

struct workspace {
    struct hopper *hopper;
    struct field in, out;         /* on the finer level */
    struct field link, site_term; /* columns of the coarser level's matrices */
};

/* Twelve columns of every matrix, from the columns of P that belong to one coarse spinor in all aggregates at
 * once. The hop from one direction, taken on that face of each aggregate, is the link. The whole operator
 * holds the site term and all eight of those. */
static void find_columns(struct coarse *coarse, struct workspace *w, const struct aggregates *aggregates,
                         int spinor)
{
    const struct columns twelve = first_columns(SPINOR);
    struct field site_term = field_from_column(&w->site_term, spinor * SPINOR);

    /* in = P e, for the spinor's unit vectors e */
    squares_set_unit_columns(&w->link, spinor * SPINOR);
    prolong_field(aggregates, &w->in, &w->link, &twelve);

    /* site_term = R M in */
    hop_whole_operator(w->hopper, &w->out, &w->in, false, NULL, &twelve);
    restrict_field(aggregates, &site_term, &w->out, WHOLE_AGGREGATE, &twelve);

    /* link = R K_direction in, on that face; M has it with a minus sign, so site_term += link */
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        for (int parity = 0; parity < 2; parity++)
            hop_one_direction(w->hopper,
                              &(struct hop){.parity = parity,
                                            .out = &w->out,
                                            .in = &w->in,
                                            .needed = aggregates->cells.of[parity][direction].cell_of},
                              direction, &twelve);
        restrict_field(aggregates, &w->link, &w->out, direction, &twelve);
        coarse_set_link(coarse, direction, spinor, &w->link);
        field_combine(&(struct combination){.out = &site_term, .x = &site_term, .y = &w->link}, &twelve);
    }
}

int galerkin_product(struct coarse *coarse, const struct fermion *fine, const struct aggregates *aggregates,
                     const struct field *room)
{
    struct domain *domain = fine->domain;
    struct pool scratch = {.device = &domain->device};
    const int spinors = coarse->fermion.space.site_records, rows = SPINOR * spinors;
    struct workspace w = {.in = *room, .out = field_from_column(room, SPINOR)};
    w.hopper = hopper_of(&scratch, fine, SPINOR);
    w.link = fermion_field(&scratch, &coarse->fermion, ALL_SITES, SPINOR);
    w.site_term = fermion_field(&scratch, &coarse->fermion, ALL_SITES, rows);
    struct field spare = field_like(&scratch, &w.site_term, rows);
    if (!comm_agree(&domain->comm)) {
        for (int spinor = 0; spinor < spinors; spinor++)
            find_columns(coarse, &w, aggregates, spinor);
        coarse_complete(coarse, &w.site_term, &spare);
    }
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}

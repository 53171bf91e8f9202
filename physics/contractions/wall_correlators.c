#include "physics/contractions/wall_correlators.h"

#include "dslash/mobius/walls.h"
#include "lib/fields/slices.h"

#include <string.h>

struct wall_correlators wall_correlators_create(struct pool *pool, const struct geometry *geometry,
                                                int direction, bool has_currents)
{
    const int slices = geometry->global[direction];
    return (struct wall_correlators){.direction = direction,
                                     .slices = slices,
                                     .has_currents = has_currents,
                                     .midpoint = pool_take(pool, HOST_MEMORY, slices * sizeof(double)),
                                     .local_axial = pool_take(pool, HOST_MEMORY, slices * sizeof(double)),
                                     .conserved_axial =
                                         pool_take(pool, HOST_MEMORY, slices * sizeof(double))};
}

struct room {
    const struct field *psi;
    const struct fermion *mobius;
    struct columns columns;
    struct slices slices;
    double *squares; /* [column][slice] */
    struct field left, right, spare;
    struct hopper *hopper;
};

/* Collective. sums[t] += weight |v|^2 on slice t. Returns all that it has added; `sums` may be NULL. */
static double add_squares(struct room *room, double *sums, double weight, const struct field *v)
{
    const int slices = room->slices.count, all = slices * room->columns.count;
    double total = 0;
    memset(room->squares, 0, all * sizeof(double));
    slices_add_squares(&room->slices, &(struct sliced_field){.field = *v, .squares = room->squares}, 1, NULL,
                       &room->columns);
    comm_sum(&room->mobius->domain->comm, room->squares, all);
    FOR_EACH_COLUMN(c, &room->columns) {
        for (int t = 0; t < slices; t++) {
            total += weight * room->squares[c * slices + t];
            if (sums)
                sums[t] += weight * room->squares[c * slices + t];
        }
    }
    return total;
}

/* sums[t] += weight Re left^+ right = weight (|left + right|^2 - |left - right|^2) / 4 */
static void add_products(struct room *room, double *sums, double weight)
{
    field_combine(&(struct combination){.out = &room->spare, .x = &room->left, .y = &room->right},
                  &room->columns);
    add_squares(room, sums, weight / 4, &room->spare);
    field_subtract(&room->spare, &room->left, &room->right, NULL, &room->columns);
    add_squares(room, sums, -weight / 4, &room->spare);
}

/* The Wilson hop from x + mu is hopping_mu (1 - gamma_mu) U_mu(x) / 2. */
static void add_conserved_axial(struct room *room, struct wall_correlators *sums, double weight)
{
    const struct mobius_action *action = mobius_action_of(room->mobius);
    const int slices = action->walls.slices, forward = 2 * sums->direction;
    for (int s = 0; s < slices; s++) {
        walls_take_slice(&room->spare, room->psi, s, &room->columns);
        for (int parity = 0; parity < 2; parity++)
            hop_one_direction(room->hopper,
                              &(struct hop){.parity = parity, .out = &room->right, .in = &room->spare},
                              forward, &room->columns);
        walls_take_slice(&room->left, room->psi, slices - 1 - s, &room->columns);
        room->hopper->fermion->ops->gamma5(&room->left, &room->left, &room->columns);
        const double sign = s < slices / 2 ? -1 : 1;
        add_products(room, sums->conserved_axial,
                     -2 * sign * weight / action->wilson.hopping[sums->direction]);
    }
}

static void measure(struct room *room, struct wall_correlators *sums, double weight)
{
    const int midpoint = room->psi->space.site_records / 2;
    walls_project(&room->left, room->psi, midpoint, &room->columns);
    add_squares(room, sums->midpoint, weight, &room->left);
    if (!sums->has_currents)
        return;
    for (int depth = 0; depth < midpoint; depth++) {
        walls_project(&room->left, room->psi, depth, &room->columns);
        sums->bulk[depth] += add_squares(room, NULL, weight, &room->left);
    }
    walls_project(&room->left, room->psi, 0, &room->columns);
    walls_multiply_by_gamma(&room->right, &room->left, sums->direction, &room->columns);
    add_products(room, sums->local_axial, -weight);
    add_conserved_axial(room, sums, weight);
}

int wall_correlators_add(struct wall_correlators *sums, double weight, const struct field *psi, int count,
                         const struct fermion *mobius)
{
    struct domain *domain = mobius->domain;
    const struct fermion *wilson = mobius_wilson_operator(mobius);
    struct pool scratch = {.device = &domain->device};
    struct room room = {.psi = psi, .mobius = mobius, .columns = first_columns(count)};
    slices_create(&room.slices, &scratch, psi->space.layout, sums->direction, count);
    room.squares = pool_take(&scratch, HOST_MEMORY, sizeof(double) * count * sums->slices);
    room.left = fermion_field(&scratch, wilson, ALL_SITES, count);
    if (sums->has_currents) {
        room.right = field_like(&scratch, &room.left, count);
        room.spare = field_like(&scratch, &room.left, count);
        room.hopper = hopper_of(&scratch, wilson, count);
    }
    if (!comm_agree(&domain->comm) && !domain->device.dry)
        measure(&room, sums, weight);
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}

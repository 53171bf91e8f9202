#include "lib/fields/bases/shared_basis.h"

#include "lib/fields/bases/shared_basis_kernels.h"

#include <assert.h>

KERNEL_DIRECTORY(directory, shared_basis_kernels);

enum {
    CPU_PIECE = 32,        /* triples: a tile of vectors then fits the first cache, and a batch the second */
    LEAST_GPU_PIECE = 8,   /* triples of a thread that forms products */
    MAX_PARTIALS = 1024,   /* of one product */
    SLABS = 16,            /* a rotation takes the triples in so many runs, and needs room for one */
    SLAB_GRANULARITY = 64, /* triples, so that a GPU's warps are whole */
    COMPLEX_FMA_FLOPS = 8,
};

static const struct shared_basis_kernels *kernels_for(const struct field *field)
{
    assert(field->precision != HALF);
    return directory[field->precision][field_target(field)];
}

static int divided_up(int number, int divisor)
{
    return (number + divisor - 1) / divisor;
}

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

static int triples_of(const struct field *field)
{
    return field_items(field) * (field->space.record / TRIPLE);
}

struct shared_basis shared_basis_create(struct pool *pool, struct space space, enum precision precision,
                                        int length)
{
    const struct field head = fields_create(pool, space, precision, 1, length);
    return (struct shared_basis){.head = head, .tail = head, .head_length = length, .length = length};
}

struct shared_basis shared_basis_extended(struct pool *pool, const struct shared_basis *head, int length)
{
    struct shared_basis basis = *head;
    basis.tail = fields_create(pool, head->head.space, head->head.precision, 1, length - head->length);
    basis.length = length;
    return basis;
}

struct field shared_vector(const struct shared_basis *basis, int number)
{
    const bool is_in_head = number < basis->head_length;
    struct field vector = is_in_head ? basis->head : basis->tail;
    const size_t offset = (size_t)column_bytes(&vector) * (is_in_head ? number : number - basis->head_length);
    for (int parity = EVEN; parity <= ODD; parity++)
        if (vector.part[parity].data)
            vector.part[parity].data = (char *)vector.part[parity].data + offset;
    return vector;
}

/* ---- Launches ---- */

static struct vector_run run_of(struct vector_range range, int parity)
{
    const struct shared_basis *basis = range.basis;
    assert(range.first + range.count <= basis->length);
    return (struct vector_run){.head = view_of(&basis->head, parity).data,
                               .tail = view_of(&basis->tail, parity).data,
                               .head_length = basis->head_length,
                               .stride = (size_t)column_bytes(&basis->head),
                               .triples = triples_of(&basis->head),
                               .first = range.first,
                               .count = range.count};
}

static struct triple_batch batch_of(const struct field *field, int parity, const struct columns *columns)
{
    return (struct triple_batch){.data = view_of(field, parity).data,
                                 .end = triples_of(field),
                                 .columns = field_columns(field),
                                 .record_shift = field->space.record == SPINOR ? 2 : 0,
                                 .listed = *columns};
}

static void launch_tiles(const struct field *model, const struct kernel *kernel,
                         struct shared_basis_args *args, int sets)
{
    const int tiles = divided_up(args->batch.listed.count, COLUMNS_IN_A_TILE);
    args->launch = (struct launch){.count = args->pieces, .columns = first_columns(tiles)};
    device_launch(field_device(model), kernel, &args->launch,
                  &(struct launch_options){.precision = model->precision, .chunk_items = 1, .sets = sets});
}

/* For kernels without sums, in which a GPU has a thread for each triple. */
static void launch_on_triples(const struct field *model, const struct kernel *kernel,
                              struct shared_basis_args *args)
{
    const int triples = args->batch.end - args->batch.first;
    args->pieces = device_is_gpu(field_device(model)) ? triples : divided_up(triples, CPU_PIECE);
    launch_tiles(model, kernel, args, 0);
}

/* Of a product of matrices, on one parity. */
static void count_work(struct vector_range range, int columns)
{
    const struct field *vector = &range.basis->head;
    const struct columns one = first_columns(1);
    for (int c = 0; c < columns; c++)
        field_count_work(vector, &one, COMPLEX_FMA_FLOPS * vector->space.record * range.count,
                         (1 + (double)range.count / columns) * column_bytes(vector));
}

static void copy(const struct shared_basis *basis, int first, const struct field *batch, bool fills_basis,
                 const struct columns *columns)
{
    const struct vector_range range = {.basis = basis, .first = first, .count = columns->count};
    FOR_EACH_PARITY(parity, &basis->head.space) {
        struct shared_basis_args args = {.vectors = run_of(range, parity),
                                         .batch = batch_of(batch, parity, columns),
                                         .fills_basis = fills_basis};
        launch_on_triples(batch, &kernels_for(batch)->copy, &args);
        field_count_work(batch, columns, 0, 2 * column_bytes(batch));
    }
}

void shared_basis_put(const struct shared_basis *basis, int first, const struct field *batch,
                      const struct columns *columns)
{
    copy(basis, first, batch, true, columns);
}

void shared_basis_get(struct field *batch, const struct shared_basis *basis, int first,
                      const struct columns *columns)
{
    copy(basis, first, batch, false, columns);
}

void field_fresh_noise(struct field *batch, uint64_t seed, const struct columns *columns)
{
    FOR_EACH_PARITY(parity, &batch->space) {
        struct shared_basis_args args = {.batch = batch_of(batch, parity, columns),
                                         .seed = 2 * seed + parity};
        launch_on_triples(batch, &kernels_for(batch)->noise, &args);
    }
}

/* ---- Products of matrices ---- */

/* The pieces that a product is summed over. They depend on the field alone, and so do its bits. */
static int partials_of(const struct field *field)
{
    const int triples = triples_of(field);
    const int wanted = device_is_gpu(field_device(field)) ? WARP * divided_up(triples, WARP * LEAST_GPU_PIECE)
                                                          : divided_up(triples, CPU_PIECE);
    return smaller(wanted, MAX_PARTIALS);
}

static int slab_triples(const struct field *field)
{
    return SLAB_GRANULARITY * divided_up(triples_of(field), SLAB_GRANULARITY * SLABS);
}

struct basis_room basis_room_create(struct pool *pool, const struct shared_basis *basis, int max_columns,
                                    bool rotates)
{
    const struct field *vector = &basis->head;
    const int length = basis->length, matrix_columns = rotates && length > max_columns ? length : max_columns;
    struct basis_room room = {
        .partials =
            pool_take(pool, DEVICE_MEMORY, sizeof(dcomplex) * length * max_columns * partials_of(vector)),
        .matrix = pool_take(pool, DEVICE_MEMORY, sizeof(dcomplex) * length * matrix_columns),
        .tree = sum_tree_create(pool, partials_of(vector), length * max_columns)};
    if (rotates)
        room.slab = view_create(pool, vector->precision, record_words(vector->precision, TRIPLE),
                                slab_triples(vector), length);
    return room;
}

void shared_basis_project(double complex *products, struct vector_range range, const struct field *w,
                          const struct columns *columns, const struct basis_room *room)
{
    struct device *device = field_device(w);
    const struct scalars totals = {
        .values = (double *)room->matrix, .stride = 2 * range.count, .count = 2 * range.count};
    const size_t bytes = scalars_bytes(totals, columns->count);
    device_clear(device, totals.values, bytes);
    FOR_EACH_PARITY(parity, &range.basis->head.space) {
        struct shared_basis_args args = {.vectors = run_of(range, parity),
                                         .batch = batch_of(w, parity, columns),
                                         .pieces = partials_of(w),
                                         .partials = room->partials};
        launch_tiles(w, &kernels_for(w)->multiply, &args,
                     device_is_gpu(device) ? divided_up(range.count, VECTORS_IN_A_GPU_TILE) : 0);
        args.launch = (struct launch){.count = args.pieces, .columns = first_columns(columns->count)};
        device_launch(device, &kernels_for(w)->add_pieces, &args.launch,
                      &(struct launch_options){.precision = w->precision,
                                               .chunk_items = MAX_PARTIALS,
                                               .sums = &totals,
                                               .sets = range.count,
                                               .tree = &room->tree});
        count_work(range, columns->count);
    }
    device_transfer(device, TO_HOST, products, totals.values, bytes);
}

void shared_basis_combine(struct field *out, struct vector_range range, const double complex *weights,
                          const struct columns *columns, const struct basis_room *room)
{
    device_transfer(field_device(out), TO_DEVICE, room->matrix, weights,
                    sizeof *weights * range.count * columns->count);
    FOR_EACH_PARITY(parity, &range.basis->head.space) {
        struct shared_basis_args args = {.vectors = run_of(range, parity),
                                         .batch = batch_of(out, parity, columns),
                                         .weights = room->matrix};
        launch_on_triples(out, &kernels_for(out)->combine, &args);
        count_work(range, columns->count);
    }
}

/* The new vectors of one slab wait in the room, in batches, until all have been formed. */
static void rotate_slab(struct vector_range range, int kept, int parity, int first_triple,
                        const struct basis_room *room)
{
    const struct field *vector = &range.basis->head;
    const size_t slab_bytes = (size_t)column_bytes(vector) / triples_of(vector) * slab_triples(vector);
    for (int is_copying = false; is_copying <= true; is_copying++) {
        for (int done = 0; done < kept; done += MAX_COLUMNS) {
            const int count = smaller(MAX_COLUMNS, kept - done);
            const struct vector_range new_ones = {range.basis, .first = range.first + done, .count = count};
            struct shared_basis_args args = {
                .vectors = run_of(is_copying ? new_ones : range, parity),
                .batch = {.data = (char *)room->slab.data + done * slab_bytes,
                          .first = first_triple,
                          .end = smaller(first_triple + slab_triples(vector), triples_of(vector)),
                          .columns = count,
                          .listed = first_columns(count)},
                .weights = room->matrix + (size_t)done * range.count,
                .fills_basis = true};
            launch_on_triples(vector, is_copying ? &kernels_for(vector)->copy : &kernels_for(vector)->combine,
                              &args);
        }
    }
}

void shared_basis_rotate(struct vector_range range, const double complex *weights, int kept,
                         const struct basis_room *room)
{
    const struct field *vector = &range.basis->head;
    if (device_skips_work(field_device(vector)))
        return;
    device_transfer(field_device(vector), TO_DEVICE, room->matrix, weights,
                    sizeof *weights * range.count * kept);
    FOR_EACH_PARITY(parity, &vector->space) {
        for (int first = 0; first < triples_of(vector); first += slab_triples(vector))
            rotate_slab(range, kept, parity, first, room);
        count_work(range, kept);
    }
}

#include "lib/fields/bases/basis.h"

#include "lib/fields/bases/basis_kernels.h"

NARROW_KERNEL_DIRECTORY(directory, basis_kernels);

static const struct basis_kernels *kernels_for(const struct field *field)
{
    return directory[field->precision][field_target(field)];
}

static int sets_for(int products)
{
    return (products + PRODUCTS_IN_A_SET - 1) / PRODUCTS_IN_A_SET;
}

/* From one vector to the next, on one parity. */
static size_t stride_of(const struct basis *basis)
{
    return (size_t)column_bytes(&basis->first) * field_columns(&basis->first);
}

struct basis basis_create(struct pool *pool, struct space space, enum precision precision, int length,
                          int columns)
{
    struct basis basis = {.first = fields_create(pool, space, precision, columns, length)};
    basis.tree = sum_tree_create(pool, field_items(&basis.first), sets_for(length) * columns);
    return basis;
}

struct field basis_vector(const struct basis *basis, int number)
{
    struct field vector = basis->first;
    for (int parity = EVEN; parity <= ODD; parity++)
        if (vector.part[parity].data)
            vector.part[parity].data = (char *)vector.part[parity].data + number * stride_of(basis);
    return vector;
}

static struct vectors vectors_of(const struct basis *basis, int parity, int count)
{
    return (struct vectors){
        .first = view_of(&basis->first, parity), .stride = stride_of(basis), .count = count};
}

void basis_project(const struct scalars *products, const struct basis *basis, const struct field *w,
                   const struct columns *columns)
{
    const int count = products->count / 2;
    FOR_EACH_PARITY(parity, &w->space) {
        struct products_args args = {.launch = {.count = field_items(w), .columns = *columns},
                                     .w = view_of(w, parity),
                                     .basis = vectors_of(basis, parity, count)};
        device_launch(
            field_device(w), &kernels_for(w)->products, &args.launch,
            &(struct launch_options){
                .precision = w->precision, .sums = products, .sets = sets_for(count), .tree = &basis->tree});
        field_count_work(w, columns, 8 * w->space.record * count,
                         (count + sets_for(count)) * column_bytes(w));
    }
}

/* `args` lacks the fields. */
static void add_terms(struct terms_args args, const struct field *out, const struct basis *basis,
                      const struct scalars *sums, const struct columns *columns)
{
    const int count = args.weights.count / 2, terms = args.adds ? count + 1 : count;
    FOR_EACH_PARITY(parity, &out->space) {
        args.out = view_of(out, parity);
        args.basis = vectors_of(basis, parity, count);
        field_launch(out, &kernels_for(out)->terms, &args.launch, columns, sums);
        field_count_work(out, columns, 8 * out->space.record * terms, (terms + 1) * column_bytes(out));
    }
}

void basis_orthogonalise(const struct orthogonalisation *orthogonalisation, const struct columns *columns)
{
    const struct orthogonalisation *o = orthogonalisation;
    add_terms(
        (struct terms_args){.adds = true, .weights = *o->products, .norms2 = o->norms2, .size = o->size},
        o->w, o->basis, o->sums, columns);
}

void basis_add(const struct expansion *expansion, const struct columns *columns)
{
    const struct expansion *e = expansion;
    add_terms((struct terms_args){.adds = e->adds, .weights = *e->weights, .lengths = e->lengths}, e->out,
              e->basis, NULL, columns);
}

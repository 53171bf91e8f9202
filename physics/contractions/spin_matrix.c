#include "physics/contractions/spin_matrix.h"

#include "dslash/gamma.h"

spin_matrix spin_gamma(double complex factor, int n)
{
    static const double complex powers_of_i[4] = {1, I, -1, -I};
    spin_matrix g = {0};
    for (int row = 0; row < 4; row++) {
        const double complex z = factor * powers_of_i[product_turns(n, row) % 4];
        g.e[row][product_partner(n, row)] = dcomplex_of(creal(z), cimag(z));
    }
    return g;
}

spin_matrix spin_sum(spin_matrix a, spin_matrix b)
{
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 4; column++)
            a.e[row][column] = dadd(a.e[row][column], b.e[row][column]);
    return a;
}

spin_matrix spin_product(spin_matrix a, spin_matrix b)
{
    spin_matrix product = {0};
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 4; column++)
            for (int k = 0; k < 4; k++)
                product.e[row][column] = dmul_add(product.e[row][column], a.e[row][k], b.e[k][column]);
    return product;
}

spin_matrix spin_transposed(spin_matrix a)
{
    spin_matrix b;
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 4; column++)
            b.e[row][column] = a.e[column][row];
    return b;
}

#include "physics/gauge/flow_kernels.h"

#include "lib/device/kernel.h"
#include "lib/fields/gauge_links.h"

/* The words are the entries 01, 12 and 20, and the imaginary parts of 00 and 11. */
INLINE void words_of_generator(real words[GENERATOR_WORDS], colour_matrix x)
{
    UNROLL
    for (int i = 0; i < 3; i++) {
        words[2 * i] = x.e[i][(i + 1) % 3].re;
        words[2 * i + 1] = x.e[i][(i + 1) % 3].im;
    }
    words[6] = x.e[0][0].im;
    words[7] = x.e[1][1].im;
}

INLINE colour_matrix generator_of_words(const real words[GENERATOR_WORDS])
{
    colour_matrix x;
    UNROLL
    for (int i = 0; i < 3; i++) {
        x.e[i][(i + 1) % 3] = cplx_of(words[2 * i], words[2 * i + 1]);
        x.e[(i + 1) % 3][i] = cplx_of(-words[2 * i], words[2 * i + 1]);
    }
    x.e[0][0] = cplx_of(splat(0), words[6]);
    x.e[1][1] = cplx_of(splat(0), words[7]);
    x.e[2][2] = cplx_of(splat(0), -words[6] - words[7]);
    return x;
}

INLINE colour_matrix force_on(const struct flow_stage_args *a, struct gauge_site x, int mu)
{
    colour_matrix staples = matrix_diagonal(0);
    NO_UNROLL
    for (int nu = 0; nu < 4; nu++)
        if (nu != mu && a->toward >> nu & 1)
            staples = add_staples(staples, &a->in, &a->in, x, mu, nu);
    return matrix_generator(matrix_mul(staples, matrix_adjoint(load_link(&a->in, x, mu))));
}

INLINE void flow_stage_item(const struct flow_stage_args *a, struct work work)
{
    const struct gauge_site x = gauge_site_of_item(&a->in, work.item);
    for (int mu = work.first_slot; mu < work.end_slot; mu++) {
        real exponent[GENERATOR_WORDS], earlier[GENERATOR_WORDS];
        words_of_generator(exponent, matrix_scale(splat(a->of_force), force_on(a, x, mu)));
        if (a->of_exponent != 0) {
            load_words(earlier, a->exponents, work.item, mu, GENERATOR_WORDS);
            UNROLL
            for (int w = 0; w < GENERATOR_WORDS; w++)
                exponent[w] += a->of_exponent * earlier[w];
        }
        store_words(a->exponents, work.item, mu, GENERATOR_WORDS, exponent, false);

        colour_matrix rotation = matrix_diagonal(1);
        if (a->moving >> mu & 1)
            rotation = matrix_exponential(generator_of_words(exponent));
        const colour_matrix link = matrix_mul(rotation, load_link(&a->in, x, mu));
        store_matrix(a->out.links[mu], gauge_item(&a->out, x), 0, link, true);
    }
}

KERNEL(flow_stage, flow_stage_item, struct flow_stage_args, 0)

KERNEL_TABLE(flow_kernels) = {ENTRY(flow_stage)};

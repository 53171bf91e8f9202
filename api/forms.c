#include "api/forms.h"

static const struct form_choice choices[] = {
    [QV_FULL] = {.form = WHOLE, .parity = ODD},
    [QV_SCHUR_ASYMMETRIC] = {.form = ASYMMETRIC, .parity = ODD},
    [QV_SCHUR_SYMMETRIC] = {.form = SYMMETRIC, .parity = ODD},
    [QV_EVEN_SCHUR_ASYMMETRIC] = {.form = ASYMMETRIC, .parity = EVEN},
    [QV_EVEN_SCHUR_SYMMETRIC] = {.form = SYMMETRIC, .parity = EVEN},
    [QV_EVEN_SQUARE] = {.form = ASYMMETRIC, .parity = EVEN, .is_square = true},
    [QV_ODD_SQUARE] = {.form = ASYMMETRIC, .parity = ODD, .is_square = true},
};

static bool is_schur(const struct form_choice *choice)
{
    return choice->form != WHOLE && !choice->is_square;
}

bool take_form(struct form_choice *choice, const qv_operator *op, qv_form form)
{
    qv_context *context = op->context;
    const bool is_known = (int)form >= 0 && (int)form < COUNT_OF(choices);
    *choice = choices[is_known ? form : QV_FULL];
    if (!require(context, is_known, "the form is unknown"))
        return false;
    if (!is_staggered(op))
        return require(context, choice->parity == ODD && !choice->is_square,
                       "the squares, and the forms on even sites, are for staggered quarks only");
    return require(context, !is_schur(choice) || op->fermion->diagonal != 0,
                   "staggered quarks have no Schur form at mass 0: QV_EVEN_SQUARE or QV_ODD_SQUARE would do");
}

static void check_staggered_options(qv_context *context, const struct form_choice *choice,
                                    const qv_solver_options *given)
{
    require(context, !given->multigrid, "multigrid does not serve staggered quarks");
    require(context, !is_schur(choice) || given->equations == QV_PLAIN,
            "a Schur form of staggered quarks takes only the equations QV_PLAIN: for M^+ M on one parity, "
            "choose the form QV_EVEN_SQUARE or QV_ODD_SQUARE");
    require(context, !choice->is_square || given->equations != QV_NORMAL,
            "a square is M^+ M already: choose the equations QV_PLAIN or QV_SHIFTED");
    require(context, !choice->is_square || given->stop != QV_STOP_SLICES,
            "QV_STOP_SLICES does not serve a square: QV_FULL or a Schur form would do");
}

struct solver_options solver_options_for(const qv_operator *op, const qv_solver_options *given)
{
    struct form_choice choice;
    take_form(&choice, op, given->form);
    if (is_staggered(op))
        check_staggered_options(op->context, &choice, given);
    require(op->context, !is_mobius(op) || !given->multigrid, "multigrid does not serve domain-wall quarks");

    /* To a solver, a square is the normal equations of an even-odd form. */
    qv_solver_options restated = *given;
    restated.form = (qv_form)choice.form;
    if (choice.is_square && given->equations == QV_PLAIN)
        restated.equations = QV_NORMAL;
    struct solver_options options =
        solver_options_of(&restated, op->time_direction, &op->context->core.domain);
    options.is_on_even_sites = choice.parity == EVEN;
    return options;
}

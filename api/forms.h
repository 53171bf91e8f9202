/* The forms of quiver.h in the terms of the layers below, and which of them suit an operator. */
#ifndef API_FORMS_H
#define API_FORMS_H

#include "api/handles.h"

struct form_choice {
    enum form form;
    int parity;     /* of any but the whole form */
    bool is_square; /* the action's own, in place of the Schur complement: see struct fermion_ops */
};

/* False after a failure, which is this rank's alone. */
bool take_form(struct form_choice *choice, const qv_operator *op, qv_form form);

/* solver_options_of, for any form that suits the operator. */
struct solver_options solver_options_for(const qv_operator *op, const qv_solver_options *given);

#endif

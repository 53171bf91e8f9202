/* What the constructors of all actions share. */
#ifndef API_OPERATOR_H
#define API_OPERATOR_H

#include "api/handles.h"

/* An operator that still lacks its fermion. NULL after a failure, which is this rank's alone. */
qv_operator *operator_begin(qv_context *context);

/* Ends the call, on whose status the ranks have agreed. The caller gets the operator, unless it failed. */
qv_status operator_finish(qv_context *context, qv_operator *self, qv_operator **op);

#endif

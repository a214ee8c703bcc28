/* The few contexts that a program's threads share. None is made before a call needs it. */
#ifndef KETLA_LAPACK_CONTEXTS_H
#define KETLA_LAPACK_CONTEXTS_H

#include <stdbool.h>

#include "ketla/context.h"

/* Waits for a free context, so that timing never decides who answers a call. Returns null if the
 * backend does not work in this process. */
ketla_context *kt_borrow_context(void);

/* The context gives up its scratch after a failure, or if it holds much. */
void kt_return_context(ketla_context *context, bool failed);

#endif

/* LAPACK's drivers, in terms of Ketla's calls. */
#ifndef KETLA_LAPACK_DRIVERS_H
#define KETLA_LAPACK_DRIVERS_H

#include "lapack/call.h"

/* Answers a call whose arguments are legal, and sets INFO. Otherwise it returns the reason why not,
 * which lasts until the context's next call, and A is then as it was. */
const char *kt_answer(ketla_context *context, const kt_lapack_call *call);

#endif

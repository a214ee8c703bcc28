#ifndef KETLA_LAPACK_DISPATCH_H
#define KETLA_LAPACK_DISPATCH_H

#include "lapack/call.h"

/* Has Ketla or the host's routine answer the call. Returns what that routine does, or else 0. */
intptr_t kt_dispatch(const kt_lapack_call *call);

#endif

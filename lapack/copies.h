/* NumPy transposes a matrix into LAPACK's arrays, and the vectors out of them, by one strided ?copy
 * for each column. On one core that takes several times as long as a GPU's factorisation, so the
 * crew shares those copies. */
#ifndef KETLA_LAPACK_COPIES_H
#define KETLA_LAPACK_COPIES_H

#include "lapack/call.h"

/* Marks this thread's copies into and out of the call's arrays as worth sharing, in place of an
 * earlier call's. The call may be a query, since its addresses are only compared with others. */
void kt_expect_copies(const kt_lapack_call *call);

#endif

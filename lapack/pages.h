/* A program's outputs are often fresh memory. Its pages are brought in while the backend computes,
 * so that the download need not wait for them one by one. */
#ifndef KETLA_LAPACK_PAGES_H
#define KETLA_LAPACK_PAGES_H

#include "lapack/call.h"

/* Has the crew bring in the pages of U and VT, which changes none of their bytes. If this returns
 * true, kt_join_crew() must follow before the call ends. The arguments must be legal. */
bool kt_start_paging(const kt_lapack_call *call);

#endif

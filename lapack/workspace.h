/* LAPACK's rules for workspace. Ketla uses none of it, but any call may still go to the host. */
#ifndef KETLA_LAPACK_WORKSPACE_H
#define KETLA_LAPACK_WORKSPACE_H

#include "lapack/call.h"

/* Tells whether every length of workspace is positive, which it is not in a query. */
bool kt_has_workspace(const kt_lapack_call *call);

/* Makes the call's query on the host. That checks the other arguments, sets INFO, and leaves the
 * best lengths at the start of the workspace, where LAPACK's callers expect them. */
void kt_query_workspace(const kt_lapack_call *call);

/* After the query: tells whether each length is at least the best one or the documented one. */
bool kt_workspace_suffices(const kt_lapack_call *call);

#endif

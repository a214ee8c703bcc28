/* The orders from which a backend is faster than the host's LAPACK. */
#ifndef KETLA_LAPACK_THRESHOLDS_H
#define KETLA_LAPACK_THRESHOLDS_H

#include "lapack/call.h"

/* Until the backend is known, this tells whether any backend would take the call. */
bool kt_reaches_threshold(const kt_lapack_call *call);

void kt_use_thresholds_of(ketla_space space);

#endif

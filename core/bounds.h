/* The unit of the error bounds in docs/accuracy.md, which the fast paths' guards work against. */
#ifndef KETLA_CORE_BOUNDS_H
#define KETLA_CORE_BOUNDS_H

#include <math.h>

#include "core/view.h"

/* N epsilon for a rows x cols matrix. The bounds are 30 of these, and at most 1e-2. */
static inline double kt_rounding_unit(ketla_dtype dtype, int64_t rows, int64_t cols) {
    return fmin((double)kt_max(rows, cols) * kt_epsilon(dtype), 1e-2 / 30);
}

#endif

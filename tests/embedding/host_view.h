/* For threads and child processes, which cannot use the support library's operands and checks. */
#ifndef KETLA_TESTS_EMBEDDING_HOST_VIEW_H
#define KETLA_TESTS_EMBEDDING_HOST_VIEW_H

#include "tests/support/support.h"

/* A reference matrix as an operand: all of it as c128, or its real parts as f64. */
static inline ketla_matrix host_view(ketla_dtype dtype, host_matrix a) {
    int64_t step = dtype == KETLA_F64 ? 2 : 1;
    return ketla_strided(dtype, a.data, a.rows, a.cols, step, step * a.rows);
}

#endif

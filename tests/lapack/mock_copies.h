/* The copies of the BLAS in NumPy's wheels. */
#ifndef KETLA_TESTS_MOCK_COPIES_H
#define KETLA_TESTS_MOCK_COPIES_H

#include "ketla/types.h"

typedef void mock_copy(const int64_t *count, const double *source, const int64_t *source_step,
                       double *target, const int64_t *target_step);
KETLA_API mock_copy scipy_dcopy_64_, scipy_zcopy_64_;

/* Returns how many of this thread's copies have reached the mock. */
KETLA_API int64_t mock_copy_count(void);

#endif

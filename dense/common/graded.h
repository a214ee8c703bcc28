/* A matrix is graded if some rows are far smaller than others, as beside a penalty term. Its small
 * eigenvalues are well determined, but an error of epsilon times the norm hides them. */
#ifndef KETLA_DENSE_COMMON_GRADED_H
#define KETLA_DENSE_COMMON_GRADED_H

#include <math.h>

#include "core/base.h"

/* A row or a value below this share of the largest counts as small. */
static inline double kt_small_share(ketla_dtype dtype) {
    return kt_is_single(dtype) ? 0x1p-5 : 0x1p-10;
}

/* Judges a matrix by the sizes of its rows. Rows of zeros do not count. */
static inline bool kt_is_graded(ketla_dtype dtype, const double *sizes, int64_t count) {
    double smallest = INFINITY, largest = 0;
    for (int64_t i = 0; i < count; i++) {
        smallest = sizes[i] > 0 && sizes[i] < smallest ? sizes[i] : smallest;
        largest = sizes[i] > largest ? sizes[i] : largest;
    }
    return smallest < kt_small_share(dtype) * largest;
}

/* An arrow matrix is small but for its hubs, which are at most so many rows and columns. */
static inline int64_t kt_most_hubs(int64_t order) {
    return kt_min(16, (order - 1) / 2);
}

#endif

/* Calling LAPACK: dispatch by type, checked narrowing, and workspace. */
#ifndef KETLA_BACKENDS_CPU_LAPACK_H
#define KETLA_BACKENDS_CPU_LAPACK_H

#include <inttypes.h>

#include "backends/cpu/vendor/routines.h"
#include "core/backend.h"

#define BY_PRECISION(dtype, single, twice, ...)                                                    \
    (kt_is_single(dtype) ? single(__VA_ARGS__) : twice(__VA_ARGS__))
#define LAPACK_REAL(dtype, name, ...)                                                              \
    BY_PRECISION(dtype, LAPACKE_s##name##_work, LAPACKE_d##name##_work, LAPACK_COL_MAJOR,          \
                 __VA_ARGS__)
#define LAPACK_COMPLEX(dtype, name, ...)                                                           \
    BY_PRECISION(dtype, LAPACKE_c##name##_work, LAPACKE_z##name##_work, LAPACK_COL_MAJOR,          \
                 __VA_ARGS__)
#define LAPACK_EITHER(dtype, real_name, complex_name, ...)                                         \
    (ketla_dtype_is_complex(dtype) ? LAPACK_COMPLEX(dtype, complex_name, __VA_ARGS__)              \
                                   : LAPACK_REAL(dtype, real_name, __VA_ARGS__))
#define LAPACK_ANY(dtype, name, ...) LAPACK_EITHER(dtype, name, name, __VA_ARGS__)

/* A matrix's arguments, once cpu_takes() has passed it. */
#define ROWS(a) ((lapack_int)(a).rows)
#define COLS(a) ((lapack_int)(a).cols)
#define STORAGE(a) (a).data, (lapack_int)kt_leading(a)

/* Workspace is sized here, in integers: LAPACK's own answers pass through a float. This is twice
 * the width of its panels, and the room for their triangular factor. */
enum { CPU_GROUP = 64, CPU_GROUP_FACTOR = 65 * 64 };

static inline bool cpu_fits(kt_lane *lane, int64_t size) {
    if (size != (lapack_int)size) {
        lane->fail(lane, KETLA_ERROR_OVERFLOW,
                   "a size of %" PRId64 " overflows this build's 32-bit LAPACK", size);
    }
    return lane->status == KETLA_OK;
}

static inline bool cpu_takes(kt_lane *lane, ketla_matrix a) {
    return cpu_fits(lane, kt_max(kt_max(a.rows, a.cols), kt_leading(a)));
}

/* So many elements, whose count LAPACK will be told; null if the lane fails. There is one to
 * spare, for a gemv that reads past its vector. */
static inline void *cpu_workspace(kt_lane *lane, int64_t count, int64_t element_size) {
    cpu_fits(lane, count);
    return lane->workspace(lane, KETLA_DEVICE,
                           kt_size_product(kt_size_sum(count, 1), element_size));
}

/* Adds the spare elements of a slot's pieces to the bytes of a workspace query. */
static inline int64_t cpu_with_spares(int64_t bytes) {
    return kt_size_sum(bytes, 512);
}

static inline ketla_matrix cpu_work_matrix(kt_lane *lane, ketla_dtype dtype, int64_t rows,
                                           int64_t cols) {
    void *data = cpu_workspace(lane, kt_size_product(rows, cols), ketla_dtype_size(dtype));
    return ketla_col_major(dtype, data, rows, cols);
}

static inline double cpu_cubic_work(ketla_matrix a) {
    return (double)a.rows * (double)a.cols * (double)kt_min(a.rows, a.cols);
}

/* A negative info is a fault of ours. Gives a positive one, or 0. */
static inline int64_t cpu_check_info(kt_lane *lane, const char *routine, int64_t info) {
    if (info < 0) {
        lane->fail(lane, KETLA_ERROR_BACKEND, "%s refused its argument %" PRId64, routine, -info);
    }
    return kt_max(info, 0);
}

#endif

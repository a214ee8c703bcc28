/* Sparse triangular solves, with the right-hand sides shared among threads, and their residuals. */
#include <complex.h>
#include <math.h>

#include "backends/cpu/ranges.h"
#include "backends/cpu/sparse/slots.h"

typedef struct substitution {
    ketla_sparse t;
    ketla_matrix x;
    bool forward;
} substitution;

typedef struct residual_job {
    ketla_sparse a;
    ketla_matrix x, b, r, errors;
} residual_job;

#define TEMPLATE "backends/cpu/sparse/substitute_template.h"
#include "backends/cpu/sparse/each_type.h"

void cpu_substitute(kt_lane *lane, ketla_triangle triangle, ketla_sparse t, kt_indices order,
                    ketla_matrix x) {
    (void)order;
    cpu_for_ranges(cpu_loop_threads(lane, kt_size_product(t.count, x.cols)), x.cols, kt_counting(),
                   OF_TYPE(t.dtype, substitute), &(substitution){t, x, triangle == KETLA_LOWER});
}

void cpu_residual(kt_lane *lane, ketla_sparse a, ketla_matrix x, ketla_matrix b, ketla_matrix r,
                  ketla_matrix errors) {
    cpu_for_ranges(cpu_loop_threads(lane, kt_size_product(a.count, x.cols)), a.rows, kt_offsets(a),
                   OF_TYPE(a.dtype, residual), &(residual_job){a, x, b, r, errors});
}

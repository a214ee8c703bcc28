/* Sparse triangular solves, with the right-hand sides shared among threads. */
#include <complex.h>

#include "backends/cpu/sparse/ranges.h"
#include "backends/cpu/sparse/slots.h"

typedef struct substitution {
    ketla_sparse t;
    ketla_matrix x;
    bool forward;
} substitution;

#define TEMPLATE "backends/cpu/sparse/substitute_template.h"
#include "backends/cpu/sparse/each_type.h"

void cpu_substitute(kt_lane *lane, ketla_triangle triangle, ketla_sparse t, kt_indices order,
                    ketla_matrix x) {
    (void)order;
    cpu_for_ranges(cpu_loop_threads(lane, kt_size_product(t.count, x.cols)), x.cols, kt_counting(),
                   OF_TYPE(t.dtype, substitute), &(substitution){t, x, triangle == KETLA_LOWER});
}

/* Conversion to and from dense matrices. */
#include <math.h>

#include "backends/cpu/ranges.h"
#include "backends/cpu/sparse/slots.h"

/* So many rows are walked side by side, which suits either layout. */
enum { BAND = 16 };

typedef struct dense_job {
    ketla_matrix dense;
    ketla_sparse sparse;
    double threshold;
    int64_t *counts; /* null when gathering */
} dense_job;

static inline bool is_kept(double re, double im, double threshold) {
    if (!(fabs(re) <= threshold && fabs(im) <= threshold)) {
        return true;
    }
    return im != 0 && hypot(re, im) > threshold;
}

#define TEMPLATE "backends/cpu/sparse/dense_template.h"
#include "backends/cpu/sparse/each_type.h"

static void visit_rows(kt_lane *lane, dense_job *job) {
    ketla_matrix a = job->dense;
    cpu_for_ranges(cpu_loop_threads(lane, a.rows * a.cols), a.rows, kt_counting(),
                   OF_TYPE(a.dtype, keep), job);
}

int64_t cpu_count_kept(kt_lane *lane, ketla_matrix a, double threshold, int64_t *offsets) {
    visit_rows(lane, &(dense_job){a, .threshold = threshold, .counts = offsets + 1});
    return cpu_accumulate(offsets, a.rows);
}

void cpu_gather_kept(kt_lane *lane, ketla_matrix a, double threshold, ketla_sparse c) {
    visit_rows(lane, &(dense_job){a, c, threshold, NULL});
}

void cpu_scatter(kt_lane *lane, ketla_sparse a, ketla_matrix target) {
    cpu_for_ranges(cpu_loop_threads(lane, a.count), a.count, kt_counting(),
                   OF_TYPE(a.dtype, scatter), &(dense_job){target, .sparse = a});
}

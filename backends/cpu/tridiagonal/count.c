/* The Sturm count, as the number of pivots of t - shift that are not positive. Unlike the minors
 * that bisection uses, the pivots need no change to the matrix. */
#include <math.h>

#include "backends/cpu/ranges.h"
#include "backends/cpu/tridiagonal/slots.h"

/* Shifts that go down the matrix together, so that their divisions overlap. */
enum { GROUP = 4 };

typedef struct count_job {
    int64_t order, length;
    const double *diagonal, *offdiagonal, *shifts;
    double *counts;
} count_job;

static void count_group(const count_job *job, int64_t first) {
    double shifts[GROUP];
    double pivots[GROUP];
    int64_t counts[GROUP] = {0};
    for (int j = 0; j < GROUP; j++) {
        shifts[j] = job->shifts[kt_min(first + j, job->length - 1)];
        pivots[j] = 1;
    }
    double square = 0;
    for (int64_t i = 0; i < job->order; i++) {
        for (int j = 0; j < GROUP; j++) {
            double pivot = (job->diagonal[i] - shifts[j]) - square / pivots[j];
            counts[j] += pivot <= 0;
            /* No square is above 1, so the next quotient is finite. */
            if (fabs(pivot) < DBL_MIN) {
                pivot = pivot > 0 ? DBL_MIN : -DBL_MIN;
            }
            pivots[j] = pivot;
        }
        square = job->offdiagonal[i] * job->offdiagonal[i];
    }
    for (int j = 0; j < GROUP && first + j < job->length; j++) {
        job->counts[first + j] = (double)counts[j];
    }
}

static void count_groups(void *job, cpu_range range) {
    for (int64_t group = range.first; group < range.end; group++) {
        count_group(job, group * GROUP);
    }
}

void cpu_count_eigenvalues(kt_lane *lane, ketla_matrix t, ketla_matrix shifts,
                           ketla_matrix counts) {
    count_job job = {.order = t.rows,
                     .length = shifts.rows,
                     .diagonal = t.data,
                     .offdiagonal = kt_columns(t, 1, 1).data,
                     .shifts = shifts.data,
                     .counts = counts.data};
    cpu_for_ranges(cpu_loop_threads(lane, kt_size_product(t.rows, shifts.rows)),
                   (shifts.rows + GROUP - 1) / GROUP, kt_counting(), count_groups, &job);
}

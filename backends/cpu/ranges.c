#include "backends/cpu/ranges.h"

#include <omp.h>

/* Enough that threads of unequal speed end together. */
enum { RANGES_PER_THREAD = 16 };

static int64_t boundary(int64_t count, kt_indices before, int64_t range, int64_t ranges) {
    int64_t total = before.data != NULL ? kt_index(before, count) : count;
    int64_t share = total / ranges * range + total % ranges * range / ranges;
    if (range == ranges || before.data == NULL) {
        return range == ranges ? count : share;
    }
    return kt_search(before, 0, count, share);
}

void cpu_for_ranges(int threads, int64_t count, kt_indices before, cpu_range_body *body,
                    void *job) {
    if (threads == 1 || count == 1) {
        body(job, (cpu_range){0, count, 0});
        return;
    }
    int64_t ranges = (int64_t)threads * RANGES_PER_THREAD;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t i = 0; i < ranges; i++) {
        cpu_range range = {boundary(count, before, i, ranges),
                           boundary(count, before, i + 1, ranges), omp_get_thread_num()};
        if (range.first < range.end) {
            body(job, range);
        }
    }
}

int64_t cpu_accumulate(int64_t *sums, int64_t length) {
    sums[0] = 0;
    for (int64_t i = 0; i < length; i++) {
        sums[i + 1] += sums[i];
    }
    return sums[length];
}

/* What a context's lane adds to core/base.h: a device, scratch in its memory, and forking. */
#ifndef KETLA_CORE_LANE_H
#define KETLA_CORE_LANE_H

#include "core/base.h"

/* Fails the lane if its stream is capturing a graph. The reason completes "a call that". */
void kt_refuse_capture(kt_lane *lane, const char *reason);

const kt_device *kt_device_of(kt_lane *lane);

static inline const kt_tuning *kt_tuning_of(kt_lane *lane) {
    return &kt_device_of(lane)->tuning;
}

/* What a higher layer keeps on the context from call to call. Trimming the context calls clear(),
 * which frees the contents and sets them to null. */
typedef struct kt_cache {
    void *contents;
    void (*clear)(kt_lane *lane, struct kt_cache *cache);
} kt_cache;

kt_cache *kt_cache_of(kt_lane *lane);

/* Returns the bytes that the scratch limit still allows. */
int64_t kt_scratch_room(kt_lane *lane);

/* Makes sure of so much scratch of each kind, or fails. It comes before a call takes any. */
void kt_scratch_reserve(kt_lane *lane, int64_t bytes, int64_t host_bytes);

/* Returns an uninitialised plain matrix in the backend's memory. Its data is null if the lane has
 * failed. */
ketla_matrix kt_scratch(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols);

/* The vendors' products are faster on a matrix whose columns are aligned. */
static inline int64_t kt_aligned_rows(int64_t rows) {
    return (rows + 31) / 32 * 32;
}

static inline ketla_matrix kt_aligned_scratch(kt_lane *lane, ketla_dtype dtype, int64_t rows,
                                              int64_t cols) {
    return kt_rows(kt_scratch(lane, dtype, kt_aligned_rows(rows), cols), 0, rows);
}

/* Makes up to `count` private lanes of the call's own lane, each ordered after its work so far, and
 * returns how many it wrote to `lanes`: none if it fails. Each has one thread and a share of
 * the scratch limit. Each may be driven by a thread of its own, between the two calls below. None
 * reports progress. */
int32_t kt_fork(kt_lane *lane, int32_t count, kt_lane **lanes);

/* These do not nest. core/call.c runs them for a call's own lane. */
void kt_enter_fork(kt_lane *fork);
void kt_leave_fork(kt_lane *fork);

/* Returns how many forks should run at once. That is 1 under a scratch limit, which they would have
 * to split, and under an allocator, which is promised the calling thread. */
int64_t kt_parallel_lanes(kt_lane *lane);

/* Orders the lane after its forks, releases their scratch, and takes over their first failure. */
void kt_join(kt_lane *lane, int32_t count, kt_lane *const *lanes);

#endif

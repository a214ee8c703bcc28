/* The slots that read and write integers alone. */
#include <stdatomic.h>

#include "backends/cpu/ranges.h"
#include "backends/cpu/sparse/slots.h"

typedef struct inspection {
    ketla_sparse a;
    atomic_bool out_of_range;
    atomic_int_fast64_t descents;
} inspection;

static inline bool is_in_range(ketla_sparse a, int64_t entry) {
    return (uint64_t)kt_index(kt_col_indices(a), entry) < (uint64_t)a.cols &&
           (a.format == KETLA_CSR ||
            (uint64_t)kt_index(kt_row_indices(a), entry) < (uint64_t)a.rows);
}

/* Whether an entry, not the first, fails to follow the one before it. */
static inline bool descends(ketla_sparse a, int64_t entry) {
    kt_indices rows = kt_row_indices(a);
    if (a.format == KETLA_COO && kt_index(rows, entry) != kt_index(rows, entry - 1)) {
        return kt_index(rows, entry) < kt_index(rows, entry - 1);
    }
    return kt_index(kt_col_indices(a), entry) <= kt_index(kt_col_indices(a), entry - 1);
}

/* The usual case, in a form that the compiler vectorises. */
static void inspect_narrow_rows(void *argument, cpu_range range) {
    enum { STRETCH = 1 << 30 };
    inspection *job = argument;
    const int32_t *columns = job->a.col_indices;
    int32_t lowest = job->a.base;
    int32_t highest = (int32_t)kt_min(job->a.cols - 1 + lowest, INT32_MAX);
    int32_t outside = !is_in_range(job->a, range.first);
    for (int64_t first = kt_max(range.first, 1); first < range.end; first += STRETCH) {
        int32_t descents = 0;
        for (int64_t p = first, end = kt_min(first + STRETCH, range.end); p < end; p++) {
            outside |= (columns[p] < lowest) | (columns[p] > highest);
            descents += columns[p] <= columns[p - 1];
        }
        job->descents += descents;
    }
    if (outside) {
        job->out_of_range = true;
    }
}

static void inspect_entries(void *argument, cpu_range range) {
    inspection *job = argument;
    ketla_sparse a = job->a;
    int sound = is_in_range(a, range.first);
    int64_t descents = 0;
    for (int64_t p = kt_max(range.first, 1); p < range.end; p++) {
        sound &= is_in_range(a, p);
        descents += descends(a, p);
    }
    job->descents += descents;
    if (!sound) {
        job->out_of_range = true;
    }
}

static int64_t first_bad_offset(ketla_sparse a) {
    kt_indices offsets = kt_offsets(a);
    if (kt_index(offsets, 0) != 0) {
        return 0;
    }
    for (int64_t i = 1; i <= a.rows; i++) {
        if (kt_index(offsets, i) < kt_index(offsets, i - 1)) {
            return i;
        }
    }
    return kt_index(offsets, a.rows) == a.count ? INT64_MAX : a.rows;
}

/* Canonical CSR descends only where a row starts. */
static int64_t descents_between_rows(ketla_sparse a) {
    int64_t descents = 0;
    for (int64_t i = 1; i < a.rows && a.format == KETLA_CSR; i++) {
        int64_t start = kt_index(kt_offsets(a), i);
        descents += start > 0 && start < kt_index(kt_offsets(a), i + 1) && descends(a, start);
    }
    return descents;
}

kt_findings cpu_inspect(kt_lane *lane, ketla_sparse a) {
    kt_findings found = {a.format == KETLA_CSR ? first_bad_offset(a) : INT64_MAX, INT64_MAX, true};
    if (found.bad_offset != INT64_MAX || a.count == 0) {
        return found;
    }
    inspection job = {.a = a};
    cpu_for_ranges(
        cpu_loop_threads(lane, a.count), a.count, kt_counting(),
        a.format == KETLA_CSR && a.index_bits == 32 ? inspect_narrow_rows : inspect_entries, &job);
    if (job.out_of_range) {
        for (found.bad_entry = 0; is_in_range(a, found.bad_entry); found.bad_entry++) {
        }
    }
    found.canonical = job.descents == descents_between_rows(a);
    return found;
}

typedef struct index_job {
    kt_indices table, keys, target;
    int64_t length;
    atomic_uint_fast64_t sum;
} index_job;

static void sum_terms(void *argument, cpu_range range) {
    index_job *job = argument;
    uint64_t sum = 0;
    for (int64_t i = range.first; i < range.end; i++) {
        sum += kt_checksum_term(i, kt_index(job->table, i));
    }
    job->sum += sum;
}

uint64_t cpu_checksum(kt_lane *lane, kt_indices indices, int64_t count) {
    index_job job = {.table = indices};
    cpu_for_ranges(cpu_loop_threads(lane, count), count, kt_counting(), sum_terms, &job);
    return job.sum;
}

static void gather(void *argument, cpu_range range) {
    const index_job *job = argument;
    kt_indices table = job->table;
    kt_indices keys = job->keys;
    kt_indices target = job->target;
    for (int64_t i = range.first; i < range.end; i++) {
        kt_set_index(target, i, kt_index(table, keys.data != NULL ? kt_index(keys, i) : i));
    }
}

void cpu_gather_indices(kt_lane *lane, kt_indices table, kt_indices positions, int64_t count,
                        kt_indices target) {
    index_job job = {table, positions, .target = target};
    cpu_for_ranges(cpu_loop_threads(lane, count), count, kt_counting(), gather, &job);
}

static void rank_keys(void *argument, cpu_range range) {
    const index_job *job = argument;
    for (int64_t i = range.first; i < range.end; i++) {
        kt_set_index(job->target, i, kt_search(job->table, 0, job->length, kt_index(job->keys, i)));
    }
}

static void rank_counting(void *argument, cpu_range range) {
    const index_job *job = argument;
    kt_indices sorted = job->table;
    kt_indices target = job->target;
    int64_t length = job->length;
    int64_t below = kt_search(sorted, 0, length, range.first);
    for (int64_t i = range.first; i < range.end; i++) {
        while (below < length && kt_index(sorted, below) < i) {
            below++;
        }
        kt_set_index(target, i, below);
    }
}

void cpu_rank_indices(kt_lane *lane, kt_indices sorted, int64_t length, kt_indices keys,
                      int64_t count, kt_indices target) {
    index_job job = {sorted, keys, target, .length = length};
    cpu_for_ranges(cpu_loop_threads(lane, count + length), count, kt_counting(),
                   keys.data != NULL ? rank_keys : rank_counting, &job);
}

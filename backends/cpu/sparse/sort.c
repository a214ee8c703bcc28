/* Sorting triplets: a counting sort into buckets of rows, then a comparison sort within each. */
#include <stdlib.h>
#include <string.h>

#include "backends/cpu/ranges.h"
#include "backends/cpu/sparse/slots.h"

enum { LONGEST_INSERTION = 48 };

typedef struct record {
    int64_t row, col, position;
} record;

typedef struct sort_job {
    ketla_sparse source, target;
    int shift; /* a row's bucket is row >> shift */
    int64_t buckets;
    int64_t *starts;
    record *records;
} sort_job;

#define TEMPLATE "backends/cpu/sparse/sort_template.h"
#include "backends/cpu/sparse/each_type.h"

static inline bool precedes(const record *x, const record *y) {
    if (x->row != y->row) {
        return x->row < y->row;
    }
    return x->col != y->col ? x->col < y->col : x->position < y->position;
}

static int compare(const void *x, const void *y) {
    return precedes(x, y) ? -1 : precedes(y, x);
}

static void sort_records(record *records, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        if (count > LONGEST_INSERTION && precedes(&records[i], &records[i - 1])) {
            qsort(records, (size_t)count, sizeof *records, compare);
            return;
        }
        record moved = records[i];
        int64_t k = i;
        for (; k > 0 && precedes(&moved, &records[k - 1]); k--) {
            records[k] = records[k - 1];
        }
        records[k] = moved;
    }
}

static void sort_buckets(void *argument, cpu_range range) {
    const sort_job *job = argument;
    for (int64_t i = range.first; i < range.end; i++) {
        sort_records(job->records + job->starts[i], job->starts[i + 1] - job->starts[i]);
    }
}

/* Leaves each bucket's start one word up, where filling the bucket moves it on to the next's. */
static bool count_buckets(kt_lane *lane, sort_job *job) {
    ketla_sparse source = job->source;
    while ((source.rows - 1) >> job->shift > 2 * source.count) {
        job->shift++;
    }
    job->buckets = ((source.rows - 1) >> job->shift) + 1;
    int64_t bytes = (job->buckets + 2) * (int64_t)sizeof *job->starts;
    int64_t *starts = job->starts = lane->workspace(lane, KETLA_DEVICE, bytes);
    if (starts == NULL) {
        return false;
    }
    memset(starts, 0, (size_t)bytes);
    for (int64_t p = 0, shift = job->shift; p < source.count; p++) {
        starts[(kt_index(kt_row_indices(source), p) >> shift) + 2]++;
    }
    cpu_accumulate(starts + 1, job->buckets);
    return true;
}

int64_t cpu_sort(kt_lane *lane, ketla_sparse source, ketla_sparse target) {
    sort_job job = {source, .target = target};
    if (!count_buckets(lane, &job)) {
        return 0;
    }
    job.records =
        lane->workspace(lane, KETLA_DEVICE, kt_size_product(source.count, sizeof(record)));
    if (job.records == NULL) {
        return 0;
    }
    for (int64_t p = 0; p < source.count; p++) {
        record entry = {kt_index(kt_row_indices(source), p), kt_index(kt_col_indices(source), p),
                        p};
        job.records[job.starts[(entry.row >> job.shift) + 1]++] = entry;
    }
    cpu_for_ranges(cpu_loop_threads(lane, source.count), job.buckets,
                   kt_make_indices(job.starts, 64, 0), sort_buckets, &job);
    return OF_TYPE(source.dtype, sum_repeats)(&job);
}

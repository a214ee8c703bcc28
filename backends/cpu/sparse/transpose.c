/* Transposing by a counting sort. Each part of the rows counts and places its entries by itself. */
#include <string.h>

#include "backends/cpu/ranges.h"
#include "backends/cpu/sparse/slots.h"

typedef struct transposition {
    ketla_sparse a, c;
    int64_t parts;
    int64_t *places; /* for each part and each column of a */
} transposition;

static int64_t first_row(const transposition *job, int64_t part) {
    return part == job->parts
               ? job->a.rows
               : kt_search(kt_offsets(job->a), 0, job->a.rows, job->a.count / job->parts * part);
}

#define TEMPLATE "backends/cpu/sparse/transpose_template.h"
#include "backends/cpu/sparse/each_type.h"

static void count_columns(void *argument, cpu_range range) {
    const transposition job = *(const transposition *)argument;
    for (int64_t part = range.first; part < range.end; part++) {
        int64_t *counts = job.places + part * job.a.cols;
        memset(counts, 0, (size_t)job.a.cols * sizeof *counts);
        int64_t end = kt_index(kt_offsets(job.a), first_row(&job, part + 1));
        for (int64_t p = kt_index(kt_offsets(job.a), first_row(&job, part)); p < end; p++) {
            counts[kt_index(kt_col_indices(job.a), p)]++;
        }
    }
}

void cpu_transpose(kt_lane *lane, ketla_sparse a, ketla_sparse c) {
    /* A part is worth its counters only if it has an entry for each. */
    int parts = (int)kt_min(cpu_loop_threads(lane, a.count), kt_max(1, a.count / a.cols));
    int64_t *places =
        lane->workspace(lane, KETLA_DEVICE, kt_size_product(parts * a.cols, sizeof *places));
    if (places == NULL) {
        return;
    }
    transposition job = {a, c, parts, places};
    cpu_for_ranges(parts, parts, kt_counting(), count_columns, &job);
    int64_t next = 0;
    for (int64_t col = 0; col < a.cols; col++) {
        kt_set_index(kt_offsets(c), col, next);
        for (int64_t part = 0; part < parts; part++) {
            int64_t count = places[part * a.cols + col];
            places[part * a.cols + col] = next;
            next += count;
        }
    }
    kt_set_index(kt_offsets(c), a.cols, next);
    cpu_for_ranges(parts, parts, kt_counting(), OF_TYPE(a.dtype, place_entries), &job);
}

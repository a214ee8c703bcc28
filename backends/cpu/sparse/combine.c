/* Sums, by merging rows, and Kronecker products. */
#include "backends/cpu/ranges.h"
#include "backends/cpu/sparse/slots.h"

typedef struct combination {
    ketla_sparse a, b, c;
    ketla_scalar alpha, beta;
    int64_t *offsets; /* of a sum */
} combination;

/* The part of a row that a merge has yet to take. */
typedef struct cursor {
    int64_t position, end;
} cursor;

static inline cursor row_of(const ketla_sparse *a, int64_t row) {
    return (cursor){kt_index(kt_offsets(*a), row), kt_index(kt_offsets(*a), row + 1)};
}

static inline int64_t next_column(const ketla_sparse *a, cursor row) {
    return row.position < row.end ? kt_index(kt_col_indices(*a), row.position) : INT64_MAX;
}

#define TEMPLATE "backends/cpu/sparse/combine_template.h"
#include "backends/cpu/sparse/each_type.h"

static void count_rows(void *argument, cpu_range range) {
    const combination job = *(const combination *)argument;
    for (int64_t i = range.first; i < range.end; i++) {
        cursor left = row_of(&job.a, i);
        cursor right = row_of(&job.b, i);
        int64_t count = 0;
        for (; left.position < left.end && right.position < right.end; count++) {
            int64_t difference = next_column(&job.a, left) - next_column(&job.b, right);
            left.position += difference <= 0;
            right.position += difference >= 0;
        }
        job.offsets[i + 1] = count + (left.end - left.position) + (right.end - right.position);
    }
}

int64_t cpu_count_sum(kt_lane *lane, ketla_sparse a, ketla_sparse b, int64_t *notes) {
    cpu_for_ranges(cpu_loop_threads(lane, a.rows + a.count + b.count), a.rows, kt_counting(),
                   count_rows, &(combination){a, b, .offsets = notes});
    return cpu_accumulate(notes, a.rows);
}

void cpu_add(kt_lane *lane, ketla_scalar alpha, ketla_sparse a, ketla_scalar beta, ketla_sparse b,
             const int64_t *notes, ketla_sparse c) {
    cpu_gather_indices(lane, kt_make_indices(notes, 64, 0), kt_counting(), c.rows + 1,
                       kt_offsets(c));
    cpu_for_ranges(cpu_loop_threads(lane, c.rows + c.count), c.rows, kt_offsets(c),
                   OF_TYPE(c.dtype, add), &(combination){a, b, c, alpha, beta, NULL});
}

void cpu_kron(kt_lane *lane, ketla_sparse a, ketla_sparse b, ketla_sparse c) {
    kt_set_index(kt_offsets(c), c.rows, c.count);
    cpu_for_ranges(cpu_loop_threads(lane, c.rows + c.count), c.rows, kt_counting(),
                   OF_TYPE(c.dtype, kron), &(combination){a, b, .c = c});
}

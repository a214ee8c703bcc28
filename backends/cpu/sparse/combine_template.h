/* The loops of combine.c. */

static void TYPED(add)(void *argument, cpu_range range) {
    const combination job = *(const combination *)argument;
    for (int64_t i = range.first; i < range.end; i++) {
        cursor left = row_of(&job.a, i);
        cursor right = row_of(&job.b, i);
        for (cursor sum = row_of(&job.c, i); sum.position < sum.end; sum.position++) {
            int64_t left_col = next_column(&job.a, left);
            int64_t right_col = next_column(&job.b, right);
            VALUE x = {{0}};
            if (left_col <= right_col) {
                x = TYPED(scaled)(job.alpha, TYPED(entry)(&job.a, left.position++));
            }
            if (right_col <= left_col) {
                x = TYPED(plus)(x, TYPED(scaled)(job.beta, TYPED(entry)(&job.b, right.position++)));
            }
            kt_set_index(kt_col_indices(job.c), sum.position, kt_min(left_col, right_col));
            ((VALUE *)job.c.values)[sum.position] = x;
        }
    }
}

static void TYPED(kron)(void *argument, cpu_range range) {
    const combination job = *(const combination *)argument;
    for (int64_t row = range.first; row < range.end; row++) {
        cursor left = row_of(&job.a, row / job.b.rows);
        cursor right = row_of(&job.b, row % job.b.rows);
        int64_t next = left.position * job.b.count + (left.end - left.position) * right.position;
        kt_set_index(kt_offsets(job.c), row, next);
        for (int64_t p = left.position; p < left.end && right.position < right.end; p++) {
            int64_t first_col = kt_index(kt_col_indices(job.a), p) * job.b.cols;
            VALUE factor = TYPED(entry)(&job.a, p);
            for (int64_t q = right.position; q < right.end; q++, next++) {
                kt_set_index(kt_col_indices(job.c), next,
                             first_col + kt_index(kt_col_indices(job.b), q));
                ((VALUE *)job.c.values)[next] = TYPED(times)(factor, TYPED(entry)(&job.b, q));
            }
        }
    }
}

/* The numeric loop of spgemm.c. */

/* Gives the length of the set's list. */
static inline int64_t TYPED(accumulate_row)(const spgemm_job *job, int64_t row, cpu_column_set set,
                                            VALUE *sums) {
    const uint32_t *columns = job->b.col_indices;
    const VALUE *values = job->b.values;
    int64_t end = kt_index(kt_offsets(job->a), row + 1);
    int64_t words = 0;
    for (int64_t p = kt_index(kt_offsets(job->a), row); p < end; p++) {
        int64_t k = kt_index(kt_col_indices(job->a), p);
        VALUE factor = ((const VALUE *)job->a.values)[p];
        int64_t last = kt_index(kt_offsets(job->b), k + 1);
        for (int64_t q = kt_index(kt_offsets(job->b), k); q < last; q++) {
            uint32_t col = columns[q];
            VALUE sum = TYPED(plus)(sums[col], TYPED(times)(factor, values[q]));
            words = cpu_column_set_add(set, words, col);
            sums[col] = sum;
        }
    }
    return words;
}

/* Moves the row to c from `next`, and gives where it ends. */
static inline int64_t TYPED(write_row)(const spgemm_job *job, cpu_column_set set, int64_t words,
                                       VALUE *sums, int64_t next) {
    if (words > 1) {
        cpu_column_set_sort(set, words);
    }
    for (int64_t k = 0; k < words; k++) {
        int64_t word = set.used[k];
        for (uint64_t bits = set.bits[word]; bits != 0; bits &= bits - 1, next++) {
            int64_t col = word * 64 + __builtin_ctzll(bits);
            VALUE sum = sums[col];
            sums[col] = (VALUE){{0}};
            kt_set_index(kt_col_indices(job->c), next, col);
            ((VALUE *)job->c.values)[next] = sum;
        }
        set.bits[word] = 0;
    }
    return next;
}

/* Without offsets it has all rows, and writes c's own as it goes. */
static void TYPED(multiply)(void *argument, cpu_range range) {
    const spgemm_job job = *(const spgemm_job *)argument;
    char *workspace = workspace_of(&job, range);
    cpu_column_set set = cpu_column_set_in(workspace, job.b.cols);
    VALUE *sums = (VALUE *)(workspace + cpu_column_set_bytes(job.b.cols));
    int64_t next = job.offsets != NULL ? job.offsets[range.first] : 0;
    for (int64_t i = range.first; i < range.end; i++) {
        next = TYPED(write_row)(&job, set, TYPED(accumulate_row)(&job, i, set, sums), sums, next);
        if (job.offsets == NULL) {
            kt_set_index(kt_offsets(job.c), i + 1, next);
        }
    }
}

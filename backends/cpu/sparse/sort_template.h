/* The loops of sort.c that move values. */

/* For buckets of one row each, into which the entries come in the order of their columns. */
static void TYPED(distribute)(const sort_job *job) {
    ketla_sparse source = job->source;
    ketla_sparse target = job->target;
    int64_t *starts = job->starts;
    for (int64_t p = 0; p < source.count; p++) {
        int64_t place = starts[kt_index(kt_row_indices(source), p) + 1]++;
        kt_set_index(kt_col_indices(target), place, kt_index(kt_col_indices(source), p));
        ((VALUE *)target.values)[place] = ((const VALUE *)source.values)[p];
    }
    for (int64_t row = 0; row < source.rows; row++) {
        for (int64_t p = starts[row], end = starts[row + 1]; p < end; p++) {
            kt_set_index(kt_row_indices(target), p, row);
        }
    }
}

static int64_t TYPED(sum_repeats)(const sort_job *job) {
    const record *records = job->records;
    const VALUE *values = job->source.values;
    VALUE *sums = job->target.values;
    int64_t count = 0;
    for (int64_t p = 0; p < job->source.count; p++) {
        VALUE value = values[records[p].position];
        if (p > 0 && records[p].row == records[p - 1].row && records[p].col == records[p - 1].col) {
            sums[count - 1] = TYPED(plus)(sums[count - 1], value);
        } else {
            kt_set_index(kt_row_indices(job->target), count, records[p].row);
            kt_set_index(kt_col_indices(job->target), count, records[p].col);
            sums[count++] = value;
        }
    }
    return count;
}

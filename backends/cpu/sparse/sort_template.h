/* The loop of sort.c that moves values. */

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

/* The loops of dense.c. */

static void TYPED(keep)(void *argument, cpu_range range) {
    const dense_job job = *(const dense_job *)argument;
    for (int64_t first = range.first; first < range.end; first += BAND) {
        int64_t height = kt_min(BAND, range.end - first);
        int64_t next[BAND] = {0};
        for (int64_t i = 0; i < height && job.counts == NULL; i++) {
            next[i] = kt_index(kt_offsets(job.sparse), first + i);
        }
        for (int64_t j = 0; j < job.dense.cols; j++) {
            for (int64_t i = 0; i < height; i++) {
                VALUE x = TYPED(get)(&job.dense, first + i, j);
                bool kept = is_kept(x.part[0], TYPED(imaginary)(x), job.threshold);
                if (job.counts == NULL && kept) {
                    kt_set_index(kt_col_indices(job.sparse), next[i], j);
                    ((VALUE *)job.sparse.values)[next[i]] = x;
                }
                next[i] += kept;
            }
        }
        for (int64_t i = 0; i < height && job.counts != NULL; i++) {
            job.counts[first + i] = next[i];
        }
    }
}

static void TYPED(scatter)(void *argument, cpu_range range) {
    const dense_job job = *(const dense_job *)argument;
    for (int64_t p = range.first; p < range.end; p++) {
        int64_t row = kt_index(kt_row_indices(job.sparse), p);
        int64_t col = kt_index(kt_col_indices(job.sparse), p);
        TYPED(put)(&job.dense, row, col, TYPED(entry)(&job.sparse, p));
    }
}

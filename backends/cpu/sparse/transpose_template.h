/* The loop of transpose.c that moves values. */

static void TYPED(place_entries)(void *argument, cpu_range range) {
    const transposition job = *(const transposition *)argument;
    for (int64_t part = range.first; part < range.end; part++) {
        int64_t *places = job.places + part * job.a.cols;
        for (int64_t i = first_row(&job, part), last = first_row(&job, part + 1); i < last; i++) {
            int64_t end = kt_index(kt_offsets(job.a), i + 1);
            for (int64_t p = kt_index(kt_offsets(job.a), i); p < end; p++) {
                int64_t place = places[kt_index(kt_col_indices(job.a), p)]++;
                kt_set_index(kt_col_indices(job.c), place, i);
                ((VALUE *)job.c.values)[place] = ((const VALUE *)job.a.values)[p];
            }
        }
    }
}

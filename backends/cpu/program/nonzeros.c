/* The slot count_nonzeros. The threads share the blocks. */
#include "backends/cpu/program/records.h"
#include "backends/cpu/ranges.h"

typedef struct counting {
    ketla_matrix values;
    const int64_t *offsets;
    int64_t *nonzeros;
} counting;

static void count_blocks(void *argument, cpu_range blocks) {
    const counting *job = argument;
    const float *singles = job->values.data;
    const double *doubles = job->values.data;
    bool single = kt_is_single(job->values.dtype);
    int64_t parts = ketla_dtype_is_complex(job->values.dtype) ? 2 : 1;
    for (int64_t block = blocks.first; block < blocks.end; block++) {
        int64_t count = 0;
        for (int64_t i = parts * job->offsets[block]; i < parts * job->offsets[block + 1];
             i += parts) {
            count += single ? (singles[i] != 0) | (singles[i + parts - 1] != 0)
                            : (doubles[i] != 0) | (doubles[i + parts - 1] != 0);
        }
        job->nonzeros[block] = count;
    }
}

void cpu_count_nonzeros(kt_lane *lane, ketla_matrix values, const int64_t *offsets, int64_t count,
                        int64_t *nonzeros) {
    cpu_for_ranges(cpu_loop_threads(lane, values.rows), count, kt_counting(), count_blocks,
                   &(counting){values, offsets, nonzeros});
}

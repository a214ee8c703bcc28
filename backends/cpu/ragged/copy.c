/* The threads share the small copies of a list, and then the columns of each large one. */
#include "backends/cpu/ragged/slots.h"
#include "backends/cpu/ranges.h"
#include "backends/cpu/runs.h"

/* So few rows at a time keep an operand that lies the other way in cache. */
enum { CROSSWISE_ROWS = 32, LONG_RUN = 256, LARGE_ENTRIES = 1 << 16 };

static void copy_columns(void *job, cpu_range columns) {
    const kt_block_copy *copy = job;
    ketla_matrix source = copy->source, target = copy->target;
    const cpu_loops *from = cpu_loops_for(source.dtype), *to = cpu_loops_for(target.dtype);
    int64_t height = kt_prefers_rows(source) || kt_prefers_rows(target) ? CROSSWISE_ROWS : LONG_RUN;
    for (int64_t i = 0; i < target.rows; i += height) {
        int64_t length = kt_min(height, target.rows - i);
        for (int64_t j = columns.first; j < columns.end; j++) {
            double factor = copy->factors != NULL ? copy->factors[j] : 1;
            if (from == to) {
                to->copy(length, factor, cpu_run_at(source, i, j), cpu_run_at(target, i, j));
            } else {
                ketla_scalar buffer[LONG_RUN];
                from->read(length, factor, cpu_run_at(source, i, j), buffer);
                to->write(length, buffer, cpu_run_at(target, i, j));
            }
        }
    }
}

static int64_t entries_of(const kt_block_copy *copy) {
    return copy->target.rows * copy->target.cols;
}

static void copy_small(void *job, cpu_range range) {
    kt_block_copy *copies = job;
    for (int64_t i = range.first; i < range.end; i++) {
        if (entries_of(&copies[i]) < LARGE_ENTRIES) {
            copy_columns(&copies[i], (cpu_range){.end = copies[i].target.cols});
        }
    }
}

void cpu_copy_blocks(kt_lane *lane, const kt_block_copy *copies, int64_t count) {
    int64_t small_entries = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t entries = entries_of(&copies[i]);
        if (entries < LARGE_ENTRIES) {
            small_entries += entries;
        } else {
            cpu_for_ranges(cpu_loop_threads(lane, entries), copies[i].target.cols, kt_counting(),
                           copy_columns, (void *)&copies[i]);
        }
    }
    cpu_for_ranges(cpu_loop_threads(lane, small_entries), count, kt_counting(), copy_small,
                   (void *)copies);
}

#include "dense/ragged/warm/shelves.h"

#include <stdlib.h>

#include "core/primitives.h"
#include "core/reductions.h"

/* A shelf's height is a multiple of this, as the vendors' products like. */
enum { ALIGNED_ROWS = 4 };

typedef struct outline {
    int64_t block, height, width;
} outline;

static int by_falling_height(const void *x, const void *y) {
    const outline *left = x;
    const outline *right = y;
    int64_t difference =
        left->height != right->height ? right->height - left->height : left->block - right->block;
    return (difference > 0) - (difference < 0);
}

kt_shelving kt_shelve_batch(kt_lane *lane, const kt_batch *batch) {
    kt_shelving shelving = {batch->dtype, batch->count, 0,
                            kt_host_scratch(lane, batch->count, sizeof(int64_t))};
    outline *outlines = kt_host_scratch(lane, batch->count, sizeof *outlines);
    if (!kt_ok(lane)) {
        return shelving;
    }
    for (int64_t i = 0; i < batch->count; i++) {
        int64_t width = kt_min(batch->blocks[i].rows, batch->blocks[i].cols);
        int64_t height = width > 0 ? kt_max(batch->blocks[i].rows, batch->blocks[i].cols) : 0;
        outlines[i] = (outline){i, height, width};
    }
    qsort(outlines, (size_t)batch->count, sizeof *outlines, by_falling_height);
    double height = 0;
    double allowance = 0; /* the zeros that the present shelf may still take */
    for (const outline *next = outlines; next < outlines + batch->count; next++) {
        allowance += (2 * (double)next->height - height) * (double)next->width;
        if (next == outlines || allowance < 0) {
            shelving.shelf_count++;
            height = (double)next->height;
            allowance = height * (double)next->width;
        }
        shelving.shelf_of[next->block] = shelving.shelf_count - 1;
    }
    return shelving;
}

kt_shelves kt_new_shelves(kt_lane *lane, const kt_shelving *shelving, const int64_t *rows,
                          const int64_t *cols) {
    kt_shelves made = {shelving->shelf_count, 0,
                       kt_host_scratch(lane, shelving->shelf_count, sizeof(ketla_matrix)),
                       kt_host_scratch(lane, shelving->block_count, sizeof(ketla_matrix)),
                       kt_host_scratch(lane, shelving->block_count, sizeof(int64_t))};
    for (int64_t shelf = 0; shelf < made.count && kt_ok(lane); shelf++) {
        int64_t height = 0;
        int64_t first = made.columns;
        for (int64_t i = 0; i < shelving->block_count; i++) {
            if (shelving->shelf_of[i] == shelf) {
                height = kt_max(height, cols[i] > 0 ? rows[i] : 0);
                made.firsts[i] = made.columns;
                made.columns += cols[i];
            }
        }
        height = (height + ALIGNED_ROWS - 1) / ALIGNED_ROWS * ALIGNED_ROWS;
        made.shelves[shelf] = kt_scratch(lane, shelving->dtype, height, made.columns - first);
        kt_fill(lane, 0.0, made.shelves[shelf]);
        for (int64_t i = 0; i < shelving->block_count && kt_ok(lane); i++) {
            if (shelving->shelf_of[i] == shelf) {
                made.blocks[i] = kt_columns(made.shelves[shelf], made.firsts[i] - first, cols[i]);
                made.blocks[i].rows = rows[i];
            }
        }
    }
    return made;
}

double *kt_reduce_shelves(kt_lane *lane, kt_reduction reduction, const kt_shelves *shelves) {
    double *values = kt_host_scratch(lane, shelves->columns, sizeof *values);
    for (int64_t shelf = 0, next = 0; shelf < shelves->count && kt_ok(lane); shelf++) {
        kt_mark mark = kt_scratch_mark(lane);
        const double *own = kt_reduce_columns(lane, reduction, shelves->shelves[shelf]);
        for (int64_t j = 0; j < shelves->shelves[shelf].cols && own != NULL; j++) {
            values[next++] = own[j];
        }
        kt_scratch_release(lane, mark);
    }
    return kt_ok(lane) ? values : NULL;
}

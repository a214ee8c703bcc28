/* The ragged slots that factor in two steps. The first keeps the whole factors in workspace, and
 * the second hands out the vectors that are asked for. All other columns of the outputs get NaN. */
#include "tests/strict/strict.h"

enum {
    MOST_ENTRIES = 6400, /* so that small tests have blocks that take no part */
    BLOCK_BYTES = 1024   /* for a block's item in the list, and the alignment of its factors */
};

typedef struct strict_reduction {
    kt_block_kind kind;
    int64_t count;
    bool is_expanded;
    kt_block_task *given, *kept;
} strict_reduction;

int64_t strict_reduction_bytes(kt_lane *lane, kt_block_kind kind, ketla_dtype dtype, int64_t rows,
                               int64_t cols) {
    (void)lane;
    EXPECT(rows > 0 && cols > 0 &&
           (kind == KT_BLOCK_SVD || (kind == KT_BLOCK_EIGH && rows == cols)));
    return rows * cols <= MOST_ENTRIES
               ? BLOCK_BYTES + kt_bytes(dtype, rows + cols, kt_min(rows, cols))
               : -1;
}

void *strict_reduce_blocks(kt_lane *lane, kt_block_kind kind, const kt_block_task *tasks,
                           int64_t count) {
    strict_reduction *own = lane->workspace(lane, KETLA_HOST, sizeof *own);
    kt_block_task *lists = lane->workspace(lane, KETLA_HOST, 2 * count * (int64_t)sizeof *lists);
    if (lane->status != KETLA_OK || strict_inject(STRICT_REDUCTION_DECLINES)) {
        return NULL;
    }
    *own = (strict_reduction){kind, count, false, lists, lists + count};
    for (int64_t i = 0; i < count; i++) {
        ketla_matrix a = tasks[i].a;
        int64_t order = kt_min(a.rows, a.cols);
        EXPECT(strict_reduction_bytes(lane, kind, a.dtype, a.rows, a.cols) >= 0);
        own->given[i] = own->kept[i] = tasks[i];
        own->kept[i].left = lane->workspace(lane, KETLA_DEVICE, kt_bytes(a.dtype, a.rows, order));
        own->kept[i].right = lane->workspace(lane, KETLA_DEVICE, kt_bytes(a.dtype, a.cols, order));
    }
    if (lane->status == KETLA_OK) {
        strict_factor_any_blocks(lane, kind, own->kept, count);
        ketla_strict_controls()->counts.reduced_blocks += count;
    }
    return lane->status == KETLA_OK ? own : NULL;
}

static ketla_matrix usable_factor(ketla_matrix a, void *data, int64_t rows) {
    ketla_matrix factor = ketla_col_major(a.dtype, data, rows, kt_min(a.rows, a.cols));
    return USABLE(STRICT_PLAIN, ketla_on_device(factor, 0));
}

/* Copies so many first and last columns. */
static void hand_out(kt_lane *inner, ketla_matrix source, ketla_matrix target, int64_t first,
                     int64_t last) {
    const int64_t starts[] = {0, source.cols - last}, counts[] = {first, last};
    strict_spoil(target);
    for (int end = 0; end < 2; end++) {
        if (counts[end] > 0) {
            kt_cpu_backend.elements->copy(inner, KT_ALL, 1,
                                          kt_columns(source, starts[end], counts[end]),
                                          kt_columns(target, starts[end], counts[end]));
        }
    }
}

void strict_expand_blocks(kt_lane *lane, void *reduction, const kt_wanted_vectors *wanted) {
    strict_reduction *own = reduction;
    EXPECT(!own->is_expanded);
    own->is_expanded = true;
    kt_lane *inner = strict_begin(lane);
    strict_upload_list(lane, own->count * (int64_t)sizeof *wanted);
    for (int64_t i = 0; i < own->count && lane->status == KETLA_OK; i++) {
        const kt_block_task *given = &own->given[i], *kept = &own->kept[i];
        ketla_matrix a = given->a;
        const double *failed = strict_alias(given->failed, sizeof *failed);
        int64_t highest = wanted[i].highest, lowest = wanted[i].lowest, count = highest + lowest;
        EXPECT(highest >= 0 && lowest >= 0 && (lowest == 0 || own->kind == KT_BLOCK_EIGH));
        EXPECT(count <= (*failed == 0 ? kt_min(a.rows, a.cols) : 0));
        if (count > 0 && own->kind == KT_BLOCK_EIGH) {
            hand_out(inner, usable_factor(a, kept->left, a.rows),
                     usable_factor(a, given->left, a.rows), lowest, highest);
        } else if (count > 0) {
            hand_out(inner, usable_factor(a, kept->left, a.rows),
                     usable_factor(a, given->left, a.rows), highest, 0);
            hand_out(inner, usable_factor(a, kept->right, a.cols),
                     usable_factor(a, given->right, a.cols), highest, 0);
        }
        ketla_strict_controls()->counts.expanded_vectors += count;
    }
}

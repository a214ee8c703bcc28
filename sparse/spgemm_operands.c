#include "sparse/spgemm_operands.h"

#include <inttypes.h>
#include <string.h>

#include "core/primitives.h"
#include "sparse/forms.h"
#include "sparse/input.h"
#include "sparse/storage.h"

/* The slots' work grows with the columns, so these may not be far more than the entries. */
enum { COLUMNS_PER_ENTRY = 4, SPARE_COLUMNS = 1 << 16 };

/* Sorting a diagonal matrix with b's column indices leaves each of them once. */
static ketla_sparse used_columns(kt_lane *lane, ketla_sparse b) {
    b.format = KETLA_COO;
    b.offsets = NULL;
    b.row_indices = b.col_indices;
    b.rows = b.cols;
    b.flags = 0;
    return kt_sparse_sorted(lane, b);
}

static void narrow_columns(kt_lane *lane, kt_product_operands *operands) {
    ketla_sparse b = operands->right;
    bool compress = b.cols > kt_min(INT32_MAX, COLUMNS_PER_ENTRY * b.count + SPARE_COLUMNS);
    if (b.count == 0 || (!compress && b.index_bits == 32 && b.base == 0)) {
        return;
    }
    ketla_sparse *narrow = &operands->right;
    narrow->index_bits = 32;
    narrow->base = 0;
    narrow->col_indices = kt_index_scratch(lane, 32, 0, b.count).data;
    if (b.base != 0) {
        narrow->offsets = kt_index_scratch(lane, b.offset_bits, 0, b.rows + 1).data;
        kt_write_offsets(lane, b, kt_offsets(*narrow));
    }
    if (!compress) {
        kt_copy_indices(lane, kt_col_indices(b), b.count, kt_col_indices(*narrow));
        return;
    }
    ketla_sparse used = used_columns(lane, b);
    if (used.count > INT32_MAX) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW,
                "the product would reach %" PRId64 " different columns, and the limit is 2^31 - 1",
                used.count);
    }
    operands->columns = kt_col_indices(used);
    narrow->cols = used.count;
    KT_CALL_SLOT(lane, true,
                 kt_sparse_slots(lane)->rank_indices(lane, operands->columns, used.count,
                                                     kt_col_indices(b), b.count,
                                                     kt_col_indices(*narrow)));
}

kt_product_operands kt_load_product(kt_lane *lane, ketla_sparse a, ketla_sparse b,
                                    bool transposed) {
    ketla_sparse first =
        kt_sparse_rows(lane, kt_transposed_if(transposed, kt_sparse_input(lane, "a", a)));
    ketla_sparse second = first;
    if (memcmp(&a, &b, sizeof a) != 0) {
        second = kt_sparse_rows(lane, kt_transposed_if(transposed, kt_sparse_input(lane, "b", b)));
    }
    kt_product_operands operands = {transposed ? second : first, transposed ? first : second,
                                    kt_counting()};
    narrow_columns(lane, &operands);
    return operands;
}

uint64_t kt_product_checksum(kt_lane *lane, const kt_product_operands *operands) {
    ketla_sparse a = operands->left;
    ketla_sparse b = operands->right;
    const struct {
        kt_indices indices;
        int64_t count;
    } arrays[] = {{kt_offsets(a), a.rows + 1},
                  {kt_col_indices(a), a.count},
                  {kt_offsets(b), b.rows + 1},
                  {kt_col_indices(b), b.count},
                  {operands->columns, operands->columns.data != NULL ? b.cols : 0}};
    uint64_t total = 0;
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        uint64_t sum = 0;
        KT_CALL_SLOT(lane, arrays[i].count > 0,
                     sum =
                         kt_sparse_slots(lane)->checksum(lane, arrays[i].indices, arrays[i].count));
        total = kt_checksum_term((int64_t)total, (int64_t)sum);
    }
    return total;
}

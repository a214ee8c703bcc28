#include "sparse/forms.h"

#include "core/primitives.h"
#include "sparse/storage.h"

void kt_write_offsets(kt_lane *lane, ketla_sparse a, kt_indices offsets) {
    if (a.format == KETLA_CSR) {
        kt_copy_indices(lane, kt_offsets(a), a.rows + 1, offsets);
        return;
    }
    KT_CALL_SLOT(lane, true,
                 kt_sparse_slots(lane)->rank_indices(lane, kt_row_indices(a), a.count,
                                                     kt_counting(), a.rows + 1, offsets));
}

void kt_write_row_indices(kt_lane *lane, ketla_sparse a, kt_indices rows) {
    if (a.format == KETLA_COO) {
        kt_copy_indices(lane, kt_row_indices(a), a.count, rows);
        return;
    }
    KT_CALL_SLOT(lane, a.count > 0,
                 kt_sparse_slots(lane)->rank_indices(lane, kt_last_positions(a), a.rows,
                                                     kt_counting(), a.count, rows));
}

ketla_sparse kt_sparse_expanded(kt_lane *lane, ketla_sparse a) {
    if (a.format == KETLA_COO) {
        return a;
    }
    bool by_columns = a.format == KETLA_CSC;
    a = kt_transposed_if(by_columns, a);
    ketla_sparse coo = a;
    coo.format = KETLA_COO;
    coo.offsets = NULL;
    if (kt_bits_for(a.rows) > a.index_bits) {
        coo.index_bits = 64;
        coo.col_indices = kt_index_scratch(lane, 64, a.base, a.count).data;
        kt_copy_indices(lane, kt_col_indices(a), a.count, kt_col_indices(coo));
    }
    coo.row_indices = kt_index_scratch(lane, coo.index_bits, a.base, a.count).data;
    kt_write_row_indices(lane, a, kt_row_indices(coo));
    return kt_transposed_if(by_columns, coo);
}

static ketla_sparse sort(kt_lane *lane, ketla_sparse a) {
    ketla_sparse shape = ketla_coo(a.dtype, a.rows, a.cols, a.count,
                                   kt_bits_for(kt_max(a.rows, a.cols)), NULL, NULL, NULL);
    ketla_sparse sorted = kt_sparse_scratch(lane, shape);
    kt_mark mark = kt_scratch_mark(lane);

    ketla_sparse source = kt_sparse_expanded(lane, a);
    source.flags = 0;
    KT_CALL_SLOT(lane, a.count > 0,
                 sorted.count = kt_sparse_slots(lane)->sort(lane, source, sorted));
    kt_scratch_release(lane, mark);
    sorted.flags = KETLA_FLAG_CANONICAL | (a.flags & KETLA_FLAG_CONJUGATE);
    return sorted;
}

/* With far more rows than entries, their offsets would cost more than a sort. */
bool kt_is_transposable(ketla_sparse a) {
    return a.format == KETLA_CSC && kt_is_canonical(a) && a.count > 0 && a.rows / 4 <= a.count;
}

ketla_sparse kt_write_rows(kt_lane *lane, ketla_sparse a, ketla_sparse rows) {
    ketla_sparse stored = ketla_sparse_transpose(a);
    stored.flags = rows.flags = KETLA_FLAG_CANONICAL;
    KT_CALL_SLOT(lane, true, kt_sparse_slots(lane)->transpose(lane, stored, rows));
    ketla_matrix values = ketla_sparse_values(rows);
    if (kt_is_conjugated(ketla_sparse_values(a))) {
        kt_copy(lane, ketla_conjugate(values), values);
    }
    return rows;
}

ketla_sparse kt_sparse_sorted(kt_lane *lane, ketla_sparse a) {
    if (kt_is_transposable(a)) {
        int32_t bits = kt_bits_for(kt_max(a.count, a.cols));
        ketla_sparse shape = ketla_csr(a.dtype, a.rows, a.cols, a.count, bits, NULL, NULL, NULL);
        return kt_write_rows(lane, a, kt_sparse_scratch(lane, shape));
    }
    if (a.format == KETLA_CSC || !kt_is_canonical(a)) {
        a = sort(lane, a);
    }
    a.values = kt_make_ready(lane, ketla_sparse_values(a)).data;
    a.flags = KETLA_FLAG_CANONICAL;
    return a;
}

ketla_sparse kt_sparse_rows(kt_lane *lane, ketla_sparse a) {
    ketla_sparse sorted = kt_sparse_sorted(lane, a);
    ketla_sparse rows = sorted;
    if (sorted.format == KETLA_COO) {
        rows.format = KETLA_CSR;
        rows.row_indices = NULL;
        rows.offset_bits = kt_bits_for(rows.count + 1);
        rows.offsets = kt_index_scratch(lane, rows.offset_bits, rows.base, rows.rows + 1).data;
        kt_write_offsets(lane, sorted, kt_offsets(rows));
    }
    return rows;
}

#include "backends/cpu/reflectors.h"

#include "backends/cpu/lapack.h"

enum { NARROW_BLOCK = 32, WIDE_BLOCK = 128 };

void cpu_make_reflector(ketla_matrix column, ketla_matrix tau) {
    void *rest = (char *)column.data + ketla_dtype_size(column.dtype);
    if (ketla_dtype_is_complex(column.dtype)) {
        BY_PRECISION(column.dtype, LAPACKE_clarfg_work, LAPACKE_zlarfg_work, ROWS(column),
                     column.data, rest, 1, tau.data);
    } else {
        BY_PRECISION(column.dtype, LAPACKE_slarfg_work, LAPACKE_dlarfg_work, ROWS(column),
                     column.data, rest, 1, tau.data);
    }
}

int64_t cpu_reflector_elements(int64_t cols) {
    return kt_size_product(WIDE_BLOCK, cols + WIDE_BLOCK);
}

void cpu_apply_reflectors(kt_lane *lane, ketla_matrix reflectors, ketla_matrix tau,
                          ketla_matrix c) {
    if (tau.rows == 0 || c.cols == 0) {
        return;
    }
    /* A block's triangular factor costs as much as applying it to a quarter as many columns. */
    int64_t block = kt_max(NARROW_BLOCK, kt_min(WIDE_BLOCK, c.cols / 64 * 16));
    int64_t size = ketla_dtype_size(c.dtype);
    void *factor = cpu_workspace(lane, block * block, size);
    void *work = cpu_workspace(lane, block * c.cols, size);
    for (int64_t j = (tau.rows - 1) / block * block; j >= 0 && lane->status == KETLA_OK;
         j -= block) {
        ketla_matrix v = ketla_block(reflectors, j, j, c.rows - j, kt_min(block, tau.rows - j));
        ketla_matrix rows = kt_rows(c, j, v.rows);
        LAPACK_ANY(c.dtype, larft, 'F', 'C', ROWS(v), COLS(v), STORAGE(v),
                   kt_rows(tau, j, v.cols).data, factor, COLS(v));
        LAPACK_ANY(c.dtype, larfb, 'L', 'N', 'F', 'C', ROWS(v), COLS(c), COLS(v), STORAGE(v),
                   factor, COLS(v), STORAGE(rows), work, COLS(c));
    }
}

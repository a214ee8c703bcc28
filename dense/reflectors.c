#include "dense/reflectors.h"

#include "core/primitives.h"

kt_reflector_block kt_make_reflector_block(kt_lane *lane, ketla_matrix panel, ketla_matrix tau,
                                           ketla_matrix v) {
    kt_copy_part(lane, KT_STRICT_LOWER, 1.0, panel, v);
    kt_fill(lane, 1.0, ketla_diagonal(v));
    ketla_matrix gram = kt_scratch(lane, v.dtype, v.cols, v.cols);
    kt_gram(lane, 1.0, v, gram);
    ketla_matrix upper = ketla_adjoint(gram);
    kt_copy_part(lane, KT_STRICT_UPPER, 1.0, upper, upper);
    kt_scale_columns(lane, tau, ketla_transpose(upper));
    kt_fill(lane, 1.0, ketla_diagonal(upper));
    return (kt_reflector_block){v, tau, upper};
}

void kt_weigh_by_block(kt_lane *lane, const kt_reflector_block *block, ketla_matrix w) {
    kt_scale_columns(lane, block->tau, ketla_transpose(w));
    kt_solve_triangular(lane, KT_LEFT, KETLA_UPPER, block->upper, w);
}

void kt_apply_reflectors(kt_lane *lane, ketla_matrix factored, ketla_matrix tau, int64_t width,
                         ketla_matrix c) {
    for (int64_t j = (tau.rows - 1) / width * width; j >= 0 && tau.rows > 0; j -= width) {
        kt_mark mark = kt_scratch_mark(lane);
        int64_t count = kt_min(width, tau.rows - j);
        ketla_matrix rows = kt_rows(c, j, c.rows - j);
        ketla_matrix v = kt_scratch(lane, c.dtype, rows.rows, count);
        kt_reflector_block block = kt_make_reflector_block(
            lane, ketla_block(factored, j, j, rows.rows, count), kt_rows(tau, j, count), v);
        ketla_matrix w = kt_scratch(lane, c.dtype, count, c.cols);
        kt_multiply(lane, ketla_adjoint(v), rows, w);
        kt_weigh_by_block(lane, &block, w);
        kt_subtract_product(lane, v, w, rows);
        kt_scratch_release(lane, mark);
    }
}

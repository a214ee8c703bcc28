/* After its first step, an iteration's columns differ widely in length but are nearly orthogonal.
 * One pass of Cholesky QR is blind to their lengths, and so it is all that most steps take. */
#include "dense/subspace/basis.h"

#include <math.h>

#include "core/primitives.h"
#include "core/staging.h"
#include "dense/qr/cholesky.h"
#include "dense/qr/qr.h"

enum { MOST_SHIFTS = 2 };

/* Sets y^H y = L L^H. It declines if a pivot has lost two thirds of its digits. */
static bool factor_gram(kt_lane *lane, ketla_matrix y, ketla_matrix factor, double *lengths) {
    ketla_matrix diagonal = kt_real_parts(ketla_diagonal(factor));
    ketla_matrix diagonals = kt_scratch(lane, diagonal.dtype, y.cols, 2);
    kt_gram(lane, 1.0, y, factor);
    kt_copy(lane, diagonal, kt_columns(diagonals, 0, 1));
    bool sound = kt_vendor_cholesky(lane, factor) == 0;
    kt_copy(lane, diagonal, kt_columns(diagonals, 1, 1));
    const double *squares = sound ? kt_fetch_real(lane, diagonals) : NULL;
    double least = pow(kt_epsilon(y.dtype), 2.0 / 3);
    double tiny = (kt_is_single(y.dtype) ? (double)FLT_MIN : DBL_MIN) / kt_epsilon(y.dtype);
    sound = squares != NULL;
    for (int64_t j = 0; j < y.cols && sound; j++) {
        double pivot = squares[y.cols + j];
        sound = squares[j] > tiny && pivot * pivot > least * squares[j];
        if (lengths != NULL) {
            lengths[j] = pivot;
        }
    }
    return sound;
}

bool kt_measure_lengths(kt_lane *lane, ketla_matrix y, double *lengths) {
    return factor_gram(lane, y, kt_scratch(lane, y.dtype, y.cols, y.cols), lengths);
}

static void factor_fully(kt_lane *lane, ketla_matrix y, ketla_matrix q, double *lengths) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix r = kt_scratch(lane, y.dtype, y.cols, y.cols);
    if (!kt_qr_cholesky(lane, MOST_SHIFTS, y, q, r)) {
        bool grouped = y.cols >= kt_tuning_of(lane)->householder_min_cols;
        ketla_report inner = {0};
        kt_qr(lane, grouped ? KETLA_ALGORITHM_HOUSEHOLDER : KETLA_ALGORITHM_VENDOR, y, q, r,
              &inner);
    }
    const double *diagonal =
        lengths != NULL ? kt_fetch_real(lane, kt_real_parts(ketla_diagonal(r))) : NULL;
    for (int64_t j = 0; j < y.cols && diagonal != NULL; j++) {
        lengths[j] = diagonal[j];
    }
    kt_scratch_release(lane, mark);
}

void kt_find_basis(kt_lane *lane, ketla_matrix y, ketla_matrix q, double *lengths) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix factor = kt_scratch(lane, y.dtype, y.cols, y.cols);
    if (factor_gram(lane, y, factor, lengths)) {
        kt_copy(lane, y, q);
        kt_solve_triangular(lane, KT_RIGHT, KETLA_UPPER, ketla_adjoint(factor), q);
    } else {
        kt_scratch_release(lane, mark);
        factor_fully(lane, y, q, lengths);
    }
    kt_scratch_release(lane, mark);
}

/* The second factorisation seldom does more than measure the first one's result. */
void kt_sharpen_basis(kt_lane *lane, ketla_matrix q) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix better = kt_scratch(lane, q.dtype, q.rows, q.cols);
    kt_find_basis(lane, q, better, NULL);
    factor_fully(lane, better, q, NULL);
    kt_scratch_release(lane, mark);
}

void kt_remove_span(kt_lane *lane, ketla_matrix q, ketla_matrix y, ketla_matrix h,
                    ketla_matrix rest) {
    kt_multiply(lane, ketla_adjoint(q), y, h);
    kt_copy(lane, y, rest);
    kt_subtract_product(lane, q, h, rest);
}

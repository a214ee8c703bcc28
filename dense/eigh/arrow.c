/* With its k hubs first, an arrow is [H B^H; B D], where D is small. If B = Q R, then Q turns it
 * into [H R^H; R Q^H D Q], in which only 2 k rows are large. No sum on the way adds an entry of B
 * to one of D, so D keeps its digits. */
#include "dense/eigh/arrow.h"

#include <math.h>

#include "core/primitives.h"
#include "core/reductions.h"
#include "core/staging.h"
#include "dense/common/graded.h"
#include "dense/common/packing.h"
#include "dense/common/reflectors.h"
#include "dense/eigh/ordering.h"

/* Each hub makes at most two large values, and they have opposite signs. That rules out density
 * matrices, and the number of small values rules out most Hamiltonians. */
bool kt_suggests_arrow(ketla_dtype dtype, const double *values, int64_t count) {
    double lowest = 0, highest = 0;
    for (int64_t i = 0; i < count; i++) {
        lowest = values[i] < lowest ? values[i] : lowest;
        highest = values[i] > highest ? values[i] : highest;
    }
    double small = kt_small_share(dtype);
    double limit = small * small * fmax(-lowest, highest);
    int64_t large = 0;
    for (int64_t i = 0; i < count; i++) {
        large += fabs(values[i]) >= limit;
    }
    return fmin(-lowest, highest) > small * limit &&
           large <= kt_min(2 * kt_most_hubs(count), 2 * count / 3);
}

/* Column order[j] of a becomes column j of the source. */
static void put_columns(kt_lane *lane, ketla_matrix source, const int64_t *order, ketla_matrix a) {
    kt_block_copy *copies = kt_host_scratch(lane, source.cols, sizeof *copies);
    for (int64_t j = 0; j < source.cols && kt_ok(lane); j++) {
        copies[j] = (kt_block_copy){kt_columns(source, j, 1), kt_columns(a, order[j], 1), NULL};
    }
    kt_deliver(lane, copies, source.cols);
}

/* Returns the size of each row without its entries in the columns that `held` has copies of. */
static double *measure_rest(kt_lane *lane, ketla_matrix held, const int64_t *order,
                            ketla_matrix a) {
    ketla_matrix zeros = kt_scratch(lane, a.dtype, a.rows, held.cols);
    kt_fill(lane, 0.0, zeros);
    put_columns(lane, zeros, order, a);
    double *sizes = kt_reduce_columns(lane, KT_MAX_PART, ketla_transpose(a));
    put_columns(lane, held, order, a);
    return sizes;
}

static double largest_from(const double *sizes, const int64_t *order, int64_t first, int64_t end) {
    double largest = 0;
    for (int64_t i = first; i < end; i++) {
        largest = fmax(largest, sizes[order[i]]);
    }
    return largest;
}

/* Returns how many of the leading columns in this order are hubs. The last of them must be far
 * larger than D, and so must B^H H^-1 B, which is what a level would add to D. */
static int64_t count_hubs(kt_lane *lane, const int64_t *order, ketla_matrix a) {
    int64_t n = a.rows;
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix held = kt_scratch(lane, a.dtype, n, kt_most_hubs(n));
    kt_gather_columns(lane, order, a, held);
    const ketla_scalar *entries = kt_fetch_complex(lane, held);
    const double *whole = kt_reduce_columns(lane, KT_MAX_PART, a);
    double *rest = measure_rest(lane, held, order, a);
    double small = kt_small_share(a.dtype);
    int64_t count = held.cols;
    for (; count > 0 && kt_ok(lane); count--) {
        double of_d = largest_from(rest, order, count, n);
        double of_b = largest_from(whole, order, count, n);
        for (int64_t i = 0; i < n; i++) {
            ketla_scalar entry = entries[(count - 1) * n + i];
            rest[i] = fmax(rest[i], fmax(fabs(entry.re), fabs(entry.im)));
        }
        if (of_d > 0 && of_d < small * largest_from(rest, order, count - 1, n) &&
            of_d < small * of_b * (of_b / largest_from(whole, order, 0, n))) {
            break;
        }
    }
    kt_scratch_release(lane, mark);
    return kt_ok(lane) ? count : 0;
}

/* A hub's column has many huge entries, and any other has few, so this puts the hubs first. */
static const int64_t *order_by_weight(kt_lane *lane, ketla_matrix a) {
    return kt_order_by(lane, -1, kt_reduce_columns(lane, KT_SUM_MODULI, a), a.cols);
}

bool kt_is_arrow(kt_lane *lane, ketla_matrix a) {
    kt_mark mark = kt_scratch_mark(lane);
    bool found = a.rows >= 3 && count_hubs(lane, order_by_weight(lane, a), a) > 0;
    kt_scratch_release(lane, mark);
    return found;
}

/* Turns the hubs' columns [H; B] into [H; R], and writes Q. All rows are in the sorted order. */
static void factor_border(kt_lane *lane, ketla_matrix columns, kt_fold fold) {
    int64_t hubs = columns.cols;
    int64_t others = columns.rows - hubs;
    ketla_matrix border = kt_rows(columns, hubs, others);
    ketla_matrix tau = kt_scratch(lane, columns.dtype, hubs, 1);
    kt_vendor_reflect(lane, border, tau);
    kt_fill(lane, 0.0, fold.v);
    kt_reflector_group group =
        kt_make_reflector_group(lane, border, tau, kt_rows(fold.v, hubs, others));
    kt_copy(lane, ketla_adjoint(fold.v), fold.u);
    kt_weigh_by_group(lane, &group, fold.u);
    kt_copy_part(lane, KT_UPPER, 1.0, border, border);
}

/* Undoes the sorting of a matrix's columns. */
static void restore_order(kt_lane *lane, const int64_t *order, ketla_matrix a) {
    ketla_matrix held = kt_scratch(lane, a.dtype, a.rows, a.cols);
    kt_copy(lane, a, held);
    put_columns(lane, held, order, a);
}

/* This sets c -= left (right c), for plain c. */
static void reflect(kt_lane *lane, ketla_matrix left, ketla_matrix right, ketla_matrix c) {
    ketla_matrix product = kt_scratch(lane, c.dtype, right.rows, c.cols);
    kt_multiply(lane, right, c, product);
    kt_subtract_product(lane, left, product, c);
}

kt_fold kt_fold_arrow(kt_lane *lane, ketla_matrix a) {
    int64_t n = a.rows;
    const int64_t *order = order_by_weight(lane, a);
    int64_t hubs = n >= 3 ? count_hubs(lane, order, a) : 0;
    if (hubs == 0) {
        return (kt_fold){0};
    }
    kt_fold fold = {kt_scratch(lane, a.dtype, n, hubs), kt_scratch(lane, a.dtype, hubs, n)};
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix columns = kt_scratch(lane, a.dtype, n, hubs);
    kt_gather_columns(lane, order, a, columns);
    kt_permute_columns(lane, order, ketla_transpose(columns));
    factor_border(lane, columns, fold);
    restore_order(lane, order, ketla_transpose(columns));
    restore_order(lane, order, ketla_transpose(fold.v));
    restore_order(lane, order, fold.u);

    ketla_matrix product = kt_scratch(lane, a.dtype, n, hubs);
    kt_multiply(lane, a, fold.v, product);
    kt_subtract_product(lane, product, fold.u, a);
    reflect(lane, ketla_adjoint(fold.u), ketla_adjoint(fold.v), a);
    /* The products have left rounding errors of B's size where R has zeros. */
    put_columns(lane, columns, order, a);
    kt_copy(lane, ketla_conjugate(columns), columns);
    put_columns(lane, columns, order, ketla_transpose(a));
    kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, a, a);
    kt_scratch_release(lane, mark);
    return fold;
}

void kt_unfold_vectors(kt_lane *lane, kt_fold fold, ketla_matrix z) {
    if (fold.v.cols > 0) {
        reflect(lane, fold.v, fold.u, z);
    }
}

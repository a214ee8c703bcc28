/* The QR of a panel below the band gives Q = I - V T V^H, which changes the trailing matrix to
 *
 *   Q^H A Q = A - V W^H - W V^H,  where W = Y - V (V T)^H Y / 2 and Y = A V T.
 *
 * Panels are narrow, so that the band is, but their updates are gathered into one of high rank
 * (Wang, Shi, Duan, Wu, Guo and Zhang, "Extracting the potential of emerging hardware accelerators
 * for symmetric eigenvalue decomposition", 2024). */
#include "dense/eigh/band.h"

#include "core/long_sums.h"
#include "core/primitives.h"
#include "dense/common/reflectors.h"

enum {
    LARGEST_GROUP = 256,  /* or twice that in a wide band */
    ORDER_PER_GROUP = 16, /* which keeps the scratch at a quarter of the matrix */
    UPDATE_STRIPS = 32,
    NARROWEST_STRIP = 1024
};

/* A wide band's chase is slower to apply to vectors, so it pays only for a few of them. */
enum { FEW_VECTORS = 512, ORDER_PER_VECTOR = 16 };

/* The matrix is a - left right^H. With each panel, left gains (V W) and right (W V). */
typedef struct pending_update {
    ketla_matrix left, right;
} pending_update;

bool kt_report_stage(kt_lane *lane, const char *stage, double fraction) {
    kt_wait(lane);
    return kt_progress(lane, stage, fraction);
}

int64_t kt_band_width(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t vectors) {
    const kt_tuning *tuning = kt_tuning_of(lane);
    bool few = vectors <= kt_max(order / ORDER_PER_VECTOR, FEW_VECTORS);
    return tuning->band_width * (few && order >= tuning->wide_band_min_order[dtype] ? 2 : 1);
}

int64_t kt_band_group(kt_lane *lane, int64_t order, int64_t width) {
    int64_t largest = LARGEST_GROUP * width / kt_tuning_of(lane)->band_width;
    return kt_max(1, kt_min(largest, order / ORDER_PER_GROUP) / width) * width;
}

int64_t kt_band_scratch_elements(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t width) {
    int64_t panels = 4 + kt_all_runs_matrices(dtype, order);
    return kt_size_product(kt_aligned_rows(order),
                           4 * kt_band_group(lane, order, width) + panels * width);
}

static pending_update part_of(pending_update update, int64_t first_row, int64_t cols) {
    int64_t rows = update.left.rows - first_row;
    return (pending_update){ketla_block(update.left, first_row, 0, rows, cols),
                            ketla_block(update.right, first_row, 0, rows, cols)};
}

/* Brings some columns of a up to date, from their diagonal down. */
static void update_columns(kt_lane *lane, pending_update update, ketla_matrix a, int64_t first,
                           int64_t count) {
    update = part_of(update, first, update.left.cols);
    if (update.left.cols > 0) {
        kt_subtract_product(lane, update.left, ketla_adjoint(kt_rows(update.right, 0, count)),
                            ketla_block(a, first, first, a.rows - first, count));
    }
}

/* Writes V, and V T for Q = I - V T V^H. */
static void factor_narrow_panel(kt_lane *lane, ketla_matrix panel, ketla_matrix tau, ketla_matrix v,
                                ketla_matrix vt) {
    const kt_eigen_table *slots = kt_eigen_slots(lane);
    ketla_matrix t = kt_scratch(lane, v.dtype, v.cols, v.cols);
    bool done = false;
    KT_CALL_SLOT(lane, slots->reflect_panel != NULL,
                 done = slots->reflect_panel(lane, panel, tau, v, t));
    if (!done) {
        kt_vendor_reflect(lane, panel, tau);
        kt_reflector_group group =
            kt_make_reflector_group(lane, kt_columns(panel, 0, v.cols), tau, v);
        kt_identity(lane, t);
        kt_weigh_by_group(lane, &group, t);
    }
    kt_multiply(lane, v, t, vt);
}

/* A wide panel is factored in two parts. With Y = V T for each,
 *
 *   Q1 Q2 = I - Y1 V1^H - (Y2 - Y1 V1^H Y2) V2^H. */
static void factor_panel(kt_lane *lane, ketla_matrix panel, ketla_matrix tau, ketla_matrix v,
                         ketla_matrix vt) {
    int64_t half = kt_tuning_of(lane)->band_width;
    int64_t first = kt_min(half, v.cols), second = v.cols - first;
    ketla_matrix v1 = kt_columns(v, 0, first), y1 = kt_columns(vt, 0, first);
    factor_narrow_panel(lane, kt_columns(panel, 0, half), kt_rows(tau, 0, first), v1, y1);
    if (panel.cols == half) {
        return;
    }
    ketla_matrix rest = kt_columns(panel, half, half);
    ketla_matrix inner = kt_scratch(lane, v.dtype, first, half);
    kt_multiply(lane, ketla_adjoint(y1), rest, inner);
    kt_subtract_product(lane, v1, inner, rest);
    if (second == 0) {
        return;
    }
    int64_t below = panel.rows - half;
    ketla_matrix v2 = kt_columns(v, half, second), y2 = kt_columns(vt, half, second);
    kt_fill(lane, 0.0, kt_rows(v2, 0, half));
    kt_fill(lane, 0.0, kt_rows(y2, 0, half));
    factor_narrow_panel(lane, kt_rows(rest, half, below), kt_rows(tau, half, second),
                        kt_rows(v2, half, below), kt_rows(y2, half, below));
    inner = kt_columns(inner, 0, second);
    kt_multiply(lane, ketla_adjoint(v1), y2, inner);
    kt_subtract_product(lane, y1, inner, y2);
}

/* Factors the panel in a's first columns, and appends its V and W to the update, which has as many
 * rows as a. Returns how many columns of the update are then used. */
static int64_t reduce_panel(kt_lane *lane, ketla_matrix a, int64_t width, ketla_matrix tau,
                            pending_update update, int64_t used) {
    int64_t below = a.rows - width;
    int64_t count = kt_min(width, below);
    kt_mark mark = kt_scratch_mark(lane);
    update_columns(lane, part_of(update, 0, used), a, 0, width);
    ketla_matrix v = ketla_block(update.left, width, used, below, count);
    ketla_matrix w = ketla_block(update.left, width, used + count, below, count);
    ketla_matrix vt = kt_aligned_scratch(lane, a.dtype, below, count);
    factor_panel(lane, ketla_block(a, width, 0, below, width), kt_rows(tau, 0, count), v, vt);

    pending_update before = part_of(update, width, used);
    ketla_matrix inner = kt_scratch(lane, a.dtype, kt_max(used, count), count);
    kt_multiply_all_runs(lane, ketla_block(a, width, width, below, below), vt, w);
    if (used > 0) {
        kt_multiply(lane, ketla_adjoint(before.right), vt, kt_rows(inner, 0, used));
        kt_subtract_product(lane, before.left, kt_rows(inner, 0, used), w);
    }
    kt_multiply(lane, ketla_adjoint(vt), w, kt_rows(inner, 0, count));
    kt_gemm(lane, ketla_real(-0.5), v, kt_rows(inner, 0, count), ketla_real(1), w);
    kt_copy(lane, w, ketla_block(update.right, width, used, below, count));
    kt_copy(lane, v, ketla_block(update.right, width, used + count, below, count));
    kt_scratch_release(lane, mark);
    return used + 2 * count;
}

/* Updating the lower triangle in strips and mirroring it is half the work of one product. */
static void update_trailing(kt_lane *lane, pending_update update, ketla_matrix a) {
    int64_t strip =
        kt_max(NARROWEST_STRIP, a.rows / UPDATE_STRIPS / NARROWEST_STRIP * NARROWEST_STRIP);
    for (int64_t first = 0; first < a.cols; first += strip) {
        int64_t count = kt_min(strip, a.cols - first), end = first + count;
        ketla_matrix square = ketla_block(a, first, first, count, count);
        update_columns(lane, update, a, first, count);
        kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, square, square);
        kt_copy(lane, ketla_adjoint(ketla_block(a, end, first, a.rows - end, count)),
                ketla_block(a, first, end, count, a.cols - end));
    }
}

static ketla_matrix trailing(ketla_matrix a, int64_t first) {
    return ketla_block(a, first, first, a.rows - first, a.rows - first);
}

void kt_reduce_to_band(kt_lane *lane, ketla_matrix a, int64_t width, ketla_matrix tau,
                       double share) {
    int64_t n = a.rows;
    int64_t group = kt_band_group(lane, n, width);
    kt_mark mark = kt_scratch_mark(lane);
    pending_update update = {kt_aligned_scratch(lane, a.dtype, n, 2 * group),
                             kt_aligned_scratch(lane, a.dtype, n, 2 * group)};
    for (int64_t j = 0; j + width < n;) {
        double left = (double)(n - j) / (double)n;
        if (!kt_report_stage(lane, "band", share * (1 - left * left * left))) {
            break;
        }
        int64_t used = 0;
        for (int64_t end = j + group; j < end && j + width < n; j += width) {
            used = reduce_panel(lane, trailing(a, j), width, kt_rows(tau, j, tau.rows - j),
                                part_of(update, j, 2 * group), used);
        }
        update_trailing(lane, part_of(update, j, used), trailing(a, j));
    }
    kt_scratch_release(lane, mark);
}

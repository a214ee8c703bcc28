#include "dense/eigh/two_stage.h"

#include <math.h>

#include "core/primitives.h"
#include "core/staging.h"
#include "dense/common/reflectors.h"
#include "dense/eigh/band.h"
#include "dense/tridiagonal/grading.h"
#include "dense/tridiagonal/inverse_iteration.h"

enum {
    SHORTEST_DECLINED_PANEL = 1024,
    /* So many sweeps lie between two progress reports. Both numbers are multiples of any group of
     * sweeps that a backend may take at once. */
    CHASED_SWEEPS = 8192,
    APPLIED_SWEEPS = 4096,
    HOST_VECTORS = 32,
    SMALL_PIECES = 64 << 10 /* bytes, for the arena's alignment and what has no size to speak of */
};

bool kt_has_two_stage(kt_lane *lane, int64_t vectors) {
    const kt_eigen_table *slots = kt_eigen_slots(lane);
    return slots->chase != NULL || (slots->tridiagonalize != NULL && vectors == 0);
}

bool kt_two_stage_wins(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t vectors) {
    const kt_tuning *tuning = kt_tuning_of(lane);
    int64_t least = vectors == 0 ? tuning->two_stage_values_min_order : tuning->two_stage_min_order;
    if (ketla_dtype_is_complex(dtype) && least != KT_NEVER) {
        least = least * tuning->two_stage_complex_percent / 100;
    }
    return kt_has_two_stage(lane, vectors) && order >= least;
}

static int64_t chased_elements(int64_t order, int64_t width) {
    return order < 3 ? 0 : width * kt_chase_reflectors(order - 1, width);
}

/* The reflectors are applied twice as many at a time as they were gathered. */
static int64_t applied_group(kt_lane *lane, int64_t order, int64_t width) {
    return 2 * kt_band_group(lane, order, width);
}

int64_t kt_two_stage_bytes(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t vectors) {
    const kt_eigen_table *slots = kt_eigen_slots(lane);
    int64_t bisection = order * KT_BISECTION_BYTES;
    int64_t lasting = kt_bytes(KETLA_F64, order, 8) + SMALL_PIECES;
    if (slots->chase == NULL) {
        return lasting + kt_max(bisection, kt_bytes(dtype, order + 32, KT_TRIDIAGONALIZE_COLUMNS));
    }
    int64_t width = kt_band_width(lane, dtype, order, vectors);
    int64_t first_stage =
        kt_max(bisection, kt_bytes(dtype, kt_band_scratch_elements(lane, dtype, order, width), 1));
    if (slots->reflect_panel == NULL || order >= SHORTEST_DECLINED_PANEL) {
        first_stage += kt_factor_slots(lane)->qr_workspace(lane, dtype, kt_max(order, 1),
                                                           kt_tuning_of(lane)->band_width);
    }
    if (vectors == 0) {
        return lasting + first_stage;
    }
    int64_t group = applied_group(lane, order, width);
    int64_t work = kt_max(kt_max(bisection, slots->divide_workspace(lane, dtype, order, vectors)),
                          kt_bytes(dtype, order + vectors + 2 * group, group + 1));
    int64_t kept = kt_size_sum(kt_bytes(dtype, chased_elements(order, width), 1),
                               kt_bytes(dtype, order, vectors + 1));
    return kt_size_sum(lasting, kt_max(first_stage, kt_size_sum(kept, work)));
}

/* The host holds only vectors: the tridiagonal matrix, the phases, and copies of the values. */
int64_t kt_two_stage_host_bytes(int64_t order) {
    return kt_bytes(KETLA_F64, order, HOST_VECTORS) + SMALL_PIECES;
}

/* Column j of `band` starts at a's diagonal entry j. */
static void extract_band(kt_lane *lane, ketla_matrix a, int64_t width, ketla_matrix band) {
    int64_t whole = kt_max(a.cols - width, 0);
    ketla_matrix skewed = a;
    skewed.rows = width + 1;
    skewed.cols = whole;
    skewed.row_stride = 1;
    skewed.col_stride = kt_leading(a) + 1;
    kt_fill(lane, 0.0, band);
    kt_copy(lane, skewed, ketla_block(band, 0, 0, width + 1, whole));
    for (int64_t j = whole; j < a.cols; j++) {
        kt_copy(lane, ketla_block(a, j, j, a.rows - j, 1), ketla_block(band, 0, j, a.rows - j, 1));
    }
}

/* With p[j + 1] = p[j] e[j] / |e[j]|, diag(p)^H T diag(p) has the off-diagonal |e|. */
static void take_tridiagonal(const ketla_scalar *pairs, kt_tridiagonal *matrix,
                             ketla_scalar *phases) {
    ketla_scalar phase = ketla_real(1);
    for (int64_t j = 0; j < matrix->order; j++) {
        ketla_scalar e = pairs[2 * j + 1];
        double size = hypot(e.re, e.im);
        matrix->entries[j] = pairs[2 * j].re;
        matrix->entries[matrix->order + j] = phases != NULL ? size : e.re;
        if (phases != NULL) {
            phases[j] = phase;
        }
        if (phases != NULL && size >= DBL_MIN) {
            e = ketla_complex(e.re / size, e.im / size);
            phase =
                ketla_complex(phase.re * e.re - phase.im * e.im, phase.re * e.im + phase.im * e.re);
            double length = hypot(phase.re, phase.im);
            phase = ketla_complex(phase.re / length, phase.im / length);
        }
    }
}

static void chase_bulges(kt_lane *lane, kt_two_stage *state, double end_progress) {
    ketla_matrix a = state->a;
    int64_t width = state->width;
    ketla_scalar *phases =
        ketla_dtype_is_complex(a.dtype) ? kt_host_scratch(lane, a.rows, sizeof *phases) : NULL;
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix band = kt_scratch(lane, a.dtype, 2 * width, a.cols);
    extract_band(lane, a, width, band);
    for (int64_t sweep = 0; sweep < a.rows - 2; sweep += CHASED_SWEEPS) {
        kt_report_stage(lane, "chase",
                        state->progress +
                            (end_progress - state->progress) * (double)sweep / (double)a.rows);
        KT_CALL_SLOT(lane, true,
                     kt_eigen_slots(lane)->chase(lane, band, sweep,
                                                 kt_min(sweep + CHASED_SWEEPS, a.rows - 2),
                                                 state->chased));
    }
    const ketla_scalar *pairs = kt_fetch_complex(lane, kt_rows(band, 0, 2));
    if (pairs != NULL) {
        take_tridiagonal(pairs, &state->tridiagonal, phases);
    }
    state->phases = phases;
    state->progress = end_progress;
    kt_scratch_release(lane, mark);
}

static void reduce_by_stages(kt_lane *lane, int64_t vectors, kt_two_stage *state) {
    ketla_matrix a = state->a;
    /* These are rough shares of the time. */
    double reduction = vectors == 0 ? 0.95 : 0.85 - 0.45 * (double)vectors / (double)a.rows;
    state->width = kt_band_width(lane, a.dtype, a.rows, vectors);
    state->tau = kt_scratch(lane, a.dtype, kt_max(a.rows - state->width, 0), 1);
    state->progress = 0.8 * reduction;
    kt_reduce_to_band(lane, a, state->width, state->tau, state->progress);
    state->chased = kt_scratch(lane, a.dtype, chased_elements(a.rows, state->width), vectors > 0);
    chase_bulges(lane, state, reduction);
}

static void reduce_by_vendor(kt_lane *lane, kt_two_stage *state) {
    ketla_matrix t = kt_scratch(lane, KETLA_F64, state->a.rows, 2);
    KT_CALL_SLOT(lane, true, kt_eigen_slots(lane)->tridiagonalize(lane, state->a, t));
    kt_store(lane, t, ketla_col_major(KETLA_F64, state->tridiagonal.entries, t.rows, 2));
    state->progress = 0.95;
}

static void reduce(kt_lane *lane, ketla_matrix a, int64_t vectors, kt_two_stage *state) {
    *state = (kt_two_stage){a, .tridiagonal = kt_new_tridiagonal(lane, a.rows)};
    if (a.rows > 0 && kt_eigen_slots(lane)->chase != NULL) {
        reduce_by_stages(lane, vectors, state);
    } else if (a.rows > 0) {
        reduce_by_vendor(lane, state);
    }
    kt_complete_tridiagonal(lane, &state->tridiagonal);
}

double *kt_two_stage_values(kt_lane *lane, ketla_matrix a, int64_t vectors, bool graded,
                            kt_two_stage *state) {
    reduce(lane, a, vectors, state);
    kt_report_stage(lane, "values", state->progress);
    double *scaled =
        kt_bisect(lane, &state->tridiagonal, graded ? KETLA_F64 : a.dtype, 0, 0, a.rows,
                  (const double[]){state->progress, 1 - 0.95 * (1 - state->progress)});
    if (graded) {
        kt_refine_values(lane, &state->tridiagonal, KETLA_F64, 0, 0, a.rows, scaled);
        state->refined = scaled;
    }
    double *values = kt_host_scratch(lane, a.rows, sizeof *values);
    for (int64_t i = 0; i < a.rows && values != NULL; i++) {
        values[i] = ldexp(scaled[i], state->tridiagonal.exponent);
    }
    return values;
}

/* Z = Q1 Q2 P Z turns the tridiagonal matrix's eigenvectors into a's. */
static void transform_back(kt_lane *lane, const kt_two_stage *state, ketla_matrix z) {
    int64_t n = z.rows;
    double left = 1 - state->progress;
    kt_mark mark = kt_scratch_mark(lane);
    if (state->phases != NULL) {
        kt_scale_columns(lane, kt_stage_input(lane, ketla_vector(KETLA_C128, state->phases, n)),
                         ketla_transpose(z));
    }
    kt_scratch_release(lane, mark);
    for (int64_t sweep = (n - 3) / APPLIED_SWEEPS * APPLIED_SWEEPS; sweep >= 0 && n >= 3;
         sweep -= APPLIED_SWEEPS) {
        int64_t end = kt_min(sweep + APPLIED_SWEEPS, n - 2);
        double done = (double)(n - end) / (double)n;
        kt_report_stage(lane, "back through the chase", 1 - (0.75 - 0.5 * done * done) * left);
        KT_CALL_SLOT(
            lane, true,
            kt_eigen_slots(lane)->apply_chase(lane, state->width, state->chased, sweep, end, z));
    }
    int64_t rows = state->tau.rows;
    int64_t group = applied_group(lane, n, state->width);
    for (int64_t j = (rows - 1) / group * group; j >= 0 && rows > 0; j -= group) {
        int64_t count = kt_min(group, rows - j);
        double done = (double)(rows - j - count) / (double)rows;
        kt_report_stage(lane, "back through the band", 1 - 0.25 * (1 - done * done) * left);
        kt_apply_reflectors(lane, ketla_block(state->a, n - rows + j, j, rows - j, count),
                            kt_rows(state->tau, j, count), kt_rows(z, n - rows + j, rows - j));
    }
}

static ketla_matrix start_vectors(kt_lane *lane, const kt_two_stage *state, int64_t count) {
    kt_report_stage(lane, "vectors", 1 - 0.95 * (1 - state->progress));
    return ketla_transpose(kt_scratch(lane, state->a.dtype, count, state->a.rows));
}

ketla_matrix kt_two_stage_vectors(kt_lane *lane, const kt_two_stage *state, kt_selection wanted,
                                  ketla_report *report) {
    const kt_tridiagonal *matrix = &state->tridiagonal;
    ketla_matrix z = start_vectors(lane, state, wanted.lowest + wanted.count);
    bool iterated = state->refined != NULL &&
                    kt_iterate_if_graded(lane, matrix, state->refined, wanted, z, report);
    if (!iterated && wanted.lowest > 0) {
        kt_divide(lane, matrix, 0, kt_columns(z, 0, wanted.lowest), report);
    }
    if (!iterated && wanted.count > 0) {
        kt_divide(lane, matrix, wanted.first, kt_columns(z, wanted.lowest, wanted.count), report);
    }
    if (z.cols > 0) {
        transform_back(lane, state, z);
    }
    return z;
}

bool kt_diagonalize_by_stages(kt_lane *lane, ketla_matrix a) {
    kt_mark mark = kt_scratch_mark(lane);
    kt_two_stage state;
    kt_hold_progress(lane, true);
    reduce(lane, a, a.cols, &state);
    ketla_matrix z = start_vectors(lane, &state, a.cols);
    bool converged = kt_try_divide(lane, KT_FIRST_ROUTINE, &state.tridiagonal, 0, z) != NULL;
    if (converged) {
        transform_back(lane, &state, z);
        kt_copy(lane, z, a);
    }
    kt_hold_progress(lane, false);
    kt_scratch_release(lane, mark);
    return converged;
}

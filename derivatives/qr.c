/* The derivatives of A = Q R, and of LQ as those of its adjoint. With the leading k columns A1 and
 * R1, and the projector P = 1 - Q Q^H:
 *
 *   pushforward  Z = dA1 R1^-1,  and the skew W has the lower triangle of Q^H Z
 *                dQ = Q W + P Z,  dR = Q^H dA - W R
 *   pullback     N = skew(Q^H Q_bar - R_bar R^H),  and T is N's diagonal and twice what is under it
 *                A_bar = Q R_bar,  and A1_bar gets (P Q_bar + Q T) R1^-H as well
 *
 * W is a change of gauge, and N is zero if the loss does not depend on that. Where a pivot of R is
 * zero, the division leaves its column out, and what remains there is checked. */
#include <inttypes.h>
#include <math.h>

#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/ragged/checks.h"
#include "derivatives/algebra.h"
#include "derivatives/job.h"

enum { Q, R };

typedef struct factors {
    const kt_derivative_job *job;
    int64_t index;
    ketla_matrix q, r; /* r is the caller's over `unit` */
    double unit, tolerance;
    double *pivots;     /* broadened; 0 for one that is left out */
    int64_t first_zero; /* k if there is none, or if they are broadened */
} factors;

static int factor_of(const kt_derivative_job *job, int which) {
    return (which == Q) == (job->kind == KT_OF_QR) ? KT_LEFT_FACTOR : KT_RIGHT_FACTOR;
}

static ketla_matrix oriented(const kt_derivative_job *job, ketla_matrix a) {
    return job->kind == KT_OF_LQ ? ketla_adjoint(a) : a;
}

static double largest_of(kt_lane *lane, ketla_matrix a) {
    return kt_reduce(lane, KT_MAX_PART, 1.0, a);
}

/* A pivot is zero if rounding errors of the size of its row or its column could make it so. */
static void find_pivots(kt_lane *lane, factors *f) {
    int64_t order = f->r.rows;
    double tie = kt_degeneracy_of(&f->job->options, f->r.dtype, f->q.rows);
    double width = f->job->options.broadening;
    ketla_matrix leading = kt_columns(f->r, 0, order);
    const double *columns = kt_reduce_columns(lane, KT_SUM_SQUARES, leading);
    const double *rows = kt_reduce_columns(lane, KT_SUM_SQUARES, ketla_transpose(f->r));
    f->pivots = kt_fetch_real(lane, kt_real_parts(ketla_diagonal(f->r)));
    f->first_zero = order;
    for (int64_t j = order - 1; j >= 0 && kt_ok(lane); j--) {
        double pivot = f->pivots[j];
        if (width > 0) {
            f->pivots[j] = fabs(pivot) > tie * width ? 1 / kt_broadened_inverse(pivot, width) : 0;
        } else if (fabs(pivot) <= tie * sqrt(fmax(rows[j], columns[j]))) {
            f->pivots[j] = 0;
            f->first_zero = j;
        }
    }
}

static factors load_factors(kt_lane *lane, const kt_derivative_job *job, int64_t index) {
    ketla_matrix loaded[2];
    double sizes[2];
    for (int k = Q; k <= R; k++) {
        const ketla_matrix *given = &job->factors[factor_of(job, k)][index];
        loaded[k] =
            kt_scratch(lane, given->dtype, oriented(job, *given).rows, oriented(job, *given).cols);
        sizes[k] = kt_load_finite(lane, kt_factor_name(job, factor_of(job, k)), given,
                                  oriented(job, loaded[k]));
    }
    factors f = {job,
                 index,
                 loaded[Q],
                 loaded[R],
                 sizes[R] > 0 ? fmax(sizes[R], DBL_MIN) : 1,
                 .tolerance = kt_gauge_tolerance_of(&job->options, loaded[Q].dtype)};
    kt_copy_part(lane, KT_UPPER, 1 / f.unit, f.r, f.r);
    find_pivots(lane, &f);
    return f;
}

/* Returns y R1^-1 or y R1^-H. If a pivot is zero, y is left with what that does not account for. */
static ketla_matrix divide(kt_lane *lane, const factors *f, bool adjoint, ketla_matrix y) {
    int64_t order = f->r.rows;
    ketla_matrix leading = kt_columns(f->r, 0, order);
    ketla_matrix divisor = adjoint ? ketla_adjoint(leading) : leading;
    ketla_matrix used = divisor;
    ketla_matrix z = kt_new_copy(lane, y);
    if (f->first_zero < order || f->job->options.broadening > 0) {
        double *kept = kt_host_scratch(lane, order, sizeof *kept);
        double *diagonal = kt_host_scratch(lane, order, sizeof *diagonal);
        for (int64_t j = 0; j < order && kt_ok(lane); j++) {
            kept[j] = f->pivots[j] != 0;
            diagonal[j] = f->pivots[j] != 0 ? f->pivots[j] : 1;
        }
        used = kt_new_copy(lane, divisor);
        kt_scale_by(lane, kept, used);
        kt_scale_by(lane, kept, z);
        kt_load(lane, ketla_vector(KETLA_F64, diagonal, order), ketla_diagonal(used));
    }
    kt_solve_triangular(lane, KT_RIGHT, adjoint ? KETLA_LOWER : KETLA_UPPER, used, z);
    if (f->first_zero < order) {
        kt_subtract_product(lane, z, divisor, y);
    }
    return z;
}

static void refuse(kt_lane *lane, const factors *f, const char *reason) {
    kt_fail(lane, KETLA_ERROR_NO_DERIVATIVE,
            "pivot %" PRId64 " (from 0) of %s is zero to rounding, and %s", f->first_zero,
            kt_factor_name(f->job, factor_of(f->job, R)), reason);
}

static ketla_matrix load_cotangent(kt_lane *lane, const factors *f, int which) {
    const kt_derivative_job *job = f->job;
    ketla_matrix like = which == Q ? f->q : f->r;
    ketla_matrix change = kt_scratch(lane, like.dtype, like.rows, like.cols);
    kt_load_finite(lane, kt_change_name(job, factor_of(job, which)),
                   kt_block_at(job->changes[factor_of(job, which)], f->index),
                   oriented(job, change));
    return change;
}

/* Whether the loss has only the columns of Q and the rows of R before the first zero pivot. */
static bool stops_before_zero(kt_lane *lane, const factors *f, ketla_matrix q_bar,
                              ketla_matrix r_bar) {
    int64_t first = f->first_zero;
    int64_t rest = f->r.rows - first;
    return rest == 0 || fmax(largest_of(lane, kt_columns(q_bar, first, rest)),
                             largest_of(lane, kt_rows(r_bar, first, rest))) <=
                            KT_NOISE * kt_epsilon(q_bar.dtype) *
                                fmax(largest_of(lane, q_bar), largest_of(lane, r_bar));
}

/* A smooth loss of R alone is a function of R^H R, so its cotangent vanishes where R's rows do. */
static bool has_kink(kt_lane *lane, const factors *f, ketla_matrix r_bar) {
    if (f->first_zero == f->r.rows || f->job->changes[factor_of(f->job, Q)] != NULL) {
        return false;
    }
    double tie = kt_degeneracy_of(&f->job->options, f->r.dtype, f->q.rows);
    double allowed = f->tolerance * largest_of(lane, r_bar);
    const double *rows = kt_reduce_columns(lane, KT_MAX_PART, ketla_transpose(f->r));
    const double *changes = kt_reduce_columns(lane, KT_MAX_PART, ketla_transpose(r_bar));
    for (int64_t j = f->first_zero; j < f->r.rows && kt_ok(lane); j++) {
        if (f->pivots[j] == 0 && rows[j] <= tie && changes[j] > allowed) {
            return true;
        }
    }
    return false;
}

static void pull_back(kt_lane *lane, const factors *f) {
    ketla_matrix y = load_cotangent(lane, f, Q);
    ketla_matrix r_bar = load_cotangent(lane, f, R);
    kt_apply_scale(lane, 1 / f->unit, y);
    bool is_smooth = stops_before_zero(lane, f, y, r_bar);
    ketla_matrix turning = kt_new_product(lane, r_bar, ketla_adjoint(f->r));
    double size = fmax(largest_of(lane, turning), sqrt((double)y.rows) * largest_of(lane, y));
    kt_axpby(lane, ketla_real(1), kt_project_out(lane, f->q, y), ketla_real(-1), turning);
    /* Rounding errors that stand for zeros must not be divided by small pivots. */
    double noise = size * (is_smooth ? KT_NOISE * kt_epsilon(y.dtype) : f->tolerance);
    ketla_matrix skew = kt_skew_part(lane, turning);
    bool turns = largest_of(lane, skew) > noise;
    bool leaves = y.rows > y.cols && largest_of(lane, y) > noise;
    /* Q_bar is blind to the null space of R, so it leaves the rank's rise open even if it is zero.
     */
    bool may_leave = y.rows > y.cols && f->first_zero < y.cols &&
                     f->job->changes[factor_of(f->job, Q)] != NULL &&
                     !(is_smooth && f->job->options.assume_invariant != 0);
    bool has_gauge = !is_smooth && (turns || has_kink(lane, f, r_bar));
    if ((has_gauge || may_leave) && f->job->options.constant_rank == 0) {
        refuse(lane, f,
               has_gauge ? "the loss depends on the gauge"
                         : "the cotangents do not determine the derivative that raises the rank: "
                           "set constant_rank if a keeps its rank, or assume_invariant if the loss "
                           "stops before that pivot");
    }
    ketla_matrix a_bar = kt_new_product(lane, f->q, r_bar);
    if (turns || leaves) {
        kt_copy_part(lane, KT_STRICT_LOWER, 2.0, skew, turning);
        kt_copy(lane, ketla_diagonal(skew), ketla_diagonal(turning));
        kt_gemm(lane, ketla_real(turns), f->q, turning, ketla_real(leaves), y);
        kt_add(lane, 1, divide(lane, f, true, y), kt_columns(a_bar, 0, y.cols));
        if (!is_smooth && largest_of(lane, y) > noise) {
            refuse(lane, f, "the loss depends on the gauge");
        }
    }
    kt_store_result(lane, "a_bar", 1.0, oriented(f->job, a_bar),
                    kt_block_at(f->job->a_change, f->index));
}

static void push_forward(kt_lane *lane, const factors *f) {
    const kt_derivative_job *job = f->job;
    int64_t order = f->r.rows;
    ketla_matrix da = kt_scratch(lane, f->q.dtype, f->q.rows, f->r.cols);
    double size =
        kt_load_finite(lane, "da", kt_block_at(job->a_change, f->index), oriented(job, da));
    ketla_matrix dr = kt_new_product(lane, ketla_adjoint(f->q), da);
    ketla_matrix leading = kt_columns(da, 0, order);
    ketla_matrix dq = divide(lane, f, false, leading);
    if (f->first_zero < order && f->q.rows > order && job->changes[factor_of(job, Q)] != NULL) {
        kt_project_out(lane, f->q, leading);
        if (largest_of(lane, leading) > f->tolerance * size) {
            refuse(lane, f, "da raises the rank, so that q jumps");
        }
    }
    ketla_matrix lower = kt_project_out(lane, f->q, dq);
    kt_copy_part(lane, KT_LOWER, 2.0, lower, lower);
    kt_apply_scale(lane, 0.5, ketla_diagonal(lower));
    ketla_matrix turn = kt_skew_part(lane, lower);
    kt_gemm(lane, ketla_real(1), f->q, turn, ketla_real(f->q.rows > order), dq);
    kt_subtract_product(lane, turn, f->r, dr);
    /* Under a zero pivot, the tangent of R keeps what the product needs. */
    if (f->first_zero == order && job->options.broadening == 0) {
        kt_copy_part(lane, KT_UPPER, 1.0, dr, dr);
    }
    for (int k = Q; k <= R; k++) {
        kt_store_result(lane, kt_change_name(job, factor_of(job, k)), k == Q ? 1 / f->unit : 1,
                        oriented(job, k == Q ? dq : dr),
                        kt_block_at(job->changes[factor_of(job, k)], f->index));
    }
}

void kt_differentiate_qr(kt_lane *lane, const kt_derivative_job *job, int64_t index) {
    factors f = load_factors(lane, job, index);
    if (kt_ok(lane)) {
        (job->forward ? push_forward : pull_back)(lane, &f);
    }
    if (job->is_batch) {
        kt_blame(lane, "block", index);
    }
}

/* The pushforward of eigh and of the SVD. With P = U^H da V, its Hermitian and skew parts H and K,
 * W_ij = H_ij / (s_j - s_i) and T_ij = K_ij / (s_i + s_j), the values change by P's diagonal, and
 *
 *   eigh            dV = V W + Y
 *   SVD             dU = U (W + T) + X,  dV = V (W - T) + Y
 *   L = U S         dL = L W + U P + X S,  dV = V W + Y,
 *                   with W_ij = 2 herm(S P)_ij / (s_j^2 - s_i^2)
 *   L = U S^(1/2)   dL = L W + U (Z + T S^(1/2)) + X S^(1/2),  and dR likewise with -T and Y,
 *                   where Z_ij = H_ij / (s_i^(1/2) + s_j^(1/2))
 *
 * W turns both factors alike, so it is a change of gauge, and is left out within a multiplet. X and
 * Y are from discarded.h. */
#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/common/conventions.h"
#include "dense/ragged/checks.h"
#include "derivatives/discarded.h"
#include "derivatives/gauge.h"

/* Only a factor that holds all of S, beside a complete one, is smooth at a singular value of zero.
 * The value itself has a kink there. */
static void refuse_null_values(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b) {
    bool is_smooth = p->absorb == KETLA_ABSORB_LEFT && kt_is_complete(b, KT_V);
    for (int64_t j = 0; j < b->rank && p->sides == 2 && p->width == 0; j++) {
        if (kt_is_null(p, b->values[j]) && (!is_smooth || kt_has_unvouched_values(p))) {
            kt_fail(lane, KETLA_ERROR_NO_DERIVATIVE,
                    "singular value %" PRId64
                    " (from 0) is zero to rounding: cut it off, %sor ask for broadening",
                    j, is_smooth ? "set assume_invariant if the loss ignores it, " : "");
        }
    }
}

/* Turns da V and da^H U, without their kept parts, into X G and Y H. */
static void push_discarded_part(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                                ketla_report *report) {
    ketla_matrix x = b->sides[KT_U].change;
    ketla_matrix y = b->sides[p->sides - 1].change;
    kt_solve_discarded(lane, p, b, x, y, report);
    if (p->sides == 1) {
        return;
    }
    if (!kt_keeps_all(b)) {
        kt_add_product(lane, b->rest, y, x);
    }
    if (kt_is_complete(b, KT_U) && p->absorb != KETLA_ABSORB_LEFT) {
        kt_fill(lane, 0.0, x);
    } else {
        kt_divide_by_values(lane, p, b, kt_absorbed_power(p, KT_U), x);
    }
    if (p->absorb == KETLA_ABSORB_BOTH) {
        kt_scale_by(lane, b->sides[KT_V].absorbed, y);
    }
}

static void add_regular_terms(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                              ketla_matrix coupling) {
    if (p->absorb == KETLA_ABSORB_LEFT) {
        kt_add_product(lane, b->sides[KT_U].vectors, coupling, b->sides[KT_U].change);
        return;
    }
    ketla_matrix twisting = kt_skew_part(lane, coupling);
    kt_divide_by_sums(lane, p, b, twisting);
    ketla_matrix terms[2] = {twisting, twisting};
    if (p->absorb == KETLA_ABSORB_BOTH) {
        kt_scale_by(lane, b->sides[KT_U].absorbed, twisting);
        terms[KT_U] = kt_hermitian_part(lane, coupling);
        kt_divide_by_root_sums(lane, p, b, terms[KT_U]);
        terms[KT_V] = kt_new_copy(lane, twisting);
        kt_add(lane, -1, terms[KT_U], terms[KT_V]);
        kt_add(lane, 1, twisting, terms[KT_U]);
    }
    kt_add_product(lane, b->sides[KT_U].vectors, terms[KT_U], b->sides[KT_U].change);
    kt_subtract_product(lane, b->sides[KT_V].vectors, terms[KT_V], b->sides[KT_V].change);
}

static void push_kept_part(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                           ketla_matrix coupling) {
    if (kt_has_unvouched_values(p) && p->width == 0) {
        kt_refuse_splitting(lane, p, b, coupling);
    }
    if (p->sides == 2) {
        add_regular_terms(lane, p, b, coupling);
    }
    if (p->absorb == KETLA_ABSORB_LEFT) {
        kt_scale_by(lane, b->values, ketla_transpose(coupling));
    }
    ketla_matrix turn = kt_hermitian_part(lane, coupling);
    kt_divide_by_gaps(lane, p, b, turn);
    for (int k = 0; k < p->sides; k++) {
        kt_add_product(lane, b->sides[k].factor, turn, b->sides[k].change);
    }
}

/* Returns the block's share in the change of the logarithm of the renormalising factor. */
static double renormalization_of(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                                 ketla_matrix da) {
    double kept = 0;
    for (int64_t j = 0; j < b->rank && kt_ok(lane); j++) {
        kept += pow(b->values[j], p->power - 1) * b->value_changes[j];
    }
    if (p->job->rule.renormalize == KETLA_RENORMALIZE_UNIT) {
        return -kept / p->kept_sum;
    }
    double whole = p->power == 2 ? kept + kt_dot(lane, b->rest, da).re : kt_trace_of(lane, da);
    return whole / p->whole_sum - kept / p->kept_sum;
}

/* Returns that share too. */
static double push_block(kt_lane *lane, const kt_spectra *p, kt_spectral_block *b, ketla_matrix da,
                         ketla_report *report) {
    refuse_null_values(lane, p, b);
    da = p->sides == 1 ? kt_hermitian_part(lane, da) : da;
    kt_multiply(lane, da, b->sides[KT_V].vectors, b->sides[KT_U].change);
    ketla_matrix coupling = kt_project_out(lane, b->sides[KT_U].vectors, b->sides[KT_U].change);
    if (p->sides == 2 && !kt_is_complete(b, KT_V)) {
        kt_multiply(lane, ketla_adjoint(da), b->sides[KT_U].vectors, b->sides[KT_V].change);
        kt_project_out(lane, b->sides[KT_V].vectors, b->sides[KT_V].change);
    }
    kt_store(lane, kt_real_parts(ketla_diagonal(coupling)),
             ketla_vector(KETLA_F64, b->value_changes, b->rank));
    push_discarded_part(lane, p, b, report);
    push_kept_part(lane, p, b, coupling);
    kt_hold_phases(lane, p, b);
    return p->job->rule.renormalize != KETLA_RENORMALIZE_NONE ? renormalization_of(lane, p, b, da)
                                                              : 0;
}

static void store_tangents(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                           double size, double growth) {
    const kt_derivative_job *job = p->job;
    for (int k = 0; k < p->sides; k++) {
        int which = kt_factor_of(p, k);
        double power = kt_absorbed_power(p, k);
        ketla_matrix change = b->sides[k].change;
        if (power * growth != 0) {
            kt_add(lane, power * growth, b->sides[k].factor, change);
        }
        kt_store_result(lane, kt_change_name(job, which),
                        pow(p->output_unit, power) / p->unit * size,
                        which == KT_RIGHT_FACTOR ? ketla_adjoint(change) : change,
                        kt_block_at(job->changes[which], b->index));
    }
    for (int64_t j = 0; j < b->rank && kt_ok(lane); j++) {
        b->value_changes[j] += growth * b->values[j];
    }
    kt_store_values(lane, kt_change_name(job, KT_VALUES), b->value_changes, b->rank,
                    p->unit / p->output_unit / size,
                    kt_block_at(job->changes[KT_VALUES], b->index));
}

void kt_push_forward_spectra(kt_lane *lane, kt_spectra *p, ketla_report *report) {
    ketla_matrix *tangents = kt_host_scratch(lane, p->count, sizeof *tangents);
    double size = 0;
    for (int64_t i = 0; i < p->count && kt_ok(lane); i++) {
        kt_spectral_block *b = &p->blocks[i];
        for (int k = 0; k < p->sides; k++) {
            b->sides[k].change = kt_scratch(lane, p->dtype, b->sides[k].factor.rows, b->rank);
        }
        tangents[i] = kt_scratch(lane, p->dtype, b->rest.rows, b->rest.cols);
        size = fmax(size, kt_load_finite(lane, "da", kt_block_at(p->job->a_change, b->index),
                                         kt_oriented(p, tangents[i])));
        kt_blame_block(lane, p, b);
    }
    size = size > 0 ? fmax(size, DBL_MIN) : 1;
    double growth = 0;
    for (int64_t i = 0; i < p->count && kt_ok(lane); i++) {
        kt_mark mark = kt_scratch_mark(lane);
        kt_apply_scale(lane, 1 / size, tangents[i]);
        growth += push_block(lane, p, &p->blocks[i], tangents[i], report);
        kt_blame_block(lane, p, &p->blocks[i]);
        kt_scratch_release(lane, mark);
    }
    for (int64_t i = 0; i < p->count && kt_ok(lane); i++) {
        store_tangents(lane, p, &p->blocks[i], size, growth);
        kt_blame_block(lane, p, &p->blocks[i]);
    }
}

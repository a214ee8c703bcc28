/* The pullback of eigh and of the SVD. With N = skew(L^H L_bar + R^H R_bar), which is zero if the
 * loss does not depend on the gauge, P = U^H L_bar and Q = V^H R_bar, the kept part of a_bar is
 * U (C + diag(s_bar)) V^H, where C_ij is
 *
 *   eigh            N_ij / (s_j - s_i)
 *   SVD             N_ij / (s_j - s_i) + skew(P - Q)_ij / (s_i + s_j)
 *   L = U S         2 s_i N_ij / (s_j^2 - s_i^2) + P_ij
 *   L = U S^(1/2)   N_ij / (s_j - s_i) + skew((P - Q) S^(1/2))_ij / (s_i + s_j)
 *                       + herm(P + Q)_ij / (s_i^(1/2) + s_j^(1/2))
 *
 * Only N meets a gap. The other terms are divided differences that have been worked out, and so
 * hold within a multiplet too. The discarded part adds X V^H + U Y^H, from discarded.h. */
#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/ragged/checks.h"
#include "derivatives/discarded.h"
#include "derivatives/gauge.h"

/* Returns what takes a caller's cotangent to the scaled problem, and that on to a_bar's size. */
static double scale_of(const kt_spectra *p, double power) {
    return pow(p->output_unit, power) / p->unit;
}

/* Returns the size of the largest, as scale_of() takes it. */
static double load_cotangents(kt_lane *lane, const kt_spectra *p, kt_spectral_block *b) {
    const kt_derivative_job *job = p->job;
    double largest = 0;
    for (int k = 0; k < p->sides; k++) {
        int which = kt_factor_of(p, k);
        ketla_matrix change = kt_scratch(lane, p->dtype, b->sides[k].factor.rows, b->rank);
        ketla_matrix target = which == KT_RIGHT_FACTOR ? ketla_adjoint(change) : change;
        const ketla_matrix *given = kt_block_at(job->changes[which], b->index);
        ketla_matrix used =
            ketla_block(given != NULL ? *given : target, 0, 0, target.rows, target.cols);
        double size =
            kt_load_finite(lane, kt_change_name(job, which), given != NULL ? &used : NULL, target);
        largest = fmax(largest, size * scale_of(p, kt_absorbed_power(p, k)));
        b->sides[k].change = change;
    }
    if (job->changes[KT_VALUES] != NULL) {
        b->value_changes = kt_load_values(lane, kt_change_name(job, KT_VALUES),
                                          job->changes[KT_VALUES][b->index], b->rank);
    }
    for (int64_t j = 0; j < b->rank && kt_ok(lane); j++) {
        largest = fmax(largest, fabs(b->value_changes[j]) * scale_of(p, 1));
    }
    return largest;
}

/* Returns how the loss changes with the logarithm of a factor that multiplies all values, if they
 * are renormalised. */
static double scale_cotangents(kt_lane *lane, kt_spectra *p, kt_spectral_block *b, double size) {
    bool renormalizes = p->job->rule.renormalize != KETLA_RENORMALIZE_NONE;
    double slope = 0;
    for (int k = 0; k < p->sides; k++) {
        kt_spectral_side *side = &b->sides[k];
        double power = kt_absorbed_power(p, k);
        if (kt_has_change(p, k)) {
            kt_apply_scale(lane, scale_of(p, power) / size, side->change);
        }
        side->sizes = kt_reduce_columns(lane, KT_SUM_SQUARES, side->change);
        for (int64_t j = 0; j < b->rank && kt_ok(lane); j++) {
            side->sizes[j] = sqrt(side->sizes[j]);
            p->cotangent_size = fmax(p->cotangent_size, side->sizes[j]);
        }
        slope +=
            renormalizes && power > 0 ? power * kt_dot(lane, side->change, side->factor).re : 0;
    }
    for (int64_t j = 0; j < b->rank && kt_ok(lane); j++) {
        b->value_changes[j] = b->value_changes[j] * scale_of(p, 1) / size;
        p->cotangent_size = fmax(p->cotangent_size, fabs(b->value_changes[j]));
        slope += renormalizes ? b->value_changes[j] * b->values[j] : 0;
    }
    return slope;
}

static bool ignores_value(const kt_spectra *p, const kt_spectral_block *b, int64_t j) {
    return fabs(b->value_changes[j]) <= p->tolerance * p->cotangent_size;
}

/* A vector's cotangent reaches a_bar times s^(power - 1). */
static bool cotangent_vanishes(const kt_spectra *p, const kt_spectral_block *b, int k, int64_t j) {
    double power = kt_absorbed_power(p, k);
    double allowed =
        p->tolerance * pow(fabs(b->values[j]), 1 - power) + (power == 0 ? 8 * p->tie : 0);
    return b->sides[k].sizes[j] <= allowed * p->cotangent_size;
}

/* A vanishing cotangent proves nothing of a vector that jumps, since the loss may see the place
 * that it jumps to. */
static bool ignores_vector(const kt_spectra *p, const kt_spectral_block *b, int k, int64_t j) {
    return (!kt_has_change(p, k) || p->job->options.assume_invariant != 0) &&
           cotangent_vanishes(p, b, k, j);
}

/* Adds the renormalisation's share to the values' cotangents, and then sees which are ignored. */
static void weigh_values(kt_spectra *p, kt_spectral_block *b, double slope) {
    double share = slope != 0 ? -slope / p->kept_sum : 0;
    share += p->whole_sum != 0 && p->power == 2 ? slope / p->whole_sum : 0;
    for (int64_t j = 0; j < b->rank; j++) {
        b->value_changes[j] += share * pow(b->values[j], p->power - 1);
        b->ignored[j] = ignores_value(p, b, j) && ignores_vector(p, b, KT_U, j) &&
                        ignores_vector(p, b, p->sides - 1, j);
        if (!b->ignored[j] && kt_are_tied(p, fabs(b->values[j]), p->least)) {
            p->ignores_least = false;
        }
    }
}

/* As a singular value passes through zero, one of its two vectors changes its sign. */
static bool may_see_sign(const kt_spectra *p, const kt_spectral_block *b, int64_t j) {
    return p->absorb == KETLA_ABSORB_NONE && kt_has_change(p, KT_U) && kt_has_change(p, KT_V) &&
           !(cotangent_vanishes(p, b, KT_U, j) && cotangent_vanishes(p, b, KT_V, j));
}

/* A singular value of zero meets its own negative, and the null vectors of an incomplete side. An
 * absorbed product has a derivative even so, and its cotangents carry the value as a factor. */
static bool allows_null_value(const kt_spectra *p, const kt_spectral_block *b, int64_t j) {
    bool wiped_out = kt_is_wiped_out(p, b->values[j]);
    if (p->absorb == KETLA_ABSORB_BOTH && wiped_out) {
        return false;
    }
    if (b->ignored[j] || !kt_keeps_all(b) || !ignores_value(p, b, j) || may_see_sign(p, b, j)) {
        return b->ignored[j];
    }
    for (int k = 0; k < 2; k++) {
        double power = kt_absorbed_power(p, k);
        double carried = pow(b->values[j], 1 - power) * p->cotangent_size / sqrt(p->tolerance);
        bool allowed = p->absorb == KETLA_ABSORB_NONE
                           ? ignores_vector(p, b, k, j)
                           : !wiped_out && b->sides[k].sizes[j] <= carried;
        if (!allowed && power < 1 && (power > 0 || !kt_is_complete(b, k))) {
            return false;
        }
    }
    return true;
}

static void refuse_null_value(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                              int64_t j) {
    bool vouching_helps = p->job->options.assume_invariant == 0 &&
                          !(p->absorb == KETLA_ABSORB_BOTH && kt_is_wiped_out(p, b->values[j]));
    kt_fail(lane, KETLA_ERROR_NO_DERIVATIVE,
            "singular value %" PRId64
            " (from 0) is zero to rounding, and the loss may depend on it or on its vectors: cut "
            "it off with a tolerance, %sor ask for broadening",
            j, vouching_helps ? "set assume_invariant if the loss ignores it, " : "");
}

/* Returns the number of the first singular value that is zero, or the rank. */
static int64_t check_null_values(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b) {
    int64_t first = b->rank;
    for (int64_t j = 0; j < b->rank && p->sides == 2 && p->width == 0; j++) {
        if (kt_is_null(p, b->values[j])) {
            first = kt_min(first, j);
            if (!allows_null_value(p, b, j)) {
                refuse_null_value(lane, p, b, j);
            }
        }
    }
    return first;
}

/* Adds to C the terms that have no gap. */
static void add_regular_terms(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                              const ketla_matrix *inside, ketla_matrix core) {
    int64_t first_null = check_null_values(lane, p, b);
    if (p->absorb == KETLA_ABSORB_LEFT) {
        kt_scale_by(lane, b->values, ketla_transpose(core));
        kt_add(lane, 1, inside[KT_U], core);
        return;
    }
    ketla_matrix mixed = kt_new_copy(lane, inside[KT_U]);
    kt_add(lane, -1, inside[KT_V], mixed);
    if (p->absorb == KETLA_ABSORB_BOTH) {
        kt_scale_by(lane, b->sides[KT_U].absorbed, mixed);
        kt_add(lane, 1, inside[KT_V], inside[KT_U]);
        ketla_matrix stretching = kt_hermitian_part(lane, inside[KT_U]);
        kt_divide_by_root_sums(lane, p, b, stretching);
        kt_add(lane, 1, stretching, core);
    }
    ketla_matrix twisting = kt_skew_part(lane, mixed);
    int64_t nulls = b->rank - first_null;
    if (kt_reduce(lane, KT_MAX_PART, 1.0,
                  ketla_block(twisting, first_null, first_null, nulls, nulls)) >
        p->tolerance * p->cotangent_size) {
        refuse_null_value(lane, p, b, first_null);
    }
    kt_divide_by_sums(lane, p, b, twisting);
    kt_add(lane, 1, twisting, core);
}

/* Returns C + diag(s_bar), and leaves in the changes only what is outside the kept span. */
static ketla_matrix pull_back_kept_part(kt_lane *lane, const kt_spectra *p,
                                        const kt_spectral_block *b) {
    ketla_matrix inside[2] = {0};
    ketla_matrix turning = kt_scratch(lane, p->dtype, b->rank, b->rank);
    for (int k = 0; k < p->sides; k++) {
        const kt_spectral_side *side = &b->sides[k];
        inside[k] = kt_project_out(lane, side->vectors, side->change);
        ketla_matrix term = inside[k];
        if (kt_absorbed_power(p, k) > 0) {
            term = kt_new_copy(lane, term);
            kt_scale_by(lane, side->absorbed, ketla_transpose(term));
        }
        kt_axpby(lane, ketla_real(1), term, ketla_real(k), turning);
    }
    ketla_matrix core = kt_check_gauge(lane, p, b, turning);
    kt_divide_by_gaps(lane, p, b, core);
    if (p->sides == 2) {
        add_regular_terms(lane, p, b, inside, core);
    }
    ketla_matrix slopes = kt_scratch(lane, p->dtype, b->rank, 1);
    kt_load(lane, ketla_vector(KETLA_F64, b->value_changes, b->rank), slopes);
    kt_add(lane, 1, slopes, ketla_diagonal(core));
    return core;
}

/* Turns the changes into X and Y. */
static void pull_back_discarded_part(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                                     ketla_report *report) {
    ketla_matrix x = b->sides[KT_U].change;
    ketla_matrix y = b->sides[p->sides - 1].change;
    ketla_matrix left = x;
    if (p->absorb != KETLA_ABSORB_NONE) {
        left = kt_new_copy(lane, x);
        kt_scale_by(lane, b->sides[KT_U].absorbed, left);
        kt_scale_by(lane, b->sides[KT_V].absorbed, y);
    }
    kt_solve_discarded(lane, p, b, left, y, report);
    if (p->sides == 1) {
        return;
    }
    if (kt_is_complete(b, KT_U) && p->absorb != KETLA_ABSORB_LEFT) {
        kt_fill(lane, 0.0, x);
    } else {
        kt_divide_by_values(lane, p, b, kt_absorbed_power(p, KT_U), x);
    }
    if (!kt_keeps_all(b)) {
        ketla_matrix image = kt_new_product(lane, b->rest, y);
        kt_divide_by_values(lane, p, b, 0, image);
        kt_add(lane, 1, image, x);
    }
}

/* The result replaces D. `whole` is the cotangent of |a|^2 / 2, or for a density matrix of tr(a).
 */
static void pull_back_block(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                            double whole, ketla_report *report) {
    kt_pull_back_phases(lane, p, b);
    ketla_matrix core = pull_back_kept_part(lane, p, b);
    pull_back_discarded_part(lane, p, b, report);
    ketla_matrix u = b->sides[KT_U].vectors;
    ketla_matrix x = b->sides[KT_U].change;
    kt_add_product(lane, u, core, x);
    double share = p->sides == 1 ? 0.5 : 1;
    kt_gemm(lane, ketla_real(share), x, ketla_adjoint(b->sides[KT_V].vectors),
            ketla_real(p->power == 2 ? whole : 0), b->rest);
    if (p->sides == 1 || !kt_is_complete(b, KT_V)) {
        kt_gemm(lane, ketla_real(share), u, ketla_adjoint(b->sides[p->sides - 1].change),
                ketla_real(1), b->rest);
    }
    if (p->power == 1 && whole != 0) {
        ketla_matrix ones = kt_scratch(lane, p->dtype, b->rest.rows, 1);
        kt_fill(lane, 1.0, ones);
        kt_add(lane, whole, ones, ketla_diagonal(b->rest));
    }
    if (p->sides == 1) {
        kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, b->rest, b->rest);
    }
}

void kt_pull_back_spectra(kt_lane *lane, kt_spectra *p, ketla_report *report) {
    kt_spectral_block *end = p->blocks + p->count;
    double size = 0;
    for (kt_spectral_block *b = p->blocks; b < end && kt_ok(lane); b++) {
        size = fmax(size, load_cotangents(lane, p, b));
        kt_blame_block(lane, p, b);
    }
    size = size > 0 ? fmax(size, DBL_MIN) : 1;
    kt_check_fits(lane, "a_bar", KETLA_F64, size);
    double slope = 0;
    for (kt_spectral_block *b = p->blocks; b < end && kt_ok(lane); b++) {
        slope += scale_cotangents(lane, p, b, size);
    }
    p->ignores_least = true;
    for (kt_spectral_block *b = p->blocks; b < end && kt_ok(lane); b++) {
        weigh_values(p, b, slope);
    }
    for (kt_spectral_block *b = p->blocks; b < end && kt_ok(lane); b++) {
        kt_mark mark = kt_scratch_mark(lane);
        pull_back_block(lane, p, b, p->whole_sum != 0 ? slope / p->whole_sum : 0, report);
        kt_store_result(lane, "a_bar", size, kt_oriented(p, b->rest), &p->job->a_change[b->index]);
        kt_blame_block(lane, p, b);
        kt_scratch_release(lane, mark);
    }
}

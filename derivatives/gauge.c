#include "derivatives/gauge.h"

#include <inttypes.h>

#include "core/reductions.h"
#include "core/staging.h"
#include "dense/common/signs.h"

/* Returns the side that the sign convention speaks of. */
static const kt_spectral_side *signed_side(const kt_spectra *p, const kt_spectral_block *b) {
    return &b->sides[p->adjoint ? KT_V : KT_U];
}

/* Returns a matrix that has conj(amount_j / x) in the place of column j's leading entry x, and
 * zeros elsewhere. */
static ketla_matrix at_leading_entries(kt_lane *lane, ketla_matrix factor, const double *amounts) {
    ketla_matrix marks = kt_new_copy(lane, factor);
    kt_keep_leading(lane, kt_leading_share(factor.dtype), marks);
    double *inverses = kt_reduce_columns(lane, KT_MAX_MODULUS, marks);
    double *factors = kt_host_scratch(lane, factor.cols, sizeof *factors);
    for (int64_t j = 0; j < factor.cols && kt_ok(lane); j++) {
        inverses[j] = amounts[j] != 0 && inverses[j] != 0 ? 1 / inverses[j] : 0;
        factors[j] = amounts[j] * inverses[j];
    }
    kt_scale_by(lane, inverses, marks);
    kt_scale_by(lane, factors, marks);
    return marks;
}

/* The leading entry x keeps its phase if the column turns by the angle -Im(dx / x). */
void kt_hold_phases(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b) {
    if (!ketla_dtype_is_complex(p->dtype) || b->rank == 0) {
        return;
    }
    const kt_spectral_side *own = signed_side(p, b);
    double *angles = kt_host_scratch(lane, b->rank, sizeof *angles);
    for (int64_t j = 0; j < b->rank && kt_ok(lane); j++) {
        angles[j] = own->absorbed[j] > p->tie;
    }
    const ketla_scalar *ratios =
        kt_dot_columns(lane, at_leading_entries(lane, own->factor, angles), own->change);
    for (int64_t j = 0; j < b->rank && kt_ok(lane); j++) {
        angles[j] = -ratios[j].im;
    }
    for (int k = 0; k < p->sides; k++) {
        ketla_matrix turned = kt_new_copy(lane, b->sides[k].factor);
        kt_scale_by(lane, angles, turned);
        kt_axpby(lane, ketla_complex(0, 1), turned, ketla_real(1), b->sides[k].change);
    }
}

/* Returns the size of the terms that make up entry (i, j) of the turning. */
static double size_of_terms(const kt_spectra *p, const kt_spectral_block *b, int64_t i, int64_t j) {
    double size = 0;
    for (const kt_spectral_side *side = b->sides; side < b->sides + p->sides; side++) {
        size += side->absorbed[i] * side->sizes[j] + side->absorbed[j] * side->sizes[i];
    }
    return size;
}

static double allowed_turning(const kt_spectra *p, const kt_spectral_block *b, int64_t i,
                              int64_t j) {
    return p->tolerance * size_of_terms(p, b, i, j) + 8 * p->tie * p->cotangent_size;
}

static bool has_fixed_phase(const kt_spectra *p, const kt_spectral_block *b, int64_t j) {
    for (int64_t i = 0; i < b->rank && p->width == 0; i++) {
        if (i != j && kt_are_tied(p, b->values[i], b->values[j])) {
            return false;
        }
    }
    return p->width > 0 || p->sides == 1 || !kt_is_null(p, b->values[j]);
}

static void refuse_gauge(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                         int64_t j) {
    kt_fail(lane, KETLA_ERROR_NO_DERIVATIVE,
            "the loss depends on the gauge: on the choice of vectors for value %" PRId64
            " (from 0), %.6g, which is degenerate",
            j, b->values[j] * p->output_unit);
}

void kt_pull_back_phases(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b) {
    if (!ketla_dtype_is_complex(p->dtype) || b->rank == 0) {
        return;
    }
    const kt_spectral_side *u = &b->sides[KT_U];
    const kt_spectral_side *v = &b->sides[KT_V];
    const ketla_scalar *left = kt_dot_columns(lane, u->factor, u->change);
    const ketla_scalar *right = p->sides == 2 ? kt_dot_columns(lane, v->factor, v->change) : NULL;
    double *slopes = kt_host_scratch(lane, b->rank, sizeof *slopes);
    bool any = false;
    for (int64_t j = 0; j < b->rank && kt_ok(lane); j++) {
        slopes[j] = left[j].im + (right != NULL ? right[j].im : 0);
        if (fabs(slopes[j]) <= KT_NOISE * kt_epsilon(p->dtype) * size_of_terms(p, b, j, j)) {
            slopes[j] = 0;
        } else if (!has_fixed_phase(p, b, j)) {
            if (fabs(slopes[j]) > allowed_turning(p, b, j, j)) {
                refuse_gauge(lane, p, b, j);
            }
            slopes[j] = 0;
        }
        any = any || slopes[j] != 0;
    }
    if (any) {
        const kt_spectral_side *own = signed_side(p, b);
        kt_axpby(lane, ketla_complex(0, -1), at_leading_entries(lane, own->factor, slopes),
                 ketla_real(1), own->change);
    }
}

/* A symmetric function of the values has equal slopes where they are equal. Its slopes may still
 * differ in the ratio that the values do. */
static bool have_equal_slopes(const kt_spectra *p, const kt_spectral_block *b, int64_t i,
                              int64_t j) {
    const double *s = b->values;
    const double *slopes = b->value_changes;
    double spread =
        s[i] == s[j] ? 0 : fmin(4 * fabs(s[i] - s[j]) / fmax(fabs(s[i]), fabs(s[j])), 0x1p-7);
    return fabs(slopes[i] - slopes[j]) <=
           p->tolerance * p->cotangent_size + spread * fabs(slopes[j]);
}

/* Two values, and the modulus of a matrix's entry between them. */
typedef struct pair {
    int64_t i, j;
    double entry;
} pair;

/* A loss such as tr(B U f(S) V^H) needs the part of B that couples the vectors of a multiplet, and
 * a vector of cotangents has no room for it. Nor need it leave a trace: all cotangents vanish if f
 * and B's diagonal are zero there. Absorbed factors can be multiplied by the values too. */
static bool may_hide_coupling(const kt_spectra *p) {
    return kt_has_unvouched_values(p) && (kt_has_change(p, KT_U) || kt_has_change(p, KT_V));
}

static void check_tied_pair(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                            pair at) {
    if (at.entry > allowed_turning(p, b, at.i, at.j)) {
        refuse_gauge(lane, p, b, at.i);
    } else if (!have_equal_slopes(p, b, at.i, at.j)) {
        kt_fail(lane, KETLA_ERROR_NO_DERIVATIVE,
                "values %" PRId64 " and %" PRId64 " (from 0) are a multiplet at %.6g, and the loss "
                "tells them apart or multiplies them with their vectors: write it with absorbed "
                "factors alone, or with the matrix projected onto the vectors",
                at.i, at.j, b->values[at.i] * p->output_unit);
    } else if (may_hide_coupling(p)) {
        kt_fail(lane, KETLA_ERROR_NO_DERIVATIVE,
                "values %" PRId64 " and %" PRId64 " (from 0) are a multiplet at %.6g, and the loss "
                "has both values and vectors: write it with absorbed factors alone, or set "
                "assume_invariant if it does not multiply these values with their vectors",
                at.i, at.j, b->values[at.i] * p->output_unit);
    }
}

/* Returns a view of a new matrix whose entry (d, j) lies d places under the diagonal, in column j
 * of the close pairs. Where that is past the column's end, it is some other entry of the matrix. */
static ketla_matrix band_of(kt_close_pairs pairs, ketla_matrix a) {
    ketla_matrix band = ketla_block(a, pairs.first, pairs.first, pairs.reach + 1, pairs.count - 1);
    band.col_stride++;
    return band;
}

static int64_t place_of(kt_close_pairs pairs, int64_t i, int64_t j) {
    return j - i + (i - pairs.first) * (pairs.reach + 1);
}

static pair pair_at(kt_close_pairs pairs, const ketla_scalar *band, int64_t i, int64_t j) {
    ketla_scalar entry = band[place_of(pairs, i, j)];
    return (pair){i, j, hypot(entry.re, entry.im)};
}

/* Returns the number past the last value that may be close to value i. */
static int64_t end_of_reach(kt_close_pairs pairs, int64_t i) {
    return kt_min(i + pairs.reach + 1, pairs.first + pairs.count);
}

static bool is_only_rounding(const kt_spectra *p, const kt_spectral_block *b, pair at) {
    return at.entry <= KT_NOISE * kt_epsilon(p->dtype) * size_of_terms(p, b, at.i, at.j) &&
           have_equal_slopes(p, b, at.i, at.j);
}

/* Across such a gap, the rounding of an entry that must be kept spoils the leading digits. */
static bool are_all_but_tied(const kt_spectra *p, double x, double y) {
    return fabs(x - y) <= 8 * KT_NOISE * kt_epsilon(p->dtype);
}

/* Returns whether the pair's entry is to be dropped. Tied values are close too. */
static bool check_close_pair(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                             pair at) {
    double x = b->values[at.i], y = b->values[at.j];
    if (kt_are_tied(p, x, y)) {
        check_tied_pair(lane, p, b, at);
        return false;
    }
    if (!is_only_rounding(p, b, at)) {
        return false;
    }
    if (!may_hide_coupling(p)) {
        return true;
    }
    if (p->absorb != KETLA_ABSORB_NONE && are_all_but_tied(p, x, y)) {
        check_tied_pair(lane, p, b, at);
    }
    return false;
}

ketla_matrix kt_check_gauge(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                            ketla_matrix turning) {
    ketla_matrix skew = kt_skew_part(lane, turning);
    kt_close_pairs pairs = p->width == 0 ? kt_find_close_pairs(p, b) : (kt_close_pairs){0};
    if (pairs.count == 0 || !kt_ok(lane)) {
        return skew;
    }
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix band = band_of(pairs, skew);
    ketla_scalar *found = kt_fetch_complex(lane, band);
    const double *s = b->values;
    for (int64_t i = pairs.first; i < pairs.first + pairs.count && kt_ok(lane); i++) {
        for (int64_t j = i + 1; j < end_of_reach(pairs, i); j++) {
            if (kt_are_close(p, s[i], s[j]) &&
                check_close_pair(lane, p, b, pair_at(pairs, found, i, j))) {
                found[place_of(pairs, i, j)] = ketla_real(0);
            }
        }
    }
    if (kt_ok(lane)) {
        ketla_matrix edited = ketla_col_major(KETLA_C128, found, band.rows, band.cols);
        kt_load(lane, ketla_dtype_is_complex(p->dtype) ? edited : kt_real_parts(edited), band);
    }
    kt_scratch_release(lane, mark);
    kt_copy_part(lane, KT_STRICT_LOWER, 2.0, skew, skew);
    return kt_skew_part(lane, skew);
}

void kt_refuse_splitting(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                         ketla_matrix coupling) {
    kt_close_pairs pairs = kt_find_close_pairs(p, b);
    if (pairs.count == 0 || !kt_ok(lane)) {
        return;
    }
    const ketla_scalar *band =
        kt_fetch_complex(lane, band_of(pairs, kt_hermitian_part(lane, coupling)));
    for (int64_t i = pairs.first; i < pairs.first + pairs.count && kt_ok(lane); i++) {
        for (int64_t j = i + 1; j < end_of_reach(pairs, i); j++) {
            double imbalance = fabs(b->value_changes[i] - b->value_changes[j]);
            if (kt_are_tied(p, b->values[i], b->values[j]) &&
                fmax(pair_at(pairs, band, i, j).entry, imbalance) > p->tolerance) {
                kt_fail(lane, KETLA_ERROR_NO_DERIVATIVE,
                        "da splits the multiplet of values %" PRId64 " and %" PRId64
                        " (from 0) at %.6g, which then have no tangents: set assume_invariant if "
                        "the loss has only factors that this call absorbed, the kept subspace or "
                        "a symmetric function of the values",
                        i, j, b->values[i] * p->output_unit);
            }
        }
    }
}

#include "derivatives/discarded.h"

#include "dense/common/single.h"
#include "derivatives/gaps.h"

/* Products beat a factorisation of D from this order on, if at most one value in so many is kept.
 */
enum { LEAST_ITERATED_ORDER = 128, LEAST_ITERATED_RATIO = 4 };

/* The values of D, and its right vectors. */
typedef struct discarded_part {
    const kt_spectra *p;
    const kt_spectral_block *b;
    double *values;
    ketla_matrix vectors;
    bool *parted; /* for each kept value, whether the cut parts its multiplet */
} discarded_part;

static void factor_rest(kt_lane *lane, discarded_part *d) {
    const kt_spectral_block *b = d->b;
    int64_t order = kt_min(b->rest.rows, b->rest.cols);
    ketla_matrix vectors = kt_scratch(lane, d->p->dtype, b->rest.cols, order);
    d->values = kt_host_scratch(lane, order, sizeof *d->values);
    d->vectors = kt_columns(vectors, 0, d->p->sides == 2 ? order - b->rank : order);
    ketla_matrix values = ketla_vector(KETLA_F64, d->values, order);
    ketla_report inner = {0};
    kt_mark mark = kt_scratch_mark(lane);
    if (d->p->sides == 2) {
        ketla_matrix unused = kt_scratch(lane, d->p->dtype, b->rest.rows, order);
        if (kt_ok(lane)) {
            kt_single_svd(lane, KETLA_ALGORITHM_AUTO, true, b->rest, unused, values,
                          ketla_adjoint(vectors), &inner);
        }
    } else {
        /* The kept directions have the value 0 in D. If a kept value has that too, they are moved
         * past all kept values. */
        ketla_matrix shifted = b->rest;
        if (kt_is_null(d->p, d->p->least)) {
            ketla_matrix kept = b->sides[KT_U].vectors;
            shifted = kt_new_copy(lane, b->rest);
            kt_gemm(lane, ketla_real(2), kept, ketla_adjoint(kept), ketla_real(1), shifted);
        }
        if (kt_ok(lane)) {
            kt_single_eigh(lane, (ketla_eigh_options)KETLA_EIGH_OPTIONS_INIT, true, shifted, values,
                           &vectors, &inner);
        }
    }
    kt_scratch_release(lane, mark);
}

static void refuse_cut(kt_lane *lane, const kt_spectra *p, double value) {
    kt_fail(lane, KETLA_ERROR_NO_DERIVATIVE,
            "the cut goes through a multiplet at %.6g: %s, or ask for broadening", value * p->unit,
            kt_is_null(p, value) ? "cut off with a tolerance the values that are zero to rounding"
                                 : "keep all of it or none, as the truncation's degeneracy does");
}

/* A cut by modulus jumps also where a kept value meets the negative of a discarded one. */
static bool is_at_cut(const kt_spectra *p, double kept, double discarded) {
    bool by_modulus = p->job->rule.by == KETLA_TRUNCATE_BY_MODULUS;
    return p->width == 0 &&
           (kt_are_tied(p, kept, discarded) || (by_modulus && kt_are_tied(p, kept, -discarded)));
}

static void check_cut(kt_lane *lane, discarded_part *d) {
    const kt_spectra *p = d->p;
    const kt_spectral_block *b = d->b;
    d->parted = kt_host_scratch(lane, b->rank, sizeof *d->parted);
    for (int64_t j = 0; j < b->rank && kt_ok(lane); j++) {
        d->parted[j] = false;
        for (int64_t i = 0; i < d->vectors.cols; i++) {
            d->parted[j] = d->parted[j] || is_at_cut(p, b->values[j], d->values[i]);
        }
        if (d->parted[j] && !b->ignored[j]) {
            refuse_cut(lane, p, b->values[j]);
        }
    }
    for (int64_t i = 0; i < d->vectors.cols && p->count > 1 && !p->ignores_least && kt_ok(lane);
         i++) {
        if (is_at_cut(p, p->least, d->values[i])) {
            refuse_cut(lane, p, p->least);
        }
    }
}

/* Divides the components along D's vectors by s - d, or for the SVD by s^2 - d^2. There the result
 * is only what D adds to 1 / s^2, which also holds outside D's vectors. */
static void apply_resolvent(kt_lane *lane, const discarded_part *d, ketla_matrix components) {
    const kt_spectra *p = d->p;
    const kt_spectral_block *b = d->b;
    ketla_matrix given = p->sides == 2 ? kt_new_copy(lane, components) : components;
    double *used = kt_host_scratch(lane, b->rank, sizeof *used);
    for (int64_t j = 0; j < b->rank && kt_ok(lane); j++) {
        used[j] = !d->parted[j] && (p->sides == 1 || kt_inverse_value(p, b, j) != 0);
    }
    kt_scale_by(lane, used, components);
    kt_divide_entries(lane, (kt_divisors){b->values, -1, d->values, p->width, p->tie}, components);
    if (p->sides == 2) {
        kt_divide_entries(lane, (kt_divisors){b->values, 1, d->values, .width = p->width},
                          components);
        kt_divide_by_values(lane, p, b, 0, given);
        kt_divide_by_values(lane, p, b, 0, given);
        kt_add(lane, -1, given, components);
    }
}

static void solve_directly(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                           ketla_matrix right) {
    discarded_part d = {p, .b = b};
    factor_rest(lane, &d);
    check_cut(lane, &d);
    ketla_matrix components = kt_new_product(lane, ketla_adjoint(d.vectors), right);
    apply_resolvent(lane, &d, components);
    for (int i = 0; i < 2 && p->sides == 2; i++) {
        kt_divide_by_values(lane, p, b, 0, right);
    }
    kt_gemm(lane, ketla_real(1), d.vectors, components, ketla_real(p->sides == 2), right);
}

/* Returns what D's values must stay below: the least kept value of any block. Values that are zero
 * to rounding do not count if the loss ignores them. */
static double bound_of(const kt_spectra *p, const kt_spectral_block *b) {
    double bound = p->ignores_least ? INFINITY : p->least;
    for (int64_t j = 0; j < b->rank; j++) {
        if (!b->ignored[j] || !kt_is_null(p, b->values[j])) {
            bound = fmin(bound, fabs(b->values[j]));
        }
    }
    return bound;
}

static bool should_iterate(const kt_spectra *p, const kt_spectral_block *b) {
    int64_t order = kt_min(b->rest.rows, b->rest.cols);
    ketla_algorithm asked = p->job->options.algorithm;
    bool dominant = p->sides == 2 || p->job->rule.size > 0;
    return asked == KETLA_ALGORITHM_SUBSPACE ||
           (asked == KETLA_ALGORITHM_AUTO && dominant && p->width == 0 &&
            order >= LEAST_ITERATED_ORDER && b->rank * LEAST_ITERATED_RATIO <= order);
}

static void solve(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                  ketla_matrix right, ketla_report *report) {
    if (should_iterate(p, b)) {
        kt_mark mark = kt_scratch_mark(lane);
        double bound = bound_of(p, b);
        bool solved = p->width == 0 && isfinite(bound) && !kt_is_null(p, bound) &&
                      kt_iterate_sylvester(lane, p, b, bound, right, report);
        kt_scratch_release(lane, mark);
        if (solved) {
            report->algorithm = KETLA_ALGORITHM_SUBSPACE;
            return;
        }
        kt_fall_back(lane, report, "products cannot part the discarded values from the kept ones");
    }
    solve_directly(lane, p, b, right);
}

void kt_solve_discarded(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                        ketla_matrix left, ketla_matrix right, ketla_report *report) {
    kt_mark mark = kt_scratch_mark(lane);
    if (kt_is_complete(b, KT_V)) {
        kt_fill(lane, 0.0, right);
    } else if (kt_keeps_all(b)) {
        kt_divide_by_values(lane, p, b, 0, right);
    } else if (kt_ok(lane)) {
        if (p->sides == 2) {
            kt_scale_by(lane, b->values, right);
            kt_add_product(lane, ketla_adjoint(b->rest), left, right);
        }
        solve(lane, p, b, right, report);
        kt_project_out(lane, b->sides[KT_V].vectors, right);
    }
    kt_scratch_release(lane, mark);
}

#include "derivatives/gaps.h"

typedef struct divisors {
    const kt_spectra *p;
    const kt_spectral_block *b;
    kt_close_pairs pairs;
} divisors;

bool kt_are_close(const kt_spectra *p, double x, double y) {
    double share = kt_is_single(p->dtype) ? 0x1p-10 : 0x1p-13;
    return fabs(x - y) <= p->tie + share * fabs(x + y);
}

kt_close_pairs kt_find_close_pairs(const kt_spectra *p, const kt_spectral_block *b) {
    int64_t first = b->rank;
    int64_t end = 0;
    for (int64_t j = 1; j < b->rank; j++) {
        for (int64_t i = 0; i < j; i++) {
            if (kt_are_close(p, b->values[i], b->values[j])) {
                first = kt_min(first, i);
                end = j + 1;
            }
        }
    }
    return end > 0 ? (kt_close_pairs){first, end - first, NULL} : (kt_close_pairs){0};
}

/* The rules leave out a value that is zero to rounding, unless the cotangents carry it as a factor.
 * That they do has been checked. */
static bool is_left_out(const kt_spectra *p, const kt_spectral_block *b, int64_t j) {
    return p->width == 0 && kt_is_null(p, b->values[j]) &&
           (p->absorb == KETLA_ABSORB_NONE || !kt_keeps_all(b) || kt_is_wiped_out(p, b->values[j]));
}

double kt_inverse_value(const kt_spectra *p, const kt_spectral_block *b, int64_t j) {
    return is_left_out(p, b, j) ? 0 : kt_broadened_inverse(b->values[j], p->width);
}

static double inverse_sum(const void *subject, int64_t i, int64_t j) {
    const divisors *d = subject;
    return is_left_out(d->p, d->b, i) && is_left_out(d->p, d->b, j)
               ? 0
               : kt_broadened_inverse(d->b->values[i] + d->b->values[j], d->p->width);
}

static double inverse_root_sum(const void *subject, int64_t i, int64_t j) {
    const divisors *d = subject;
    const double *roots = d->b->sides[KT_U].absorbed;
    return is_left_out(d->p, d->b, i) && is_left_out(d->p, d->b, j)
               ? 0
               : kt_broadened_inverse(roots[i] + roots[j], sqrt(d->p->width));
}

static bool is_skipped(kt_close_pairs pairs, int64_t i, int64_t j) {
    i -= pairs.first;
    j -= pairs.first;
    return pairs.skipped != NULL && kt_min(i, j) >= 0 && kt_max(i, j) < pairs.count &&
           pairs.skipped[i + j * pairs.count];
}

static double inverse_gap(const void *subject, int64_t i, int64_t j) {
    const divisors *d = subject;
    const double *s = d->b->values;
    if (d->p->width == 0 && (kt_are_tied(d->p, s[i], s[j]) || is_skipped(d->pairs, i, j))) {
        return 0;
    }
    double inverse = kt_broadened_inverse(s[j] - s[i], d->p->width);
    return d->p->absorb == KETLA_ABSORB_LEFT
               ? 2 * inverse * kt_broadened_inverse(s[i] + s[j], d->p->width)
               : inverse;
}

void kt_divide_by_gaps(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                       kt_close_pairs pairs, ketla_matrix a) {
    kt_weigh(lane, (kt_weights){inverse_gap, &(divisors){p, b, pairs}}, a);
}

void kt_divide_by_sums(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                       ketla_matrix a) {
    kt_weigh(lane, (kt_weights){inverse_sum, &(divisors){p, .b = b}}, a);
}

void kt_divide_by_root_sums(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                            ketla_matrix a) {
    kt_weigh(lane, (kt_weights){inverse_root_sum, &(divisors){p, .b = b}}, a);
}

void kt_divide_by_values(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                         double power, ketla_matrix a) {
    if (power == 1) {
        return;
    }
    double *factors = kt_host_scratch(lane, b->rank, sizeof *factors);
    for (int64_t j = 0; j < b->rank && kt_ok(lane); j++) {
        factors[j] = pow(b->values[j], power) * kt_inverse_value(p, b, j);
    }
    kt_scale_by(lane, factors, a);
}

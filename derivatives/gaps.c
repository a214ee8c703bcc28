#include "derivatives/gaps.h"

#include "core/scaling.h"

kt_close_pairs kt_find_close_pairs(const kt_spectra *p, const kt_spectral_block *b) {
    int64_t first = b->rank;
    int64_t end = 0;
    int64_t reach = 0;
    for (int64_t j = 1; j < b->rank; j++) {
        for (int64_t i = 0; i < j; i++) {
            if (kt_are_close(p, b->values[i], b->values[j])) {
                first = kt_min(first, i);
                end = j + 1;
                reach = kt_max(reach, j - i);
                break;
            }
        }
    }
    return end > 0 ? (kt_close_pairs){first, end - first, reach} : (kt_close_pairs){0};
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

void kt_divide_by_gaps(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                       ketla_matrix a) {
    kt_divide_entries(lane, (kt_divisors){b->values, -1, b->values, p->width, p->tie}, a);
    if (p->absorb == KETLA_ABSORB_LEFT) {
        kt_divide_entries(lane, (kt_divisors){b->values, 1, b->values, .width = p->width}, a);
        kt_apply_scale(lane, 2, a);
    }
}

/* Zeroes the entries between two values that are left out, which are the last ones. */
static void leave_out(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                      ketla_matrix a) {
    int64_t first = b->rank;
    while (first > 0 && is_left_out(p, b, first - 1)) {
        first--;
    }
    kt_fill(lane, 0.0, ketla_block(a, first, first, b->rank - first, b->rank - first));
}

void kt_divide_by_sums(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                       ketla_matrix a) {
    leave_out(lane, p, b, a);
    kt_divide_entries(lane, (kt_divisors){b->values, 1, b->values, .width = p->width}, a);
}

void kt_divide_by_root_sums(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                            ketla_matrix a) {
    const double *roots = b->sides[KT_U].absorbed;
    leave_out(lane, p, b, a);
    kt_divide_entries(lane, (kt_divisors){roots, 1, roots, .width = sqrt(p->width)}, a);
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

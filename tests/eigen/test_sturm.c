/* Gershgorin's bounds and Sturm's count. */
#include <float.h>

#include "tests/eigen/checked.h"

static void check_bounds(setting at, tridiagonal t) {
    int64_t n = t.d.rows;
    begin_case("order %d", (int)n);
    t = rounded_tridiagonal(t, at.dtype);
    long double lowest = n > 0 ? INFINITY : 0;
    long double highest = -lowest;
    for (int64_t i = 0; i < n; i++) {
        long double radius = i > 0 ? cabs(t.e.data[i - 1]) : 0;
        radius += i + 1 < n ? cabs(t.e.data[i]) : 0;
        lowest = fminl(lowest, creal(t.d.data[i]) - radius);
        highest = fmaxl(highest, creal(t.d.data[i]) + radius);
    }
    double low = NAN;
    double high = NAN;
    REQUIRE_OK(
        ketla_tridiagonal_bounds(suite_context(), input(at, t.d), input(at, t.e), &low, &high));
    CHECK(low <= lowest && high >= highest);
    double slack = value_bound(at.dtype, n) * (double)fmaxl(-lowest, highest);
    CHECK_BOUND("the widening", (double)fmaxl(lowest - low, high - highest), slack);
    end_case();
}

TEST(the_bounds_are_gershgorins_widened_by_rounding_alone) {
    const int64_t orders[] = {0, 1, 2, 3, 257, 5000};
    for (setting at = {0}; each_real_type(&at);) {
        for (int i = 0; i < COUNT_OF(orders); i++) {
            check_bounds(at, sample_tridiagonal(orders[i]));
        }
        check_bounds(at, toeplitz(40, 100, -1));
        check_bounds(at, scaled_tridiagonal(huge_scale(at.dtype), sample_tridiagonal(40)));
        check_bounds(at, scaled_tridiagonal(tiny_scale(at.dtype), sample_tridiagonal(40)));
    }
}

TEST(a_bound_is_infinite_only_where_a_double_overflows) {
    check_bounds(plain_setting(KETLA_F32), toeplitz(5, FLT_MAX, FLT_MAX));
    setting at = plain_setting(KETLA_F64);
    tridiagonal t = toeplitz(5, 0x1p1023, 0x1p1023);
    double low = NAN;
    double high = NAN;
    REQUIRE_OK(
        ketla_tridiagonal_bounds(suite_context(), input(at, t.d), input(at, t.e), &low, &high));
    CHECK(isfinite(low) && low <= -0x1p1023);
    CHECK(high == INFINITY);
}

static void check_counts(setting at, tridiagonal t, host_matrix shifts, const int64_t *expected) {
    double *reals = case_allocate(shifts.rows, sizeof *reals);
    int64_t *counts = case_allocate(shifts.rows + 1, sizeof *counts);
    for (int64_t i = 0; i < shifts.rows; i++) {
        reals[i] = creal(shifts.data[i]);
        counts[i] = counts[i + 1] = -1;
    }
    REQUIRE_OK(ketla_tridiagonal_count(suite_context(), input(at, t.d), input(at, t.e), shifts.rows,
                                       reals, counts));
    CHECK(shifts.rows == 0 || counts[shifts.rows] == -1);
    for (int64_t i = 0; i < shifts.rows; i++) {
        if (!CHECK_THAT(counts[i] == expected[i], "order %d has %d values up to %.17g, not %d",
                        (int)t.d.rows, (int)counts[i], reals[i], (int)expected[i])) {
            return;
        }
    }
}

/* Clement's eigenvalues are 2 apart, and the shifts lie halfway between them. */
static void check_clement_counts(setting at, int64_t n, double scale) {
    int64_t *expected = case_allocate(n + 1, sizeof *expected);
    for (int64_t i = 0; i <= n; i++) {
        expected[i] = i;
    }
    check_counts(at, scaled_tridiagonal(scale, clement(n)),
                 host_scaled(scale, even_values(n + 1, (double)-n, (double)n)), expected);
}

TEST(the_count_rises_by_one_at_each_eigenvalue) {
    const int64_t orders[] = {0, 1, 2, 3, 31, 32, 33, 255, 256, 257, 1023, 1024, 1025, 5000};
    for (setting at = {0}; each_real_type(&at);) {
        for (int i = 0; i < COUNT_OF(orders); i++) {
            check_clement_counts(at, orders[i], 1);
        }
        check_clement_counts(at, 40, huge_scale(at.dtype));
        check_clement_counts(at, 40, tiny_scale(at.dtype));
    }
}

TEST(the_count_is_exact_on_a_diagonal_matrix) {
    enum { ORDER = 70 };
    for (setting at = {0}; each_real_type(&at);) {
        tridiagonal t = rounded_tridiagonal(sample_tridiagonal(ORDER), at.dtype);
        t.e = host_zeros(ORDER - 1, 1);
        t.d.data[5] = t.d.data[6] = t.d.data[ORDER - 1];
        host_matrix shifts = host_zeros(3 * ORDER, 1);
        int64_t *expected = case_allocate(shifts.rows, sizeof *expected);
        for (int64_t k = 0; k < shifts.rows; k++) {
            double entry = creal(t.d.data[k / 3]);
            shifts.data[k] = nextafter(entry, entry + (double)(k % 3 - 1));
            for (int64_t i = 0; i < ORDER; i++) {
                expected[k] += creal(t.d.data[i]) <= creal(shifts.data[k]);
            }
        }
        check_counts(at, t, shifts, expected);
        check_counts(at, toeplitz(9, 0, 0), even_values(3, -1e-30, 1e-30), (int64_t[]){0, 9, 9});
    }
}

/* The first pivot is zero, and so is every other one after it. */
TEST(a_zero_pivot_does_not_spoil_the_count) {
    for (setting at = {0}; each_real_type(&at);) {
        check_counts(at, toeplitz(100, 2, -1), host_constant(1, 1, 2), (int64_t[]){50});
        tridiagonal split = toeplitz(100, 0, 1);
        split.e.data[1] = split.e.data[49] = 0;
        check_counts(at, split, host_zeros(1, 1), (int64_t[]){50});
    }
}

TEST(shifts_may_be_infinite_huge_unordered_or_absent) {
    host_matrix shifts =
        host_from_rows(5, 1, (double complex[]){INFINITY, -INFINITY, DBL_MAX, -DBL_MAX, 0});
    for (setting at = {0}; each_real_type(&at);) {
        const int64_t expected[] = {8, 0, 8, 0, 4};
        check_counts(at, clement(8), shifts, expected);
        check_counts(at, scaled_tridiagonal(tiny_scale(at.dtype), clement(8)), shifts, expected);
        check_counts(at, clement(0), shifts, (int64_t[5]){0});
        check_counts(at, clement(8), host_zeros(0, 1), expected);
    }
}

TEST(bounds_and_counts_take_every_layout_and_space) {
    for (setting at = {0}; each_setting(&at);) {
        if (at.dtype == KETLA_F32 && at.layout % 2 == 0) {
            check_bounds(at, sample_tridiagonal(7));
        } else if (at.dtype == KETLA_F64) {
            check_clement_counts(at, 7, 1);
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bounds_are_gershgorins_widened_by_rounding_alone),
        cmocka_unit_test(a_bound_is_infinite_only_where_a_double_overflows),
        cmocka_unit_test(the_count_rises_by_one_at_each_eigenvalue),
        cmocka_unit_test(the_count_is_exact_on_a_diagonal_matrix),
        cmocka_unit_test(a_zero_pivot_does_not_spoil_the_count),
        cmocka_unit_test(shifts_may_be_infinite_huge_unordered_or_absent),
        cmocka_unit_test(bounds_and_counts_take_every_layout_and_space),
    };
    return RUN_SUITE(argc, argv, tests);
}

/* The derivatives of the SVD and eigh where all values differ, against finite differences. */
#include <math.h>

#include "tests/derivatives/rules.h"

static host_matrix sample_graded(ketla_dtype dtype, int64_t rows, int64_t cols, double last) {
    host_matrix values = host_scaled(3, graded_values(smaller(rows, cols), last));
    return sample_with_singular_values(dtype, rows, cols, values);
}

/* Every third eigenvalue has this sign. */
static host_matrix sample_signed(ketla_dtype dtype, int64_t order, double last, double sign) {
    host_matrix values = host_scaled(3, graded_values(order, last));
    for (int64_t i = 1; i < order; i += 3) {
        values.data[i] *= sign;
    }
    return sample_with_eigenvalues(dtype, values);
}

TEST(the_svd_matches_differences_in_every_shape_and_form) {
    const int64_t shapes[][3] = {{7, 7, 7},  {9, 5, 5},  {5, 9, 5}, {8, 8, 3},
                                 {10, 6, 4}, {6, 10, 1}, {1, 4, 1}, {1, 1, 1}};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(shapes) * 4; i++) {
            const int64_t *shape = shapes[i / 4];
            begin_case("shape %d, absorb %d", i / 4, i % 4);
            problem p =
                truncated(SVD, sample_graded(at.dtype, shape[0], shape[1], 0.1), shape[2], i % 4);
            check_against_differences(at, &p);
            p.rule.renormalize = shape[2] > 1 ? 1 + (i + i / 4) % 2 : KETLA_RENORMALIZE_PRESERVE;
            check_against_differences(at, &p);
            end_case();
        }
    }
}

TEST(eigh_matches_differences_for_subsets_and_cuts) {
    for (setting at = {0}; each_type(&at);) {
        problem p = problem_of(EIGH, sample_signed(at.dtype, 8, 0.1, -1));
        check_against_differences(at, &p);
        p.first = 2;
        p.count = 3;
        check_against_differences(at, &p);
        for (int i = 0; i < 6; i++) {
            begin_case("by %d, renormalize %d", i % 2, i / 2);
            p = truncated(EIGH, sample_signed(at.dtype, 9, 0.1, i % 2 ? -1 : 1), 4, 0);
            p.rule.by = i % 2;
            p.rule.renormalize = i / 2;
            check_against_differences(at, &p);
            end_case();
        }
    }
}

TEST(operands_may_have_any_layout) {
    for (setting at = {0}; each_setting(&at);) {
        problem p = truncated(SVD, sample_graded(at.dtype, 7, 5, 0.1), 3, at.step % 4);
        check_against_differences(at, &p);
        p = truncated(EIGH, sample_signed(at.dtype, 6, 0.1, -1), 3, 0);
        p.options.triangle = at.step % 2;
        p.a = host_triangle(p.a, p.options.triangle, 2);
        check_against_differences(at, &p);
    }
}

TEST(products_alone_solve_for_the_discarded_part) {
    for (setting at = {0}; each_type(&at);) {
        problem problems[] = {
            truncated(SVD, sample_graded(at.dtype, 60, 44, 0.01), 5, KETLA_ABSORB_NONE),
            truncated(SVD, sample_graded(at.dtype, 40, 50, 0.01), 5, KETLA_ABSORB_RIGHT),
            truncated(EIGH, sample_signed(at.dtype, 60, 0.01, -1), 6, 0)};
        for (problem *p = problems; p < problems + COUNT_OF(problems); p++) {
            p->options.algorithm = KETLA_ALGORITHM_SUBSPACE;
            check_against_differences(at, p);
            CHECK_EQUAL(p->report.algorithm, KETLA_ALGORITHM_SUBSPACE);
            CHECK(p->report.steps > 0 && p->report.steps <= 25);
        }
    }
}

TEST(products_give_way_where_the_kept_values_are_not_the_largest) {
    for (setting at = {0}; each_type(&at);) {
        problem p = problem_of(EIGH, sample_signed(at.dtype, 12, 0.1, -1));
        p.first = 5;
        p.count = 2;
        p.options.algorithm = KETLA_ALGORITHM_SUBSPACE;
        check_against_differences(at, &p);
        CHECK(p.report.fell_back && p.report.algorithm == KETLA_ALGORITHM_VENDOR);
    }
}

/* U is of degree 0 in a, so that its derivative is of degree -1. */
TEST(derivatives_scale_with_the_matrix) {
    for (setting at = {0}; each_type(&at);) {
        bool single = ketla_dtype_real(at.dtype) == KETLA_F32;
        for (int i = 0; i < 4; i++) {
            problem p = truncated(SVD, sample_graded(at.dtype, 7, 6, 0.1), 3, KETLA_ABSORB_RIGHT);
            p.rule.renormalize = i / 2;
            parts outputs = evaluate(at, &p);
            parts cotangents = {{sample_cotangents(at.dtype, outputs).of[LEFT]}};
            host_matrix expected = {0};
            REQUIRE_OK(pull_back(at, &p, outputs, cotangents, &expected));
            double scale = ldexp(1, (i % 2 ? 1 : -1) * (single ? 100 : 900));
            p.a = host_scaled(scale, p.a);
            host_matrix a_bar = {0};
            REQUIRE_OK(pull_back(at, &p, evaluate(at, &p), cotangents, &a_bar));
            check_near("a_bar", host_scaled(scale, a_bar), expected, usual_error(at.dtype));
        }
    }
}

TEST(unused_capacity_is_ignored_if_the_options_say_so) {
    for (setting at = {0}; each_type(&at);) {
        for (operation what = SVD; what <= EIGH; what++) {
            problem p = truncated(what, sample_signed(at.dtype, 6, 0.01, -1), 8, 0);
            p.rule.rtol = 0.1;
            p.options.padded = 1;
            check_against_differences(at, &p);
            CHECK_EQUAL(p.report.rank, 3);
        }
    }
}

TEST(bad_operands_are_refused_by_name) {
    for (setting at = {0}; each_type(&at);) {
        problem p = truncated(SVD, sample_graded(at.dtype, 7, 6, 0.1), 3, KETLA_ABSORB_LEFT);
        parts outputs = evaluate(at, &p);
        parts cotangents = sample_cotangents(at.dtype, outputs);
        host_matrix a_bar = {0};
        problem wrong = p;
        wrong.rule.absorb = KETLA_ABSORB_NONE;
        CHECK_ERROR(pull_back(at, &wrong, outputs, cotangents, &a_bar), KETLA_ERROR_ARGUMENT,
                    "miss a");
        wrong = p;
        wrong.rule.renormalize = KETLA_RENORMALIZE_UNIT;
        CHECK_ERROR(pull_back(at, &wrong, outputs, cotangents, &a_bar), KETLA_ERROR_ARGUMENT,
                    "renormalised");
        wrong = p;
        wrong.options.broadening = NAN;
        CHECK_ERROR(pull_back(at, &wrong, outputs, cotangents, &a_bar), KETLA_ERROR_ARGUMENT,
                    "broadening");
        AT(cotangents.of[RIGHT], 1, 4) = NAN;
        CHECK_ERROR(pull_back(at, &p, outputs, cotangents, &a_bar), KETLA_ERROR_NONFINITE,
                    "vh_bar has a non-finite entry: NaN at row 1, column 4");
        cotangents.of[RIGHT] = host_zeros(3, 5);
        CHECK_ERROR(pull_back(at, &p, outputs, cotangents, &a_bar), KETLA_ERROR_ARGUMENT, "vh_bar");
        outputs.of[LEFT] = host_zeros(7, 7);
        CHECK_ERROR(pull_back(at, &p, outputs, cotangents, &a_bar), KETLA_ERROR_ARGUMENT, "thin");
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_svd_matches_differences_in_every_shape_and_form),
        cmocka_unit_test(eigh_matches_differences_for_subsets_and_cuts),
        cmocka_unit_test(operands_may_have_any_layout),
        cmocka_unit_test(products_alone_solve_for_the_discarded_part),
        cmocka_unit_test(products_give_way_where_the_kept_values_are_not_the_largest),
        cmocka_unit_test(derivatives_scale_with_the_matrix),
        cmocka_unit_test(unused_capacity_is_ignored_if_the_options_say_so),
        cmocka_unit_test(bad_operands_are_refused_by_name),
    };
    return RUN_SUITE(argc, argv, tests);
}

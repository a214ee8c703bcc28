/* The thin and full SVD on ordinary input, and the polar decomposition. */
#include "tests/dense/checked.h"

static const ketla_algorithm algorithms[] = {KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_VENDOR,
                                             KETLA_ALGORITHM_GRAM, KETLA_ALGORITHM_BIDIAGONAL};

/* Elsewhere it falls back, and says so. */
static bool is_offered(ketla_algorithm algorithm) {
    return algorithm != KETLA_ALGORITHM_BIDIAGONAL || suite_backend_is("cpu");
}

static void check_each_algorithm(setting at, host_matrix a, request how) {
    if (how.values.data == NULL) {
        how.values = host_singular_values(host_rounded(a, at.dtype));
    }
    for (int i = 0; i < COUNT_OF(algorithms); i++) {
        request forced = how;
        forced.algorithm = algorithms[i];
        forced.direct = how.direct && is_offered(algorithms[i]);
        checked_svd(at, a, forced);
    }
}

static void check_each_form(setting at, const char *name, host_matrix a) {
    begin_case("%s", name);
    check_each_algorithm(at, a, (request){.full = false});
    check_each_algorithm(at, a, (request){.full = true});
    check_each_algorithm(at, a, (request){.values_alone = true});
    end_case();
}

TEST(every_shape_factors_thin_full_and_to_values) {
    const shape shapes[] = {{1, 1}, {2, 5}, {5, 2},   {1, 7},   {7, 1}, {0, 0},
                            {0, 3}, {3, 0}, {33, 33}, {70, 41}, {9, 90}};
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int i = 0; i < COUNT_OF(shapes); i++) {
            host_matrix a = sample_gaussian(at.dtype, shapes[i].rows, shapes[i].cols);
            check_each_form(at, "Gaussian", a);
        }
    }
}

TEST(every_layout_and_space_works) {
    ketla_truncation truncation = KETLA_TRUNCATION_INIT;
    truncation.max_rank = 4;
    for (setting at = {0}; each_setting(&at);) {
        host_matrix tall = sample_gaussian(at.dtype, 13, 6);
        host_matrix wide = sample_gaussian(at.dtype, 6, 10);
        for (int i = 1; i < COUNT_OF(algorithms); i++) {
            checked_svd(at, tall,
                        (request){.algorithm = algorithms[i], .direct = is_offered(algorithms[i])});
            checked_svd(at, wide, (request){.algorithm = algorithms[i], .full = true});
            checked_truncated_svd(at, i == 1 ? tall : wide, truncation,
                                  (request){.algorithm = algorithms[i]});
        }
    }
}

TEST(forced_algorithms_run_without_fallback_on_ordinary_input) {
    const shape shapes[] = {{48, 48}, {100, 30}, {30, 100}};
    ketla_truncation truncation = KETLA_TRUNCATION_INIT;
    truncation.max_rank = 15;
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int i = 0; i < COUNT_OF(shapes); i++) {
            shape size = shapes[i];
            host_matrix sigma =
                graded_values(smaller(size.rows, size.cols), is_single(at.dtype) ? 1e-6 : 1e-14);
            host_matrix a = sample_with_singular_values(at.dtype, size.rows, size.cols, sigma);
            check_each_algorithm(at, a, (request){.direct = true});
            check_each_algorithm(at, a, (request){.direct = true, .values_alone = true});
            check_each_algorithm(at, sample_gaussian(at.dtype, size.rows, size.cols),
                                 (request){.direct = true});
            checked_truncated_svd(at, a, truncation,
                                  (request){.algorithm = KETLA_ALGORITHM_GRAM, .direct = true});
            checked_truncated_svd(at, a, truncation,
                                  (request){.algorithm = KETLA_ALGORITHM_BIDIAGONAL,
                                            .direct = is_offered(KETLA_ALGORITHM_BIDIAGONAL)});
        }
    }
}

TEST(vectors_are_finite_and_orthonormal_for_a_single_one_and_for_zeros) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        host_matrix a = host_zeros(26, 13);
        check_each_form(at, "zero", a);
        check_each_form(at, "zero", host_adjoint(a));
        AT(a, 17, 5) = 1;
        check_each_form(at, "a single 1", a);
        check_each_form(at, "a single 1", host_adjoint(a));
    }
}

TEST(the_first_of_equally_large_entries_sets_the_phase) {
    for (setting at = {0}; each_type(&at);) {
        double nearly = 1 - sqrt(epsilon_of(at.dtype)) / 4;
        host_matrix a = host_from_rows(3, 1, (double complex[]){0.5, -nearly, 1});
        factors svd = checked_svd(at, a, (request){0});
        CHECK(creal(svd.left.data[1]) > 0);
        CHECK(creal(svd.right.data[0]) < 0);
    }
}

static void check_wanted_outputs(setting at, host_matrix a, request how, unsigned wanted) {
    factors all = checked_svd(at, a, how);
    begin_factorisation("part of the svd", a, how);
    ketla_svd_options options = KETLA_SVD_OPTIONS_INIT;
    options.algorithm = how.algorithm;
    const ketla_matrix *u = (wanted & 1U) != 0 ? output(at, a.rows, 5) : NULL;
    const ketla_matrix *s = (wanted & 2U) != 0 ? output(with_real_type(at), 1, 5) : NULL;
    const ketla_matrix *vh = (wanted & 4U) != 0 ? output(at, 5, a.cols) : NULL;
    REQUIRE_OK(ketla_svd(suite_context(), input(at, a), u, s, vh, &options, NULL));
    double bound = 10 * residual_bound(at.dtype, 6); /* the gaps are a tenth of the norm */
    if (u != NULL) {
        check_close("u", fetch(u), all.left, bound);
    }
    if (s != NULL) {
        check_values(at.dtype, 6, host_adjoint(fetch(s)), how.values, 1);
    }
    if (vh != NULL) {
        check_close("vh", fetch(vh), all.right, bound);
    }
    end_case();
}

TEST(every_choice_of_wanted_outputs_gives_the_same_factors) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix sigma = host_from_rows(5, 1, (double complex[]){1, 0.8, 0.6, 0.4, 0.2});
        host_matrix a = sample_with_singular_values(at.dtype, 6, 5, sigma);
        for (int i = 0; i < 8 * COUNT_OF(algorithms); i++) {
            request how = {.algorithm = algorithms[i / 8], .values = sigma};
            check_wanted_outputs(at, a, how, (unsigned)i % 8);
            check_wanted_outputs(at, host_adjoint(a), how, (unsigned)i % 8);
        }
    }
}

TEST(entries_near_overflow_and_underflow_are_scaled) {
    ketla_truncation truncation = KETLA_TRUNCATION_INIT;
    truncation.max_rank = 5;
    for (setting at = {0}; each_type_and_tuning(&at);) {
        const double scales[] = {huge_scale(at.dtype), tiny_scale(at.dtype),
                                 sqrt(huge_scale(at.dtype)) * 8, sqrt(tiny_scale(at.dtype))};
        for (int i = 0; i < COUNT_OF(scales); i++) {
            begin_case("scale %g", scales[i]);
            host_matrix a = host_scaled(scales[i], sample_gaussian(at.dtype, 20, 14));
            check_each_form(at, "Gaussian", a);
            for (int j = 1; j < COUNT_OF(algorithms); j++) {
                checked_truncated_svd(at, a, truncation, (request){.algorithm = algorithms[j]});
            }
            end_case();
        }
    }
}

static void check_large_graded(ketla_dtype dtype, shape size, bool full) {
    begin_case("%s, graded", ketla_dtype_name(dtype));
    setting at = plain_setting(dtype);
    int64_t count = smaller(size.rows, size.cols);
    request how = {.direct = true, .values = graded_values(count, is_single(dtype) ? 1e-6 : 1e-14)};
    host_matrix a = sample_with_singular_values(dtype, size.rows, size.cols, how.values);
    ketla_truncation truncation = KETLA_TRUNCATION_INIT;
    truncation.max_rank = count / 2;
    checked_truncated_svd(at, a, truncation, how);
    how.full = full;
    for (int i = 1; i < COUNT_OF(algorithms); i++) {
        how.algorithm = algorithms[i];
        how.direct =
            how.algorithm != KETLA_ALGORITHM_BIDIAGONAL || (is_offered(how.algorithm) && !full);
        checked_svd(at, a, how);
    }
    end_case();
}

TEST(matrices_of_several_blocks_factor) {
    check_large_graded(KETLA_F64, (shape){520, 520}, false);
    check_large_graded(KETLA_F32, (shape){300, 450}, true);
    check_large_graded(KETLA_C128, (shape){330, 300}, false);
}

static ketla_algorithm chosen_for_values(int64_t rows, int64_t cols) {
    host_matrix a = sample_gaussian(KETLA_F64, rows, cols);
    return checked_svd(plain_setting(KETLA_F64), a, (request){.values_alone = true})
        .report.algorithm;
}

TEST(values_of_a_tall_matrix_that_outgrows_the_cache_go_to_the_vendor) {
    if (!is_offered(KETLA_ALGORITHM_BIDIAGONAL)) {
        skip_because("this backend has no bidiagonal SVD");
    }
    CHECK_EQUAL(chosen_for_values(400, 200), KETLA_ALGORITHM_BIDIAGONAL);
    CHECK_EQUAL(chosen_for_values(1460, 730), KETLA_ALGORITHM_VENDOR);
}

TEST(polar_gives_an_isometry_and_a_positive_factor) {
    const shape shapes[] = {{1, 1}, {20, 20}, {30, 11}, {11, 30}, {0, 3}, {3, 0}};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(algorithms); i++) {
            request how = {.algorithm = algorithms[i]};
            for (int j = 0; j < COUNT_OF(shapes); j++) {
                checked_polar(at, sample_gaussian(at.dtype, shapes[j].rows, shapes[j].cols), how);
            }
            host_matrix a = sample_low_rank(at.dtype, 16, 12, 3);
            checked_polar(at, a, how);
            checked_polar(at, host_scaled(huge_scale(at.dtype), a), how);
            checked_polar(at, host_scaled(tiny_scale(at.dtype), a), how);
            checked_polar(at, host_zeros(6, 4), how);
        }
    }
    for (setting at = {0}; each_setting(&at);) {
        checked_polar(at, sample_gaussian(at.dtype, 9, 5), (request){.direct = true});
    }
}

TEST(either_polar_factor_comes_alone) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix u = sample_with_singular_values(at.dtype, 14, 8, host_constant(8, 1, 1));
        host_matrix p = sample_definite(at.dtype, 8);
        const ketla_matrix *a = input(at, host_product(u, p));
        const ketla_matrix *isometry = output(at, 14, 8);
        const ketla_matrix *positive = output(at, 8, 8);
        REQUIRE_OK(ketla_polar(suite_context(), a, isometry, NULL, NULL, NULL));
        REQUIRE_OK(ketla_polar(suite_context(), a, NULL, positive, NULL, NULL));
        check_close("u", fetch(isometry), u, residual_bound(at.dtype, 14));
        check_close("p", fetch(positive), p, residual_bound(at.dtype, 14));
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_factors_thin_full_and_to_values),
        cmocka_unit_test(every_layout_and_space_works),
        cmocka_unit_test(forced_algorithms_run_without_fallback_on_ordinary_input),
        cmocka_unit_test(vectors_are_finite_and_orthonormal_for_a_single_one_and_for_zeros),
        cmocka_unit_test(the_first_of_equally_large_entries_sets_the_phase),
        cmocka_unit_test(every_choice_of_wanted_outputs_gives_the_same_factors),
        cmocka_unit_test(entries_near_overflow_and_underflow_are_scaled),
        cmocka_unit_test(matrices_of_several_blocks_factor),
        cmocka_unit_test(values_of_a_tall_matrix_that_outgrows_the_cache_go_to_the_vendor),
        cmocka_unit_test(polar_gives_an_isometry_and_a_positive_factor),
        cmocka_unit_test(either_polar_factor_comes_alone),
    };
    return RUN_SUITE(argc, argv, tests);
}

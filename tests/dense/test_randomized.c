/* The randomized SVD, which is approximate and says by how much. */
#include "tests/dense/checked.h"

static const ketla_svd_options RANDOMIZED = {sizeof RANDOMIZED,
                                             .algorithm = KETLA_ALGORITHM_RANDOMIZED};

/* Checks all that is exact about the result: its orthogonality, conventions and reported error. */
static factors approximate(setting at, host_matrix a, int64_t max_rank, ketla_svd_options options) {
    int64_t order = larger(a.rows, a.cols);
    int64_t rank = smaller(max_rank, smaller(a.rows, a.cols));
    ketla_truncation truncation = {sizeof truncation, .max_rank = max_rank};
    ketla_report report = KETLA_REPORT_INIT;
    a = host_rounded(a, at.dtype);
    const ketla_matrix *source = input(at, a);
    const ketla_matrix *u = output(at, a.rows, rank);
    const ketla_matrix *s = output(with_real_type(at), rank, 1);
    const ketla_matrix *vh = output(at, rank, a.cols);
    REQUIRE_OK(
        ketla_svd_truncated(suite_context(), source, &truncation, u, s, vh, &options, &report));
    factors result = {fetch(u), fetch(s), fetch(vh), report};

    begin_factorisation("truncated svd", a, (request){.algorithm = options.algorithm});
    CHECK_EQUAL(report.algorithm, KETLA_ALGORITHM_RANDOMIZED);
    CHECK_EQUAL(report.rank, rank);
    check_orthonormal("u", at.dtype, order, result.left);
    check_orthonormal("v", at.dtype, order, host_adjoint(result.right));
    check_phases("u", at.dtype, result.left);
    check_descending(result.values);
    host_matrix product = host_product(result.left, host_scaled_rows(result.values, result.right));
    double norm = host_norm_frobenius(a);
    double error = norm > 0 ? host_norm_frobenius(host_difference(a, product)) / norm : 0;
    CHECK_BOUND("the error of the reported error", fabs(report.residual - error),
                residual_bound(at.dtype, order));
    CHECK_BOUND("the error of the discarded weight", fabs(report.discarded_weight - error * error),
                weight_bound(at.dtype, order, error * error));
    end_case();
    return result;
}

TEST(a_matrix_of_low_rank_is_recovered_in_every_layout) {
    for (setting at = {0}; each_setting(&at);) {
        host_matrix a = sample_low_rank(at.dtype, at.layout % 2 ? 24 : 40, 31, 4);
        CHECK_BOUND("the error", approximate(at, a, 5, RANDOMIZED).report.residual,
                    residual_bound(at.dtype, 40));
    }
}

TEST(power_iterations_and_oversampling_approach_the_optimum) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        host_matrix sigma = graded_values(60, 1e-3);
        host_matrix a = sample_with_singular_values(at.dtype, 80, 60, sigma);
        double optimum =
            host_norm_frobenius(host_block(sigma, 12, 0, 48, 1)) / host_norm_frobenius(sigma);
        ketla_svd_options options = RANDOMIZED;
        double by_default = approximate(at, a, 12, options).report.residual;
        options.power_iterations = -1;
        double without_iterations = approximate(at, a, 12, options).report.residual;
        options.oversampling = -1;
        double without_either = approximate(at, a, 12, options).report.residual;
        CHECK_BOUND("the error", by_default, 1.01 * optimum);
        CHECK(by_default < without_iterations);
        CHECK(without_iterations < without_either);
    }
}

TEST(the_seed_decides_the_bits) {
    setting at = plain_setting(KETLA_C128);
    host_matrix a = sample_gaussian(at.dtype, 50, 40);
    ketla_svd_options options = RANDOMIZED;
    options.seed = 7;
    factors first = approximate(at, a, 5, options);
    CHECK(host_equal(approximate(at, a, 5, options).left, first.left));
    options.seed = 8;
    CHECK(!host_equal(approximate(at, a, 5, options).left, first.left));
}

TEST(small_zero_and_extreme_matrices_are_ordinary) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = sample_gaussian(at.dtype, 30, 24);
        approximate(at, host_block(a, 0, 0, 1, 1), 3, RANDOMIZED);
        approximate(at, host_block(a, 0, 0, 4, 9), 6, RANDOMIZED);
        approximate(at, host_zeros(30, 24), 3, RANDOMIZED);
        approximate(at, host_scaled(huge_scale(at.dtype), a), 3, RANDOMIZED);
        approximate(at, host_scaled(tiny_scale(at.dtype), a), 3, RANDOMIZED);
    }
}

TEST(it_needs_a_truncation_with_max_rank_and_sound_options) {
    setting at = plain_setting(KETLA_F64);
    ketla_context *context = suite_context();
    const ketla_matrix *a = input(at, sample_gaussian(at.dtype, 9, 6));
    const ketla_matrix *s = output(at, 6, 1);
    ketla_truncation rule = {sizeof rule, .rtol = 0.1};
    CHECK_ERROR(ketla_svd(context, a, NULL, s, NULL, &RANDOMIZED, NULL), KETLA_ERROR_ARGUMENT,
                "randomized");
    CHECK_ERROR(ketla_svd_truncated(context, a, &rule, NULL, s, NULL, &RANDOMIZED, NULL),
                KETLA_ERROR_ARGUMENT, "max_rank");
    rule.max_rank = 2;
    ketla_svd_options options = RANDOMIZED;
    options.power_iterations = -2;
    CHECK_ERROR(ketla_svd_truncated(context, a, &rule, NULL, s, NULL, &options, NULL),
                KETLA_ERROR_ARGUMENT, "power_iterations");
    options = RANDOMIZED;
    options.oversampling = -2;
    CHECK_ERROR(ketla_svd_truncated(context, a, &rule, NULL, s, NULL, &options, NULL),
                KETLA_ERROR_ARGUMENT, "oversampling");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_matrix_of_low_rank_is_recovered_in_every_layout),
        cmocka_unit_test(power_iterations_and_oversampling_approach_the_optimum),
        cmocka_unit_test(the_seed_decides_the_bits),
        cmocka_unit_test(small_zero_and_extreme_matrices_are_ordinary),
        cmocka_unit_test(it_needs_a_truncation_with_max_rank_and_sound_options),
    };
    return RUN_SUITE(argc, argv, tests);
}

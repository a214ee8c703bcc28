/* Subspace iteration on stored matrices and on maps: what it proves, and when it gives up. */
#include "tests/subspace/checked.h"

enum { ORDER = 132, KEPT = 5 };

static const shape SQUARE = {ORDER, ORDER};

static few_request keeping(few_kind kind, int64_t count) {
    return (few_request){kind, .rule.max_rank = count, .algorithm = KETLA_ALGORITHM_SUBSPACE};
}

/* Checks that the iteration itself gives a right result of this rank, by every route. */
static void check_all_routes(setting at, host_matrix a, host_matrix moduli, few_request how,
                             int64_t rank) {
    for (how.route = FEW_STORED; how.route < FEW_ROUTE_COUNT; how.route++) {
        ketla_report report = checked_few(at, a, moduli, how).report;
        check_report(&report, (request){KETLA_ALGORITHM_SUBSPACE, .direct = true}, rank);
    }
}

static void check_spectrum(few_loop c, host_matrix moduli, few_request how, int64_t rank) {
    check_all_routes(c.at, few_matrix(c.at.dtype, c.kind, SQUARE, moduli), moduli, how, rank);
}

static host_matrix with_run(host_matrix values, int64_t first, int64_t end, double value) {
    for (int64_t i = first; i < end; i++) {
        values.data[i] = value;
    }
    return values;
}

TEST(any_layout_shape_and_scale_will_do) {
    host_matrix moduli = power_values(100, 2.5);
    int turn = 0;
    for (setting at = {0}; each_setting(&at); turn++) {
        if (suite_backend_is("cuda") && turn % 3 != 0) {
            continue;
        }
        few_request how = keeping((few_kind)(turn / 6 % FEW_KIND_COUNT), KEPT);
        how.route = turn % 5 == 0 ? FEW_PRODUCT : FEW_STORED;
        how.triangle = turn % 2 ? KETLA_UPPER : KETLA_LOWER;
        shape size = turn % 2 ? (shape){100, 117} : (shape){111, 100};
        double scale = turn % 7 == 0 ? huge_scale(at.dtype) : turn % 7 == 1 ? 0x1p-70 : 1;
        host_matrix a = host_scaled(scale, few_matrix(at.dtype, how.kind, size, moduli));
        CHECK_EQUAL(checked_few(at, a, host_scaled(scale, moduli), how).report.algorithm,
                    KETLA_ALGORITHM_SUBSPACE);
    }
}

TEST(each_limit_of_the_rule_ends_the_cut) {
    for (few_loop c = {0}; each_kind_and_type(&c);) {
        /* Sigma i is 2^-i, or its root for a cut by value. */
        host_matrix moduli = graded_values(ORDER, pow(0.5, ORDER - 1));
        double sigma = pow(0.5, c.kind == FEW_BY_VALUE ? 2.75 : 5.5);
        host_matrix a = few_matrix(c.at.dtype, c.kind, SQUARE, moduli);
        const ketla_truncation rules[] = {{.atol = sigma},
                                          {.rtol = sigma, .max_rank = 9},
                                          {.discard = sigma * sigma},
                                          {.atol = 2, .min_rank = 6}};
        few_request how = keeping(c.kind, 0);
        for (int i = 0; i < COUNT_OF(rules); i++) {
            how.rule = rules[i];
            check_all_routes(c.at, a, moduli, how, 6);
        }
        how.rule = (ketla_truncation){.atol = 2, .min_rank = -1};
        check_all_routes(c.at, a, moduli, how, 0);
    }
}

TEST(a_multiplet_across_the_cut_is_split_or_dropped_whole) {
    for (few_loop c = {0}; each_kind_and_type(&c);) {
        host_matrix moduli = with_run(power_values(ORDER, 3), 3, 14, 0.02);
        few_request how = keeping(c.kind, KEPT);
        check_spectrum(c, moduli, how, KEPT);
        how.rule.degeneracy = 1e-2;
        check_spectrum(c, moduli, how, 3);
    }
}

TEST(every_value_of_a_multiplet_is_found) {
    for (few_loop c = {0}; each_kind_and_type(&c);) {
        few_request how = keeping(c.kind, 0);
        how.rule.rtol = 0.5;
        check_spectrum(c, with_run(power_values(ORDER, 3), 0, 17, 1), how, 17);
    }
}

/* The tail's Frobenius norm is above the last kept value, so that norm proves nothing. */
TEST(a_heavy_tail_takes_a_sharper_proof) {
    for (few_loop c = {0}; each_kind_and_type(&c);) {
        host_matrix moduli = with_run(power_values(ORDER, 0.1), KEPT, ORDER, 0.33);
        check_spectrum(c, moduli, keeping(c.kind, KEPT), KEPT);
    }
}

TEST(a_tiny_discarded_weight_keeps_its_digits) {
    setting at = plain_setting(KETLA_F64);
    host_matrix moduli = with_run(power_values(ORDER, 0), KEPT, ORDER, 1e-12);
    for (few_kind kind = FEW_SVD; kind <= FEW_BY_MODULUS; kind++) {
        ketla_report report =
            checked_few(at, few_matrix(at.dtype, kind, SQUARE, moduli), moduli, keeping(kind, KEPT))
                .report;
        CHECK_EQUAL(report.algorithm, KETLA_ALGORITHM_SUBSPACE);
        CHECK_BOUND("the weight's relative error",
                    fabs(report.discarded_weight / ((ORDER - KEPT) * 1e-24 / KEPT) - 1), 1e-3);
    }
}

TEST(zero_and_low_rank_matrices_fill_the_rank_that_is_asked_for) {
    for (few_loop c = {0}; each_kind_and_type(&c);) {
        check_spectrum(c, host_zeros(ORDER, 1), keeping(c.kind, KEPT), KEPT);
        host_matrix moduli = with_run(power_values(ORDER, 0), 30, ORDER, 0);
        check_spectrum(c, moduli, keeping(c.kind, 34), 34);
    }
}

TEST(a_flat_spectrum_falls_back_or_widens) {
    for (few_loop c = {0}; each_kind_and_type(&c);) {
        host_matrix moduli = graded_values(ORDER, 0.9);
        host_matrix a = few_matrix(c.at.dtype, c.kind, SQUARE, moduli);
        few_request how = keeping(c.kind, KEPT);
        ketla_report report = checked_few(c.at, a, moduli, how).report;
        CHECK(report.fell_back && report.algorithm != KETLA_ALGORITHM_SUBSPACE);
        how.route = FEW_PRODUCT;
        CHECK_EQUAL(checked_few(c.at, a, moduli, how).report.rank, KEPT);
        how.options.max_width = 40;
        factors result;
        CHECK_ERROR(run_few(c.at, a, how, &result), KETLA_ERROR_NO_CONVERGENCE, "max_width");
        CHECK_EQUAL(result.report.rank, 0);
    }
}

static ketla_status copy_first_block(void *user, ketla_context *context, int32_t adjoint,
                                     const ketla_matrix *x, const ketla_matrix *y) {
    (void)adjoint, (void)y;
    host_matrix *seen = user;
    *seen = host_zeros(x->rows, x->cols);
    ketla_matrix target = ketla_col_major(KETLA_C128, seen->data, x->rows, x->cols);
    ketla_matrix staged = *output(plain_setting(KETLA_C128), x->rows, x->cols);
    CHECK(ketla_copy(context, x, &staged) == KETLA_OK);
    CHECK(ketla_copy(context, &staged, &target) == KETLA_OK);
    return KETLA_ERROR_CANCELLED;
}

/* Returns a unitary matrix whose last column is orthogonal to the iteration's random vectors. */
static host_matrix basis_beside_first_block(ketla_dtype dtype) {
    host_matrix seen = {0};
    ketla_linear_map spy = ketla_callback_map(dtype, ORDER, ORDER, copy_first_block, &seen);
    ketla_truncation rule = {sizeof rule, .max_rank = KEPT};
    CHECK_ERROR(ketla_map_svd(suite_context(), &spy, &rule, NULL, NULL, NULL, NULL, NULL),
                KETLA_ERROR_CANCELLED, "map");
    host_matrix columns = sample_gaussian(dtype, ORDER, ORDER);
    host_set_block(columns, 0, ORDER - 1 - seen.cols, seen);
    return checked_qr(plain_setting(KETLA_C128), columns, (request){0}).left;
}

static few_request starting_from(few_request how, host_matrix columns, bool left) {
    how.start_side = left ? KETLA_START_LEFT : KETLA_START_RIGHT;
    how.start = left ? columns : host_adjoint(columns);
    return how;
}

/* Returns the last kept value of a matrix whose last vector neither the start nor the random
 * vectors hold. The start is exact for the others, so that rounding has no time to bring it in. */
static double last_kept(few_loop c, few_route route, double visible, double hidden) {
    host_matrix placed = with_run(power_values(ORDER, 0.1), KEPT, ORDER, 0.1);
    host_matrix moduli = host_copy(placed);
    placed.data[KEPT - 1] = visible;
    placed.data[ORDER - 1] = hidden;
    moduli.data[KEPT - 1] = fabs(hidden);
    moduli.data[KEPT] = fabs(visible);
    host_matrix q = basis_beside_first_block(c.at.dtype);
    host_matrix a = host_product(host_scaled_columns(q, placed), host_adjoint(q));
    few_request how =
        starting_from(keeping(c.kind, KEPT), host_block(q, 0, 0, ORDER, KEPT), c.kind != FEW_SVD);
    how.route = route;
    return creal(checked_few(c.at, a, moduli, how).values.data[KEPT - 1]);
}

TEST(a_value_that_the_start_and_the_random_vectors_miss_is_found) {
    for (few_loop c = {0}; each_kind_and_type(&c);) {
        double hidden = c.kind == FEW_BY_MODULUS ? -0.81 : 0.81;
        CHECK(fabs(last_kept(c, FEW_STORED, 0.8, hidden) - hidden) < 1e-4);
        CHECK(fabs(last_kept(c, FEW_CALLBACK, 0.8, hidden) - hidden) < 1e-4);
    }
}

TEST(a_hidden_positive_value_replaces_a_negative_one_of_its_modulus) {
    for (few_loop c = {.kind = FEW_BY_MODULUS}; each_type(&c.at);) {
        CHECK(last_kept(c, FEW_STORED, -0.8, 0.8) > 0);
    }
}

/* The moduli are 60 epsilon apart, which is well inside the values' bound. */
TEST(moduli_that_rounding_does_not_blur_do_not_tie) {
    setting at = plain_setting(KETLA_C64);
    host_matrix moduli = with_run(power_values(ORDER, 3), 0, 2, 1);
    moduli.data[1] += 60 * 0x1p-23;
    host_matrix a = few_matrix(at.dtype, FEW_BY_MODULUS, SQUARE, moduli);
    few_request ways[] = {keeping(FEW_BY_MODULUS, 1), keeping(FEW_BY_MODULUS, 1)};
    ways[1].algorithm = KETLA_ALGORITHM_ONE_STAGE;
    for (int i = 0; i < COUNT_OF(ways); i++) {
        factors result;
        REQUIRE_OK(run_few(at, a, ways[i], &result));
        CHECK(creal(result.values.data[0]) < -1);
    }
}

TEST(a_start_saves_products_and_a_bad_one_does_no_harm) {
    for (few_loop c = {0}; each_kind_and_type(&c);) {
        host_matrix moduli = power_values(ORDER, 1.5);
        shape size = c.step % 2 ? (shape){ORDER, ORDER + 9} : (shape){ORDER + 9, ORDER};
        host_matrix a = few_matrix(c.at.dtype, c.kind, size, moduli);
        few_request how = keeping(c.kind, KEPT);
        how.route = FEW_CALLBACK;
        factors cold = checked_few(c.at, a, moduli, how);
        for (int left = c.kind != FEW_SVD; left < 2; left++) {
            host_matrix exact = left ? cold.left : host_adjoint(cold.right);
            CHECK(checked_few(c.at, a, moduli, starting_from(how, exact, left)).report.steps <
                  cold.report.steps);
            const host_matrix bad[] = {
                host_block(exact, 0, 1, exact.rows, KEPT - 1), host_constant(exact.rows, KEPT, 1),
                host_zeros(exact.rows, KEPT), host_constant(exact.rows, KEPT, NAN),
                sample_gaussian(c.at.dtype, exact.rows, 2 * ORDER)};
            for (int i = 0; i < COUNT_OF(bad); i++) {
                few_request stored = starting_from(keeping(c.kind, KEPT), bad[i], left);
                CHECK_EQUAL(checked_few(c.at, a, moduli, stored).report.fell_back, 0);
            }
        }
    }
}

TEST(a_start_may_be_the_output_and_must_fit_the_matrix) {
    setting at = plain_setting(KETLA_C128);
    ketla_context *context = suite_context();
    host_matrix moduli = power_values(ORDER, 2);
    host_matrix values = few_matrix(at.dtype, FEW_BY_VALUE, SQUARE, moduli);
    const ketla_matrix *a = input(at, values);
    const ketla_matrix *v = input_output(at, sample_gaussian(at.dtype, ORDER, KEPT));
    const ketla_matrix *w = output(with_real_type(at), KEPT, 1);
    ketla_truncation rule = {sizeof rule, .max_rank = KEPT};
    ketla_eigh_options options = {sizeof options, KETLA_ALGORITHM_SUBSPACE, .start = v};
    REQUIRE_OK(ketla_eigh_truncated(context, a, &rule, w, v, &options, NULL));
    check_eigenpairs(at.dtype, values, fetch(w), fetch(v));

    ketla_svd_options svd = {sizeof svd, .start = v};
    CHECK_ERROR(ketla_svd_truncated(context, a, &rule, NULL, w, NULL, &svd, NULL),
                KETLA_ERROR_ARGUMENT, "start");
    svd.start_side = 2;
    CHECK_ERROR(ketla_svd_truncated(context, a, &rule, NULL, w, NULL, &svd, NULL),
                KETLA_ERROR_ARGUMENT, "start_side");
    options.start = input(with_real_type(at), host_zeros(ORDER, KEPT));
    CHECK_ERROR(ketla_eigh_truncated(context, a, &rule, w, v, &options, NULL), KETLA_ERROR_ARGUMENT,
                "start");
    CHECK_ERROR(ketla_eigh(context, a, NULL, NULL, &options, NULL), KETLA_ERROR_ARGUMENT,
                "subspace");
}

/* These negative values are too small for the block to find. */
TEST(a_cut_by_value_knows_of_negative_values_outside_the_block) {
    setting at = plain_setting(KETLA_F64);
    host_matrix moduli = with_run(power_values(ORDER, 1), 60, ORDER, 0);
    few_request how = keeping(FEW_BY_VALUE, KEPT);
    for (how.route = 0; how.route < FEW_ROUTE_COUNT; how.route++) {
        host_matrix noisy = with_run(host_copy(moduli), 60, ORDER, -1e-6);
        checked_few(at, sample_with_eigenvalues(at.dtype, noisy), moduli, how);
        noisy.data[ORDER - 1] = -1e-3;
        factors result;
        CHECK_ERROR(run_few(at, sample_with_eigenvalues(at.dtype, noisy), how, &result),
                    KETLA_ERROR_NOT_DEFINITE, "negative");
    }
}

TEST(a_graded_matrix_keeps_its_small_values) {
    setting at = plain_setting(KETLA_F64);
    host_matrix moduli = power_values(ORDER, 3);
    host_matrix a = few_matrix(at.dtype, FEW_BY_MODULUS, SQUARE, moduli);
    host_matrix rest = host_eigenvalues(host_block(a, 1, 1, ORDER - 1, ORDER - 1));
    AT(a, 0, 0) = 1e18;
    factors result;
    REQUIRE_OK(run_few(at, a, keeping(FEW_BY_MODULUS, 2), &result));
    CHECK_BOUND("the second value's error", cabs(result.values.data[1] - rest.data[ORDER - 2]),
                1e-12);
}

TEST(nan_is_refused_by_every_route) {
    for (few_loop c = {0}; each_kind_and_type(&c);) {
        host_matrix a = host_identity(ORDER);
        AT(a, 70, 3) = NAN;
        few_request how = keeping(c.kind, KEPT);
        for (how.route = FEW_STORED; how.route < FEW_ROUTE_COUNT; how.route++) {
            factors result;
            CHECK_ERROR(run_few(c.at, a, how, &result), KETLA_ERROR_NONFINITE,
                        how.route == FEW_STORED ? "row 70, column 3" : "the map's product");
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_layout_shape_and_scale_will_do),
        cmocka_unit_test(each_limit_of_the_rule_ends_the_cut),
        cmocka_unit_test(a_multiplet_across_the_cut_is_split_or_dropped_whole),
        cmocka_unit_test(every_value_of_a_multiplet_is_found),
        cmocka_unit_test(a_heavy_tail_takes_a_sharper_proof),
        cmocka_unit_test(a_tiny_discarded_weight_keeps_its_digits),
        cmocka_unit_test(zero_and_low_rank_matrices_fill_the_rank_that_is_asked_for),
        cmocka_unit_test(a_flat_spectrum_falls_back_or_widens),
        cmocka_unit_test(a_value_that_the_start_and_the_random_vectors_miss_is_found),
        cmocka_unit_test(a_hidden_positive_value_replaces_a_negative_one_of_its_modulus),
        cmocka_unit_test(moduli_that_rounding_does_not_blur_do_not_tie),
        cmocka_unit_test(a_start_saves_products_and_a_bad_one_does_no_harm),
        cmocka_unit_test(a_start_may_be_the_output_and_must_fit_the_matrix),
        cmocka_unit_test(a_cut_by_value_knows_of_negative_values_outside_the_block),
        cmocka_unit_test(a_graded_matrix_keeps_its_small_values),
        cmocka_unit_test(nan_is_refused_by_every_route),
    };
    return RUN_SUITE(argc, argv, tests);
}

/* What is particular to matrices that are never formed. */
#include "tests/subspace/checked.h"

enum { ORDER = 90, KEPT = 4 };

static const shape SQUARE = {ORDER, ORDER};

TEST(small_and_empty_maps_give_all_their_values) {
    const shape sizes[] = {{0, 0}, {1, 1}, {2, 2}, {7, 7}, {0, 3}, {5, 1}, {3, 40}, {31, 19}};
    for (few_loop c = {0}; each_kind_and_type(&c);) {
        for (int i = 0; i < (c.kind == FEW_SVD ? COUNT_OF(sizes) : 4); i++) {
            host_matrix moduli = power_values(smaller(sizes[i].rows, sizes[i].cols), 1);
            host_matrix a = few_matrix(c.at.dtype, c.kind, sizes[i], moduli);
            few_request how = {c.kind, .route = i % 2 ? FEW_PRODUCT : FEW_CALLBACK};
            CHECK_EQUAL(checked_few(c.at, a, moduli, how).report.rank, moduli.rows);
        }
    }
}

TEST(a_callback_can_ask_for_blocks_of_one_width) {
    for (few_loop c = {0}; each_kind_and_type(&c);) {
        host_matrix moduli = power_values(ORDER, 2);
        few_request how = {c.kind, FEW_CALLBACK, {.max_rank = KEPT}, .block = c.step % 2 ? 7 : 50};
        checked_few(c.at, few_matrix(c.at.dtype, c.kind, SQUARE, moduli), moduli, how);
    }
}

TEST(an_estimated_weight_is_near_the_true_one) {
    for (few_loop c = {0}; each_kind_and_type(&c);) {
        /* Most of the discarded weight is outside the block. */
        host_matrix moduli = host_constant(ORDER, 1, 0.01);
        host_set_block(moduli, 0, 0, power_values(KEPT, 0));
        host_matrix a = few_matrix(c.at.dtype, c.kind, SQUARE, moduli);
        few_request how = {c.kind, FEW_PRODUCT, .rule.max_rank = KEPT};
        factors exact = checked_few(c.at, a, moduli, how), estimated;
        how.options.estimate_weight = 1;
        REQUIRE_OK(run_few(c.at, a, how, &estimated));
        check_values(c.at.dtype, ORDER, estimated.values, exact.values, 1);
        CHECK_BOUND("the weight's relative error",
                    fabs(estimated.report.discarded_weight / exact.report.discarded_weight - 1),
                    0.1);
    }
}

/* The factors have as many entries as two blocks, and their product would take 20 GB. */
TEST(memory_and_products_do_not_grow_with_the_square_of_the_order) {
    enum { LONG = 50000 };
    setting at = plain_setting(KETLA_F64);
    host_matrix left = sample_gaussian(at.dtype, LONG, KEPT);
    const ketla_matrix *x = input(at, left), *w = output(at, KEPT, 1);
    const ketla_matrix parts[] = {*x, ketla_adjoint(*x)};
    ketla_linear_map map = ketla_product_map(2, parts);
    ketla_truncation rule = {sizeof rule, .max_rank = KEPT};
    ketla_map_options options = {sizeof options, .estimate_weight = 1};
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_map_eigh(suite_context(), &map, &rule, w, NULL, &options, &report));
    host_matrix expected = host_singular_values(host_product(host_adjoint(left), left));
    check_values(at.dtype, LONG, fetch(w), expected, host_norm_max(expected));
    CHECK(report.steps < 300 && report.scratch_bytes < (int64_t)400 * 8 * LONG);
}

/* The product is (a + b) - b, for a much larger b. */
TEST(a_map_with_errors_of_its_own_needs_a_tolerance) {
    setting at = plain_setting(KETLA_F64);
    host_matrix moduli = power_values(ORDER, 3);
    host_matrix b = host_scaled(1e4, sample_gaussian(at.dtype, ORDER, ORDER));
    host_matrix left = host_zeros(ORDER, 2 * ORDER), right = host_zeros(2 * ORDER, ORDER);
    host_set_block(left, 0, 0, host_sum(1, few_matrix(at.dtype, FEW_SVD, SQUARE, moduli), 1, b));
    host_set_block(left, 0, ORDER, host_scaled(-1, b));
    host_set_block(right, 0, 0, host_identity(ORDER));
    host_set_block(right, ORDER, 0, host_identity(ORDER));
    const ketla_matrix parts[] = {*input(at, left), *input(at, right)};
    const ketla_matrix *s = output(at, KEPT, 1);
    ketla_linear_map map = ketla_product_map(2, parts);
    ketla_truncation rule = {sizeof rule, .max_rank = KEPT};
    ketla_map_options options = {sizeof options, .max_width = 48};
    CHECK_ERROR(ketla_map_svd(suite_context(), &map, &rule, NULL, s, NULL, &options, NULL),
                KETLA_ERROR_ARGUMENT, "tolerance");
    options.tolerance = 1e-8;
    REQUIRE_OK(ketla_map_svd(suite_context(), &map, &rule, NULL, s, NULL, &options, NULL));
    check_close("s", fetch(s), host_block(moduli, 0, 0, KEPT, 1), 1e-8);
}

static ketla_status ignore_adjoint(void *user, ketla_context *context, int32_t adjoint,
                                   const ketla_matrix *x, const ketla_matrix *y) {
    (void)adjoint;
    return ketla_gemm(context, ketla_real(1), user, x, ketla_real(0), y);
}

TEST(a_map_that_is_not_what_it_claims_is_refused) {
    setting at = plain_setting(KETLA_C128);
    host_matrix moduli = power_values(ORDER, 3);
    host_matrix general = few_matrix(at.dtype, FEW_SVD, SQUARE, moduli);
    factors result;
    few_request how = {FEW_BY_MODULUS, FEW_PRODUCT, .rule.max_rank = KEPT};
    CHECK_ERROR(run_few(at, general, how, &result), KETLA_ERROR_ARGUMENT, "not Hermitian");
    host_matrix indefinite = few_matrix(at.dtype, how.kind, SQUARE, moduli);
    how.kind = FEW_BY_VALUE;
    CHECK_ERROR(run_few(at, indefinite, how, &result), KETLA_ERROR_NOT_DEFINITE, "by modulus");
    ketla_matrix a = *input(at, general);
    ketla_linear_map map = ketla_callback_map(at.dtype, ORDER, ORDER, ignore_adjoint, &a);
    ketla_truncation rule = {sizeof rule, .max_rank = KEPT};
    CHECK_ERROR(ketla_map_svd(suite_context(), &map, &rule, NULL, NULL, NULL, NULL, NULL),
                KETLA_ERROR_ARGUMENT, "adjoint is wrong");
}

/* The order is above the widest block that a map tries in vain. */
enum { FLAT_ORDER = 264 };

/* Returns a diagonal matrix with these moduli, or for the SVD a wide one with their rows reversed.
 */
static host_matrix scattered(few_kind kind, host_matrix moduli) {
    host_matrix a = host_zeros(moduli.rows, moduli.rows + (kind == FEW_SVD ? 3 : 0));
    for (int64_t i = 0; i < a.rows; i++) {
        AT(a, i, kind == FEW_SVD ? a.cols - 1 - i : i) =
            moduli.data[i] * (kind == FEW_BY_MODULUS && i % 2 == 1 ? -1 : 1);
    }
    return a;
}

TEST(a_map_with_a_flat_spectrum_is_formed) {
    const ketla_dtype types[FEW_KIND_COUNT] = {KETLA_C64, KETLA_F64, KETLA_F32};
    for (few_kind kind = FEW_SVD; kind < FEW_KIND_COUNT; kind++) {
        host_matrix moduli = host_scaled(0x1p-70, graded_values(FLAT_ORDER, 0.9));
        few_request how = {kind, kind == FEW_SVD ? FEW_PRODUCT : FEW_CALLBACK,
                           .rule.max_rank = KEPT};
        ketla_report report =
            checked_few(plain_setting(types[kind]), scattered(kind, moduli), moduli, how).report;
        CHECK(report.fell_back && report.algorithm != KETLA_ALGORITHM_SUBSPACE);
        CHECK_EQUAL(report.rank, KEPT);
    }
}

TEST(a_map_that_is_formed_is_still_refused_if_it_is_not_what_it_claims) {
    setting at = plain_setting(KETLA_F32);
    host_matrix moduli = graded_values(FLAT_ORDER, 0.9), a = scattered(FEW_BY_VALUE, moduli);
    few_request how = {FEW_BY_VALUE, FEW_CALLBACK, .rule.max_rank = KEPT};
    factors result;
    AT(a, 100, 100) = -0.5;
    CHECK_ERROR(run_few(at, a, how, &result), KETLA_ERROR_NOT_DEFINITE, "by modulus");
    AT(a, 3, 200) = 0.05;
    CHECK_ERROR(run_few(at, a, how, &result), KETLA_ERROR_ARGUMENT, "not Hermitian");
}

TEST(nan_in_a_start_is_refused) {
    setting at = plain_setting(KETLA_F64);
    few_request how = {
        FEW_SVD, FEW_CALLBACK, {.max_rank = KEPT}, .start = sample_gaussian(at.dtype, KEPT, ORDER)};
    AT(how.start, 2, 7) = NAN;
    factors result;
    CHECK_ERROR(run_few(at, host_identity(ORDER), how, &result), KETLA_ERROR_NONFINITE,
                "start has a non-finite entry: NaN at row 2, column 7");
}

#define CHECK_REFUSED(map, options, text)                                                          \
    CHECK_ERROR(ketla_map_svd(context, map, &rule, NULL, s, NULL, options, NULL),                  \
                KETLA_ERROR_ARGUMENT, text)

TEST(bad_arguments_are_named) {
    setting at = plain_setting(KETLA_F64);
    ketla_context *context = suite_context();
    const ketla_matrix *a = input(at, sample_gaussian(at.dtype, 6, 4)), *s = output(at, 2, 1);
    const ketla_matrix parts[] = {*a, *a};
    ketla_truncation rule = {sizeof rule, .max_rank = 2};
    ketla_linear_map map = ketla_product_map(2, parts);
    CHECK_REFUSED(NULL, NULL, "a is null");
    CHECK_REFUSED(&map, NULL, "factor 1");
    map.count = 0;
    CHECK_REFUSED(&map, NULL, "count");
    map = ketla_product_map(1, a);
    map.reserved[6] = 1;
    CHECK_REFUSED(&map, NULL, "reserved");
    map = ketla_product_map(1, s);
    CHECK_REFUSED(&map, NULL, "overlap");
    map.apply = ignore_adjoint;
    CHECK_REFUSED(&map, NULL, "exactly one");
    map = ketla_callback_map(at.dtype, -1, 3, ignore_adjoint, NULL);
    CHECK_REFUSED(&map, NULL, "column of a");
    map = ketla_product_map(1, a);
    CHECK_REFUSED(&map, (&(ketla_map_options){sizeof(ketla_map_options), .tolerance = NAN}),
                  "tolerance");
    CHECK_REFUSED(&map, (&(ketla_map_options){sizeof(ketla_map_options), .start = s}), "start");
    CHECK_ERROR(ketla_map_eigh(context, &map, &rule, s, NULL, NULL, NULL), KETLA_ERROR_ARGUMENT,
                "square");
    rule.max_rank = 3;
    CHECK_ERROR(ketla_map_svd(context, &map, &rule, NULL, s, NULL, NULL, NULL),
                KETLA_ERROR_CAPACITY, "capacity");
    rule.spectrum = output(at, 4, 1);
    CHECK_REFUSED(&map, NULL, "spectrum");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_and_empty_maps_give_all_their_values),
        cmocka_unit_test(a_callback_can_ask_for_blocks_of_one_width),
        cmocka_unit_test(an_estimated_weight_is_near_the_true_one),
        cmocka_unit_test(memory_and_products_do_not_grow_with_the_square_of_the_order),
        cmocka_unit_test(a_map_with_errors_of_its_own_needs_a_tolerance),
        cmocka_unit_test(a_map_that_is_not_what_it_claims_is_refused),
        cmocka_unit_test(a_map_with_a_flat_spectrum_is_formed),
        cmocka_unit_test(a_map_that_is_formed_is_still_refused_if_it_is_not_what_it_claims),
        cmocka_unit_test(nan_in_a_start_is_refused),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return RUN_SUITE(argc, argv, tests);
}

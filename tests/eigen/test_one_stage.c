/* The one-stage eigh of a device. The CPU leaves it to the vendor. */
#include "tests/eigen/checked.h"

static const question VALUES = {.algorithm = KETLA_ALGORITHM_ONE_STAGE};
static const question PAIRS = {.algorithm = KETLA_ALGORITHM_ONE_STAGE, .vectors = true};

static answer check_order(setting at, int64_t n, question asked) {
    begin_case("even values");
    host_matrix lambda = even_values(n, -1, 2);
    answer result = checked_hermitian(at, dense_with_eigenvalues(at.dtype, lambda), lambda, asked);
    end_case();
    return result;
}

TEST(the_smallest_orders_work_in_every_type) {
    for (setting at = {0}; each_type(&at);) {
        for (int64_t n = 0; n <= 9; n++) {
            host_matrix a = sample_hermitian(at.dtype, n);
            checked_hermitian(at, a, host_eigenvalues(a), n % 3 == 0 ? VALUES : PAIRS);
            checked_hermitian(at, a, host_eigenvalues(a), PAIRS);
        }
    }
}

TEST(any_layout_triangle_and_subset_will_do) {
    for (setting at = {0}; each_setting(&at);) {
        question asked = at.step % 3 == 0   ? PAIRS
                         : at.step % 3 == 1 ? by_index(PAIRS, 3, 11)
                                            : by_range(PAIRS, 0.01, 1.01);
        asked.triangle = at.step % 2 == 0 ? KETLA_LOWER : KETLA_UPPER;
        check_order(at, 19, asked);
    }
}

/* On CUDA every 64 rows add a class, up to 15 classes. After that the tiles grow, and at the last
 * order here they fill a small card's shared memory in every type. */
TEST(orders_around_the_limits_of_the_kernel_work) {
    const int64_t orders[] = {31,  32,  33,  34,  63,  64,  65,  66,
                              129, 511, 512, 513, 959, 960, 961, 1501};
    for (int i = 0; i < (suite_backend_is("cuda") ? COUNT_OF(orders) : 8); i++) {
        int64_t n = orders[i];
        question asked = n < 100 ? PAIRS : by_index(PAIRS, n / 2, n / 2 + 40);
        check_order(plain_setting(KETLA_F32 + i % 4), n, asked);
        check_order(plain_setting(KETLA_C128 - i % 4), n, asked);
    }
}

/* A column that needs no reflector must leave the zeros around it as they are. */
TEST(the_vectors_of_a_block_diagonal_matrix_stay_in_their_blocks) {
    enum { FIRST = 70, SECOND = 67 };
    for (setting at = {0}; each_type(&at);) {
        host_matrix lambda = even_values(FIRST + SECOND, -1, 2);
        host_matrix a = host_zeros(lambda.rows, lambda.rows);
        host_set_block(a, 0, 0,
                       dense_with_eigenvalues(at.dtype, host_block(lambda, 0, 0, FIRST, 1)));
        host_set_block(a, FIRST, FIRST,
                       dense_with_eigenvalues(at.dtype, host_block(lambda, FIRST, 0, SECOND, 1)));
        request how = {KETLA_ALGORITHM_ONE_STAGE, .direct = true, .values = lambda};
        host_matrix v = checked_eigh(at, a, how).left;
        CHECK(host_norm_max(host_block(v, FIRST, 0, SECOND, FIRST)) == 0);
        CHECK(host_norm_max(host_block(v, 0, FIRST, FIRST, SECOND)) == 0);
    }
}

TEST(auto_takes_it_for_eigh_and_for_the_levels_of_the_svd) {
    if (suite_backend_is("minimal")) {
        skip_because("the default tuning leaves it to the vendor's routine");
    }
    if (suite_space() == KETLA_HOST) {
        skip_because("on the CPU it is no faster than the vendor's routine");
    }
    if (suite_backend_is("strict")) {
        control_strict()->settings.tuning.one_stage_min_order = 1;
        use_context(NULL, NULL);
    }
    for (setting at = {0}; each_type(&at);) {
        answer result = check_order(at, 130, all_pairs(KETLA_ALGORITHM_AUTO));
        CHECK_EQUAL(result.report.algorithm, KETLA_ALGORITHM_ONE_STAGE);
        host_matrix values = graded_values(130, 100 * epsilon_of(at.dtype));
        checked_svd(at, sample_with_singular_values(at.dtype, 140, 130, values),
                    (request){KETLA_ALGORITHM_GRAM, .direct = true, .values = values});
    }
}

TEST(the_vendor_takes_over_if_it_declines_or_diverges) {
    if (!suite_backend_is("strict")) {
        skip_because("only the strict backend fails on request");
    }
    const unsigned faults[] = {STRICT_REDUCTION_DECLINES, STRICT_FIRST_DIVIDE_DIVERGES};
    for (int i = 0; i < COUNT_OF(faults); i++) {
        begin_case("fault %u", faults[i]);
        strict_settings *settings = &control_strict()->settings;
        settings->tuning.one_stage_min_order = 1;
        settings->faults = faults[i];
        use_context(NULL, NULL);
        setting at = plain_setting(KETLA_C128);
        ketla_report report = check_order(at, 20, all_pairs(KETLA_ALGORITHM_AUTO)).report;
        CHECK(report.algorithm == KETLA_ALGORITHM_VENDOR && report.fell_back);
        checked_svd(at, sample_gaussian(at.dtype, 30, 20),
                    (request){KETLA_ALGORITHM_GRAM, .direct = true});
        end_case();
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_smallest_orders_work_in_every_type),
        cmocka_unit_test(any_layout_triangle_and_subset_will_do),
        cmocka_unit_test(orders_around_the_limits_of_the_kernel_work),
        cmocka_unit_test(the_vectors_of_a_block_diagonal_matrix_stay_in_their_blocks),
        cmocka_unit_test(auto_takes_it_for_eigh_and_for_the_levels_of_the_svd),
        cmocka_unit_test(the_vendor_takes_over_if_it_declines_or_diverges),
    };
    return RUN_SUITE(argc, argv, tests);
}

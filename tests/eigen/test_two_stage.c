/* The two-stage eigh. On the CPU it gives values alone, and leaves vectors to the vendor. */
#include "tests/eigen/checked.h"

/* The second is the width at which the strict backend is fastest on large orders. */
enum { CUDA_BAND = 32, QUICK_BAND = 8 };

static const question VALUES = {.algorithm = KETLA_ALGORITHM_TWO_STAGE};
static const question PAIRS = {.algorithm = KETLA_ALGORITHM_TWO_STAGE, .vectors = true};

static ketla_dtype type_of_turn(int64_t turn) {
    return (ketla_dtype)(KETLA_F32 + turn % 4);
}

static question from_triangle(question asked, int64_t turn) {
    asked.triangle = turn % 2 == 0 ? KETLA_LOWER : KETLA_UPPER;
    return asked;
}

/* The spectrum is 0, 1, ..., n - 1, less a third of n. */
static void check_order(setting at, int64_t n, question asked) {
    begin_case("whole numbers");
    int64_t shift = n / 3;
    host_matrix lambda = even_values(n, (double)-shift, (double)(n - 1 - shift));
    checked_hermitian(at, dense_with_eigenvalues(at.dtype, lambda), lambda, asked);
    end_case();
}

TEST(the_smallest_orders_work_in_every_type) {
    for (setting at = {0}; each_type(&at);) {
        for (int64_t n = 0; n <= 10; n++) {
            host_matrix a = sample_hermitian(at.dtype, n);
            checked_hermitian(at, a, host_eigenvalues(a), from_triangle(PAIRS, n + at.step));
            if (n <= 5) {
                checked_hermitian(at, a, host_eigenvalues(a), from_triangle(VALUES, n + 1));
            }
        }
    }
}

static void check_orders_around_the_band(void) {
    for (int64_t multiple = CUDA_BAND; multiple <= 3 * CUDA_BAND; multiple += CUDA_BAND) {
        for (int64_t n = multiple - 1; n <= multiple + 3; n++) {
            for (setting at = {0}; each_type(&at);) {
                bool alone = (n + at.step) % 4 == 0;
                check_order(at, n, from_triangle(alone ? VALUES : PAIRS, n + at.step / 2));
            }
        }
    }
}

TEST(orders_around_multiples_of_the_band_work) {
    check_orders_around_the_band();
    if (suite_backend_is("strict")) {
        begin_case("a band of %d", CUDA_BAND);
        use_band_width(CUDA_BAND);
        check_orders_around_the_band();
        end_case();
    }
}

/* All vectors cost n^3 in the strict backend's reference code, and on the CPU they are the
 * vendor's. So past this order only CUDA finds them all. */
enum { LARGEST_WITH_ALL_VECTORS = 259 };

TEST(orders_around_the_blocks_work) {
    const int64_t orders[] = {127, 128, 129, 130, 131, 255, 256, 257, 258,
                              259, 289, 290, 291, 511, 512, 513, 514, 515};
    use_band_width(QUICK_BAND);
    for (int i = 0; i < COUNT_OF(orders); i++) {
        int64_t n = orders[i];
        bool all = n <= LARGEST_WITH_ALL_VECTORS || suite_backend_is("cuda");
        question some = by_index(PAIRS, n / 2, n / 2 + 5);
        check_order(plain_setting(type_of_turn(i)), n, from_triangle(VALUES, i / 4));
        if (suite_space() == KETLA_DEVICE) {
            check_order(plain_setting(type_of_turn(i + 1)), n, from_triangle(some, i / 4));
            check_order(plain_setting(type_of_turn(i + 2)), n,
                        from_triangle(all ? PAIRS : by_index(PAIRS, n - 35, n), i / 4 + 1));
        }
    }
}

TEST(order_1100_works) {
    enum { ORDER = 1100 };
    use_band_width(QUICK_BAND);
    question some = suite_space() == KETLA_DEVICE ? by_index(PAIRS, 0, 33) : VALUES;
    check_order(plain_setting(KETLA_C64), ORDER, from_triangle(some, 1));
    check_order(plain_setting(KETLA_F64), ORDER, suite_backend_is("cuda") ? PAIRS : some);
}

TEST(every_layout_and_space_works) {
    for (setting at = {0}; each_setting(&at);) {
        question asked = suite_space() == KETLA_DEVICE || at.step % 3 == 0 ? PAIRS : VALUES;
        asked.overwrite = at.step % 5 < 2;
        check_order(at, 37, from_triangle(asked, at.step / 7));
    }
}

TEST(subsets_give_those_pairs_and_the_whole_spectrum) {
    enum { ORDER = 75 };
    for (setting at = {0}; each_type(&at);) {
        for (int vectors = 0; vectors <= 1; vectors++) {
            question asked = vectors ? PAIRS : VALUES;
            asked.spectrum = (at.step + vectors) % 2 == 0;
            check_order(at, ORDER, by_index(asked, 0, 1));
            check_order(at, ORDER, by_index(asked, 9, ORDER));
            check_order(at, ORDER, by_index(asked, 7, 7));
            check_order(at, ORDER, by_range(asked, -2.5, 3.5));
            check_order(at, ORDER, by_range(asked, 10.5, INFINITY));
            check_order(at, ORDER, by_range(asked, 0.25, 0.75));
        }
    }
}

TEST(a_range_past_the_capacity_reports_its_count) {
    setting at = plain_setting(KETLA_F64);
    const ketla_matrix *a = input(at, dense_with_eigenvalues(at.dtype, even_values(40, 0, 39)));
    ketla_eigh_options options = {sizeof options, KETLA_ALGORITHM_TWO_STAGE,
                                  .subset = KETLA_SUBSET_RANGE, .range_low = 0.5,
                                  .range_high = 7.5};
    for (int vectors = 0; vectors <= 1; vectors++) {
        ketla_report report = KETLA_REPORT_INIT;
        CHECK_ERROR(ketla_eigh(suite_context(), a, output(at, 6, 1),
                               vectors ? output(at, 40, 6) : NULL, &options, &report),
                    KETLA_ERROR_CAPACITY, "7 values");
        CHECK_EQUAL(report.rank, 7);
    }
}

/* With eigenvalues 2^-k for k from 0 to 69, those from number r on weigh 2^-r of the whole. */
TEST(the_truncated_form_keeps_the_dominant_pairs) {
    enum { ORDER = 70, CAPACITY = 12 };
    host_matrix lambda = graded_values(ORDER, 0x1p-69);
    ketla_eigh_options options = {sizeof options, .algorithm = KETLA_ALGORITHM_TWO_STAGE};
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = host_rounded(dense_with_eigenvalues(at.dtype, lambda), at.dtype);
        for (int64_t rank = 5; rank <= CAPACITY; rank += CAPACITY - 5) {
            ketla_truncation rule = {sizeof rule, .max_rank = CAPACITY,
                                     .discard = rank < CAPACITY ? 0.04 : 0,
                                     .spectrum = output(with_real_type(at), ORDER, 1)};
            const ketla_matrix *w = output(with_real_type(at), CAPACITY, 1);
            const ketla_matrix *v = output(at, ORDER, CAPACITY);
            ketla_report report = KETLA_REPORT_INIT;
            REQUIRE_OK(ketla_eigh_truncated(suite_context(), input(at, a), &rule, w, v, &options,
                                            &report));
            check_two_stage_report(&report, true);
            CHECK_EQUAL(report.rank, rank);
            CHECK_BOUND("the error of the discarded weight",
                        fabs(report.discarded_weight - ldexp(1, (int)-rank)),
                        residual_bound(at.dtype, ORDER));
            host_matrix values = kept_rows("w", fetch(w), rank);
            check_values(at.dtype, ORDER, values, host_block(lambda, 0, 0, rank, 1), 1);
            check_values(at.dtype, ORDER, fetch(rule.spectrum), lambda, 1);
            check_eigenpairs(at.dtype, a, values, kept_columns("v", fetch(v), rank));
        }
    }
}

/* With a = x D xh and b = x xh, the eigenvalues are D's. */
static void check_generalized(setting at, int64_t first, int64_t count, bool overwrite) {
    enum { ORDER = 70 };
    host_matrix lambda = even_values(ORDER, -1, 2);
    host_matrix x = sample_with_singular_values(at.dtype, ORDER, ORDER, graded_values(ORDER, 0.5));
    host_matrix a = host_product(host_scaled_columns(x, lambda), host_adjoint(x));
    host_matrix b = host_product(x, host_adjoint(x));
    ketla_eigh_options options = {sizeof options,
                                  KETLA_ALGORITHM_TWO_STAGE,
                                  at.step % 2 == 0 ? KETLA_LOWER : KETLA_UPPER,
                                  KETLA_SUBSET_INDEX,
                                  overwrite,
                                  .index_begin = first,
                                  .index_end = first + count};
    const ketla_matrix *left =
        (overwrite ? input_output : input)(at, readable_part(a, options.triangle));
    const ketla_matrix *right = input(at, readable_part(b, options.triangle));
    const ketla_matrix *values = output(with_real_type(at), count, 1);
    const ketla_matrix *vectors = output(at, ORDER, count);
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(
        ketla_eigh_generalized(suite_context(), left, right, values, vectors, &options, &report));
    check_two_stage_report(&report, true);

    host_matrix w = fetch(values);
    host_matrix v = fetch(vectors);
    host_matrix bv = host_product(b, v);
    double bound = residual_bound(at.dtype, ORDER);
    CHECK_BOUND("the residual",
                host_norm_one(host_difference(host_product(a, v), host_scaled_columns(bv, w))),
                bound * host_norm_one(a) * host_norm_one(v));
    check_close("vh b v", host_product(host_adjoint(v), bv), host_identity(count), bound);
    check_close("w", w, host_block(lambda, first, 0, count, 1), 8 * bound);
    check_phases("v", at.dtype, v);
}

TEST(generalised_pairs_are_orthonormal_in_b) {
    for (setting at = {0}; each_type(&at);) {
        check_generalized(at, 0, 70, false);
        check_generalized(at, 30, 3, true);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_smallest_orders_work_in_every_type),
        cmocka_unit_test(orders_around_multiples_of_the_band_work),
        cmocka_unit_test(orders_around_the_blocks_work),
        cmocka_unit_test(order_1100_works),
        cmocka_unit_test(every_layout_and_space_works),
        cmocka_unit_test(subsets_give_those_pairs_and_the_whole_spectrum),
        cmocka_unit_test(a_range_past_the_capacity_reports_its_count),
        cmocka_unit_test(the_truncated_form_keeps_the_dominant_pairs),
        cmocka_unit_test(generalised_pairs_are_orthonormal_in_b),
    };
    return RUN_SUITE(argc, argv, tests);
}

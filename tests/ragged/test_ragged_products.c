/* Ragged GEMM. */
#include "tests/ragged/batch.h"

typedef struct term {
    int64_t target, inner;
} term;

typedef struct product_list {
    const shape *sizes;
    int count;
    const term *terms;
    int term_count;
} product_list;

static void check_products(setting at, product_list list, double complex beta) {
    beta = ketla_dtype_is_complex(at.dtype) ? beta : creal(beta);
    begin_case("%s, beta %g", ketla_dtype_name(at.dtype), creal(beta));
    operand_list c = make_list(list.count);
    host_matrix *expected = case_allocate(list.count, sizeof *expected);
    double *bounds = case_allocate(list.count, sizeof *bounds);
    for (int t = 0; t < list.count; t++) {
        host_matrix old = sample_gaussian(at.dtype, list.sizes[t].rows, list.sizes[t].cols);
        set_operand(c, t, beta == 0 ? output(at, old.rows, old.cols) : input_output(at, old));
        expected[t] = host_scaled(beta, old);
        bounds[t] = residual_bound(at.dtype, 1) * host_norm_max(expected[t]);
    }
    ketla_ragged_product *products = case_allocate(list.term_count, sizeof *products);
    for (int i = 0; i < list.term_count; i++) {
        int64_t t = list.terms[i].target;
        host_matrix a = sample_gaussian(at.dtype, list.sizes[t].rows, list.terms[i].inner);
        host_matrix b = sample_gaussian(at.dtype, a.cols, list.sizes[t].cols);
        double complex alpha = sample_gaussian(at.dtype, 1, 1).data[0];
        products[i] = (ketla_ragged_product){*input(at, a), *input(at, b), scalar_of(alpha), t, 0};
        expected[t] = host_sum(alpha, host_product(a, b), 1, expected[t]);
        bounds[t] +=
            residual_bound(at.dtype, a.cols) * cabs(alpha) * host_norm_max(a) * host_norm_max(b);
    }
    REQUIRE_OK(ketla_ragged_gemm(suite_context(), list.term_count, products, scalar_of(beta),
                                 list.count, c.views));
    for (int t = 0; t < list.count; t++) {
        begin_case("block %d", t);
        check_close("c", fetch(c.stored[t]), expected[t], bounds[t]);
        end_case();
    }
    end_case();
}

/* Block 1 has no product, and block 4 only one of inner length 0. */
static const shape few_sizes[] = {{5, 7}, {3, 2}, {1, 1}, {0, 4}, {4, 4}, {33, 18}};
static const term few_terms[] = {{5, 9}, {0, 3}, {2, 1}, {0, 0}, {3, 2}, {4, 0}, {5, 40}, {0, 17}};
static const product_list few = {few_sizes, COUNT_OF(few_sizes), few_terms, COUNT_OF(few_terms)};

TEST(products_add_into_their_blocks_through_any_views) {
    for (setting at = {0}; each_type(&at);) {
        check_products(mixed_setting(at.dtype), few, complex_of(-0.5, 2));
        check_products(host_setting(at.dtype), few, 1);
    }
}

TEST(with_beta_zero_the_blocks_are_not_read) {
    for (setting at = {0}; each_type(&at);) {
        check_products(at.step == 2 ? at : host_setting(at.dtype), few, 0);
    }
}

TEST(seeded_lists_of_small_products_keep_the_bound) {
    enum { BLOCKS = 30, TERMS = 70 };
    for (setting at = {0}; each_type(&at);) {
        shape sizes[BLOCKS];
        term terms[TERMS];
        for (int t = 0; t < BLOCKS; t++) {
            sizes[t].rows = sample_below(70);
            sizes[t].cols = sample_below(70);
        }
        for (int i = 0; i < TERMS; i++) {
            terms[i].target = sample_below(BLOCKS);
            terms[i].inner = sample_below(40);
        }
        check_products(host_setting(at.dtype), (product_list){sizes, BLOCKS, terms, TERMS},
                       complex_of(0.25, -1));
    }
}

TEST(large_products_go_with_small_ones) {
    const shape sizes[] = {{2, 3}, {270, 260}, {64, 64}, {4, 5}, {1, 700}, {200, 190}};
    const term terms[] = {{1, 200}, {0, 2}, {2, 64}, {3, 3000}, {1, 1}, {4, 9}, {2, 65}, {1, 0}};
    product_list list = {sizes, COUNT_OF(sizes), terms, COUNT_OF(terms)};
    check_products(mixed_setting(KETLA_F32), list, 0);
    check_products(mixed_setting(KETLA_C128), list, complex_of(2, 0.5));
}

TEST(an_input_may_be_shared_and_have_a_zero_stride) {
    setting at = plain_setting(KETLA_F64);
    ketla_matrix twos = *input(at, host_constant(1, 1, 2));
    twos.rows = twos.cols = 3;
    twos.row_stride = twos.col_stride = 0;
    const ketla_matrix *whole = output(at, 6, 3);
    const ketla_matrix c[] = {ketla_block(*whole, 0, 0, 3, 3), ketla_block(*whole, 3, 0, 3, 3)};
    const ketla_ragged_product products[] = {{twos, twos, ketla_real(3), 1, 0},
                                             {twos, twos, ketla_real(1), 0, 0},
                                             {twos, twos, ketla_real(-2), 1, 0}};
    REQUIRE_OK(ketla_ragged_gemm(suite_context(), 3, products, ketla_real(0), 2, c));
    check_close("c", fetch(whole), host_constant(6, 3, 12), 0);
}

TEST(without_products_the_blocks_are_scaled) {
    check_products(host_setting(KETLA_C64), (product_list){few_sizes, few.count, NULL, 0}, -2);
    CHECK_EQUAL(ketla_ragged_gemm(suite_context(), 0, NULL, ketla_real(1), 0, NULL), KETLA_OK);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_add_into_their_blocks_through_any_views),
        cmocka_unit_test(with_beta_zero_the_blocks_are_not_read),
        cmocka_unit_test(seeded_lists_of_small_products_keep_the_bound),
        cmocka_unit_test(large_products_go_with_small_ones),
        cmocka_unit_test(an_input_may_be_shared_and_have_a_zero_stride),
        cmocka_unit_test(without_products_the_blocks_are_scaled),
    };
    return RUN_SUITE(argc, argv, tests);
}

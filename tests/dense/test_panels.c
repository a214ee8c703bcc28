/* Cholesky, LU and QR on five threads, at orders that end in a panel of one column and in a full
 * one. With an OpenBLAS from 0.3.27, these run in backends/cpu/blocked.c. */
#include "tests/dense/checked.h"

static const int64_t orders[] = {193, 224};

static void use_five_threads(void) {
    ketla_context_options options = KETLA_CONTEXT_OPTIONS_INIT;
    options.threads = 5;
    use_context(NULL, &options);
}

TEST(cholesky_factors_or_names_the_first_bad_minor) {
    use_five_threads();
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(orders); i++) {
            host_matrix a = sample_definite(at.dtype, orders[i]);
            checked_cholesky(at, a, KETLA_LOWER);
            AT(a, 100, 100) = AT(a, 170, 170) = -1;
            CHECK_ERROR(ketla_cholesky(suite_context(), input(at, a), NULL, NULL, NULL),
                        KETLA_ERROR_NOT_DEFINITE, "order 101");
        }
    }
}

static void check_lu(setting at, host_matrix a, int64_t columns) {
    host_matrix b = sample_gaussian(at.dtype, a.rows, columns);
    const ketla_matrix *x = output(at, a.rows, columns);
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_solve(suite_context(), input(at, a), input(at, b), x, NULL, &report));
    CHECK(!report.fell_back);
    check_solution(at.dtype, a, b, fetch(x));
}

TEST(lu_solves_or_names_the_zero_pivot) {
    use_five_threads();
    const ketla_solve_options unguarded = {sizeof unguarded, .allow_nearly_singular = 1};
    for (setting at = {0}; each_type(&at);) {
        check_lu(at, sample_gaussian(at.dtype, 33, 33), 3000);
        for (int i = 0; i < COUNT_OF(orders); i++) {
            host_matrix a = sample_gaussian(at.dtype, orders[i], orders[i]);
            check_lu(at, a, 1 + 40 * i);
            host_set_block(a, 0, 100, host_zeros(a.rows, 1));
            CHECK_ERROR(ketla_solve(suite_context(), input(at, a),
                                    input(at, host_constant(a.rows, 1, 1)), output(at, a.rows, 1),
                                    &unguarded, NULL),
                        KETLA_ERROR_SINGULAR, "pivot 100 ");
        }
    }
}

TEST(qr_is_right_in_every_shape_and_rank) {
    use_five_threads();
    static const shape shapes[] = {{129, 129}, {160, 96}, {97, 170}, {3000, 20}};
    for (setting at = {0}; each_type(&at);) {
        request how = {.algorithm = KETLA_ALGORITHM_VENDOR, .direct = true};
        for (int i = 0; i < COUNT_OF(shapes); i++) {
            checked_qr(at, sample_gaussian(at.dtype, shapes[i].rows, shapes[i].cols), how);
        }
        checked_qr(at, host_constant(140, 100, 1), how);
        how.full = true;
        checked_qr(at, sample_gaussian(at.dtype, 150, 65), how);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cholesky_factors_or_names_the_first_bad_minor),
        cmocka_unit_test(lu_solves_or_names_the_zero_pivot),
        cmocka_unit_test(qr_is_right_in_every_shape_and_rank)};
    return RUN_SUITE(argc, argv, tests);
}

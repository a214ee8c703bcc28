/* Copies, fills and element-wise arithmetic. */
#include "tests/dense/checked.h"

static const shape small_shapes[] = {{0, 3}, {3, 0}, {1, 1}, {1, 9}, {9, 1}, {37, 34}};
static const shape large_shapes[] = {{300000, 2}, {2, 300000}, {530, 301}};

/* Runs the check on small shapes in every setting, and on large ones in a few. */
static void check_everywhere(void (*check)(setting at, shape size)) {
    for (setting at = {0}; each_setting(&at);) {
        for (int i = 0; i < COUNT_OF(small_shapes); i++) {
            begin_case("%dx%d", (int)small_shapes[i].rows, (int)small_shapes[i].cols);
            check(at, small_shapes[i]);
            end_case();
        }
    }
    for (int i = 0; i < 2 * COUNT_OF(large_shapes); i++) {
        setting at = plain_setting(KETLA_F32 + i % 4);
        at.layout = i % 2 ? ADJOINT : COLUMN_MAJOR;
        shape size = large_shapes[i / 2];
        begin_case("%s, %s, %dx%d", ketla_dtype_name(at.dtype), i % 2 ? "adjoint" : "column-major",
                   (int)size.rows, (int)size.cols);
        check(at, size);
        end_case();
    }
}

static double complex scalar_for(setting at, double re, double im) {
    return complex_of(re, ketla_dtype_is_complex(at.dtype) ? im : 0);
}

static void check_copy(setting at, shape size) {
    host_matrix a = sample_gaussian(at.dtype, size.rows, size.cols);
    const ketla_matrix *source = input(at, a);
    at.layout = size.rows % 2 ? at.layout : ROW_MAJOR;
    const ketla_matrix *target = output(at, size.rows, size.cols);
    REQUIRE_OK(ketla_copy(suite_context(), source, target));
    check_close("the copy", fetch(target), a, 0);
}

TEST(a_copy_is_exact) {
    check_everywhere(check_copy);
}

TEST(a_copy_converts_between_any_types_layouts_and_spaces) {
    for (setting from = {0}; each_setting(&from);) {
        host_matrix a = sample_gaussian(from.dtype, 6, 5);
        const ketla_matrix *source = input(from, a);
        for (int i = 0; i < LAYOUT_COUNT; i++) {
            setting to = {.dtype = KETLA_F32 + (i + (int)from.layout) % 4,
                          .layout = (operand_layout)i,
                          .space = (i + from.step) % 3 == 0 ? KETLA_HOST : suite_space()};
            begin_case("to %s in layout %d and space %d", ketla_dtype_name(to.dtype), i, to.space);
            const ketla_matrix *target = output(to, 6, 5);
            ketla_status status = ketla_copy(suite_context(), source, target);
            if (ketla_dtype_is_complex(from.dtype) && !ketla_dtype_is_complex(to.dtype)) {
                CHECK_ERROR(status, KETLA_ERROR_ARGUMENT, "complex");
            } else {
                REQUIRE_OK(status);
                check_close("the copy", fetch(target), host_rounded(a, to.dtype), 0);
            }
            end_case();
        }
    }
}

TEST(a_copy_passes_nan_inf_and_subnormal_parts_through) {
    for (setting at = {0}; each_setting(&at);) {
        double complex entries[] = {NAN, complex_of(INFINITY, 1), complex_of(2, -INFINITY),
                                    tiny_scale(at.dtype) / 1024};
        host_matrix a = host_rounded(host_from_rows(2, 2, entries), at.dtype);
        const ketla_matrix *target = output(at, 2, 2);
        REQUIRE_OK(ketla_copy(suite_context(), input(at, a), target));
        CHECK(host_equal(fetch(target), a));
    }
}

static void check_fill(setting at, shape size) {
    const ketla_matrix *a = output(at, size.rows, size.cols);
    double complex value = scalar_for(at, 1.5, -2);
    ketla_matrix diagonal = ketla_diagonal(*a);
    REQUIRE_OK(ketla_fill(suite_context(), scalar_of(value), a));
    REQUIRE_OK(ketla_fill(suite_context(), ketla_real(7), &diagonal));
    host_matrix expected = host_constant(size.rows, size.cols, value);
    for (int64_t i = 0; i < smaller(size.rows, size.cols); i++) {
        AT(expected, i, i) = 7;
    }
    check_close("a", fetch(a), expected, 0);
}

TEST(fill_sets_every_entry_of_a_view) {
    check_everywhere(check_fill);
}

static host_matrix random_matrix(setting at, ketla_distribution distribution, uint64_t seed,
                                 shape size) {
    const ketla_matrix *a = output(at, size.rows, size.cols);
    REQUIRE_OK(ketla_random(suite_context(), distribution, seed, a));
    return fetch(a);
}

static void check_random(setting at, shape size) {
    ketla_distribution distribution = size.cols % 2 ? KETLA_RANDOM_NORMAL : KETLA_RANDOM_UNIFORM;
    host_matrix here = random_matrix(at, distribution, 11, size);
    use_context("cpu", NULL);
    setting on_host = {.dtype = at.dtype, .space = KETLA_HOST};
    host_matrix larger_one =
        random_matrix(on_host, distribution, 11, (shape){size.rows + 1, size.cols + 1});
    check_close("a", here, host_block(larger_one, 0, 0, size.rows, size.cols),
                distribution == KETLA_RANDOM_NORMAL ? 30 * epsilon_of(at.dtype) : 0);
}

TEST(random_entries_depend_on_neither_layout_nor_extents_nor_backend) {
    check_everywhere(check_random);
}

TEST(random_entries_have_the_stated_moments_and_follow_the_seed) {
    const shape size = {200, 150};
    const double count = 200 * 150;
    const double tolerance = 5 / sqrt(count); /* five standard errors of a mean */
    for (setting at = {0}; each_type(&at);) {
        for (int distribution = KETLA_RANDOM_NORMAL; distribution <= KETLA_RANDOM_UNIFORM;
             distribution++) {
            bool uniform = distribution == KETLA_RANDOM_UNIFORM;
            bool has_imaginary = ketla_dtype_is_complex(at.dtype);
            host_matrix a = random_matrix(at, distribution, 1, size);
            host_matrix b = random_matrix(at, distribution, UINT64_C(1) << 40U | 1U, size);
            double complex mean = 0;
            double complex between_seeds = 0;
            double complex between_columns = 0;
            double between_parts = 0;
            double largest = 0;
            for (int64_t i = 0; i < size.rows * size.cols; i++) {
                double complex entry = a.data[i];
                mean += entry / count;
                between_seeds += entry * conj(b.data[i]) / count;
                between_columns += i < size.rows ? 0 : entry * conj(a.data[i - size.rows]) / count;
                between_parts += creal(entry) * cimag(entry) / count;
                largest = fmax(largest, fmax(fabs(creal(entry)), fabs(cimag(entry))));
            }
            double variance = uniform ? (1 + has_imaginary) / 3.0 : 1;
            CHECK_BOUND("the mean", cabs(mean), tolerance);
            CHECK_BOUND("the error of the variance",
                        fabs(pow(host_norm_frobenius(a), 2) / count / variance - 1), 2 * tolerance);
            CHECK_BOUND("the correlation of seeds", cabs(between_seeds), tolerance);
            CHECK_BOUND("the correlation of columns", cabs(between_columns), tolerance);
            CHECK_BOUND("the correlation of parts", fabs(between_parts), tolerance);
            CHECK(uniform ? largest > 0.99 && largest < 1 : largest > 2.5);
        }
    }
}

static void check_axpby(setting at, shape size) {
    host_matrix x = sample_gaussian(at.dtype, size.rows, size.cols);
    host_matrix y = sample_gaussian(at.dtype, size.rows, size.cols);
    double complex alpha = scalar_for(at, 0.75, 0.5);
    double complex beta = scalar_for(at, -0.5, 0.25);
    const ketla_matrix *source = input(at, x);
    const ketla_matrix *target = input_output(at, y);
    REQUIRE_OK(ketla_axpby(suite_context(), scalar_of(alpha), source, scalar_of(beta), target));
    check_close("y", fetch(target), host_sum(alpha, x, beta, y), 30 * epsilon_of(at.dtype));
}

TEST(axpby_combines_two_matrices) {
    check_everywhere(check_axpby);
}

TEST(axpby_skips_an_operand_whose_factor_is_zero_and_works_in_place) {
    ketla_scalar zero = ketla_real(0);
    ketla_scalar two = ketla_real(2);
    for (setting at = {0}; each_setting(&at);) {
        host_matrix x = sample_gaussian(at.dtype, 5, 4);
        const ketla_matrix *unreadable = input(at, host_constant(5, 4, NAN));
        const ketla_matrix *y = output(at, 5, 4);
        REQUIRE_OK(ketla_axpby(suite_context(), zero, unreadable, zero, y));
        check_close("0", fetch(y), host_zeros(5, 4), 0);
        y = output(at, 5, 4);
        REQUIRE_OK(ketla_axpby(suite_context(), two, input(at, x), zero, y));
        REQUIRE_OK(ketla_axpby(suite_context(), zero, unreadable, two, y));
        REQUIRE_OK(ketla_axpby(suite_context(), two, y, two, y));
        check_close("16 x", fetch(y), host_scaled(16, x), 0);
    }
}

static void check_scale_diagonal(setting at, shape size) {
    /* Each side in turn is real, and the right one lies as a row. */
    setting left_at = size.rows % 2 ? with_real_type(at) : at;
    setting right_at = size.rows % 2 ? at : with_real_type(at);
    host_matrix left = sample_gaussian(left_at.dtype, size.rows, 1);
    host_matrix right = sample_gaussian(right_at.dtype, 1, size.cols);
    host_matrix a = sample_gaussian(at.dtype, size.rows, size.cols);
    const ketla_matrix *rows = input(left_at, left);
    const ketla_matrix *columns = input(right_at, right);
    const ketla_matrix *target = input_output(at, a);
    if (size.cols % 2) {
        REQUIRE_OK(ketla_scale_diagonal(suite_context(), rows, columns, target));
    } else {
        REQUIRE_OK(ketla_scale_diagonal(suite_context(), rows, NULL, target));
        REQUIRE_OK(ketla_scale_diagonal(suite_context(), NULL, columns, target));
        REQUIRE_OK(ketla_scale_diagonal(suite_context(), NULL, NULL, target));
    }
    host_matrix expected = host_scaled_columns(host_scaled_rows(left, a), right);
    check_close("a", fetch(target), expected, 30 * epsilon_of(at.dtype) * host_norm_max(expected));
}

TEST(scale_diagonal_scales_rows_and_columns) {
    check_everywhere(check_scale_diagonal);
}

static void check_dot(setting at, shape size) {
    host_matrix x = sample_gaussian(at.dtype, size.rows, size.cols);
    host_matrix y = sample_gaussian(at.dtype, size.rows, size.cols);
    ketla_scalar dot = ketla_complex(NAN, NAN);
    const ketla_matrix *left = input(at, x);
    REQUIRE_OK(ketla_dot(suite_context(), left, input(at, y), &dot));
    long double complex expected = 0;
    for (int64_t i = 0; i < size.rows * size.cols; i++) {
        expected += conj(x.data[i]) * y.data[i];
    }
    CHECK_BOUND("the error", cabs(complex_of(dot.re, dot.im) - (double complex)expected),
                30 * epsilon_of(KETLA_F64) * host_norm_frobenius(x) * host_norm_frobenius(y));
}

TEST(dot_conjugates_its_first_operand_and_accumulates_in_double) {
    check_everywhere(check_dot);
}

static void check_norms_of(setting at, host_matrix a) {
    a = host_rounded(a, at.dtype);
    const ketla_matrix *source = input(at, a);
    const double expected[] = {[KETLA_NORM_FROBENIUS] = host_norm_frobenius(a),
                               [KETLA_NORM_ONE] = host_norm_one(a),
                               [KETLA_NORM_INF] = host_norm_one(host_adjoint(a)),
                               [KETLA_NORM_MAX] = host_norm_max(a)};
    for (int kind = 0; kind < COUNT_OF(expected); kind++) {
        if (kind != KETLA_NORM_TWO) {
            double norm = NAN;
            REQUIRE_OK(ketla_norm(suite_context(), kind, source, &norm));
            double bound = value_bound(at.dtype, larger(a.rows, a.cols)) * expected[kind];
            CHECK_THAT(fabs(norm - expected[kind]) <= bound,
                       "norm %d is %.17g, not %.17g within %.3g", kind, norm, expected[kind],
                       bound);
        }
    }
}

static void check_norms(setting at, shape size) {
    host_matrix a = sample_gaussian(at.dtype, size.rows, size.cols);
    if (size.rows * size.cols > 0) {
        AT(a, size.rows - 1, size.cols - 1) = -9;
    }
    check_norms_of(at, a);
}

TEST(norms_match_their_definitions) {
    check_everywhere(check_norms);
}

TEST(norms_neither_overflow_nor_underflow) {
    for (setting at = {0}; each_type(&at);) {
        const double scales[] = {0, 1, huge_scale(at.dtype), tiny_scale(at.dtype) / 4};
        for (int i = 0; i < COUNT_OF(scales); i++) {
            begin_case("scale %g", scales[i]);
            host_matrix a = host_scaled(scales[i], sample_gaussian(at.dtype, 9, 14));
            check_norms_of(at, a);
            double norm = NAN;
            REQUIRE_OK(ketla_norm(suite_context(), KETLA_NORM_TWO, input(at, a), &norm));
            double expected = host_norm_max(host_singular_values(a));
            CHECK_BOUND("the 2-norm's error", fabs(norm - expected),
                        value_bound(at.dtype, 14) * expected);
            end_case();
        }
    }
    check_norms_of(plain_setting(KETLA_C64), host_constant(30, 30, complex_of(3e38, -3e38)));
}

TEST(norms_pass_nan_and_inf_through) {
    const ketla_norm_kind kinds[] = {KETLA_NORM_FROBENIUS, KETLA_NORM_ONE, KETLA_NORM_INF,
                                     KETLA_NORM_MAX};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 2 * COUNT_OF(kinds); i++) {
            host_matrix a = sample_gaussian(at.dtype, 70, 40);
            AT(a, 9 * i, 5 * i) = i % 2 ? NAN : -INFINITY;
            double norm = 0;
            REQUIRE_OK(ketla_norm(suite_context(), kinds[i / 2], input(at, a), &norm));
            CHECK_THAT(i % 2 ? isnan(norm) : norm == INFINITY, "norm %d is %g", kinds[i / 2], norm);
        }
    }
}

TEST(bad_scalars_and_kinds_are_refused_by_name) {
    setting at = plain_setting(KETLA_F64);
    ketla_context *context = suite_context();
    const ketla_matrix *x = input(at, host_identity(2));
    const ketla_matrix *y = input(at, host_identity(2));
    ketla_scalar one = ketla_real(1);
    ketla_scalar unit = ketla_complex(0, 1);
    double norm = 0;
    CHECK_ERROR(ketla_fill(context, unit, y), KETLA_ERROR_ARGUMENT, "value has an imaginary");
    CHECK_ERROR(ketla_axpby(context, unit, x, one, y), KETLA_ERROR_ARGUMENT, "alpha has an");
    CHECK_ERROR(ketla_axpby(context, one, x, unit, y), KETLA_ERROR_ARGUMENT, "beta has an");
    CHECK_ERROR(ketla_gemm(context, unit, x, x, one, y), KETLA_ERROR_ARGUMENT, "alpha has an");
    CHECK_ERROR(ketla_gemm(context, one, x, x, unit, y), KETLA_ERROR_ARGUMENT, "beta has an");
    CHECK_ERROR(ketla_random(context, 2, 0, y), KETLA_ERROR_ARGUMENT, "distribution");
    CHECK_ERROR(ketla_norm(context, 5, x, &norm), KETLA_ERROR_ARGUMENT, "kind");
    CHECK_ERROR(ketla_norm(context, 0, x, NULL), KETLA_ERROR_ARGUMENT, "result is null");
    CHECK_ERROR(ketla_dot(context, x, y, NULL), KETLA_ERROR_ARGUMENT, "result is null");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_is_exact),
        cmocka_unit_test(a_copy_converts_between_any_types_layouts_and_spaces),
        cmocka_unit_test(a_copy_passes_nan_inf_and_subnormal_parts_through),
        cmocka_unit_test(fill_sets_every_entry_of_a_view),
        cmocka_unit_test(random_entries_depend_on_neither_layout_nor_extents_nor_backend),
        cmocka_unit_test(random_entries_have_the_stated_moments_and_follow_the_seed),
        cmocka_unit_test(axpby_combines_two_matrices),
        cmocka_unit_test(axpby_skips_an_operand_whose_factor_is_zero_and_works_in_place),
        cmocka_unit_test(scale_diagonal_scales_rows_and_columns),
        cmocka_unit_test(dot_conjugates_its_first_operand_and_accumulates_in_double),
        cmocka_unit_test(norms_match_their_definitions),
        cmocka_unit_test(norms_neither_overflow_nor_underflow),
        cmocka_unit_test(norms_pass_nan_and_inf_through),
        cmocka_unit_test(bad_scalars_and_kinds_are_refused_by_name),
    };
    return RUN_SUITE(argc, argv, tests);
}

/* The matrix product, and inputs whose strides are zero. */
#include "tests/dense/calls.h"
#include "tests/dense/checked.h"

/* The layout of b and of c, as steps from that of a. */
typedef struct layout_steps {
    int b, c;
} layout_steps;

static setting shifted(setting at, int steps) {
    at.layout = (operand_layout)(((int)at.layout + steps) % LAYOUT_COUNT);
    return at;
}

static void check_gemm(setting at, shape size, int64_t inner, layout_steps steps, double scale) {
    begin_case("%dx%dx%d, layouts of b and c %d and %d further", (int)size.rows, (int)inner,
               (int)size.cols, steps.b, steps.c);
    bool has_imaginary = ketla_dtype_is_complex(at.dtype);
    ketla_scalar alpha = ketla_complex(0.75, has_imaginary ? -0.5 : 0);
    ketla_scalar beta = ketla_complex(0.5, has_imaginary ? 0.25 : 0);
    host_matrix a = host_scaled(scale, sample_gaussian(at.dtype, size.rows, inner));
    host_matrix b = host_scaled(1 / scale, sample_gaussian(at.dtype, inner, size.cols));
    host_matrix c = sample_gaussian(at.dtype, size.rows, size.cols);
    const ketla_matrix *left = input(at, a);
    const ketla_matrix *right = input(shifted(at, steps.b), b);
    const ketla_matrix *updated = input_output(shifted(at, steps.c), c);
    const ketla_matrix *fresh = output(shifted(at, steps.c), size.rows, size.cols);
    REQUIRE_OK(ketla_gemm(suite_context(), alpha, left, right, beta, updated));
    REQUIRE_OK(ketla_gemm(suite_context(), ketla_real(1), left, right, ketla_real(0), fresh));

    host_matrix product = host_product(a, b);
    double bound = residual_bound(at.dtype, inner) * host_norm_max(a) * host_norm_max(b);
    check_close("a b", fetch(fresh), product, bound);
    check_close("alpha a b + beta c", fetch(updated),
                host_sum(complex_of(alpha.re, alpha.im), product, complex_of(beta.re, beta.im), c),
                bound + residual_bound(at.dtype, 1) * host_norm_max(c));
    end_case();
}

TEST(every_combination_of_layouts_multiplies) {
    for (setting at = {0}; each_setting(&at);) {
        bool exhaustive = !at.mixed && at.space == suite_space() && at.dtype == KETLA_C64;
        for (int i = 0; i < (exhaustive ? LAYOUT_COUNT * LAYOUT_COUNT : 3); i++) {
            layout_steps steps = {i % LAYOUT_COUNT, (i + i / LAYOUT_COUNT) % LAYOUT_COUNT};
            check_gemm(at, (shape){5, 3}, 4, steps, 1);
        }
    }
}

TEST(vectors_and_empty_operands_multiply) {
    for (setting at = {0}; each_setting(&at);) {
        layout_steps steps = {at.step % LAYOUT_COUNT, at.step % 7};
        check_gemm(at, (shape){1, 1}, 6, steps, 1);
        check_gemm(at, (shape){6, 1}, 4, steps, 1);
        check_gemm(at, (shape){1, 6}, 4, steps, 1);
        check_gemm(at, (shape){4, 6}, 1, steps, 1);
        check_gemm(at, (shape){4, 6}, 0, steps, 1);
        check_gemm(at, (shape){0, 6}, 3, steps, 1);
    }
}

TEST(large_thin_and_badly_scaled_operands_multiply) {
    for (setting at = {0}; each_type(&at);) {
        layout_steps steps = {ADJOINT, at.step % 2};
        check_gemm(at, (shape){310, 301}, 130, steps, 1);
        check_gemm(at, (shape){70000, 2}, 2, steps, 1);
        check_gemm(at, (shape){2, 2}, 70000, steps, 1);
        check_gemm(at, (shape){9, 8}, 7, steps, sqrt(huge_scale(at.dtype)));
    }
}

/* The CPU's own kernels have tiles of up to 48 by 8, and transpose four terms at once. */
TEST(products_of_every_remainder_of_a_tile_multiply) {
    for (setting at = {0}; each_type(&at);) {
        for (int64_t rows = 1; rows <= 112 && !ketla_dtype_is_complex(at.dtype); rows++) {
            for (int form = 0; form < 4; form++) {
                setting of_a = at;
                of_a.layout = form % 2 == 0 ? COLUMN_MAJOR : ROW_MAJOR;
                int back = LAYOUT_COUNT + COLUMN_MAJOR - (int)of_a.layout;
                check_gemm(of_a, (shape){rows, 1 + rows % (form < 2 ? 3 : 17)}, 1 + rows % 11,
                           (layout_steps){back, back}, 1);
            }
        }
    }
}

TEST(columns_a_power_of_two_apart_multiply) {
    for (setting at = {0}; each_type(&at);) {
        check_gemm(at, (shape){256, 65}, 61, (layout_steps){0, 0}, 1);
    }
}

TEST(both_factors_may_be_views_of_one_matrix) {
    for (setting at = {0}; each_setting(&at);) {
        host_matrix a = sample_gaussian(at.dtype, 8, 5);
        const ketla_matrix *source = input(at, a);
        ketla_matrix adjoint = ketla_adjoint(*source);
        const ketla_matrix *gram = output(at, 5, 5);
        REQUIRE_OK(
            ketla_gemm(suite_context(), ketla_real(1), &adjoint, source, ketla_real(0), gram));
        check_close("ah a", fetch(gram), host_product(host_adjoint(a), a),
                    residual_bound(at.dtype, 8) * pow(host_norm_max(a), 2));
    }
}

static void check_zero_stride(const call *original, setting at, int index, bool along_rows) {
    ketla_matrix broadcast = *original->operands[index];
    *(along_rows ? &broadcast.row_stride : &broadcast.col_stride) = 0;
    host_matrix values = fetch(original->operands[index]);
    for (int64_t i = 0; i < values.rows * values.cols; i++) {
        values.data[i] =
            along_rows ? AT(values, 0, i / values.rows) : AT(values, i % values.rows, 0);
    }
    call viewed = repeat_of(original, at);
    call spelled_out = repeat_of(original, at);
    viewed.operands[index] = &broadcast;
    spelled_out.operands[index] = input(at, values);
    REQUIRE_OK(run_call(&viewed));
    REQUIRE_OK(run_call(&spelled_out));
    /* A factorisation works on a copy, so even its null vectors come out the same. */
    check_same_results(&viewed, &spelled_out, residual_bound(at.dtype, CALL_ROWS));
}

TEST(an_input_with_a_zero_stride_equals_its_repeated_entries) {
    for (setting at = {0}; each_type(&at);) {
        at.space = at.step % 3 == 0 ? KETLA_HOST : at.space;
        for (call c = {0}; each_call(&c, at, 0.1);) {
            for (int i = 0; i < c.operand_count; i++) {
                if (c.of->parameters[i].role == GENERAL_INPUT) {
                    check_zero_stride(&c, at, i, (at.step + i) % 2 == 0);
                }
            }
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_combination_of_layouts_multiplies),
        cmocka_unit_test(vectors_and_empty_operands_multiply),
        cmocka_unit_test(large_thin_and_badly_scaled_operands_multiply),
        cmocka_unit_test(products_of_every_remainder_of_a_tile_multiply),
        cmocka_unit_test(columns_a_power_of_two_apart_multiply),
        cmocka_unit_test(both_factors_may_be_views_of_one_matrix),
        cmocka_unit_test(an_input_with_a_zero_stride_equals_its_repeated_entries),
    };
    return RUN_SUITE(argc, argv, tests);
}

/* Sums of very many equal terms in single precision. One after another, three million terms of 0.1
 * add up to 3% too much. $KETLA_TEST_TERMS sets their number. */
#include <stdlib.h>

#include "tests/support/support.h"

static const double bound = 1e-4;

static int64_t term_count(void) {
    const char *text = getenv("KETLA_TEST_TERMS");
    return text != NULL ? (int64_t)strtod(text, NULL) : 3000000;
}

static double complex term_of(ketla_dtype dtype) {
    return (double)0.1F * (ketla_dtype_is_complex(dtype) ? complex_of(1, -2) : 1);
}

static bool each_single_type(setting *at) {
    int step = at->step;
    if (step > 0) {
        end_case();
    }
    if (step < 2) {
        *at = plain_setting(step == 0 ? KETLA_F32 : KETLA_C64);
        at->step = step + 1;
        begin_case("%s", ketla_dtype_name(at->dtype));
    }
    return step < 2;
}

static void free_matrix(void *a) {
    CHECK_EQUAL(ketla_matrix_free(suite_shared_context(), a), KETLA_OK);
}

/* Returns a column-major matrix in the backend's memory, which lasts until the case ends. */
static ketla_matrix constant(ketla_dtype dtype, int64_t rows, int64_t cols, double complex value) {
    ketla_matrix *a = case_allocate(1, sizeof *a);
    REQUIRE_OK(ketla_matrix_alloc(suite_context(), dtype, rows, cols, a));
    at_end_of_case(free_matrix, a);
    REQUIRE_OK(ketla_fill(suite_context(), scalar_of(value), a));
    return ketla_block(*a, 0, 0, rows, cols);
}

static double largest_error(ketla_matrix sums, double complex expected) {
    host_matrix values = host_zeros(sums.rows, sums.cols);
    ketla_matrix target = ketla_col_major(KETLA_C128, values.data, sums.rows, sums.cols);
    REQUIRE_OK(ketla_context_wait(suite_context()));
    REQUIRE_OK(ketla_copy(suite_shared_context(), &sums, &target));
    host_matrix errors = host_difference(values, host_constant(sums.rows, sums.cols, expected));
    return host_norm_max(errors) / cabs(expected);
}

static void check_sums(const char *what, ketla_matrix sums, double complex expected) {
    CHECK_BOUND(what, largest_error(sums, expected), bound);
}

static void check_product(ketla_dtype dtype, int64_t rows, int64_t cols, int64_t inner) {
    for (int form = 0; form < 4; form++) {
        begin_case("%d x %d x %d, form %d", (int)rows, (int)inner, (int)cols, form);
        double complex term = term_of(dtype);
        ketla_matrix a = form % 2 == 0 ? constant(dtype, rows, inner, term)
                                       : ketla_adjoint(constant(dtype, inner, rows, conj(term)));
        ketla_matrix b = form / 2 == 0 ? constant(dtype, inner, cols, 1)
                                       : ketla_transpose(constant(dtype, cols, inner, 1));
        ketla_matrix c = constant(dtype, rows, cols, (double)inner);
        REQUIRE_OK(ketla_gemm(suite_context(), ketla_real(2), &a, &b, ketla_real(0.125), &c));
        check_sums("the product", c, (double)inner * (2 * term + 0.125));
        end_case();
    }
}

TEST(products_with_a_long_inner_length_are_accurate) {
    for (setting at = {0}; each_single_type(&at);) {
        check_product(at.dtype, 1, 1, term_count());
        check_product(at.dtype, 5, 1, term_count() / 5);
        check_product(at.dtype, 2, 3, term_count() / 3);
        check_product(at.dtype, 4, 4, 50000);
        check_product(at.dtype, 70, 1, 16000);
    }
}

/* Each term is below half of the last digit of c, and is lost if the BLAS adds it there alone. */
TEST(terms_are_summed_before_they_reach_a_large_output) {
    enum { INNER = 1024 };
    if (!suite_backend_is("cpu")) {
        skip_because("this is about the CPU's BLAS");
    }
    static const int64_t sides[] = {1, 2, 7, 16, 33, 70, 150};
    for (setting at = {0}; each_single_type(&at);) {
        for (int i = 0; i < 4 * COUNT_OF(sides) * COUNT_OF(sides); i++) {
            int64_t rows = sides[i / 4 % COUNT_OF(sides)], cols = sides[i / 4 / COUNT_OF(sides)];
            begin_case("%d x %d, form %d", (int)rows, (int)cols, i % 4);
            ketla_matrix a = i % 2 == 0 ? constant(at.dtype, rows, INNER, 0x1p-5)
                                        : ketla_transpose(constant(at.dtype, INNER, rows, 0x1p-5));
            ketla_matrix b = i % 4 < 2 ? constant(at.dtype, INNER, cols, 1)
                                       : ketla_transpose(constant(at.dtype, cols, INNER, 1));
            ketla_matrix c = constant(at.dtype, rows, cols, 0x1p23);
            ketla_matrix start = constant(at.dtype, rows, cols, 0x1p23);
            REQUIRE_OK(ketla_gemm(suite_context(), ketla_real(1), &a, &b, ketla_real(1), &c));
            REQUIRE_OK(ketla_axpby(suite_context(), ketla_real(-1), &start, ketla_real(1), &c));
            CHECK_BOUND("the lost part", largest_error(c, INNER * 0x1p-5), 0.5);
            end_case();
        }
    }
}

/* Unequal terms show that each run is taken once, and from the right place. */
TEST(long_products_of_unequal_terms_match_the_reference) {
    static const int64_t shapes[][3] = {{2, 4097, 3}, {1, 5000, 1}, {2, 7 * 4096 + 5, 3}};
    for (setting at = {0}; each_setting(&at);) {
        for (int i = 0; i < COUNT_OF(shapes) && ketla_dtype_real(at.dtype) == KETLA_F32; i++) {
            host_matrix a = sample_gaussian(at.dtype, shapes[i][0], shapes[i][1]);
            host_matrix b = sample_gaussian(at.dtype, shapes[i][1], shapes[i][2]);
            const ketla_matrix *c = output(at, a.rows, b.cols);
            REQUIRE_OK(ketla_gemm(suite_context(), ketla_real(1), input(at, a), input(at, b),
                                  ketla_real(0), c));
            check_close("the product", fetch(c), host_product(a, b), 1e-6 * (double)a.cols);
        }
    }
}

TEST(a_long_product_of_ordinary_length_needs_no_scratch) {
    ketla_context_options options = KETLA_CONTEXT_OPTIONS_INIT;
    options.scratch_limit = 1;
    use_context(NULL, &options);
    check_product(KETLA_F32, 3, 1, 200000);
}

TEST(dot_products_and_norms_are_accurate) {
    for (setting at = {0}; each_single_type(&at);) {
        double n = (double)term_count(), size = cabs(term_of(at.dtype)), norm = 0;
        ketla_matrix x = constant(at.dtype, term_count(), 1, term_of(at.dtype));
        ketla_scalar dot;
        REQUIRE_OK(ketla_dot(suite_context(), &x, &x, &dot));
        CHECK_BOUND("the dot product", fabs(dot.re / (n * size * size) - 1), bound);
        REQUIRE_OK(ketla_norm(suite_context(), KETLA_NORM_ONE, &x, &norm));
        CHECK_BOUND("the 1-norm", fabs(norm / (n * size) - 1), bound);
        REQUIRE_OK(ketla_norm(suite_context(), KETLA_NORM_FROBENIUS, &x, &norm));
        CHECK_BOUND("the Frobenius norm", fabs(norm / (sqrt(n) * size) - 1), bound);
    }
}

/* The operands have the same shape and strides, and the output has one mode or none. */
typedef struct contraction {
    const char *equation;
    int count, modes;
    int64_t shape[3], strides[3];
    int64_t outputs, terms;
} contraction;

static void check_contraction(ketla_dtype dtype, const contraction *sum) {
    begin_case("%s, from %d x %d", sum->equation, (int)sum->shape[0], (int)sum->shape[1]);
    int64_t span = 1;
    for (int i = 0; i < sum->modes; i++) {
        span += (sum->shape[i] - 1) * sum->strides[i];
    }
    ketla_tensor operands[2];
    for (int t = 0; t < sum->count; t++) {
        operands[t] =
            ketla_tensor_over(constant(dtype, span, 1, t == 0 ? term_of(dtype) : 1), 1, &span);
        operands[t].modes = sum->modes;
        operands[t].shape = sum->shape;
        operands[t].strides = sum->strides;
    }
    ketla_matrix sums = constant(dtype, sum->outputs, 1, NAN);
    ketla_tensor c = ketla_tensor_over(sums, sum->outputs > 1, &sum->outputs);
    REQUIRE_OK(ketla_einsum(suite_context(), sum->equation, sum->count, operands, &c, NULL, NULL));
    check_sums("the sums", sums, (double)sum->terms * term_of(dtype));
    end_case();
}

TEST(contractions_are_accurate) {
    int64_t n = term_count(), third = n / 3, few = n / 30000, many = n / 300;
    int64_t order = smaller(n, 100000000); /* whose square must not overflow */
    const contraction sums[] = {{"i->", 1, 1, {n}, {1}, 1, n},
                                {"i,i->", 2, 1, {n}, {1}, 1, n},
                                {"ii->", 1, 2, {order, order}, {1, 0}, 1, order},
                                {"ij->i", 1, 2, {3, third}, {third, 1}, 3, third},
                                {"ij->j", 1, 2, {third, 3}, {3, 1}, 3, third},
                                {"bi,bi->b", 2, 2, {3, third}, {third, 1}, 3, third},
                                {"bi,bi->b", 2, 2, {few, 30000}, {30000, 1}, few, 30000},
                                {"ib,ib->b", 2, 2, {third, 3}, {3, 1}, 3, third},
                                /* Gaps between the rows leave a loop of many short products. */
                                {"ij,ij->", 2, 2, {many, 300}, {301, 1}, 1, many * 300},
                                {"ijk->j", 1, 3, {many, 3, 100}, {300, 100, 1}, 3, many * 100},
                                {"ibj,ibj->b", 2, 3, {many, 3, 100}, {300, 100, 1}, 3, many * 100},
                                {"ijk->k", 1, 3, {many, 100, 3}, {303, 3, 1}, 3, many * 100}};
    for (setting at = {0}; each_single_type(&at);) {
        for (int i = 0; i < COUNT_OF(sums); i++) {
            check_contraction(at.dtype, &sums[i]);
        }
    }
}

/* The first product has an inner length of its own. */
static void check_ragged_sum(ketla_dtype dtype, int64_t count, int64_t first, int64_t inner) {
    begin_case("%d products of lengths %d and %d", (int)count, (int)first, (int)inner);
    ketla_matrix a = constant(dtype, 2, larger(first, inner), term_of(dtype));
    ketla_matrix b = constant(dtype, a.cols, 1, 1), c = constant(dtype, 2, 1, NAN);
    ketla_ragged_product *products = case_allocate(count, sizeof *products);
    for (int64_t i = 0; i < count; i++) {
        int64_t length = i == 0 ? first : inner;
        products[i] = (ketla_ragged_product){ketla_block(a, 0, 0, 2, length),
                                             ketla_block(b, 0, 0, length, 1), ketla_real(1), 0, 0};
    }
    REQUIRE_OK(ketla_ragged_gemm(suite_context(), count, products, ketla_real(0), 1, &c));
    check_sums("the sums", c, (double)(first + (count - 1) * inner) * term_of(dtype));
    end_case();
}

TEST(ragged_products_are_accurate) {
    for (setting at = {0}; each_single_type(&at);) {
        check_ragged_sum(at.dtype, 1, term_count() / 2, 1);
        check_ragged_sum(at.dtype, 50000, 1, 1);
        check_ragged_sum(at.dtype, 500, 200000, 1);
        check_ragged_sum(at.dtype, 500, 3000, 3000);
    }
}

/* The second column is the first, negated in its last quarter, so their angle is 60 degrees. */
static void check_tall_factors(ketla_dtype dtype, int64_t quarter) {
    int64_t n = 4 * quarter, limit = 0;
    begin_case("%d rows", (int)n);
    double length = sqrt((double)n) * cabs(term_of(dtype));
    ketla_matrix a = constant(dtype, n, 2, term_of(dtype));
    ketla_matrix q = constant(dtype, n, 2, NAN), r = constant(dtype, 2, 2, NAN);
    ketla_matrix s = constant(KETLA_F32, 2, 1, NAN);
    ketla_matrix negated = ketla_block(a, 3 * quarter, 1, quarter, 1);
    REQUIRE_OK(ketla_fill(suite_context(), scalar_of(-term_of(dtype)), &negated));

    REQUIRE_OK(ketla_qr(suite_context(), &a, &q, &r, NULL, NULL));
    check_sums("R's corner", ketla_block(r, 0, 1, 1, 1), length / 2);
    check_sums("R's last entry", ketla_block(r, 1, 1, 1, 1), length * sqrt(0.75));
    check_sums("Q's last entry", ketla_block(q, n - 1, 1, 1, 1),
               -sqrt(3) * term_of(dtype) / length);

    REQUIRE_OK(ketla_svd_scratch(suite_context(), dtype, n, 2, 0, &limit));
    use_context(NULL,
                &(ketla_context_options){sizeof(ketla_context_options), .scratch_limit = limit});
    REQUIRE_OK(ketla_svd(suite_context(), &a, &q, &s, &r, NULL, NULL));
    check_sums("the larger value", ketla_block(s, 0, 0, 1, 1), length * sqrt(1.5));
    check_sums("the smaller value", ketla_block(s, 1, 0, 1, 1), length * sqrt(0.5));
    end_case();
}

TEST(factors_of_very_tall_matrices_are_accurate) {
    for (setting at = {0}; each_single_type(&at);) {
        check_tall_factors(at.dtype, term_count() / 4);
    }
    /* Past 2^24 rows, the vendors' routines run in double precision. */
    if (!suite_backend_is("strict")) {
        check_tall_factors(KETLA_F32, (1 << 22) + 1);
    }
}

/* Returns one full row, on the host. */
static ketla_sparse long_row(ketla_dtype dtype, int64_t n, double complex value) {
    int32_t *rows = case_allocate(n, sizeof *rows), *cols = case_allocate(n, sizeof *cols);
    ketla_matrix values = ketla_vector(dtype, case_allocate(n, ketla_dtype_size(dtype)), n);
    REQUIRE_OK(ketla_fill(suite_context(), scalar_of(value), &values));
    for (int32_t i = 0; i < n; i++) {
        cols[i] = i;
    }
    return ketla_coo(dtype, 1, n, n, 32, rows, cols, values.data);
}

static void free_sparse(void *a) {
    CHECK_EQUAL(ketla_sparse_free(suite_shared_context(), a), KETLA_OK);
}

static ketla_sparse *new_sparse(ketla_sparse_format format) {
    ketla_sparse *a = case_allocate(1, sizeof *a);
    *a = ketla_sparse_new(format);
    at_end_of_case(free_sparse, a);
    return a;
}

static void check_sparse_times_dense(const ketla_sparse *a, int64_t cols) {
    begin_case("format %d, %d entries, %d columns", a->format, (int)a->count, (int)cols);
    ketla_matrix x = ketla_transpose(constant(a->dtype, cols, a->cols, 1));
    ketla_matrix y = ketla_conjugate(ketla_transpose(constant(a->dtype, cols, 1, 1000)));
    REQUIRE_OK(ketla_spmm(suite_context(), ketla_real(2), a, &x, ketla_real(3), &y, NULL));
    check_sums("the sums", y, 2 * (double)a->count * term_of(a->dtype) + 3000);
    end_case();
}

TEST(sparse_times_dense_is_accurate_for_long_rows) {
    static const ketla_sparse_format formats[] = {KETLA_CSR, KETLA_CSC, KETLA_COO};
    const int64_t shapes[][2] = {{term_count(), 1}, {term_count() / 4, 4}, {120000, 40}};
    for (setting at = {0}; each_single_type(&at);) {
        for (int i = 0; i < COUNT_OF(shapes) * COUNT_OF(formats); i++) {
            begin_case("one row");
            ketla_sparse row = long_row(at.dtype, shapes[i / 3][0], term_of(at.dtype));
            ketla_sparse *a = new_sparse(formats[i % 3]);
            REQUIRE_OK(ketla_sparse_convert(suite_context(), &row, a));
            check_sparse_times_dense(a, shapes[i / 3][1]);
            end_case();
        }
    }
}

static void check_row_times_column(ketla_dtype dtype, int64_t n, double complex term,
                                   ketla_algorithm algorithm) {
    begin_case("%d terms, %s", (int)n, ketla_algorithm_name(algorithm));
    ketla_sparse row = long_row(dtype, n, term), *c = new_sparse(KETLA_CSR);
    ketla_sparse column = ketla_sparse_transpose(long_row(dtype, n, 1));
    ketla_spgemm_options options = KETLA_SPGEMM_OPTIONS_INIT;
    options.algorithm = algorithm;
    REQUIRE_OK(ketla_spgemm(suite_context(), &row, &column, c, &options, NULL));
    check_sums("the sum", ketla_sparse_values(*c), (double)n * term);
    end_case();
}

TEST(sparse_products_are_accurate_for_long_rows) {
    for (setting at = {0}; each_single_type(&at);) {
        /* One block of a device takes the whole row. */
        int64_t n = smaller(term_count(), 30000000);
        check_row_times_column(at.dtype, n, term_of(at.dtype), KETLA_ALGORITHM_AUTO);
        check_row_times_column(at.dtype, 60000, term_of(at.dtype), KETLA_ALGORITHM_AUTO);
        check_row_times_column(at.dtype, 60000, term_of(at.dtype), KETLA_ALGORITHM_VENDOR);
    }
}

TEST(repeated_entries_add_up_accurately) {
    for (setting at = {0}; each_single_type(&at);) {
        ketla_sparse a = long_row(at.dtype, term_count(), term_of(at.dtype));
        ketla_sparse *sum = new_sparse(KETLA_CSR);
        a.col_indices = a.row_indices;
        a.cols = 1;
        check_sparse_times_dense(&a, 1);
        REQUIRE_OK(ketla_sparse_convert(suite_context(), &a, sum));
        check_sums("the entry", ketla_sparse_values(*sum), (double)a.count * term_of(at.dtype));
    }
}

/* A device's own atomic additions would flush them to zero. */
TEST(subnormal_terms_count) {
    enum { TERMS = 1000 };
    const double term = 0x1p-140;
    for (setting at = {0}; each_single_type(&at);) {
        ketla_sparse a = long_row(at.dtype, TERMS, term);
        ketla_matrix x = constant(at.dtype, TERMS, 1, 1), y = constant(at.dtype, 1, 1, NAN);
        REQUIRE_OK(ketla_spmv(suite_context(), ketla_real(1), &a, &x, ketla_real(0), &y, NULL));
        check_sums("the sum", y, TERMS * term);
        check_row_times_column(at.dtype, TERMS, term, KETLA_ALGORITHM_AUTO);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_with_a_long_inner_length_are_accurate),
        cmocka_unit_test(terms_are_summed_before_they_reach_a_large_output),
        cmocka_unit_test(long_products_of_unequal_terms_match_the_reference),
        cmocka_unit_test(a_long_product_of_ordinary_length_needs_no_scratch),
        cmocka_unit_test(dot_products_and_norms_are_accurate),
        cmocka_unit_test(contractions_are_accurate),
        cmocka_unit_test(ragged_products_are_accurate),
        cmocka_unit_test(factors_of_very_tall_matrices_are_accurate),
        cmocka_unit_test(sparse_times_dense_is_accurate_for_long_rows),
        cmocka_unit_test(sparse_products_are_accurate_for_long_rows),
        cmocka_unit_test(repeated_entries_add_up_accurately),
        cmocka_unit_test(subnormal_terms_count),
    };
    return RUN_SUITE(argc, argv, tests);
}

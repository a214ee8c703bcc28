#include "tests/sparse/checked.h"

/* Refinement leaves a residual that does not grow with the order. */
enum { REFINED_ORDER = 8 };

const ketla_spgemm_options spgemm_ways[SPGEMM_WAY_COUNT] = {
    {sizeof(ketla_spgemm_options), KETLA_ALGORITHM_AUTO, 0},
    {sizeof(ketla_spgemm_options), KETLA_ALGORITHM_VENDOR, 0},
    {sizeof(ketla_spgemm_options), KETLA_ALGORITHM_GUSTAVSON, 0},
    {sizeof(ketla_spgemm_options), KETLA_ALGORITHM_GUSTAVSON, 1}};

void checked_convert(const ketla_sparse *source, ketla_sparse *target, host_sparse expected) {
    begin_case("%s into %s", sparse_label(source), sparse_label(target));
    REQUIRE_OK(ketla_sparse_convert(suite_context(), source, target));
    check_sparse(target, expected);
    end_case();
}

/* Of any form that can hold those extents. */
static ketla_sparse *output_for(ketla_dtype dtype, host_sparse result) {
    enum { MOST_OFFSETS = 1 << 24 };
    bool vast = larger(result.rows, result.cols) > MOST_OFFSETS;
    return sample_output(vast ? sample_vast_form(dtype) : sample_form(dtype), result);
}

void checked_add(double complex alpha, sparse_form a_form, host_sparse a, double complex beta,
                 sparse_form b_form, host_sparse b) {
    host_sparse expected = sparse_sum(alpha, a, beta, b);
    const ketla_sparse *left = sparse_input(a_form, a);
    const ketla_sparse *right = sparse_input(b_form, b);
    ketla_sparse *c = output_for(a_form.dtype, expected);
    begin_case("%s + %s = %s", sparse_label(left), sparse_label(right), sparse_label(c));
    REQUIRE_OK(
        ketla_sparse_add(suite_context(), scalar_of(alpha), left, scalar_of(beta), right, c));
    check_sparse(c, expected);
    end_case();
}

void checked_kron(sparse_form a_form, host_sparse a, sparse_form b_form, host_sparse b) {
    host_sparse expected = sparse_kron(a, b);
    const ketla_sparse *left = sparse_input(a_form, a);
    const ketla_sparse *right = sparse_input(b_form, b);
    ketla_sparse *c = output_for(a_form.dtype, expected);
    begin_case("%s kron %s = %s", sparse_label(left), sparse_label(right), sparse_label(c));
    REQUIRE_OK(ketla_sparse_kron(suite_context(), left, right, c));
    check_sparse(c, expected);
    end_case();
}

void checked_spmm(sparse_form form, host_sparse a, setting x_at, setting y_at, int64_t columns,
                  bool repeatable) {
    const ketla_sparse *matrix = sparse_input(form, a);
    double complex alpha = sample_below(3) == 0 ? 1 : sample_small_integer(form.dtype);
    double complex beta = sample_below(3) == 0 ? 0 : sample_small_integer(form.dtype);
    begin_case("%s times %d columns, layouts %d and %d, beta %g%s", sparse_label(matrix),
               (int)columns, (int)x_at.layout, (int)y_at.layout, creal(beta),
               repeatable ? ", repeatable" : "");
    host_matrix x = sample_integer_matrix(form.dtype, a.cols, columns);
    host_matrix y = sample_integer_matrix(form.dtype, a.rows, columns);
    const ketla_matrix *result = beta == 0 ? output(y_at, a.rows, columns) : input_output(y_at, y);
    ketla_spmm_options options = {sizeof options, .repeatable = repeatable};
    REQUIRE_OK(ketla_spmm(suite_context(), scalar_of(alpha), matrix, input(x_at, x),
                          scalar_of(beta), result, &options));
    check_close("y", fetch(result), host_sum(alpha, sparse_times_dense(a, x), beta, y), 0);
    end_case();
}

known_product product_of(host_sparse a, host_sparse b) {
    host_sparse left = sparse_canonical(a);
    host_sparse right = sparse_canonical(b);
    return (known_product){a, b, sparse_product(left, right), sparse_product_terms(left, right), 1};
}

ketla_report checked_spgemm(const ketla_sparse *a, const ketla_sparse *b, ketla_sparse *c,
                            const ketla_spgemm_options *options, known_product known) {
    begin_case("%s times %s = %s", sparse_label(a), sparse_label(b), sparse_label(c));
    begin_case("%s%s", ketla_algorithm_name(options->algorithm),
               options->repeatable ? ", repeatable" : "");
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_spgemm(suite_context(), a, b, c, options, &report));
    check_stacked(c, known.c, known.copies);
    CHECK_EQUAL(report.entries, known.copies * known.c.count);
    CHECK_EQUAL(report.products, known.copies * known.terms);
    CHECK(report.algorithm == KETLA_ALGORITHM_VENDOR ||
          report.algorithm == KETLA_ALGORITHM_GUSTAVSON);
    CHECK(options->algorithm == KETLA_ALGORITHM_AUTO || report.algorithm == options->algorithm ||
          (options->algorithm == KETLA_ALGORITHM_VENDOR && report.fell_back));
    end_case();
    end_case();
    return report;
}

void check_spgemm_ways(sparse_form a_form, sparse_form b_form, known_product known, int first_way) {
    const ketla_sparse *a = sparse_input(a_form, sparse_stacked(known.a, known.copies));
    const ketla_sparse *b = sparse_input(b_form, known.b);
    for (int way = first_way; way < SPGEMM_WAY_COUNT; way++) {
        begin_case("way %d", way);
        checked_spgemm(a, b, new_output(KETLA_CSR), &spgemm_ways[way], known);
        end_case();
    }
}

static void free_plan(void *plan) {
    CHECK_EQUAL(ketla_spgemm_plan_free(suite_context(), plan), KETLA_OK);
}

const ketla_spgemm_plan *planned(const ketla_sparse *a, const ketla_sparse *b,
                                 const ketla_spgemm_options *options, ketla_report *report) {
    ketla_spgemm_plan *plan = NULL;
    REQUIRE_OK(ketla_plan_spgemm(suite_context(), a, b, &plan, options, report));
    at_end_of_case(free_plan, plan);
    return plan;
}

static void free_factors(void *factors) {
    CHECK_EQUAL(ketla_sparse_factors_free(suite_context(), factors), KETLA_OK);
}

const ketla_sparse_factors *factored(const ketla_sparse *a, ketla_algorithm algorithm,
                                     ketla_report *report) {
    ketla_sparse_factor_options options = {sizeof options, .algorithm = algorithm};
    ketla_sparse_factors *factors = NULL;
    begin_case("%s by %s", sparse_label(a), ketla_algorithm_name(algorithm));
    REQUIRE_OK(ketla_sparse_factor(suite_context(), a, &factors, &options, report));
    end_case();
    at_end_of_case(free_factors, factors);
    return factors;
}

static double sparse_norm_one(host_sparse a) {
    host_matrix sums = host_zeros(1, a.cols);
    for (int64_t k = 0; k < a.count; k++) {
        sums.data[a.entries[k].col] += cabs(a.entries[k].value);
    }
    return host_norm_max(sums);
}

void check_residual(ketla_dtype dtype, host_sparse a, host_matrix x, host_matrix b) {
    double norm = sparse_norm_one(a);
    host_matrix residual = host_difference(b, sparse_times_dense(a, x));
    for (int64_t j = 0; j < b.cols; j++) {
        double scale = norm * host_norm_one(host_block(x, 0, j, x.rows, 1)) +
                       host_norm_one(host_block(b, 0, j, b.rows, 1));
        CHECK(isfinite(scale));
        CHECK_BOUND("the residual", host_norm_one(host_block(residual, 0, j, b.rows, 1)),
                    residual_bound(dtype, smaller(a.rows, REFINED_ORDER)) * scale);
    }
}

void checked_solve(ketla_dtype dtype, const ketla_sparse_factors *factors, host_sparse a,
                   int64_t columns) {
    setting b_at = sample_setting(dtype);
    setting x_at = sample_setting(dtype);
    begin_case("%d columns, layouts %d and %d", (int)columns, (int)b_at.layout, (int)x_at.layout);
    host_matrix b = sample_gaussian(dtype, a.rows, columns);
    const ketla_matrix *x = output(x_at, a.rows, columns);
    REQUIRE_OK(ketla_sparse_solve(suite_context(), factors, input(b_at, b), x, NULL, NULL));
    check_residual(dtype, a, fetch(x), b);
    end_case();
}

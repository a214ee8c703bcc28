#include "tests/mpi/checked.h"

static void check_shared(factors result) {
    check_same_everywhere("the report", &result.report, sizeof result.report);
    if (result.values.rows > 0) {
        check_same_everywhere("the values", result.values.data,
                              (size_t)result.values.rows * sizeof *result.values.data);
    }
}

factors checked_spread_qr(ketla_dtype dtype, host_matrix a, bool full) {
    int64_t k = full ? a.rows : smaller(a.rows, a.cols);
    a = host_rounded(a, dtype);
    const ketla_mpi_matrix *source = spread_input(dtype, next_layout(), a);
    const ketla_mpi_matrix *q = spread_output(dtype, next_layout(), a.rows, k);
    const ketla_mpi_matrix *r = spread_output(dtype, next_layout(), k, a.cols);
    factors result = {.report = KETLA_REPORT_INIT};
    REQUIRE_DONE(ketla_mpi_qr(test_grid(), source, q, r, NULL, &result.report));
    result.left = collect(q);
    result.right = collect(r);
    CHECK_EQUAL(result.report.rank, k);
    check_shared(result);
    if (is_first()) {
        check_qr_factors(dtype, a, result);
    }
    return result;
}

factors checked_spread_eigh(ketla_dtype dtype, host_matrix a, ketla_eigh_options options,
                            int64_t first, int64_t count) {
    a = host_rounded(a, dtype);
    options.size = sizeof options;
    const ketla_mpi_matrix *source = (options.overwrite ? spread_input_output : spread_input)(
        dtype, next_layout(), readable_part(a, options.triangle));
    const ketla_mpi_matrix *v = spread_output(dtype, next_layout(), a.rows, count);
    const ketla_matrix *w = real_output(dtype, count);
    factors result = {.report = KETLA_REPORT_INIT};
    REQUIRE_DONE(ketla_mpi_eigh(test_grid(), source, w, v, &options, &result.report));
    int64_t rank = result.report.rank;
    result.left = kept_columns("v", collect(v), rank);
    result.values = kept_rows("w", fetch(w), rank);
    check_shared(result);
    if (is_first()) {
        host_matrix lambda = host_eigenvalues(a);
        check_values(dtype, a.rows, result.values, host_block(lambda, first, 0, rank, 1),
                     host_norm_max(lambda));
        check_ascending(result.values);
        check_eigenpairs(dtype, a, result.values, result.left);
    }
    return result;
}

factors checked_spread_svd(ketla_dtype dtype, host_matrix a, ketla_truncation truncation,
                           ketla_algorithm algorithm) {
    int64_t capacity = smaller(a.rows, a.cols);
    capacity = truncation.max_rank > 0 ? smaller(capacity, truncation.max_rank) : capacity;
    a = host_rounded(a, dtype);
    truncation.size = sizeof truncation;
    ketla_svd_options options = {sizeof options, .algorithm = algorithm};
    const ketla_mpi_matrix *source = spread_input(dtype, next_layout(), a);
    const ketla_mpi_matrix *u = spread_output(dtype, next_layout(), a.rows, capacity);
    const ketla_mpi_matrix *vh = spread_output(dtype, next_layout(), capacity, a.cols);
    const ketla_matrix *s = real_output(dtype, capacity);
    factors result = {.report = KETLA_REPORT_INIT};
    REQUIRE_DONE(ketla_mpi_svd_truncated(test_grid(), source, &truncation, u, s, vh, &options,
                                         &result.report));
    int64_t rank = result.report.rank;
    result.left = kept_columns("u", collect(u), rank);
    result.values = kept_rows("s", fetch(s), rank);
    result.right = kept_rows("vh", collect(vh), rank);
    check_shared(result);
    if (is_first()) {
        check_truncated_factors(dtype, a, host_singular_values(a), result);
    }
    return result;
}

#include "tests/dense/checked.h"

#include <inttypes.h>

void begin_factorisation(const char *name, host_matrix a, request how) {
    begin_case("%s%s%s of %" PRId64 "x%" PRId64 " by %s", how.full ? "full " : "", name,
               how.values_alone ? " values" : "", a.rows, a.cols,
               ketla_algorithm_name(how.algorithm));
}

void check_report(const ketla_report *report, request how, int64_t rank) {
    CHECK_EQUAL(report->rank, rank);
    CHECK(report->algorithm != KETLA_ALGORITHM_AUTO);
    bool forced = how.algorithm != KETLA_ALGORITHM_AUTO;
    bool as_asked = !forced || report->algorithm == how.algorithm;
    if (how.direct) {
        CHECK_THAT(as_asked && !report->fell_back, "%s ran, and fell_back is %d",
                   ketla_algorithm_name(report->algorithm), (int)report->fell_back);
    } else if (rank > 0) {
        CHECK_THAT(as_asked || report->fell_back, "%s ran, yet no fallback is reported",
                   ketla_algorithm_name(report->algorithm));
    }
}

host_matrix kept_columns(const char *what, host_matrix padded, int64_t count) {
    host_matrix rest = host_block(padded, 0, count, padded.rows, padded.cols - count);
    CHECK_THAT(host_norm_max(rest) == 0, "%s is not zero past the rank", what);
    return host_block(padded, 0, 0, padded.rows, count);
}

host_matrix kept_rows(const char *what, host_matrix padded, int64_t count) {
    return host_adjoint(kept_columns(what, host_adjoint(padded), count));
}

/* Made before a case begins, so as to outlive it. */
static factors make_factors(shape left, int64_t count, shape right) {
    return (factors){host_zeros(left.rows, left.cols), host_zeros(count, 1),
                     host_zeros(right.rows, right.cols), KETLA_REPORT_INIT};
}

static void check_triangular_factor(host_matrix r) {
    check_close("r under its diagonal", r, host_triangle(r, KETLA_UPPER, 0), 0);
    bool non_negative = true;
    for (int64_t i = 0; i < smaller(r.rows, r.cols); i++) {
        non_negative = non_negative && cimag(AT(r, i, i)) == 0 && creal(AT(r, i, i)) >= 0;
    }
    CHECK_THAT(non_negative, "r's diagonal is not real and non-negative");
}

void check_qr_factors(ketla_dtype dtype, host_matrix a, factors result) {
    check_factors(dtype, a, result.left, result.right);
    check_orthonormal("q", dtype, larger(a.rows, a.cols), result.left);
    check_triangular_factor(result.right);
}

factors checked_qr(setting at, host_matrix a, request how) {
    int64_t m = a.rows;
    int64_t n = a.cols;
    int64_t k = how.full ? m : smaller(m, n);
    factors result = make_factors((shape){m, k}, 0, (shape){k, n});
    begin_factorisation(how.mirrored ? "lq of the adjoint" : "qr", a, how);
    a = host_rounded(a, at.dtype);
    ketla_qr_options options = KETLA_QR_OPTIONS_INIT;
    options.algorithm = how.algorithm;
    const ketla_matrix *source = input(at, how.mirrored ? host_adjoint(a) : a);
    const ketla_matrix *q = how.mirrored ? output(at, k, m) : output(at, m, k);
    const ketla_matrix *r = how.mirrored ? output(at, n, k) : output(at, k, n);
    if (how.mirrored) {
        REQUIRE_OK(ketla_lq(suite_context(), source, r, q, &options, &result.report));
    } else {
        REQUIRE_OK(ketla_qr(suite_context(), source, q, r, &options, &result.report));
    }
    host_set_block(result.left, 0, 0, how.mirrored ? host_adjoint(fetch(q)) : fetch(q));
    host_set_block(result.right, 0, 0, how.mirrored ? host_adjoint(fetch(r)) : fetch(r));

    check_report(&result.report, how, k);
    check_qr_factors(at.dtype, a, result);
    end_case();
    return result;
}

static host_matrix true_singular_values(host_matrix a, request how) {
    return how.values.data != NULL ? how.values : host_singular_values(a);
}

static void check_singular_values(ketla_dtype dtype, int64_t order, host_matrix s,
                                  host_matrix sigma) {
    check_values(dtype, order, s, host_block(sigma, 0, 0, s.rows, 1), host_norm_max(sigma));
    check_descending(s);
    CHECK(s.rows == 0 || creal(s.data[s.rows - 1]) >= 0);
}

static void check_singular_vectors(ketla_dtype dtype, int64_t order, factors result) {
    check_orthonormal("u", dtype, order, result.left);
    check_orthonormal("v", dtype, order, host_adjoint(result.right));
    check_phases("u", dtype, result.left);
}

factors checked_svd(setting at, host_matrix a, request how) {
    int64_t m = a.rows;
    int64_t n = a.cols;
    int64_t k = smaller(m, n);
    factors result = make_factors((shape){m, how.full ? m : k}, k, (shape){how.full ? n : k, n});
    begin_factorisation("svd", a, how);
    a = host_rounded(a, at.dtype);
    ketla_svd_options options = KETLA_SVD_OPTIONS_INIT;
    options.algorithm = how.algorithm;
    const ketla_matrix *source = input(at, a);
    const ketla_matrix *u = how.values_alone ? NULL : output(at, m, result.left.cols);
    const ketla_matrix *s = output(with_real_type(at), k, 1);
    const ketla_matrix *vh = how.values_alone ? NULL : output(at, result.right.rows, n);
    REQUIRE_OK(ketla_svd(suite_context(), source, u, s, vh, &options, &result.report));

    check_report(&result.report, how, k);
    host_set_block(result.values, 0, 0, fetch(s));
    check_singular_values(at.dtype, larger(m, n), result.values, true_singular_values(a, how));
    if (!how.values_alone) {
        host_set_block(result.left, 0, 0, fetch(u));
        host_set_block(result.right, 0, 0, fetch(vh));
        check_singular_vectors(at.dtype, larger(m, n), result);
        check_factors(at.dtype, a, host_block(result.left, 0, 0, m, k),
                      host_scaled_rows(result.values, host_block(result.right, 0, 0, k, n)));
    }
    end_case();
    return result;
}

static void check_truncation_error(ketla_dtype dtype, host_matrix a, host_matrix sigma,
                                   factors result) {
    int64_t order = larger(a.rows, a.cols);
    int64_t rank = result.report.rank;
    double scale = host_unit_scale(a);
    sigma = host_scaled(scale, sigma);
    double whole = host_norm_frobenius(sigma);
    double kept = host_norm_frobenius(host_block(sigma, 0, 0, rank, 1));
    double optimum = host_norm_frobenius(host_block(sigma, rank, 0, sigma.rows - rank, 1));
    host_matrix right = host_scaled_rows(host_scaled(scale, result.values), result.right);
    host_matrix rest = host_difference(host_scaled(scale, a), host_product(result.left, right));
    CHECK_BOUND("the truncation error beyond the optimum", host_norm_frobenius(rest) - optimum,
                residual_bound(dtype, order) * whole);

    double weight = whole > 0 ? pow(optimum / whole, 2) : 0;
    CHECK_BOUND("the error of the discarded weight", fabs(result.report.discarded_weight - weight),
                weight_bound(dtype, order, weight));
    CHECK_BOUND("the error of the kept norm", fabs(result.report.kept_norm * scale - kept),
                residual_bound(dtype, order) * whole);
}

void check_truncated_factors(ketla_dtype dtype, host_matrix a, host_matrix sigma, factors result) {
    check_singular_values(dtype, larger(a.rows, a.cols), result.values, sigma);
    check_singular_vectors(dtype, larger(a.rows, a.cols), result);
    check_truncation_error(dtype, a, sigma, result);
}

factors checked_truncated_svd(setting at, host_matrix a, ketla_truncation truncation, request how) {
    int64_t m = a.rows;
    int64_t n = a.cols;
    int64_t capacity = smaller(smaller(m, n), truncation.max_rank > 0 ? truncation.max_rank : m);
    ketla_svd_options options = KETLA_SVD_OPTIONS_INIT;
    options.algorithm = how.algorithm;
    factors result = make_factors((shape){m, capacity}, capacity, (shape){capacity, n});
    begin_factorisation("truncated svd", a, how);
    a = host_rounded(a, at.dtype);
    const ketla_matrix *source = input(at, a);
    const ketla_matrix *u = output(at, m, capacity);
    const ketla_matrix *s = output(with_real_type(at), capacity, 1);
    const ketla_matrix *vh = output(at, capacity, n);
    REQUIRE_OK(ketla_svd_truncated(suite_context(), source, &truncation, u, s, vh, &options,
                                   &result.report));
    int64_t rank = result.report.rank;
    result.left.cols = result.values.rows = result.right.rows = rank;
    host_set_block(result.left, 0, 0, kept_columns("u", fetch(u), rank));
    host_set_block(result.values, 0, 0, kept_rows("s", fetch(s), rank));
    host_set_block(result.right, 0, 0, kept_rows("vh", fetch(vh), rank));

    bool rank_is_free = truncation.atol > 0 || truncation.rtol > 0 || truncation.discard > 0 ||
                        truncation.degeneracy > 0;
    check_report(&result.report, how, rank_is_free ? rank : capacity);
    check_truncated_factors(at.dtype, a, true_singular_values(a, how), result);
    end_case();
    return result;
}

host_matrix readable_part(host_matrix a, ketla_triangle triangle) {
    host_matrix part = host_triangle(a, triangle, complex_of(NAN, NAN));
    for (int64_t i = 0; i < a.rows; i++) {
        AT(part, i, i) = complex_of(creal(AT(a, i, i)), NAN);
    }
    return part;
}

void check_eigenpairs(ketla_dtype dtype, host_matrix a, host_matrix w, host_matrix v) {
    double scale = host_unit_scale(a);
    a = host_scaled(scale, a);
    host_matrix residual =
        host_difference(host_product(a, v), host_scaled_columns(v, host_scaled(scale, w)));
    CHECK_BOUND("the residual", host_norm_one(residual),
                residual_bound(dtype, a.rows) * host_norm_one(a));
    check_orthonormal("v", dtype, a.rows, v);
    check_phases("v", dtype, v);
}

factors checked_eigh(setting at, host_matrix a, request how) {
    int64_t n = a.rows;
    factors result = make_factors((shape){n, n}, n, (shape){0, 0});
    begin_factorisation("eigh", a, how);
    a = host_rounded(a, at.dtype);
    ketla_eigh_options options = KETLA_EIGH_OPTIONS_INIT;
    options.algorithm = how.algorithm;
    options.triangle = how.mirrored ? KETLA_UPPER : KETLA_LOWER;
    const ketla_matrix *source = input(at, readable_part(a, options.triangle));
    const ketla_matrix *w = output(with_real_type(at), n, 1);
    const ketla_matrix *v = how.values_alone ? NULL : output(at, n, n);
    REQUIRE_OK(ketla_eigh(suite_context(), source, w, v, &options, &result.report));

    check_report(&result.report, how, n);
    host_set_block(result.values, 0, 0, fetch(w));
    host_matrix lambda = how.values.data != NULL ? how.values : host_eigenvalues(a);
    check_values(at.dtype, n, result.values, lambda, host_norm_max(lambda));
    check_ascending(result.values);
    if (!how.values_alone) {
        host_set_block(result.left, 0, 0, fetch(v));
        check_eigenpairs(at.dtype, a, result.values, result.left);
    }
    end_case();
    return result;
}

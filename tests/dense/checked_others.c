/* The checked calls beside QR, the SVD and eigh. */
#include "tests/dense/checked.h"

static void check_moduli_descend(ketla_dtype dtype, host_matrix w) {
    for (int64_t i = 1; i < w.rows; i++) {
        CHECK_BOUND("the rise of a modulus", cabs(w.data[i]) - cabs(w.data[i - 1]),
                    residual_bound(dtype, w.rows) * cabs(w.data[0]));
    }
}

host_matrix checked_eig(setting at, const char *name, host_matrix a) {
    int64_t n = a.rows;
    host_matrix w = host_zeros(n, 1);
    begin_factorisation(name, a, (request){0});
    setting wide = with_type(at, ketla_dtype_complex(at.dtype));
    a = host_rounded(a, at.dtype);
    const ketla_matrix *source = input(at, a);
    const ketla_matrix *values = output(wide, n, 1);
    const ketla_matrix *vectors = output(wide, n, n);
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_eig(suite_context(), source, values, vectors, NULL, &report));
    check_report(&report, (request){0}, n);
    host_set_block(w, 0, 0, fetch(values));
    host_matrix v = fetch(vectors);

    double scale = host_unit_scale(a);
    a = host_scaled(scale, a);
    host_matrix residual =
        host_difference(host_product(a, v), host_scaled_columns(v, host_scaled(scale, w)));
    double bound = residual_bound(at.dtype, n);
    CHECK_BOUND("the residual", host_norm_one(residual),
                bound * host_norm_one(a) * host_norm_one(v));
    for (int64_t j = 0; j < n; j++) {
        CHECK_BOUND("the error of a vector's length",
                    fabs(host_norm_frobenius(host_block(v, 0, j, n, 1)) - 1), bound);
    }
    check_phases("v", at.dtype, v);
    check_moduli_descend(at.dtype, w);
    end_case();
    return w;
}

void checked_polar(setting at, host_matrix a, request how) {
    int64_t order = larger(a.rows, a.cols);
    begin_factorisation("polar", a, how);
    ketla_svd_options options = KETLA_SVD_OPTIONS_INIT;
    options.algorithm = how.algorithm;
    ketla_report report = KETLA_REPORT_INIT;
    a = host_rounded(a, at.dtype);
    const ketla_matrix *source = input(at, a);
    const ketla_matrix *isometry = output(at, a.rows, a.cols);
    const ketla_matrix *positive = output(at, a.cols, a.cols);
    REQUIRE_OK(ketla_polar(suite_context(), source, isometry, positive, &options, &report));
    host_matrix u = fetch(isometry);
    host_matrix p = fetch(positive);
    check_report(&report, how, smaller(a.rows, a.cols));
    check_factors(at.dtype, a, u, p);
    check_orthonormal("u", at.dtype, order, a.rows < a.cols ? host_adjoint(u) : u);
    check_close("p's adjoint", host_adjoint(p), p, 0);
    if (a.cols > 0) {
        host_matrix lambda = host_eigenvalues(p);
        CHECK_BOUND("p's most negative eigenvalue", -creal(lambda.data[0]),
                    value_bound(at.dtype, order) * host_norm_max(lambda));
    }
    end_case();
}

void checked_cholesky(setting at, host_matrix a, ketla_triangle triangle) {
    request how = {.algorithm =
                       triangle == KETLA_LOWER ? KETLA_ALGORITHM_AUTO : KETLA_ALGORITHM_VENDOR,
                   .direct = true};
    begin_factorisation(triangle == KETLA_LOWER ? "lower cholesky" : "upper cholesky", a, how);
    a = host_rounded(a, at.dtype);
    ketla_cholesky_options options = {sizeof options, how.algorithm, triangle};
    ketla_report report = KETLA_REPORT_INIT;
    const ketla_matrix *source = input(at, readable_part(a, triangle));
    const ketla_matrix *factor = output(at, a.rows, a.rows);
    REQUIRE_OK(ketla_cholesky(suite_context(), source, factor, &options, &report));
    check_report(&report, how, a.rows);
    host_matrix l = triangle == KETLA_LOWER ? fetch(factor) : host_adjoint(fetch(factor));
    check_close("the other triangle", l, host_triangle(l, KETLA_LOWER, 0), 0);
    for (int64_t i = 0; i < l.rows; i++) {
        CHECK(cimag(AT(l, i, i)) == 0 && creal(AT(l, i, i)) > 0);
    }
    check_factors(at.dtype, a, l, host_adjoint(l));
    end_case();
}

/* Column by column, so that a small column's residual cannot hide behind a large one. */
void check_solution(ketla_dtype dtype, host_matrix a, host_matrix b, host_matrix x) {
    double a_scale = host_unit_scale(a);
    double x_scale = host_unit_scale(x);
    a = host_scaled(a_scale, a);
    x = host_scaled(x_scale, x);
    b = host_scaled(x_scale, host_scaled(a_scale, b));
    host_matrix residual = host_difference(host_product(a, x), b);
    double bound = residual_bound(dtype, a.rows) * host_norm_one(a);
    for (int64_t j = 0; j < b.cols; j++) {
        if (!CHECK_BOUND("the residual", host_norm_one(host_block(residual, 0, j, b.rows, 1)),
                         bound * host_norm_one(host_block(x, 0, j, b.rows, 1)))) {
            return;
        }
    }
}

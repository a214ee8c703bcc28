/* Sizes past 32-bit counts. Matrices are made and checked in the backend's memory. */
#include "tests/dense/checked.h"
#include "tests/dense/resident.h"

/* a = H D H for a reflector H = I - 2 u uh, which is D - 2 u yh - 2 y uh with y = D u - (uh D u) u.
 */
static void make_with_eigenvalues(const ketla_matrix *a, host_matrix lambda) {
    setting at = plain_setting(a->dtype);
    host_matrix u = sample_gaussian(KETLA_F64, a->rows, 1);
    u = host_scaled(1 / host_norm_frobenius(u), u);
    host_matrix du = host_scaled_rows(lambda, u);
    host_matrix y = host_sum(1, du, -host_product(host_adjoint(u), du).data[0], u);
    set_diagonal(a, lambda);
    add_product(-2, *input(at, u), *input(at, host_adjoint(y)), a);
    add_product(-2, *input(at, y), *input(at, host_adjoint(u)), a);
}

static void check_eigh(ketla_dtype dtype, int64_t n) {
    need_memory(10 * n * n * ketla_dtype_size(dtype));
    host_matrix lambda = host_zeros(n, 1);
    for (int64_t i = 0; i < n; i++) {
        lambda.data[i] = 2 * (double)i / (double)(n - 1) - 1;
    }
    const ketla_matrix *a = resident_matrix(dtype, n, n);
    const ketla_matrix *v = resident_matrix(dtype, n, n);
    const ketla_matrix *work = resident_matrix(dtype, n, n);
    const ketla_matrix *w = output(plain_setting(dtype), n, 1);
    make_with_eigenvalues(a, lambda);
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_eigh(suite_context(), a, w, v, NULL, &report));
    check_report(&report, (request){.direct = true}, n);
    check_values(dtype, n, fetch(w), lambda, 1);

    REQUIRE_OK(ketla_copy(suite_context(), v, work));
    REQUIRE_OK(ketla_scale_diagonal(suite_context(), NULL, w, work));
    add_product(-1, *a, *v, work);
    CHECK_BOUND("the residual", norm_one(work), residual_bound(dtype, n) * norm_one(a));
    check_orthonormal_in_place(v, work);
}

TEST(eigh_solves_f32_of_order_15000) {
    check_eigh(KETLA_F32, 15000);
}

TEST(eigh_solves_f64_of_order_10000) {
    check_eigh(KETLA_F64, 10000);
}

static void check_deep_svd(const char *name, ketla_dtype dtype, host_matrix sigma) {
    begin_case("%s, %s", ketla_dtype_name(dtype), name);
    int64_t n = sigma.rows;
    const ketla_matrix *a = resident_matrix(dtype, n, n);
    const ketla_matrix *u = resident_matrix(dtype, n, n);
    const ketla_matrix *vh = resident_matrix(dtype, n, n);
    const ketla_matrix *work = resident_matrix(dtype, n, n);
    const ketla_matrix *s = output(with_real_type(plain_setting(dtype)), n, 1);
    make_with_eigenvalues(a, sigma);
    ketla_svd_options options = {sizeof options, .algorithm = KETLA_ALGORITHM_GRAM};
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_svd(suite_context(), a, u, s, vh, &options, &report));
    check_report(&report, (request){.algorithm = options.algorithm, .direct = true}, n);
    check_values(dtype, n, fetch(s), sigma, 1);
    ketla_matrix v = ketla_adjoint(*vh);
    check_orthonormal_in_place(u, work);
    check_orthonormal_in_place(&v, work);

    REQUIRE_OK(ketla_scale_diagonal(suite_context(), NULL, s, u));
    REQUIRE_OK(ketla_copy(suite_context(), a, work));
    add_product(-1, *u, *vh, work);
    CHECK_BOUND("the residual", norm_one(work), residual_bound(dtype, n) * norm_one(a));
    end_case();
}

/* At this order a device compresses those Gram matrices of the levels that have a low rank. */
TEST(the_gram_svd_resolves_deep_spectra_of_order_2500) {
    enum { ORDER = 2500 };
    const ketla_dtype types[] = {KETLA_F64, KETLA_C128, KETLA_F32};
    for (int i = 0; i < COUNT_OF(types); i++) {
        check_deep_svd("graded", types[i], graded_values(ORDER, 1e-14));
        check_deep_svd("steep", types[i], graded_values(ORDER, 1e-100));
        for (int decades = 4; decades <= 8; decades++) {
            host_matrix sigma = host_constant(ORDER, 1, pow(10, -decades));
            host_set_block(sigma, 0, 0, graded_values(100, 1e-3));
            check_deep_svd("a plateau under a slope", types[i], sigma);
        }
    }
}

/* The whole last column lies past element 2^31, so the 1-norms cannot miss it. */
static void check_qr(ketla_algorithm algorithm) {
    const int64_t n = 256;
    const int64_t m = (INT64_C(1) << 31) / (n - 1) + 1;
    need_memory(6 * m * n * ketla_dtype_size(KETLA_F32));
    const ketla_matrix *a = resident_matrix(KETLA_F32, m, n);
    const ketla_matrix *q = resident_matrix(KETLA_F32, m, n);
    const ketla_matrix *r = resident_matrix(KETLA_F32, n, n);
    REQUIRE_OK(ketla_random(suite_context(), KETLA_RANDOM_UNIFORM, 1, a));
    double norm = norm_one(a);
    CHECK_BOUND("the error of the mean modulus", fabs(norm / (double)m - 0.5), 0.01);
    ketla_qr_options options = {sizeof options, .algorithm = algorithm};
    REQUIRE_OK(ketla_qr(suite_context(), a, q, r, &options, NULL));
    add_product(-1, *q, *r, a);
    CHECK_BOUND("the residual", norm_one(a), residual_bound(KETLA_F32, m) * norm);
    check_orthonormal_in_place(q, r);
}

TEST(the_vendor_qr_takes_more_than_2_to_the_31_entries) {
    check_qr(KETLA_ALGORITHM_VENDOR);
}

TEST(the_automatic_qr_takes_more_than_2_to_the_31_entries) {
    check_qr(KETLA_ALGORITHM_AUTO);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eigh_solves_f32_of_order_15000),
        cmocka_unit_test(eigh_solves_f64_of_order_10000),
        cmocka_unit_test(the_vendor_qr_takes_more_than_2_to_the_31_entries),
        cmocka_unit_test(the_automatic_qr_takes_more_than_2_to_the_31_entries),
        cmocka_unit_test(the_gram_svd_resolves_deep_spectra_of_order_2500),
    };
    return RUN_SUITE(argc, argv, tests);
}

/* The SVD on real input from $KETLA_CORPUS: hard bidiagonal matrices, and a DMRG wave function. */
#include "tests/dense/checked.h"
#include "tests/support/corpus.h"

enum { THETA_ORDER = 512, THETA_RANK = 256, LARGEST_IN_EVERY_TYPE = 40 };

/* The order, then each row's number, diagonal entry and superdiagonal entry. */
static host_matrix read_bidiagonal(const char *path) {
    FILE *file = open_file(path);
    int64_t n = (int64_t)read_number(file);
    host_matrix padded = host_zeros(n, n + 1);
    for (int64_t i = 0; i < n; i++) {
        read_number(file);
        AT(padded, i, i) = read_number(file);
        AT(padded, i, i + 1) = read_number(file);
    }
    return host_block(padded, 0, 0, n, n);
}

static host_matrix read_theta(void) {
    FILE *file = open_file(corpus_path("dmrg/theta.npy"));
    char header[129] = {0};
    double *entries = case_allocate(THETA_ORDER * THETA_ORDER, sizeof(double));
    if (fread(header, 128, 1, file) != 1 ||
        strstr(header + 10, "'<f8', 'fortran_order': False, 'shape': (512, 512)") == NULL ||
        fread(entries, THETA_ORDER * sizeof(double), THETA_ORDER, file) != THETA_ORDER) {
        STOP("theta.npy is not a row-major 512x512 matrix of f64");
    }
    host_matrix theta = host_zeros(THETA_ORDER, THETA_ORDER);
    for (int i = 0; i < THETA_ORDER * THETA_ORDER; i++) {
        AT(theta, i / THETA_ORDER, i % THETA_ORDER) = entries[i];
    }
    return theta;
}

static void check_bidiagonal(setting at, host_matrix a) {
    a = host_rounded(is_single(at.dtype) ? host_scaled(host_unit_scale(a), a) : a, at.dtype);
    request how = {.algorithm = KETLA_ALGORITHM_GRAM, .values = host_singular_values(a)};
    checked_svd(at, a, how);
    if (suite_backend_is("cpu")) {
        how.algorithm = KETLA_ALGORITHM_BIDIAGONAL;
        checked_svd(at, a, how);
    }
    /* The strict backend's vendor routine is the CPU's. */
    if (a.rows <= LARGEST_IN_EVERY_TYPE || !suite_backend_is("strict")) {
        how.algorithm = KETLA_ALGORITHM_VENDOR;
        checked_svd(at, a, how);
    }
}

TEST(hard_bidiagonal_matrices_keep_the_bounds) {
    const glob_t *paths = corpus_files("bidiagonal/*.dat");
    for (size_t i = 0; i < paths->gl_pathc; i++) {
        begin_case("%s", strrchr(paths->gl_pathv[i], '/') + 1);
        host_matrix a = read_bidiagonal(paths->gl_pathv[i]);
        if (a.rows > LARGEST_IN_EVERY_TYPE) {
            check_bidiagonal(plain_setting(KETLA_F64), a);
        } else {
            for (setting at = {0}; each_type_and_tuning(&at);) {
                check_bidiagonal(at, a);
            }
        }
        end_case();
    }
}

/* Whether gesdd fails on it depends on the BLAS kernels, and so on the processor. */
TEST(the_vendor_svd_reports_its_fallback_on_kimuras_matrix) {
    host_matrix a = read_bidiagonal(corpus_path("bidiagonal/B_Kimura_429.dat"));
    request how = {.algorithm = KETLA_ALGORITHM_VENDOR};
    ketla_report report = checked_svd(plain_setting(KETLA_F64), a, how).report;
    if (!report.fell_back) {
        skip_because("the first routine converges here, and its result is within the bounds");
    }
    CHECK_EQUAL(report.algorithm, KETLA_ALGORITHM_VENDOR);
}

TEST(a_dmrg_wave_function_truncates_to_its_known_weight) {
    const ketla_algorithm algorithms[] = {KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_VENDOR,
                                          KETLA_ALGORITHM_GRAM};
    setting at = plain_setting(KETLA_F64);
    host_matrix theta = read_theta();
    request how = {.direct = true, .values = host_singular_values(theta)};
    ketla_truncation rule = {sizeof rule, .max_rank = THETA_RANK};
    for (int i = 0; i < COUNT_OF(algorithms); i++) {
        how.algorithm = algorithms[i];
        begin_case("theta by %s", ketla_algorithm_name(how.algorithm));
        factors svd = checked_truncated_svd(at, theta, rule, how);
        CHECK_BOUND("the error of sigma_1", cabs(svd.values.data[0] - 0.85679384), 0.5e-8);
        CHECK_BOUND("the error of the weight", fabs(svd.report.discarded_weight - 2.958e-16),
                    0.5e-19);
        end_case();
    }
    rule.max_rank = 3;
    rule.degeneracy = 1e-4;
    CHECK_EQUAL(checked_truncated_svd(at, theta, rule, how).report.rank, 1);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hard_bidiagonal_matrices_keep_the_bounds),
        cmocka_unit_test(the_vendor_svd_reports_its_fallback_on_kimuras_matrix),
        cmocka_unit_test(a_dmrg_wave_function_truncates_to_its_known_weight),
    };
    return RUN_SUITE(argc, argv, tests);
}

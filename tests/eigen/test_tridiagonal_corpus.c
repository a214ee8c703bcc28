/* Tridiagonal matrices from $KETLA_CORPUS: STCollection's, and that of NVIDIA's bisection sample.
 */
#include "tests/eigen/checked.h"
#include "tests/support/corpus.h"

enum { LARGEST_WITH_ALL_VECTORS = 600, LARGEST_IN_BOTH_TYPES = 130, SOME_VECTORS = 12 };

/* Of the collection's eigenvalues, relative to the norm. */
static const double REFERENCE_ERROR = 1e-13;

/* The order, then each row's number, diagonal entry and off-diagonal entry. */
static tridiagonal read_tridiagonal(const char *path) {
    FILE *file = open_file(path);
    int64_t n = (int64_t)read_number(file);
    tridiagonal t = {host_zeros(n, 1), host_zeros(n, 1)};
    for (int64_t i = 0; i < n; i++) {
        read_number(file);
        t.d.data[i] = read_number(file);
        t.e.data[i] = read_number(file);
    }
    t.e.rows = n - 1;
    return t;
}

static host_matrix read_column(FILE *file, int64_t length) {
    host_matrix column = host_zeros(length, 1);
    for (int64_t i = 0; i < length; i++) {
        column.data[i] = read_number(file);
    }
    return column;
}

/* Those beside the matrix's file. */
static host_matrix read_eigenvalues(const char *matrix_path) {
    size_t size = strlen(matrix_path) + 1;
    char *path = case_allocate((int64_t)size, 1);
    (void)snprintf(path, size, "%.*s.eig", (int)(size - sizeof ".dat"), matrix_path);
    FILE *file = open_file(path);
    return read_column(file, (int64_t)read_number(file));
}

static host_matrix eigenvalues(setting at, tridiagonal t, ketla_algorithm algorithm,
                               double tolerance) {
    ketla_tridiagonal_options options = {sizeof options, algorithm, .tolerance = tolerance};
    const ketla_matrix *w = output(at, t.d.rows, 1);
    REQUIRE_OK(ketla_tridiagonal_eigh(suite_context(), input(at, t.d), input(at, t.e), w, NULL,
                                      &options, NULL));
    return fetch(w);
}

static void check_against(host_matrix values, host_matrix expected) {
    check_close("the value", values, expected,
                (value_bound(KETLA_F64, expected.rows) + REFERENCE_ERROR) *
                    host_norm_max(expected));
    check_ascending(values);
}

TEST(the_collections_values_agree_with_its_references) {
    const glob_t *paths = corpus_files("tridiagonal/*.eig");
    for (size_t i = 0; i < paths->gl_pathc; i++) {
        char *path = paths->gl_pathv[i];
        begin_case("%s", strrchr(path, '/') + 1);
        host_matrix expected = read_eigenvalues(path);
        memcpy(strrchr(path, '.'), ".dat", sizeof ".dat");
        /* The strict backend's bisection is the CPU's. */
        if (expected.rows <= LARGEST_WITH_ALL_VECTORS || !suite_backend_is("strict")) {
            tridiagonal t = read_tridiagonal(path);
            check_against(eigenvalues(plain_setting(KETLA_F64), t, KETLA_ALGORITHM_AUTO, 0),
                          expected);
        }
        end_case();
    }
}

TEST(the_collections_vectors_keep_the_bounds) {
    const glob_t *paths = corpus_files("tridiagonal/*.dat");
    const question iterated = {KETLA_ALGORITHM_BISECTION, .vectors = true, .may_fall_back = true};
    setting at = plain_setting(KETLA_F64);
    for (size_t i = 0; i < paths->gl_pathc; i++) {
        begin_case("%s", strrchr(paths->gl_pathv[i], '/') + 1);
        tridiagonal t = read_tridiagonal(paths->gl_pathv[i]);
        int64_t n = t.d.rows;
        int64_t count = smaller(n, SOME_VECTORS);
        int64_t first = (n - count) * (int64_t)(i % 3) / 2;
        checked_tridiagonal(at, t, by_index(iterated, first, first + count));
        if (n <= LARGEST_WITH_ALL_VECTORS) {
            checked_tridiagonal(at, t, all_pairs(KETLA_ALGORITHM_DIVIDE));
        }
        if (n <= LARGEST_IN_BOTH_TYPES) {
            checked_tridiagonal(with_type(at, KETLA_F32),
                                scaled_tridiagonal(tridiagonal_unit_scale(t), t),
                                all_pairs(KETLA_ALGORITHM_DIVIDE));
        }
        end_case();
    }
}

/* Its entries are near 1e292. On the CPU, the vendor's routine is dsterf. */
TEST(z_297_has_finite_values_though_its_squares_overflow) {
    setting at = plain_setting(KETLA_F64);
    tridiagonal t = read_tridiagonal(corpus_path("tridiagonal/Z_297.dat"));
    host_matrix bisected = checked_tridiagonal(at, t, all_values(KETLA_ALGORITHM_BISECTION)).values;
    CHECK(isfinite(host_norm_max(bisected)) && host_norm_max(bisected) > 1e292);
    at.space = KETLA_HOST;
    use_context("cpu", NULL);
    host_matrix expected = eigenvalues(at, t, KETLA_ALGORITHM_VENDOR, 0);
    check_values(at.dtype, t.d.rows, bisected, expected, host_norm_max(expected));
}

TEST(the_bisection_sample_agrees_with_its_reference) {
    enum { ORDER = 2048 };
    FILE *beside = open_file(corpus_path("bisection-sample/superdiagonal.dat"));
    CHECK(read_number(beside) == 0);
    tridiagonal t = {read_column(open_file(corpus_path("bisection-sample/diagonal.dat")), ORDER),
                     read_column(beside, ORDER - 1)};
    host_matrix expected =
        read_column(open_file(corpus_path("bisection-sample/reference.dat")), ORDER);
    for (setting at = {0}; each_real_type(&at);) {
        check_close("the value", eigenvalues(at, t, KETLA_ALGORITHM_AUTO, 0), expected, 1e-5);
        check_close("the value to 1e-5", eigenvalues(at, t, KETLA_ALGORITHM_BISECTION, 1e-5),
                    expected, 2e-5);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_collections_values_agree_with_its_references),
        cmocka_unit_test(the_collections_vectors_keep_the_bounds),
        cmocka_unit_test(z_297_has_finite_values_though_its_squares_overflow),
        cmocka_unit_test(the_bisection_sample_agrees_with_its_reference),
    };
    return RUN_SUITE(argc, argv, tests);
}

/* libketla_lapack keeps LAPACK's contract for what it takes over, in both widths of integer. The
 * host is a mock that computes nothing, so a right answer is Ketla's. */
#include <ctype.h>

#include "tests/lapack/requests.h"

enum { ORDER = 12 };

static int64_t vectors_for(char job, int64_t extent, int64_t order) {
    return job == 'A' ? extent : job == 'N' ? 0 : order;
}

/* `left` and `right` say where each factor goes, as gesvd's jobs do. */
static void check_svd(request call, ketla_dtype dtype, host_matrix a, char left, char right) {
    begin_case("%s %s, %d x %d, %d bits", call.driver, call.letters, (int)a.rows, (int)a.cols,
               call.bits);
    int64_t order = smaller(a.rows, a.cols), longer = larger(a.rows, a.cols);
    int64_t u_cols = vectors_for(left, a.rows, order), vt_rows = vectors_for(right, a.cols, order);
    call.a = array_of(dtype, a);
    call.u = strchr("AS", left) != NULL ? blank_array(dtype, a.rows, u_cols) : (array){0};
    call.vt = strchr("AS", right) != NULL ? blank_array(dtype, vt_rows, a.cols) : (array){0};
    prepare(&call);
    CHECK_EQUAL(send_request(&call), 0);
    host_matrix s = read_array(call.values, order, 1), expected = host_singular_values(a);
    host_matrix stored = read_array(call.a, a.rows, a.cols);
    check_values(dtype, longer, s, expected, creal(expected.data[0]));
    host_matrix u = {0}, vt = {0};
    if (left != 'N') {
        u = left == 'O' ? host_block(stored, 0, 0, a.rows, order)
                        : read_array(call.u, a.rows, u_cols);
        check_orthonormal("u", dtype, longer, u);
        u = host_block(u, 0, 0, a.rows, order);
    }
    if (right != 'N') {
        vt = right == 'O' ? host_block(stored, 0, 0, order, a.cols)
                          : read_array(call.vt, vt_rows, a.cols);
        check_orthonormal("v", dtype, longer, host_adjoint(vt));
        vt = host_block(vt, 0, 0, order, a.cols);
    }
    if (left != 'N' || right != 'N') {
        host_matrix inverse = host_copy(s);
        for (int64_t i = 0; i < order; i++) {
            inverse.data[i] = 1 / s.data[i];
        }
        u = left != 'N' ? u : host_scaled_columns(host_product(a, host_adjoint(vt)), inverse);
        vt = right != 'N' ? vt : host_scaled_rows(inverse, host_product(host_adjoint(u), a));
        check_orthonormal("the other factor", dtype, 4 * longer,
                          left == 'N' ? u : host_adjoint(vt));
        check_factors(dtype, a, u, host_scaled_rows(s, vt));
    }
    end_case();
}

static host_matrix sample_of_shape(ketla_dtype dtype, int shape) {
    static const int64_t shapes[][2] = {{ORDER, ORDER}, {ORDER + 7, 5}, {5, ORDER + 7}, {1, 1}};
    int64_t rows = shapes[shape][0], cols = shapes[shape][1];
    return sample_with_singular_values(dtype, rows, cols, graded_values(smaller(rows, cols), 0.5));
}

TEST(gesdd_does_each_job_for_each_shape) {
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 4 * 4 * 2; i++) {
            host_matrix a = sample_of_shape(at.dtype, i % 4);
            const char *letters = (const char *[]){"A", "s", "O", "n"}[i / 4 % 4];
            char job = (char)toupper(letters[0]);
            bool tall = a.rows >= a.cols;
            check_svd((request){"gesdd", letters, .bits = i < 16 ? 32 : 64}, at.dtype, a,
                      (char)(job == 'O' && !tall ? 'A' : job),
                      (char)(job == 'O' && tall ? 'A' : job));
        }
    }
}

TEST(gesvd_does_each_pair_of_jobs_for_each_shape) {
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 15 * 3; i++) {
            char jobs[] = {"ASNO"[i / 3 / 4], "ASNO"[i / 3 % 4], 0};
            check_svd((request){"gesvd", jobs, .bits = i % 2 == 0 ? 32 : 64}, at.dtype,
                      sample_of_shape(at.dtype, i % 3), jobs[0], jobs[1]);
        }
    }
}

/* The eigenvalues are 1 to ORDER, and those from `first` to `last` are expected. */
static void check_eigh(request call, ketla_dtype dtype, int64_t first, int64_t last) {
    begin_case("%s %s, %d bits", call.driver, call.letters, call.bits);
    host_matrix spectrum = host_zeros(ORDER, 1);
    for (int64_t i = 0; i < ORDER; i++) {
        spectrum.data[i] = (double)(i + 1);
    }
    host_matrix a = sample_with_eigenvalues(dtype, spectrum);
    bool vectors = toupper(call.letters[0]) == 'V', subset = strlen(call.letters) == 3;
    bool upper = toupper(call.letters[subset ? 2 : 1]) == 'U';
    int64_t count = last - first + 1;
    host_matrix given = host_triangle(a, upper ? KETLA_UPPER : KETLA_LOWER, NAN);
    call.a = array_of(dtype, given);
    call.u = subset && vectors ? blank_array(dtype, ORDER, count) : (array){0};
    prepare(&call);
    CHECK_EQUAL(send_request(&call), 0);
    host_matrix w = host_block(read_array(call.values, ORDER, 1), 0, 0, count, 1);
    check_values(dtype, ORDER, w, host_block(spectrum, first - 1, 0, count, 1), ORDER);
    host_matrix stored = read_array(call.a, ORDER, ORDER);
    if (subset || !vectors) {
        CHECK(host_equal(stored, given));
    }
    if (vectors) {
        host_matrix v = subset ? read_array(call.u, ORDER, count) : stored;
        check_orthonormal("v", dtype, ORDER, v);
        check_close("a v", host_product(a, v), host_scaled_columns(v, w),
                    residual_bound(dtype, ORDER) * ORDER);
    }
    if (subset) {
        CHECK_EQUAL(integer_at(&call, call.found, 0), count);
    }
    for (int64_t i = 0; subset && vectors && count == ORDER && i < count; i++) {
        CHECK(integer_at(&call, call.support, 2 * i) == 1 &&
              integer_at(&call, call.support, 2 * i + 1) == ORDER);
    }
    end_case();
}

TEST(syev_and_syevd_read_one_triangle_and_overwrite_a_with_the_vectors) {
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 4 * 2 * 2; i++) {
            const char *letters = (const char *[]){"VL", "vu", "Nl", "NU"}[i % 4];
            request call = {i / 4 % 2 == 0 ? "ev" : "evd", letters, .bits = i < 8 ? 32 : 64};
            check_eigh(call, at.dtype, 1, ORDER);
        }
    }
}

TEST(syevr_selects_by_index_or_value_and_writes_only_the_vectors_that_it_finds) {
    for (setting at = {0}; each_type(&at);) {
        for (int bits = 32; bits <= 64; bits *= 2) {
            check_eigh((request){"evr", "VAL", .bits = bits}, at.dtype, 1, ORDER);
            check_eigh((request){"evr", "NAU", .bits = bits}, at.dtype, 1, ORDER);
            check_eigh((request){"evr", "ViU", bits, .first = 3, .last = 6}, at.dtype, 3, 6);
            check_eigh((request){"evr", "VIL", bits, .first = 1, .last = ORDER}, at.dtype, 1,
                       ORDER);
            check_eigh((request){"evr", "NIL", bits, .first = ORDER, .last = ORDER}, at.dtype,
                       ORDER, ORDER);
            check_eigh((request){"evr", "VVL", bits, .low = 4.5, .high = 7.5}, at.dtype, 5, 7);
            check_eigh((request){"evr", "NvU", bits, .low = -INFINITY, .high = 2.5}, at.dtype, 1,
                       2);
            check_eigh((request){"evr", "VVU", bits, .low = 4.25, .high = 4.75}, at.dtype, 5, 4);
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gesdd_does_each_job_for_each_shape),
        cmocka_unit_test(gesvd_does_each_pair_of_jobs_for_each_shape),
        cmocka_unit_test(syev_and_syevd_read_one_triangle_and_overwrite_a_with_the_vectors),
        cmocka_unit_test(
            syevr_selects_by_index_or_value_and_writes_only_the_vectors_that_it_finds)};
    take_all_calls(argc, argv);
    return RUN_SUITE(argc, argv, tests);
}

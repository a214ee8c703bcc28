/* Orders at which the one-stage eigh of CUDA outgrows shared memory, and those at which it takes
 * the two-stage eigh by itself and does its sweeps in several groups. Matrices of known spectrum
 * are made and checked on the device. */
#include "tests/dense/resident.h"
#include "tests/eigen/checked.h"

static void copy(ketla_matrix source, const ketla_matrix *target) {
    REQUIRE_OK(ketla_copy(suite_context(), &source, target));
}

/* The square view of a column whose entry (i, j) is entry first + i + step j. */
static ketla_matrix sliding_view(const ketla_matrix *column, int64_t first, int64_t step) {
    ketla_matrix view = ketla_block(*column, first, 0, 1, 1);
    view.rows = view.cols = column->rows / 2;
    view.row_stride = 1;
    view.col_stride = step;
    return view;
}

static const ketla_matrix *resident_with_eigenvalues(ketla_dtype dtype, host_matrix lambda) {
    int64_t n = lambda.rows;
    const ketla_matrix *a = resident_matrix(dtype, n, n);
    toeplitz_hankel parts = transformed_diagonal(dtype, lambda);
    ketla_matrix hankel = sliding_view(input(plain_setting(dtype), parts.sums), 0, 1);
    copy(sliding_view(input(plain_setting(dtype), parts.differences), n - 1, -1), a);
    REQUIRE_OK(ketla_axpby(suite_context(), ketla_real(1), &hankel, ketla_real(1), a));
    return a;
}

/* a right = left diag(values), with orthonormal columns in `left`. */
static void check_image(const ketla_matrix *a, ketla_matrix right, const ketla_matrix *left,
                        const ketla_matrix *values) {
    const ketla_matrix *work = resident_matrix(a->dtype, left->rows, left->cols);
    copy(*left, work);
    REQUIRE_OK(ketla_scale_diagonal(suite_context(), NULL, values, work));
    add_product(-1, *a, right, work);
    CHECK_BOUND("the residual", norm_one(work), residual_bound(a->dtype, a->rows) * norm_one(a));
    ketla_matrix square = ketla_block(*work, 0, 0, left->cols, left->cols);
    check_orthonormal_in_place(left, &square);
}

/* All values, and the `count` lowest vectors. */
static void check_eigh(ketla_dtype dtype, int64_t n, int64_t count, ketla_algorithm algorithm,
                       bool overwrite) {
    begin_case("%s of order %d, %d vectors by %s", ketla_dtype_name(dtype), (int)n, (int)count,
               ketla_algorithm_name(algorithm));
    int64_t square_bytes = n * n * ketla_dtype_size(dtype);
    need_memory(10 * square_bytes);
    setting real = with_real_type(plain_setting(dtype));
    host_matrix lambda = even_values(n, -1, 2);
    const ketla_matrix *a = resident_with_eigenvalues(dtype, lambda);
    const ketla_matrix *source = overwrite ? resident_matrix(dtype, n, n) : a;
    if (overwrite) {
        copy(*a, source);
    }
    const ketla_matrix *w = output(real, count, 1);
    const ketla_matrix *v = count > 0 ? resident_matrix(dtype, n, count) : NULL;
    ketla_eigh_options options = {
        sizeof options,         algorithm,          .subset = KETLA_SUBSET_INDEX,
        .overwrite = overwrite, .index_end = count, .spectrum = output(real, n, 1)};
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_eigh(suite_context(), source, w, v, &options, &report));
    bool forced = algorithm != KETLA_ALGORITHM_AUTO;
    CHECK_EQUAL(report.algorithm, forced ? algorithm : KETLA_ALGORITHM_TWO_STAGE);
    CHECK(!report.fell_back);
    check_values(dtype, n, fetch(options.spectrum), lambda, 2);
    check_values(dtype, n, fetch(w), host_block(lambda, 0, 0, count, 1), 2);
    if (v != NULL) {
        check_image(a, *v, v, w);
    }
    CHECK(!overwrite || report.scratch_bytes <= square_bytes * 3 / 4);
    end_case();
}

TEST(one_stage_works_where_its_tiles_outgrow_shared_memory) {
    check_eigh(KETLA_C128, 2048, 2048, KETLA_ALGORITHM_ONE_STAGE, false);
    check_eigh(KETLA_F64, 2501, 2501, KETLA_ALGORITHM_ONE_STAGE, false);
    check_eigh(KETLA_C64, 2399, 0, KETLA_ALGORITHM_ONE_STAGE, false);
    check_eigh(KETLA_F32, 3901, 100, KETLA_ALGORITHM_ONE_STAGE, false);
}

TEST(order_4200_gives_values_and_vectors) {
    check_eigh(KETLA_F64, 4200, 0, KETLA_ALGORITHM_AUTO, false);
    check_eigh(KETLA_C128, 4201, 84, KETLA_ALGORITHM_AUTO, true);
    check_eigh(KETLA_C64, 4199, 4199, KETLA_ALGORITHM_TWO_STAGE, false);
}

TEST(order_9000_gives_values_and_vectors) {
    check_eigh(KETLA_F32, 9001, 100, KETLA_ALGORITHM_AUTO, true);
    check_eigh(KETLA_F64, 9000, 9000, KETLA_ALGORITHM_AUTO, false);
}

TEST(an_order_with_the_wide_band_gives_values_and_vectors) {
    check_eigh(KETLA_F32, 24003, 100, KETLA_ALGORITHM_AUTO, true);
}

TEST(the_truncated_svd_of_order_6000_keeps_the_bounds) {
    enum { ORDER = 6000, RANK = ORDER / 2 };
    const ketla_dtype dtype = KETLA_F64;
    need_memory(INT64_C(16) * ORDER * ORDER * ketla_dtype_size(dtype));
    host_matrix sigma = graded_values(ORDER, 1e-2);
    const ketla_matrix *a = resident_with_eigenvalues(dtype, sigma);
    const ketla_matrix *u = resident_matrix(dtype, ORDER, RANK);
    const ketla_matrix *s = output(plain_setting(dtype), RANK, 1);
    const ketla_matrix *vh = resident_matrix(dtype, RANK, ORDER);
    ketla_truncation rule = {sizeof rule, .max_rank = RANK};
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_svd_truncated(suite_context(), a, &rule, u, s, vh, NULL, &report));
    check_report(&report, (request){.direct = true}, RANK);
    check_values(dtype, ORDER, fetch(s), host_block(sigma, 0, 0, RANK, 1), 1);
    host_matrix dropped = host_block(sigma, RANK, 0, ORDER - RANK, 1);
    double weight = pow(host_norm_frobenius(dropped) / host_norm_frobenius(sigma), 2);
    CHECK_BOUND("the error of the discarded weight", fabs(report.discarded_weight - weight),
                weight_bound(dtype, ORDER, weight));
    ketla_matrix v = ketla_adjoint(*vh);
    check_image(a, v, u, s);
    check_image(a, *u, &v, s);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_stage_works_where_its_tiles_outgrow_shared_memory),
        cmocka_unit_test(order_4200_gives_values_and_vectors),
        cmocka_unit_test(order_9000_gives_values_and_vectors),
        cmocka_unit_test(an_order_with_the_wide_band_gives_values_and_vectors),
        cmocka_unit_test(the_truncated_svd_of_order_6000_keeps_the_bounds),
    };
    return RUN_SUITE(argc, argv, tests);
}

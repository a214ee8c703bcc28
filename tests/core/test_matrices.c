/* Descriptors, their views, allocation, and the rule on overlap. */
#include "tests/support/support.h"

static host_matrix read_view(ketla_matrix view) {
    const ketla_matrix *target = output(plain_setting(view.dtype), view.rows, view.cols);
    REQUIRE_OK(ketla_copy(suite_context(), &view, target));
    return fetch(target);
}

static void check_view(const char *name, ketla_matrix view, const double complex *by_rows) {
    check_close(name, read_view(view), host_from_rows(view.rows, view.cols, by_rows), 0);
}

TEST(views_name_the_entries_that_they_should) {
    const double complex i = complex_of(0, 1);
    const double complex data[] = {1, 2 * i, 3, 4, 5 * i, 6};
    ketla_matrix a = ketla_row_major(KETLA_C128, data, 2, 3);
    check_view("row-major", a, data);
    check_view("vector", ketla_vector(KETLA_C128, data, 6), data);
    const double complex transposed[] = {1, 4, 2 * i, 5 * i, 3, 6};
    check_view("column-major", ketla_col_major(KETLA_C128, data, 3, 2), transposed);
    check_view("transpose", ketla_transpose(a), transposed);
    check_view("adjoint", ketla_adjoint(a), (double complex[]){1, 4, -2 * i, -5 * i, 3, 6});
    check_view("conjugated twice", ketla_conjugate(ketla_conjugate(a)), data);
    check_view("block", ketla_block(a, 1, 1, 1, 2), (double complex[]){5 * i, 6});
    check_view("diagonal", ketla_diagonal(a), (double complex[]){1, 5 * i});
    check_view("strided", ketla_strided(KETLA_C128, data + 5, 2, 2, -2, 0),
               (double complex[]){6, 6, 4, 4});
    CHECK_EQUAL(ketla_block(a, 2, 3, 0, 0).rows, 0);
    CHECK_EQUAL(ketla_block(a, 1, 1, 1, 3).rows, -1);
    CHECK_EQUAL(ketla_block(a, -1, 0, 1, 1).cols, -1);
}

TEST(an_allocated_matrix_is_column_major_in_the_backends_memory) {
    for (setting at = {0}; each_type(&at);) {
        for (int64_t rows = 0; rows <= 5; rows += 5) {
            ketla_matrix a;
            REQUIRE_OK(ketla_matrix_alloc(suite_context(), at.dtype, rows, 3, &a));
            CHECK(a.dtype == at.dtype && a.space == suite_space() && a.rows == rows && a.cols == 3);
            CHECK(rows == 0 || (a.row_stride == 1 && a.col_stride == rows));
            REQUIRE_OK(ketla_fill(suite_context(), ketla_real(2), &a));
            check_close("a", read_view(a), host_constant(rows, 3, 2), 0);
            REQUIRE_OK(ketla_matrix_free(suite_context(), &a));
            CHECK(a.data == NULL && a.flags == 0 && a.cols == 0);
            REQUIRE_OK(ketla_matrix_free(suite_context(), &a));
        }
    }
    REQUIRE_OK(ketla_matrix_free(suite_context(), NULL));
}

TEST(a_matrix_outlives_its_context_and_a_view_cannot_be_freed) {
    ketla_matrix a;
    begin_case("on another context");
    REQUIRE_OK(ketla_matrix_alloc(use_context(NULL, NULL), KETLA_C64, 4, 4, &a));
    REQUIRE_OK(ketla_fill(suite_context(), ketla_real(2), &a));
    end_case();
    check_close("a", read_view(a), host_constant(4, 4, 2), 0);
    ketla_matrix views[] = {ketla_transpose(a), ketla_conjugate(a), ketla_block(a, 0, 0, 4, 4),
                            ketla_diagonal(a)};
    for (int i = 0; i < COUNT_OF(views); i++) {
        CHECK_ERROR(ketla_matrix_free(suite_context(), &views[i]), KETLA_ERROR_ARGUMENT, "view");
    }
    REQUIRE_OK(ketla_matrix_free(suite_context(), &a));
}

static void check_failed_allocation(ketla_dtype dtype, int64_t order, ketla_status status,
                                    const char *text) {
    ketla_matrix a;
    memset(&a, 0xFF, sizeof a);
    CHECK_ERROR(ketla_matrix_alloc(suite_context(), dtype, order, order, &a), status, text);
    CHECK(a.data == NULL && a.flags == 0);
    REQUIRE_OK(ketla_matrix_free(suite_context(), &a));
}

TEST(a_failed_allocation_says_why_and_leaves_a_matrix_that_can_be_freed) {
    check_failed_allocation(0, 2, KETLA_ERROR_ARGUMENT, "type");
    check_failed_allocation(KETLA_F32, -3, KETLA_ERROR_ARGUMENT, "negative");
    check_failed_allocation(KETLA_F32, INT64_C(1) << 32, KETLA_ERROR_OVERFLOW, "overflow");
    check_failed_allocation(KETLA_F32, INT64_C(1) << 27, KETLA_ERROR_MEMORY, "memory");
    CHECK_ERROR(ketla_matrix_alloc(suite_context(), KETLA_F32, 1, 1, NULL), KETLA_ERROR_ARGUMENT,
                "matrix is null");
    check_close("a later matrix", read_view(*input(plain_setting(KETLA_F32), host_identity(2))),
                host_identity(2), 0);
}

enum { ARRAY_LENGTH = 96, MIDDLE = ARRAY_LENGTH / 2 };

/* A view around the middle of an array, with small strides of either sign. */
static ketla_matrix drawn_view(const ketla_matrix *array, int64_t rows, int64_t cols,
                               const double complex *draws) {
    int64_t numbers[3];
    for (int i = 0; i < 3; i++) {
        numbers[i] = larger(-7, smaller(7, (int64_t)(4 * creal(draws[i]))));
    }
    ketla_matrix view = ketla_block(*array, MIDDLE + numbers[0], 0, 1, 1);
    view.rows = rows;
    view.cols = cols;
    view.row_stride = numbers[1];
    view.col_stride = numbers[2];
    return view;
}

static int64_t index_in(const ketla_matrix *array, ketla_matrix view, int64_t entry) {
    int64_t offset = entry % view.rows * view.row_stride + entry / view.rows * view.col_stride;
    return (double *)view.data - (double *)array->data + offset;
}

/* Gives whether the copy is allowed. */
static bool check_copy_within(const ketla_matrix *array, ketla_matrix source, ketla_matrix target) {
    host_matrix before = fetch(array);
    host_matrix after = host_copy(before);
    bool taken[ARRAY_LENGTH] = {false};
    bool disjoint = true;
    for (int64_t i = 0; i < source.rows * source.cols; i++) {
        taken[index_in(array, source, i)] = true;
    }
    for (int64_t i = 0; i < source.rows * source.cols; i++) {
        int64_t index = index_in(array, target, i);
        disjoint = disjoint && !taken[index];
        taken[index] = true;
        after.data[index] = before.data[index_in(array, source, i)];
    }
    ketla_status status = ketla_copy(suite_context(), &source, &target);
    if (disjoint) {
        REQUIRE_OK(status);
    } else {
        CHECK_ERROR(status, KETLA_ERROR_ARGUMENT, "overlaps");
    }
    check_close("the array", fetch(array), disjoint ? after : before, 0);
    return disjoint;
}

TEST(views_overlap_exactly_when_they_share_an_entry) {
    enum { TRIALS = 1200 };
    int allowed = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        setting at = {.dtype = KETLA_F64, .space = trial % 4 ? suite_space() : KETLA_HOST};
        begin_case("trial %d", trial);
        const ketla_matrix *array = input_output(at, sample_gaussian(at.dtype, ARRAY_LENGTH, 1));
        host_matrix draws = sample_gaussian(at.dtype, 6, 1);
        int64_t rows = 2 + trial % 3;
        int64_t cols = 1 + trial / 3 % 3;
        ketla_matrix source = drawn_view(array, rows, cols, draws.data);
        ketla_matrix target = drawn_view(array, rows, cols, draws.data + 3);
        if (source.data != target.data || source.row_stride != target.row_stride) {
            allowed += check_copy_within(array, source, target);
        }
        end_case();
    }
    CHECK(allowed > TRIALS / 10 && allowed < TRIALS * 9 / 10);
}

TEST(factors_may_interleave_with_their_input_in_one_array) {
    for (setting at = {0}; each_type(&at);) {
        at.space = at.step % 2 ? at.space : KETLA_HOST;
        host_matrix values = sample_gaussian(at.dtype, 3, 36);
        const ketla_matrix *array = input_output(at, values);
        ketla_matrix views[3];
        for (int i = 0; i < 3; i++) {
            views[i] = ketla_block(*array, i, 0, 1, 1);
            views[i].rows = views[i].cols = 6;
            views[i].row_stride = 3;
            views[i].col_stride = 18;
        }
        host_matrix a = read_view(views[0]);
        REQUIRE_OK(ketla_qr(suite_context(), &views[0], &views[1], &views[2], NULL, NULL));
        check_close("a", read_view(views[0]), a, 0);
        check_factors(at.dtype, a, read_view(views[1]), read_view(views[2]));
    }
}

TEST(a_real_view_overlaps_only_the_half_of_a_complex_entry_that_it_covers) {
    float data[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    ketla_matrix pairs = ketla_strided(KETLA_C64, data, 2, 1, 2, 1);
    ketla_matrix in_the_gaps = ketla_strided(KETLA_F32, data + 3, 2, 1, 4, 1);
    ketla_matrix imaginary_parts = ketla_strided(KETLA_F32, data + 1, 2, 1, 4, 1);
    CHECK_ERROR(ketla_copy(suite_context(), &imaginary_parts, &pairs), KETLA_ERROR_ARGUMENT,
                "target overlaps source");
    REQUIRE_OK(ketla_copy(suite_context(), &in_the_gaps, &pairs));
    CHECK(data[0] == 4 && data[1] == 0 && data[2] == 3 && data[4] == 8);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(views_name_the_entries_that_they_should),
        cmocka_unit_test(an_allocated_matrix_is_column_major_in_the_backends_memory),
        cmocka_unit_test(a_matrix_outlives_its_context_and_a_view_cannot_be_freed),
        cmocka_unit_test(a_failed_allocation_says_why_and_leaves_a_matrix_that_can_be_freed),
        cmocka_unit_test(views_overlap_exactly_when_they_share_an_entry),
        cmocka_unit_test(factors_may_interleave_with_their_input_in_one_array),
        cmocka_unit_test(a_real_view_overlaps_only_the_half_of_a_complex_entry_that_it_covers),
    };
    return RUN_SUITE(argc, argv, tests);
}

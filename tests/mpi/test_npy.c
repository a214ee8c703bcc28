/* .npy files, read and written by all ranks at once. The command's own reader is the reference. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/command/files.h"
#include "tests/mpi/spread.h"

static void wait_for_all(void *unused) {
    (void)unused;
    MPI_Barrier(MPI_COMM_WORLD);
}

static void enter_shared_folder(void) {
    char path[4096] = "";
    if (is_first()) {
        enter_new_folder();
        CHECK(getcwd(path, sizeof path) != NULL);
    }
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
    assert_int_equal(chdir(path), 0);
    at_end_of_case(wait_for_all, NULL);
}

static void check_file(const char *name, ketla_dtype dtype, host_matrix expected) {
    const array *found = get_array(name);
    host_matrix entries = host_zeros(found->matrix.rows, found->matrix.cols);
    for (int64_t i = 0; i < entries.rows * entries.cols; i++) {
        ketla_scalar value = array_get(found, i % entries.rows, i / entries.rows);
        entries.data[i] = complex_of(value.re, value.im);
    }
    CHECK(found->matrix.dtype == dtype && found->dimensions == 2);
    check_close("the file", entries, expected, 0);
}

static void check_round_trip(const char *name, ketla_dtype dtype, int64_t rows, int64_t cols) {
    begin_case("%d x %d", (int)rows, (int)cols);
    host_matrix a = sample_gaussian(dtype, rows, cols);
    REQUIRE_DONE(ketla_mpi_npy_write(test_grid(), name, spread_input(dtype, next_layout(), a)));
    if (is_last()) {
        check_file(name, dtype, a);
    }
    ketla_matrix found;
    REQUIRE_DONE(ketla_mpi_npy_shape(test_grid(), name, &found));
    CHECK(found.dtype == dtype && found.rows == rows && found.cols == cols);
    const ketla_mpi_matrix *back = spread_output(dtype, next_layout(), rows, cols);
    REQUIRE_DONE(ketla_mpi_npy_read(test_grid(), name, back));
    check_close("what was read", collect(back), a, 0);
    end_case();
}

TEST(what_is_written_reads_back_exactly) {
    static const shape shapes[] = {{0, 0}, {0, 3}, {1, 1}, {1, 9}, {10, 1}, {3, 2}, {21, 18}};
    enter_shared_folder();
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(shapes); i++) {
            check_round_trip("a.npy", at.dtype, shapes[i].rows, shapes[i].cols);
        }
    }
    CHECK_EQUAL(count_files(), 1);
}

TEST(a_large_file_passes_in_pieces_even_if_one_column_is_large) {
    enter_shared_folder();
    ketla_context_options resources = {sizeof resources, .scratch_limit = 5 << 19};
    use_grid((ketla_mpi_grid_options){.resources = &resources});
    check_round_trip("a.npy", KETLA_F32, 1100, 1001);
    check_round_trip("a.npy", KETLA_F32, 550001, 2);
}

TEST(a_name_may_be_long_or_have_a_colon) {
    char name[512];
    enter_shared_folder();
    (void)snprintf(name, sizeof name, "%0250d", 0);
    CHECK(!is_first() || mkdir(name, 0777) == 0);
    (void)snprintf(name, sizeof name, "%0250d/%0200d.npy", 0, 1);
    check_round_trip(name, KETLA_F64, 5, 6);
    CHECK(!is_first() || remove(name) == 0);
    check_round_trip("nfs:run 12:30.npy", KETLA_F64, 5, 6);
}

static void put_shared(int version, const char *dictionary, const void *items, size_t size) {
    wait_for_all(NULL);
    if (is_first()) {
        put_npy("a.npy", version, dictionary, items, size);
    }
    wait_for_all(NULL);
}

static void check_read(ketla_dtype stored, ketla_dtype dtype, host_matrix expected) {
    ketla_matrix found;
    REQUIRE_DONE(ketla_mpi_npy_shape(test_grid(), "a.npy", &found));
    CHECK(found.dtype == stored && found.rows == expected.rows && found.cols == expected.cols);
    const ketla_mpi_matrix *a = spread_output(dtype, next_layout(), expected.rows, expected.cols);
    REQUIRE_DONE(ketla_mpi_npy_read(test_grid(), "a.npy", a));
    check_close("what was read", collect(a), expected, 0);
}

TEST(either_order_either_byte_order_and_other_item_types_are_read) {
    static const double complex entries[] = {1, 2, 3, 4, 5, -6};
    host_matrix expected = host_from_rows(2, 3, entries);
    enter_shared_folder();
    put_shared(1, "{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }",
               (double[]){1, 2, 3, 4, 5, -6}, 48);
    check_read(KETLA_F64, KETLA_F64, expected);
    check_read(KETLA_F64, KETLA_C64, expected);
    put_shared(2, "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
               "\0\1\0\4\0\2\0\5\0\3\377\372", 12);
    check_read(KETLA_F64, KETLA_F64, expected);
    put_shared(3, "{'descr': '>f4', 'fortran_order': False, 'shape': (2,), }",
               "\x3f\x80\0\0\x40\0\0\0", 8);
    check_read(KETLA_F32, KETLA_F32, host_from_rows(2, 1, entries));
}

TEST(a_file_that_cannot_be_read_is_named_with_the_cause) {
    static const char *const doubles =
        "{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }";
    ketla_mpi_grid *grid = test_grid();
    const ketla_mpi_matrix *a = spread_output(KETLA_F32, ALLOCATED, 2, 3);
    ketla_matrix found;
    enter_shared_folder();
    CHECK_ALL_FAIL(ketla_mpi_npy_read(grid, "a.npy", a), KETLA_ERROR_FILE,
                   "a.npy: cannot be read: No such file");
    CHECK_ALL_FAIL(ketla_mpi_npy_read(grid, ".", a), KETLA_ERROR_FILE, "not a regular file");
    put_shared(1, doubles, (double[6]){0}, 40);
    CHECK_ALL_FAIL(ketla_mpi_npy_read(grid, "a.npy", a), KETLA_ERROR_FILE, "a.npy: ");
    put_shared(1, "{'descr': '<f8', 'fortran_order': False, 'shape': (900000, 900000), }", "", 0);
    CHECK_ALL_FAIL(ketla_mpi_npy_shape(grid, "a.npy", &found), KETLA_ERROR_FILE, "a.npy: ");
    put_shared(1, doubles, (double[6]){[5] = 1e300}, 48);
    CHECK_ALL_FAIL(ketla_mpi_npy_read(grid, "a.npy", a), KETLA_ERROR_OVERFLOW, "row 1, column 2");
    CHECK_ALL_FAIL(ketla_mpi_npy_read(grid, "a.npy", spread_output(KETLA_F64, ALLOCATED, 3, 2)),
                   KETLA_ERROR_ARGUMENT, "a ");
    /* As on a machine that has not mounted the folder. */
    CHECK(!is_last() || chdir("/") == 0);
    CHECK_ALL_FAIL(ketla_mpi_npy_shape(grid, "a.npy", &found), KETLA_ERROR_FILE, "No such file");
}

TEST(a_write_that_fails_on_one_rank_leaves_the_old_file) {
    enter_shared_folder();
    host_matrix old = sample_gaussian(KETLA_F64, 3, 3);
    const ketla_mpi_matrix *a =
        spread_input(KETLA_F64, ALLOCATED, sample_gaussian(KETLA_F64, 40, 40));
    REQUIRE_DONE(
        ketla_mpi_npy_write(test_grid(), "a.npy", spread_input(KETLA_F64, ALLOCATED, old)));
    CHECK_ALL_FAIL(ketla_mpi_npy_write(test_grid(), "none/a.npy", a), KETLA_ERROR_FILE,
                   "none/a.npy: cannot be written: No such file");
    struct rlimit before, low;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    low = (struct rlimit){is_last() ? 12000 : before.rlim_cur, before.rlim_max};
    (void)signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &low), 0);
    ketla_status status = ketla_mpi_npy_write(test_grid(), "a.npy", a);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    CHECK_ALL_FAIL(status, KETLA_ERROR_FILE, "a.npy: cannot be written: File too large");
    check_file("a.npy", KETLA_F64, old);
    CHECK_EQUAL(count_files(), 1);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_written_reads_back_exactly),
        cmocka_unit_test(a_large_file_passes_in_pieces_even_if_one_column_is_large),
        cmocka_unit_test(a_name_may_be_long_or_have_a_colon),
        cmocka_unit_test(either_order_either_byte_order_and_other_item_types_are_read),
        cmocka_unit_test(a_file_that_cannot_be_read_is_named_with_the_cause),
        cmocka_unit_test(a_write_that_fails_on_one_rank_leaves_the_old_file),
    };
    return RUN_ON_RANKS(argc, argv, tests);
}

/* Matrix Market files. */
#include <string.h>
#include <unistd.h>

#include "tests/command/files.h"

#define BANNER "%%MatrixMarket matrix "

TEST(symmetry_mirrors_each_entry_and_takes_the_diagonal_once) {
    static const struct {
        const char *text;
        ketla_dtype dtype;
        double entries[8];
    } cases[] = {
        {BANNER "coordinate real symmetric\n2 2 2\n1 1 3\n2 1 5\n", KETLA_F64, {3, 5, 5, 0}},
        {BANNER "coordinate real symmetric\n2 2 2\n1 1 3\n1 2 5\n", KETLA_F64, {3, 5, 5, 0}},
        {BANNER "coordinate integer skew-symmetric\n2 2 1\n2 1 5\n", KETLA_F64, {0, -5, 5, 0}},
        {BANNER "coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n", KETLA_F64, {0, 1, 1, 1}},
        {BANNER "coordinate complex hermitian\n2 2 2\n1 1 3 0\n2 1 5 7\n",
         KETLA_C128,
         {3, 0, 5, -7, 5, 7, 0, 0}},
        {BANNER "coordinate complex symmetric\n2 2 1\n2 1 5 7\n",
         KETLA_C128,
         {0, 0, 5, 7, 5, 7, 0, 0}},
        {BANNER "array complex skew-symmetric\n2 2\n5 7\n", KETLA_C128, {0, 0, -5, -7, 5, 7, 0, 0}},
        {BANNER "array real symmetric\n2 2\n1\n2\n3\n", KETLA_F64, {1, 2, 2, 3}},
        {BANNER "array complex hermitian\n2 2\n1 0\n2 4\n3 0\n",
         KETLA_C128,
         {1, 0, 2, -4, 2, 4, 3, 0}},
    };
    enter_new_folder();
    for (int index = 0; index < COUNT_OF(cases); index++) {
        begin_case("%s", cases[index].text);
        check_array(put_text("a.mtx", cases[index].text), cases[index].dtype, 2, 2,
                    cases[index].entries);
        end_case();
    }
}

TEST(every_spelling_gives_the_same_matrix_gzipped_or_not) {
    static const char *const spellings[] = {
        BANNER "array real general\n2 3\n7\n0\n0\n0\n1.5\n-2\n",
        BANNER "coordinate real general\n% a comment\n2 3 3\n1 1 7\n1 3 1.5\n2 3 -2",
        BANNER "coordinate real general\n2 3 6\n2 3 -2\n1 1 2\n2 2 1\n1 3 1.5\n1 1 5\n2 2 -1\n",
        ("\xEF\xBB\xBF  %%matrixmarket  MATRIX\tCoordinate Real GENERAL\r\n\r\n  2  3  3\r\n\r\n"
         "1\t1\t0.7D1\r\n% between\r\n 1;3;1.5\r\n2 3 -2. % after\r\n\r\n"),
    };
    const double entries[] = {7, 0, 1.5, 0, 0, -2};
    enter_new_folder();
    for (int index = 0; index < COUNT_OF(spellings); index++) {
        begin_case("%s", spellings[index]);
        check_array(put_text("no-ending", spellings[index]), KETLA_F64, 2, 3, entries);
        check_array(put_gzipped("a.mtx.gz", spellings[index]), KETLA_F64, 2, 3, entries);
        end_case();
    }
}

TEST(matrices_without_entries_load) {
    enter_new_folder();
    check_array(put_text("a.mtx", BANNER "coordinate real general\n1 2 0\n"), KETLA_F64, 1, 2,
                (double[]){0, 0});
    check_array(put_text("a.mtx", BANNER "array real general\n0 3\n"), KETLA_F64, 0, 3, NULL);
}

TEST(bad_files_are_refused_with_line_and_cause) {
    static const char *const cases[][2] = {
        {"2 2 1\n1 1 5\n", "a.mtx:1: a Matrix Market file must begin"},
        {BANNER "coordinate real\n", "a.mtx:1: the banner must read"},
        {BANNER "coordinate quaternion general\n", "a.mtx:1: the banner has \"quaternion\""},
        {BANNER "array pattern general\n", "a.mtx:1: a pattern needs the coordinate format"},
        {BANNER "coordinate real general\n2 2\n", "a.mtx:2: expected the numbers of rows"},
        {BANNER "array real general\n-2 2\n", "a.mtx:2: expected the numbers of rows"},
        {BANNER "array real symmetric\n2 3\n", "a.mtx:2: a symmetric matrix must be square"},
        {BANNER "coordinate real general\n2 2 1\n0 1 5\n", "a.mtx:3: the row \"0\" is not"},
        {BANNER "coordinate real general\n2 2 1\n1 3 5\n", "a.mtx:3: the column \"3\" is not"},
        {BANNER "coordinate real general\n2 2 1\n1 1 5 6\n", "has 3 numbers, but this line has 4"},
        {BANNER "coordinate real general\n2 2 1\n1 1 2,5\n", "a.mtx:3: \"2,5\" is not a number"},
        {BANNER "coordinate real general\n2 2 1\n1 1 inf\n", "a.mtx:3: \"inf\" is NaN or Inf"},
        {BANNER "coordinate real general\n2 2 2\n1 1 5\n", "ends after 1 of its 2 entries"},
        {BANNER "array real general\n1 1\n5\n6\n", "a.mtx:4: more entries than the 1"},
        {BANNER "coordinate real symmetric\n2 2 2\n2 1 5\n1 2 5\n", "a.mtx:4: a symmetric file"},
        {BANNER "coordinate real skew-symmetric\n2 2 1\n1 1 5\n", "a.mtx:3: a skew-symmetric"},
    };
    enter_new_folder();
    for (int index = 0; index < COUNT_OF(cases); index++) {
        check_refused(put_text("a.mtx", cases[index][0]), cases[index][1]);
    }
}

TEST(huge_claims_are_refused_without_allocating) {
    enter_new_folder();
    check_refused(put_text("a.mtx", BANNER "array real general\n4294967296 4294967296\n1\n"),
                  "too large");
    check_refused(put_text("a.mtx", BANNER "coordinate real general\n99999999 99999999 1\n1 1 1\n"),
                  "too large");
    check_refused(put_text("a.mtx", BANNER "array real general\n0 9000000000000000000\n"),
                  "too large");
    check_refused(put_text("a.mtx", BANNER "coordinate real general\n2 2 9000000000000000000\n"),
                  "ends after 0 of");
}

TEST(a_gzipped_file_that_is_cut_short_is_refused) {
    enter_new_folder();
    put_gzipped("a.mtx.gz", BANNER "array real general\n1 1\n0.123456789012345678\n");
    CHECK(truncate("a.mtx.gz", 72) == 0);
    check_refused("a.mtx.gz", "damaged gzip data");
}

TEST(triplets_hold_the_entries_as_read_whatever_the_extents) {
    enter_new_folder();
    put_gzipped("a.mtx.gz", COORDINATE "integer skew-symmetric\n1099511627776 1099511627776 2\n"
                                       "1099511627776 3 5\n2 1 0\n");
    triplets list;
    failure why;
    assert_true(read_triplets("a.mtx.gz", (read_options){.dtype = KETLA_F32}, &list, &why));
    ketla_sparse a = triplets_describe(&list);
    const int64_t last = (INT64_C(1) << 40) - 1;
    assert_true(a.format == KETLA_COO && a.rows == last + 1 && a.count == 4);
    assert_memory_equal(a.row_indices, ((int64_t[]){last, 2, 1, 0}), 4 * sizeof(int64_t));
    assert_memory_equal(a.col_indices, ((int64_t[]){2, last, 0, 1}), 4 * sizeof(int64_t));
    assert_memory_equal(a.values, ((float[]){5, -5, 0, 0}), 4 * sizeof(float));
    triplets_free(&list);

    put_text("a.mtx", COORDINATE "real general\n2 2 9000000000000000000\n1 1 1\n");
    CHECK(!read_triplets("a.mtx", (read_options){0}, &list, &why));
    CHECK(strstr(why.message, "a.mtx:3: the file ends after 1 of") != NULL);
    CHECK(!read_triplets(put_text("a.txt", "1 1 1\n"), (read_options){0}, &list, &why));
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symmetry_mirrors_each_entry_and_takes_the_diagonal_once),
        cmocka_unit_test(every_spelling_gives_the_same_matrix_gzipped_or_not),
        cmocka_unit_test(matrices_without_entries_load),
        cmocka_unit_test(bad_files_are_refused_with_line_and_cause),
        cmocka_unit_test(huge_claims_are_refused_without_allocating),
        cmocka_unit_test(a_gzipped_file_that_is_cut_short_is_refused),
        cmocka_unit_test(triplets_hold_the_entries_as_read_whatever_the_extents),
    };
    return RUN_SUITE(argc, argv, tests);
}

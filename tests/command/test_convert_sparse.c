/* ketla convert, from and to the coordinate form. */
#include "tests/command/launch.h"

TEST(entries_come_out_sorted_summed_and_exact) {
    static const char sorted[] =
        COORDINATE "real general\n4 3 5\n1 1 0\n1 3 7\n2 1 0.30000000000000004\n2 2 0\n2 3 -inf\n";
    enter_new_folder();
    put_text("a.mtx", COORDINATE "real general\n4 3 8\n2 3 -inf\n1 3 2\n2 2 1\n2 1 0.1\n1 1 0\n"
                                 "1 3 5\n2 2 -1\n2 1 0.2\n");
    launched run = succeeded(LAUNCH("convert a.mtx b.mtx.gz"));
    assert_string_equal(run.out, "4 x 3 f64, 5 entries\n");
    check_contains(run.err, suite_backend());
    succeeded(LAUNCH("convert b.mtx.gz b.mtx"));
    assert_string_equal(get_text("b.mtx"), sorted);
}

TEST(a_symmetry_is_written_out) {
    enter_new_folder();
    put_text("a.mtx", COORDINATE "complex hermitian\n2 2 2\n2 1 0.1 2\n2 2 3 0\n");
    succeeded(LAUNCH("convert a.mtx b.mtx --dtype c64"));
    assert_string_equal(get_text("b.mtx"),
                        COORDINATE "complex general\n2 2 3\n1 2 0.1 -2\n2 1 0.1 2\n2 2 3 0\n");
}

TEST(huge_extents_cost_nothing_unless_the_output_is_dense) {
    enter_new_folder();
    put_text("a.mtx", COORDINATE "real general\n1099511627776 1099511627776 5\n1099511627776 1 1\n"
                                 "4294967297 5 2\n1 1099511627776 3\n1 7 4\n4294967297 5 5\n");
    succeeded(LAUNCH("convert a.mtx b.mtx"));
    assert_string_equal(get_text("b.mtx"),
                        COORDINATE "real general\n1099511627776 1099511627776 4\n1 7 4\n"
                                   "1 1099511627776 3\n4294967297 5 7\n1099511627776 1 1\n");
    check_failed(LAUNCH("convert a.mtx b.npy"), 1, "b.npy: a dense 1099511627776 x 1099511627776");
    check_failed(LAUNCH("convert a.mtx c.mtx --dense"), 1, "is too large");
    CHECK_EQUAL(count_files(), 2);
}

TEST(flags_change_the_form_within_matrix_market) {
    enter_new_folder();
    put_text("a.txt", "0 1e-300\nnan 0\n");
    succeeded(LAUNCH("convert a.txt a.mtx --sparse"));
    assert_string_equal(get_text("a.mtx"), COORDINATE "real general\n2 2 2\n1 2 1e-300\n2 1 nan\n");
    put_text("a.mtx", COORDINATE "real general\n2 2 2\n1 2 5\n1 2 2\n");
    assert_string_equal(succeeded(LAUNCH("convert a.mtx a.mtx --dense")).out,
                        "2 x 2 f64, 4 entries\n");
    assert_string_equal(get_text("a.mtx"),
                        "%%MatrixMarket matrix array real general\n2 2\n0\n0\n7\n0\n");
    check_failed(LAUNCH("convert a.mtx a.npy --sparse"), 2,
                 "--sparse needs an output that ends in");
    check_failed(LAUNCH("convert a.mtx b.mtx --sparse --dense"), 2, "not both");
}

TEST(a_type_that_is_too_narrow_names_the_entry) {
    enter_new_folder();
    put_text("a.mtx", COORDINATE "real general\n9 9 2\n1 1 1\n7 4 1e100\n");
    check_failed(LAUNCH("convert a.mtx b.mtx --dtype f32"), 1,
                 "a.mtx: the entry in row 7, column 4 is too large for f32");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_come_out_sorted_summed_and_exact),
        cmocka_unit_test(a_symmetry_is_written_out),
        cmocka_unit_test(huge_extents_cost_nothing_unless_the_output_is_dense),
        cmocka_unit_test(flags_change_the_form_within_matrix_market),
        cmocka_unit_test(a_type_that_is_too_narrow_names_the_entry),
    };
    return RUN_SUITE(argc, argv, tests);
}

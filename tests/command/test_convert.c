/* ketla convert, and with it the writers and the promise that no file is half written. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/command/launch.h"

TEST(every_format_gives_back_the_same_bits) {
    static const char *const names[] = {"b.npy", "b.mtx", "b.mtx.gz", "b.txt", "b.CSV", "b.tsv"};
    const double entries[] = {0.1, -1e-300, 0.1 + 0.2, 1e300, 5, 0};
    enter_new_folder();
    put_text("real.txt", "0.1 -1e-300 0.30000000000000004\n1e300 5 0\n");
    put_text("complex.txt", "0.1-1e-300j\n0.30000000000000004+1e300j\n5\n");
    for (int index = 0; index < COUNT_OF(names); index++) {
        assert_string_equal(succeeded(LAUNCH("convert real.txt %s", names[index])).out,
                            "2 x 3 f64, 6 entries\n");
        check_array(names[index], KETLA_F64, 2, 3, entries);
        succeeded(LAUNCH("convert - %s <complex.txt", names[index]));
        check_array(names[index], KETLA_C128, 3, 1, entries);
    }
}

TEST(written_files_are_as_their_formats_prescribe) {
    enter_new_folder();
    put_text("a.txt", "1 2.5\n-inf 4\n");
    succeeded(LAUNCH("convert a.txt a.mtx"));
    assert_string_equal(get_text("a.mtx"),
                        "%%MatrixMarket matrix array real general\n2 2\n1\n-inf\n2.5\n4\n");
    succeeded(LAUNCH("convert a.mtx a.csv --dtype c64"));
    assert_string_equal(get_text("a.csv"), "(1+0j),(2.5+0j)\n(-inf+0j),(4+0j)\n");
    succeeded(LAUNCH("convert a.mtx a.mtx.gz"));
    assert_memory_equal(get_text("a.mtx.gz"), "\x1F\x8B", 2);
    succeeded(LAUNCH("convert a.mtx a.npy --dtype F32"));
    const char *npy = get_text("a.npy");
    assert_memory_equal(npy, "\x93NUMPY\1\0\x76\0{'descr': '", 21);
    check_contains(npy + 10, "f4', 'fortran_order': True, 'shape': (2, 2), }");
    CHECK(npy[127] == '\n');
    assert_memory_equal(npy + 128 + 2 * sizeof(float), &(float){2.5F}, sizeof(float));
}

TEST(a_failed_run_leaves_the_old_output_and_nothing_else) {
    enter_new_folder();
    put_text("old.txt", "old");
    put_text("bad.txt", "1 2\n3\n");
    put_text("complex.txt", "1e100 2j\n");
    put_text("empty.mtx", "%%MatrixMarket matrix array real general\n0 0\n");
    put_text("big.mtx", "%%MatrixMarket matrix coordinate real general\n300 300 0\n");
    check_failed(LAUNCH("convert bad.txt old.txt"), 1, "bad.txt:2: ");
    check_failed(LAUNCH("convert complex.txt old.txt --dtype f64"), 1, "column 2 has an imaginary");
    check_failed(LAUNCH("convert complex.txt old.txt --dtype c64"), 1, "is too large for c64");
    check_failed(LAUNCH("convert empty.mtx old.txt"), 1, "cannot hold an empty matrix");
    check_failed(launch_line("ulimit -f 16; \"$ketla\" convert big.mtx old.txt"), 1,
                 "old.txt: cannot be written");
    check_failed(LAUNCH("convert big.mtx nowhere/a.txt"), 1, "nowhere/a.txt: cannot be written");
    check_failed(LAUNCH("convert big.mtx a.xlsx"), 2, "the name must end in .npy");
    assert_string_equal(get_text("old.txt"), "old");
    CHECK_EQUAL(count_files(), 5);
}

TEST(replacing_a_file_keeps_its_mode_and_links_to_it) {
    enter_new_folder();
    put_text("a.txt", "1,2\n");
    CHECK(chmod("a.txt", 0640) == 0 && symlink("a.txt", "link.txt") == 0);
    succeeded(LAUNCH("convert a.txt link.txt"));
    assert_string_equal(get_text("a.txt"), "1 2\n");
    struct stat facts;
    CHECK(stat("a.txt", &facts) == 0 && (facts.st_mode & 0777) == 0640);
}

TEST(skipped_headings_are_announced) {
    enter_new_folder();
    put_text("a.csv", "x,y\n1,2\n");
    assert_string_equal(succeeded(LAUNCH("convert a.csv a.npy")).err,
                        "a.csv: skipped 1 line of headings\n");
}

TEST(a_file_name_stays_text_in_json) {
    enter_new_folder();
    put_text("\"\xCF\x88\\\n.txt", "1 2\n");
    assert_string_equal(succeeded(LAUNCH("convert --json '\"\xCF\x88\\\n.txt' b.npy")).out,
                        "{\"command\": \"convert\", \"input\": \"\\\"\xCF\x88\\\\\\u000a.txt\", "
                        "\"output\": \"b.npy\", \"rows\": 1, \"cols\": 2, \"dtype\": \"f64\", "
                        "\"entries\": 2, \"sparse\": false}\n");
    check_contains(succeeded(LAUNCH("convert --json b.npy '\xE9.txt'")).out, "\"\\ufffd.txt\"");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_back_the_same_bits),
        cmocka_unit_test(written_files_are_as_their_formats_prescribe),
        cmocka_unit_test(a_failed_run_leaves_the_old_output_and_nothing_else),
        cmocka_unit_test(replacing_a_file_keeps_its_mode_and_links_to_it),
        cmocka_unit_test(skipped_headings_are_announced),
        cmocka_unit_test(a_file_name_stays_text_in_json),
    };
    return RUN_SUITE(argc, argv, tests);
}

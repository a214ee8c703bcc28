/* The readers under a cap on memory, and in other locales. */
#include <string.h>

#include "tests/command/launch.h"

TEST(huge_claims_are_refused_under_a_cap_of_one_gigabyte) {
#ifdef __SANITIZE_ADDRESS__
    skip_because("AddressSanitizer needs terabytes of address space");
#endif
    enter_new_folder();
    const struct {
        const char *name, *message;
    } cases[] = {
        {put_npy("a.npy", 1, "{'descr': '<f8', 'fortran_order': False, 'shape': (15000, 15000), }",
                 "", 0),
         "too large"},
        {put_npy("b.npy", 1, "{'descr': '|i1', 'fortran_order': True, 'shape': (4000000000, 9), }",
                 "", 0),
         "too large"},
        {put_bytes("c.npy", "\x93NUMPY\2\0\xFF\xFF\xFF\x7F", 12), "too large"},
        {put_text("d.mtx", "%%MatrixMarket matrix array real general\n15000 15000\n1\n"),
         "too large"},
        {put_gzipped("e.mtx.gz", COORDINATE "real general\n15000 15000 1\n1 1 1\n"), "too large"},
        {put_text("f.mtx", COORDINATE "real general\n9 9 900000000000\n1 1 1\n"), "900000000000"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        check_failed(
            launch_line("ulimit -v 1000000; OMP_NUM_THREADS=1 \"$ketla\" convert %s out.npy",
                        cases[i].name),
            1, cases[i].message);
    }
    CHECK_EQUAL(count_files(), COUNT_OF(cases));
}

/* Turkish has a decimal comma, and its capital I is not that of i. */
TEST(files_are_read_and_written_alike_in_any_locale) {
    enter_new_folder();
    if (launch_line("localedef -i tr_TR -f ISO-8859-9 ./trial").exit_code != 0) {
        skip_because("localedef cannot make a locale: Debian's package locales is missing");
    }
    put_text("a.mtx",
             "%%MATRIXMARKET MATRIX COORDINATE REAL SYMMETRIC\r\n1 1 1\r\n1 1 1.25D-1\r\n");
    put_text("a.csv", "\xEF\xBB\xBF"
                      "0,125;0\r\n");
    launched run =
        launch_line("export LOCPATH=$PWD LC_ALL=trial; locale decimal_point; "
                    "\"$ketla\" svd a.mtx --algorithm VENDOR && \"$ketla\" svd a.csv; rm -r trial");
    CHECK_THAT(strcmp(run.out, ",\n0.125\n0.125\n") == 0, "it printed %s%s", run.out, run.err);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(huge_claims_are_refused_under_a_cap_of_one_gigabyte),
        cmocka_unit_test(files_are_read_and_written_alike_in_any_locale),
    };
    return RUN_SUITE(argc, argv, tests);
}

/* Plain tables, and numbers as text. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "tests/command/files.h"
#include "tools/formats/number.h"

#define OCTAVE "# Created by Octave 7.3.0\n# name: A\n"

TEST(every_spelling_of_a_table_gives_the_same_matrix) {
    static const char *const spellings[] = {
        "1.5 -2 300\n4 0.25 6\n",
        "1.5 -2 300\n4 0.25 6",
        "# made by savetxt\n1.500e+00 -2.000e+00 3.000e+02\n4.0e+00 2.5e-01 6.0e+00\n# end\n",
        "1.5 -2 300\r\n4 0.25 6\r\n",
        "1.5 -2 300\r4 0.25 6\r",
        ("\xEF\xBB\xBF"
         "1.5,-2,300\r\n4,0.25,6\r\n"),
        "\n\n   1.5   -2  300  \n \t\n   4  .25   +6. # the last\n\n",
        "1.5\t-2\t300\n4\t0.25\t6\t\n",
        "\t1.5 \t -2 300\n\t4 0.25\t6\n",
        "1.5, -2, 300\n4,\t0.25 ,6\n",
        "1.5,\t-2,\t300\n4,\t0.25,\t6\n",
        "1.5;-2;300;\n;;;\n4;0.25;6;\n",
        "sep=;\n1,5;-2;300\n4;0,25;6\n",
        "1,5\t-2\t300\n4\t0,25\t6\n",
        "\"1,5\",\"-2\",\"300\"\n4,\"0,25\",6\n",
        ",,,\n,1.5,-2,300\n,4,0.25,6\n",
        ",x,y,z\n,1.5,-2,300\n,4,0.25,6\n",
        "*** Couplings ***\n1.5 -2 300\n4 0.25 6\n",
        "The couplings\n1.5 -2 300\n4 0.25 6\n",
        (OCTAVE "# type: matrix\n# rows: 2\n# columns: 3\n 1.5 -2 300\n 4 0.25 6\n\n\n"),
        "# type: sparse matrix\n1.5 -2 300\n4 0.25 6\n",
        "Couplings\n\nx,y,\"z, total\"\n1.5,-2,300\n4,0.25,6\n",
        "% from Fortran\n0.15D+01 -2.0d0 3.0E2\n4.0Q0 25.0-002 0.6+001\n",
        ("1.5 \xE2\x88\x92"
         "2 300\n4 0.25 6\n"),
    };
    enter_new_folder();
    for (int index = 0; index < COUNT_OF(spellings); index++) {
        begin_case("%s", spellings[index]);
        check_array(put_text("a.txt", spellings[index]), KETLA_F64, 2, 3,
                    (double[]){1.5, -2, 300, 4, 0.25, 6});
        end_case();
    }
}

TEST(complex_entries_make_the_whole_table_complex) {
    static const char *const spellings[] = {
        " (1.0e+00+0.0e+00j)  (2.0e+00-3.0e+00j)\n (0.0e+00+4.0e+00j)  (-5.0e+00+1.0e+02j)\n",
        "(1+0j),(2+-3j)\n4j,(-5.0+100j)\n",
        "1,2 - 3i\n4I,-5.0+100.0J\n",
        "(1.0,0.0) ( 2.0, -3.0)\n(0,4) (-5,1D2)\n",
    };
    enter_new_folder();
    for (int index = 0; index < COUNT_OF(spellings); index++) {
        begin_case("%s", spellings[index]);
        check_array(put_text("a.txt", spellings[index]), KETLA_C128, 2, 2,
                    (double[]){1, 0, 2, -3, 0, 4, -5, 100});
        end_case();
    }
}

TEST(a_single_row_or_column_keeps_its_shape) {
    enter_new_folder();
    check_array(put_text("row.txt", "1 2 3\n"), KETLA_F64, 1, 3, (double[]){1, 2, 3});
    check_array(put_text("named.txt", "A row\n1 5 7\n"), KETLA_F64, 1, 3, (double[]){1, 5, 7});
    check_array(put_text("titled.txt", "A column\n1\n2\n"), KETLA_F64, 2, 1, (double[]){1, 2});
    check_array(put_gzipped("column.txt.gz", "1\n2\n3\n"), KETLA_F64, 3, 1, (double[]){1, 2, 3});
}

TEST(a_title_that_stands_apart_is_not_taken_for_headings) {
    enter_new_folder();
    check_array(put_text("a.txt", "A =\n\n 1 2 3\n 2 4 5\n"), KETLA_F64, 2, 3,
                (double[]){1, 2, 3, 2, 4, 5});
}

TEST(bad_and_ambiguous_tables_are_refused_with_line_and_cause) {
    static const char *const cases[][2] = {
        {"", "a.csv: the file holds no numbers"},
        {"# nothing\nbut words\n", "a.csv: the file holds no numbers"},
        {"1 2\r\n\r\n3\r\n", "a.csv:3: this row has a length of 1, but that on line 1 has 2"},
        {"1,2,3\n4,,6\n", "a.csv:2: column 2 is empty"},
        {"1\t\t3\n4\t5\t\n", "a.csv:1: column 2 is empty"},
        {",0,1\n0,5,6\n1,7,8\n", "a.csv:2: column 1 is filled here but empty on line 1"},
        {",a,b\n0,1.5,2\n1,3,4\n", "a.csv:2: column 1 alone has no heading"},
        {"\"\",\"a\"\n\"1\",1.5\n", "a.csv:2: column 1 alone has no heading"},
        {"\"V1\" \"V2\"\n\"1\" 2 1\n\"2\" 1 2\n", "a.csv:2: the first column has no heading"},
        {"a,b\n1,2,1\n2,1,2\n", "a.csv:2: the first column has no heading"},
        {"   a    b\n0  2.0  1.0\n1  1.0  2.0\n", "a.csv:2: the first column has no heading"},
        {"\"a\" \"b\"\n\"2\" 2 1\n\"5\" 1 2\n", "a.csv:2: the first column has no heading"},
        {OCTAVE "# type: sparse matrix\n# nnz: 1\n1 1 5\n",
         "a.csv:3: Octave's type \"sparse matrix\""},
        {OCTAVE "# type: float diagonal matrix\r\n1\r\n1\r\n", "a.csv:3: Octave's type"},
        {OCTAVE "# type: double_range\n1 5 1\n", "a.csv:3: Octave's type"},
        {OCTAVE "# type: matrix\n1 2\n\n# name: B\n# type: matrix\n3 4\n",
         "a.csv:7: this is a second"},
        {"a b\tc\n1 000\t2 000,5\n3 000\t4 000\n", "a.csv:2: the space in \"1 000\" may separate"},
        {"**** ****\n1 2\n", "a.csv:1: \"****\" is not a number"},
        {"1 2\n3 four\n", "a.csv:2: \"four\" is not a number"},
        {"1.2.3\n4\n", "a.csv:1: \"1.2.3\" is not a number"},
        {"NA,NA\n1,2\n", "a.csv:1: \"NA\" is not a number"},
        {"1,2\n#N/A,4\n", "a.csv:2: \"#N/A\" is not a number"},
        {"1,50%\n", "a.csv:1: \"50%\" is not a number"},
        {"1,(2.5)\n", "a.csv:1: \"(2.5)\" is not a number"},
        {"1 2.5-3.5\n", "a.csv:1: \"2.5-3.5\" is not a number"},
        {"1 0x10\n", "a.csv:1: \"0x10\" is not a number"},
        {"1,5 2,5\n", "a.csv:1: \"5 2\" is not a number; write a decimal point"},
        {"1;2\n1,234;5\n6;7\n", "a.csv:2: the comma in \"1,234\" may be decimal or separate"},
        {"1,5;2\n1.234;5\n", "a.csv:2: \"1,5\" and \"1.234\" mix commas and points"},
        {"1 2\n3 1e999\n", "a.csv:2: \"1e999\" is too large for f64"},
        {"1 2\nNaN 4\n", "a.csv:2: \"NaN\" is NaN or Inf"},
        {"(1-infj)\n", "a.csv:1: \"(1-infj)\" is NaN or Inf"},
    };
    enter_new_folder();
    for (int index = 0; index < COUNT_OF(cases); index++) {
        check_refused(put_text("a.csv", cases[index][0]), cases[index][1]);
    }
    check_refused(put_bytes("wide.txt", "\xFF\xFE\x31\0\n\0", 6), "nor UTF-8 text");
    check_refused("missing.txt", "missing.txt: cannot be opened");
    check_refused(".", ".: cannot be read");
}

TEST(printed_numbers_are_short_and_read_back_exactly) {
    assert_string_equal(format_real(0.1, KETLA_F64).text, "0.1");
    assert_string_equal(format_real(0.1F, KETLA_C64).text, "0.1");
    assert_string_equal(format_real(0.1 + 0.2, KETLA_F64).text, "0.30000000000000004");
    const double values[] = {DBL_MAX, -DBL_MIN, DBL_TRUE_MIN, M_PI, 1 + DBL_EPSILON, -INFINITY};
    for (int index = 0; index < COUNT_OF(values); index++) {
        double back = 0;
        CHECK(parse_real(format_real(values[index], KETLA_F64).text, &back));
        CHECK(back == values[index]);
        CHECK(parse_real(format_real((float)values[index], KETLA_F32).text, &back));
        CHECK((float)back == (float)values[index]);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_table_gives_the_same_matrix),
        cmocka_unit_test(complex_entries_make_the_whole_table_complex),
        cmocka_unit_test(a_single_row_or_column_keeps_its_shape),
        cmocka_unit_test(a_title_that_stands_apart_is_not_taken_for_headings),
        cmocka_unit_test(bad_and_ambiguous_tables_are_refused_with_line_and_cause),
        cmocka_unit_test(printed_numbers_are_short_and_read_back_exactly),
    };
    return RUN_SUITE(argc, argv, tests);
}

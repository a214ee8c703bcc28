/* ketla matmul, with every mix of dense and sparse operands. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/command/launch.h"

/* Unsorted, with a repeat: [1 2 0; 0 0 3] and [4 0; -2 5; 0 6]. */
static void put_operands(void) {
    enter_new_folder();
    put_text("a.mtx", COORDINATE "real general\n2 3 4\n2 3 3\n1 2 5\n1 1 1\n1 2 -3\n");
    put_text("b.mtx", COORDINATE "integer general\n3 2 4\n3 2 6\n1 1 4\n2 2 5\n2 1 -2\n");
    put_text("a.txt", "1 2 0\n0 0 3\n");
    put_text("b.txt", "4 0\n-2 5\n0 6\n");
}

static const double product[] = {0, 10, 0, 18};

TEST(a_sparse_product_is_sorted_and_keeps_what_cancels) {
    static const char *const flags[] = {"", "--algorithm vendor", "--algorithm gustavson",
                                        "--repeatable"};
    put_operands();
    for (int index = 0; index < COUNT_OF(flags); index++) {
        launched run = succeeded(LAUNCH("matmul a.mtx b.mtx -o c.mtx %s", flags[index]));
        assert_string_equal(run.out, "2 x 2 f64, 3 entries\n");
        assert_string_equal(get_text("c.mtx"),
                            COORDINATE "real general\n2 2 3\n1 1 0\n1 2 10\n2 2 18\n");
        check_contains(run.err, suite_backend());
        CHECK(number_after(run.err, "products") == 4);
    }
}

TEST(every_mix_of_operands_gives_the_product_in_every_type) {
    static const char *const mixes[][2] = {{"a.mtx b.mtx", "sparse entries"},
                                           {"a.mtx b.txt", "spmm"},
                                           {"a.txt b.mtx", "spmm"},
                                           {"a.txt b.txt", "gemm"}};
    put_operands();
    for (int index = 0; index < COUNT_OF(mixes); index++) {
        for (ketla_dtype dtype = KETLA_F32; dtype <= KETLA_C128; dtype++) {
            launched run = succeeded(
                LAUNCH("matmul %s -o c.npy --dtype %s", mixes[index][0], ketla_dtype_name(dtype)));
            check_contains(run.out, "4 entries");
            check_contains(run.err, mixes[index][1]);
            check_array("c.npy", dtype, 2, 2,
                        ketla_dtype_is_complex(dtype) ? (double[]){0, 0, 10, 0, 0, 0, 18, 0}
                                                      : product);
        }
    }
    succeeded(LAUNCH("matmul a.mtx b.txt -o c.mtx"));
    check_contains(get_text("c.mtx"), "array real");
}

TEST(operands_are_promoted_to_one_type) {
    put_operands();
    put_text("i.mtx", COORDINATE "complex hermitian\n2 2 1\n2 1 0 1\n");
    succeeded(LAUNCH("matmul i.mtx a.mtx -o c.csv"));
    check_array("c.csv", KETLA_C128, 2, 3, (double[]){0, 0, 0, 0, 0, -3, 0, 1, 0, 2, 0, 0});
    succeeded(LAUNCH("convert a.txt a.npy --dtype c64"));
    succeeded(LAUNCH("convert b.txt b.npy --dtype f32"));
    check_contains(succeeded(LAUNCH("matmul a.npy b.npy")).out, "c64");
    check_contains(succeeded(LAUNCH("matmul a.npy b.mtx")).out, "c128");
    check_failed(LAUNCH("matmul i.mtx a.mtx --dtype f64"), 1,
                 "i.mtx: the entry in row 2, column 1 has an imaginary part");
}

TEST(vectors_multiply_as_in_numpy) {
    put_operands();
    put_npy("v.npy", 1, "{'descr': '|i1', 'fortran_order': False, 'shape': (3,), }", "\1\2\3", 3);
    succeeded(LAUNCH("matmul a.mtx v.npy -o c.npy"));
    check_array("c.npy", KETLA_F64, 2, 1, (double[]){5, 9});
    CHECK_EQUAL(get_array("c.npy")->dimensions, 1);
    succeeded(LAUNCH("matmul v.npy b.mtx -o c.npy"));
    check_array("c.npy", KETLA_F64, 2, 1, (double[]){0, 28});
    succeeded(LAUNCH("matmul v.npy v.npy -o c.npy"));
    check_array("c.npy", KETLA_F64, 1, 1, (double[]){14});
    CHECK_EQUAL(get_array("c.npy")->dimensions, 0);
}

TEST(empty_operands_and_pipes_are_ordinary) {
    put_operands();
    put_text("zero.mtx", COORDINATE "real general\n2 2 0\n");
    succeeded(LAUNCH("matmul zero.mtx a.mtx -o c.mtx"));
    assert_string_equal(get_text("c.mtx"), COORDINATE "real general\n2 3 0\n");
    put_text("wide.mtx", COORDINATE "real general\n0 2 0\n");
    put_text("tall.mtx", COORDINATE "real general\n2 0 0\n");
    succeeded(LAUNCH("matmul tall.mtx wide.mtx -o c.npy"));
    check_array("c.npy", KETLA_F64, 2, 2, (double[]){0, 0, 0, 0});
    put_text("swap.mtx", COORDINATE "pattern symmetric\n2 2 1\n2 1\n");
    succeeded(LAUNCH("matmul - - -o c.mtx.gz <swap.mtx"));
    check_array("c.mtx.gz", KETLA_F64, 2, 2, (double[]){1, 0, 0, 1});
}

TEST(json_replaces_the_text_and_the_summary) {
    put_operands();
    launched run = succeeded(LAUNCH("matmul a.mtx b.mtx -o c.mtx --json --algorithm gustavson"));
    check_contains(run.out, "\"inputs\": [\"a.mtx\", \"b.mtx\"], \"output\": \"c.mtx\", \"rows\": "
                            "2, \"cols\": 2, \"dtype\": \"f64\", \"entries\": 3, \"sparse\": true");
    check_contains(run.out, "\"seconds\"");
    assert_string_equal(run.err, "");
}

TEST(a_refusal_names_its_cause_and_leaves_the_old_output) {
    put_operands();
    put_text("old.npy", "old");
    put_text("bad.mtx", COORDINATE "real general\n3 2 1\n4 1 1\n");
    put_text("big.mtx", COORDINATE "real general\n9999999 9999999 1\n1 1 1\n");
    check_failed(LAUNCH("matmul a.mtx a.txt -o old.npy"), 1, "a.mtx is 2 x 3 and a.txt is 2 x 3");
    check_failed(LAUNCH("matmul a.mtx bad.mtx -o old.npy"), 1, "bad.mtx:3: the row \"4\"");
    check_failed(LAUNCH("matmul big.mtx big.mtx -o old.npy"), 1,
                 "old.npy: a dense 9999999 x 9999999 f64 matrix is too large");
    check_failed(LAUNCH("matmul a.mtx b.mtx -o old.npy --algorithm lu"), 2, "algorithm");
    check_failed(LAUNCH("matmul a.txt b.mtx -o old.npy --algorithm gustavson"), 2, "dense operand");
    check_failed(LAUNCH("matmul a.mtx b.mtx -o c"), 2, "the name must end in");
    assert_string_equal(get_text("old.npy"), "old");
    CHECK_EQUAL(count_files(), 7);
}

/* A column of ones times a row of ones, whose values alone would fill this machine's memory. */
TEST(a_product_beyond_memory_is_refused_with_its_count) {
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    long order = lround(sqrt(memory / (double)ketla_dtype_size(KETLA_C128)));
    enter_new_folder();
    succeeded(launch_line("{ echo '%s'; echo %ld 1 %ld; seq -f '%%.0f 1' %ld; } >a.mtx;"
                          "awk 'NR == 1 {print; next} {print $2, $1, $3}' a.mtx >b.mtx",
                          COORDINATE "pattern general", order, order, order));
    char count[64];
    (void)snprintf(count, sizeof count, "%ld entries", order * order);
    check_failed(LAUNCH("matmul a.mtx b.mtx -o c.mtx --dtype c128"), 1, count);
    CHECK_EQUAL(count_files(), 2);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sparse_product_is_sorted_and_keeps_what_cancels),
        cmocka_unit_test(every_mix_of_operands_gives_the_product_in_every_type),
        cmocka_unit_test(operands_are_promoted_to_one_type),
        cmocka_unit_test(vectors_multiply_as_in_numpy),
        cmocka_unit_test(empty_operands_and_pipes_are_ordinary),
        cmocka_unit_test(json_replaces_the_text_and_the_summary),
        cmocka_unit_test(a_refusal_names_its_cause_and_leaves_the_old_output),
        cmocka_unit_test(a_product_beyond_memory_is_refused_with_its_count),
    };
    return RUN_SUITE(argc, argv, tests);
}

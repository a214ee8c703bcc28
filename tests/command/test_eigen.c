/* ketla tridiag, and what it shares with eigh on large input. */
#include <math.h>
#include <stdio.h>

#include "tests/command/launch.h"

static const double TOLERANCE = 1e-13;

/* Writes d.txt and e.txt of the second difference, and gives its eigenvalues. */
static const double *put_second_difference(int order) {
    succeeded(
        launch_line("yes 2 | head -n %d >d.txt; yes -- -1 | head -n %d >e.txt", order, order - 1));
    double *values = case_allocate(order, sizeof *values);
    for (int k = 0; k < order; k++) {
        values[k] = 2 - 2 * cos(M_PI * (k + 1) / (order + 1));
    }
    return values;
}

TEST(tridiag_selects_by_index_and_by_range_with_each_algorithm) {
    static const char *const algorithms[] = {"auto", "vendor", "bisection", "divide"};
    enter_new_folder();
    const double *values = put_second_difference(9);
    for (int index = 0; index < COUNT_OF(algorithms); index++) {
        const char *algorithm = algorithms[index];
        begin_case("%s", algorithm);
        launched run = succeeded(LAUNCH("tridiag d.txt e.txt --algorithm %s", algorithm));
        check_printed(run.out, values, 9, TOLERANCE);
        CHECK_BOUND("residual", number_after(run.err, "residual"), TOLERANCE);
        run = succeeded(LAUNCH("tridiag d.txt e.txt --algorithm %s --index 6:", algorithm));
        check_printed(run.out, values + 6, 3, TOLERANCE);
        run = succeeded(LAUNCH("tridiag d.txt e.txt --algorithm %s --range 1:2.1", algorithm));
        check_printed(run.out, values + 3, 2, TOLERANCE);
        end_case();
    }
    check_printed(succeeded(LAUNCH("tridiag d.txt e.txt --range 5:")).out, NULL, 0, 0);
    check_failed(LAUNCH("tridiag d.txt e.txt --index 0:10"), 1, "past the matrix's 9 eigenvalues");
    check_failed(LAUNCH("tridiag d.txt e.txt --algorithm gram"), 2, "algorithm");
}

TEST(tridiag_writes_values_and_vectors) {
    enter_new_folder();
    put_text("d.txt", "0 0 0\n");
    put_text("e.txt", "3 4\n");
    const char *text = succeeded(LAUNCH("tridiag d.txt e.txt --index 1:2 -o p --json")).out;
    check_contains(text, "\"inputs\": [\"d.txt\", \"e.txt\"], \"rows\": 3, \"cols\": 3");
    CHECK_BOUND("residual", number_after(text, "\"residual\":"), TOLERANCE);
    CHECK_BOUND("w", fabs(array_get(get_array("p.w.npy"), 0, 0).re), TOLERANCE);
    const array *v = get_array("p.v.npy");
    assert_true(v->matrix.rows == 3 && v->matrix.cols == 1);
    for (int row = 0; row < 3; row++) {
        CHECK_BOUND("v", fabs(array_get(v, row, 0).re - (double[]){0.8, 0, -0.6}[row]), TOLERANCE);
    }
}

TEST(the_off_diagonal_may_have_a_padding_zero_at_one_end) {
    static const char *const forms[] = {"2 3\n", "0 2 3\n", "2\n3\n0\n"};
    enter_new_folder();
    put_text("d.txt", "0 1 0\n");
    double root = sqrt(53);
    for (int index = 0; index < COUNT_OF(forms); index++) {
        put_text("e.txt", forms[index]);
        check_printed(succeeded(LAUNCH("tridiag d.txt e.txt")).out,
                      (double[]){(1 - root) / 2, 0, (1 + root) / 2}, 3, TOLERANCE);
    }
    put_text("e.txt", "0 0 0\n");
    check_printed(succeeded(LAUNCH("tridiag d.txt e.txt")).out, (double[]){0, 0, 1}, 3, TOLERANCE);
    put_text("one.txt", "7\n");
    put_text("zero.txt", "0\n");
    put_text("none.mtx", "%%MatrixMarket matrix array real general\n0 1\n");
    check_printed(succeeded(LAUNCH("tridiag one.txt zero.txt")).out, (double[]){7}, 1, TOLERANCE);
    check_printed(succeeded(LAUNCH("tridiag one.txt none.mtx")).out, (double[]){7}, 1, TOLERANCE);
    check_printed(succeeded(LAUNCH("tridiag none.mtx none.mtx -o p")).out, NULL, 0, 0);
}

TEST(an_off_diagonal_that_does_not_fit_is_refused) {
    static const struct {
        const char *text, *message;
    } cases[] = {
        {"0 1 0\n", "a zero at both ends"},
        {"1 2 3\n", "no padding zero at either end"},
        {"1\n", "e.txt: the off-diagonal needs one value fewer than the 3 of d.txt"},
        {"1 2\n3 4\n", "e.txt: tridiag needs one row or one column, not 2 x 2"},
        {"1 2j\n", "e.txt: tridiag needs real entries"},
        {"1 nan\n", "e.txt:1"},
    };
    enter_new_folder();
    put_text("d.txt", "1 2 3\n");
    for (int index = 0; index < COUNT_OF(cases); index++) {
        put_text("e.txt", cases[index].text);
        check_failed(LAUNCH("tridiag d.txt e.txt -o p"), 1, cases[index].message);
    }
    CHECK_EQUAL(count_files(), 2);
}

TEST(a_tolerance_skips_the_vectors_and_widens_the_comparison) {
    enter_new_folder();
    const double *values = put_second_difference(40);
    launched run = succeeded(LAUNCH("tridiag d.txt e.txt --tolerance 1e-3"));
    check_printed(run.out, values, 40, 1e-3);
    check_contains(run.err, "no vectors were computed");
    run = succeeded(
        LAUNCH("compare tridiag d.txt e.txt --tolerance 1e-3 --backend cpu,%s", suite_backend()));
    check_contains(run.out, "(bound 2.000e-03)");
    run = succeeded(LAUNCH("compare tridiag d.txt e.txt --backend cpu,%s", suite_backend()));
    check_contains(run.out, "tridiag of d.txt and e.txt, 40 x 40 f64");
    check_contains(run.out, "the backends agree");
    CHECK_BOUND("orthogonality", number_after(run.out, "orthogonality"), 1e-12);
}

TEST(a_range_that_outgrows_its_room_runs_again) {
    enum { ORDER = 4100 };
    enter_new_folder();
    succeeded(launch_line("seq %d >d.txt; yes 0 | head -n %d >e.txt", ORDER, ORDER));
    launched run = succeeded(LAUNCH("tridiag d.txt e.txt --dtype f32 --range 1.5: -o p"));
    CHECK(number_after(run.err, "rank") == ORDER - 1);
    CHECK_BOUND("residual", number_after(run.err, "residual"), 1e-5);
    CHECK_EQUAL(get_array("p.v.npy")->matrix.cols, ORDER - 1);
}

TEST(large_eigh_computes_vectors_only_for_a_file) {
    enum { ORDER = 1025 };
    enter_new_folder();
    const double *values = put_second_difference(ORDER);
    FILE *file = fopen("a.mtx", "w");
    assert_non_null(file);
    (void)fprintf(file, "%sreal symmetric\n%d %d %d\n", COORDINATE, ORDER, ORDER, 2 * ORDER - 1);
    for (int row = 1; row <= ORDER; row++) {
        (void)fprintf(file, "%d %d 2\n", row, row);
        if (row > 1) {
            (void)fprintf(file, "%d %d -1\n", row, row - 1);
        }
    }
    assert_int_equal(fclose(file), 0);
    launched run = succeeded(LAUNCH("eigh a.mtx --algorithm two_stage"));
    check_printed(run.out, values, ORDER, 1e-12);
    check_contains(run.err, "no vectors were computed");
    check_contains(succeeded(LAUNCH("eigh a.mtx --index 0:3 --json")).out, "\"residual\": null");
    run = succeeded(LAUNCH("eigh a.mtx --index 0:3 -o p"));
    check_printed(run.out, values, 3, 1e-12);
    CHECK_BOUND("residual", number_after(run.err, "residual"), 1e-12);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tridiag_selects_by_index_and_by_range_with_each_algorithm),
        cmocka_unit_test(tridiag_writes_values_and_vectors),
        cmocka_unit_test(the_off_diagonal_may_have_a_padding_zero_at_one_end),
        cmocka_unit_test(an_off_diagonal_that_does_not_fit_is_refused),
        cmocka_unit_test(a_tolerance_skips_the_vectors_and_widens_the_comparison),
        cmocka_unit_test(a_range_that_outgrows_its_room_runs_again),
        cmocka_unit_test(large_eigh_computes_vectors_only_for_a_file),
    };
    return RUN_SUITE(argc, argv, tests);
}

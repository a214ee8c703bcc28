/* ketla tridiag and eigsh, and what they share with eigh. */
#include <math.h>
#include <stdio.h>

#include "tests/command/launch.h"
#include "tools/factorizations/trial.h"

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

/* Hopping by i round a ring, whose values are -2 cos(2 pi j / 40), nearly all twice. */
static const double *put_ring(void) {
    enum { SITES = 40 };
    FILE *file = fopen("ring.mtx", "w");
    assert_non_null(file);
    (void)fprintf(file, "%scomplex hermitian\n%d %d %d\n", COORDINATE, SITES, SITES, SITES);
    double *values = case_allocate(SITES, sizeof *values);
    for (int site = 1; site <= SITES; site++) {
        bool closes = site == 1;
        (void)fprintf(file, "%d %d 0 %d\n", closes ? SITES : site, closes ? 1 : site - 1,
                      closes ? -1 : 1);
        int wave = site / 2;
        values[site - 1] = -2 * cos(2 * M_PI * wave / SITES);
    }
    assert_int_equal(fclose(file), 0);
    return values;
}

TEST(eigsh_gives_the_lowest_values_of_sparse_and_dense_files) {
    enter_new_folder();
    const double *values = put_ring();
    launched run = succeeded(LAUNCH("eigsh ring.mtx -k 5"));
    check_printed(run.out, values, 5, TOLERANCE);
    check_contains(run.err, "lanczos");
    CHECK(number_after(run.err, "steps") >= 5);
    CHECK_BOUND("residual", number_after(run.err, "residual"), TOLERANCE);
    succeeded(LAUNCH("convert ring.mtx ring.npy"));
    check_printed(succeeded(LAUNCH("eigsh ring.npy -k3 --dtype c64")).out, values, 3, 1e-5);
    run = succeeded(LAUNCH("compare eigsh ring.mtx --pairs 4 --backend cpu,%s", suite_backend()));
    check_contains(run.out, "eigsh of ring.mtx, 40 x 40 c128");
    check_contains(run.out, "the backends agree");
}

TEST(eigsh_sums_repeats_and_writes_values_and_vectors) {
    enter_new_folder();
    put_text("a.mtx", COORDINATE "real general\n3 3 5\n2 1 12\n1 2 5\n1 1 -9\n1 2 7\n2 2 -16\n");
    const char *text = succeeded(LAUNCH("eigsh a.mtx -k 1 -o p --json")).out;
    check_contains(text, "\"command\": \"eigsh\"");
    CHECK(number_after(text, "\"steps\":") == 2);
    CHECK_BOUND("w", fabs(array_get(get_array("p.w.npy"), 0, 0).re + 25), TOLERANCE);
    const array *v = get_array("p.v.npy");
    assert_true(v->matrix.rows == 3 && v->matrix.cols == 1);
    for (int row = 0; row < 3; row++) {
        CHECK_BOUND("v", fabs(array_get(v, row, 0).re - (double[]){-0.6, 0.8, 0}[row]), TOLERANCE);
    }
    put_text("zero.mtx", COORDINATE "real general\n3 3 0\n");
    check_printed(succeeded(LAUNCH("eigsh zero.mtx -k 2")).out, (double[]){0, 0}, 2, 0);
}

TEST(eigsh_refuses_a_matrix_that_does_not_suit) {
    static const struct {
        const char *text, *message;
    } cases[] = {
        {COORDINATE "real general\n3 3 3\n1 3 2\n2 1 1\n1 2 1.5\n",
         "not Hermitian: the entry in row 3, column 1 differs by 2 from that in row 1, column 3"},
        {COORDINATE "complex general\n2 2 1\n2 2 1 3\n", "has an imaginary part of size 3"},
        {"1 2\n3 4\n", "not Hermitian: the entry in row 2, column 1"},
        {COORDINATE "real general\n2 3 0\n", "eigsh needs a square matrix, not 2 x 3"},
        {COORDINATE "real general\n2 2 1\n1 1 inf\n", "matrix:3"},
        {COORDINATE "real general\n1099511627776 1099511627776 1\n1 1 1\n", "too large"},
        {"1\n", "-k goes past the matrix's 1 eigenvalues"},
    };
    enter_new_folder();
    for (int index = 0; index < COUNT_OF(cases); index++) {
        put_text("matrix", cases[index].text);
        check_failed(LAUNCH("eigsh matrix -k 2 -o p"), 1, cases[index].message);
    }
    CHECK_EQUAL(count_files(), 1);
}

/* A scratch limit stands in for a device that the matrix nearly fills. */
TEST(eigh_refuses_a_graded_matrix_whose_small_values_it_has_no_room_for) {
    enum { ORDER = 600 };
    if (suite_space() != KETLA_DEVICE) {
        skip_because("only a device works in place");
    }
    double *entries = case_allocate((int64_t)ORDER * ORDER, sizeof *entries);
    for (int64_t i = 0; i < (int64_t)ORDER * ORDER; i++) {
        entries[i] = i % (ORDER + 1) == 0 ? 2 : 1;
    }
    array a = {.matrix = ketla_col_major(KETLA_F64, entries, ORDER, ORDER)};
    ketla_context_options limited = {sizeof limited,
                                     .scratch_limit = INT64_C(3) * 8 * ORDER * ORDER};
    use_context(NULL, &limited);
    backend where = {"the device", suite_context(), .info = KETLA_CONTEXT_INFO_INIT};
    REQUIRE_OK(ketla_context_describe(where.context, &where.info));
    for (int i = 0; i < 3; i++) {
        entries[ORDER + 1] = i == 0 ? 2 : 1e20;
        options call = {
            .algorithm = i == 2 ? KETLA_ALGORITHM_TWO_STAGE : KETLA_ALGORITHM_AUTO,
            .subset = {sizeof call.subset, .subset = KETLA_SUBSET_INDEX, .index_end = 1}};
        outcome result;
        failure why;
        bool done =
            trial_run(&(trial){&eigh_factorization, &call, &where, false}, &a, &result, NULL, &why);
        outcome_free(&result);
        CHECK_EQUAL(done, i != 1);
        if (!done) {
            check_contains(why.message, "--algorithm two_stage");
        }
    }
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
        cmocka_unit_test(eigh_refuses_a_graded_matrix_whose_small_values_it_has_no_room_for),
        cmocka_unit_test(eigsh_gives_the_lowest_values_of_sparse_and_dense_files),
        cmocka_unit_test(eigsh_sums_repeats_and_writes_values_and_vectors),
        cmocka_unit_test(eigsh_refuses_a_matrix_that_does_not_suit),
    };
    return RUN_SUITE(argc, argv, tests);
}

/* The commands that visit several backends: info, compare and demo. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/command/launch.h"

TEST(every_backend_is_shown_or_its_absence_explained) {
    enter_new_folder();
    put_text("a.txt", "1 2\n3 4\n");
    const char *texts[] = {succeeded(LAUNCH("info --json")).out,
                           succeeded(LAUNCH("compare svd a.txt --json")).out};
    for (int32_t index = 0; ketla_backend_name(index) != NULL; index++) {
        ketla_context *context = NULL;
        bool works = ketla_context_create(ketla_backend_name(index), NULL, &context) == KETLA_OK;
        ketla_context_destroy(context);
        char wanted[160];
        (void)snprintf(wanted, sizeof wanted, "{\"backend\": \"%s\", \"available\": %s",
                       ketla_backend_name(index), works ? "true, \"device\"" : "false, \"reason\"");
        check_contains(texts[0], wanted);
        check_contains(texts[1], wanted);
    }
}

TEST(a_backend_that_is_named_must_work) {
    enter_new_folder();
    put_text("a.txt", "1\n");
    check_contains(succeeded(LAUNCH("info --backend %s", suite_backend())).out, "libraries");
    check_contains(succeeded(LAUNCH("info --json")).out, "\"sparse_libraries\": \"SuiteSparse ");
    check_failed(LAUNCH("info --backend abacus"), 1, "abacus");
    check_failed(LAUNCH("compare svd a.txt --backend cpu,abacus"), 1, "abacus");
}

static void require_a_second_backend(void) {
    if (suite_backend_is("cpu")) {
        skip_because("it would compare the cpu backend with itself");
    }
}

/* Returns the report of a comparison in which the CPU and the suite's backend both took part. */
static const char *compared_with_the_cpu(const char *call) {
    const char *text = succeeded(LAUNCH("compare %s --backend cpu,%s", call, suite_backend())).out;
    check_contains(text, " cpu");
    check_contains(text, suite_backend());
    check_contains(text, "the backends agree");
    return text;
}

TEST(each_factorisation_agrees_with_the_cpu) {
    static const char *const calls[] = {"svd --max-rank 1 a.txt", "svd --dtype c64 a.txt",
                                        "qr a.txt", "eigh a.txt", "eigh --range 0:3 a.txt"};
    require_a_second_backend();
    enter_new_folder();
    /* Singular, with the eigenvalues 0, 1 and 3: two of them sit on the range's ends. */
    put_text("a.txt", "1 -1 0\n-1 2 -1\n0 -1 1\n");
    for (int index = 0; index < COUNT_OF(calls); index++) {
        const char *text = compared_with_the_cpu(calls[index]);
        CHECK_BOUND("difference", number_after(text, "largest difference"), 1e-5);
        if (index == 0) {
            CHECK(number_after(text, "sigma_1") == 3);
            CHECK(number_after(text, "discarded weight") == 0.1);
        }
    }
}

TEST(one_backend_alone_is_not_said_to_agree) {
    enter_new_folder();
    put_text("a.txt", "1 2\n3 4\n");
    check_contains(succeeded(LAUNCH("compare qr a.txt --backend %s", suite_backend())).out,
                   "no second backend");
}

TEST(a_backend_that_fails_fails_the_comparison) {
    enter_new_folder();
    put_text("a.txt", "1e308 1e308\n1e308 1e308\n");
    launched run = LAUNCH("compare svd a.txt --backend %s --json", suite_backend());
    CHECK_EQUAL(run.exit_code, 1);
    check_contains(run.out, "\"agree\": false");
    check_contains(run.err, suite_backend());
}

TEST(the_demo_finds_the_weight_that_its_spectrum_implies) {
    enter_new_folder();
    /* At order 15 the values fall tenfold each, so keeping 3 discards 1e-6 of the weight. */
    const char *text =
        succeeded(LAUNCH("demo --order 15 --json --backend %s", suite_backend())).out;
    static const char *const runs[] = {"\"asked_for\": \"vendor\"", "\"asked_for\": \"auto\""};
    for (int index = 0; index < COUNT_OF(runs); index++) {
        const char *run = strstr(text, runs[index]);
        if (run == NULL) {
            STOP("%s is missing from %s", runs[index], text);
        }
        CHECK_BOUND("weight", fabs(number_after(run, "\"discarded_weight\":") - 1e-6), 1e-15);
        CHECK_BOUND("error", fabs(number_after(run, "\"residual\":") - 1e-3), 1e-12);
    }
    check_contains(succeeded(LAUNCH("demo --order 15 --backend %s", suite_backend())).out,
                   "1.000e-06  1.000e-03");
}

TEST(each_operation_agrees_with_the_cpu) {
    static const struct {
        const char *call;
        bool has_patterns, has_residual;
    } cases[] = {
        {"matmul a.mtx a.mtx", true, true},
        {"matmul a.mtx a.mtx --dtype c64 --repeatable", true, true},
        {"matmul a.txt a.mtx", false, true},
        {"matmul a.txt a.txt", false, true},
        {"solve a.mtx a.txt", false, true},
        {"solve a.txt a.mtx", false, true},
        {"convert a.mtx", true, false},
        {"convert a.txt b.mtx --sparse", true, false},
        {"convert a.mtx b.npy", false, false},
    };
    require_a_second_backend();
    enter_new_folder();
    put_text("a.mtx", COORDINATE "real general\n3 3 5\n3 1 0.1\n1 2 0.7\n2 3 3\n1 2 0.2\n2 2 -1\n");
    put_text("a.txt", "0.1 2 0\n0 0.3 1\n5 0 0.7\n");
    for (int index = 0; index < COUNT_OF(cases); index++) {
        begin_case("%s", cases[index].call);
        const char *text = compared_with_the_cpu(cases[index].call);
        CHECK_BOUND("difference", number_after(text, "largest difference"), 1e-6);
        CHECK_EQUAL(strstr(text, "identical") != NULL, cases[index].has_patterns);
        CHECK_EQUAL(strstr(text, "residual") != NULL, cases[index].has_residual);
        end_case();
    }
    check_contains(
        succeeded(LAUNCH("compare matmul a.mtx a.mtx --json --backend cpu,%s", suite_backend()))
            .out,
        "\"identical_patterns\": true, \"agree\": true");
    CHECK_EQUAL(count_files(), 2);
}

TEST(the_demo_squares_a_heisenberg_chain_and_solves_a_hubbard_ladder) {
    enter_new_folder();
    const char *text = succeeded(LAUNCH("demo --order 8 --json --backend %s", suite_backend())).out;
    /* 14 spins: a diagonal, and each of 13 bonds flips half of the states and adds 3/16. */
    CHECK(number_after(text, "\"hamiltonian_entries\":") == 16384 + 13 * 8192);
    CHECK(number_after(text, "\"mean_square\":") == 13 * 3.0 / 16);
    /* SciPy's eigsh gives this for the ladder's sparse Hamiltonian. */
    CHECK_BOUND("the error of the energy",
                fabs(number_after(text, "\"energy\":") + 6.82856452844348), 1e-10);
    CHECK(number_after(text, "\"bond\":") == 512);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_backend_is_shown_or_its_absence_explained),
        cmocka_unit_test(a_backend_that_is_named_must_work),
        cmocka_unit_test(each_factorisation_agrees_with_the_cpu),
        cmocka_unit_test(one_backend_alone_is_not_said_to_agree),
        cmocka_unit_test(a_backend_that_fails_fails_the_comparison),
        cmocka_unit_test(the_demo_finds_the_weight_that_its_spectrum_implies),
        cmocka_unit_test(each_operation_agrees_with_the_cpu),
        cmocka_unit_test(the_demo_squares_a_heisenberg_chain_and_solves_a_hubbard_ladder),
    };
    return RUN_SUITE(argc, argv, tests);
}

/* Equal calls give equal results: from repeat to repeat, across algorithms and backends, and
 * across versions of the structs. */
#include "tests/dense/calls.h"

/* Leaves NaN in the context's scratch. */
static void soil_scratch(void) {
    setting at = {.dtype = KETLA_C128, .layout = SLICED, .space = KETLA_HOST};
    const ketla_matrix *a = input(at, host_constant(40, 40, complex_of(NAN, NAN)));
    REQUIRE_OK(ketla_gemm(suite_context(), ketla_real(1), a, a, ketla_real(0), output(at, 40, 40)));
}

TEST(a_repeated_call_gives_the_same_bits) {
    for (setting at = {0}; each_type(&at);) {
        for (call first = {0}; each_call(&first, at, 1e-9);) {
            REQUIRE_OK(run_call(&first));
            soil_scratch();
            call second = repeat_of(&first, at);
            REQUIRE_OK(run_call(&second));
            check_same_results(&second, &first, 0);
        }
    }
}

static void check_large_repeat(setting at, ketla_algorithm algorithm, host_matrix a) {
    begin_case("%s, 400x300 by %s", ketla_dtype_name(at.dtype), ketla_algorithm_name(algorithm));
    const ketla_matrix *source = input(at, a);
    const ketla_matrix *left[] = {output(at, 400, 300), output(at, 400, 300)};
    ketla_svd_options svd = {sizeof svd, .algorithm = algorithm};
    ketla_qr_options qr = {sizeof qr, .algorithm = algorithm};
    for (int i = 0; i < 2; i++) {
        if (algorithm == KETLA_ALGORITHM_VENDOR || algorithm == KETLA_ALGORITHM_GRAM) {
            REQUIRE_OK(ketla_svd(suite_context(), source, left[i], NULL, NULL, &svd, NULL));
        } else {
            REQUIRE_OK(ketla_qr(suite_context(), source, left[i], NULL, &qr, NULL));
        }
    }
    check_close("the repeat", fetch(left[1]), fetch(left[0]), 0);
    end_case();
}

TEST(a_repeated_factorisation_of_several_panels_gives_the_same_bits) {
    host_matrix a = sample_with_singular_values(KETLA_F64, 400, 300, graded_values(300, 1e-10));
    for (int algorithm = KETLA_ALGORITHM_VENDOR; algorithm <= KETLA_ALGORITHM_GRAM; algorithm++) {
        check_large_repeat(plain_setting(KETLA_F64), algorithm, a);
    }
}

/* Repeats a call that has run by the CPU's vendor routine, for the rest of the case. */
static void check_beside_the_cpu(const call *here, ketla_dtype dtype) {
    /* A vector's error is the residual over the gap, and the inputs' gaps are about 1/50. */
    enum { INVERSE_GAP = 50 };
    bool has_report = here->of->algorithms != 0;
    call on_cpu = repeat_of(here, (setting){.dtype = dtype, .space = KETLA_HOST});
    on_cpu.options.head.algorithm = has_report ? KETLA_ALGORITHM_VENDOR : KETLA_ALGORITHM_AUTO;
    use_context("cpu", NULL);
    REQUIRE_OK(run_call(&on_cpu));
    CHECK_EQUAL(on_cpu.report.fields.algorithm, on_cpu.options.head.algorithm);
    check_same_results(here, &on_cpu, INVERSE_GAP * residual_bound(dtype, CALL_ROWS));
    CHECK_EQUAL(here->report.fields.rank, on_cpu.report.fields.rank);
}

static bool ran_an_own_algorithm(const call *c) {
    return c->of->algorithms != 0 && c->report.fields.algorithm != KETLA_ALGORITHM_VENDOR;
}

/* Returns a bit for each of Ketla's own algorithms that the backend is known to have. */
static unsigned expected_algorithms(void) {
    unsigned everywhere = 1U << KETLA_ALGORITHM_HOUSEHOLDER | 1U << KETLA_ALGORITHM_CHOLESKY |
                          1U << KETLA_ALGORITHM_GRAM | 1U << KETLA_ALGORITHM_RANDOMIZED;
    if (suite_backend_is("strict") || suite_backend_is("cuda")) {
        return everywhere | 1U << KETLA_ALGORITHM_RAGGED | 1U << KETLA_ALGORITHM_ONE_STAGE |
               1U << KETLA_ALGORITHM_TWO_STAGE;
    }
    return suite_backend_is("cpu")
               ? everywhere | 1U << KETLA_ALGORITHM_BIDIAGONAL | 1U << KETLA_ALGORITHM_ONE_STAGE |
                     1U << KETLA_ALGORITHM_RAGGED
               : everywhere;
}

TEST(each_own_algorithm_agrees_with_the_vendor_routine_on_the_cpu) {
    for (setting at = {0}; each_type(&at);) {
        at.mixed = true;
        unsigned compared = 0;
        for (call here = {0}; each_factorisation(&here, at, 0.1);) {
            REQUIRE_OK(run_call(&here));
            if (ran_an_own_algorithm(&here)) {
                check_beside_the_cpu(&here, at.dtype);
                compared |= 1U << here.report.fields.algorithm;
            }
        }
        CHECK_EQUAL(compared & expected_algorithms(), expected_algorithms());
    }
}

TEST(the_backends_primitives_and_vendor_routines_agree_with_the_cpus) {
    if (suite_backend_is("cpu") || suite_backend_is("strict")) {
        skip_because("the %s backend computes these with the CPU's code", suite_backend());
    }
    for (setting at = {0}; each_type(&at);) {
        at.mixed = true;
        int compared = 0;
        for (call here = {0}; each_call(&here, at, 0.1);) {
            REQUIRE_OK(run_call(&here));
            if (!ran_an_own_algorithm(&here)) {
                check_beside_the_cpu(&here, at.dtype);
                compared++;
            }
        }
        CHECK(compared > 0);
    }
}

TEST(older_options_take_defaults_for_what_they_lack) {
    setting at = plain_setting(KETLA_F64);
    for (call older = {0}; each_factorisation(&older, at, 0.1);) {
        call current = repeat_of(&older, at);
        current.options.head.algorithm = KETLA_ALGORITHM_AUTO;
        memset(&older.options, 0xFF, sizeof older.options);
        older.options.head.size = sizeof older.options.head.size;
        REQUIRE_OK(run_call(&older));
        REQUIRE_OK(run_call(&current));
        check_same_results(&older, &current, 0);
    }
}

TEST(newer_options_work_until_they_set_an_unknown_field) {
    for (call newer = {0}; each_factorisation(&newer, plain_setting(KETLA_F64), 0.1);) {
        newer.options.head.size += 8;
        REQUIRE_OK(run_call(&newer));
        newer.options.words[newer.of->options_size / 8] = 1;
        CHECK_ERROR(run_call(&newer), KETLA_ERROR_ARGUMENT, "newer");
    }
}

TEST(structs_of_size_zero_are_refused) {
    for (call c = {0}; each_factorisation(&c, plain_setting(KETLA_F64), 0.1);) {
        c.options.head.size = 0;
        CHECK_ERROR(run_call(&c), KETLA_ERROR_ARGUMENT, "options has size 0");
        if (c.of->algorithms != 0) {
            c.options.head.size = c.of->options_size;
            c.report.fields.size = 0;
            CHECK_ERROR(run_call(&c), KETLA_ERROR_ARGUMENT, "report has size 0");
        }
    }
}

TEST(a_report_is_written_only_as_far_as_both_versions_go) {
    const int64_t sizes[] = {offsetof(ketla_report, rank), sizeof(ketla_report) + 16};
    for (call c = {0}; each_factorisation(&c, plain_setting(KETLA_F64), 0.1);) {
        for (int i = 0; i < COUNT_OF(sizes) && c.of->algorithms != 0; i++) {
            memset(&c.report, 0xFF, sizeof c.report);
            c.report.fields.size = sizes[i];
            REQUIRE_OK(run_call(&c));
            CHECK_EQUAL(c.report.fields.size, sizes[i]);
            CHECK(c.report.fields.algorithm > KETLA_ALGORITHM_AUTO);
            CHECK_EQUAL(c.report.words[smaller(sizes[i], sizeof(ketla_report)) / 8], -1);
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repeated_call_gives_the_same_bits),
        cmocka_unit_test(a_repeated_factorisation_of_several_panels_gives_the_same_bits),
        cmocka_unit_test(each_own_algorithm_agrees_with_the_vendor_routine_on_the_cpu),
        cmocka_unit_test(the_backends_primitives_and_vendor_routines_agree_with_the_cpus),
        cmocka_unit_test(older_options_take_defaults_for_what_they_lack),
        cmocka_unit_test(newer_options_work_until_they_set_an_unknown_field),
        cmocka_unit_test(structs_of_size_zero_are_refused),
        cmocka_unit_test(a_report_is_written_only_as_far_as_both_versions_go),
    };
    return RUN_SUITE(argc, argv, tests);
}

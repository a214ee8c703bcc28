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

TEST(a_repeated_factorisation_of_several_blocks_gives_the_same_bits) {
    host_matrix a = sample_with_singular_values(KETLA_F64, 400, 300, graded_values(300, 1e-10));
    for (int algorithm = KETLA_ALGORITHM_VENDOR; algorithm <= KETLA_ALGORITHM_GRAM; algorithm++) {
        check_large_repeat(plain_setting(KETLA_F64), algorithm, a);
    }
}

TEST(every_algorithm_agrees_with_the_vendor_routine_on_the_cpu) {
    /* A vector's error is the residual over the gap, and the inputs' gaps are about 1/50. */
    enum { INVERSE_GAP = 50 };
    for (setting at = {0}; each_type(&at);) {
        setting on_host = {.dtype = at.dtype, .space = KETLA_HOST};
        at.mixed = true;
        for (call here = {0}; each_call(&here, at, 0.1);) {
            REQUIRE_OK(run_call(&here));
            call on_cpu = repeat_of(&here, on_host);
            if (here.of->algorithms != 0 &&
                here.options.head.algorithm != KETLA_ALGORITHM_RANDOMIZED) {
                on_cpu.options.head.algorithm = KETLA_ALGORITHM_VENDOR;
            }
            use_context("cpu", NULL);
            REQUIRE_OK(run_call(&on_cpu));
            check_same_results(&here, &on_cpu, INVERSE_GAP * residual_bound(at.dtype, CALL_ROWS));
            CHECK_EQUAL(here.report.fields.rank, on_cpu.report.fields.rank);
        }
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
        cmocka_unit_test(a_repeated_factorisation_of_several_blocks_gives_the_same_bits),
        cmocka_unit_test(every_algorithm_agrees_with_the_vendor_routine_on_the_cpu),
        cmocka_unit_test(older_options_take_defaults_for_what_they_lack),
        cmocka_unit_test(newer_options_work_until_they_set_an_unknown_field),
        cmocka_unit_test(structs_of_size_zero_are_refused),
        cmocka_unit_test(a_report_is_written_only_as_far_as_both_versions_go),
    };
    return RUN_SUITE(argc, argv, tests);
}

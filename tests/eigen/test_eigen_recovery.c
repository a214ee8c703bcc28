/* Faults and tunings of the eigensolvers that only the strict backend can cause. */
#include "tests/eigen/calls.h"
#include "tests/support/faults.h"

enum { BOTH_DIVERGE = STRICT_FIRST_DIVIDE_DIVERGES | STRICT_SECOND_DIVIDE_DIVERGES };

TEST(each_allocation_may_fail_without_a_leak_or_a_spoiled_input) {
    const setting settings[] = {{.dtype = KETLA_F64, .layout = SLICED, .space = KETLA_HOST},
                                {.dtype = KETLA_C64, .layout = ROW_MAJOR, .space = KETLA_DEVICE}};
    use_context(NULL, NULL);
    for (int i = 0; i < COUNT_OF(settings); i++) {
        for (eigen_call call = {0}; each_eigen_call(&call, settings[i], 24);) {
            REQUIRE_OK(run_eigen_call(&call));
            for (fault f = {0}; each_fault(&f);) {
                eigen_call attempt = repeat_of_eigen_call(&call);
                arm_fault(&f);
                if (survives(&f, run_eigen_call(&attempt))) {
                    check_same_bits(&attempt, &call);
                } else {
                    check_input_intact(&attempt);
                }
            }
        }
    }
}

/* A limit that is only just too low is the one that could be met late. */
static void check_tightest_limit(const eigen_call *expected) {
    int64_t refused = 0;
    int64_t enough = 16 << 20;
    while (enough - refused > 256) {
        ketla_context_options options = {sizeof options, .scratch_limit = (refused + enough) / 2};
        begin_case("a limit of %d", (int)options.scratch_limit);
        use_context(NULL, &options);
        eigen_call attempt = repeat_of_eigen_call(expected);
        ketla_status status = run_eigen_call(&attempt);
        if (status == KETLA_OK) {
            check_same_bits(&attempt, expected);
        } else {
            CHECK_ERROR(status, KETLA_ERROR_MEMORY, "scratch_limit");
            check_input_intact(&attempt);
        }
        *(status == KETLA_OK ? &enough : &refused) = options.scratch_limit;
        end_case();
    }
    CHECK(refused > 0 && enough < 16 << 20);
}

TEST(no_scratch_limit_refuses_an_input_that_has_been_overwritten) {
    for (int on_host = 0; on_host <= 1; on_host++) {
        setting at = plain_setting(on_host ? KETLA_C128 : KETLA_F32);
        at.mixed = on_host;
        for (eigen_call call = {0}; each_eigen_call(&call, at, 130);) {
            if (call.asked.overwrite) {
                REQUIRE_OK(run_eigen_call(&call));
                check_tightest_limit(&call);
            }
        }
    }
}

TEST(results_do_not_depend_on_stale_scratch) {
    for (setting at = {0}; each_type(&at);) {
        for (eigen_call first = {0}; each_eigen_call(&first, at, 45);) {
            eigen_call second = repeat_of_eigen_call(&first);
            REQUIRE_OK(run_eigen_call(&first));
            control_strict()->settings.poison_with_ones = true;
            REQUIRE_OK(run_eigen_call(&second));
            check_same_bits(&second, &first);
        }
    }
}

static void inject(unsigned faults) {
    control_strict()->settings.faults = faults;
}

TEST(divide_falls_back_when_its_first_routine_fails) {
    question asked = {KETLA_ALGORITHM_DIVIDE, .vectors = true, .may_fall_back = true};
    inject(STRICT_FIRST_DIVIDE_DIVERGES);
    for (setting at = {0}; each_real_type(&at);) {
        CHECK(checked_tridiagonal(at, clement(40), asked).report.fell_back);
        CHECK(checked_tridiagonal(at, clement(40), by_index(asked, 5, 9)).report.fell_back);
    }
    asked.algorithm = KETLA_ALGORITHM_TWO_STAGE;
    asked.overwrite = true;
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = sample_hermitian(at.dtype, 30);
        CHECK(checked_hermitian(at, a, host_eigenvalues(a), asked).report.fell_back);
    }
}

TEST(inverse_iteration_that_stalls_falls_back_to_divide) {
    question asked = {KETLA_ALGORITHM_BISECTION, .vectors = true, .may_fall_back = true};
    inject(STRICT_SHIFTED_SOLVE_STALLS);
    for (setting at = {0}; each_real_type(&at);) {
        for (int64_t count = 1; count <= 7; count += 6) {
            ketla_report report =
                checked_tridiagonal(at, clement(40), by_index(asked, 5, 5 + count)).report;
            CHECK(report.fell_back && report.algorithm == KETLA_ALGORITHM_DIVIDE);
        }
    }
}

/* Penalties on both ends leave the modes of the inner sites. */
TEST(a_graded_matrix_keeps_its_vectors_when_inverse_iteration_stalls) {
    enum { INNER = 60, MODES = 3 };
    inject(STRICT_SHIFTED_SOLVE_STALLS);
    tridiagonal t = toeplitz(INNER + 2, 2, -1);
    t.d.data[0] = t.d.data[INNER + 1] = 1e20;
    ketla_tridiagonal_options options = {sizeof options, .subset = KETLA_SUBSET_INDEX,
                                         .index_begin = 1, .index_end = 1 + MODES};
    for (setting at = {0}; each_real_type(&at);) {
        const ketla_matrix *v = output(at, INNER + 2, MODES);
        ketla_report report = KETLA_REPORT_INIT;
        REQUIRE_OK(ketla_tridiagonal_eigh(suite_context(), input(at, t.d), input(at, t.e), NULL, v,
                                          &options, &report));
        CHECK(report.fell_back);
        host_matrix found = fetch(v), modes = host_zeros(INNER + 2, MODES);
        for (int k = 0; k < MODES; k++) {
            for (int i = 1; i <= INNER; i++) {
                AT(modes, i, k) = copysign(sqrt(2.0 / (INNER + 1)), creal(AT(found, 1, k))) *
                                  sin(i * (k + 2) * M_PI / (INNER + 1));
            }
        }
        check_close("the modes", found, modes, is_single(at.dtype) ? 1e-5 : 1e-10);
    }
}

TEST(a_call_fails_cleanly_when_no_solver_converges) {
    for (eigen_call call = {0}; each_eigen_call(&call, plain_setting(KETLA_C64), 30);) {
        eigen_call again = repeat_of_eigen_call(&call);
        inject(BOTH_DIVERGE | STRICT_SHIFTED_SOLVE_STALLS | STRICT_FIRST_EIGH_DIVERGES |
               STRICT_SECOND_EIGH_DIVERGES);
        bool iterates = call.asked.vectors;
        CHECK_ERROR(run_eigen_call(&call), iterates ? KETLA_ERROR_NO_CONVERGENCE : KETLA_OK,
                    iterates ? "converge" : "");
        inject(0);
        REQUIRE_OK(run_eigen_call(&again));
    }
}

static void use_two_stage_from(int64_t values_order, int64_t vectors_order) {
    kt_tuning *tuning = &control_strict()->settings.tuning;
    tuning->two_stage_values_min_order = values_order;
    tuning->two_stage_min_order = vectors_order;
    use_context(NULL, NULL);
}

static bool takes_two_stage(int64_t n, question asked) {
    host_matrix lambda = even_values(n, -1, 2);
    host_matrix a = dense_with_eigenvalues(KETLA_F64, lambda);
    ketla_report report = checked_hermitian(plain_setting(KETLA_F64), a, lambda, asked).report;
    CHECK(!report.fell_back);
    return report.algorithm == KETLA_ALGORITHM_TWO_STAGE;
}

TEST(auto_follows_the_backends_tuning) {
    question values = all_values(KETLA_ALGORITHM_AUTO);
    question pairs = all_pairs(KETLA_ALGORITHM_AUTO);
    CHECK(!takes_two_stage(60, values) && !takes_two_stage(60, pairs));
    use_two_stage_from(30, 60);
    CHECK(!takes_two_stage(29, values) && takes_two_stage(30, values));
    CHECK(!takes_two_stage(30, by_index(pairs, 0, 2)));
    CHECK(!takes_two_stage(59, pairs) && takes_two_stage(60, pairs));
    CHECK(!takes_two_stage(60, all_pairs(KETLA_ALGORITHM_VENDOR)));
}

/* The vendor's eigh is made to diverge, so a direct result cannot have come from it. */
TEST(the_gram_svd_takes_two_stage_where_that_wins) {
    use_two_stage_from(1, 1);
    inject(STRICT_FIRST_EIGH_DIVERGES | STRICT_SECOND_EIGH_DIVERGES);
    request how = {.algorithm = KETLA_ALGORITHM_GRAM, .direct = true};
    ketla_truncation rule = {sizeof rule, .max_rank = 10};
    for (setting at = {0}; each_type_and_tuning(&at);) {
        host_matrix a = sample_with_singular_values(at.dtype, 60, 45, graded_values(45, 1e-12));
        checked_svd(at, a, how);
        checked_truncated_svd(at, host_adjoint(a), rule, how);
    }
}

TEST(the_gram_svd_outlives_a_two_stage_eigh_that_diverges) {
    use_two_stage_from(1, 1);
    inject(BOTH_DIVERGE);
    request how = {.algorithm = KETLA_ALGORITHM_GRAM};
    checked_svd(plain_setting(KETLA_F64), sample_gaussian(KETLA_F64, 30, 20), how);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail_without_a_leak_or_a_spoiled_input),
        cmocka_unit_test(no_scratch_limit_refuses_an_input_that_has_been_overwritten),
        cmocka_unit_test(results_do_not_depend_on_stale_scratch),
        cmocka_unit_test(divide_falls_back_when_its_first_routine_fails),
        cmocka_unit_test(inverse_iteration_that_stalls_falls_back_to_divide),
        cmocka_unit_test(a_graded_matrix_keeps_its_vectors_when_inverse_iteration_stalls),
        cmocka_unit_test(a_call_fails_cleanly_when_no_solver_converges),
        cmocka_unit_test(auto_follows_the_backends_tuning),
        cmocka_unit_test(the_gram_svd_takes_two_stage_where_that_wins),
        cmocka_unit_test(the_gram_svd_outlives_a_two_stage_eigh_that_diverges),
    };
    return RUN_SUITE(argc, argv, tests);
}

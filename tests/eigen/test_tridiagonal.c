/* The tridiagonal eigenproblem, by each algorithm. */
#include "tests/eigen/checked.h"

enum { AUTO = KETLA_ALGORITHM_AUTO, VENDOR = KETLA_ALGORITHM_VENDOR };
enum { BISECTION = KETLA_ALGORITHM_BISECTION, DIVIDE = KETLA_ALGORITHM_DIVIDE };

static const ketla_algorithm algorithms[] = {AUTO, BISECTION, DIVIDE, VENDOR};

TEST(the_smallest_orders_work_by_every_algorithm) {
    for (setting at = {0}; each_real_type(&at);) {
        for (int64_t n = 0; n <= 3; n++) {
            for (int i = 0; i < COUNT_OF(algorithms); i++) {
                checked_tridiagonal(at, sample_tridiagonal(n), all_values(algorithms[i]));
                checked_tridiagonal(at, sample_tridiagonal(n), all_pairs(algorithms[i]));
            }
        }
    }
}

/* A random matrix deflates at nearly every merge, and a perturbed Toeplitz matrix at few. */
static tridiagonal sample_without_deflation(int64_t n) {
    tridiagonal t = toeplitz(n, 0, 0.5);
    t.d = host_scaled(1 / (double)n, sample_tridiagonal(n).d);
    return t;
}

TEST(orders_around_powers_of_two_work) {
    for (int64_t power = 8; power <= 1024; power *= 2) {
        for (int64_t n = power - 1; n <= power + 1; n++) {
            for (setting at = {0}; each_real_type(&at);) {
                bool first_turn = (n + at.step) % 2 == 0;
                tridiagonal t = first_turn ? sample_without_deflation(n) : sample_tridiagonal(n);
                checked_tridiagonal(at, t, all_values(BISECTION));
                if (first_turn || power <= 256) {
                    checked_tridiagonal(at, t, all_pairs(DIVIDE));
                }
                if (!first_turn) {
                    int64_t count = smaller(n / 4, 40);
                    checked_tridiagonal(at, t, by_index(all_pairs(BISECTION), n - count, n));
                }
            }
        }
    }
}

TEST(order_2100_gives_all_pairs) {
    checked_tridiagonal(plain_setting(KETLA_F64), sample_without_deflation(2100), all_pairs(AUTO));
    checked_tridiagonal(plain_setting(KETLA_F32), sample_tridiagonal(2100), all_values(DIVIDE));
}

TEST(order_5000_gives_all_values_and_some_vectors) {
    for (setting at = {0}; each_real_type(&at);) {
        tridiagonal t = sample_tridiagonal(5000);
        checked_tridiagonal(at, t, all_values(AUTO));
        checked_tridiagonal(at, t, by_index(all_pairs(AUTO), 2490, 2510));
        checked_tridiagonal(at, t, by_index(all_values(AUTO), 4999, 5000));
    }
    /* The CPU would find all the vectors to give these. */
    if (suite_backend_is("cuda")) {
        checked_tridiagonal(plain_setting(KETLA_F32), sample_tridiagonal(5000),
                            by_index(all_pairs(DIVIDE), 4000, 4030));
    }
}

TEST(toeplitz_and_clement_matrices_have_their_closed_forms) {
    enum { ORDER = 301 };
    host_matrix cosines = host_zeros(ORDER, 1);
    for (int64_t k = 0; k < ORDER; k++) {
        cosines.data[k] = 2 - 2 * cos(M_PI * (double)(k + 1) / (ORDER + 1));
    }
    host_matrix even_numbers = even_values(ORDER, 1 - ORDER, ORDER - 1);
    for (setting at = {0}; each_real_type(&at);) {
        for (int i = 0; i < COUNT_OF(algorithms); i++) {
            question asked = all_values(algorithms[i]);
            answer got = checked_tridiagonal(at, toeplitz(ORDER, 2, -1), asked);
            check_values(at.dtype, ORDER, got.values, cosines, 4);
            got = checked_tridiagonal(at, clement(ORDER), asked);
            check_values(at.dtype, ORDER, got.values, even_numbers, ORDER - 1);
        }
    }
}

TEST(toeplitz_vectors_are_sines_even_without_w) {
    enum { ORDER = 40 };
    setting at = plain_setting(KETLA_F64);
    tridiagonal t = toeplitz(ORDER, 2, -1);
    host_matrix sines = host_zeros(ORDER, ORDER);
    for (int64_t k = 0; k < ORDER; k++) {
        for (int64_t i = 0; i < ORDER; i++) {
            double angle = M_PI * (double)((i + 1) * (k + 1)) / (ORDER + 1);
            AT(sines, i, k) = sqrt(2.0 / (ORDER + 1)) * sin(angle);
        }
    }
    for (int i = 0; i < COUNT_OF(algorithms); i++) {
        ketla_tridiagonal_options options = {sizeof options, .algorithm = algorithms[i]};
        const ketla_matrix *v = output(at, ORDER, ORDER);
        REQUIRE_OK(ketla_tridiagonal_eigh(suite_context(), input(at, t.d), input(at, t.e), NULL, v,
                                          &options, NULL));
        host_matrix vectors = fetch(v);
        check_phases("v", at.dtype, vectors);
        host_matrix overlaps = host_product(host_adjoint(sines), vectors);
        for (int64_t k = 0; k < ORDER * ORDER; k++) {
            overlaps.data[k] = cabs(overlaps.data[k]);
        }
        check_close("the overlap", overlaps, host_identity(ORDER), 1e-11);
    }
}

TEST(every_layout_and_space_works) {
    int turn = 0;
    for (setting at = {0}; each_setting(&at);) {
        if (!ketla_dtype_is_complex(at.dtype)) {
            question asked = all_pairs(turn % 3 == 0 ? BISECTION : DIVIDE);
            checked_tridiagonal(at, clement(37), turn % 5 < 2 ? asked : by_range(asked, -5, 9));
            turn++;
        }
    }
}

TEST(vectors_may_lie_in_rows_or_repeat_one_entry) {
    double diagonal = 2;
    double beside = -1;
    double values[3] = {0};
    ketla_matrix d = ketla_strided(KETLA_F64, &diagonal, 1, 3, 0, 0);
    ketla_matrix e = ketla_strided(KETLA_F64, &beside, 1, 2, 0, 0);
    ketla_matrix w = ketla_row_major(KETLA_F64, values, 1, 3);
    REQUIRE_OK(ketla_tridiagonal_eigh(suite_context(), &d, &e, &w, NULL, NULL, NULL));
    for (int i = 0; i < 3; i++) {
        CHECK_BOUND("the error", fabs(values[i] - 2 - (i - 1) * sqrt(2)),
                    4 * value_bound(KETLA_F64, 3));
    }
}

TEST(subsets_give_those_values_and_vectors) {
    enum { ORDER = 50 };
    tridiagonal t = clement(ORDER);
    for (int i = 0; i < 2 * COUNT_OF(algorithms); i++) {
        setting at = plain_setting((i + i / 2) % 2 == 0 ? KETLA_F32 : KETLA_F64);
        question asked = {.algorithm = algorithms[i / 2], .vectors = i % 2 == 1};
        checked_tridiagonal(at, t, by_index(asked, 0, 1));
        checked_tridiagonal(at, t, by_index(asked, 17, ORDER));
        checked_tridiagonal(at, t, by_index(asked, ORDER, ORDER));
        checked_tridiagonal(at, t, by_range(asked, -INFINITY, -40));
        checked_tridiagonal(at, t, by_range(asked, 48, 1e300));
        checked_tridiagonal(at, t, by_range(asked, -INFINITY, INFINITY));
        checked_tridiagonal(at, t, by_range(asked, -0.5, 0.5));
    }
}

TEST(a_range_excludes_its_low_end_and_includes_its_high_end) {
    tridiagonal t = {even_values(9, 8, 0), host_zeros(8, 1)};
    t.d.data[0] = 3;
    for (setting at = {0}; each_real_type(&at);) {
        for (int i = 0; i < COUNT_OF(algorithms); i++) {
            question asked = all_values(algorithms[i]);
            CHECK_EQUAL(checked_tridiagonal(at, t, by_range(asked, 1, 3)).report.rank, 3);
            CHECK_EQUAL(checked_tridiagonal(at, t, by_range(asked, 3, 3)).report.rank, 0);
        }
    }
}

/* The cut is in a cluster that rounding alone resolves. */
TEST(adjacent_ranges_hold_as_many_values_as_the_counts_differ_by) {
    tridiagonal t = toeplitz(60, 1, 0);
    for (setting at = {0}; each_real_type(&at);) {
        t.e = host_constant(59, 1, 2 * epsilon_of(at.dtype));
        const double ends[] = {0, 1 + epsilon_of(at.dtype), 2};
        const ketla_matrix *d = input(at, t.d);
        const ketla_matrix *e = input(at, t.e);
        int64_t counts[3] = {0};
        REQUIRE_OK(ketla_tridiagonal_count(suite_context(), d, e, 3, ends, counts));
        CHECK(counts[0] == 0 && counts[1] > 0 && counts[1] < 60 && counts[2] == 60);
        for (int i = 0; i < 4; i++) {
            int side = i % 2;
            ketla_tridiagonal_options options = {sizeof options, i < 2 ? BISECTION : DIVIDE,
                                                 KETLA_SUBSET_RANGE, .range_low = ends[side],
                                                 .range_high = ends[side + 1]};
            ketla_report report = KETLA_REPORT_INIT;
            const ketla_matrix *w = output(at, 60, 1);
            REQUIRE_OK(ketla_tridiagonal_eigh(suite_context(), d, e, w, NULL, &options, &report));
            CHECK_EQUAL(report.rank, counts[side + 1] - counts[side]);
            host_matrix values = kept_rows("w", fetch(w), report.rank);
            for (int64_t k = 0; k < values.rows; k++) {
                CHECK(creal(values.data[k]) > ends[side] &&
                      creal(values.data[k]) <= ends[side + 1]);
            }
        }
    }
}

TEST(a_tolerance_bounds_the_error_of_each_value) {
    const double tolerances[] = {1e-300, 1e-9, 1e-3, 3, 1e30};
    for (setting at = {0}; each_real_type(&at);) {
        for (int i = 0; i < COUNT_OF(tolerances); i++) {
            question asked = {.tolerance = tolerances[i]};
            checked_tridiagonal(at, sample_tridiagonal(300), asked);
            checked_tridiagonal(at, clement(100), by_range(asked, -20, 30));
        }
        double tiny = tiny_scale(at.dtype);
        checked_tridiagonal(at, scaled_tridiagonal(tiny, clement(30)),
                            (question){.tolerance = tiny / 8});
        question pairs = {.algorithm = BISECTION, .vectors = true, .tolerance = 1e-2};
        checked_tridiagonal(at, sample_tridiagonal(90), by_index(pairs, 10, 20));
    }
}

TEST(auto_bisects_for_values_or_a_few_vectors_and_else_divides) {
    setting at = plain_setting(KETLA_F64);
    tridiagonal t = sample_tridiagonal(600);
    CHECK_EQUAL(checked_tridiagonal(at, t, all_values(AUTO)).report.algorithm, BISECTION);
    CHECK_EQUAL(checked_tridiagonal(at, t, by_index(all_pairs(AUTO), 0, 3)).report.algorithm,
                BISECTION);
    CHECK_EQUAL(checked_tridiagonal(at, t, all_pairs(AUTO)).report.algorithm, DIVIDE);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_smallest_orders_work_by_every_algorithm),
        cmocka_unit_test(orders_around_powers_of_two_work),
        cmocka_unit_test(order_2100_gives_all_pairs),
        cmocka_unit_test(order_5000_gives_all_values_and_some_vectors),
        cmocka_unit_test(toeplitz_and_clement_matrices_have_their_closed_forms),
        cmocka_unit_test(toeplitz_vectors_are_sines_even_without_w),
        cmocka_unit_test(every_layout_and_space_works),
        cmocka_unit_test(vectors_may_lie_in_rows_or_repeat_one_entry),
        cmocka_unit_test(subsets_give_those_values_and_vectors),
        cmocka_unit_test(a_range_excludes_its_low_end_and_includes_its_high_end),
        cmocka_unit_test(adjacent_ranges_hold_as_many_values_as_the_counts_differ_by),
        cmocka_unit_test(a_tolerance_bounds_the_error_of_each_value),
        cmocka_unit_test(auto_bisects_for_values_or_a_few_vectors_and_else_divides),
    };
    return RUN_SUITE(argc, argv, tests);
}

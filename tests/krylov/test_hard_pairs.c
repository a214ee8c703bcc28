/* Eigenproblems on which a residual that is small beside the norm does not mean a right value. */
#include "tests/krylov/operators.h"

static pairs find_one(solver which, setting at, ketla_operator a, int64_t order, uint64_t seed) {
    ketla_krylov_options options = {sizeof options, .seed = seed};
    return find_pairs(which, at, a, order, 1, &options);
}

static void check_value(const pairs *found, int64_t i, double complex expected, double bound) {
    REQUIRE_OK(found->status);
    CHECK_BOUND("the value's relative error", cabs(found->w.data[i] / expected - 1), bound);
}

TEST(a_gauge_does_not_change_the_value_of_a_transfer_matrix) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix gauge = graded_values(8, kt_is_single(at.dtype) ? 1e-3 : 1e-5);
        host_matrix a = transfer_matrix(at.dtype, gauge);
        for (operator_kind kind = 0; kind < KIND_COUNT; kind++) {
            pairs found = find_one(ARNOLDI, at, make_operator(kind, at, a), a.rows, kind);
            check_value(&found, 0, 1, pow(epsilon_of(at.dtype), 0.6));
        }
    }
}

/* The (-1, 2, -1) matrix with these two entries at the ends of its diagonal. */
static host_matrix chain_with_ends(int64_t order, double first, double last) {
    host_matrix a = host_scaled(2, host_identity(order));
    for (int64_t i = 1; i < order; i++) {
        AT(a, i, i - 1) = AT(a, i - 1, i) = -1;
    }
    AT(a, 0, 0) = first;
    AT(a, order - 1, order - 1) = last;
    return a;
}

static double chain_value(int64_t order, int64_t index) {
    return 2 - 2 * cos(M_PI * (double)(index + 1) / (double)(order + 1));
}

/* A huge entry pins its site, which shortens the chain. */
TEST(penalty_terms_do_not_hide_the_lowest_values) {
    enum { ORDER = 200 };
    for (setting at = {0}; each_type(&at);) {
        bool single = kt_is_single(at.dtype);
        double bound = single ? 1e-3 : 1e-9;
        const double penalties[] = {single ? 1e6 : 1e15, single ? 1e12 : 1e30};
        for (int i = 0; i < 2; i++) {
            host_matrix a = chain_with_ends(ORDER, penalties[i], penalties[i] * (1 + i));
            pairs found = find_pairs(LANCZOS, at, make_operator(SPARSE, at, a), ORDER, 1 + i, NULL);
            check_value(&found, 0, chain_value(ORDER - 2, 0), bound);
            check_value(&found, i, chain_value(ORDER - 2, i), bound);
        }
    }
}

TEST(a_huge_wanted_value_does_not_hide_the_next) {
    enum { ORDER = 40 };
    for (setting at = {0}; each_type(&at);) {
        double huge = kt_is_single(at.dtype) ? 1e8 : 1e16;
        double bound = pow(epsilon_of(at.dtype), 0.6);
        ketla_operator a = make_operator(DENSE, at, chain_with_ends(ORDER, -huge, huge / 2));
        pairs found = find_pairs(LANCZOS, at, a, ORDER, 2, NULL);
        check_value(&found, 0, -huge, bound);
        check_value(&found, 1, chain_value(ORDER - 2, 0), bound);
        found = find_pairs(ARNOLDI, at, a, ORDER, 3, NULL);
        check_value(&found, 1, huge / 2, bound);
        check_value(&found, 2, chain_value(ORDER - 2, ORDER - 3), bound);
    }
}

/* Every other site is pinned, and so many are too many to set aside. The lowest value is 1. */
TEST(values_that_rounding_hides_are_refused) {
    enum { ORDER = 400 };
    setting at = plain_setting(KETLA_F64);
    host_matrix a = chain_with_ends(ORDER, 0, 0);
    for (int i = 0; i < ORDER; i++) {
        AT(a, i, i) = i % 2 == 0 ? 1 + i / 10.0 : 1e20;
    }
    pairs found = find_one(LANCZOS, at, make_operator(SPARSE, at, a), ORDER, 0);
    CHECK_ERROR(found.status, KETLA_ERROR_NO_CONVERGENCE, "rounding errors hide the values");
    CHECK(found.report.rank == 1 && found.report.converged == 0);
}

TEST(a_zero_value_is_no_reason_to_refuse) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix counts = host_zeros(100, 1);
        for (int i = 0; i < counts.rows; i++) {
            counts.data[i] = i % 50;
        }
        const host_matrix operators[] = {diagonal_matrix(counts), chain_with_ends(100, 1, 1)};
        for (int i = 0; i < COUNT_OF(operators); i++) {
            pairs found = find_one(LANCZOS, at, make_operator(SPARSE, at, operators[i]), 100, 0);
            check_pairs(at.dtype, operators[i], &found);
            CHECK_BOUND("the value", cabs(found.w.data[0]), 8 * epsilon_of(at.dtype));
        }
    }
}

/* The blockade energy of 16 atoms, whose lowest level has 2584 states. */
TEST(a_large_multiplet_does_not_hide_the_value_below_it) {
    enum { ORDER = 1 << 16 };
    setting at = plain_setting(KETLA_F32);
    for (int offset = 0; offset <= 10; offset += 10) {
        host_matrix values = host_zeros(ORDER, 1);
        for (int i = 0; i < ORDER; i++) {
            values.data[i] = offset + __builtin_popcount(i & i >> 1) - (i == 0x5555 ? 0.01 : 0);
        }
        ketla_operator a = diagonal_operator(at.dtype, values);
        for (uint64_t seed = 0; seed < 6; seed++) {
            begin_case("offset %d, seed %d", offset, (int)seed);
            pairs found = find_one(LANCZOS, at, a, ORDER, seed);
            REQUIRE_OK(found.status);
            CHECK_BOUND("the error", cabs(found.w.data[0] - values.data[0x5555]), 1e-5);
            end_case();
        }
    }
}

static const double ring_energy = -4.515446354492; /* of ten sites */

TEST(a_start_in_an_invariant_subspace_is_left_unless_it_is_trusted) {
    host_matrix ring = heisenberg_ring(10);
    for (setting at = {0}; each_type(&at);) {
        ketla_operator a = make_operator(SPARSE, at, ring);
        double bound = 1e-12 + 100 * epsilon_of(at.dtype);
        for (int spins = 0; spins < 6; spins += 1 + 3 * spins) {
            begin_case("flipped spins %d", spins);
            host_matrix start = host_constant(ring.rows, 1, spins == 0);
            start.data[spins] = 1;
            ketla_krylov_options options = {sizeof options, .start = input(at, start)};
            for (solver which = LANCZOS; which <= ARNOLDI; which++) {
                pairs found = find_pairs(which, at, a, ring.rows, 1, &options);
                check_value(&found, 0, ring_energy, bound);
            }
            if (spins < 2) {
                options.trust_start = 1;
                pairs found = find_pairs(LANCZOS, at, a, ring.rows, 1, &options);
                check_value(&found, 0, spins == 0 ? 2.5 : 0.5, bound);
            }
            end_case();
        }
    }
}

/* The start has an error in the upper half of the spectrum only, so it converges to the second
 * value: at once under a loose tolerance, and as a good guess would under a tight one. */
TEST(a_start_near_an_excited_state_gives_the_lowest) {
    enum { ORDER = 300 };
    for (setting at = {0}; each_type(&at);) {
        host_matrix values = host_zeros(ORDER, 1), start = host_zeros(ORDER, 1);
        for (int i = 0; i < ORDER; i++) {
            values.data[i] = i < 2 ? i - 10 : -8 * sample_uniform();
            start.data[i] = i == 1 ? 1 : i > 1 && creal(values.data[i]) > -4 ? 1e-5 : 0;
        }
        ketla_operator a = diagonal_operator(at.dtype, values);
        for (int i = 0; i < 4; i++) {
            ketla_krylov_options options = {sizeof options, .tolerance = i % 2 * 1e-3,
                                            .max_steps = i < 2 ? 0 : 500,
                                            .start = input(at, start)};
            for (solver which = LANCZOS; which <= ARNOLDI; which++) {
                pairs found = find_pairs(which, at, a, ORDER, 1, &options);
                check_value(&found, 0, -10, options.tolerance + 100 * epsilon_of(at.dtype));
            }
        }
    }
}

TEST(a_few_steps_pay_for_no_check) {
    setting at = plain_setting(KETLA_F64);
    host_matrix ring = heisenberg_ring(10);
    ketla_operator a = make_operator(SPARSE, at, ring);
    host_matrix exact = find_one(LANCZOS, at, a, ring.rows, 0).v;
    host_matrix close = host_sum(1, exact, 1e-4, sample_gaussian(at.dtype, ring.rows, 1));
    ketla_krylov_options options = {sizeof options, .max_steps = 100, .start = input(at, close)};
    pairs checked = find_pairs(LANCZOS, at, a, ring.rows, 1, &options);
    check_value(&checked, 0, ring_energy, 1e-12);
    options.trust_start = 1;
    options.max_steps = 0;
    CHECK_EQUAL(checked.report.steps,
                find_pairs(LANCZOS, at, a, ring.rows, 1, &options).report.steps);

    options = (ketla_krylov_options){sizeof options, .max_steps = 4};
    options.start = input(at, host_constant(ring.rows, 1, 1));
    pairs highest = find_pairs(LANCZOS, at, a, ring.rows, 1, &options);
    CHECK_ERROR(highest.status, KETLA_ERROR_NO_CONVERGENCE, "cut short the check");
    CHECK_EQUAL(highest.report.steps, 1);
}

/* Each group of states passes on to the next, so the roots of 1 of that order are eigenvalues. */
static host_matrix periodic_chain(int period, int group) {
    int order = period * group;
    host_matrix a = host_zeros(order, order);
    for (int j = 0; j < order; j++) {
        int next = (j / group + 1) % period * group;
        double left = 1;
        for (int i = 0; i < group; i++) {
            double share = i == group - 1 ? left : round(left * sample_uniform() * 128) / 256;
            AT(a, next + (i + j) % group, j) = share;
            left -= share;
        }
    }
    return a;
}

TEST(one_comes_first_among_tied_moduli) {
    const int periods[] = {12, 20, 40};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(periods); i++) {
            host_matrix a = periodic_chain(periods[i], 5);
            ketla_operator chain = make_operator(SPARSE, at, a);
            for (uint64_t seed = 0; seed < (i < 2 ? 3 : 1); seed++) {
                begin_case("period %d, seed %d", periods[i], (int)seed);
                pairs found = find_one(ARNOLDI, at, chain, a.rows, seed);
                check_value(&found, 0, 1, 1000 * epsilon_of(at.dtype));
                end_case();
            }
        }
    }
}

/* The channel that applies one random unitary, or rarely another. */
TEST(one_comes_first_among_nearly_tied_moduli) {
    enum { SIDE = 14, ORDER = SIDE * SIDE };
    setting at = plain_setting(KETLA_C128);
    host_matrix a = host_zeros(ORDER, ORDER);
    for (int k = 0; k < 2; k++) {
        host_matrix u =
            sample_with_singular_values(at.dtype, SIDE, SIDE, host_constant(SIDE, 1, 1));
        for (int i = 0; i < ORDER; i++) {
            for (int j = 0; j < ORDER; j++) {
                AT(a, i, j) += (k == 0 ? 0.99 : 0.01) * AT(u, i % SIDE, j % SIDE) *
                               conj(AT(u, i / SIDE, j / SIDE));
            }
        }
    }
    /* The second search may not enlarge its basis. */
    for (int64_t basis = 0; basis <= 24; basis += 24) {
        ketla_krylov_options options = {sizeof options, .basis = basis, .seed = (uint64_t)basis};
        pairs found = find_pairs(ARNOLDI, at, make_operator(DENSE, at, a), ORDER, 1, &options);
        check_value(&found, 0, 1, 1e-11);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gauge_does_not_change_the_value_of_a_transfer_matrix),
        cmocka_unit_test(penalty_terms_do_not_hide_the_lowest_values),
        cmocka_unit_test(a_huge_wanted_value_does_not_hide_the_next),
        cmocka_unit_test(values_that_rounding_hides_are_refused),
        cmocka_unit_test(a_zero_value_is_no_reason_to_refuse),
        cmocka_unit_test(a_large_multiplet_does_not_hide_the_value_below_it),
        cmocka_unit_test(a_start_in_an_invariant_subspace_is_left_unless_it_is_trusted),
        cmocka_unit_test(a_start_near_an_excited_state_gives_the_lowest),
        cmocka_unit_test(a_few_steps_pay_for_no_check),
        cmocka_unit_test(one_comes_first_among_tied_moduli),
        cmocka_unit_test(one_comes_first_among_nearly_tied_moduli),
    };
    return RUN_SUITE(argc, argv, tests);
}

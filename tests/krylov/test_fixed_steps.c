/* A fixed number of steps, against the textbook methods, and what such steps cost a device. */
#include "tests/krylov/operators.h"

/* Long enough for a device to share a vector among thread blocks, and odd. */
enum { LONG_ORDER = 20011 };

static host_matrix unit(host_matrix x) {
    return host_scaled(1 / host_norm_frobenius(x), x);
}

/* An orthonormal basis of the Krylov space of a diagonal operator. */
static host_matrix krylov_space(host_matrix values, host_matrix x, int steps) {
    host_matrix q = host_zeros(x.rows, steps);
    for (int j = 0; j < steps; j++) {
        for (int pass = 0; pass < 2; pass++) {
            x = unit(host_difference(x, host_product(q, host_product(host_adjoint(q), x))));
        }
        host_set_block(q, 0, j, x);
        x = host_scaled_rows(values, x);
    }
    return q;
}

typedef struct sample {
    host_matrix values, x, q, projected;
    ketla_operator a;
    ketla_krylov_options options;
} sample;

static sample make_sample(ketla_dtype dtype, int steps) {
    sample s = {.values = host_rounded(sample_gaussian(KETLA_F64, LONG_ORDER, 1), dtype),
                .x = host_rounded(sample_gaussian(dtype, LONG_ORDER, 1), dtype),
                .options = {sizeof s.options, .fixed_steps = steps}};
    s.q = krylov_space(s.values, s.x, steps);
    s.projected = host_product(host_adjoint(s.q), host_scaled_rows(s.values, s.q));
    s.a = diagonal_operator(dtype, s.values);
    return s;
}

static double residual_of(const sample *s, const pairs *found) {
    return host_norm_frobenius(host_difference(host_scaled_rows(s->values, found->v),
                                               host_scaled_columns(found->v, found->w)));
}

TEST(the_pair_is_the_best_of_the_krylov_space) {
    for (setting at = {0}; each_type(&at);) {
        for (int steps = 1; steps <= 7; steps += 3) {
            sample s = make_sample(at.dtype, steps);
            host_matrix ritz = host_eigenvalues(s.projected);
            double complex lowest = ritz.data[0], highest = ritz.data[steps - 1];
            double bound = 100 * epsilon_of(at.dtype);
            s.options.start = input(at, s.x);
            for (solver which = LANCZOS; which <= ARNOLDI; which++) {
                pairs found = find_pairs(which, at, s.a, LONG_ORDER, 1, &s.options);
                REQUIRE_OK(found.status);
                bool low = which == LANCZOS || cabs(lowest) > cabs(highest);
                CHECK_BOUND("the value", cabs(found.w.data[0] - (low ? lowest : highest)), bound);
                check_relative(host_product(s.q, host_product(host_adjoint(s.q), found.v)),
                               unit(found.v), bound);
                check_phases("v", at.dtype, found.v);
                CHECK(found.report.steps == steps && found.report.converged == 0);
                /* The report's residual is relative to a norm, which is between 0.9 and 5. */
                double norm = residual_of(&s, &found) / found.report.residual;
                CHECK(norm > 0.9 && norm < 5);
            }
        }
    }
}

TEST(the_exponential_is_that_of_the_krylov_space) {
    for (setting at = {0}; each_type(&at);) {
        double complex t = ketla_dtype_is_complex(at.dtype) ? -0.5 * I : -0.5;
        for (int steps = 1; steps <= 7; steps += 3) {
            sample s = make_sample(at.dtype, steps);
            host_matrix expected = host_product(
                s.q, reference_action(t, s.projected, host_product(host_adjoint(s.q), s.x)));
            host_matrix exact = diagonal_action(t, s.values, s.x);
            double error =
                host_norm_frobenius(host_difference(expected, exact)) / host_norm_frobenius(exact);
            for (s.a.flags = 0; s.a.flags <= KETLA_OPERATOR_HERMITIAN; s.a.flags++) {
                action done = act(at, t, s.a, s.x, &s.options);
                REQUIRE_OK(done.status);
                check_relative(done.y, expected, 100 * epsilon_of(at.dtype));
                CHECK(done.report.steps == steps && done.report.converged == 0);
                CHECK(done.report.residual > error / 3 && done.report.residual < 3 * error);
            }
        }
    }
}

TEST(the_steps_end_where_the_space_closes_and_holds_enough_pairs) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix values = host_zeros(40, 1), x = host_zeros(40, 1);
        for (int i = 0; i < values.rows; i++) {
            values.data[i] = i + 1;
        }
        x.data[4] = x.data[9] = 1;
        ketla_operator a = diagonal_operator(at.dtype, values);
        ketla_krylov_options options = {sizeof options, .fixed_steps = INT64_MAX};
        action done = act(at, 0.1, a, x, &options);
        CHECK(done.status == KETLA_OK && done.report.steps == 2 && done.report.converged == 1);
        check_relative(done.y, diagonal_action(0.1, values, x), 50 * epsilon_of(at.dtype));
        options.start = input(at, x);
        pairs found = find_pairs(LANCZOS, at, a, x.rows, 1, &options);
        CHECK(found.status == KETLA_OK && found.report.steps == 2 && found.report.converged == 1);
        check_relative(found.w, host_constant(1, 1, 5), 50 * epsilon_of(at.dtype));
        options.fixed_steps = 6;
        found = find_pairs(LANCZOS, at, a, x.rows, 3, &options);
        CHECK(found.status == KETLA_OK && found.report.steps == 6);
        check_orthonormal("v", at.dtype, x.rows, found.v);
        check_relative(host_product(host_adjoint(found.v), host_scaled_rows(values, found.v)),
                       diagonal_matrix(found.w), 200 * epsilon_of(at.dtype));
    }
}

TEST(without_a_start_the_steps_begin_from_a_random_vector) {
    setting at = plain_setting(KETLA_F64);
    host_matrix a = sample_hermitian(at.dtype, 12);
    ketla_krylov_options options = {sizeof options, .fixed_steps = 20};
    pairs found = find_pairs(LANCZOS, at, make_operator(DENSE, at, a), a.rows, 2, &options);
    check_pairs(at.dtype, a, &found);
    check_relative(found.w, host_block(host_eigenvalues(a), 0, 0, 2, 1), 1e-13);
    CHECK_EQUAL(found.report.steps, a.rows);
}

TEST(limits_that_contradict_the_steps_are_refused) {
    setting at = plain_setting(KETLA_F64);
    ketla_operator a = make_operator(DENSE, at, host_identity(9));
    const ketla_matrix *w = output(at, 2, 1);
    const struct {
        int64_t fixed_steps, max_steps, basis;
        const char *text;
    } cases[] = {{-1, 0, 0, "fixed_steps is -1"},
                 {1, 0, 0, "must be at least 2"},
                 {4, 3, 0, "max_steps, beside fixed_steps, is 3"},
                 {4, 0, 3, "basis, beside fixed_steps, is 3"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        ketla_krylov_options options = {sizeof options, .fixed_steps = cases[i].fixed_steps,
                                        .max_steps = cases[i].max_steps, .basis = cases[i].basis};
        CHECK_ERROR(ketla_lanczos(suite_context(), &a, w, NULL, &options, NULL),
                    KETLA_ERROR_ARGUMENT, cases[i].text);
    }
}

/* The operator takes three launches, and the energy goes to the host as in a DMRG update. */
TEST(an_update_waits_once_for_its_start_and_once_a_step) {
    require_strict();
    setting at = plain_setting(KETLA_F64);
    for (int steps = 2; steps <= 8; steps *= 2) {
        sample s = make_sample(at.dtype, steps);
        const ketla_matrix *x = input_output(at, s.x);
        ketla_operator a = ketla_hermitian_operator(s.a);
        for (int evolve = 0; evolve < 2; evolve++) {
            ketla_matrix energy = ketla_vector(KETLA_F64, &(double){0}, 1);
            s.options.start = evolve ? NULL : x;
            device_costs before = costs_so_far();
            REQUIRE_OK(evolve ? ketla_expm_multiply(suite_context(), ketla_real(1), &a, x, x,
                                                    &s.options, NULL)
                              : ketla_lanczos(suite_context(), &a, &energy, x, &s.options, NULL));
            device_costs spent = costs_since(before);
            CHECK_EQUAL(spent.waits, 1 + steps);
            CHECK_EQUAL(spent.transfers, spent.waits + 1);
            CHECK(spent.launches <= (6 + 3) * steps + 6);
        }
    }
}

TEST(updates_that_grow_a_little_each_time_seldom_allocate) {
    setting at = plain_setting(KETLA_F64);
    pool *source = use_pool();
    int allocating_calls = 0;
    for (int64_t order = 2000; order < 4000; order += 50) {
        ketla_operator a = diagonal_operator(at.dtype, sample_gaussian(at.dtype, order, 1));
        ketla_krylov_options options = {sizeof options, .fixed_steps = 4};
        int64_t before = source->allocations;
        REQUIRE_OK(find_pairs(LANCZOS, at, a, order, 1, &options).status);
        allocating_calls += source->allocations > before;
    }
    /* After the first call, four growths by a quarter cover a doubling. */
    CHECK(allocating_calls >= 1 && allocating_calls <= 5);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pair_is_the_best_of_the_krylov_space),
        cmocka_unit_test(the_exponential_is_that_of_the_krylov_space),
        cmocka_unit_test(the_steps_end_where_the_space_closes_and_holds_enough_pairs),
        cmocka_unit_test(without_a_start_the_steps_begin_from_a_random_vector),
        cmocka_unit_test(limits_that_contradict_the_steps_are_refused),
        cmocka_unit_test(an_update_waits_once_for_its_start_and_once_a_step),
        cmocka_unit_test(updates_that_grow_a_little_each_time_seldom_allocate),
    };
    return RUN_SUITE(argc, argv, tests);
}

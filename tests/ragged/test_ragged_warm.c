/* Warm starts of a batch. The approximate method reports what it truly discards, comes near the
 * best cut from a good start, and lets blocks grow. The exact one does not depend on its start. */
#include "tests/ragged/approximate.h"
#include "tests/ragged/checked.h"
#include "tests/support/faults.h"

enum { BLOCKS = 5, RANK = 30 };

static const shape sizes[BLOCKS] = {{60, 44}, {0, 3}, {41, 70}, {5, 4}, {50, 50}};

/* A batch with known factors, in which each value is so much below the one before. */
typedef struct problem {
    batch all;
    ketla_truncation rule;
    host_matrix u[BLOCKS], v[BLOCKS], values[BLOCKS];
} problem;

static host_matrix sample_isometry(ketla_dtype dtype, int64_t rows, int64_t cols) {
    dtype = ketla_dtype_is_complex(dtype) ? KETLA_C128 : KETLA_F64;
    return sample_with_singular_values(dtype, rows, cols, host_constant(cols, 1, 1));
}

static problem make_problem(batch_kind kind, setting at, ketla_truncate_by by, double ratio) {
    problem p = {.rule = {sizeof p.rule, .max_rank = RANK, .by = by}};
    host_matrix blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        int64_t order = smaller(sizes[i].rows, sizes[i].cols);
        p.values[i] = host_zeros(order, 1);
        for (int64_t j = 0; j < order; j++) {
            bool negative = by == KETLA_TRUNCATE_BY_MODULUS && j % 3 == 1;
            p.values[i].data[j] = (negative ? -1 : 1) * pow(ratio, (double)j + 0.37 * i);
        }
        p.u[i] = sample_isometry(at.dtype, kind == SVD ? sizes[i].rows : order, order);
        p.v[i] = kind == SVD ? sample_isometry(at.dtype, sizes[i].cols, order) : p.u[i];
        blocks[i] = host_product(host_scaled_columns(p.u[i], p.values[i]), host_adjoint(p.v[i]));
        if (kind == EIGH) {
            blocks[i] = host_sum(0.5, blocks[i], 0.5, host_adjoint(blocks[i]));
        }
    }
    p.all = make_inputs(kind, at, BLOCKS, blocks, at.step % 2 == 0 ? KETLA_LOWER : KETLA_UPPER);
    return p;
}

/* Starts from so many true vectors of each block, with noise of this size in each entry. */
static void start_near(problem *p, const int64_t *counts, double noise, ketla_start_side side,
                       int32_t steps) {
    host_matrix starts[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        host_matrix own = side == KETLA_START_LEFT ? p->u[i] : p->v[i];
        starts[i] = host_sum(1, host_block(own, 0, 0, own.rows, counts[i]), noise,
                             sample_gaussian(p->all.at.dtype, own.rows, counts[i]));
    }
    set_starts(&p->all, starts, side, steps);
}

static const int64_t usual[BLOCKS] = {10, 0, 9, 4, 8};

/* Returns the least relative weight that a cut of this rank discards. */
static double best_weight(const problem *p, int64_t rank) {
    int64_t taken[BLOCKS] = {0};
    for (; rank > 0; rank--) {
        int next = -1;
        for (int i = 0; i < BLOCKS; i++) {
            if (taken[i] < p->values[i].rows &&
                (next < 0 ||
                 cabs(p->values[i].data[taken[i]]) > cabs(p->values[next].data[taken[next]]))) {
                next = i;
            }
        }
        taken[next]++;
    }
    double power = p->all.kind == EIGH && p->rule.by == KETLA_TRUNCATE_BY_VALUE ? 1 : 2;
    double sums[2] = {0, 0};
    for (int i = 0; i < BLOCKS; i++) {
        for (int64_t j = 0; j < p->values[i].rows; j++) {
            sums[j >= taken[i]] += pow(cabs(p->values[i].data[j]), power);
        }
    }
    return sums[1] / (sums[0] + sums[1]);
}

static void check_near_best(problem *p, double excess, int64_t *ranks) {
    run_approximate(&p->all, &p->rule, ranks);
    CHECK_EQUAL(p->all.report.algorithm, KETLA_ALGORITHM_RANDOMIZED);
    CHECK_EQUAL(p->all.report.rank, p->rule.max_rank);
    CHECK_BOUND("the weight above the best",
                fabs(p->all.report.discarded_weight / best_weight(p, p->rule.max_rank) - 1),
                excess);
}

TEST(one_step_from_a_good_start_is_near_the_best_cut) {
    int64_t ranks[BLOCKS];
    for (setting at = {0}; each_type(&at);) {
        setting mixed = mixed_setting(at.dtype);
        for (int form = 0; form < 6; form++) {
            begin_case("side %d, absorb %d", form % 2, form / 2);
            problem p = make_problem(SVD, mixed, 0, 0.7);
            p.rule.absorb = form / 2;
            start_near(&p, usual, 0.01, form % 2, 1);
            check_near_best(&p, 0.01, ranks);
            CHECK_EQUAL(p.all.report.steps, 1);
            end_case();
        }
        for (mixed.step = 0; mixed.step < 2; mixed.step++) {
            begin_case("eigh by %d", mixed.step);
            problem p = make_problem(EIGH, mixed, mixed.step, 0.7);
            start_near(&p, usual, 0.01, KETLA_START_LEFT, 1);
            check_near_best(&p, 0.01, ranks);
            end_case();
        }
    }
}

TEST(more_steps_make_up_for_a_useless_start) {
    int64_t ranks[BLOCKS];
    for (batch_kind kind = EIGH; kind <= SVD; kind++) {
        problem p = make_problem(kind, plain_setting(KETLA_C128), 0, 0.85);
        start_near(&p, usual, 1e3, KETLA_START_LEFT, 1);
        run_approximate(&p.all, &p.rule, ranks);
        CHECK(p.all.report.discarded_weight > 1.01 * best_weight(&p, RANK));
        p.all.options.approximate_steps = 12;
        check_near_best(&p, 1e-9, ranks);
    }
}

/* A difference of two norms would give an error of 1e-16 here. */
TEST(a_weight_far_below_rounding_is_reported_to_many_digits) {
    int64_t ranks[BLOCKS];
    problem p = make_problem(SVD, plain_setting(KETLA_F64), 0, 0.06);
    start_near(&p, usual, 1e-3, KETLA_START_RIGHT, 1);
    CHECK(best_weight(&p, RANK) < 1e-20);
    for (p.rule.absorb = 0; p.rule.absorb <= KETLA_ABSORB_RIGHT; p.rule.absorb++) {
        check_near_best(&p, 1e-3, ranks);
    }
}

TEST(a_block_without_a_start_grows_to_its_share) {
    int64_t ranks[BLOCKS];
    for (batch_kind kind = EIGH; kind <= SVD; kind++) {
        problem p = make_problem(kind, plain_setting(KETLA_F64), 0, 0.5);
        p.rule.max_rank = 34;
        start_near(&p, (const int64_t[]){0, 0, 16, 4, 14}, 0, KETLA_START_LEFT, 1);
        check_near_best(&p, 0.01, ranks);
        CHECK_EQUAL(ranks[0], 11);
        CHECK_EQUAL(p.all.report.steps, 2);

        p.all.options.starts = NULL;
        check_near_best(&p, 0.01, ranks);
    }
}

TEST(tolerances_and_minima_are_met_from_a_start_that_is_too_small) {
    int64_t ranks[BLOCKS];
    problem p = make_problem(SVD, plain_setting(KETLA_F64), 0, 0.5);
    start_near(&p, (const int64_t[]){1, 0, 1, 1, 1}, 0, KETLA_START_RIGHT, 1);
    p.rule = (ketla_truncation){sizeof p.rule, .discard = 1e-8};
    run_approximate(&p.all, &p.rule, ranks);
    CHECK_EQUAL(p.all.report.algorithm, KETLA_ALGORITHM_RANDOMIZED);
    CHECK(p.all.report.discarded_weight <= 1e-8 && best_weight(&p, p.all.report.rank - 1) > 1e-8);

    p.rule.discard = 0.1;
    p.all.options.min_ranks = (const int64_t[]){0, 0, 20, 0, 0};
    run_approximate(&p.all, &p.rule, ranks);
    CHECK_EQUAL(ranks[2], 20);

    p.rule.discard = 0;
    run_approximate(&p.all, &p.rule, ranks);
    CHECK_EQUAL(p.all.report.algorithm, KETLA_ALGORITHM_RAGGED);
    CHECK_EQUAL(p.all.report.rank, 44 + 41 + 4 + 50);
}

TEST(weights_count_in_what_the_subspaces_miss) {
    problem p = make_problem(SVD, plain_setting(KETLA_F64), 0, 0.9);
    const int64_t weights[BLOCKS] = {3, 1, 1, 1, 2};
    int64_t ranks[BLOCKS];
    ketla_ragged_plan *plan = NULL;
    p.all.options.weights = weights;
    start_near(&p, usual, 0, KETLA_START_RIGHT, 1);
    REQUIRE_OK(plan_batch(&p.all, &p.rule, &plan, ranks));
    double sums[2] = {0, 0};
    for (int i = 0; i < BLOCKS; i++) {
        for (int64_t j = 0; j < p.values[i].rows; j++) {
            sums[j >= ranks[i]] += (double)weights[i] * pow(cabs(p.values[i].data[j]), 2);
        }
    }
    CHECK_BOUND("the error", fabs(p.all.report.discarded_weight - sums[1] / (sums[0] + sums[1])),
                1e-13);
    ranks[0] = 44;
    CHECK_ERROR(ketla_ragged_plan_cut(suite_context(), plan, ranks, 1), KETLA_ERROR_ARGUMENT,
                "block 0");
}

TEST(the_exact_method_ignores_what_a_start_holds) {
    int64_t ranks[BLOCKS];
    for (batch_kind kind = EIGH; kind <= SVD; kind++) {
        problem p = make_problem(kind, mixed_setting(KETLA_F64), 0, 0.85);
        start_near(&p, usual, 1e3, KETLA_START_LEFT, 0);
        run_approximate(&p.all, &p.rule, ranks);
        CHECK_BOUND("the error", fabs(p.all.report.discarded_weight - best_weight(&p, RANK)),
                    1e-13);
    }
}

/* The blocks count as large here, so that each may stop a few values after those of its start. */
TEST(an_exact_cut_takes_only_leading_values_unless_it_needs_more) {
    strict_controls *strict = require_strict();
    strict->settings.tuning.subspace_min_order = 40;
    strict->settings.tuning.subspace_min_order_per_vector = 2;
    use_context(NULL, NULL);
    int64_t ranks[BLOCKS];
    for (setting at = {0}; each_type(&at);) {
        for (int form = 0; form < 6; form++) {
            begin_case("form %d", form);
            problem p = make_problem(form < 4 ? SVD : EIGH, at, form / 4, 0.7);
            bool enough = form % 2 == 0;
            p.rule.max_rank = enough ? 14 : RANK;
            start_near(&p, (const int64_t[]){3, 0, 3, 4, 0}, form == 0 ? 1e3 : 1e-3, form / 2 % 2,
                       0);
            run_approximate(&p.all, &p.rule, ranks);
            double best = best_weight(&p, p.rule.max_rank);
            CHECK_BOUND("the error", fabs(p.all.report.discarded_weight - best),
                        weight_bound(at.dtype, 70, best));
            for (int i = 0; i < BLOCKS; i++) {
                check_values(at.dtype, 70, fetch_part(&p.all, VALUES, i),
                             host_block(p.values[i], 0, 0, ranks[i], 1), 1);
            }
            ketla_ragged_plan *plan = NULL;
            REQUIRE_OK(plan_batch(&p.all, &p.rule, &plan, ranks));
            ranks[0] = 44;
            CHECK_EQUAL(ketla_ragged_plan_cut(suite_context(), plan, ranks, 1),
                        enough ? KETLA_ERROR_ARGUMENT : KETLA_OK);
            end_case();
        }
    }
}

TEST(bad_starts_and_options_are_refused) {
    ketla_ragged_plan *plan = NULL;
    problem p = make_problem(SVD, plain_setting(KETLA_F64), 0, 0.7);
    start_near(&p, usual, 0, KETLA_START_RIGHT, 1);
    batch wrong = p.all;
    wrong.options.start_side = KETLA_START_LEFT;
    CHECK_ERROR(plan_batch(&wrong, &p.rule, &plan, NULL), KETLA_ERROR_ARGUMENT, "block 0: start");
    wrong.options.start_side = 2;
    CHECK_ERROR(plan_batch(&wrong, &p.rule, &plan, NULL), KETLA_ERROR_ARGUMENT, "start_side");
    wrong = p.all;
    wrong.options.approximate_steps = -1;
    CHECK_ERROR(plan_batch(&wrong, &p.rule, &plan, NULL), KETLA_ERROR_ARGUMENT,
                "approximate_steps");
    ketla_truncation with_spectrum = p.rule;
    with_spectrum.spectrum = output(p.all.at, 44 + 41 + 4 + 50, 1);
    CHECK_ERROR(plan_batch(&p.all, &with_spectrum, &plan, NULL), KETLA_ERROR_ARGUMENT, "spectrum");
    make_outputs(&p.all, NULL);
    CHECK_ERROR(run_batch(&p.all), KETLA_ERROR_ARGUMENT, "for a truncation");

    AT(p.v[2], 6, 1) = NAN;
    start_near(&p, usual, 0, KETLA_START_RIGHT, 1);
    CHECK_ERROR(plan_batch(&p.all, &p.rule, &plan, NULL), KETLA_ERROR_NONFINITE,
                "block 2: start has a non-finite entry: NaN at row 1, column 6");
    for (batch_kind kind = EIGH; kind <= SVD; kind++) {
        p = make_problem(kind, plain_setting(KETLA_F64), 0, 0.7);
        AT(p.all.blocks[2], 3, 7) = INFINITY;
        wrong = make_inputs(kind, p.all.at, BLOCKS, p.all.blocks, KETLA_UPPER);
        wrong.options.approximate_steps = 1;
        CHECK_ERROR(plan_batch(&wrong, &p.rule, &plan, NULL), KETLA_ERROR_NONFINITE,
                    "block 2: a has a non-finite entry: Inf at row 3, column 7");
    }
    p = make_problem(EIGH, plain_setting(KETLA_F64), KETLA_TRUNCATE_BY_MODULUS, 0.7);
    p.rule.by = KETLA_TRUNCATE_BY_VALUE;
    start_near(&p, usual, 0, KETLA_START_LEFT, 1);
    CHECK_ERROR(plan_batch(&p.all, &p.rule, &plan, NULL), KETLA_ERROR_NOT_DEFINITE, "negative");
}

TEST(a_single_matrix_may_start_from_its_own_padded_output) {
    enum { CAPACITY = 40, KEPT = 8 };
    for (setting at = {0}; each_type(&at);) {
        setting mixed = mixed_setting(at.dtype);
        problem p = make_problem(SVD, mixed, 0, 0.7);
        const ketla_matrix *u = output(mixed, 60, CAPACITY), *vh = output(mixed, CAPACITY, 44);
        const ketla_matrix *s = output(with_real_type(mixed), CAPACITY, 1);
        ketla_svd_options options = {sizeof options, .approximate_steps = 1};
        ketla_report report = KETLA_REPORT_INIT;
        p.rule.max_rank = KEPT;
        for (int call = 0; call < 5; call++) {
            options.start = call == 0 ? NULL : call % 2 == 1 ? vh : u;
            options.start_side = call % 2 == 1 ? KETLA_START_RIGHT : KETLA_START_LEFT;
            REQUIRE_OK(ketla_svd_truncated(suite_context(), p.all.a.views, &p.rule, u, s, vh,
                                           &options, &report));
            CHECK_EQUAL(report.algorithm, KETLA_ALGORITHM_RANDOMIZED);
        }
        host_matrix kept = host_zeros(CAPACITY, 1);
        host_set_block(kept, 0, 0, host_block(p.values[0], 0, 0, KEPT, 1));
        check_close("s", fetch(s), kept, 1e-5);
        check_close("u s vh", host_product(host_scaled_columns(fetch(u), kept), fetch(vh)),
                    host_product(host_scaled_columns(host_block(p.u[0], 0, 0, 60, CAPACITY), kept),
                                 host_adjoint(host_block(p.v[0], 0, 0, 44, CAPACITY))),
                    1e-5);
        CHECK_ERROR(ketla_svd_truncated(suite_context(), p.all.a.views, &p.rule, NULL,
                                        output(with_real_type(at), KEPT - 1, 1), NULL, &options,
                                        &report),
                    KETLA_ERROR_CAPACITY, "8 values");
    }
}

static batch small_blocks(batch_kind kind, int count, int32_t steps) {
    enum { ORDER = 16 };
    host_matrix *blocks = case_allocate(count, sizeof *blocks);
    host_matrix *starts = case_allocate(count, sizeof *starts);
    for (int i = 0; i < count; i++) {
        blocks[i] = sample_definite(KETLA_F64, ORDER + i % 3);
        starts[i] = sample_gaussian(KETLA_F64, blocks[i].rows, 2);
    }
    batch all = make_inputs(kind, mixed_setting(KETLA_F64), count, blocks, KETLA_LOWER);
    set_starts(&all, starts, KETLA_START_RIGHT, steps);
    return all;
}

static device_costs costs_of_a_step(batch_kind kind, ketla_absorb absorb, int count) {
    batch all = small_blocks(kind, count, 2);
    ketla_truncation rule = {sizeof rule, .max_rank = count, .absorb = absorb};
    ketla_ragged_plan *plan = NULL;
    REQUIRE_OK(ketla_context_wait(suite_context()));
    device_costs before = costs_so_far();
    REQUIRE_OK(plan_batch(&all, &rule, &plan, NULL));
    CHECK_EQUAL(all.report.steps, 2);
    return costs_since(before);
}

TEST(launches_and_waits_do_not_grow_with_the_blocks) {
    require_strict();
    for (int form = 0; form < 3; form++) {
        begin_case("form %d", form);
        batch_kind kind = form == 0 ? EIGH : SVD;
        ketla_absorb absorb = form == 2 ? KETLA_ABSORB_RIGHT : KETLA_ABSORB_NONE;
        device_costs few = costs_of_a_step(kind, absorb, 20);
        device_costs many = costs_of_a_step(kind, absorb, 200);
        CHECK_EQUAL(many.launches, few.launches);
        CHECK_EQUAL(many.waits, few.waits);
        end_case();
    }
}

TEST(each_allocation_may_fail_without_a_leak) {
    kt_tuning *tuning = &require_strict()->settings.tuning;
    tuning->subspace_min_order = 17;
    tuning->subspace_min_order_per_vector = 1;
    use_context(NULL, NULL);
    for (int form = 0; form < 4; form++) {
        begin_case("form %d", form);
        batch all = small_blocks(form == 0 ? EIGH : SVD, 2, form < 3);
        ketla_truncation rule = {sizeof rule, .max_rank = 3,
                                 .absorb = form == 2 ? KETLA_ABSORB_RIGHT : KETLA_ABSORB_NONE};
        int64_t ranks[2];
        run_approximate(&all, &rule, ranks);
        CHECK_EQUAL(all.report.algorithm == KETLA_ALGORITHM_RANDOMIZED, form < 3);
        double expected = all.report.discarded_weight;
        for (fault f = {0}; each_fault(&f);) {
            ketla_ragged_plan *plan = NULL;
            arm_fault(&f);
            bool survived = survives(&f, plan_batch(&all, &rule, &plan, NULL));
            CHECK_EQUAL(plan != NULL, survived);
            CHECK(!survived || fabs(all.report.discarded_weight - expected) < 1e-12);
        }
        end_case();
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_step_from_a_good_start_is_near_the_best_cut),
        cmocka_unit_test(more_steps_make_up_for_a_useless_start),
        cmocka_unit_test(a_weight_far_below_rounding_is_reported_to_many_digits),
        cmocka_unit_test(a_block_without_a_start_grows_to_its_share),
        cmocka_unit_test(tolerances_and_minima_are_met_from_a_start_that_is_too_small),
        cmocka_unit_test(weights_count_in_what_the_subspaces_miss),
        cmocka_unit_test(the_exact_method_ignores_what_a_start_holds),
        cmocka_unit_test(an_exact_cut_takes_only_leading_values_unless_it_needs_more),
        cmocka_unit_test(bad_starts_and_options_are_refused),
        cmocka_unit_test(a_single_matrix_may_start_from_its_own_padded_output),
        cmocka_unit_test(launches_and_waits_do_not_grow_with_the_blocks),
        cmocka_unit_test(each_allocation_may_fail_without_a_leak),
    };
    return RUN_SUITE(argc, argv, tests);
}

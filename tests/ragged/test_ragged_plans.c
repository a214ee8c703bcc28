/* One cut across the blocks of a ragged SVD or eigh. */
#include "tests/ragged/checked.h"

enum { BLOCKS = 4, LONGEST = 4, TOTAL = 8, ORDER = 6 };

typedef struct spectra {
    shape sizes[BLOCKS];
    double sigma[BLOCKS][LONGEST];
} spectra;

static const spectra distinct = {{{6, 4}, {3, 5}, {0, 3}, {1, 1}},
                                 {{8, 3, 1, 0.1}, {6, 4, 0.5}, {0}, {2}}};

static const int64_t multiplets[BLOCKS] = {1, 3, 1, 2};

typedef struct cut {
    const char *name;
    ketla_truncation rule;
    int64_t ranks[BLOCKS];
    const int64_t *weights, *min_ranks;
    const double *real_weights;
    int32_t count_multiplets;
} cut;

static host_matrix column_of(const double *sigma, int64_t count, double factor, double power) {
    host_matrix values = host_zeros(count, 1);
    for (int64_t i = 0; i < count; i++) {
        values.data[i] = pow(factor * sigma[i], power);
    }
    return values;
}

/* For eigh, the eigenvalues are the squares. */
static double power_of(batch_kind kind) {
    return kind == EIGH ? 2 : 1;
}

static batch batch_with(batch_kind kind, setting at, const spectra *given) {
    host_matrix blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        shape size = given->sizes[i];
        host_matrix values =
            column_of(given->sigma[i], smaller(size.rows, size.cols), 1, power_of(kind));
        blocks[i] = kind == EIGH
                        ? sample_with_eigenvalues(at.dtype, values)
                        : sample_with_singular_values(at.dtype, size.rows, size.cols, values);
    }
    return make_inputs(kind, at, BLOCKS, blocks, is_single(at.dtype) ? KETLA_UPPER : KETLA_LOWER);
}

/* Gives the factor by which renormalising multiplies sigma. */
static double check_cut_report(const batch *all, const spectra *given, const cut *expected) {
    double kept = 0;
    double discarded = 0;
    int64_t rank = 0;
    for (int i = 0; i < BLOCKS; i++) {
        double weight = expected->weights != NULL ? (double)expected->weights[i] : 1;
        weight = expected->real_weights != NULL ? expected->real_weights[i] : weight;
        for (int k = 0; k < LONGEST; k++) {
            *(k < expected->ranks[i] ? &kept : &discarded) += weight * pow(given->sigma[i][k], 2);
        }
        rank += expected->ranks[i];
    }
    ketla_dtype dtype = all->at.dtype;
    double whole = kept + discarded;
    CHECK_EQUAL(all->report.rank, rank);
    CHECK_EQUAL(all->report.algorithm, KETLA_ALGORITHM_RAGGED);
    CHECK_BOUND("the error of the discarded weight",
                fabs(all->report.discarded_weight - discarded / whole),
                all->kind == EIGH ? residual_bound(dtype, ORDER)
                                  : weight_bound(dtype, ORDER, discarded / whole));
    CHECK_BOUND("the error of the kept norm", fabs(all->report.kept_norm - sqrt(kept)),
                residual_bound(dtype, ORDER) * sqrt(whole));
    if (expected->rule.renormalize == KETLA_RENORMALIZE_NONE) {
        return 1;
    }
    return sqrt((expected->rule.renormalize == KETLA_RENORMALIZE_UNIT ? 1 : whole) / kept);
}

static void check_extracted(const batch *all, int index, const double *sigma, double factor,
                            ketla_absorb absorb) {
    double power = power_of(all->kind);
    factors kept = {.left = fetch_part(all, LEFT, index),
                    .values = fetch_part(all, VALUES, index),
                    .right = fetch_part(all, RIGHT, index)};
    int64_t rank = kept.values.rows;
    check_values(all->at.dtype, ORDER, kept.values, column_of(sigma, rank, factor, power),
                 pow(factor * sigma[0], power));
    if (absorb != KETLA_ABSORB_NONE) {
        double share = absorb == KETLA_ABSORB_BOTH ? 0.5 : absorb == KETLA_ABSORB_LEFT;
        kept.left = host_scaled_columns(kept.left, column_of(sigma, rank, factor, -share));
        kept.right = host_scaled_rows(column_of(sigma, rank, factor, share - 1), kept.right);
    }
    kept.values = host_scaled(pow(factor, -power), kept.values);
    check_kept_vectors(all->kind, all->at.dtype, all->blocks[index], kept);
}

static void check_cut(batch_kind kind, setting at, const spectra *given, const cut *expected) {
    begin_case("%s in %s, %s", kind_name(kind), ketla_dtype_name(at.dtype), expected->name);
    batch all = batch_with(kind, at, given);
    all.options.weights = expected->weights;
    all.options.min_ranks = expected->min_ranks;
    all.options.real_weights = expected->real_weights;
    all.options.count_multiplets = expected->count_multiplets;
    ketla_truncation rule = expected->rule;
    rule.size = sizeof rule;
    ketla_ragged_plan *plan = NULL;
    int64_t ranks[BLOCKS] = {-1, -1, -1, -1};
    REQUIRE_OK(plan_batch(&all, &rule, &plan, ranks));
    double factor = check_cut_report(&all, given, expected);
    make_outputs(&all, ranks);
    REQUIRE_OK(extract_batch(&all, plan));
    for (int i = 0; i < BLOCKS; i++) {
        begin_case("block %d", i);
        if (CHECK_EQUAL(ranks[i], expected->ranks[i])) {
            check_extracted(&all, i, given->sigma[i], factor, rule.absorb);
        }
        end_case();
    }
    end_case();
}

/* Each cut by both factorisations, with the types in turn. */
static void check_cuts(const spectra *given, const cut *cuts, int count) {
    for (int i = 0; i < count; i++) {
        check_cut(SVD, host_setting(KETLA_F32 + i % 4), given, &cuts[i]);
        check_cut(EIGH, host_setting(KETLA_C128 - i % 4), given, &cuts[i]);
    }
}

TEST(the_callers_own_cut_replaces_a_plans) {
    static const int64_t own[BLOCKS] = {3, 0, 0, 1}, too_many[BLOCKS] = {3, 4, 0, 1};
    for (batch_kind kind = EIGH; kind <= SVD; kind++) {
        batch all = batch_with(kind, host_setting(KETLA_C128), &distinct);
        ketla_truncation rule = {sizeof rule, .max_rank = 2, .renormalize = KETLA_RENORMALIZE_UNIT,
                                 .absorb = kind == SVD ? KETLA_ABSORB_LEFT : KETLA_ABSORB_NONE};
        ketla_ragged_plan *plan = NULL;
        ketla_context *context = suite_context();
        REQUIRE_OK(plan_batch(&all, &rule, &plan, NULL));
        REQUIRE_OK(ketla_ragged_plan_cut(context, plan, own, 4));
        CHECK_ERROR(ketla_ragged_plan_cut(context, plan, too_many, 1), KETLA_ERROR_ARGUMENT,
                    "block 1");
        CHECK_ERROR(ketla_ragged_plan_cut(context, plan, own, 0), KETLA_ERROR_ARGUMENT, "divisor");
        CHECK_ERROR(ketla_ragged_plan_cut(context, plan, NULL, 1), KETLA_ERROR_ARGUMENT, "ranks");
        make_outputs(&all, own);
        REQUIRE_OK(extract_batch(&all, plan));
        for (int i = 0; i < BLOCKS; i++) {
            check_extracted(&all, i, distinct.sigma[i], 0.25, rule.absorb);
        }
    }
}

TEST(each_option_makes_one_cut_across_the_blocks) {
    const cut cuts[] = {{"no limit", .ranks = {4, 3, 0, 1}},
                        {"max_rank 3", {.max_rank = 3}, .ranks = {1, 2, 0, 0}},
                        {"max_rank 5", {.max_rank = 5}, .ranks = {2, 2, 0, 1}},
                        {"max_rank past all", {.max_rank = 99}, .ranks = {4, 3, 0, 1}},
                        {"atol", {.atol = 2.5}, .ranks = {2, 2, 0, 0}},
                        {"rtol of the largest of all", {.rtol = 0.3}, .ranks = {2, 2, 0, 0}},
                        {"discard", {.discard = 0.008}, .ranks = {3, 2, 0, 1}},
                        {"the tightest limit",
                         {.max_rank = 6, .atol = 0.3, .discard = 0.02},
                         .ranks = {2, 2, 0, 1}},
                        {"the default min_rank", {.atol = 100}, .ranks = {1, 0, 0, 0}},
                        {"no min_rank", {.min_rank = -1, .atol = 100}, .ranks = {0, 0, 0, 0}},
                        {"min_rank 3", {.min_rank = 3, .atol = 100}, .ranks = {1, 2, 0, 0}},
                        {"degeneracy", {.max_rank = 3, .degeneracy = 0.3}, .ranks = {1, 1, 0, 0}},
                        {"degeneracy against min_rank",
                         {.max_rank = 3, .min_rank = 3, .degeneracy = 0.3},
                         .ranks = {1, 2, 0, 0}}};
    check_cuts(&distinct, cuts, COUNT_OF(cuts));
}

TEST(a_weight_multiplies_the_squares_and_the_count) {
    const cut cuts[] = {
        {"max_rank 7", {.max_rank = 7}, {1, 2, 0, 0}, .weights = multiplets},
        {"max_rank inside a multiplet", {.max_rank = 6}, {1, 1, 0, 0}, .weights = multiplets},
        {"discard", {.discard = 0.008}, {2, 2, 0, 1}, .weights = multiplets},
        {"min_rank", {.min_rank = 4, .atol = 100}, {1, 1, 0, 0}, .weights = multiplets},
        {"atol, which is not weighted", {.atol = 2.5}, {2, 2, 0, 0}, .weights = multiplets}};
    check_cuts(&distinct, cuts, COUNT_OF(cuts));
}

TEST(weights_may_be_real_and_multiplets_may_count_as_one) {
    const double golden[BLOCKS] = {1, 1.618, 1, 2.618};
    const double light[BLOCKS] = {0.1, 0.2, 1, 0.3};
    const int64_t last[BLOCKS] = {0, 0, 0, 1};
    const ketla_truncation four = {.min_rank = 4, .atol = 100};
    const ketla_truncation unit = {.max_rank = 2, .renormalize = KETLA_RENORMALIZE_UNIT};
    const cut cuts[] = {
        {"max_rank 4", {.max_rank = 4}, {1, 1, 0, 0}, .real_weights = golden},
        {"max_rank 5", {.max_rank = 5}, {1, 2, 0, 0}, .real_weights = golden},
        {"discard", {.discard = 0.05}, {2, 2, 0, 1}, .real_weights = golden},
        {"a sum that rounds", {.max_rank = 1}, {3, 2, 0, 1}, .real_weights = light},
        {"one light value", {.atol = 100}, {1, 0, 0, 0}, .real_weights = light},
        {"multiplets", {.max_rank = 3}, {1, 2, 0, 0}, multiplets, .count_multiplets = 1},
        {"min_rank of multiplets", four, {2, 2, 0, 0}, multiplets, .count_multiplets = 1},
        {"minima of multiplets", unit, {1, 0, 0, 1}, NULL, last, golden, 1}};
    check_cuts(&distinct, cuts, COUNT_OF(cuts));
}

TEST(a_block_keeps_its_minimum_where_it_has_so_many) {
    const int64_t last[BLOCKS] = {0, 0, 5, 1};
    const int64_t first_and_last[BLOCKS] = {3, 0, 0, 9};
    const cut cuts[] = {
        {"within max_rank", {.max_rank = 3}, {1, 1, 0, 1}, .min_ranks = last},
        {"against atol", {.atol = 2.5}, {3, 2, 0, 1}, .min_ranks = first_and_last},
        {"filling max_rank", {.max_rank = 4}, {3, 0, 0, 1}, .min_ranks = first_and_last},
        {"weighted", {.max_rank = 6}, {1, 1, 0, 1}, multiplets, .min_ranks = last}};
    check_cuts(&distinct, cuts, COUNT_OF(cuts));
}

TEST(values_within_the_error_bound_go_by_block_index) {
    const cut cuts[] = {{"max_rank 1", {.max_rank = 1}, .ranks = {1, 0, 0, 0}},
                        {"max_rank 3", {.max_rank = 3}, .ranks = {1, 1, 1, 0}},
                        {"max_rank 6", {.max_rank = 6}, .ranks = {2, 2, 1, 1}},
                        {"whole", {.max_rank = 6, .degeneracy = 1e-3}, .ranks = {1, 1, 1, 1}}};
    for (setting at = {0}; each_type(&at);) {
        spectra tied = {.sizes = {{2, 2}, {5, 2}, {2, 6}, {2, 2}}};
        for (int i = 0; i < BLOCKS; i++) {
            /* Exact comparison would put the last block first. */
            tied.sigma[i][1] = 1 + i * epsilon_of(at.dtype);
            tied.sigma[i][0] = 2 * tied.sigma[i][1];
        }
        for (int i = 0; i < COUNT_OF(cuts); i++) {
            check_cut((i + at.step) % 2 == 0 ? SVD : EIGH, host_setting(at.dtype), &tied, &cuts[i]);
        }
    }
}

TEST(renormalising_is_over_all_blocks_with_their_weights) {
    const ketla_truncation unit = {.max_rank = 4, .renormalize = KETLA_RENORMALIZE_UNIT};
    const ketla_truncation preserve = {.max_rank = 4, .renormalize = KETLA_RENORMALIZE_PRESERVE};
    const cut cuts[] = {{"unit", unit, .ranks = {2, 2, 0, 0}},
                        {"preserve", preserve, .ranks = {2, 2, 0, 0}},
                        {"weighted unit", unit, {1, 1, 0, 0}, .weights = multiplets},
                        {"weighted preserve", preserve, {1, 1, 0, 0}, .weights = multiplets}};
    check_cuts(&distinct, cuts, COUNT_OF(cuts));
}

TEST(the_values_are_absorbed_after_renormalising) {
    for (ketla_absorb absorb = KETLA_ABSORB_LEFT; absorb <= KETLA_ABSORB_BOTH; absorb++) {
        begin_case("absorb %d", (int)absorb);
        cut expected = {"as they are", {.max_rank = 5, .absorb = absorb}, .ranks = {2, 2, 0, 1}};
        check_cut(SVD, host_setting(KETLA_F32 + absorb), &distinct, &expected);
        expected.name = "renormalised";
        expected.rule.renormalize = KETLA_RENORMALIZE_UNIT;
        check_cut(SVD, mixed_setting(KETLA_C128 - absorb), &distinct, &expected);
        end_case();
    }
}

TEST(the_spectrum_has_the_values_of_all_blocks_as_they_were) {
    const double sorted[TOTAL] = {8, 6, 4, 3, 2, 1, 0.5, 0.1};
    for (setting at = {0}; each_type(&at);) {
        batch_kind kind = at.step % 2 == 0 ? EIGH : SVD;
        batch all = batch_with(kind, host_setting(at.dtype), &distinct);
        const ketla_matrix *spectrum = output(with_real_type(at.step > 2 ? at : all.at), TOTAL, 1);
        ketla_truncation rule = {sizeof rule, .max_rank = 2, .renormalize = KETLA_RENORMALIZE_UNIT,
                                 .spectrum = spectrum};
        ketla_ragged_plan *plan = NULL;
        REQUIRE_OK(plan_batch(&all, &rule, &plan, NULL));
        CHECK_EQUAL(all.report.rank, 2);
        host_matrix expected = column_of(sorted, TOTAL, 1, power_of(kind));
        check_values(at.dtype, ORDER, fetch(spectrum), expected, host_norm_max(expected));
    }
}

TEST(a_plan_outlives_its_blocks_and_serves_again_on_another_context) {
    for (batch_kind kind = EIGH; kind <= SVD; kind++) {
        begin_case("%s", kind_name(kind));
        batch first = batch_with(kind, host_setting(KETLA_C128), &distinct);
        const ketla_matrix *block = input_output(plain_setting(KETLA_C128), first.blocks[0]);
        set_operand(first.a, 0, block);
        ketla_ragged_plan *plan = NULL;
        REQUIRE_OK(plan_batch(&first, NULL, &plan, NULL));
        CHECK_EQUAL(first.report.rank, TOTAL);
        REQUIRE_OK(ketla_copy(suite_context(), output(first.at, block->rows, block->cols), block));
        REQUIRE_OK(ketla_context_trim(suite_context()));
        make_outputs(&first, NULL);
        REQUIRE_OK(extract_batch(&first, plan));
        for (int i = 0; i < BLOCKS; i++) {
            check_extracted(&first, i, distinct.sigma[i], 1, KETLA_ABSORB_NONE);
        }

        use_context(NULL, NULL);
        for (batch_part omitted = 0; omitted < PART_COUNT; omitted++) {
            batch again = first;
            make_outputs(&again, NULL);
            again.parts[omitted].views = NULL;
            REQUIRE_OK(extract_batch(&again, plan));
            check_same_outputs(&again, &first);
        }
        end_case();
    }
}

TEST(an_empty_list_makes_an_empty_plan) {
    for (batch_kind kind = EIGH; kind <= SVD; kind++) {
        batch none = {.kind = kind,
                      .options = KETLA_RAGGED_OPTIONS_INIT,
                      .report = {sizeof(ketla_report), .rank = -1, .discarded_weight = -1}};
        ketla_truncation rule = {sizeof rule, .max_rank = 3, .renormalize = KETLA_RENORMALIZE_UNIT};
        ketla_ragged_plan *plan = NULL;
        REQUIRE_OK(plan_batch(&none, &rule, &plan, NULL));
        CHECK(none.report.rank == 0 && none.report.discarded_weight == 0);
        CHECK_EQUAL(extract_batch(&none, plan), KETLA_OK);
    }
    CHECK_EQUAL(ketla_ragged_plan_free(suite_context(), NULL), KETLA_OK);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_callers_own_cut_replaces_a_plans),
        cmocka_unit_test(each_option_makes_one_cut_across_the_blocks),
        cmocka_unit_test(a_weight_multiplies_the_squares_and_the_count),
        cmocka_unit_test(weights_may_be_real_and_multiplets_may_count_as_one),
        cmocka_unit_test(a_block_keeps_its_minimum_where_it_has_so_many),
        cmocka_unit_test(values_within_the_error_bound_go_by_block_index),
        cmocka_unit_test(renormalising_is_over_all_blocks_with_their_weights),
        cmocka_unit_test(the_values_are_absorbed_after_renormalising),
        cmocka_unit_test(the_spectrum_has_the_values_of_all_blocks_as_they_were),
        cmocka_unit_test(a_plan_outlives_its_blocks_and_serves_again_on_another_context),
        cmocka_unit_test(an_empty_list_makes_an_empty_plan),
    };
    return RUN_SUITE(argc, argv, tests);
}

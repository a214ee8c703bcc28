/* Ragged batches across ranks, each on its own context, against the same batch on one. */
#include "tests/mpi/ranks.h"
#include "tests/ragged/checked.h"

static const shape sizes[] = {{9, 7}, {0, 3}, {1, 1}, {40, 33}, {5, 12}, {3, 3}, {70, 70}, {2, 6}};
enum { BLOCKS = COUNT_OF(sizes) };

static void destroy_context(void *context) {
    ketla_context_destroy(context);
}

static ketla_context *own_context(void) {
    ketla_context *context = NULL;
    REQUIRE_DONE(ketla_mpi_context_create(test_grid(), suite_backend(), NULL, &context));
    at_end_of_case(destroy_context, context);
    return context;
}

typedef struct spread_batch {
    ketla_context *context;
    batch all;
    int32_t *owners;
} spread_batch;

/* Deals the blocks by cost if `turn` is 0, all to the last rank if it is 1, and else at random. */
static spread_batch deal(ketla_context *context, batch all, int turn) {
    int32_t *owners = case_allocate(all.count, sizeof *owners);
    int ranks = grid_info().ranks;
    REQUIRE_DONE(ketla_mpi_ragged_balance(test_grid(), all.count, all.a.views, owners));
    for (int64_t i = 0; i < all.count && turn > 0; i++) {
        owners[i] = turn == 1 ? ranks - 1 : (int32_t)sample_below(ranks);
    }
    return (spread_batch){context, all, owners};
}

static bool is_own(const spread_batch *self, int64_t index) {
    return self->owners[index] == grid_info().rank;
}

/* The descriptors of other ranks' blocks are rubbish. */
static const ketla_matrix *own_views(const spread_batch *self, operand_list list) {
    ketla_matrix *views = list.views != NULL ? case_allocate(self->all.count, sizeof *views) : NULL;
    for (int64_t i = 0; i < self->all.count && views != NULL; i++) {
        views[i] = is_own(self, i) ? list.views[i] : ketla_col_major(77, NULL, -1, -1);
    }
    return views;
}

static ketla_status run_spread(spread_batch *self) {
    batch *all = &self->all;
    const ketla_matrix *a = own_views(self, all->a), *left = own_views(self, all->parts[LEFT]);
    const ketla_matrix *values = own_views(self, all->parts[VALUES]),
                       *right = own_views(self, all->parts[RIGHT]);
    if (all->kind == SVD) {
        return ketla_mpi_ragged_svd(test_grid(), self->context, all->count, self->owners, a, left,
                                    values, right, &all->options, &all->report);
    }
    bool eigh = all->kind == EIGH;
    return (eigh              ? ketla_mpi_ragged_eigh
            : all->kind == QR ? ketla_mpi_ragged_qr
                              : ketla_mpi_ragged_lq)(
        test_grid(), self->context, all->count, self->owners, a, eigh ? values : left,
        eigh ? left : right, &all->options, &all->report);
}

static ketla_status plan_spread(spread_batch *self, const ketla_truncation *rule,
                                ketla_mpi_ragged_plan **plan, int64_t *ranks) {
    batch *all = &self->all;
    return (all->kind == EIGH ? ketla_mpi_plan_ragged_eigh : ketla_mpi_plan_ragged_svd)(
        test_grid(), self->context, all->count, self->owners, own_views(self, all->a), rule, plan,
        ranks, &all->options, &all->report);
}

static ketla_status extract_spread(const spread_batch *self, const ketla_mpi_ragged_plan *plan) {
    const operand_list *parts = self->all.parts;
    return ketla_mpi_ragged_plan_extract(
        test_grid(), self->context, plan, own_views(self, parts[LEFT]),
        own_views(self, parts[VALUES]), own_views(self, parts[RIGHT]));
}

TEST(each_rank_gets_a_context_on_its_own_device) {
    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    REQUIRE_OK(ketla_context_describe(own_context(), &info));
    assert_string_equal(info.backend, suite_backend());
    CHECK_EQUAL(info.device, grid_info().local_rank % info.device_count);
}

TEST(each_rank_factorises_its_own_blocks) {
    ketla_context *context = own_context();
    for (setting at = {0}; each_type(&at);) {
        for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
            begin_case("%s", kind_name(kind));
            spread_batch spread =
                deal(context, sample_batch(kind, mixed_setting(at.dtype), BLOCKS, sizes),
                     (at.step + (int)kind) % 3);
            REQUIRE_DONE(run_spread(&spread));
            REQUIRE_OK(ketla_context_wait(context));
            CHECK_EQUAL(spread.all.report.rank, 121);
            check_same_everywhere("the report", &spread.all.report, sizeof spread.all.report);
            for (int64_t i = 0; i < BLOCKS; i++) {
                if (is_own(&spread, i)) {
                    check_block(&spread.all, i);
                }
            }
            end_case();
        }
    }
}

/* Returns the blocks' kept ranks. */
static const int64_t *check_cut(spread_batch *spread, ketla_truncation rule) {
    batch *all = &spread->all, single = *all;
    ketla_dtype dtype = all->at.dtype;
    int64_t *ranks = case_allocate(all->count, sizeof *ranks),
            *expected = case_allocate(all->count, sizeof *ranks), total = 0;
    for (int64_t i = 0; i < all->count; i++) {
        total += smaller(all->blocks[i].rows, all->blocks[i].cols);
    }
    setting on_host = {.dtype = ketla_dtype_real(dtype), .space = KETLA_HOST};
    const ketla_matrix *spectrum = output(on_host, total, 1);
    rule.size = sizeof rule;
    rule.spectrum = spectrum;
    ketla_ragged_plan *reference = NULL;
    REQUIRE_OK(plan_batch(&single, &rule, &reference, expected));
    rule.spectrum = output(on_host, total, 1);
    ketla_mpi_ragged_plan *plan = NULL;
    REQUIRE_DONE(plan_spread(spread, &rule, &plan, ranks));
    check_same_everywhere("the report", &all->report, sizeof all->report);
    assert_memory_equal(ranks, expected, (size_t)all->count * sizeof *ranks);
    double tolerance = residual_bound(dtype, 10);
    CHECK_EQUAL(all->report.rank, single.report.rank);
    CHECK_BOUND("the discarded weights' difference",
                fabs(all->report.discarded_weight - single.report.discarded_weight), tolerance);
    CHECK_BOUND("the kept norms' difference", fabs(all->report.kept_norm - single.report.kept_norm),
                tolerance * single.report.kept_norm);
    check_close("the spectrum", fetch(rule.spectrum), fetch(spectrum),
                tolerance * host_norm_max(fetch(spectrum)));

    make_outputs(all, ranks);
    make_outputs(&single, ranks);
    REQUIRE_DONE(extract_spread(spread, plan));
    REQUIRE_OK(ketla_context_wait(spread->context));
    REQUIRE_OK(extract_batch(&single, reference));
    CHECK_EQUAL(ketla_mpi_ragged_plan_free(spread->context, plan), KETLA_OK);
    for (int64_t i = 0; i < all->count; i++) {
        for (batch_part part = 0; part < PART_COUNT && is_own(spread, i); part++) {
            host_matrix wanted = fetch_part(&single, part, i);
            check_close("a factor", fetch_part(all, part, i), wanted,
                        (part == VALUES ? 1 : 300) * tolerance * host_norm_max(wanted));
        }
    }
    return ranks;
}

TEST(one_cut_across_ranks_is_the_cut_on_one_machine) {
    static const int64_t weights[BLOCKS] = {3, 1, 2, 1, 5, 1, 1, 2},
                         minima[BLOCKS] = {0, 0, 1, 0, 2, 3, 0, 1};
    static const double dimensions[BLOCKS] = {1.5, 1, 2.5, 0.5, 4.25, 1, 1, 1.75};
    static const ketla_truncation rules[] = {
        {.max_rank = 25, .renormalize = KETLA_RENORMALIZE_UNIT},
        {.discard = 0.02, .absorb = KETLA_ABSORB_BOTH},
        {.rtol = 0.3, .renormalize = KETLA_RENORMALIZE_PRESERVE, .absorb = KETLA_ABSORB_RIGHT},
        {.atol = 1e3, .min_rank = -1},
        {0}};
    ketla_context *context = own_context();
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 2 * COUNT_OF(rules); i++) {
            batch_kind kind = i % 2 == 0 ? SVD : EIGH;
            begin_case("%s by rule %d", kind_name(kind), i / 2);
            spread_batch spread =
                deal(context, sample_batch(kind, plain_setting(at.dtype), BLOCKS, sizes),
                     (at.step + i) % 3);
            ketla_truncation rule = rules[i / 2];
            rule.absorb = kind == SVD ? rule.absorb : KETLA_ABSORB_NONE;
            rule.by = KETLA_TRUNCATE_BY_MODULUS;
            spread.all.options.weights = (i / 2 + at.step) % 2 == 0 ? weights : NULL;
            spread.all.options.real_weights = (i / 2 + at.step) % 4 == 1 ? dimensions : NULL;
            spread.all.options.count_multiplets = (i / 2 + at.step) % 3 == 1;
            spread.all.options.min_ranks = (i / 2 + at.step) % 3 == 0 ? minima : NULL;
            check_cut(&spread, rule);
            end_case();
        }
    }
}

TEST(a_multiplet_on_several_ranks_stays_whole) {
    static const double complex sigma[3][2] = {{0.5, 0.01}, {1, 0.5}, {0.5, 0.02}};
    host_matrix blocks[3];
    for (int i = 0; i < 3; i++) {
        blocks[i] = sample_with_singular_values(KETLA_F64, 4, 2, host_from_rows(2, 1, sigma[i]));
    }
    spread_batch spread =
        deal(own_context(), make_inputs(SVD, plain_setting(KETLA_F64), 3, blocks, KETLA_LOWER), 0);
    const int64_t *ranks =
        check_cut(&spread, (ketla_truncation){.max_rank = 3, .degeneracy = 1e-6});
    CHECK(ranks[0] == 0 && ranks[1] == 1 && ranks[2] == 0);
    ranks = check_cut(&spread, (ketla_truncation){.max_rank = 3});
    CHECK(ranks[0] == 1 && ranks[1] == 2 && ranks[2] == 0);
}

TEST(a_negative_value_is_judged_against_the_values_of_all_ranks) {
    static const double complex lambda[3][2] = {{1, 0.25}, {-1e-7, 1e-8}, {0.5, -0.1}};
    host_matrix blocks[3];
    for (int i = 0; i < 3; i++) {
        blocks[i] = sample_with_eigenvalues(KETLA_F64, host_from_rows(2, 1, lambda[i]));
    }
    ketla_context *context = own_context();
    setting at = plain_setting(KETLA_F64);
    ketla_truncation rule = {sizeof rule, .max_rank = 2, .renormalize = KETLA_RENORMALIZE_UNIT};
    spread_batch spread = deal(context, make_inputs(EIGH, at, 2, blocks, KETLA_LOWER), 0);
    const int64_t *ranks = check_cut(&spread, rule);
    CHECK(ranks[0] == 2 && ranks[1] == 0);
    spread = deal(context, make_inputs(EIGH, at, 3, blocks, KETLA_LOWER), 0);
    ketla_mpi_ragged_plan *plan = NULL;
    CHECK_EQUAL(plan_spread(&spread, &rule, &plan, NULL), KETLA_ERROR_NOT_DEFINITE);
}

TEST(an_empty_list_is_ordinary) {
    spread_batch spread =
        deal(own_context(), sample_batch(SVD, plain_setting(KETLA_F64), 0, sizes), 0);
    REQUIRE_DONE(run_spread(&spread));
    check_cut(&spread, (ketla_truncation){.max_rank = 3});
    CHECK_EQUAL(spread.all.report.rank, 0);
}

TEST(balance_gives_the_ranks_nearly_equal_work) {
    enum { COUNT = 200 };
    ketla_matrix blocks[COUNT];
    int32_t owners[COUNT];
    double loads[4] = {0}, total = 0;
    for (int i = 0; i < COUNT; i++) {
        int64_t order = 1 + (int64_t)(600 * exp(-pow((i - 100) / 25.0, 2)));
        blocks[i] = ketla_col_major(KETLA_F64, NULL, order, 2 * order);
    }
    REQUIRE_DONE(ketla_mpi_ragged_balance(test_grid(), COUNT, blocks, owners));
    check_same_everywhere("the owners", owners, sizeof owners);
    for (int i = 0; i < COUNT; i++) {
        loads[owners[i]] += pow((double)blocks[i].rows, 3);
        total += pow((double)blocks[i].rows, 3);
    }
    CHECK_BOUND("a rank's share", loads[grid_info().rank] * grid_info().ranks / total, 1.01);
}

TEST(a_bad_block_on_one_rank_is_named_on_all) {
    host_matrix *blocks = sample_block_list(SVD, KETLA_F64, BLOCKS, sizes);
    AT(blocks[4], 2, 3) = NAN;
    spread_batch spread = deal(
        own_context(), make_inputs(SVD, plain_setting(KETLA_F64), BLOCKS, blocks, KETLA_LOWER), 2);
    ketla_mpi_ragged_plan *plan = NULL;
    make_outputs(&spread.all, NULL);
    CHECK_ALL_FAIL(run_spread(&spread), KETLA_ERROR_NONFINITE, "block 4");
    CHECK_ALL_FAIL(plan_spread(&spread, NULL, &plan, NULL), KETLA_ERROR_NONFINITE, "block 4");
    CHECK(plan == NULL);
    spread.all.a.views[6].dtype = KETLA_F32;
    CHECK_ALL_FAIL(plan_spread(&spread, NULL, &plan, NULL), KETLA_ERROR_ARGUMENT, "block 6");
    spread.owners[7] = is_last() ? 4 : 0;
    CHECK_ALL_FAIL(run_spread(&spread), KETLA_ERROR_ARGUMENT, "block 7");

    spread = deal(spread.context, sample_batch(SVD, plain_setting(KETLA_F64), BLOCKS, sizes), 2);
    REQUIRE_DONE(plan_spread(&spread, NULL, &plan, NULL));
    spread.all.parts[LEFT].views[3].cols--;
    CHECK_ALL_FAIL(extract_spread(&spread, plan), KETLA_ERROR_ARGUMENT, "block 3");
    CHECK_EQUAL(ketla_mpi_ragged_plan_free(spread.context, plan), KETLA_OK);
}

TEST(a_context_without_memory_on_one_rank_fails_the_plan_on_all) {
    ketla_context_options small = {sizeof small, .scratch_limit = is_last() ? 1 : 0};
    ketla_context *context = use_context(NULL, &small);
    spread_batch spread =
        deal(context, sample_batch(SVD, host_setting(KETLA_F64), BLOCKS, sizes), 1);
    ketla_mpi_ragged_plan *plan = NULL;
    CHECK_ALL_FAIL(plan_spread(&spread, NULL, &plan, NULL), KETLA_ERROR_MEMORY, "scratch_limit");
    CHECK(plan == NULL);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rank_gets_a_context_on_its_own_device),
        cmocka_unit_test(each_rank_factorises_its_own_blocks),
        cmocka_unit_test(one_cut_across_ranks_is_the_cut_on_one_machine),
        cmocka_unit_test(a_multiplet_on_several_ranks_stays_whole),
        cmocka_unit_test(a_negative_value_is_judged_against_the_values_of_all_ranks),
        cmocka_unit_test(an_empty_list_is_ordinary),
        cmocka_unit_test(balance_gives_the_ranks_nearly_equal_work),
        cmocka_unit_test(a_bad_block_on_one_rank_is_named_on_all),
        cmocka_unit_test(a_context_without_memory_on_one_rank_fails_the_plan_on_all),
    };
    return RUN_ON_RANKS(argc, argv, tests);
}

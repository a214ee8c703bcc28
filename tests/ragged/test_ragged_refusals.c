/* A ragged call names what is wrong, and writes nothing. */
#include "tests/ragged/checked.h"

enum { BLOCKS = 4 };

static const shape sizes[BLOCKS] = {{4, 4}, {6, 5}, {4, 4}, {3, 3}};

static const setting on_host = {.dtype = KETLA_C128, .layout = COLUMN_MAJOR, .space = KETLA_HOST};

static void check_refused(batch *all, ketla_status status, const char *text) {
    begin_case("%s", kind_name(all->kind));
    CHECK_ERROR(run_batch(all), status, text);
    check_unwritten(all);
    end_case();
}

static void check_plan_refused(batch *all, const ketla_truncation *rule, ketla_status status,
                               const char *text) {
    begin_case("%s plan", kind_name(all->kind));
    ketla_ragged_plan *plan = (ketla_ragged_plan *)all;
    int64_t ranks[BLOCKS] = {-1, -1, -1, -1};
    CHECK_ERROR(plan_batch(all, rule, &plan, ranks), status, text);
    for (int i = 0; i < BLOCKS; i++) {
        CHECK_EQUAL(ranks[i], -1);
    }
    end_case();
}

TEST(a_block_that_is_not_finite_is_named) {
    const shape with_large[BLOCKS] = {{4, 4}, {200, 200}, {4, 4}, {3, 3}};
    for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
        for (int bad = 1; bad <= 2; bad++) {
            const char *name = bad == 1 ? "block 1" : "block 2";
            begin_case("%s", name);
            setting at = bad == 1 ? on_host : plain_setting(KETLA_C64);
            batch all = sample_batch(kind, at, BLOCKS, bad == 1 ? with_large : sizes);
            AT(all.blocks[bad], 3, 1) = bad == 1 ? complex_of(INFINITY, 0) : complex_of(1, NAN);
            set_operand(all.a, bad, input(at, all.blocks[bad]));
            check_refused(&all, KETLA_ERROR_NONFINITE, name);
            if (kind == EIGH || kind == SVD) {
                check_plan_refused(&all, NULL, KETLA_ERROR_NONFINITE, name);
            }
            end_case();
        }
        batch after = sample_batch(kind, on_host, BLOCKS, sizes);
        run_checked(&after);
    }
}

TEST(a_wrong_shape_or_type_is_named) {
    for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
        batch all = sample_batch(kind, on_host, BLOCKS, sizes);
        for (batch_part part = 0; part < PART_COUNT; part++) {
            ketla_matrix *views = all.parts[part].views;
            if (views != NULL) {
                views[3].rows--;
                check_refused(&all, KETLA_ERROR_ARGUMENT, "block 3");
                views[3].rows++;
                views[1].dtype--;
                check_refused(&all, KETLA_ERROR_ARGUMENT, "block 1");
                views[1].dtype++;
            }
        }
        all.a.views[2].dtype = KETLA_F64;
        check_refused(&all, KETLA_ERROR_ARGUMENT, "block 2");
        all.a.views[2] = *all.a.stored[2];
        all.a.views[2].cols = kind == EIGH ? 3 : -1;
        check_refused(&all, KETLA_ERROR_ARGUMENT, "block 2");
    }
}

TEST(an_overlap_between_blocks_is_named) {
    for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
        batch all = sample_batch(kind, on_host, BLOCKS, sizes);
        ketla_matrix *left = all.parts[LEFT].views;
        left[2] = ketla_block(left[1], 1, 1, 4, 4);
        check_refused(&all, KETLA_ERROR_ARGUMENT, "block 2");
        CHECK(strstr(ketla_error_message(suite_context()), "overlap") != NULL);
        left[2] = all.a.views[0];
        check_refused(&all, KETLA_ERROR_ARGUMENT, "block 2");
    }
}

TEST(a_bad_list_or_option_is_refused) {
    for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
        const batch good = sample_batch(kind, on_host, BLOCKS, sizes);
        batch all = good;
        all.count = -1;
        CHECK_ERROR(run_batch(&all), KETLA_ERROR_ARGUMENT, "count");
        all = good;
        all.a.views = NULL;
        check_refused(&all, KETLA_ERROR_ARGUMENT, "null");
        all = good;
        all.options.algorithm = KETLA_ALGORITHM_LU;
        check_refused(&all, KETLA_ERROR_ARGUMENT, "lu");
        if (kind == EIGH) {
            all = good;
            all.options.triangle = 2;
            check_refused(&all, KETLA_ERROR_ARGUMENT, "triangle");
        }
    }
}

TEST(a_plan_refuses_bad_weights_minima_and_rules) {
    const int64_t zero_weight[BLOCKS] = {1, 1, 0, 1};
    const int64_t ones[BLOCKS] = {1, 1, 1, 1};
    for (batch_kind kind = EIGH; kind <= SVD; kind++) {
        batch all = sample_batch(kind, on_host, BLOCKS, sizes);
        ketla_truncation rule = {sizeof rule, .max_rank = 3};
        all.options.weights = zero_weight;
        check_plan_refused(&all, &rule, KETLA_ERROR_ARGUMENT, "block 2");
        all.options.real_weights = (const double[BLOCKS]){0.5, NAN, 1, 1};
        check_plan_refused(&all, &rule, KETLA_ERROR_ARGUMENT, "both weights and real_weights");
        all.options.weights = NULL;
        check_plan_refused(&all, &rule, KETLA_ERROR_ARGUMENT, "block 1: its weight is");
        all.options.real_weights = NULL;
        all.options.min_ranks = ones;
        check_plan_refused(&all, &rule, KETLA_ERROR_ARGUMENT, "max_rank");
        all.options.min_ranks = NULL;
        rule.spectrum = output(with_real_type(on_host), 3, 1);
        check_plan_refused(&all, &rule, KETLA_ERROR_ARGUMENT, "spectrum");
        rule = (ketla_truncation){sizeof rule, .discard = -1};
        check_plan_refused(&all, &rule, KETLA_ERROR_ARGUMENT, "discard");
    }
}

TEST(extraction_wants_outputs_of_exactly_the_ranks) {
    for (batch_kind kind = EIGH; kind <= SVD; kind++) {
        batch all = sample_batch(kind, on_host, BLOCKS, sizes);
        const int64_t minima[BLOCKS] = {2, 2, 2, 2};
        all.options.min_ranks = minima;
        ketla_truncation rule = {sizeof rule, .max_rank = 8, .by = KETLA_TRUNCATE_BY_MODULUS};
        ketla_ragged_plan *plan = NULL;
        int64_t ranks[BLOCKS];
        REQUIRE_OK(plan_batch(&all, &rule, &plan, ranks));
        for (ranks[2] = 1; ranks[2] <= 3; ranks[2] += 2) {
            make_outputs(&all, ranks);
            CHECK_ERROR(extract_batch(&all, plan), KETLA_ERROR_ARGUMENT, "block 2");
            check_unwritten(&all);
        }
        CHECK_ERROR(extract_batch(&all, NULL), KETLA_ERROR_ARGUMENT, "plan");
    }
}

static void check_product_refused(const batch *all, ketla_ragged_product second, const char *text) {
    const ketla_matrix *a = all->a.views;
    const ketla_ragged_product products[] = {{a[0], a[0], ketla_real(1), 0, 0}, second};
    CHECK_ERROR(ketla_ragged_gemm(suite_context(), 2, products, ketla_real(0), BLOCKS,
                                  all->parts[LEFT].views),
                KETLA_ERROR_ARGUMENT, text);
    check_unwritten(all);
}

TEST(a_bad_product_or_target_is_named) {
    batch all = sample_batch(QR, with_type(on_host, KETLA_F64), BLOCKS, sizes);
    const ketla_matrix *a = all.a.views;
    ketla_matrix *c = all.parts[LEFT].views;
    ketla_matrix single = a[2];
    single.dtype = KETLA_F32;
    ketla_scalar one = ketla_real(1);
    const ketla_ragged_product bad[] = {
        {a[0], a[2], one, BLOCKS, 0}, {a[0], a[2], one, -1, 0},
        {a[0], a[2], one, 3, 0},      {a[0], ketla_block(a[2], 0, 0, 3, 4), one, 2, 0},
        {a[0], single, one, 2, 0},    {a[0], a[2], ketla_complex(1, 1), 2, 0},
        {a[0], a[2], one, 2, 1}};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        begin_case("fault %d", i);
        check_product_refused(&all, bad[i], "product 1");
        end_case();
    }
    check_product_refused(&all, (ketla_ragged_product){a[0], c[2], one, 0, 0}, "block 2");
    c[3] = ketla_block(c[1], 1, 1, 3, 3);
    check_product_refused(&all, (ketla_ragged_product){a[0], a[2], one, 2, 0}, "block 3");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_that_is_not_finite_is_named),
        cmocka_unit_test(a_wrong_shape_or_type_is_named),
        cmocka_unit_test(an_overlap_between_blocks_is_named),
        cmocka_unit_test(a_bad_list_or_option_is_refused),
        cmocka_unit_test(a_plan_refuses_bad_weights_minima_and_rules),
        cmocka_unit_test(extraction_wants_outputs_of_exactly_the_ranks),
        cmocka_unit_test(a_bad_product_or_target_is_named),
    };
    return RUN_SUITE(argc, argv, tests);
}

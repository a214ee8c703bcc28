/* The blocks of an SVD or eigh that are reduced together. On CUDA the sizes reach teams of several
 * thread blocks, and with a small card's shared memory also several rounds and tiles that spill. */
#include "tests/ragged/checked.h"

static void require_joint_reduction(void) {
    if (!suite_backend_is("strict") && !suite_backend_is("cuda")) {
        skip_because("the %s backend does not reduce blocks together", suite_backend());
    }
    prefer_joint_reduction();
}

static void check_jointly(batch_kind kind, setting at, int64_t count, const host_matrix *blocks) {
    batch all =
        make_inputs(kind, at, count, blocks, is_single(at.dtype) ? KETLA_UPPER : KETLA_LOWER);
    make_outputs(&all, NULL);
    device_costs before = costs_so_far();
    run_checked(&all);
    CHECK(!all.report.fell_back);
    CHECK(!suite_backend_is("strict") || costs_since(before).reduced_blocks > 0);
}

TEST(blocks_of_any_shape_and_layout_keep_the_bounds) {
    const shape sizes[] = {{1, 1}, {34, 33}, {0, 3}, {1, 9}, {2, 2}, {40, 66}, {70, 2}, {16, 15}};
    require_joint_reduction();
    for (setting type = {0}; each_type(&type);) {
        for (batch_kind kind = EIGH; kind <= SVD; kind++) {
            check_jointly(kind, mixed_setting(type.dtype), COUNT_OF(sizes),
                          sample_block_list(kind, type.dtype, COUNT_OF(sizes), sizes));
        }
    }
}

enum { WILKINSON, WEAK_LINKS, SHIFT, ZEROS_AND_ONES, ANY_SIZES, ONE_TINY_VALUE, PATTERN_COUNT };

static double entry_of(int pattern, int64_t i, bool on_diagonal) {
    switch (pattern) {
    case WILKINSON:
        return on_diagonal ? fabs((double)(i % 21) - 10) : 1;
    case WEAK_LINKS:
        return on_diagonal ? 1 : 0x1p-27;
    case SHIFT:
        return !on_diagonal;
    case ZEROS_AND_ONES:
        return (double)sample_below(2);
    case ANY_SIZES:
        return ldexp(1, -(int)sample_below(100));
    default:
        return on_diagonal ? 1 : 2;
    }
}

/* The reduction leaves these as they are, so they reach each kind of deflation in the merges. */
TEST(bidiagonal_and_tridiagonal_blocks_keep_the_bounds) {
    enum { ORDER = 45 };
    require_joint_reduction();
    for (batch_kind kind = EIGH; kind <= SVD; kind++) {
        host_matrix blocks[PATTERN_COUNT];
        for (int pattern = 0; pattern < PATTERN_COUNT; pattern++) {
            host_matrix a = blocks[pattern] = host_constant(ORDER, ORDER, 0);
            for (int64_t i = 0; i < ORDER; i++) {
                AT(a, i, i) = entry_of(pattern, i, true);
                if (i > 0) {
                    AT(a, i - 1, i) = entry_of(pattern, i, false);
                    AT(a, i, i - 1) = kind == EIGH ? AT(a, i - 1, i) : 0;
                }
            }
        }
        check_jointly(kind, plain_setting(KETLA_F64), PATTERN_COUNT, blocks);
    }
}

TEST(a_block_of_zeros_has_exact_zeros_as_its_values) {
    require_joint_reduction();
    for (batch_kind kind = EIGH; kind <= SVD; kind++) {
        host_matrix zeros = host_constant(35, 35, 0);
        batch all = make_inputs(kind, plain_setting(KETLA_F64), 1, &zeros, KETLA_LOWER);
        make_outputs(&all, NULL);
        run_checked(&all);
        CHECK(host_norm_max(fetch_part(&all, VALUES, 0)) == 0);
    }
}

TEST(a_block_with_nan_or_overflow_is_named_and_nothing_is_written) {
    const shape sizes[] = {{36, 36}, {34, 34}, {5, 5}};
    require_joint_reduction();
    for (batch_kind kind = EIGH; kind <= SVD; kind++) {
        for (int overflows = 0; overflows <= 1; overflows++) {
            host_matrix *blocks = sample_block_list(kind, KETLA_F32, COUNT_OF(sizes), sizes);
            blocks[1] = host_constant(34, 34, 0x1p125);
            AT(blocks[1], 20, 7) = overflows ? 0x1p125 : NAN;
            batch all =
                make_inputs(kind, plain_setting(KETLA_F32), COUNT_OF(sizes), blocks, KETLA_LOWER);
            make_outputs(&all, NULL);
            CHECK_ERROR(run_batch(&all), overflows ? KETLA_ERROR_OVERFLOW : KETLA_ERROR_NONFINITE,
                        "block 1");
            check_unwritten(&all);
        }
    }
}

TEST(a_scratch_limit_that_is_too_tight_for_them_sends_the_blocks_another_way) {
    const shape sizes[] = {{50, 50}, {48, 48}, {4, 4}};
    const ketla_context_options limited = {sizeof limited, .scratch_limit = 8 << 20};
    require_joint_reduction();
    use_context(NULL, &limited);
    batch all = sample_batch(SVD, plain_setting(KETLA_F64), COUNT_OF(sizes), sizes);
    device_costs before = costs_so_far();
    run_checked(&all);
    CHECK_EQUAL(costs_since(before).reduced_blocks, 0);
}

TEST(a_single_matrix_that_is_truncated_forms_only_its_kept_vectors) {
    const ketla_truncation rule = {sizeof rule, .max_rank = 50, .rtol = 1e-4};
    const int64_t order = suite_backend_is("cuda") ? 130 : 70;
    require_joint_reduction();
    for (ketla_dtype dtype = KETLA_F64; dtype <= KETLA_C128; dtype += KETLA_C128 - KETLA_F64) {
        shape size = dtype == KETLA_F64 ? (shape){order + 5, order} : (shape){order, order + 9};
        host_matrix a =
            sample_with_singular_values(dtype, size.rows, size.cols, graded_values(order, 1e-12));
        device_costs before = costs_so_far();
        ketla_report report =
            checked_truncated_svd(mixed_setting(dtype), a, rule, (request){.direct = true}).report;
        CHECK_EQUAL(report.algorithm, KETLA_ALGORITHM_RAGGED);
        CHECK(!suite_backend_is("strict") || costs_since(before).expanded_vectors == report.rank);
    }
}

/* For eigh, the Gaussian blocks keep values of both signs, and the last block only negative ones.
 */
static void check_final_cut(batch_kind kind, ketla_dtype dtype) {
    enum { COUNT = 4 };
    const shape sizes[COUNT] = {{70, 74}, {45, 40}, {2, 2}, {12, 12}};
    const ketla_truncation rule = {sizeof rule, .max_rank = 75, .by = KETLA_TRUNCATE_BY_MODULUS};
    host_matrix *blocks = sample_block_list(kind, dtype, COUNT, sizes);
    blocks[COUNT - 1] = sample_with_eigenvalues(dtype, host_scaled(-200, graded_values(12, 1e-4)));
    batch all = make_inputs(kind, plain_setting(dtype), COUNT, blocks, KETLA_LOWER);
    batch whole = all;
    all.options.final_cut = 1;
    ketla_ragged_plan *plan = NULL;
    int64_t ranks[COUNT];
    device_costs before = costs_so_far();
    REQUIRE_OK(plan_batch(&all, &rule, &plan, ranks));
    CHECK(!suite_backend_is("strict") || costs_since(before).expanded_vectors == rule.max_rank);
    CHECK_ERROR(ketla_ragged_plan_cut(suite_context(), plan, ranks, 1), KETLA_ERROR_ARGUMENT,
                "final_cut");
    make_outputs(&all, ranks);
    REQUIRE_OK(extract_batch(&all, plan));
    make_outputs(&whole, ranks);
    REQUIRE_OK(plan_batch(&whole, &rule, &plan, NULL));
    REQUIRE_OK(extract_batch(&whole, plan));
    for (int i = 0; i < COUNT; i++) {
        factors kept = {.left = fetch_part(&all, LEFT, i),
                        .values = fetch_part(&all, VALUES, i),
                        .right = fetch_part(&all, RIGHT, i)};
        check_kept_vectors(kind, dtype, all.blocks[i], kept);
        check_values(dtype, sizes[0].cols, kept.values, fetch_part(&whole, VALUES, i), 200);
    }
}

TEST(a_plan_with_a_final_cut_forms_only_its_kept_vectors) {
    prefer_joint_reduction();
    for (setting type = {0}; each_type(&type);) {
        check_final_cut(EIGH, type.dtype);
        check_final_cut(SVD, type.dtype);
    }
}

static void require_teams(void) {
    if (!suite_backend_is("cuda")) {
        skip_because("only the cuda backend has teams of thread blocks");
    }
}

static void check_one_block(batch_kind kind, ketla_dtype dtype, shape size) {
    require_teams();
    check_jointly(kind, plain_setting(dtype), 1, sample_block_list(kind, dtype, 1, &size));
}

/* On an H100, these are about the smallest blocks whose teams have several rows and columns and
 * take two rounds, which suits compute-sanitizer's racecheck. */
TEST(a_small_team_reduces_a_general_block) {
    check_one_block(SVD, KETLA_C128, (shape){140, 132});
}

TEST(a_small_team_reduces_a_hermitian_block) {
    check_one_block(EIGH, KETLA_C128, (shape){132, 132});
}

/* So few columns are not shared out, and the largest team of rows cannot hold them. */
TEST(a_narrow_block_spills_out_of_shared_memory) {
    check_one_block(SVD, KETLA_C128, (shape){3600, 60});
}

TEST(blocks_that_need_teams_keep_the_bounds_and_repeat_exactly) {
    const shape sizes[] = {{270, 270}, {40, 700}, {200, 131}, {64, 64}, {3, 3}};
    require_teams();
    for (ketla_dtype dtype = KETLA_F64; dtype <= KETLA_C128; dtype += KETLA_C128 - KETLA_F64) {
        for (batch_kind kind = EIGH; kind <= SVD; kind++) {
            batch all = sample_batch(kind, plain_setting(dtype), COUNT_OF(sizes), sizes);
            batch again = all;
            make_outputs(&again, NULL);
            run_checked(&all);
            REQUIRE_OK(run_batch(&again));
            CHECK(!all.report.fell_back);
            check_same_outputs(&again, &all);
        }
    }
}

TEST(more_blocks_than_the_device_holds_at_once_keep_the_bounds) {
    enum { COUNT = 150, LARGE_ROWS = 2600 };
    shape sizes[COUNT] = {{LARGE_ROWS, 140}};
    require_teams();
    for (int i = 1; i < COUNT; i++) {
        sizes[i] = (shape){20 + sample_below(50), 20 + sample_below(50)};
    }
    check_jointly(SVD, host_setting(KETLA_C128), COUNT,
                  sample_block_list(SVD, KETLA_C128, COUNT, sizes));
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_of_any_shape_and_layout_keep_the_bounds),
        cmocka_unit_test(bidiagonal_and_tridiagonal_blocks_keep_the_bounds),
        cmocka_unit_test(a_block_of_zeros_has_exact_zeros_as_its_values),
        cmocka_unit_test(a_block_with_nan_or_overflow_is_named_and_nothing_is_written),
        cmocka_unit_test(a_scratch_limit_that_is_too_tight_for_them_sends_the_blocks_another_way),
        cmocka_unit_test(a_single_matrix_that_is_truncated_forms_only_its_kept_vectors),
        cmocka_unit_test(a_plan_with_a_final_cut_forms_only_its_kept_vectors),
        cmocka_unit_test(a_small_team_reduces_a_general_block),
        cmocka_unit_test(a_small_team_reduces_a_hermitian_block),
        cmocka_unit_test(a_narrow_block_spills_out_of_shared_memory),
        cmocka_unit_test(blocks_that_need_teams_keep_the_bounds_and_repeat_exactly),
        cmocka_unit_test(more_blocks_than_the_device_holds_at_once_keep_the_bounds),
    };
    return RUN_SUITE(argc, argv, tests);
}

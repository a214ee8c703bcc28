/* Ragged QR, LQ, eigh and SVD. */
#include "tests/ragged/checked.h"

static const shape few_sizes[] = {{5, 3}, {0, 2}, {1, 1}, {12, 20}, {33, 33}};

/* Over the four kinds, each type comes once. */
static ketla_dtype type_for(batch_kind kind, int round) {
    return KETLA_F32 + ((int)kind + round) % 4;
}

static void check_blocks(batch_kind kind, setting at, int64_t count, const host_matrix *blocks,
                         ketla_triangle triangle) {
    batch all = make_inputs(kind, at, count, blocks, triangle);
    make_outputs(&all, NULL);
    run_checked(&all);
}

static void check_sizes(batch_kind kind, setting at, int64_t count, const shape *sizes) {
    begin_case("%d blocks", (int)count);
    check_blocks(kind, at, count, sample_block_list(kind, at.dtype, count, sizes),
                 ketla_dtype_is_complex(at.dtype) == is_single(at.dtype) ? KETLA_LOWER
                                                                         : KETLA_UPPER);
    end_case();
}

TEST(blocks_may_have_any_layout_and_memory_space) {
    const shape sizes[] = {{0, 0}, {7, 4}, {1, 1}, {3, 0}, {4, 9}, {18, 18}};
    for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
        check_sizes(kind, mixed_setting(type_for(kind, 3)), COUNT_OF(sizes), sizes);
        check_sizes(kind, plain_setting(type_for(kind, 0)), 2, sizes + 4);
    }
}

static host_matrix with_spectrum(batch_kind kind, ketla_dtype dtype, shape size,
                                 host_matrix values) {
    return kind == EIGH ? sample_with_eigenvalues(dtype, values)
                        : sample_with_singular_values(dtype, size.rows, size.cols, values);
}

enum {
    GAUSSIAN,
    ZERO,
    CONSTANT,
    SINGLE_ENTRY,
    DEFICIENT,
    GRADED,
    CLUSTERED,
    HUGE_ENTRIES,
    TINY_ENTRIES,
    FLAVOUR_COUNT
};

static host_matrix hard_block(batch_kind kind, ketla_dtype dtype, shape size, int flavour) {
    int64_t k = smaller(size.rows, size.cols);
    size = kind == EIGH ? (shape){k, k} : size;
    host_matrix values = graded_values(k, flavour == GRADED ? pow(epsilon_of(dtype), 1.5) : 0.1);
    for (int64_t i = 0; i < k; i++) {
        if (flavour == DEFICIENT && 3 * i > k) {
            values.data[i] = 0;
        } else if (flavour == CLUSTERED) {
            values.data[i] = (2 * i < k ? 1 : -0.5) + (double)(i % 3) * epsilon_of(dtype);
        }
    }
    host_matrix a = host_constant(size.rows, size.cols, flavour == CONSTANT ? -3 : 0);
    switch (flavour) {
    case GAUSSIAN:
        return sample_block(kind, dtype, size);
    case ZERO:
    case CONSTANT:
        return a;
    case SINGLE_ENTRY:
        AT(a, k / 2, k / 2) = -1;
        return a;
    case HUGE_ENTRIES:
        return host_scaled(huge_scale(dtype), sample_block(kind, dtype, size));
    case TINY_ENTRIES:
        return host_scaled(tiny_scale(dtype), sample_block(kind, dtype, size));
    default:
        return with_spectrum(kind, dtype, size, values);
    }
}

/* Block i has flavour i modulo FLAVOUR_COUNT. */
TEST(hard_blocks_keep_the_bounds_side_by_side) {
    enum { ROUNDS = 5, COUNT = ROUNDS * FLAVOUR_COUNT };
    const int64_t least[ROUNDS] = {1, 2, 5, 12, 30};
    const int64_t spread[ROUNDS] = {1, 3, 8, 16, 16};
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
            begin_case("hard blocks");
            host_matrix blocks[COUNT];
            for (int i = 0; i < COUNT; i++) {
                int round = i / FLAVOUR_COUNT;
                shape size = {least[round], least[round]};
                size.rows += sample_below(spread[round]);
                size.cols += sample_below(spread[round]);
                blocks[i] = hard_block(kind, at.dtype, size, i % FLAVOUR_COUNT);
            }
            check_blocks(kind, host_setting(at.dtype), COUNT, blocks,
                         is_single(at.dtype) ? KETLA_LOWER : KETLA_UPPER);
            end_case();
        }
    }
}

TEST(orders_around_the_limits_of_the_kernels_keep_the_bounds) {
    const shape sizes[] = {{7, 7},   {8, 8},   {9, 9},   {15, 17}, {16, 16},   {17, 17},
                           {33, 31}, {32, 32}, {33, 33}, {63, 65}, {64, 64},   {65, 65},
                           {97, 95}, {96, 96}, {1, 70},  {70, 1},  {118, 118}, {300, 5},
                           {6, 257}, {0, 40},  {2, 2},   {97, 97}, {40, 0},    {152, 152}};
    /* The limits depend on the type only in the CUDA kernels. */
    for (int round = 0; round < (suite_backend_is("cuda") ? 4 : 1); round++) {
        for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
            check_sizes(kind, host_setting(type_for(kind, round)), COUNT_OF(sizes), sizes);
        }
    }
}

TEST(hard_blocks_that_fill_shared_memory_keep_the_bounds) {
    for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
        begin_case("hard blocks");
        setting at = host_setting(type_for(kind, 2));
        const host_matrix blocks[] = {hard_block(kind, at.dtype, (shape){119, 117}, GRADED),
                                      hard_block(kind, at.dtype, (shape){90, 100}, CLUSTERED),
                                      hard_block(kind, at.dtype, (shape){110, 80}, CONSTANT),
                                      hard_block(kind, at.dtype, (shape){70, 153}, DEFICIENT)};
        check_blocks(kind, at, COUNT_OF(blocks), blocks, KETLA_LOWER);
        end_case();
    }
}

TEST(large_blocks_go_with_small_ones) {
    const shape sizes[] = {{3, 3}, {260, 170}, {20, 11}, {180, 200}, {0, 0}, {171, 171}, {1, 1}};
    const shape alone[] = {{2, 2}, {260, 260}, {9, 4}};
    for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
        check_sizes(kind, mixed_setting(type_for(kind, 1)), COUNT_OF(sizes), sizes);
    }
    check_sizes(EIGH, host_setting(KETLA_F32), COUNT_OF(alone), alone);
    check_sizes(SVD, host_setting(KETLA_F64), COUNT_OF(alone), alone);
}

static factors single_call(batch_kind kind, setting at, host_matrix a) {
    if (kind == LQ) {
        factors qr = checked_qr(at, host_adjoint(a), (request){.mirrored = true});
        return (factors){host_adjoint(qr.right), qr.values, host_adjoint(qr.left), qr.report};
    }
    return (kind == QR     ? checked_qr
            : kind == EIGH ? checked_eigh
                           : checked_svd)(at, a, (request){0});
}

/* The values are at least 1/100 of the norm apart, so the conventions fix the factors. */
TEST(the_factors_are_those_of_single_calls) {
    const shape sizes[] = {{9, 6}, {14, 21}};
    for (setting type = {0}; each_type(&type);) {
        setting at = host_setting(type.dtype);
        for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
            begin_case("%s", kind_name(kind));
            host_matrix blocks[COUNT_OF(sizes)];
            for (int i = 0; i < COUNT_OF(sizes); i++) {
                host_matrix values = graded_values(smaller(sizes[i].rows, sizes[i].cols), 0.2);
                blocks[i] = with_spectrum(kind, at.dtype, sizes[i], values);
            }
            batch all = make_inputs(kind, at, COUNT_OF(sizes), blocks, KETLA_LOWER);
            make_outputs(&all, NULL);
            REQUIRE_OK(run_batch(&all));
            for (int i = 0; i < COUNT_OF(sizes); i++) {
                factors single = single_call(kind, at, blocks[i]);
                double bound = residual_bound(at.dtype, larger(sizes[i].rows, sizes[i].cols));
                check_close("left", fetch_part(&all, LEFT, i), single.left, 100 * bound);
                check_close("right", fetch_part(&all, RIGHT, i), single.right, 100 * bound);
                if (kind == EIGH || kind == SVD) {
                    check_close("values", fetch_part(&all, VALUES, i), single.values, bound);
                }
            }
            end_case();
        }
    }
}

TEST(any_outputs_may_be_left_out) {
    for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
        for (int wanted = 0; wanted < 1 << PART_COUNT; wanted++) {
            begin_case("outputs %d", wanted);
            setting at = host_setting(type_for(kind, wanted));
            batch some = sample_batch(kind, at, COUNT_OF(few_sizes), few_sizes);
            bool exists = true;
            for (batch_part part = 0; part < PART_COUNT; part++) {
                if ((wanted >> part & 1) == 0) {
                    some.parts[part].views = NULL;
                } else if (some.parts[part].views == NULL) {
                    exists = false;
                }
            }
            if (exists) {
                run_checked(&some);
            }
            end_case();
        }
    }
}

TEST(an_empty_list_and_a_list_of_empty_blocks_have_rank_zero) {
    const shape sizes[] = {{0, 0}, {0, 3}, {3, 0}};
    for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
        batch none = {.kind = kind,
                      .options = KETLA_RAGGED_OPTIONS_INIT,
                      .report = {sizeof(ketla_report), .rank = -1}};
        run_checked(&none);
        check_sizes(kind, host_setting(type_for(kind, 0)), COUNT_OF(sizes), sizes);
    }
}

TEST(the_algorithm_may_be_forced) {
    const ketla_algorithm algorithms[] = {KETLA_ALGORITHM_VENDOR, KETLA_ALGORITHM_RAGGED};
    for (int i = 0; i < COUNT_OF(algorithms); i++) {
        for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
            begin_case("%s", ketla_algorithm_name(algorithms[i]));
            setting at = host_setting(type_for(kind, 2 * i));
            batch all = sample_batch(kind, at, COUNT_OF(few_sizes), few_sizes);
            all.options.algorithm = algorithms[i];
            run_checked(&all);
            end_case();
        }
    }
}

TEST(the_same_call_gives_the_same_bits) {
    const shape sizes[] = {{5, 3}, {40, 40}, {175, 170}, {16, 30}, {90, 70}, {172, 180}, {2, 2}};
    for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
        begin_case("%s", kind_name(kind));
        setting at = {.dtype = type_for(kind, 2), .layout = COLUMN_MAJOR, .space = KETLA_HOST};
        batch first = sample_batch(kind, at, COUNT_OF(sizes), sizes);
        batch second = first;
        make_outputs(&second, NULL);
        REQUIRE_OK(run_batch(&first));
        REQUIRE_OK(run_batch(&second));
        check_same_outputs(&second, &first);
        end_case();
    }
}

enum { MANY = 20000 };

/* Views of the consecutive 2 x cols blocks of one operand. */
static operand_list split(const ketla_matrix *whole, int64_t cols) {
    operand_list list = make_list(MANY);
    for (int64_t i = 0; i < MANY; i++) {
        list.views[i] = ketla_block(*whole, 0, i * cols, 2, cols);
    }
    return list;
}

/* The largest error of left diag(values) right, or of the unitary factor, over all blocks. */
static double worst_of_many(batch_kind kind, host_matrix a, factors got) {
    host_matrix unitary = kind == LQ ? got.right : got.left;
    double worst = 0;
    for (int64_t entry = 0; entry < 4 * MANY; entry++) {
        int64_t block = entry / 4;
        int64_t i = entry % 2;
        int64_t j = entry / 2 % 2;
        double complex rest = AT(a, i, 2 * block + j);
        double complex loss = i == j;
        for (int64_t k = 0; k < 2; k++) {
            double complex value = kind == EIGH || kind == SVD ? AT(got.values, k, block) : 1;
            double complex right = kind == EIGH ? conj(AT(got.left, j, 2 * block + k))
                                                : AT(got.right, k, 2 * block + j);
            rest -= AT(got.left, i, 2 * block + k) * value * right;
            loss -= conj(AT(unitary, k, 2 * block + i)) * AT(unitary, k, 2 * block + j);
        }
        double norm = host_norm_one((host_matrix){2, 2, &AT(a, 0, 2 * block)});
        double error = cabs(rest) / norm + cabs(loss);
        worst = error > worst || isnan(error) ? error : worst;
    }
    return worst;
}

TEST(twenty_thousand_tiny_blocks_are_each_factored) {
    for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
        setting at = plain_setting(type_for(kind, 1));
        begin_case("%s in %s", kind_name(kind), ketla_dtype_name(at.dtype));
        host_matrix a = sample_gaussian(at.dtype, 2, 2 * MANY);
        for (int64_t j = 0; kind == EIGH && j < a.cols; j += 2) {
            AT(a, 0, j) = creal(AT(a, 0, j));
            AT(a, 0, j + 1) = conj(AT(a, 1, j));
            AT(a, 1, j + 1) = creal(AT(a, 1, j + 1));
        }
        const ketla_matrix *left = output(at, 2, 2 * MANY);
        const ketla_matrix *values = output(with_real_type(at), 2, MANY);
        const ketla_matrix *right = output(at, 2, 2 * MANY);
        batch all = {.kind = kind,
                     .count = MANY,
                     .a = split(input(at, a), 2),
                     .parts = {split(left, 2), split(values, 1), split(right, 2)},
                     .options = KETLA_RAGGED_OPTIONS_INIT,
                     .report = KETLA_REPORT_INIT};
        REQUIRE_OK(run_batch(&all));
        CHECK_EQUAL(all.report.rank, 2 * MANY);
        factors got = {fetch(left), fetch(values), fetch(right), all.report};
        CHECK_BOUND("the worst error", worst_of_many(kind, a, got), residual_bound(at.dtype, 2));
        end_case();
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_may_have_any_layout_and_memory_space),
        cmocka_unit_test(hard_blocks_keep_the_bounds_side_by_side),
        cmocka_unit_test(orders_around_the_limits_of_the_kernels_keep_the_bounds),
        cmocka_unit_test(hard_blocks_that_fill_shared_memory_keep_the_bounds),
        cmocka_unit_test(large_blocks_go_with_small_ones),
        cmocka_unit_test(the_factors_are_those_of_single_calls),
        cmocka_unit_test(any_outputs_may_be_left_out),
        cmocka_unit_test(an_empty_list_and_a_list_of_empty_blocks_have_rank_zero),
        cmocka_unit_test(the_algorithm_may_be_forced),
        cmocka_unit_test(the_same_call_gives_the_same_bits),
        cmocka_unit_test(twenty_thousand_tiny_blocks_are_each_factored),
    };
    return RUN_SUITE(argc, argv, tests);
}

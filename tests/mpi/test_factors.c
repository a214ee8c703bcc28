/* QR, eigh and the SVD on a grid, against the bounds and against one machine's results. */
#include <stdlib.h>

#include "tests/mpi/checked.h"

/* Some shapes leave ranks with nothing, and few are multiples of the tile. */
static const shape shapes[] = {{0, 0}, {0, 3}, {5, 0}, {1, 1}, {1, 2}, {2, 1},  {1, 11},  {11, 1},
                               {2, 2}, {4, 4}, {5, 3}, {3, 9}, {9, 9}, {16, 8}, {23, 14}, {13, 30}};
static const int64_t orders[] = {0, 1, 2, 3, 4, 5, 8, 9, 17, 30};
static const ketla_algorithm svd_algorithms[] = {KETLA_ALGORITHM_GRAM, KETLA_ALGORITHM_VENDOR};

TEST(qr_meets_the_bounds_for_every_shape_on_every_grid) {
    for (int step = 0; each_grid(&step);) {
        for (setting at = {0}; each_type(&at);) {
            for (int i = 0; i < COUNT_OF(shapes); i++) {
                begin_case("%d x %d", (int)shapes[i].rows, (int)shapes[i].cols);
                host_matrix a = sample_gaussian(at.dtype, shapes[i].rows, shapes[i].cols);
                checked_spread_qr(at.dtype, a, (i + at.step) % 2 == 0);
                end_case();
            }
        }
    }
}

TEST(eigh_meets_the_bounds_for_every_order_on_every_grid) {
    for (int step = 0; each_grid(&step);) {
        for (setting at = {0}; each_type(&at);) {
            for (int i = 0; i < COUNT_OF(orders); i++) {
                begin_case("order %d", (int)orders[i]);
                ketla_eigh_options options = {.triangle = (i + at.step) % 2,
                                              .overwrite = i % 3 == 0};
                factors found = checked_spread_eigh(at.dtype, sample_hermitian(at.dtype, orders[i]),
                                                    options, 0, orders[i]);
                CHECK(found.report.rank == orders[i] && !found.report.fell_back);
                end_case();
            }
        }
    }
}

TEST(both_svds_meet_the_bounds_for_every_shape_on_every_grid) {
    for (int step = 0; each_grid(&step);) {
        for (setting at = {0}; each_type(&at);) {
            for (int i = 0; i < 2 * COUNT_OF(shapes); i++) {
                shape size = shapes[i / 2];
                ketla_algorithm algorithm = svd_algorithms[i % 2];
                begin_case("%d x %d by %s", (int)size.rows, (int)size.cols,
                           ketla_algorithm_name(algorithm));
                ketla_truncation rule = {.max_rank = (i / 2 + at.step) % 2 == 0 ? 0 : 3};
                factors found = checked_spread_svd(
                    at.dtype, sample_gaussian(at.dtype, size.rows, size.cols), rule, algorithm);
                CHECK_EQUAL(found.report.rank,
                            smaller(smaller(size.rows, size.cols), rule.max_rank > 0 ? 3 : 99));
                /* p?gesvd fails where a rank gets none of the vectors' rows. */
                bool may_fail = algorithm == KETLA_ALGORITHM_VENDOR &&
                                smaller(size.rows, size.cols) < grid_info().ranks;
                check_report(&found.report, (request){algorithm, .direct = !may_fail},
                             found.report.rank);
                end_case();
            }
        }
    }
}

static void check_alike(ketla_dtype dtype, factors spread, factors single) {
    double tolerance = 1e4 * epsilon_of(dtype);
    CHECK_EQUAL(spread.report.rank, single.report.rank);
    check_close("the left factor", spread.left, single.left, tolerance);
    if (spread.values.rows > 0) {
        check_close("the values", spread.values, single.values, tolerance);
    }
    if (spread.right.rows > 0) {
        check_close("the right factor", spread.right, single.right, tolerance);
    }
}

TEST(the_default_tiles_give_one_machines_factors_with_their_signs) {
    enum { ORDER = 139 };
    use_grid((ketla_mpi_grid_options){0});
    for (setting at = {0}; each_type(&at);) {
        host_matrix values = graded_values(ORDER, 0.05);
        host_matrix tall = sample_with_singular_values(at.dtype, ORDER + 12, ORDER, values);
        host_matrix hermitian = sample_with_eigenvalues(at.dtype, values);
        ketla_truncation rule = {sizeof rule, .rtol = 0.2};
        factors found[] = {
            checked_spread_qr(at.dtype, tall, false),
            checked_spread_eigh(at.dtype, hermitian, (ketla_eigh_options){0}, 0, ORDER),
            checked_spread_svd(at.dtype, host_adjoint(tall), rule, KETLA_ALGORITHM_AUTO)};
        CHECK_EQUAL(found[2].report.algorithm, KETLA_ALGORITHM_GRAM);
        if (is_last()) {
            check_alike(at.dtype, found[0], checked_qr(at, tall, (request){0}));
            check_alike(at.dtype, found[1], checked_eigh(at, hermitian, (request){0}));
            check_alike(
                at.dtype, found[2],
                checked_truncated_svd(at, host_adjoint(tall), rule, (request){.values = values}));
        }
    }
}

static void check_all_of(const char *name, ketla_dtype dtype, host_matrix a) {
    begin_case("%s", name);
    checked_spread_qr(dtype, a, false);
    for (int i = 0; i < COUNT_OF(svd_algorithms); i++) {
        checked_spread_svd(dtype, a, (ketla_truncation){0}, svd_algorithms[i]);
    }
    host_matrix square = host_block(a, 0, 0, a.cols, a.cols);
    checked_spread_eigh(dtype, host_sum(0.5, square, 0.5, host_adjoint(square)),
                        (ketla_eigh_options){0}, 0, a.cols);
    end_case();
}

TEST(a_penalty_leaves_the_small_eigenvalues_of_a_chain) {
    enum { ORDER = 40 };
    host_matrix a = host_scaled(2, host_identity(ORDER));
    for (int i = 1; i < ORDER; i++) {
        AT(a, i, i - 1) = AT(a, i - 1, i) = -1;
    }
    AT(a, 0, 0) = 1e15;
    for (setting at = {0}; each_type(&at);) {
        factors found = checked_spread_eigh(at.dtype, a, (ketla_eigh_options){0}, 0, ORDER);
        CHECK_BOUND("the lowest value's error",
                    cabs(found.values.data[0] - (2 - 2 * cos(M_PI / ORDER))),
                    value_bound(at.dtype, ORDER));
    }
}

/* A penalty on one site of a ring leaves the modes of a chain, which starts behind that site. */
TEST(a_penalty_in_the_middle_leaves_the_lowest_pair_of_a_ring) {
    enum { ORDER = 40, PINNED = 17 };
    host_matrix a = host_scaled(2, host_identity(ORDER));
    for (int i = 0; i < ORDER; i++) {
        AT(a, i, (i + 1) % ORDER) = AT(a, (i + 1) % ORDER, i) = -1;
    }
    AT(a, PINNED, PINNED) = 1e20;
    const ketla_eigh_options asked[] = {
        {.triangle = KETLA_UPPER},
        {.subset = KETLA_SUBSET_INDEX, .index_end = 2, .overwrite = 1},
        {.subset = KETLA_SUBSET_RANGE, .range_low = 0, .range_high = 0.03}};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(asked); i++) {
            factors found = checked_spread_eigh(at.dtype, a, asked[i], 0, i == 1 ? 2 : ORDER);
            CHECK_EQUAL(found.report.rank, i == 0 ? ORDER : 2);
            double bound = value_bound(at.dtype, ORDER);
            CHECK_BOUND("the lowest value's error",
                        cabs(found.values.data[0] - (2 - 2 * cos(M_PI / ORDER))), bound);
            for (int j = 0; j < ORDER; j++) {
                CHECK_BOUND("its vector's error",
                            cabs(AT(found.left, (PINNED + j) % ORDER, 0) -
                                 sqrt(2.0 / ORDER) * sin(j * M_PI / ORDER)),
                            10 * bound);
            }
        }
    }
}

/* A hub that meets all sites of a ring alike pairs off with its even mode, and leaves the rest. */
TEST(the_hub_of_an_arrow_leaves_the_modes_of_a_ring) {
    enum { RING = 40 };
    host_matrix a = host_scaled(2, host_identity(RING + 1));
    for (int i = 0; i < RING; i++) {
        AT(a, i, (i + 1) % RING) = AT(a, (i + 1) % RING, i) = -1;
        AT(a, i, RING) = AT(a, RING, i) = 1e20;
    }
    for (setting at = {0}; each_type(&at);) {
        const ketla_eigh_options asked[] = {{.triangle = KETLA_UPPER}, {.overwrite = 1}};
        for (int i = 0; i < COUNT_OF(asked); i++) {
            factors found = checked_spread_eigh(at.dtype, a, asked[i], 0, RING + 1);
            CHECK_BOUND("the lowest mode's error",
                        cabs(found.values.data[1] - (2 - 2 * cos(2 * M_PI / RING))),
                        value_bound(at.dtype, RING));
        }
    }
}

TEST(hard_matrices_are_ordinary_input) {
    enum { M = 27, N = 22 };
    for (setting at = {0}; each_type(&at);) {
        ketla_dtype dtype = at.dtype;
        host_matrix a = sample_gaussian(dtype, M, N);
        check_all_of("zero", dtype, host_zeros(M, N));
        check_all_of("identity", dtype, host_identity(N));
        check_all_of("constant", dtype, host_constant(M, N, 0.3));
        check_all_of("rank 3", dtype, sample_low_rank(dtype, M, N, 3));
        check_all_of("graded values", dtype,
                     sample_with_singular_values(dtype, M, N, graded_values(N, 1e-18)));
        check_all_of("graded columns", dtype,
                     host_scaled_columns(a, graded_values(N, is_single(dtype) ? 1e-24 : 1e-170)));
        check_all_of("huge", dtype, host_scaled(huge_scale(dtype), a));
        check_all_of("tiny", dtype, host_scaled(tiny_scale(dtype), a));
    }
}

/* Each step of a reduction leaves a constant matrix that is epsilon times the last. */
TEST(columns_whose_squares_underflow_give_orthonormal_factors) {
    use_grid((ketla_mpi_grid_options){.block = 16});
    for (setting at = {0}; each_type(&at);) {
        for (int64_t order = 5; order < 70; order += 2 + order / 3) {
            check_all_of("constant", at.dtype, host_constant(order, order, 0.3));
        }
        for (int step = 0; step < 6; step++) {
            host_matrix scales = host_constant(
                12, 1, is_single(at.dtype) ? pow(10, -19 - step) : pow(10, -154 - 2 * step));
            host_set_block(scales, step % 2 * 6, 0, host_constant(6, 1, 1));
            check_all_of("half tiny", at.dtype,
                         host_scaled_columns(sample_gaussian(at.dtype, 12, 12), scales));
        }
    }
}

/* KETLA_TEST_DRAWS gives a longer run. */
TEST(random_shapes_tiles_and_ranks_meet_the_bounds) {
    const char *wanted = getenv("KETLA_TEST_DRAWS");
    for (long draw = 0; draw < (wanted != NULL ? strtol(wanted, NULL, 10) : 40); draw++) {
        int rows = 1 + (int)sample_below(grid_info().ranks);
        int32_t tile = 1 + (int32_t)sample_below(9);
        ketla_dtype dtype = KETLA_F32 + (int)sample_below(4);
        int64_t n = 1 + sample_below(draw % 2 == 0 ? 8 : 40),
                m = n + sample_below(draw % 3 == 0 ? 1 : 20);
        begin_case("draw %ld: %d x %d %s in tiles of %d", draw, (int)m, (int)n,
                   ketla_dtype_name(dtype), (int)tile);
        use_grid((ketla_mpi_grid_options){.rows = grid_info().ranks % rows == 0 ? rows : 0,
                                          .column_major = draw % 5 == 0,
                                          .block = tile});
        host_matrix a = sample_low_rank(dtype, m, n, 1 + sample_below(2 * n));
        check_all_of("tall", dtype, a);
        checked_spread_qr(dtype, host_adjoint(a), false);
        checked_spread_svd(dtype, host_adjoint(a),
                           (ketla_truncation){.max_rank = 1 + sample_below(n)},
                           KETLA_ALGORITHM_AUTO);
        int64_t first = sample_below(n), count = sample_below(n - first + 1);
        ketla_eigh_options subset = {.subset = KETLA_SUBSET_INDEX,
                                     .index_begin = first,
                                     .index_end = first + count,
                                     .overwrite = 1};
        checked_spread_eigh(dtype, sample_hermitian(dtype, n), subset, first, count);
        end_case();
    }
}

static host_matrix with_whole_eigenvalues(ketla_dtype dtype, int64_t order) {
    host_matrix values = host_zeros(order, 1);
    for (int64_t i = 0; i < order; i++) {
        values.data[i] = (double)i;
    }
    return sample_with_eigenvalues(dtype, values);
}

TEST(a_subset_is_chosen_by_index_or_by_range) {
    static const int64_t ends[][2] = {{0, 1}, {0, 6}, {3, 4}, {5, 18}, {20, 21}, {7, 7}, {0, 21}};
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = with_whole_eigenvalues(at.dtype, 21);
        for (int i = 0; i < COUNT_OF(ends); i++) {
            int64_t first = ends[i][0], count = ends[i][1] - first;
            begin_case("%d from %d", (int)count, (int)first);
            ketla_eigh_options index = {
                .subset = KETLA_SUBSET_INDEX, .index_begin = first, .index_end = first + count};
            ketla_eigh_options range = {.subset = KETLA_SUBSET_RANGE,
                                        .range_low = (double)first - 0.6,
                                        .range_high = (double)(first + count) - 0.4};
            CHECK_EQUAL(checked_spread_eigh(at.dtype, a, index, first, count).report.rank, count);
            CHECK_EQUAL(
                checked_spread_eigh(at.dtype, a, range, first, smaller(count + 2, 21)).report.rank,
                count);
            end_case();
        }
    }
}

TEST(outputs_that_are_too_small_are_refused_with_the_rank) {
    const ketla_mpi_matrix *a =
        spread_input(KETLA_F64, ALLOCATED, with_whole_eigenvalues(KETLA_F64, 9));
    const ketla_mpi_matrix *v = spread_output(KETLA_F64, ALLOCATED, 9, 2);
    ketla_eigh_options range = {sizeof range, .subset = KETLA_SUBSET_RANGE, .range_low = 0.5,
                                .range_high = 5.5};
    ketla_truncation rule = {sizeof rule, .atol = 4.5};
    ketla_report report = KETLA_REPORT_INIT;
    CHECK_ALL_FAIL(ketla_mpi_eigh(test_grid(), a, NULL, v, &range, &report), KETLA_ERROR_CAPACITY,
                   "5");
    CHECK_EQUAL(report.rank, 5);
    CHECK_ALL_FAIL(ketla_mpi_svd_truncated(test_grid(), a, &rule, v, NULL, NULL, NULL, &report),
                   KETLA_ERROR_CAPACITY, "4");
    CHECK_EQUAL(report.rank, 4);
}

TEST(an_overwritten_matrix_in_the_grids_layout_needs_no_copy) {
    enum { ORDER = 90 };
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = sample_hermitian(at.dtype, ORDER);
        const ketla_mpi_matrix *held =
            spread_input_output(at.dtype, ALLOCATED, readable_part(a, KETLA_LOWER));
        const ketla_mpi_matrix *v = spread_output(at.dtype, ALLOCATED, ORDER, ORDER);
        const ketla_matrix *w = real_output(at.dtype, ORDER);
        ketla_eigh_options options = {sizeof options, .overwrite = 1};
        ketla_report copying = KETLA_REPORT_INIT, in_place = KETLA_REPORT_INIT;
        REQUIRE_DONE(ketla_mpi_eigh(test_grid(), held, w, v, NULL, &copying));
        REQUIRE_DONE(ketla_mpi_eigh(test_grid(), held, w, v, &options, &in_place));
        host_matrix vectors = collect(v);
        if (is_first()) {
            check_eigenpairs(at.dtype, a, fetch(w), vectors);
        }
        CHECK(copying.scratch_bytes - in_place.scratch_bytes >=
              ketla_dtype_size(at.dtype) * ORDER * ORDER / grid_info().ranks);
    }
}

TEST(each_output_may_be_left_out) {
    enum { M = 14, N = 11 };
    ketla_mpi_grid *grid = test_grid();
    for (setting at = {0}; each_type(&at);) {
        host_matrix tall = sample_gaussian(at.dtype, M, N), square = sample_hermitian(at.dtype, N);
        const ketla_mpi_matrix *a = spread_input(at.dtype, next_layout(), tall);
        const ketla_mpi_matrix *left = spread_output(at.dtype, next_layout(), M, N);
        const ketla_mpi_matrix *right = spread_output(at.dtype, next_layout(), N, N);
        const ketla_matrix *values = real_output(at.dtype, N);
        factors found = {.report = KETLA_REPORT_INIT};
        REQUIRE_DONE(ketla_mpi_qr(grid, a, left, NULL, NULL, NULL));
        REQUIRE_DONE(ketla_mpi_qr(grid, a, NULL, right, NULL, NULL));
        found.left = collect(left);
        found.right = collect(right);
        check_qr_factors(at.dtype, tall, found);
        for (int i = 0; i < COUNT_OF(svd_algorithms); i++) {
            ketla_svd_options options = {sizeof options, .algorithm = svd_algorithms[i]};
            REQUIRE_DONE(ketla_mpi_svd_truncated(grid, a, NULL, left, NULL, NULL, &options, NULL));
            REQUIRE_DONE(ketla_mpi_svd_truncated(grid, a, NULL, NULL, NULL, right, &options, NULL));
            REQUIRE_DONE(ketla_mpi_svd_truncated(grid, a, NULL, NULL, values, NULL, &options,
                                                 &found.report));
            found.left = collect(left);
            found.right = collect(right);
            found.values = fetch(values);
            check_truncated_factors(at.dtype, tall, host_singular_values(tall), found);
        }
        a = spread_input(at.dtype, next_layout(), square);
        REQUIRE_DONE(ketla_mpi_eigh(grid, a, values, NULL, NULL, NULL));
        REQUIRE_DONE(ketla_mpi_eigh(grid, a, NULL, right, NULL, NULL));
        check_eigenpairs(at.dtype, square, fetch(values), collect(right));
    }
}

TEST(eigenvalues_alone_serve_orders_below_the_number_of_ranks) {
    for (int64_t order = 0; order < 5; order++) {
        host_matrix a = sample_hermitian(KETLA_C128, order);
        const ketla_matrix *w = real_output(KETLA_C128, order);
        REQUIRE_DONE(ketla_mpi_eigh(test_grid(), spread_input(KETLA_C128, ALLOCATED, a), w, NULL,
                                    NULL, NULL));
        check_values(KETLA_C128, order, fetch(w), host_eigenvalues(a), host_norm_one(a));
    }
}

TEST(each_truncation_gives_what_it_does_on_one_machine) {
    enum { M = 10, N = 13 };
    static const double complex sigma[M] = {8, 4, 4, 4, 2, 1, 0.5, 0.01, 1e-9, 0};
    static const ketla_truncation rules[] = {
        {.atol = 0.7},
        {.rtol = 0.2, .renormalize = KETLA_RENORMALIZE_UNIT},
        {.discard = 1e-4, .absorb = KETLA_ABSORB_LEFT},
        {.max_rank = 3, .degeneracy = 1e-6, .absorb = KETLA_ABSORB_RIGHT},
        {.max_rank = 6, .absorb = KETLA_ABSORB_BOTH, .renormalize = KETLA_RENORMALIZE_PRESERVE},
        {.atol = 9, .min_rank = -1},
        {.atol = 9, .min_rank = 5}};
    setting at = plain_setting(KETLA_C128);
    host_matrix a = sample_with_singular_values(at.dtype, M, N, host_from_rows(M, 1, sigma));
    for (int i = 0; i < 2 * COUNT_OF(rules); i++) {
        begin_case("rule %d by %s", i / 2, ketla_algorithm_name(svd_algorithms[i % 2]));
        ketla_svd_options options = {sizeof options, .algorithm = svd_algorithms[i % 2]};
        ketla_truncation rule = rules[i / 2], own_rule = rule;
        rule.size = own_rule.size = sizeof rule;
        rule.spectrum = i % 4 < 2 ? real_output(at.dtype, M) : NULL;
        const ketla_mpi_matrix *u = spread_output(at.dtype, next_layout(), M, M);
        const ketla_mpi_matrix *vh = spread_output(at.dtype, next_layout(), M, N);
        const ketla_matrix *s = real_output(at.dtype, M), *own_s = real_output(at.dtype, M);
        const ketla_matrix *own_u = output(at, M, M), *own_vh = output(at, M, N);
        ketla_report report = KETLA_REPORT_INIT, own = KETLA_REPORT_INIT;
        REQUIRE_DONE(ketla_mpi_svd_truncated(test_grid(), spread_input(at.dtype, next_layout(), a),
                                             &rule, u, s, vh, &options, &report));
        REQUIRE_OK(ketla_svd_truncated(suite_context(), input(at, a), &own_rule, own_u, own_s,
                                       own_vh, NULL, &own));
        CHECK_EQUAL(report.rank, own.rank);
        CHECK_BOUND("the discarded weights' difference",
                    fabs(report.discarded_weight - own.discarded_weight), 1e-13);
        check_close("s", fetch(s), fetch(own_s), 1e-12);
        host_matrix left = collect(u);
        check_close("u vh", host_product(left, collect(vh)),
                    host_product(fetch(own_u), fetch(own_vh)), 1e-12);
        check_close("u uh", host_product(left, host_adjoint(left)),
                    host_product(fetch(own_u), host_adjoint(fetch(own_u))), 1e-11);
        if (rule.spectrum != NULL) {
            check_close("the spectrum", fetch(rule.spectrum), host_from_rows(M, 1, sigma), 1e-12);
        }
        end_case();
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(qr_meets_the_bounds_for_every_shape_on_every_grid),
        cmocka_unit_test(eigh_meets_the_bounds_for_every_order_on_every_grid),
        cmocka_unit_test(both_svds_meet_the_bounds_for_every_shape_on_every_grid),
        cmocka_unit_test(the_default_tiles_give_one_machines_factors_with_their_signs),
        cmocka_unit_test(a_penalty_leaves_the_small_eigenvalues_of_a_chain),
        cmocka_unit_test(a_penalty_in_the_middle_leaves_the_lowest_pair_of_a_ring),
        cmocka_unit_test(the_hub_of_an_arrow_leaves_the_modes_of_a_ring),
        cmocka_unit_test(hard_matrices_are_ordinary_input),
        cmocka_unit_test(columns_whose_squares_underflow_give_orthonormal_factors),
        cmocka_unit_test(random_shapes_tiles_and_ranks_meet_the_bounds),
        cmocka_unit_test(a_subset_is_chosen_by_index_or_by_range),
        cmocka_unit_test(outputs_that_are_too_small_are_refused_with_the_rank),
        cmocka_unit_test(an_overwritten_matrix_in_the_grids_layout_needs_no_copy),
        cmocka_unit_test(each_output_may_be_left_out),
        cmocka_unit_test(eigenvalues_alone_serve_orders_below_the_number_of_ranks),
        cmocka_unit_test(each_truncation_gives_what_it_does_on_one_machine),
    };
    return RUN_ON_RANKS(argc, argv, tests);
}

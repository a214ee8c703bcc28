/* Dense matrices whose large rows lie anywhere, and truncations of them at any scale. */
#include <stdlib.h>

#include "tests/eigen/checked.h"

/* A box of WIDTH x HEIGHT sites has a wall of one site around it. */
enum { WIDTH = 7, HEIGHT = 6, INNER = WIDTH * HEIGHT, SITES = (WIDTH + 2) * (HEIGHT + 2) };
enum { WALL = SITES - INNER };

static bool is_wall(int site) {
    int x = site % (WIDTH + 2), y = site / (WIDTH + 2);
    return x == 0 || x > WIDTH || y == 0 || y > HEIGHT;
}

/* Returns the 5-point Laplacian. The walls take the penalties in turn. A complex type gets a gauge
 * field without flux, which changes only the phases of the vectors. */
static host_matrix walled_box(ketla_dtype dtype, const double *penalties, int count) {
    host_matrix a = host_zeros(SITES, SITES);
    for (int i = 0, walls = 0; i < SITES; i++) {
        AT(a, i, i) = is_wall(i) ? penalties[walls++ % count] : 4;
        if (i % (WIDTH + 2) > 0) {
            AT(a, i, i - 1) = ketla_dtype_is_complex(dtype) ? I : -1;
            AT(a, i - 1, i) = conj(AT(a, i, i - 1));
        }
        if (i >= WIDTH + 2) {
            AT(a, i, i - WIDTH - 2) = AT(a, i - WIDTH - 2, i) = -1;
        }
    }
    return a;
}

static int by_real_part(const void *x, const void *y) {
    double left = creal(*(const double complex *)x), right = creal(*(const double complex *)y);
    return (left > right) - (left < right);
}

static host_matrix box_values(const double *penalties, int count) {
    host_matrix values = host_zeros(SITES, 1);
    for (int i = 0; i < SITES; i++) {
        int across = i % WIDTH + 1, up = i / WIDTH + 1;
        values.data[i] = i >= INNER ? penalties[(i - INNER) % count]
                                    : 4 - 2 * cos(across * M_PI / (WIDTH + 1)) -
                                          2 * cos(up * M_PI / (HEIGHT + 1));
    }
    qsort(values.data, SITES, sizeof *values.data, by_real_part);
    return values;
}

static void check_relatively(ketla_dtype dtype, host_matrix values, host_matrix expected) {
    CHECK_EQUAL(values.rows, expected.rows);
    for (int64_t i = 0; i < expected.rows; i++) {
        CHECK_BOUND("a value's relative error", cabs(values.data[i] / expected.data[i] - 1),
                    is_single(dtype) ? 1e-6 : 1e-11);
    }
}

static void check_ground_state(ketla_dtype dtype, host_matrix v, int64_t column) {
    for (int i = 0; i < SITES; i++) {
        int x = i % (WIDTH + 2), y = i / (WIDTH + 2);
        double mode = 2 / sqrt((WIDTH + 1) * (HEIGHT + 1)) * sin(x * M_PI / (WIDTH + 1)) *
                      sin(y * M_PI / (HEIGHT + 1));
        CHECK_BOUND("the ground state's error", fabs(cabs(AT(v, i, column)) - mode),
                    is_single(dtype) ? 1e-6 : 1e-12);
    }
}

static const double hard_wall[] = {1e20};

TEST(walls_of_any_sizes_and_signs_leave_the_modes_of_a_box) {
    const double penalties[] = {1e20, -1e27, 1e15, 3e34, -2e16};
    const ketla_algorithm algorithms[] = {KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_ONE_STAGE,
                                          KETLA_ALGORITHM_TWO_STAGE, KETLA_ALGORITHM_RAGGED};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(penalties); i++) {
            host_matrix a = walled_box(at.dtype, penalties, i + 1);
            host_matrix lambda = box_values(penalties, i + 1);
            question asked = {algorithms[i % COUNT_OF(algorithms)], .may_fall_back = true,
                              .triangle = i % 2 == 0 ? KETLA_LOWER : KETLA_UPPER};
            check_relatively(at.dtype, checked_hermitian(at, a, lambda, asked).values, lambda);
            asked.vectors = true;
            check_relatively(at.dtype, checked_hermitian(at, a, lambda, asked).values, lambda);
        }
    }
}

TEST(a_matrix_that_may_be_overwritten_has_the_modes_of_a_box) {
    const double penalty = 1e32;
    host_matrix lambda = box_values(&penalty, 1);
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 4; i++) {
            question asked = {KETLA_ALGORITHM_TWO_STAGE, .vectors = i >= 2, .may_fall_back = true,
                              .triangle = i % 2 == 0 ? KETLA_LOWER : KETLA_UPPER,
                              .overwrite = true};
            answer found = checked_hermitian(at, walled_box(at.dtype, &penalty, 1), lambda, asked);
            check_relatively(at.dtype, found.values, lambda);
        }
    }
}

TEST(subsets_have_the_modes_of_a_box) {
    host_matrix lambda = box_values(hard_wall, 1);
    double high = creal(lambda.data[2] + lambda.data[3]) / 2;
    for (setting at = {0}; each_type(&at);) {
        const ketla_matrix *a = input(at, walled_box(at.dtype, hard_wall, 1));
        for (ketla_subset subset = KETLA_SUBSET_INDEX; subset <= KETLA_SUBSET_RANGE; subset++) {
            ketla_eigh_options options = {sizeof options, .subset = subset};
            options.index_end = subset == KETLA_SUBSET_INDEX ? 3 : 0;
            options.range_high = subset == KETLA_SUBSET_RANGE ? high : 0;
            const ketla_matrix *w = output(with_real_type(at), 3, 1), *v = output(at, SITES, 3);
            REQUIRE_OK(ketla_eigh(suite_context(), a, w, v, &options, NULL));
            check_relatively(at.dtype, fetch(w), host_block(lambda, 0, 0, 3, 1));
            check_ground_state(at.dtype, fetch(v), 0);
        }
    }
}

static host_matrix leading_values(host_matrix ascending, int64_t count, double scale) {
    host_matrix values = host_zeros(count, 1);
    for (int64_t i = 0; i < count; i++) {
        values.data[i] = scale * ascending.data[ascending.rows - 1 - i];
    }
    return values;
}

/* The lower penalty leaves the modes some digits, and so only the gap shows that they need care. */
TEST(a_truncation_keeps_the_modes_of_a_box_at_any_scale) {
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 8; i++) {
            const double penalty = i < 4 ? 0x1p70 : is_single(at.dtype) ? 0x1p40 : 0x1p42;
            double scale = i % 2 == 0 ? 1 : 0x1p-80;
            int64_t rank = i < 4 ? SITES : WALL + 3;
            ketla_truncation rule = {sizeof rule, .max_rank = rank};
            rule.by = i / 2 % 2 == 0 ? KETLA_TRUNCATE_BY_VALUE : KETLA_TRUNCATE_BY_MODULUS;
            const ketla_matrix *a =
                input(at, host_scaled(scale, walled_box(at.dtype, &penalty, 1)));
            const ketla_matrix *w = output(with_real_type(at), rank, 1);
            const ketla_matrix *v = output(at, SITES, rank);
            host_matrix expected = leading_values(box_values(&penalty, 1), rank, scale);
            REQUIRE_OK(ketla_eigh_truncated(suite_context(), a, &rule, w, v, NULL, NULL));
            check_relatively(at.dtype, fetch(w), expected);
            if (rank == SITES) {
                check_ground_state(at.dtype, fetch(v), SITES - 1);
            }
            ketla_ragged_plan *plan = NULL;
            w = output(with_real_type(at), rank, 1);
            REQUIRE_OK(
                ketla_plan_ragged_eigh(suite_context(), 1, a, &rule, &plan, NULL, NULL, NULL));
            REQUIRE_OK(ketla_ragged_plan_extract(suite_context(), plan, NULL, w, NULL));
            REQUIRE_OK(ketla_ragged_plan_free(suite_context(), plan));
            check_relatively(at.dtype, fetch(w), expected);
        }
    }
}

/* Returns a ring of RING sites in which hub h meets site i with the strength cos(2 pi h i / RING)
 * times `huge`. Each hub thus pairs off with one of the ring's modes, and leaves the others. The
 * hubs lie among the sites, and a complex type gets a phase on each row. */
enum { RING = 24 };

static host_matrix ring_with_hubs(ketla_dtype dtype, int hubs, double huge, double own) {
    const double waves[][4] = {{1, 1, 1, 1}, {1, -1, 1, -1}, {1, 0, -1, 0}};
    int n = RING + hubs;
    host_matrix a = host_zeros(n, n);
    for (int i = 0; i < n; i++) {
        int row = (i + 7) % n;
        AT(a, row, row) = i < RING ? 3 : own;
        for (int j = 0; j < i && j < RING; j++) {
            bool meet = j == i - 1 || j == i - RING + 1;
            double entry = i < RING ? -meet : huge * waves[i - RING][j % 4];
            double complex phase = !ketla_dtype_is_complex(dtype) || (i + j) % 2 == 0 ? 1
                                   : i % 2                                            ? I
                                                                                      : -I;
            AT(a, row, (j + 7) % n) = entry * phase;
            AT(a, (j + 7) % n, row) = entry * conj(phase);
        }
    }
    return a;
}

static host_matrix ring_values(int hubs, double huge, double own) {
    const int modes[] = {0, RING / 2, RING / 4};
    host_matrix values = host_zeros(RING + hubs, 1);
    for (int i = 0; i < RING; i++) {
        values.data[i] = 3 - 2 * cos(2 * M_PI * i / RING);
    }
    for (int h = 0; h < hubs; h++) {
        double square = huge * huge * (h < 2 ? RING : RING / 2.0);
        double upper = own / 2 + sqrt(own * own / 4 + square);
        values.data[RING + h] = upper;
        values.data[modes[h]] = -square / upper;
    }
    qsort(values.data, RING + hubs, sizeof *values.data, by_real_part);
    return values;
}

TEST(an_arrow_keeps_the_modes_that_its_hubs_leave) {
    const double huge = 0x1p70;
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 12; i++) {
            int hubs = 1 + i % 3;
            double own = i < 6 ? 0 : 0x1p12 * huge;
            host_matrix lambda = ring_values(hubs, huge, own);
            question asked = {i % 4 < 2 ? KETLA_ALGORITHM_AUTO : KETLA_ALGORITHM_TWO_STAGE,
                              .vectors = i % 2 == 0, .may_fall_back = true,
                              .overwrite = i % 4 == 3};
            host_matrix a = ring_with_hubs(at.dtype, hubs, huge, own);
            check_relatively(at.dtype, checked_hermitian(at, a, lambda, asked).values, lambda);
        }
    }
}

static int64_t scratch_of_truncation(setting at, host_matrix a, ketla_truncation rule) {
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_eigh_truncated(suite_context(), input(at, a), &rule,
                                    output(with_real_type(at), rule.max_rank, 1),
                                    output(at, a.rows, rule.max_rank), NULL, &report));
    return report.scratch_bytes;
}

/* A second solution, by levels, would take more scratch. */
TEST(a_graded_density_matrix_is_truncated_like_an_even_one_at_any_scale) {
    enum { ORDER = 80 };
    for (setting at = {0}; each_type(&at);) {
        host_matrix even = sample_with_eigenvalues(at.dtype, even_values(ORDER, 1, 2));
        host_matrix schmidt = graded_values(ORDER, is_single(at.dtype) ? 1e-4 : 1e-12);
        host_matrix density =
            host_scaled_columns(host_adjoint(host_scaled_columns(even, schmidt)), schmidt);
        ketla_truncation rule = {sizeof rule, .max_rank = ORDER / 2};
        int64_t usual = scratch_of_truncation(at, even, rule);
        CHECK_EQUAL(scratch_of_truncation(at, density, rule), usual);
        CHECK_EQUAL(scratch_of_truncation(at, host_scaled(1e6, density), rule), usual);
        /* As in most of a DMRG run, this rank reaches values that are below rounding. */
        rule.max_rank = ORDER - 4;
        CHECK_EQUAL(scratch_of_truncation(at, density, rule),
                    scratch_of_truncation(at, even, rule));
    }
}

TEST(any_scratch_limit_gives_the_right_values_or_a_refusal) {
    setting at = plain_setting(KETLA_F32);
    host_matrix a = walled_box(at.dtype, hard_wall, 1);
    int refused = 0, solved = 0;
    for (int64_t bytes = 16 << 10; bytes <= 256 << 20; bytes *= bytes < 1 << 20 ? 2 : 16) {
        begin_case("a limit of %d", (int)bytes);
        ketla_context_options options = {sizeof options, .scratch_limit = bytes};
        use_context(NULL, &options);
        const ketla_matrix *w = output(at, SITES, 1), *v = output(at, SITES, SITES);
        ketla_status status = ketla_eigh(suite_context(), input(at, a), w, v, NULL, NULL);
        if (status == KETLA_OK) {
            check_relatively(at.dtype, fetch(w), box_values(hard_wall, 1));
            check_ground_state(at.dtype, fetch(v), 0);
        } else {
            CHECK_ERROR(status, KETLA_ERROR_MEMORY, "scratch_limit");
        }
        ++*(status == KETLA_OK ? &solved : &refused);
        end_case();
    }
    CHECK(refused > 0 && solved > 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walls_of_any_sizes_and_signs_leave_the_modes_of_a_box),
        cmocka_unit_test(a_matrix_that_may_be_overwritten_has_the_modes_of_a_box),
        cmocka_unit_test(subsets_have_the_modes_of_a_box),
        cmocka_unit_test(a_truncation_keeps_the_modes_of_a_box_at_any_scale),
        cmocka_unit_test(an_arrow_keeps_the_modes_that_its_hubs_leave),
        cmocka_unit_test(a_graded_density_matrix_is_truncated_like_an_even_one_at_any_scale),
        cmocka_unit_test(any_scratch_limit_gives_the_right_values_or_a_refusal),
    };
    return RUN_SUITE(argc, argv, tests);
}

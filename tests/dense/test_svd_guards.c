/* Input on which an SVD through Gram matrices goes wrong unless it guards itself. */
#include "tests/dense/checked.h"

enum { ORDER = 40 };

/* All vectors, values alone, and cuts through the middle and near both ends of the spectrum. */
static void check_gram(setting at, host_matrix a) {
    a = host_rounded(a, at.dtype);
    request how = {.algorithm = KETLA_ALGORITHM_GRAM, .values = host_singular_values(a)};
    checked_svd(at, a, how);
    const int64_t ranks[] = {2, how.values.rows / 2, how.values.rows - 3};
    for (int i = 0; i < COUNT_OF(ranks); i++) {
        ketla_truncation truncation = KETLA_TRUNCATION_INIT;
        truncation.max_rank = ranks[i];
        begin_case("max_rank %d", (int)ranks[i]);
        checked_truncated_svd(at, a, truncation, how);
        end_case();
    }
    how.values_alone = true;
    checked_svd(at, a, how);
}

static void check_spectrum(setting at, host_matrix sigma, int variant) {
    const shape shapes[] = {{ORDER, ORDER}, {ORDER + 23, ORDER}, {ORDER, ORDER + 9}};
    shape size = shapes[variant % COUNT_OF(shapes)];
    check_gram(at, sample_with_singular_values(at.dtype, size.rows, size.cols, sigma));
}

TEST(graded_spectra_are_resolved_to_any_depth) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int decades = 2; decades <= 30; decades += decades < 16 ? 2 : 7) {
            begin_case("down to 1e-%d", decades);
            check_spectrum(at, graded_values(ORDER, pow(10, -decades)), decades);
            end_case();
        }
    }
}

/* `leading` values of 1, then a cluster at `level` of that relative width. */
static host_matrix clustered_values(int64_t leading, double level, double width) {
    host_matrix sigma = host_scaled(level, graded_values(ORDER, 1 - width));
    host_set_block(sigma, 0, 0, host_constant(leading, 1, 1));
    return sigma;
}

TEST(plateaus_at_any_level_are_resolved) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int halves = 2; halves <= 18; halves++) {
            double level = pow(10, -halves / 2.0);
            begin_case("a plateau at %.1e", level);
            check_spectrum(at, clustered_values(halves % 2 == 0 ? 1 : 13, level, 0), halves);
            end_case();
        }
    }
}

TEST(near_degenerate_clusters_at_any_level_are_resolved) {
    const double widths[] = {1e-1, 1e-5, 1e-10};
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int i = 0; i < 8 * COUNT_OF(widths); i++) {
            int decades = 2 + i / COUNT_OF(widths);
            double width = widths[i % COUNT_OF(widths)];
            /* Astride the power of ten, where a level's window is likely to end. */
            double level = pow(10, -decades) * (1 + width / 2);
            begin_case("a cluster at 1e-%d of width %g", decades, width);
            check_spectrum(at, clustered_values(1 + i % 4, level, width), decades + i);
            end_case();
        }
    }
}

TEST(staircases_are_resolved) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int decades = 1; decades <= 4; decades++) {
            begin_case("steps of 1e-%d", decades);
            host_matrix sigma = host_zeros(ORDER, 1);
            for (int i = 0; i < ORDER; i++) {
                int step = i / 7;
                sigma.data[i] = pow(10, -decades * step);
            }
            check_spectrum(at, sigma, decades);
            end_case();
        }
    }
}

TEST(graded_rows_and_columns_are_resolved) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int decades = 3; decades <= 24; decades *= 2) {
            host_matrix a = sample_gaussian(at.dtype, ORDER + 10, ORDER);
            host_matrix rows = graded_values(ORDER + 10, pow(10, -decades));
            host_matrix columns = graded_values(ORDER, pow(10, -decades));
            const host_matrix graded[] = {
                host_scaled_rows(rows, a), host_scaled_columns(a, columns),
                host_scaled_columns(host_scaled_rows(rows, a), columns),
                host_scaled_columns(a, graded_values(ORDER, pow(10, decades)))};
            const char *const names[] = {"rows", "columns", "both", "rising columns"};
            for (int i = 0; i < COUNT_OF(graded); i++) {
                begin_case("%s over %d decades", names[i], decades);
                check_gram(at, graded[i]);
                end_case();
            }
        }
    }
}

/* Its 1-norm is small beside its 2-norm, which makes the residual bound at its tightest. */
TEST(one_dominant_row_or_column_hides_nothing) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int decades = 2; decades <= 9; decades++) {
            begin_case("the rest at 1e-%d", decades);
            host_matrix a = host_scaled(pow(10, -decades), sample_gaussian(at.dtype, ORDER, ORDER));
            host_set_block(a, 7, 0, host_constant(1, ORDER, 1));
            check_gram(at, decades % 3 == 0 ? host_adjoint(a) : a);
            end_case();
        }
    }
}

TEST(null_spaces_are_completed) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int64_t rank = 1; rank < ORDER; rank += 19) {
            begin_case("rank %d", (int)rank);
            check_gram(at, sample_low_rank(at.dtype, ORDER, ORDER, rank));
            check_gram(at, sample_low_rank(at.dtype, ORDER, ORDER + 30, rank));
            host_matrix a = host_zeros(ORDER + 5, ORDER);
            host_set_block(a, 2, 0, sample_gaussian(at.dtype, rank, ORDER));
            check_gram(at, a);
            check_gram(at, host_adjoint(host_block(a, 0, 0, ORDER - 4, ORDER)));
            end_case();
        }
        check_gram(at, host_constant(ORDER, ORDER, 1));
        check_gram(at, host_zeros(ORDER, ORDER));
    }
}

TEST(block_diagonal_matrices_are_resolved) {
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int decades = 0; decades <= 9; decades += 3) {
            begin_case("blocks 1e-%d apart", decades);
            host_matrix block = sample_gaussian(at.dtype, 12, 9);
            host_matrix a = host_zeros(ORDER + 5, ORDER + 2);
            host_set_block(a, 0, 0, block);
            host_set_block(a, 12, 9, host_scaled(pow(10, -decades), host_adjoint(block)));
            host_set_block(a, 21, 21, host_scaled(pow(10, -2 * decades), block));
            host_set_block(a, 33, 30, host_scaled(pow(10, -decades), host_identity(12)));
            check_gram(at, a);
            end_case();
        }
        check_gram(at, host_identity(ORDER));
        check_gram(at, host_scaled_columns(host_identity(ORDER), graded_values(ORDER, 1e-30)));
    }
}

TEST(rank_3_of_64_is_found_at_any_scale) {
    const ketla_algorithm algorithms[] = {KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_VENDOR,
                                          KETLA_ALGORITHM_GRAM};
    for (setting at = {0}; each_type_and_tuning(&at);) {
        ketla_truncation truncation = KETLA_TRUNCATION_INIT;
        truncation.rtol = is_single(at.dtype) ? 1e-4 : 1e-12;
        for (int i = 0; i < 3 * COUNT_OF(algorithms); i++) {
            double scale = pow(1e8, i % 3 - 1);
            request how = {.algorithm = algorithms[i / 3]};
            begin_case("scale %g, %s", scale, ketla_algorithm_name(how.algorithm));
            host_matrix a = host_scaled(scale, sample_low_rank(at.dtype, 64, 64, 3));
            CHECK_EQUAL(checked_truncated_svd(at, a, truncation, how).report.rank, 3);
            end_case();
        }
    }
}

TEST(a_large_cluster_across_a_window_is_resolved) {
    host_matrix sigma = host_scaled(1.0005e-3, graded_values(300, 0.999));
    host_set_block(sigma, 0, 0, graded_values(10, 0.1));
    host_set_block(sigma, 250, 0, host_zeros(50, 1));
    checked_svd(plain_setting(KETLA_F64), sample_with_singular_values(KETLA_F64, 320, 300, sigma),
                (request){.algorithm = KETLA_ALGORITHM_GRAM, .values = sigma});
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(graded_spectra_are_resolved_to_any_depth),
        cmocka_unit_test(plateaus_at_any_level_are_resolved),
        cmocka_unit_test(near_degenerate_clusters_at_any_level_are_resolved),
        cmocka_unit_test(staircases_are_resolved),
        cmocka_unit_test(graded_rows_and_columns_are_resolved),
        cmocka_unit_test(one_dominant_row_or_column_hides_nothing),
        cmocka_unit_test(null_spaces_are_completed),
        cmocka_unit_test(block_diagonal_matrices_are_resolved),
        cmocka_unit_test(rank_3_of_64_is_found_at_any_scale),
        cmocka_unit_test(a_large_cluster_across_a_window_is_resolved),
    };
    return RUN_SUITE(argc, argv, tests);
}

/* Hermitian eigenproblems, standard and generalised. */
#include "tests/dense/checked.h"

enum { ORDER = 12 };

static void check_each_form(setting at, const char *name, host_matrix a) {
    begin_case("%s", name);
    /* cuSOLVER spoils the vectors of a constant matrix, and it is right to fall back from that. */
    request how = {.direct = strcmp(name, "ones") != 0,
                   .values = host_eigenvalues(host_rounded(a, at.dtype))};
    checked_eigh(at, a, how);
    how.algorithm = KETLA_ALGORITHM_VENDOR;
    how.mirrored = true;
    checked_eigh(at, a, how);
    how.values_alone = true;
    checked_eigh(at, a, how);
    end_case();
}

/* first, first + 1, ... */
static host_matrix whole_numbers(int64_t first, int64_t count) {
    host_matrix values = host_zeros(count, 1);
    for (int64_t i = 0; i < count; i++) {
        values.data[i] = (double)(first + i);
    }
    return values;
}

TEST(every_order_gives_all_pairs_from_either_triangle) {
    const int64_t orders[] = {0, 1, 2, 3, 26, 65};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(orders); i++) {
            check_each_form(at, "Gaussian", sample_hermitian(at.dtype, orders[i]));
        }
    }
}

TEST(every_layout_and_space_works) {
    for (setting at = {0}; each_setting(&at);) {
        check_each_form(at, "Gaussian", sample_hermitian(at.dtype, 9));
    }
}

TEST(degenerate_and_extreme_matrices_are_ordinary) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = sample_hermitian(at.dtype, 30);
        check_each_form(at, "zero", host_zeros(30, 30));
        check_each_form(at, "identity", host_identity(30));
        check_each_form(at, "ones", host_constant(30, 30, -1));
        check_each_form(at, "graded", sample_with_eigenvalues(at.dtype, graded_values(30, 1e-20)));
        check_each_form(at, "a cluster",
                        sample_with_eigenvalues(at.dtype, graded_values(30, 1 - 1e-12)));
        check_each_form(at, "huge", host_scaled(huge_scale(at.dtype), a));
        check_each_form(at, "tiny", host_scaled(tiny_scale(at.dtype), a));
    }
}

TEST(matrices_of_several_blocks_give_all_pairs) {
    const ketla_dtype types[] = {KETLA_F64, KETLA_C64};
    for (int i = 0; i < COUNT_OF(types); i++) {
        begin_case("%s", ketla_dtype_name(types[i]));
        request how = {.direct = true, .values = whole_numbers(-200, 520)};
        checked_eigh(plain_setting(types[i]), sample_with_eigenvalues(types[i], how.values), how);
        end_case();
    }
}

/* From this order on, the workspace's size in elements no longer fits a float's 24 bits. */
TEST(single_precision_workspace_is_not_rounded_down) {
    enum { LARGE_ORDER = 2897 };
    ketla_context *context = suite_context();
    float *entries = case_allocate((int64_t)LARGE_ORDER * LARGE_ORDER, sizeof(float));
    float *vectors = case_allocate((int64_t)LARGE_ORDER * LARGE_ORDER, sizeof(float));
    ketla_matrix a = ketla_col_major(KETLA_F32, entries, LARGE_ORDER, LARGE_ORDER);
    ketla_matrix v = ketla_col_major(KETLA_F32, vectors, LARGE_ORDER, LARGE_ORDER);
    for (int64_t i = 0; i < LARGE_ORDER; i++) {
        entries[i * (LARGE_ORDER + 1)] = (float)i;
    }
    const ketla_matrix *w = output(plain_setting(KETLA_F32), LARGE_ORDER, 1);
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_eigh(context, &a, w, &v, NULL, &report));
    check_report(&report, (request){.direct = true}, LARGE_ORDER);
    check_values(KETLA_F32, LARGE_ORDER, fetch(w), whole_numbers(0, LARGE_ORDER), LARGE_ORDER);
    CHECK_BOUND("the last vector's error", fabsf(vectors[LARGE_ORDER * LARGE_ORDER - 1] - 1),
                residual_bound(KETLA_F32, LARGE_ORDER));
}

/* The eigenvalues are scale times -3, -2, ..., and numbers first to first + count - 1 are due. */
static void check_subset(setting at, ketla_eigh_options options, double scale, int64_t first,
                         int64_t count) {
    begin_case("%d pairs from number %d, scale %g", (int)count, (int)first, scale);
    options.size = sizeof options;
    int64_t capacity = options.subset == KETLA_SUBSET_RANGE ? count + 2 : count;
    host_matrix a = sample_with_eigenvalues(at.dtype, whole_numbers(-3, ORDER));
    a = host_rounded(host_scaled(scale, a), at.dtype);
    host_matrix expected = host_scaled(scale, whole_numbers(first - 3, count));
    const ketla_matrix *source = input(at, readable_part(a, KETLA_LOWER));
    for (int vectors = 0; vectors <= 1; vectors++) {
        ketla_report report = KETLA_REPORT_INIT;
        const ketla_matrix *w = output(with_real_type(at), capacity, 1);
        const ketla_matrix *v = vectors ? output(at, ORDER, capacity) : NULL;
        REQUIRE_OK(ketla_eigh(suite_context(), source, w, v, &options, &report));
        check_report(&report, (request){.direct = true}, count);
        host_matrix values = kept_rows("w", fetch(w), count);
        check_values(at.dtype, ORDER, values, expected, 8 * scale);
        if (vectors) {
            check_eigenpairs(at.dtype, a, values, kept_columns("v", fetch(v), count));
        }
    }
    end_case();
}

static ketla_eigh_options by_index(int64_t begin, int64_t end) {
    return (ketla_eigh_options){sizeof(ketla_eigh_options), .subset = KETLA_SUBSET_INDEX,
                                .index_begin = begin, .index_end = end};
}

static ketla_eigh_options by_range(double low, double high) {
    return (ketla_eigh_options){sizeof(ketla_eigh_options), .subset = KETLA_SUBSET_RANGE,
                                .range_low = low, .range_high = high};
}

TEST(a_subset_by_index_gives_those_pairs) {
    for (setting at = {0}; each_type(&at);) {
        check_subset(at, by_index(0, 1), 1, 0, 1);
        check_subset(at, by_index(ORDER - 1, ORDER), 1, ORDER - 1, 1);
        check_subset(at, by_index(0, ORDER), 1, 0, ORDER);
        check_subset(at, by_index(5, 5), 1, 5, 0);
    }
    for (setting at = {0}; each_setting(&at);) {
        check_subset(at, by_index(3, 7), 1, 3, 4);
    }
}

TEST(a_subset_by_range_gives_those_pairs_at_any_scale) {
    for (setting at = {0}; each_type(&at);) {
        const double scales[] = {1, huge_scale(at.dtype), tiny_scale(at.dtype)};
        for (int i = 0; i < COUNT_OF(scales); i++) {
            double scale = scales[i];
            check_subset(at, by_range(-1.5 * scale, 2.5 * scale), scale, 2, 4);
            check_subset(at, by_range(-INFINITY, -0.5 * scale), scale, 0, 3);
            check_subset(at, by_range(6.5 * scale, INFINITY), scale, 10, 2);
            check_subset(at, by_range(-INFINITY, INFINITY), scale, 0, ORDER);
            check_subset(at, by_range(0.25 * scale, 0.75 * scale), scale, 0, 0);
        }
    }
}

TEST(a_range_excludes_its_low_end_and_reports_its_count) {
    setting at = plain_setting(KETLA_F64);
    const ketla_matrix *a = input(at, host_scaled_columns(host_identity(5), whole_numbers(0, 5)));
    const ketla_matrix *w = output(at, 2, 1);
    ketla_report report = KETLA_REPORT_INIT;
    ketla_eigh_options options = by_range(1, 3);
    REQUIRE_OK(ketla_eigh(suite_context(), a, w, NULL, &options, &report));
    check_close("w", fetch(w), whole_numbers(2, 2), 0);
    options = by_range(0, 4);
    CHECK_ERROR(ketla_eigh(suite_context(), a, w, NULL, &options, &report), KETLA_ERROR_CAPACITY,
                "4 values");
    CHECK_EQUAL(report.rank, 4);
}

TEST(bad_subsets_are_refused_by_name) {
    const struct {
        ketla_eigh_options options;
        const char *name;
    } bad[] = {{by_index(-1, 1), "index"},
               {by_index(3, 2), "index"},
               {by_index(4, 6), "index"},
               {by_range(2, 1), "range"},
               {by_range(NAN, 1), "range"},
               {{sizeof(ketla_eigh_options), .subset = 3}, "subset"},
               {{sizeof(ketla_eigh_options), .triangle = 2}, "triangle"}};
    setting at = plain_setting(KETLA_F64);
    const ketla_matrix *a = input(at, sample_hermitian(at.dtype, 5));
    const ketla_matrix *w = output(at, 2, 1);
    for (int i = 0; i < COUNT_OF(bad); i++) {
        CHECK_ERROR(ketla_eigh(suite_context(), a, w, NULL, &bad[i].options, NULL),
                    KETLA_ERROR_ARGUMENT, bad[i].name);
    }
    ketla_eigh_options subset = by_index(0, 2);
    CHECK_ERROR(ketla_eigh_truncated(suite_context(), a, NULL, w, NULL, &subset, NULL),
                KETLA_ERROR_ARGUMENT, "subset");
}

/* With a = x D xh and b = x xh, the eigenvalues are D's. */
static void check_generalized(setting at, ketla_eigh_options options, double a_scale,
                              double b_scale) {
    begin_case("generalised, a at %g, b at %g", a_scale, b_scale);
    int64_t first = options.subset == KETLA_SUBSET_ALL ? 0 : 2;
    int64_t count = options.subset == KETLA_SUBSET_ALL ? ORDER : 4;
    host_matrix x = sample_with_singular_values(at.dtype, ORDER, ORDER, graded_values(ORDER, 0.5));
    host_matrix a = host_product(host_scaled_columns(x, whole_numbers(-3, ORDER)), host_adjoint(x));
    host_matrix b = host_product(x, host_adjoint(x));
    const ketla_matrix *left = input(at, readable_part(host_scaled(a_scale, a), options.triangle));
    const ketla_matrix *right = input(at, readable_part(host_scaled(b_scale, b), options.triangle));
    const ketla_matrix *values = output(with_real_type(at), count, 1);
    const ketla_matrix *vectors = output(at, ORDER, count);
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(
        ketla_eigh_generalized(suite_context(), left, right, values, vectors, &options, &report));
    check_report(&report, (request){.direct = true}, count);

    host_matrix w = host_scaled(b_scale / a_scale, fetch(values));
    host_matrix v = host_scaled(sqrt(b_scale), fetch(vectors));
    host_matrix bv = host_product(b, v);
    double bound = residual_bound(at.dtype, ORDER);
    CHECK_BOUND("the residual",
                host_norm_one(host_difference(host_product(a, v), host_scaled_columns(bv, w))),
                bound * host_norm_one(a) * host_norm_one(v));
    check_close("vh b v", host_product(host_adjoint(v), bv), host_identity(count), bound);
    check_close("w", w, whole_numbers(first - 3, count), 8 * bound);
    check_phases("v", at.dtype, fetch(vectors));
    end_case();
}

TEST(generalised_pairs_are_orthonormal_in_b) {
    for (setting at = {0}; each_setting(&at);) {
        ketla_eigh_options options = KETLA_EIGH_OPTIONS_INIT;
        check_generalized(at, options, 1, 1);
        options = at.layout % 2 ? by_index(2, 6) : by_range(-1.5, 2.5);
        options.triangle = KETLA_UPPER;
        check_generalized(at, options, 1, 1);
    }
}

TEST(generalised_problems_near_overflow_and_underflow_are_scaled) {
    ketla_eigh_options options = KETLA_EIGH_OPTIONS_INIT;
    for (setting at = {0}; each_type(&at);) {
        double huge = huge_scale(at.dtype);
        double tiny = tiny_scale(at.dtype);
        check_generalized(at, options, huge, huge);
        check_generalized(at, options, tiny, tiny);
        check_generalized(at, options, huge, 2);
        check_generalized(at, options, 1, tiny);
        check_generalized(at, by_range(-1.5 * huge, 2.5 * huge), 1, tiny);
    }
}

TEST(an_indefinite_b_is_refused) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix b = sample_definite(at.dtype, 6);
        AT(b, 3, 3) = -1;
        CHECK_ERROR(ketla_eigh_generalized(suite_context(),
                                           input(at, sample_hermitian(at.dtype, 6)), input(at, b),
                                           output(with_real_type(at), 6, 1), NULL, NULL, NULL),
                    KETLA_ERROR_NOT_DEFINITE, "order 4");
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_order_gives_all_pairs_from_either_triangle),
        cmocka_unit_test(every_layout_and_space_works),
        cmocka_unit_test(degenerate_and_extreme_matrices_are_ordinary),
        cmocka_unit_test(matrices_of_several_blocks_give_all_pairs),
        cmocka_unit_test(single_precision_workspace_is_not_rounded_down),
        cmocka_unit_test(a_subset_by_index_gives_those_pairs),
        cmocka_unit_test(a_subset_by_range_gives_those_pairs_at_any_scale),
        cmocka_unit_test(a_range_excludes_its_low_end_and_reports_its_count),
        cmocka_unit_test(bad_subsets_are_refused_by_name),
        cmocka_unit_test(generalised_pairs_are_orthonormal_in_b),
        cmocka_unit_test(generalised_problems_near_overflow_and_underflow_are_scaled),
        cmocka_unit_test(an_indefinite_b_is_refused),
    };
    return RUN_SUITE(argc, argv, tests);
}

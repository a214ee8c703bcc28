/* What the tridiagonal calls refuse. */
#include "tests/eigen/checked.h"

enum { ORDER = 6 };

/* All three calls. */
static void check_refusal(const ketla_matrix *d, const ketla_matrix *e, ketla_status status,
                          const char *text) {
    ketla_context *context = suite_context();
    double low = 0;
    double high = 0;
    int64_t count = 0;
    CHECK_ERROR(ketla_tridiagonal_bounds(context, d, e, &low, &high), status, text);
    CHECK_ERROR(ketla_tridiagonal_count(context, d, e, 1, &low, &count), status, text);
    CHECK_ERROR(ketla_tridiagonal_eigh(context, d, e, NULL, NULL, NULL, NULL), status, text);
}

TEST(nan_and_inf_are_refused_in_either_diagonal) {
    const double spoilers[] = {NAN, INFINITY, -INFINITY};
    for (setting at = {0}; each_real_type(&at);) {
        for (int i = 0; i < 2 * COUNT_OF(spoilers); i++) {
            tridiagonal t = sample_tridiagonal(ORDER);
            host_matrix spoiled = i % 2 == 0 ? t.d : t.e;
            spoiled.data[(spoiled.rows - 1) * (i / 2) / 2] = spoilers[i / 2];
            check_refusal(input(at, t.d), input(at, t.e), KETLA_ERROR_NONFINITE,
                          i % 2 == 0 ? "d has a non-finite entry" : "e has a non-finite entry");
        }
        checked_tridiagonal(at, clement(ORDER), all_pairs(KETLA_ALGORITHM_AUTO));
    }
}

TEST(diagonals_that_are_null_or_do_not_match_are_refused) {
    setting at = plain_setting(KETLA_F64);
    tridiagonal t = clement(ORDER);
    const ketla_matrix *d = input(at, t.d);
    const ketla_matrix *e = input(at, t.e);
    setting complex_at = with_type(at, KETLA_C128);
    check_refusal(NULL, e, KETLA_ERROR_ARGUMENT, "d is null");
    check_refusal(d, NULL, KETLA_ERROR_ARGUMENT, "e is null");
    check_refusal(d, d, KETLA_ERROR_ARGUMENT, ": e ");
    check_refusal(d, input(at, host_zeros(ORDER - 2, 1)), KETLA_ERROR_ARGUMENT, ": e ");
    check_refusal(input(at, host_zeros(0, 1)), e, KETLA_ERROR_ARGUMENT, ": e ");
    check_refusal(d, input(with_type(at, KETLA_F32), t.e), KETLA_ERROR_ARGUMENT, "e has type f32");
    check_refusal(input(at, host_zeros(2, 3)), e, KETLA_ERROR_ARGUMENT, ": d ");
    check_refusal(input(complex_at, t.d), input(complex_at, t.e), KETLA_ERROR_ARGUMENT, "c128");
}

TEST(a_null_context_or_result_and_a_nan_shift_are_refused) {
    ketla_context *context = suite_context();
    const ketla_matrix *d = input(plain_setting(KETLA_F32), clement(ORDER).d);
    const ketla_matrix *e = input(plain_setting(KETLA_F32), clement(ORDER).e);
    double ends[2] = {0, NAN};
    int64_t counts[2] = {0};
    const ketla_status bad = KETLA_ERROR_ARGUMENT;
    CHECK_EQUAL(ketla_tridiagonal_bounds(NULL, d, e, ends, ends + 1), bad);
    CHECK_EQUAL(ketla_tridiagonal_count(NULL, d, e, 1, ends, counts), bad);
    CHECK_EQUAL(ketla_tridiagonal_eigh(NULL, d, e, NULL, NULL, NULL, NULL), bad);
    CHECK_ERROR(ketla_tridiagonal_bounds(context, d, e, NULL, ends), bad, "low");
    CHECK_ERROR(ketla_tridiagonal_bounds(context, d, e, ends, NULL), bad, "high");
    CHECK_ERROR(ketla_tridiagonal_count(context, d, e, -1, ends, counts), bad, "length");
    CHECK_ERROR(ketla_tridiagonal_count(context, d, e, 1, NULL, counts), bad, "shifts");
    CHECK_ERROR(ketla_tridiagonal_count(context, d, e, 1, ends, NULL), bad, "counts");
    CHECK_ERROR(ketla_tridiagonal_count(context, d, e, 2, ends, counts), KETLA_ERROR_NONFINITE,
                "shift 1");
    REQUIRE_OK(ketla_tridiagonal_count(context, d, e, 0, NULL, NULL));
}

TEST(outputs_that_do_not_fit_or_overlap_are_refused) {
    setting at = plain_setting(KETLA_F64);
    const ketla_matrix *d = input(at, clement(ORDER).d);
    const ketla_matrix *e = input(at, clement(ORDER).e);
    const ketla_matrix *v = output(at, ORDER, ORDER);
    ketla_matrix column = ketla_block(*v, 0, 1, ORDER, 1);
    const struct {
        const ketla_matrix *w, *v;
        const char *text;
    } bad[] = {{output(at, ORDER - 1, 1), v, ": w "},
               {output(with_type(at, KETLA_F32), ORDER, 1), v, "w has type f32"},
               {NULL, output(at, ORDER, ORDER - 1), ": v "},
               {NULL, output(at, ORDER + 1, ORDER), ": v "},
               {NULL, output(with_type(at, KETLA_C128), ORDER, ORDER), "v has type c128"},
               {d, NULL, "overlaps"},
               {&column, v, "overlaps"}};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        CHECK_ERROR(ketla_tridiagonal_eigh(suite_context(), d, e, bad[i].w, bad[i].v, NULL, NULL),
                    KETLA_ERROR_ARGUMENT, bad[i].text);
    }
}

TEST(bad_options_are_refused_by_name) {
    enum { SIZE = sizeof(ketla_tridiagonal_options) };
    enum { INDEX = KETLA_SUBSET_INDEX, RANGE = KETLA_SUBSET_RANGE };
    const struct {
        ketla_tridiagonal_options options;
        const char *name;
    } bad[] = {{{SIZE, .subset = INDEX, .index_begin = -1, .index_end = 1}, "index_begin"},
               {{SIZE, .subset = INDEX, .index_begin = 3, .index_end = 2}, "index_end"},
               {{SIZE, .subset = INDEX, .index_end = ORDER + 1}, "index_end"},
               {{SIZE, .subset = RANGE, .range_low = 2, .range_high = 1}, "range"},
               {{SIZE, .subset = RANGE, .range_high = NAN}, "range"},
               {{SIZE, .index_end = 2}, "subset"},
               {{SIZE, .subset = 3}, "subset"},
               {{SIZE, .tolerance = -1}, "tolerance"},
               {{SIZE, .tolerance = NAN}, "tolerance"},
               {{SIZE, .algorithm = KETLA_ALGORITHM_TWO_STAGE}, "two_stage"},
               {{SIZE, .algorithm = KETLA_ALGORITHM_GRAM}, "gram"},
               {{SIZE, .algorithm = -1}, "unknown"},
               {{.size = 0}, "size"}};
    setting at = plain_setting(KETLA_F64);
    const ketla_matrix *d = input(at, clement(ORDER).d);
    const ketla_matrix *e = input(at, clement(ORDER).e);
    for (int i = 0; i < COUNT_OF(bad); i++) {
        CHECK_ERROR(
            ketla_tridiagonal_eigh(suite_context(), d, e, NULL, NULL, &bad[i].options, NULL),
            KETLA_ERROR_ARGUMENT, bad[i].name);
    }
}

/* The eigenvalues are -5, -3, ..., 5. */
TEST(a_range_past_the_capacity_reports_its_count) {
    setting at = plain_setting(KETLA_F32);
    const ketla_matrix *d = input(at, clement(ORDER).d);
    const ketla_matrix *e = input(at, clement(ORDER).e);
    ketla_tridiagonal_options options = {sizeof options, .subset = KETLA_SUBSET_RANGE,
                                         .range_low = -4, .range_high = 4};
    for (int64_t capacity = 0; capacity <= 4; capacity++) {
        ketla_report report = KETLA_REPORT_INIT;
        const ketla_matrix *v = capacity % 2 == 1 ? output(at, ORDER, capacity) : NULL;
        CHECK_ERROR(ketla_tridiagonal_eigh(suite_context(), d, e, output(at, capacity, 1), v,
                                           &options, &report),
                    capacity < 4 ? KETLA_ERROR_CAPACITY : KETLA_OK, capacity < 4 ? "4 values" : "");
        CHECK_EQUAL(report.rank, 4);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nan_and_inf_are_refused_in_either_diagonal),
        cmocka_unit_test(diagonals_that_are_null_or_do_not_match_are_refused),
        cmocka_unit_test(a_null_context_or_result_and_a_nan_shift_are_refused),
        cmocka_unit_test(outputs_that_do_not_fit_or_overlap_are_refused),
        cmocka_unit_test(bad_options_are_refused_by_name),
        cmocka_unit_test(a_range_past_the_capacity_reports_its_count),
    };
    return RUN_SUITE(argc, argv, tests);
}

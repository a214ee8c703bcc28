/* Scratch memory, and the progress and log callbacks. */
#include "tests/dense/calls.h"
#include "tests/dense/checked.h"

static ketla_context_info describe(void) {
    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    REQUIRE_OK(ketla_context_describe(suite_context(), &info));
    return info;
}

TEST(after_one_call_its_repeat_allocates_nothing) {
    pool *source = use_pool();
    setting at = {.dtype = KETLA_C64, .layout = SLICED, .space = KETLA_HOST};
    for (call c = {0}; each_call(&c, at, 1e-9);) {
        REQUIRE_OK(ketla_context_trim(suite_context()));
        empty_pool(source);
        REQUIRE_OK(run_call(&c));
        int64_t allocations = source->allocations;
        REQUIRE_OK(run_call(&c));
        CHECK_EQUAL(source->allocations, allocations);
    }
    CHECK(source->allocations > 0);
}

TEST(scratch_comes_from_the_hosts_allocator_until_it_is_trimmed) {
    pool *source = use_pool();
    setting at = plain_setting(KETLA_C128);
    host_matrix a = sample_gaussian(at.dtype, 30, 20);
    CHECK_EQUAL(describe().scratch_bytes, 0);
    ketla_report report = checked_svd(at, a, (request){0}).report;
    CHECK(source->live > 0 && source->stream == describe().stream);
    CHECK(report.scratch_bytes >= 30 * 20 * ketla_dtype_size(at.dtype));
    CHECK(describe().scratch_bytes >= report.scratch_bytes);
    REQUIRE_OK(ketla_context_trim(suite_context()));
    CHECK_EQUAL(source->live, 0);
    CHECK_EQUAL(describe().scratch_bytes, 0);

    source->exhausted = true;
    CHECK_ERROR(
        ketla_svd(suite_context(), input(at, a), output(at, 30, 20), NULL, NULL, NULL, NULL),
        KETLA_ERROR_MEMORY, "memory");
    source->exhausted = false;
    checked_svd(at, a, (request){0});
}

static int64_t svd_scratch(ketla_dtype dtype, shape size, bool full) {
    int64_t bytes = -1;
    REQUIRE_OK(ketla_svd_scratch(suite_context(), dtype, size.rows, size.cols, full, &bytes));
    return bytes;
}

TEST(the_svd_scratch_is_within_16_times_the_matrix_plus_64_mib) {
    const shape shapes[] = {{0, 0},        {1, 1},         {100, 100},     {700, 700},
                            {1024, 1024},  {4096, 4096},   {16384, 16384}, {3000, 2000},
                            {100000, 1},   {1, 50000000},  {50000000, 1},  {2000000, 16},
                            {16, 2000000}, {100000, 1000}, {512, 8192}};
    for (setting at = {0}; each_type_and_tuning(&at);) {
        for (int i = 0; i < COUNT_OF(shapes); i++) {
            shape size = shapes[i];
            begin_case("%dx%d", (int)size.rows, (int)size.cols);
            int64_t matrix = size.rows * size.cols * ketla_dtype_size(at.dtype);
            int64_t bytes = svd_scratch(at.dtype, size, false);
            CHECK(bytes >= matrix);
            CHECK_BOUND("the scratch", (double)bytes, (double)(16 * matrix + (64 << 20)));
            end_case();
        }
    }
}

TEST(the_svd_scratch_query_refuses_bad_arguments) {
    ketla_context *context = suite_context();
    int64_t bytes = 0;
    CHECK_ERROR(ketla_svd_scratch(context, 0, 2, 2, 0, &bytes), KETLA_ERROR_ARGUMENT, "type");
    CHECK_ERROR(ketla_svd_scratch(context, KETLA_F32, -2, 2, 0, &bytes), KETLA_ERROR_ARGUMENT,
                "-2");
    CHECK_ERROR(ketla_svd_scratch(context, KETLA_F32, 2, 2, 0, NULL), KETLA_ERROR_ARGUMENT,
                "bytes");
    CHECK_ERROR(ketla_svd_scratch(context, KETLA_F32, INT64_MAX / 2, 9, 0, &bytes),
                KETLA_ERROR_OVERFLOW, "overflow");
}

/* Large enough that the matrix, and not the query's constant allowance, decides. */
static void check_scratch_limit(setting at, shape size, bool full) {
    int64_t count = smaller(size.rows, size.cols);
    host_matrix a = host_scaled_rows(graded_values(size.rows, size.rows == count ? 1e-20 : 1),
                                     sample_gaussian(at.dtype, size.rows, size.cols));
    a = host_scaled_columns(a, graded_values(size.cols, size.rows == count ? 1 : 1e-20));
    ketla_context_options limited = {sizeof limited,
                                     .scratch_limit = svd_scratch(at.dtype, size, full)};
    use_context(NULL, &limited);
    const ketla_matrix *source = input(at, a);
    const ketla_matrix *u = output(at, size.rows, full ? size.rows : count);
    const ketla_matrix *s = output(with_real_type(at), count, 1);
    const ketla_matrix *vh = output(at, full ? size.cols : count, size.cols);
    const ketla_algorithm algorithms[] = {KETLA_ALGORITHM_VENDOR, KETLA_ALGORITHM_GRAM,
                                          KETLA_ALGORITHM_BIDIAGONAL, KETLA_ALGORITHM_RANDOMIZED};
    for (int i = 0; i < COUNT_OF(algorithms) - full; i++) {
        begin_factorisation("svd", a, (request){.algorithm = algorithms[i], .full = full});
        ketla_svd_options options = {sizeof options, .algorithm = algorithms[i]};
        ketla_truncation rule = {sizeof rule, .max_rank = count, .absorb = KETLA_ABSORB_BOTH};
        ketla_report report = KETLA_REPORT_INIT;
        if (full) {
            REQUIRE_OK(ketla_svd(suite_context(), source, u, s, vh, &options, &report));
        } else {
            REQUIRE_OK(
                ketla_svd_truncated(suite_context(), source, &rule, u, s, vh, &options, &report));
        }
        CHECK(report.scratch_bytes > 0 && report.scratch_bytes <= limited.scratch_limit);
        end_case();
    }
}

TEST(the_svd_scratch_is_enough_as_a_limit) {
    const struct {
        ketla_dtype dtype;
        shape size;
        bool full;
    } cases[] = {{KETLA_F32, {600, 600}, false},   {KETLA_C64, {12, 60000}, false},
                 {KETLA_F64, {100000, 10}, false}, {KETLA_F32, {2000000, 1}, false},
                 {KETLA_C128, {1100, 20}, true},   {KETLA_F32, {3, 1500}, true}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        begin_case("%s, reversed on the host", ketla_dtype_name(cases[i].dtype));
        setting at = {.dtype = cases[i].dtype, .layout = REVERSED, .space = KETLA_HOST};
        check_scratch_limit(at, cases[i].size, cases[i].full);
        end_case();
    }
}

typedef struct observer {
    int calls, cancelling_call, disorders, lines;
} observer;

static int observe_progress(void *user, const char *stage, double fraction) {
    observer *self = user;
    self->disorders += stage == NULL || stage[0] == '\0' || !(fraction >= 0 && fraction <= 1);
    return ++self->calls == self->cancelling_call;
}

static void observe_log(void *user, const char *message) {
    observer *self = user;
    self->lines += strstr(message, "cancelled") != NULL && strchr(message, '\n') == NULL;
}

TEST(a_factorisation_reports_progress_and_can_be_cancelled_at_each_stage) {
    observer *seen = case_allocate(1, sizeof *seen);
    ketla_context_options options = {sizeof options, .user = seen, .log = observe_log,
                                     .progress = observe_progress};
    use_context(NULL, &options);
    setting at = plain_setting(KETLA_F64);
    for (call whole = {0}; each_factorisation(&whole, at, 1e-9);) {
        *seen = (observer){0};
        REQUIRE_OK(run_call(&whole));
        int stages = seen->calls;
        CHECK(stages > 0 || whole.of->algorithms == 0);
        CHECK_EQUAL(seen->disorders, 0);
        call again = repeat_of(&whole, at);
        for (int stage = 1; stage <= stages; stage++) {
            *seen = (observer){.cancelling_call = stage};
            CHECK_ERROR(run_call(&again), KETLA_ERROR_CANCELLED, "cancelled");
            CHECK_EQUAL(seen->calls, stage);
            CHECK_EQUAL(seen->lines, 1);
        }
        *seen = (observer){0};
        REQUIRE_OK(run_call(&again));
        check_same_results(&again, &whole, 0);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(after_one_call_its_repeat_allocates_nothing),
        cmocka_unit_test(scratch_comes_from_the_hosts_allocator_until_it_is_trimmed),
        cmocka_unit_test(the_svd_scratch_is_within_16_times_the_matrix_plus_64_mib),
        cmocka_unit_test(the_svd_scratch_query_refuses_bad_arguments),
        cmocka_unit_test(the_svd_scratch_is_enough_as_a_limit),
        cmocka_unit_test(a_factorisation_reports_progress_and_can_be_cancelled_at_each_stage),
    };
    return RUN_SUITE(argc, argv, tests);
}

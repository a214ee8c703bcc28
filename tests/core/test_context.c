/* Specs, options and descriptions of contexts, and the names of the API's numbers. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/support.h"

enum { SPEC_SIZE = 64 };

static ketla_context_info describe(ketla_context *context) {
    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    REQUIRE_OK(ketla_context_describe(context, &info));
    return info;
}

static void check_backend(const char *spec, const char *expected) {
    begin_case("spec \"%s\"", spec);
    const char *backend = describe(use_context(spec, NULL)).backend;
    CHECK_THAT(strcmp(backend, expected) == 0, "the backend is %s, not %s", backend, expected);
    end_case();
}

static void check_refusal(const char *spec, const ketla_context_options *options,
                          ketla_status expected, const char *text) {
    ketla_context *context = suite_context();
    ketla_status status = ketla_context_create(spec, options, &context);
    const char *message = ketla_error_message(NULL);
    CHECK_THAT(status == expected && context == NULL && strstr(message, text) != NULL,
               "spec \"%s\" gave %s (\"%s\"), not %s with \"%s\"", spec != NULL ? spec : "",
               ketla_status_name(status), message, ketla_status_name(expected), text);
    ketla_context_destroy(status == KETLA_OK ? context : NULL);
}

typedef struct variable {
    const char *name;
    char *value;
} variable;

static void assign(const char *name, const char *value) {
    CHECK_EQUAL(value != NULL ? setenv(name, value, 1) : unsetenv(name), 0);
}

static void restore_variable(void *subject) {
    variable *saved = subject;
    assign(saved->name, saved->value);
    free(saved->value);
}

/* Until the case ends. */
static void set_variable(const char *name, const char *value) {
    variable *saved = case_allocate(1, sizeof *saved);
    const char *present = getenv(name);
    *saved = (variable){name, present != NULL ? strdup(present) : NULL};
    at_end_of_case(restore_variable, saved);
    assign(name, value);
}

TEST(a_spec_ignores_case_and_outer_spaces_and_takes_an_ordinal) {
    char spec[SPEC_SIZE];
    (void)snprintf(spec, sizeof spec, " \t%s:0 \n", suite_backend());
    spec[2] = (char)toupper(spec[2]);
    check_backend(spec, suite_backend());
}

TEST(without_a_spec_the_environment_decides_and_then_the_cpu) {
    set_variable("KETLA_BACKEND", suite_backend());
    check_backend("  ", suite_backend());
    check_backend("cpu", "cpu");
    set_variable("KETLA_BACKEND", "");
    check_backend("", "cpu");
    set_variable("KETLA_BACKEND", NULL);
    check_backend("", "cpu");
    set_variable("KETLA_BACKEND", "c p u");
    check_refusal(NULL, NULL, KETLA_ERROR_ARGUMENT, "KETLA_BACKEND");
}

TEST(auto_is_cuda_where_that_works_and_else_the_cpu) {
    ketla_context *cuda = NULL;
    bool works = ketla_context_create("cuda", NULL, &cuda) == KETLA_OK;
    CHECK(works || strstr(ketla_error_message(NULL), "cuda") != NULL);
    ketla_context_destroy(cuda);
    check_backend("auto", works ? "cuda" : "cpu");
}

TEST(a_malformed_spec_is_refused_and_quoted) {
    const char *const specs[] = {"cpu:",  "cpu:x",    "cpu:-1",         ":0",
                                 "cpu 0", "cpu:0:0",  "auto:0",         "../cpu",
                                 "c/pu",  "cpu,cuda", "cpu:99999999999"};
    for (int i = 0; i < COUNT_OF(specs); i++) {
        check_refusal(specs[i], NULL, KETLA_ERROR_ARGUMENT, specs[i]);
    }
}

TEST(a_backend_or_device_that_does_not_exist_is_unavailable) {
    char spec[SPEC_SIZE];
    (void)snprintf(spec, sizeof spec, "%s:99", suite_backend());
    check_refusal(spec, NULL, KETLA_ERROR_UNAVAILABLE, "99");
    check_refusal("abacus", NULL, KETLA_ERROR_UNAVAILABLE, "unknown backend \"abacus\"");
}

static void return_to(void *folder) {
    CHECK_EQUAL(chdir(folder), 0);
    free(folder);
}

TEST(plugins_never_come_from_the_working_directory) {
    at_end_of_case(return_to, getcwd(NULL, 0));
    CHECK_EQUAL(chdir(KETLA_TEST_PLUGINS), 0);
    set_variable("KETLA_PLUGIN_PATH", ":.:../test-plugins:");
    check_refusal("strict", NULL, KETLA_ERROR_UNAVAILABLE, "KETLA_PLUGIN_PATH");
    set_variable("KETLA_PLUGIN_PATH", ".:" KETLA_TEST_PLUGINS);
    check_backend("strict", "strict");
}

TEST(backends_are_listed_with_the_standard_ones_first) {
    assert_string_equal(ketla_backend_name(0), "cpu");
    assert_string_equal(ketla_backend_name(1), "cuda");
    int strict_count = 0;
    for (int i = 0; ketla_backend_name(i) != NULL; i++) {
        strict_count += strcmp(ketla_backend_name(i), "strict") == 0;
    }
    CHECK_EQUAL(strict_count, 1);
    CHECK(ketla_backend_name(-1) == NULL);
}

static void *allocate_nothing(void *user, int64_t bytes, void *stream) {
    (void)user;
    (void)bytes;
    (void)stream;
    return NULL;
}

TEST(bad_options_are_refused_by_name) {
    const int64_t size = sizeof(ketla_context_options);
    const struct {
        ketla_context_options options;
        const char *text;
    } bad[] = {{{.size = 0}, "size 0"},
               {{size, .scratch_limit = -1}, "scratch_limit"},
               {{size, .threads = -1}, "threads"},
               {{size, .allocate = allocate_nothing}, "release"},
               {{size, .stream = state}, "borrow_stream"}};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        check_refusal(suite_backend(), &bad[i].options, KETLA_ERROR_ARGUMENT, bad[i].text);
    }
    CHECK_EQUAL(ketla_context_create(suite_backend(), NULL, NULL), KETLA_ERROR_ARGUMENT);
}

TEST(options_of_older_and_newer_versions_work) {
    struct {
        ketla_context_options known;
        int64_t later;
    } options = {{offsetof(ketla_context_options, threads), .threads = -1}, 1};
    CHECK(describe(use_context("cpu", &options.known)).threads >= 1);
    options.known = (ketla_context_options){sizeof options, .threads = 3};
    check_refusal("cpu", &options.known, KETLA_ERROR_ARGUMENT, "newer");
    options.later = 0;
    CHECK_EQUAL(describe(use_context("cpu", &options.known)).threads, 3);
}

TEST(a_context_describes_itself_as_far_as_the_struct_goes) {
    ketla_context_info info = describe(suite_context());
    assert_string_equal(info.backend, suite_backend());
    CHECK(info.device_name[0] != '\0' && info.libraries[0] != '\0');
    CHECK_EQUAL(info.space, suite_backend_is("cpu") ? KETLA_HOST : KETLA_DEVICE);
    CHECK((info.stream == NULL) == (info.space == KETLA_HOST));
    CHECK(info.device == 0 && info.device_count >= 1 && info.memory_bytes > 1 << 20);

    ketla_context_info older = {offsetof(ketla_context_info, space), .space = -1};
    REQUIRE_OK(ketla_context_describe(suite_context(), &older));
    CHECK(older.backend == info.backend && older.space == -1);
    older.size = 0;
    CHECK_ERROR(ketla_context_describe(suite_context(), &older), KETLA_ERROR_ARGUMENT, "size 0");
    CHECK_ERROR(ketla_context_describe(suite_context(), NULL), KETLA_ERROR_ARGUMENT,
                "info is null");
}

TEST(a_context_may_borrow_the_stream_of_another) {
    void *stream = describe(suite_context()).stream;
    ketla_context_options options = {sizeof options, .borrow_stream = 1, .stream = stream};
    begin_case("borrowing");
    CHECK(describe(use_context(NULL, &options)).stream == stream);
    end_case();
    REQUIRE_OK(ketla_context_wait(suite_context()));
}

static void count_line(void *count, const char *message) {
    *(int *)count += strstr(message, "abacus") != NULL || strstr(message, "a is null") != NULL;
}

TEST(each_context_keeps_and_logs_its_own_latest_failure) {
    int *lines = case_allocate(1, sizeof *lines);
    ketla_context_options options = {sizeof options, .user = lines, .log = count_line};
    ketla_context *quiet = use_context("cpu", NULL);
    ketla_context *context = use_context(NULL, &options);
    CHECK_ERROR(ketla_fill(context, ketla_real(0), NULL), KETLA_ERROR_ARGUMENT, "a is null");
    REQUIRE_OK(ketla_context_wait(context));
    assert_string_equal(ketla_error_message(context), "ketla_fill: a is null");
    assert_string_equal(ketla_error_message(quiet), "");
    CHECK_EQUAL(*lines, 1);
    check_refusal("abacus", &options, KETLA_ERROR_UNAVAILABLE, "abacus");
    CHECK_EQUAL(*lines, 2);
}

TEST(a_null_context_is_refused_or_ignored) {
    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    ketla_matrix a = {0};
    int64_t bytes = 0;
    ketla_context_destroy(NULL);
    CHECK_EQUAL(ketla_context_describe(NULL, &info), KETLA_ERROR_ARGUMENT);
    CHECK_EQUAL(ketla_context_trim(NULL), KETLA_ERROR_ARGUMENT);
    CHECK_EQUAL(ketla_matrix_alloc(NULL, KETLA_F64, 1, 1, &a), KETLA_ERROR_ARGUMENT);
    CHECK_EQUAL(ketla_svd_scratch(NULL, KETLA_F64, 1, 1, 0, &bytes), KETLA_ERROR_ARGUMENT);
    CHECK_EQUAL(ketla_context_wait(NULL), KETLA_ERROR_ARGUMENT);
    assert_string_equal(ketla_error_message(NULL), "ketla_context_wait: context is null");
}

TEST(numbers_have_names) {
    char version[SPEC_SIZE];
    (void)snprintf(version, sizeof version, "%d.%d.%d", KETLA_VERSION_MAJOR, KETLA_VERSION_MINOR,
                   KETLA_VERSION_PATCH);
    assert_string_equal(ketla_version(), version);
    assert_string_equal(ketla_status_name(KETLA_ERROR_MEMORY), "out of memory");
    for (int status = -1; status <= KETLA_ERROR_NO_DERIVATIVE + 1; status++) {
        bool known = status >= KETLA_OK && status <= KETLA_ERROR_NO_DERIVATIVE;
        CHECK(known == (strcmp(ketla_status_name(status), "unknown") != 0));
    }
    const char *const types[] = {"unknown", "f32", "f64", "c64", "c128", "unknown"};
    for (int i = 0; i < COUNT_OF(types); i++) {
        assert_string_equal(ketla_dtype_name(i), types[i]);
    }
    const char *const algorithms[] = {
        "unknown",    "auto",    "vendor",    "householder", "cholesky", "gram",      "randomized",
        "bidiagonal", "lu",      "gustavson", "bisection",   "divide",   "two_stage", "ragged",
        "one_stage",  "lanczos", "arnoldi",   "pade",        "taylor",   "subspace",  "unknown"};
    for (int i = 0; i < COUNT_OF(algorithms); i++) {
        assert_string_equal(ketla_algorithm_name(i - 1), algorithms[i]);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spec_ignores_case_and_outer_spaces_and_takes_an_ordinal),
        cmocka_unit_test(without_a_spec_the_environment_decides_and_then_the_cpu),
        cmocka_unit_test(auto_is_cuda_where_that_works_and_else_the_cpu),
        cmocka_unit_test(a_malformed_spec_is_refused_and_quoted),
        cmocka_unit_test(a_backend_or_device_that_does_not_exist_is_unavailable),
        cmocka_unit_test(plugins_never_come_from_the_working_directory),
        cmocka_unit_test(backends_are_listed_with_the_standard_ones_first),
        cmocka_unit_test(bad_options_are_refused_by_name),
        cmocka_unit_test(options_of_older_and_newer_versions_work),
        cmocka_unit_test(a_context_describes_itself_as_far_as_the_struct_goes),
        cmocka_unit_test(a_context_may_borrow_the_stream_of_another),
        cmocka_unit_test(each_context_keeps_and_logs_its_own_latest_failure),
        cmocka_unit_test(a_null_context_is_refused_or_ignored),
        cmocka_unit_test(numbers_have_names),
    };
    return RUN_SUITE(argc, argv, tests);
}

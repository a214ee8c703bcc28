/* Which plugins the loader takes, and from where. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/support.h"

static void check_refused(const char *backend, const char *reason) {
    ketla_context *context = NULL;
    CHECK_EQUAL(ketla_context_create(backend, NULL, &context), KETLA_ERROR_UNAVAILABLE);
    CHECK(context == NULL);
    const char *message = ketla_error_message(NULL);
    CHECK_THAT(strstr(message, backend) != NULL && strstr(message, reason) != NULL,
               "\"%s\" lacks \"%s\" or \"%s\"", message, backend, reason);
}

static bool decoy_is_loaded(void) {
    return dlopen(FOREIGN_PLUGINS "/ketla-backend-decoy.so", RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

TEST(a_plugin_in_the_working_directory_is_not_loaded) {
    static const char *const paths[] = {
        "", ":", ".", "./", "../foreign", ":" KETLA_TEST_PLUGINS, KETLA_TEST_PLUGINS "::."};
    assert_int_equal(chdir(FOREIGN_PLUGINS), 0);
    assert_int_equal(unsetenv("KETLA_PLUGIN_PATH"), 0);
    check_refused("decoy", "unknown backend");
    for (int i = 0; i < COUNT_OF(paths); i++) {
        begin_case("KETLA_PLUGIN_PATH=%s", paths[i]);
        assert_int_equal(setenv("KETLA_PLUGIN_PATH", paths[i], 1), 0);
        check_refused("decoy", "unknown backend");
        end_case();
    }
    CHECK(!decoy_is_loaded());

    /* The decoy is one that the loader would take, had it looked there. */
    assert_int_equal(setenv("KETLA_PLUGIN_PATH", FOREIGN_PLUGINS, 1), 0);
    check_refused("decoy", "table version");
    CHECK(decoy_is_loaded());
}

TEST(a_plugin_with_another_table_version_is_refused) {
    assert_int_equal(setenv("KETLA_PLUGIN_PATH", FOREIGN_PLUGINS, 1), 0);
    check_refused("stale", "table version");
    check_refused("stale", FOREIGN_PLUGINS);
    CHECK(use_context("cpu", NULL) != NULL);
}

TEST(a_loaded_plugin_stays_out_of_the_global_scope) {
    CHECK(dlsym(RTLD_DEFAULT, "ketla_version") != NULL);
    CHECK(dlsym(RTLD_DEFAULT, "ketla_backend_table") == NULL);
    CHECK(dlsym(RTLD_DEFAULT, "dgemm_") == NULL);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plugin_in_the_working_directory_is_not_loaded),
        cmocka_unit_test(a_plugin_with_another_table_version_is_refused),
        cmocka_unit_test(a_loaded_plugin_stays_out_of_the_global_scope),
    };
    return RUN_SUITE(argc, argv, tests);
}

/* Each caller gets its own LAPACK, with its own integers, however that was loaded. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/lapack/requests.h"

void *ketla_lapack_interpose(const char *name, void *own);

typedef int values_function(double a[4], double values[2]);

static void *load(const char *module, int scope, const char *name) {
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s.so", MOCK_FOLDER, module);
    void *library = dlopen(path, RTLD_NOW | scope);
    void *symbol = library != NULL ? dlsym(library, name) : NULL;
    if (symbol == NULL) {
        STOP("%s", dlerror());
    }
    return symbol;
}

static values_function *load_caller(const char *module) {
    values_function *function = NULL;
    *(void **)&function = load(module, RTLD_LOCAL, "find_values");
    return function;
}

static void check_caller(values_function *find_values, int bits) {
    double values[2] = {0};
    CHECK_EQUAL(find_values((double[]){2, 1, 1, 2}, values), 0);
    CHECK(fabs(values[0] - 1) < 1e-14 && fabs(values[1] - 3) < 1e-14);
    CHECK_EQUAL(find_values((double[]){NAN, 1, 1, 2}, values), bits);
}

/* Calls a routine through a pointer in a child, which is to end with this message. */
static void check_ends_process(const char *name, const char *message) {
    request call = {"ev", "NL", 32, .a = array_of(KETLA_F64, host_identity(2))};
    prepare(&call);
    call.function = dlsym(RTLD_DEFAULT, name);
    int ends[2], status = 0;
    char text[512] = "";
    CHECK_EQUAL(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        _exit((int)send_request(&call));
    }
    close(ends[1]);
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 127);
    CHECK(read(ends[0], text, sizeof text - 1) > 0 && strstr(text, name) && strstr(text, message));
    close(ends[0]);
}

TEST(every_routine_has_every_name) {
    static const char *const forms[][2] = {{"", ""},     {"", "_"},       {"", "_64"},
                                           {"", "_64_"}, {"scipy_", "_"}, {"scipy_", "_64_"}};
    static const char *const drivers[][5] = {{"gesdd", "gesvd", "syev", "syevd", "syevr"},
                                             {"gesdd", "gesvd", "heev", "heevd", "heevr"}};
    for (int i = 0; i < COUNT_OF(forms) * 20; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "%s%c%s%s", forms[i / 20][0], "sdcz"[i % 4],
                       drivers[i % 4 / 2][i / 4 % 5], forms[i / 20][1]);
        Dl_info place;
        CHECK_THAT(dladdr(dlsym(RTLD_DEFAULT, name), &place) != 0 &&
                       strstr(place.dli_fname, "libketla_lapack") != NULL,
                   "%s is not exported", name);
    }
}

TEST(a_call_without_any_host_ends_the_process_and_says_why) {
    check_ends_process("scipy_dsyev_", "no LAPACK is loaded");
}

/* The steps depend on what is loaded, and nothing is ever unloaded. */
TEST(private_libraries_with_one_name_and_different_integers_each_serve_their_own_callers) {
    values_function *narrow = load_caller("caller32");
    request pointed = {"ev", "NL", 32, .a = array_of(KETLA_F64, host_constant(2, 2, NAN))};
    prepare(&pointed);
    pointed.function = dlsym(RTLD_DEFAULT, "scipy_dsyev_");
    CHECK_EQUAL(send_request(&pointed), 32);

    values_function *wide = load_caller("caller64");
    check_caller(wide, 64);
    check_ends_process("scipy_dsyev_", "different integers");

    /* The narrow caller has not been seen before the other's library becomes global. */
    load("libketla_mock_private64", RTLD_GLOBAL, "scipy_dsyev_");
    check_caller(narrow, 32);
    check_caller(wide, 64);
}

TEST(a_module_that_links_this_library_before_its_lapack_gets_that_lapack) {
    check_caller(load_caller("linked32"), 32);
}

TEST(a_call_from_a_backend_is_never_taken_over) {
    double values[2];
    CHECK_EQUAL(load_caller("ketla-backend-nested")((double[]){2, 1, 1, 2}, values), 32);
}

TEST(a_c_function_of_the_same_name_gets_its_arguments_and_returns_its_result) {
    long (*use_wrapper)(void) = NULL;
    *(void **)&use_wrapper = load("wrapper_user", RTLD_LOCAL, "use_wrapper");
    CHECK_EQUAL(use_wrapper(), 21);
}

TEST(an_interposed_pointer_has_the_width_of_the_routine_that_it_replaces) {
    for (int bits = 32; bits <= 64; bits *= 2) {
        void *own = load(bits == 32 ? "libketla_mock_private32" : "libketla_mock_private64",
                         RTLD_LOCAL, "scipy_zheevd_");
        void *ours = ketla_lapack_interpose("zheevd", own);
        CHECK(ours != own && ketla_lapack_interpose("zheevd", ours) == ours);
        CHECK(ketla_lapack_interpose("zgemm", own) == own &&
              ketla_lapack_interpose("zheevd", NULL) == NULL);
        for (int spoilt = 0; spoilt < 2; spoilt++) {
            request call = {"evd", "VL", bits,
                            .a = array_of(KETLA_C128, host_constant(2, 2, spoilt ? NAN : 1))};
            prepare(&call);
            call.function = ours;
            CHECK_EQUAL(send_request(&call), spoilt ? bits : 0);
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_routine_has_every_name),
        cmocka_unit_test(a_call_without_any_host_ends_the_process_and_says_why),
        cmocka_unit_test(
            private_libraries_with_one_name_and_different_integers_each_serve_their_own_callers),
        cmocka_unit_test(a_module_that_links_this_library_before_its_lapack_gets_that_lapack),
        cmocka_unit_test(a_call_from_a_backend_is_never_taken_over),
        cmocka_unit_test(a_c_function_of_the_same_name_gets_its_arguments_and_returns_its_result),
        cmocka_unit_test(an_interposed_pointer_has_the_width_of_the_routine_that_it_replaces)};
    take_all_calls(argc, argv);
    return RUN_SUITE(argc, argv, tests);
}

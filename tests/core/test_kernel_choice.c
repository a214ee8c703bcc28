/* The choice of kernels, with a stand-in for an OpenBLAS that does not know the processor. The
 * choice is made before main(). */
#include "tests/support/suite.h"

#include <stdlib.h>

void gotoblas_dynamic_init(void);
void gotoblas_dynamic_quit(void);
const char *openblas_get_corename(void);
char *__real_getenv(const char *name);

static const char *kernels;
static int starts;

void gotoblas_dynamic_init(void) {
    if (kernels == NULL) {
        const char *asked = starts++ > 0 ? getenv("OPENBLAS_CORETYPE") : NULL;
        kernels = asked != NULL ? asked : "Prescott";
    }
}

void gotoblas_dynamic_quit(void) {
    kernels = NULL;
}

const char *openblas_get_corename(void) {
    return kernels;
}

TEST(openblas_starts_again_with_the_widest_kernels) {
    if (!__builtin_cpu_supports("avx2")) {
        skip();
    }
    assert_int_equal(starts, 2);
    assert_string_equal(kernels, __builtin_cpu_supports("avx512vl") ? "SkylakeX" : "Haswell");
}

TEST(the_programs_environment_is_left_alone) {
    assert_ptr_not_equal(kernels, __real_getenv("OPENBLAS_CORETYPE"));
    assert_ptr_equal(getenv("PATH"), __real_getenv("PATH"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(openblas_starts_again_with_the_widest_kernels),
        cmocka_unit_test(the_programs_environment_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

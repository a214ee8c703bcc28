/* Choosing the embedded OpenBLAS's kernels on a processor that is newer than it is.
 *
 * It takes such a processor for a Pentium 4 ("Prescott"). Those kernels are several times slower,
 * and in 0.3.21 they crash or give wrong single-precision results. Its only switch is the variable
 * OPENBLAS_CORETYPE, and the environment is the host program's, so the linker routes its getenv()
 * through here. */
#include <cblas.h>
#include <stdlib.h>
#include <string.h>

void gotoblas_dynamic_init(void);
void gotoblas_dynamic_quit(void);
char *__real_getenv(const char *name);
char *__wrap_getenv(const char *name);

static char *core_type;

char *__wrap_getenv(const char *name) {
    return core_type != NULL && strcmp(name, "OPENBLAS_CORETYPE") == 0 ? core_type
                                                                       : __real_getenv(name);
}

static char *best_core_type(void) {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq")) {
        return "SkylakeX";
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return "Haswell";
    }
    return __builtin_cpu_supports("sse4.2") ? "Nehalem" : NULL;
}

__attribute__((constructor)) static void choose_kernels(void) {
    gotoblas_dynamic_init(); /* does nothing if OpenBLAS's own constructor came first */
    if (strcmp(openblas_get_corename(), "Prescott") == 0) {
        core_type = best_core_type();
        gotoblas_dynamic_quit();
        gotoblas_dynamic_init();
    }
}

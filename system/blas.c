#include "system/blas.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

bool kt_blas_has_bits(int bits) {
    void (*get_version)(int32_t * major, int32_t * minor, int32_t * patch) = NULL;
    int32_t (*find_largest)(const int32_t *length, const double *x, const int32_t *stride) = NULL;
    double (*add_up)(int64_t length, const double *x, int64_t stride) = NULL;
    *(void **)&get_version = dlsym(RTLD_DEFAULT, "ilaver_");
    *(void **)&find_largest = dlsym(RTLD_DEFAULT, "idamax_");
    *(void **)&add_up = dlsym(RTLD_DEFAULT, "cblas_dasum");
    bool narrow = bits == 32;
    /* A 64-bit LAPACK writes two of these words for each part of its version. */
    _Alignas(int64_t) int32_t version[6] = {-1, -1, -1, -1, -1, -1};
    if (get_version != NULL) {
        get_version(&version[0], &version[2], &version[4]);
    }
    /* These lengths are 1 in 32 bits, and negative in 64. */
    _Alignas(int64_t) const int32_t length[2] = {1, -1}, stride[2] = {1, 0};
    const int64_t whole_length = 1 - (INT64_C(1) << 32);
    const double one = 1;
    return (get_version != NULL && (version[1] == -1) == narrow) ||
           (find_largest != NULL && (find_largest(length, &one, stride) == 1) == narrow) ||
           (add_up != NULL && (add_up(whole_length, &one, 1) == 1) == narrow);
}

/* Another BLAS may be loaded too, so only this library and its dependencies are asked. */
void *kt_blas_function(const char *name) {
    Dl_info place;
    void *library = dladdr(dlsym(RTLD_DEFAULT, "dgemm_"), &place) != 0
                        ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    if (library == NULL) {
        return NULL;
    }
    void *function = dlsym(library, name);
    dlclose(library);
    return function;
}

void kt_describe_blas(char *text, size_t size) {
    Dl_info place;
    char file[PATH_MAX];
    if (dladdr(dlsym(RTLD_DEFAULT, "dgemm_"), &place) == 0 ||
        realpath(place.dli_fname, file) == NULL) {
        (void)snprintf(text, size, "a BLAS that is built in");
        return;
    }
    const char *(*get_configuration)(void) = NULL, *(*get_kernels)(void) = NULL;
    *(void **)&get_configuration = kt_blas_function("openblas_get_config");
    *(void **)&get_kernels = kt_blas_function("openblas_get_corename");
    char version[32];
    if (get_configuration != NULL && get_kernels != NULL &&
        sscanf(get_configuration(), "OpenBLAS %31s", version) == 1) {
        (void)snprintf(text, size, "OpenBLAS %s (%s) in %s", version, get_kernels(), file);
    } else {
        (void)snprintf(text, size, "the BLAS in %s", file);
    }
}

#include "tests/system/mock_openblas.h"

#include <omp.h>
#include <stdlib.h>

int mock_threading = MOCK_OPENMP;
int blas_omp_number_max = 1;
static _Atomic int pthreads_count = 1;
static const char *kernels;

int mock_team_size(void) {
    if (mock_threading == MOCK_PTHREADS) {
        return pthreads_count;
    }
    return omp_get_max_threads() < blas_omp_number_max ? omp_get_max_threads()
                                                       : blas_omp_number_max;
}

/* The first start ignores the variable, which the machine that runs the tests may have set. */
__attribute__((constructor)) void gotoblas_dynamic_init(void) {
    static int starts;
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

const char *openblas_get_config(void) {
    return "OpenBLAS 0.0";
}

int openblas_get_parallel(void) {
    return mock_threading;
}

int openblas_get_num_threads(void) {
    return pthreads_count;
}

void openblas_set_num_threads(int threads) {
    pthreads_count = threads;
}

void *blas_memory_alloc(int purpose) {
    (void)purpose;
    return NULL;
}

void blas_memory_free(void *buffer) {
    (void)buffer;
}

/* What SuiteSparse shares with the host program: its BLAS, and OpenMP. */
#include <omp.h>

#include "backends/suitesparse/slots.h"
#include "system/blas.h"

/* A host program's BLAS and LAPACK take the place of those that SuiteSparse was linked with. If
 * they have 64-bit integers under the same names, SuiteSparse's calls of them end the process. */
bool suitesparse_blas_is_usable(void) {
    return !kt_blas_has_bits(64);
}

suitesparse_openmp suitesparse_suspend_openmp(void) {
    suitesparse_openmp saved = {omp_get_max_threads(), omp_get_max_active_levels()};
    omp_set_num_threads(1);
    omp_set_max_active_levels(0);
    return saved;
}

void suitesparse_resume_openmp(suitesparse_openmp saved) {
    omp_set_max_active_levels(saved.levels);
    omp_set_num_threads(saved.threads);
}

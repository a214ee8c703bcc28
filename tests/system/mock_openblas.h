/* A stand-in for an OpenBLAS that does not know the processor, and that saw one thread as it was
 * loaded. It computes nothing. */
#ifndef KETLA_TESTS_SYSTEM_MOCK_OPENBLAS_H
#define KETLA_TESTS_SYSTEM_MOCK_OPENBLAS_H

#pragma GCC visibility push(default)

enum { MOCK_PTHREADS = 1, MOCK_OPENMP = 2 };
extern int mock_threading;

/* Returns how many threads a call would run on. */
int mock_team_size(void);

/* These have OpenBLAS's own names. */
extern int blas_omp_number_max;
void gotoblas_dynamic_init(void);
void gotoblas_dynamic_quit(void);
const char *openblas_get_corename(void);
const char *openblas_get_config(void);
int openblas_get_parallel(void);
int openblas_get_num_threads(void);
void openblas_set_num_threads(int threads);
void *blas_memory_alloc(int purpose);
void blas_memory_free(void *buffer);

#pragma GCC visibility pop

#endif

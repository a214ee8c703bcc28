/* What we call of the BLACS, the PBLAS and ScaLAPACK, which have no header. Integers have 32 bits,
 * and routines written in Fortran take the length of each string after their arguments. */
#ifndef KETLA_DISTRIBUTED_PROTOTYPES_H
#define KETLA_DISTRIBUTED_PROTOTYPES_H

#include <mpi.h>
#include <stddef.h>

/* A descriptor's fields. */
enum {
    DESC_TYPE,
    DESC_CONTEXT,
    DESC_M,
    DESC_N,
    DESC_MB,
    DESC_NB,
    DESC_RSRC,
    DESC_CSRC,
    DESC_LLD,
    DESC_LENGTH
};
enum { DESC_BLOCK_CYCLIC = 1 };

int Csys2blacs_handle(MPI_Comm communicator);
void Cfree_blacs_system_handle(int handle);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);
void Cblacs_gridexit(int context);

/* The four arguments that stand for a matrix. */
#define MATRIX_PARAMETERS void *, const int *, const int *, const int *

typedef void gemm_routine(const char *op_a, const char *op_b, const int *m, const int *n,
                          const int *k, const void *alpha, MATRIX_PARAMETERS, MATRIX_PARAMETERS,
                          const void *beta, MATRIX_PARAMETERS);
gemm_routine psgemm_, pdgemm_, pcgemm_, pzgemm_;

typedef void herk_routine(const char *triangle, const char *op, const int *n, const int *k,
                          const void *alpha, MATRIX_PARAMETERS, const void *beta,
                          MATRIX_PARAMETERS);
herk_routine pssyrk_, pdsyrk_, pcherk_, pzherk_;

typedef void geqrf_routine(const int *m, const int *n, MATRIX_PARAMETERS, void *tau, void *work,
                           const int *length, int *info);
geqrf_routine psgeqrf_, pdgeqrf_, pcgeqrf_, pzgeqrf_;
geqrf_routine psgeqr2_, pdgeqr2_, pcgeqr2_, pzgeqr2_;

typedef void ungqr_routine(const int *m, const int *n, const int *k, MATRIX_PARAMETERS,
                           const void *tau, void *work, const int *length, int *info);
ungqr_routine psorgqr_, pdorgqr_, pcungqr_, pzungqr_;
ungqr_routine psorg2r_, pdorg2r_, pcung2r_, pzung2r_;

typedef void hetrd_routine(const char *triangle, const int *n, MATRIX_PARAMETERS, void *d, void *e,
                           void *tau, void *work, const int *length, int *info, size_t);
hetrd_routine pssytrd_, pdsytrd_, pchetrd_, pzhetrd_;

typedef void unmtr_routine(const char *side, const char *triangle, const char *op, const int *m,
                           const int *n, MATRIX_PARAMETERS, const void *tau, MATRIX_PARAMETERS,
                           void *work, const int *length, int *info, size_t, size_t, size_t);
unmtr_routine psormtr_, pdormtr_, pcunmtr_, pzunmtr_;

typedef void stedc_routine(const char *job, const int *n, void *d, void *e, MATRIX_PARAMETERS,
                           void *work, const int *length, int *integers, const int *integer_count,
                           int *info, size_t);
stedc_routine psstedc_, pdstedc_;

typedef void syev_routine(const char *job, const char *triangle, const int *n, MATRIX_PARAMETERS,
                          void *w, MATRIX_PARAMETERS, void *work, const int *length, int *info,
                          size_t, size_t);
syev_routine pssyev_, pdsyev_;

typedef void real_gesvd_routine(const char *job_u, const char *job_vh, const int *m, const int *n,
                                MATRIX_PARAMETERS, void *s, MATRIX_PARAMETERS, MATRIX_PARAMETERS,
                                void *work, const int *length, int *info, size_t, size_t);
real_gesvd_routine psgesvd_, pdgesvd_;

typedef void complex_gesvd_routine(const char *job_u, const char *job_vh, const int *m,
                                   const int *n, MATRIX_PARAMETERS, void *s, MATRIX_PARAMETERS,
                                   MATRIX_PARAMETERS, void *work, const int *length,
                                   void *real_work, int *info, size_t, size_t);
complex_gesvd_routine pcgesvd_, pzgesvd_;

#endif

/* A call of one of LAPACK's drivers, with its arguments sorted by their roles. */
#ifndef KETLA_LAPACK_CALL_H
#define KETLA_LAPACK_CALL_H

#include <stdarg.h>
#include <stdbool.h>

#include "ketla/matrix.h"

/* The last three are syev, syevd and syevr for a real type, and heev, heevd and heevr otherwise. */
typedef enum kt_driver { KT_GESDD, KT_GESVD, KT_EV, KT_EVD, KT_EVR, KT_DRIVER_COUNT } kt_driver;

/* These have LAPACK's names, except that JOB is its JOBZ or JOBU, VALUES its S or W, U also its Z,
 * and FOUND the M of syevr. The letters come first. */
typedef enum kt_role {
    KT_JOB,
    KT_JOBVT,
    KT_RANGE,
    KT_UPLO,
    KT_M,
    KT_N,
    KT_A,
    KT_LDA,
    KT_VL,
    KT_VU,
    KT_IL,
    KT_IU,
    KT_ABSTOL,
    KT_FOUND,
    KT_VALUES,
    KT_U,
    KT_LDU,
    KT_VT,
    KT_LDVT,
    KT_ISUPPZ,
    KT_WORK,
    KT_LWORK,
    KT_RWORK,
    KT_LRWORK,
    KT_IWORK,
    KT_LIWORK,
    KT_INFO,
    KT_ROLE_COUNT
} kt_role;

typedef struct kt_routine {
    const char *name; /* such as "dgesdd" */
    kt_driver driver;
    ketla_dtype dtype;
} kt_routine;

/* The routine that the program would have called without this library. */
typedef struct kt_host {
    void *address;
    int bits; /* of its integers; 0 if it is not known to be LAPACK's, and only gets calls passed on
               */
} kt_host;

typedef struct kt_lapack_call {
    const kt_routine *routine;
    kt_host host;
    void *arguments[KT_ROLE_COUNT]; /* null for a role that the routine lacks */
    /* LAPACK takes no number by value, but a C wrapper that shares a routine's name may. */
    double by_value[3];
} kt_lapack_call;

/* Fills in the arguments, in the order in which the call's routine takes them. */
void kt_read_arguments(kt_lapack_call *call, void *first, va_list others);

/* Makes the call on the host's routine, and returns whatever that does. */
intptr_t kt_call_host(const kt_lapack_call *call);

/* Returns the bits in the integers of the routine at this address, or 0 if it does not answer as
 * LAPACK's does. */
int kt_probe_bits(const kt_routine *routine, void *address);

/* Returns a letter in upper case, or 0 if the routine has no such argument. */
char kt_letter(const kt_lapack_call *call, kt_role role);

int64_t kt_integer(const kt_lapack_call *call, kt_role role);
void kt_set_integer(const kt_lapack_call *call, kt_role role, int64_t index, int64_t value);

/* Returns a real number, or the real part of an array's first element. */
double kt_real(const kt_lapack_call *call, kt_role role);

/* Describes A, U or VT, with the leading dimension that follows it. */
ketla_matrix kt_array(const kt_lapack_call *call, kt_role role, int64_t rows, int64_t cols);

/* Returns where an SVD puts the factor U or VT, as a job of gesvd: A, S, O or N. */
char kt_svd_job(const kt_lapack_call *call, kt_role role);

/* Describes the part of U, Z or VT that is sure to be written, which may be empty. */
ketla_matrix kt_vectors(const kt_lapack_call *call, kt_role role);

/* Returns the bytes from the first element of such an array to the end of its last. */
uintptr_t kt_span(ketla_matrix array);

int64_t kt_rows(const kt_lapack_call *call);

/* Returns the smaller extent of A. */
int64_t kt_order(const kt_lapack_call *call);

bool kt_wants_vectors(const kt_lapack_call *call);

#endif

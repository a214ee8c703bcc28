#include "lapack/call.h"

#include <string.h>

#define BIT(role) (UINT32_C(1) << KT_##role)
#define COMMON                                                                                     \
    (BIT(JOB) | BIT(N) | BIT(A) | BIT(LDA) | BIT(VALUES) | BIT(WORK) | BIT(LWORK) | BIT(RWORK) |   \
     BIT(INFO))
#define FACTORS (BIT(M) | BIT(U) | BIT(LDU) | BIT(VT) | BIT(LDVT))
#define SIZED_WORK (BIT(LRWORK) | BIT(IWORK) | BIT(LIWORK))
#define SUBSET (BIT(RANGE) | BIT(VL) | BIT(VU) | BIT(IL) | BIT(IU) | BIT(ABSTOL) | BIT(FOUND))

/* Every driver takes its arguments in the order of kt_role. */
static const uint32_t complex_roles[KT_DRIVER_COUNT] = {
    [KT_GESDD] = COMMON | FACTORS | BIT(IWORK),
    [KT_GESVD] = COMMON | FACTORS | BIT(JOBVT),
    [KT_EV] = COMMON | BIT(UPLO),
    [KT_EVD] = COMMON | BIT(UPLO) | SIZED_WORK,
    [KT_EVR] = COMMON | BIT(UPLO) | SIZED_WORK | SUBSET | BIT(U) | BIT(LDU) | BIT(ISUPPZ)};

/* zheevr has the most: 23, and the lengths of its three letters. */
enum { MOST_WORDS = 26 };

static uint32_t roles_of(const kt_routine *routine) {
    uint32_t roles = complex_roles[routine->driver];
    return ketla_dtype_is_complex(routine->dtype) ? roles : roles & ~(BIT(RWORK) | BIT(LRWORK));
}

/* A C function of the same name may have fewer arguments, so this may read its caller's frame. */
__attribute__((no_sanitize("address"))) void kt_read_arguments(kt_lapack_call *call, void *first,
                                                               va_list others) {
    uint32_t roles = roles_of(call->routine);
    call->arguments[KT_JOB] = first;
    for (int role = KT_JOB + 1; role < KT_ROLE_COUNT; role++) {
        call->arguments[role] = roles >> role & 1 ? va_arg(others, void *) : NULL;
    }
}

intptr_t kt_call_host(const kt_lapack_call *call) {
    uint32_t roles = roles_of(call->routine);
    uintptr_t w[MOST_WORDS];
    int count = 0;
    for (int role = 0; role < KT_ROLE_COUNT; role++) {
        if (roles >> role & 1) {
            w[count++] = (uintptr_t)call->arguments[role];
        }
    }
    /* Fortran wants each letter's length, which C programs leave out. It ignores further words. */
    while (count < MOST_WORDS) {
        w[count++] = 1;
    }
    intptr_t (*routine)(double, double, double, ...) = NULL;
    memcpy(&routine, &call->host.address, sizeof routine);
    return routine(call->by_value[0], call->by_value[1], call->by_value[2], w[0], w[1], w[2], w[3],
                   w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15],
                   w[16], w[17], w[18], w[19], w[20], w[21], w[22], w[23], w[24], w[25]);
}

/* This asks for the workspace of a 1 x 1 problem, in integers that read the same in both widths.
 * The routine then clears either half of INFO, or all of it. */
int kt_probe_bits(const kt_routine *routine, void *address) {
    int64_t words[KT_ROLE_COUNT][2] = {{0}};
    kt_lapack_call probe = {routine, .host.address = address};
    for (int role = 0; role < KT_ROLE_COUNT; role++) {
        words[role][0] = 1;
        probe.arguments[role] = words[role];
    }
    words[KT_JOB][0] = words[KT_JOBVT][0] = 'N';
    words[KT_RANGE][0] = 'A';
    words[KT_UPLO][0] = 'L';
    words[KT_LWORK][0] = words[KT_LRWORK][0] = words[KT_LIWORK][0] = words[KT_INFO][0] = -1;
    kt_call_host(&probe);
    uint64_t info = (uint64_t)words[KT_INFO][0];
    return info == 0 ? 64 : info == UINT64_MAX << 32 ? 32 : 0;
}

char kt_letter(const kt_lapack_call *call, kt_role role) {
    const char *letter = call->arguments[role];
    if (letter == NULL) {
        return 0;
    }
    return (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
}

int64_t kt_integer(const kt_lapack_call *call, kt_role role) {
    const void *argument = call->arguments[role];
    return call->host.bits == 64 ? *(const int64_t *)argument : *(const int32_t *)argument;
}

void kt_set_integer(const kt_lapack_call *call, kt_role role, int64_t index, int64_t value) {
    if (call->host.bits == 64) {
        ((int64_t *)call->arguments[role])[index] = value;
    } else {
        ((int32_t *)call->arguments[role])[index] = (int32_t)value;
    }
}

double kt_real(const kt_lapack_call *call, kt_role role) {
    const void *argument = call->arguments[role];
    return ketla_dtype_real(call->routine->dtype) == KETLA_F32 ? *(const float *)argument
                                                               : *(const double *)argument;
}

ketla_matrix kt_array(const kt_lapack_call *call, kt_role role, int64_t rows, int64_t cols) {
    return ketla_strided(call->routine->dtype, call->arguments[role], rows, cols, 1,
                         kt_integer(call, role + 1));
}

char kt_svd_job(const kt_lapack_call *call, kt_role role) {
    if (call->routine->driver == KT_GESVD) {
        return kt_letter(call, role == KT_U ? KT_JOB : KT_JOBVT);
    }
    /* The job O of gesdd overwrites A with the larger factor, and gives the square one too. */
    char job = kt_letter(call, KT_JOB);
    kt_role square = kt_rows(call) >= kt_integer(call, KT_N) ? KT_VT : KT_U;
    return (char)(job == 'O' && role == square ? 'S' : job);
}

ketla_matrix kt_vectors(const kt_lapack_call *call, kt_role role) {
    int64_t rows = kt_rows(call), cols = kt_integer(call, KT_N), order = kt_order(call);
    if (call->routine->driver > KT_GESVD) {
        bool all = role == KT_U && kt_letter(call, KT_RANGE) == 'A' && kt_wants_vectors(call);
        return all ? kt_array(call, role, order, order) : (ketla_matrix){0};
    }
    char job = kt_svd_job(call, role);
    if (job != 'A' && job != 'S') {
        return (ketla_matrix){0};
    }
    return role == KT_U ? kt_array(call, role, rows, job == 'A' ? rows : order)
                        : kt_array(call, role, job == 'A' ? cols : order, cols);
}

uintptr_t kt_span(ketla_matrix array) {
    if (array.rows < 1 || array.cols < 1) {
        return 0;
    }
    return ((uintptr_t)(array.cols - 1) * (uintptr_t)array.col_stride + (uintptr_t)array.rows) *
           (uintptr_t)ketla_dtype_size(array.dtype);
}

int64_t kt_rows(const kt_lapack_call *call) {
    return kt_integer(call, call->routine->driver <= KT_GESVD ? KT_M : KT_N);
}

int64_t kt_order(const kt_lapack_call *call) {
    int64_t rows = kt_rows(call), cols = kt_integer(call, KT_N);
    return rows < cols ? rows : cols;
}

bool kt_wants_vectors(const kt_lapack_call *call) {
    return kt_letter(call, KT_JOB) != 'N' ||
           (call->routine->driver == KT_GESVD && kt_letter(call, KT_JOBVT) != 'N');
}

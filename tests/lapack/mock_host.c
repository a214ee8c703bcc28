/* The build defines BITS, PREFIX and SUFFIX. */
#include "tests/lapack/mock_host.h"

#include <stdarg.h>
#include <stdbool.h>

#include "ketla/types.h"

#define PASTE(prefix, name, suffix) prefix##name##suffix
#define JOIN(prefix, name, suffix) PASTE(prefix, name, suffix)
#define NAMED(name) JOIN(PREFIX, name, SUFFIX)

typedef JOIN(int, BITS, _t) integer;

/* The places of arguments, from 0. A length follows its array, and 0 means that there is none. */
typedef struct signature {
    int letters, work, sized_rwork, sized_iwork, info;
} signature;

KETLA_API mock_record *NAMED(record)(void);
mock_record *NAMED(record)(void) {
    static _Thread_local mock_record latest;
    return &latest;
}

static void write_best(bool single, void *array) {
    if (single) {
        *(float *)array = MOCK_BEST_LENGTH;
    } else {
        *(double *)array = MOCK_BEST_LENGTH;
    }
}

static void answer(bool single, signature at, void *job, va_list others) {
    mock_record *latest = NAMED(record)();
    void **words = latest->words;
    words[0] = job;
    for (int i = 1; i <= at.info + at.letters; i++) {
        words[i] = va_arg(others, void *);
    }
    integer *info = words[at.info];
    if (*(char *)job == 'X') {
        latest->refusals++;
        *info = -1;
    } else if (*(integer *)words[at.work + 1] != -1) {
        latest->calls++;
        *info = BITS;
    } else {
        write_best(single, words[at.work]);
        if (at.sized_rwork != 0) {
            write_best(single, words[at.sized_rwork]);
        }
        if (at.sized_iwork != 0) {
            *(integer *)words[at.sized_iwork] = MOCK_BEST_LENGTH;
        }
        *info = 0;
    }
}

#define ROUTINE(name, single, ...)                                                                 \
    KETLA_API void NAMED(name)(void *job, ...);                                                    \
    void NAMED(name)(void *job, ...) {                                                             \
        va_list others;                                                                            \
        va_start(others, job);                                                                     \
        answer(single, (signature){__VA_ARGS__}, job, others);                                     \
        va_end(others);                                                                            \
    }
#define ROUTINES(single, twice, ...)                                                               \
    ROUTINE(single, true, __VA_ARGS__) ROUTINE(twice, false, __VA_ARGS__)

ROUTINES(sgesdd, dgesdd, 1, 10, 0, 0, 13)
ROUTINES(cgesdd, zgesdd, 1, 10, 0, 0, 14)
ROUTINES(sgesvd, dgesvd, 2, 11, 0, 0, 13)
ROUTINES(cgesvd, zgesvd, 2, 11, 0, 0, 14)
ROUTINES(ssyev, dsyev, 2, 6, 0, 0, 8)
ROUTINES(cheev, zheev, 2, 6, 0, 0, 9)
ROUTINES(ssyevd, dsyevd, 2, 6, 0, 8, 10)
ROUTINES(cheevd, zheevd, 2, 6, 8, 10, 12)
ROUTINES(ssyevr, dsyevr, 3, 16, 0, 18, 20)
ROUTINES(cheevr, zheevr, 3, 16, 18, 20, 22)

KETLA_API void NAMED(ilaver)(integer *major, integer *minor, integer *patch);
void NAMED(ilaver)(integer *major, integer *minor, integer *patch) {
    *major = 3;
    *minor = *patch = 0;
}

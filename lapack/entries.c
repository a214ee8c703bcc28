/* The exported names. A call goes from here through these stages:
 *
 *   kt_find_host      finds the caller's own routine, and the width of its integers (hosts.c)
 *   kt_dispatch       passes a query or a small call on to that routine (dispatch.c)
 *   kt_answer         gives any other to Ketla, which may still decline it (drivers.c)
 *
 * A crew of threads (crew.c) meanwhile brings in the outputs' pages (pages.c), and shares NumPy's
 * copies before and after the call (copies.c).
 *
 * On x86-64 and AArch64, pointers reach a variadic function just as they reach any other, and
 * floating-point numbers travel apart from them. One signature therefore serves all routines. */
#include <string.h>

#include "lapack/dispatch.h"
#include "lapack/hosts.h"

#define EACH_TYPE(X, driver, real, complex)                                                        \
    X(s##real, driver, KETLA_F32)                                                                  \
    X(d##real, driver, KETLA_F64)                                                                  \
    X(c##complex, driver, KETLA_C64)                                                               \
    X(z##complex, driver, KETLA_C128)
#define EACH_ROUTINE(X)                                                                            \
    EACH_TYPE(X, KT_GESDD, gesdd, gesdd)                                                           \
    EACH_TYPE(X, KT_GESVD, gesvd, gesvd)                                                           \
    EACH_TYPE(X, KT_EV, syev, heev)                                                                \
    EACH_TYPE(X, KT_EVD, syevd, heevd)                                                             \
    EACH_TYPE(X, KT_EVR, syevr, heevr)

typedef intptr_t entry_function(double x, double y, double z, void *first, ...);

static intptr_t enter(kt_entry *entry, const void *caller, const double by_value[3], void *first,
                      va_list others) {
    kt_lapack_call call = {entry->routine, kt_find_host(entry, caller),
                           .by_value = {by_value[0], by_value[1], by_value[2]}};
    kt_read_arguments(&call, first, others);
    return kt_dispatch(&call);
}

#define ENTRY(linkage, routine, name)                                                              \
    static kt_entry entry_##name = {&routine_##routine, #name, NULL};                              \
    linkage entry_function name;                                                                   \
    intptr_t name(double x, double y, double z, void *first, ...) {                                \
        va_list others;                                                                            \
        va_start(others, first);                                                                   \
        intptr_t result =                                                                          \
            enter(&entry_##name, __builtin_return_address(0), (double[]){x, y, z}, first, others); \
        va_end(others);                                                                            \
        return result;                                                                             \
    }

/* The last two are those that ketla_lapack_interpose() hands out. */
#define DEFINE_ROUTINE(name, driver, dtype)                                                        \
    static const kt_routine routine_##name = {#name, driver, dtype};                               \
    ENTRY(KETLA_API, name, name)                                                                   \
    ENTRY(KETLA_API, name, name##_)                                                                \
    ENTRY(KETLA_API, name, name##_64)                                                              \
    ENTRY(KETLA_API, name, name##_64_)                                                             \
    ENTRY(KETLA_API, name, scipy_##name##_)                                                        \
    ENTRY(KETLA_API, name, scipy_##name##_64_)                                                     \
    ENTRY(static, name, narrow_##name)                                                             \
    ENTRY(static, name, wide_##name)
EACH_ROUTINE(DEFINE_ROUTINE)

/* Each routine has one of these for 32-bit integers, and one for 64. */
typedef struct interposer {
    kt_entry *entry;
    entry_function *function;
} interposer;

#define INTERPOSERS(name, driver, dtype)                                                           \
    {{&entry_narrow_##name, narrow_##name}, {&entry_wide_##name, wide_##name}},
static const interposer interposers[][2] = {EACH_ROUTINE(INTERPOSERS)};

/* This is for a program that calls LAPACK through a table of pointers, as Julia does. It returns a
 * pointer to use in place of `own`, the routine of this name, such as "dgesdd". For a routine that
 * it cannot serve, it returns `own`. A later call for the same name and width replaces the host. */
KETLA_API void *ketla_lapack_interpose(const char *name, void *own);

void *ketla_lapack_interpose(const char *name, void *own) {
    for (size_t i = 0; name != NULL && own != NULL && i < sizeof interposers / sizeof *interposers;
         i++) {
        const kt_routine *routine = interposers[i][0].entry->routine;
        int bits = strcmp(name, routine->name) == 0 ? kt_probe_bits(routine, own) : 0;
        if (bits != 0) {
            interposer chosen = interposers[i][bits == 64];
            void *ours = NULL;
            memcpy(&ours, &chosen.function, sizeof ours);
            return ours != own && kt_assign_host(chosen.entry, (kt_host){own, bits}) ? ours : own;
        }
    }
    return own;
}

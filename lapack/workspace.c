#include "lapack/workspace.h"

#include <math.h>

/* Each of these follows its array among the roles. */
enum { LENGTH_COUNT = 3 };
static const kt_role lengths[LENGTH_COUNT] = {KT_LWORK, KT_LRWORK, KT_LIWORK};

/* The lengths of WORK, RWORK and IWORK, in numbers that cannot overflow. */
typedef struct minimum {
    double lengths[LENGTH_COUNT];
} minimum;

static double least_for_gesdd(char job, bool real, double n, double longer) {
    switch (job) {
    case 'N':
        return real ? 3 * n + fmax(longer, 7 * n) : 2 * n + longer;
    case 'O':
        return real ? 3 * n + fmax(longer, 5 * n * n + 4 * n) : 2 * n * n + 2 * n + longer;
    case 'S':
        return real ? 4 * n * n + 7 * n : n * n + 3 * n;
    default:
        return real ? 4 * n * n + 6 * n + longer : n * n + 2 * n + longer;
    }
}

static minimum documented_minimum(const kt_lapack_call *call) {
    bool real = !ketla_dtype_is_complex(call->routine->dtype);
    double n = (double)kt_order(call);
    double longer = fmax((double)kt_rows(call), (double)kt_integer(call, KT_N));
    switch (call->routine->driver) {
    case KT_GESDD:
        return (minimum){{least_for_gesdd(kt_letter(call, KT_JOB), real, n, longer)}};
    case KT_GESVD:
        return (minimum){{real ? fmax(3 * n + longer, 5 * n) : 2 * n + longer}};
    case KT_EV:
        return (minimum){{real ? 3 * n - 1 : 2 * n - 1}};
    case KT_EVD:
        if (!kt_wants_vectors(call)) {
            return (minimum){{real ? 2 * n + 1 : n + 1, n, 1}};
        }
        return (minimum){
            {real ? 1 + 6 * n + 2 * n * n : 2 * n + n * n, 1 + 5 * n + 2 * n * n, 3 + 5 * n}};
    default:
        return (minimum){{real ? 26 * n : 2 * n, 24 * n, 10 * n}};
    }
}

bool kt_has_workspace(const kt_lapack_call *call) {
    for (int i = 0; i < LENGTH_COUNT; i++) {
        if (call->arguments[lengths[i]] != NULL && kt_integer(call, lengths[i]) < 1) {
            return false;
        }
    }
    return true;
}

void kt_query_workspace(const kt_lapack_call *call) {
    int64_t ask = -1; /* in either width */
    kt_lapack_call query = *call;
    for (int i = 0; i < LENGTH_COUNT; i++) {
        query.arguments[lengths[i]] = &ask;
    }
    kt_call_host(&query);
}

bool kt_workspace_suffices(const kt_lapack_call *call) {
    minimum least = documented_minimum(call);
    for (int i = 0; i < LENGTH_COUNT; i++) {
        if (call->arguments[lengths[i]] != NULL) {
            kt_role array = lengths[i] - 1;
            double best =
                array == KT_IWORK ? (double)kt_integer(call, array) : kt_real(call, array);
            if ((double)kt_integer(call, lengths[i]) < fmin(best, least.lengths[i])) {
                return false;
            }
        }
    }
    return true;
}

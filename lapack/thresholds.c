#include "lapack/thresholds.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define NEVER INT64_MAX

typedef struct thresholds {
    int64_t values, vectors;
} thresholds;

/* These are for real matrices. gesvd and syev find vectors by QR iteration, which is slow. For all
 * else, the CPU backend is no sure gain over a LAPACK that may be tuned for the machine. On a GPU,
 * most eigenproblems gain from order 128, but density matrices are graded and take longer. */
static const thresholds defaults[][KT_DRIVER_COUNT] = {[KETLA_HOST] = {[KT_GESDD] = {NEVER, NEVER},
                                                                       [KT_GESVD] = {NEVER, 256},
                                                                       [KT_EV] = {NEVER, 256},
                                                                       [KT_EVD] = {NEVER, NEVER},
                                                                       [KT_EVR] = {NEVER, NEVER}},
                                                       [KETLA_DEVICE] = {[KT_GESDD] = {256, 192},
                                                                         [KT_GESVD] = {256, 128},
                                                                         [KT_EV] = {512, 192},
                                                                         [KT_EVD] = {512, 384},
                                                                         [KT_EVR] = {512, 384}}};

/* A device's thresholds are the lowest, so they stand until the backend is known. */
static _Atomic ketla_space backend_space = KETLA_DEVICE;
static int64_t chosen_order; /* 0 if the user has chosen none */

static void read_chosen_order(void) {
    const char *text = getenv("KETLA_LAPACK_MIN_ORDER");
    if (text == NULL || text[0] == '\0') {
        return;
    }
    char *end = NULL;
    long long order = strtoll(text, &end, 10);
    if (end == text || *end != '\0' || order < 0) {
        (void)fprintf(stderr,
                      "libketla_lapack: KETLA_LAPACK_MIN_ORDER is \"%.40s\", which is no order "
                      "such as 256, so it is ignored\n",
                      text);
    } else {
        chosen_order = order > 1 ? order : 1;
    }
}

static int64_t default_order(const kt_lapack_call *call) {
    thresholds usual = defaults[backend_space][call->routine->driver];
    /* A subset of the vectors costs LAPACK little more than the values do. */
    char range = kt_letter(call, KT_RANGE);
    bool vectors = kt_wants_vectors(call) && range != 'I' && range != 'V';
    int64_t order = vectors ? usual.vectors : usual.values;
    return ketla_dtype_is_complex(call->routine->dtype) ? order / 4 * 3 : order;
}

bool kt_reaches_threshold(const kt_lapack_call *call) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_chosen_order);
    return kt_order(call) >= (chosen_order > 0 ? chosen_order : default_order(call));
}

void kt_use_thresholds_of(ketla_space space) {
    backend_space = space;
}

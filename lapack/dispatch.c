#include "lapack/dispatch.h"

#include <fenv.h>
#include <pthread.h>
#include <string.h>

#include "lapack/contexts.h"
#include "lapack/copies.h"
#include "lapack/crew.h"
#include "lapack/drivers.h"
#include "lapack/objects.h"
#include "lapack/pages.h"
#include "lapack/tally.h"
#include "lapack/thresholds.h"
#include "lapack/workspace.h"

/* A backend reaches this library through LAPACKE, and at most another driver. */
enum { SEARCHED_FRAMES = 13 };

/* Whether this thread is inside a call that was offered to Ketla. */
static _Thread_local bool inside;

/* A backend that uses a shared LAPACK calls these names too, holding locks that a second call would
 * wait for. It may do so from its own threads, or for a program that calls Ketla directly. */
static bool comes_from_a_backend(void) {
    void *frames[SEARCHED_FRAMES];
    int count = kt_trace_callers(frames, SEARCHED_FRAMES);
    for (int i = 0; i < count; i++) {
        const char *file = kt_object_at(frames[i]).file;
        const char *slash = file != NULL ? strrchr(file, '/') : NULL;
        if (slash != NULL && strncmp(slash, "/ketla-backend-", strlen("/ketla-backend-")) == 0) {
            return true;
        }
    }
    return false;
}

static kt_outcome try_backend(const kt_lapack_call *call) {
    ketla_context *context = kt_borrow_context();
    if (context == NULL) {
        return KT_DECLINED;
    }
    kt_outcome outcome = KT_LEFT;
    /* The thresholds are those of the backend only once a context has been made. */
    if (kt_reaches_threshold(call)) {
        bool pages = kt_start_paging(call);
        const char *refusal = kt_answer(context, call);
        if (pages) {
            kt_join_crew();
        }
        outcome = refusal == NULL ? KT_TAKEN : KT_DECLINED;
        if (refusal != NULL) {
            kt_note_refusal(refusal);
        }
    }
    kt_return_context(context, outcome == KT_DECLINED);
    return outcome;
}

/* The program may trap floating-point exceptions, read their flags, flush small numbers to zero, or
 * cancel its threads. None of that is to meet Ketla. */
static kt_outcome try_shielded(const kt_lapack_call *call) {
    fenv_t environment;
    int cancellation = 0;
    fegetenv(&environment);
    fesetenv(FE_DFL_ENV);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    kt_outcome outcome = try_backend(call);
    pthread_setcancelstate(cancellation, &cancellation);
    fesetenv(&environment);
    return outcome;
}

intptr_t kt_dispatch(const kt_lapack_call *call) {
    if (call->host.bits == 0 || inside) {
        return kt_call_host(call);
    }
    bool is_large = kt_reaches_threshold(call);
    if (is_large) {
        kt_expect_copies(call);
    }
    if (!kt_has_workspace(call)) {
        return kt_call_host(call);
    }
    double start = kt_tally_clock();
    kt_outcome outcome = KT_LEFT;
    if (is_large) {
        if (comes_from_a_backend()) {
            return kt_call_host(call);
        }
        /* The host reports an illegal argument in its own way, which may not return. */
        kt_query_workspace(call);
        if (kt_integer(call, KT_INFO) != 0) {
            return 0;
        }
        if (kt_workspace_suffices(call)) {
            inside = true;
            outcome = try_shielded(call);
            inside = false;
        }
    }
    intptr_t result = outcome == KT_TAKEN ? 0 : kt_call_host(call);
    kt_tally(call->routine, outcome, start);
    return result;
}

#include "lapack/contexts.h"

#include <pthread.h>
#include <stdio.h>

#include "lapack/tally.h"
#include "lapack/thresholds.h"

/* Between calls, they keep at most a quarter of the backend's memory in all. */
enum { MOST_CONTEXTS = 4, MEMORY_PER_KEPT_SCRATCH = 4 * MOST_CONTEXTS };

/* The contexts are never destroyed, since other threads may be using them at exit. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    ketla_context *idle[MOST_CONTEXTS];
    int idle_count;
    int count, limit; /* of those that exist or are being made */
    bool forked;
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .limit = MOST_CONTEXTS};

/* Neither CUDA nor the locks of the parent's other threads survive a fork. */
static void reset_in_child(void) {
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.changed, NULL);
    kt_restart_tally();
    if (pool.count > 0) {
        pool.limit = pool.idle_count = 0;
        kt_note_refusal("this process was forked after the backend's first use");
    }
    pool.forked = true;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, reset_in_child);
}

/* No lock is held meanwhile, since this loads libraries. */
static ketla_context *make_context(void) {
    ketla_context_options options = KETLA_CONTEXT_OPTIONS_INIT;
    /* A child would hang in OpenMP if the parent has used that. */
    options.threads = pool.forked ? 1 : 0;
    ketla_context *context = NULL;
    if (ketla_context_create(NULL, &options, &context) == KETLA_OK) {
        ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
        ketla_context_describe(context, &info);
        kt_use_thresholds_of(info.space);
        kt_note_backend(info.backend);
        return context;
    }
    pthread_mutex_lock(&pool.lock);
    pool.limit = --pool.count;
    bool none = pool.limit == 0;
    pthread_cond_broadcast(&pool.changed);
    pthread_mutex_unlock(&pool.lock);
    if (none) {
        kt_note_refusal(ketla_error_message(NULL));
        (void)fprintf(stderr, "libketla_lapack: the program's own LAPACK gets all calls: %s\n",
                      ketla_error_message(NULL));
    }
    return NULL;
}

ketla_context *kt_borrow_context(void) {
    ketla_context *context = NULL;
    for (bool makes = true; context == NULL && makes;) {
        pthread_mutex_lock(&pool.lock);
        while (pool.idle_count == 0 && pool.count >= pool.limit && pool.limit > 0) {
            pthread_cond_wait(&pool.changed, &pool.lock);
        }
        makes = pool.idle_count == 0 && pool.limit > 0;
        pool.count += makes;
        context = pool.idle_count > 0 ? pool.idle[--pool.idle_count] : NULL;
        pthread_mutex_unlock(&pool.lock);
        context = makes ? make_context() : context;
    }
    return context;
}

void kt_return_context(ketla_context *context, bool failed) {
    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    ketla_context_describe(context, &info);
    if (failed || info.scratch_bytes > info.memory_bytes / MEMORY_PER_KEPT_SCRATCH) {
        ketla_context_trim(context);
    }
    pthread_mutex_lock(&pool.lock);
    pool.idle[pool.idle_count++] = context;
    pthread_cond_signal(&pool.changed);
    pthread_mutex_unlock(&pool.lock);
}

/* What a context holds. Only core/ includes this. */
#ifndef KETLA_CORE_STATE_H
#define KETLA_CORE_STATE_H

#include "core/base_state.h"
#include "core/lane.h"
#include "core/suitesparse.h"

enum { KT_NAME_SIZE = 32, KT_MAX_LANES = 16 };

/* A call that is waiting for its callback, which may make calls of its own. */
typedef struct kt_caller {
    kt_mark mark;         /* the scratch that it holds */
    int64_t peak;         /* of the arena, with the nested calls so far */
    int64_t forked_peak;  /* likewise */
    ketla_status failure; /* of the latest nested call that failed */
} kt_caller;

struct ketla_context {
    const kt_backend *backend;
    const kt_suitesparse *suitesparse; /* loaded on first use */
    char backend_name[KT_NAME_SIZE];
    kt_device device;
    ketla_context_options options;
    kt_lane_state main_lane;
    kt_lane_state *forks[KT_MAX_LANES]; /* opened on first use */
    const char *function;               /* the public call in progress */
    kt_caller *caller;                  /* of that call; null unless it is nested */
    kt_cache cache;
    char message[KT_MESSAGE_SIZE];
};

static inline const kt_backend *kt_table(kt_lane *lane) {
    return kt_state(lane)->context->backend;
}

/* Readies a lane for failures and scratch; the backend has yet to open it. */
void kt_lane_init(kt_lane_state *state, ketla_context *context);

/* Frees the scratch of an open lane, between enter() and leave(). */
void kt_lane_trim(kt_lane_state *state);

/* Between these two, all new scratch belongs to the graph that the stream is capturing. The arena's
 * own memory would not do, as later calls reuse it, move it or free it. */
void kt_lane_begin_recording(kt_lane_state *state);
void kt_lane_end_recording(kt_lane_state *state);

/* Releases all scratch, and keeps enough for the same work if it ran to its end. */
void kt_lane_reset(kt_lane_state *state);

/* Sets this thread's message for failures that have no context, and returns `status`. */
ketla_status kt_fail_without_context(ketla_status status, const char *function, const char *cause);

#endif

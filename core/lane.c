#include "core/lane.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/state.h"
#include "system/pages.h"

const kt_device *kt_device_of(kt_lane *lane) {
    return &kt_state(lane)->context->device;
}

kt_cache *kt_cache_of(kt_lane *lane) {
    return &kt_state(lane)->context->cache;
}

void kt_refuse_capture(kt_lane *lane, const char *reason) {
    if (lane->capturing) {
        kt_fail(lane, KETLA_ERROR_UNAVAILABLE,
                "the stream is capturing a graph, which cannot replay a call that %s", reason);
    }
}

/* The caller's allocator is passed over in a capture, since it would hand the memory out again. */
static void *allocate_scratch(void *owner, int64_t bytes) {
    kt_lane *lane = owner;
    const ketla_context_options *options = &kt_state(lane)->context->options;
    if (options->allocate != NULL && !kt_state(lane)->recording) {
        return options->allocate(options->user, bytes, lane->stream);
    }
    return kt_table(lane)->memory->allocate(lane, bytes);
}

static void release_scratch(void *owner, void *memory, int64_t bytes) {
    kt_lane *lane = owner;
    const ketla_context_options *options = &kt_state(lane)->context->options;
    if (options->release != NULL && !kt_state(lane)->recording) {
        options->release(options->user, memory, bytes, lane->stream);
    } else {
        kt_table(lane)->memory->release(lane, memory);
    }
}

static void *allocate_on_host(void *owner, int64_t bytes) {
    (void)owner;
    return kt_allocate_pages(bytes, 1);
}

static void release_on_host(void *owner, void *memory, int64_t bytes) {
    (void)owner;
    (void)bytes;
    kt_release_pages(memory);
}

static void *take_workspace(kt_lane *lane, ketla_space space, int64_t bytes) {
    if (!kt_ok(lane)) {
        return NULL;
    }
    kt_lane_state *state = kt_state(lane);
    bool in_backend = space == KETLA_DEVICE;
    kt_arena *arena = in_backend ? &state->scratch : &state->host_scratch;
    int64_t total = kt_size_sum(arena->used, kt_arena_footprint(bytes));
    if (in_backend && total > state->scratch_limit) {
        kt_fail(lane, KETLA_ERROR_MEMORY,
                "needs at least %" PRId64 " bytes of scratch memory, over the scratch_limit of "
                "%" PRId64,
                total, state->scratch_limit);
        return NULL;
    }
    state->scratch.source.on_host = state->context->device.space == KETLA_HOST;
    void *memory = kt_arena_take(arena, bytes);
    if (memory == NULL) {
        kt_fail(lane, KETLA_ERROR_MEMORY,
                "out of %s memory: could not allocate %" PRId64 " bytes of scratch, with %" PRId64
                " in use",
                arena->source.on_host ? "host" : "device", bytes, arena->used);
    } else if (in_backend && bytes > 0 && kt_table(lane)->memory->poison != NULL) {
        kt_table(lane)->memory->poison(lane, memory, bytes);
    }
    return memory;
}

static int64_t workspace_room(kt_lane *lane) {
    return kt_max(kt_scratch_room(lane) - KT_ALIGNMENT, 0);
}

void kt_lane_init(kt_lane_state *state, ketla_context *context) {
    int64_t limit = context->options.scratch_limit;
    state->lane = (kt_lane){.workspace = take_workspace, .room = workspace_room, .fail = kt_fail};
    state->context = context;
    state->listener = state == &context->main_lane
                          ? (kt_listener){&context->options, &context->function}
                          : (kt_listener){0};
    state->scratch = (kt_arena){.source = {.owner = &state->lane,
                                           .allocate = allocate_scratch,
                                           .release = release_scratch,
                                           .aligned = context->options.allocate == NULL}};
    state->host_scratch = (kt_arena){
        .source = {.allocate = allocate_on_host, .release = release_on_host, .on_host = true}};
    state->resting = (kt_arena){0};
    state->recording = false;
    state->scratch_limit = limit > 0 ? limit : INT64_MAX;
}

void kt_lane_trim(kt_lane_state *state) {
    kt_arena_clear(&state->scratch);
    kt_arena_clear(&state->host_scratch);
}

void kt_lane_begin_recording(kt_lane_state *state) {
    state->resting = state->scratch;
    state->scratch.chunk = state->scratch.spills = NULL;
    state->recording = true;
}

void kt_lane_end_recording(kt_lane_state *state) {
    kt_arena_clear(&state->scratch);
    state->scratch = state->resting;
    state->resting = (kt_arena){0};
    state->recording = false;
}

void kt_lane_reset(kt_lane_state *state) {
    /* A solver that is allowed only a few steps is called again and again. */
    bool finished = kt_ok(&state->lane) || state->lane.status == KETLA_ERROR_NO_CONVERGENCE;
    kt_arena_reset(&state->scratch, finished ? state->scratch_limit : 0);
    kt_arena_reset(&state->host_scratch, finished ? INT64_MAX : 0);
}

int64_t kt_scratch_room(kt_lane *lane) {
    return kt_state(lane)->scratch_limit - kt_state(lane)->scratch.used;
}

void kt_scratch_reserve(kt_lane *lane, int64_t bytes, int64_t host_bytes) {
    kt_lane_state *state = kt_state(lane);
    if (!kt_ok(lane)) {
        return;
    }
    state->scratch.source.on_host = state->context->device.space == KETLA_HOST;
    bytes = bytes / KT_ALIGNMENT * KT_ALIGNMENT;
    bool reserved = false;
    if (state->context->caller != NULL) {
        reserved = bytes + KT_ALIGNMENT <= kt_scratch_room(lane) &&
                   kt_arena_reserve(&state->scratch, bytes);
    } else {
        state->scratch.peak = bytes;
        kt_arena_reset(&state->scratch, state->scratch_limit);
        reserved = kt_arena_capacity(&state->scratch) >= bytes;
    }
    if (!reserved || !kt_arena_reserve(&state->host_scratch, host_bytes)) {
        kt_fail(lane, KETLA_ERROR_MEMORY,
                "out of memory: could not allocate %" PRId64 " bytes of %sscratch",
                reserved ? host_bytes : bytes, reserved ? "host " : "");
    }
}

ketla_matrix kt_scratch(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols) {
    int64_t bytes = kt_bytes(dtype, rows, cols + kt_spare_columns(dtype, cols));
    void *data = bytes > 0 ? take_workspace(lane, KETLA_DEVICE, bytes) : NULL;
    ketla_matrix matrix = ketla_col_major(dtype, data, rows, cols);
    matrix.space = kt_device_of(lane)->space;
    matrix.device = kt_device_of(lane)->ordinal;
    return matrix;
}

static void order_after(kt_lane *lane, kt_lane *leader) {
    if (kt_table(lane)->lanes->order_after != NULL) {
        kt_table(lane)->lanes->order_after(lane, leader);
    }
}

static kt_lane_state *open_fork(kt_lane *parent) {
    ketla_context *context = kt_state(parent)->context;
    kt_lane_state *fork = calloc(1, sizeof *fork);
    if (fork == NULL) {
        kt_fail(parent, KETLA_ERROR_MEMORY, "out of host memory for a lane");
        return NULL;
    }
    kt_lane_init(fork, context);
    kt_lane_request request = {.ordinal = context->device.ordinal, .threads = 1};
    kt_device device = {0};
    context->backend->lanes->open(&fork->lane, &request, &device);
    if (!kt_ok(&fork->lane)) {
        kt_fail(parent, fork->lane.status, "%s", fork->cause);
        free(fork);
        return NULL;
    }
    return fork;
}

int32_t kt_fork(kt_lane *lane, int32_t count, kt_lane **lanes) {
    kt_lane_state *parent = kt_state(lane);
    kt_lane_state **forks = parent->context->forks;
    count = (int32_t)kt_min(count, KT_MAX_LANES);
    if (count > 0) {
        kt_refuse_capture(lane, "runs on several streams");
    }
    for (int32_t i = 0; i < count && kt_ok(lane); i++) {
        forks[i] = forks[i] != NULL ? forks[i] : open_fork(lane);
    }
    if (!kt_ok(lane)) {
        return 0;
    }
    for (int32_t i = 0; i < count; i++) {
        lanes[i] = &forks[i]->lane;
        lanes[i]->status = KETLA_OK;
        forks[i]->scratch_limit = (parent->scratch_limit - parent->scratch.used) / count;
        order_after(lanes[i], lane);
    }
    return count;
}

void kt_enter_fork(kt_lane *fork) {
    if (kt_table(fork)->lanes->enter != NULL) {
        kt_table(fork)->lanes->enter(fork);
    }
}

void kt_leave_fork(kt_lane *fork) {
    if (kt_table(fork)->lanes->leave != NULL) {
        kt_table(fork)->lanes->leave(fork);
    }
}

int64_t kt_parallel_lanes(kt_lane *lane) {
    const ketla_context *context = kt_state(lane)->context;
    if (context->options.scratch_limit > 0 || context->options.allocate != NULL) {
        return 1;
    }
    return context->device.space == KETLA_HOST ? context->device.threads
                                               : context->device.tuning.batch_lanes;
}

void kt_join(kt_lane *lane, int32_t count, kt_lane *const *lanes) {
    kt_arena *scratch = &kt_state(lane)->scratch;
    int64_t together = scratch->used;
    for (int32_t i = 0; i < count; i++) {
        kt_lane_state *fork = kt_state(lanes[i]);
        together += fork->scratch.peak;
        kt_lane_reset(fork);
        order_after(lane, lanes[i]);
        if (!kt_ok(lanes[i])) {
            kt_fail(lane, lanes[i]->status, "%s", fork->cause);
        }
    }
    kt_state(lane)->forked_peak = kt_max(kt_state(lane)->forked_peak, together);
}

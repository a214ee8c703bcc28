/* Lanes, the controls and the table. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/strict/strict.h"

static strict_controls controls;

__attribute__((constructor)) static void initialize_controls(void) {
    controls.settings.tuning = strict_initial_tuning();
}

strict_controls *ketla_strict_controls(void) {
    return &controls;
}

bool strict_inject(unsigned fault) {
    bool wanted = (controls.settings.faults & fault) != 0;
    controls.counts.injected_faults += wanted;
    return wanted;
}

void strict_trap(const char *slot, const char *condition) {
    (void)fprintf(stderr, "strict: %s() expects that %s\n", slot, condition);
    __builtin_trap();
}

static void *forward_workspace(kt_lane *inner, ketla_space space, int64_t bytes) {
    strict_lane *state = (strict_lane *)inner;
    void *memory = state->outer->workspace(state->outer, space, bytes);
    inner->status = state->outer->status;
    if (memory == NULL || space == KETLA_HOST || bytes == 0) {
        return memory;
    }
    state->workspace_taken += bytes;
    void *alias = strict_alias(memory, bytes);
    EXPECT(alias != NULL && (uintptr_t)memory % 256 == 0);
    return alias;
}

static int64_t forward_room(kt_lane *inner) {
    kt_lane *outer = ((strict_lane *)inner)->outer;
    return outer->room(outer);
}

__attribute__((format(printf, 3, 4))) static void
forward_failure(kt_lane *inner, ketla_status status, const char *format, ...) {
    kt_lane *outer = ((strict_lane *)inner)->outer;
    char message[KT_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    outer->fail(outer, status, "%s", message);
    inner->status = outer->status;
}

kt_lane *strict_begin_query(kt_lane *lane) {
    strict_lane *state = lane->state;
    state->outer = lane;
    state->inner.status = lane->status;
    state->workspace_taken = 0;
    return &state->inner;
}

kt_lane *strict_begin(kt_lane *lane) {
    EXPECT(lane->status == KETLA_OK);
    strict_count_launches(1);
    return strict_begin_query(lane);
}

kt_lane *strict_begin_waiting(kt_lane *lane) {
    strict_wait(lane);
    return strict_begin(lane);
}

static void open_lane(kt_lane *lane, const kt_lane_request *request, kt_device *device) {
    if (request->ordinal != 0) {
        lane->fail(lane, KETLA_ERROR_UNAVAILABLE, "there is no device %d", (int)request->ordinal);
        return;
    }
    strict_lane *state = calloc(1, sizeof *state);
    if (state == NULL) {
        lane->fail(lane, KETLA_ERROR_MEMORY, "no memory for a lane");
        return;
    }
    state->inner =
        (kt_lane){.workspace = forward_workspace, .room = forward_room, .fail = forward_failure};
    state->outer = lane;
    kt_lane_request on_cpu = {.threads = request->threads};
    kt_cpu_backend.lanes->open(&state->inner, &on_cpu, device);
    if (lane->status != KETLA_OK) {
        free(state);
        return;
    }
    lane->state = state;
    lane->stream = request->borrow_stream ? request->stream : state;
    device->space = KETLA_DEVICE;
    device->memory_bytes = STRICT_MEMORY_BYTES;
    state->tuning = controls.settings.tuning;
    device->tuning = state->tuning;
    (void)snprintf(device->name, sizeof device->name, "a stand-in for a device");
    controls.counts.opened_lanes++;
    controls.counts.live_lanes++;
}

static void close_lane(kt_lane *lane) {
    kt_cpu_backend.lanes->close(strict_begin_query(lane));
    free(lane->state);
    controls.counts.live_lanes--;
}

static void enter(kt_lane *lane) {
    lane->capturing = controls.settings.capturing;
    if (kt_cpu_backend.lanes->enter != NULL) {
        kt_cpu_backend.lanes->enter(strict_begin_query(lane));
    }
}

static void leave(kt_lane *lane) {
    if (kt_cpu_backend.lanes->leave != NULL) {
        kt_cpu_backend.lanes->leave(strict_begin_query(lane));
    }
}

static void order_after(kt_lane *lane, kt_lane *leader) {
    EXPECT(lane != leader);
    controls.counts.orderings++;
}

const kt_backend *ketla_backend_table(void) {
    static const kt_lane_table lanes = {
        .open = open_lane,
        .close = close_lane,
        .enter = enter,
        .leave = leave,
        .wait = strict_wait,
        .order_after = order_after,
    };
    static const kt_backend table = {
        .version = KT_TABLE_VERSION,
        .can_capture = true,
        .lanes = &lanes,
        .memory = &strict_memory,
        .elements = &strict_elements,
        .blas = &strict_blas,
        .factors = &strict_factors,
        .eigen = &strict_eigen,
        .sparse = &strict_sparse,
        .tensor = &strict_tensor,
        .ragged = &strict_ragged,
        .program = &strict_programs,
    };
    return &table;
}

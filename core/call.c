#include "core/call.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/state.h"

/* No struct of the API comes near this; a larger size field is stack garbage. */
enum { LARGEST_STRUCT = 4096 };

static _Thread_local char contextless_message[KT_MESSAGE_SIZE];

static void write_message(char *message, const char *function, const char *cause) {
    snprintf(message, KT_MESSAGE_SIZE, "%.60s: %.960s", function, cause);
}

ketla_status kt_fail_without_context(ketla_status status, const char *function, const char *cause) {
    write_message(contextless_message, function, cause);
    return status;
}

const char *ketla_error_message(const ketla_context *context) {
    return context != NULL ? context->message : contextless_message;
}

kt_lane *kt_call_begin(ketla_context *context, const char *function) {
    if (context == NULL) {
        kt_fail_without_context(KETLA_ERROR_ARGUMENT, function, "context is null");
        return NULL;
    }
    kt_lane_state *state = &context->main_lane;
    state->lane.status = KETLA_OK;
    state->scratch.peak = state->forked_peak = state->scratch.used;
    context->function = function;
    kt_enter_fork(&state->lane);
    return &state->lane;
}

static void end_nested_call(kt_lane_state *state, kt_caller *caller) {
    kt_scratch_release(&state->lane, caller->mark);
    caller->peak = kt_max(caller->peak, state->scratch.peak);
    caller->forked_peak = kt_max(caller->forked_peak, state->forked_peak);
    caller->failure = kt_ok(&state->lane) ? caller->failure : state->lane.status;
}

ketla_status kt_call_end(kt_lane *lane) {
    ketla_context *context = kt_state(lane)->context;
    if (context->caller != NULL) {
        end_nested_call(kt_state(lane), context->caller);
    } else {
        kt_lane_reset(kt_state(lane));
    }
    kt_leave_fork(lane);
    if (!kt_ok(lane)) {
        write_message(context->message, context->function, kt_state(lane)->cause);
        if (context->options.log != NULL) {
            context->options.log(context->options.user, context->message);
        }
    }
    return lane->status;
}

ketla_status kt_call_end_reporting(kt_lane *lane, ketla_report *result, ketla_report *report) {
    const kt_lane_state *state = kt_state(lane);
    bool partial = lane->status == KETLA_ERROR_NO_CONVERGENCE && result->steps > 0;
    if (report != NULL && (kt_ok(lane) || lane->status == KETLA_ERROR_CAPACITY || partial)) {
        const kt_caller *caller = state->context->caller;
        result->scratch_bytes = kt_max(state->scratch.peak, state->forked_peak) -
                                (caller != NULL ? caller->mark.scratch : 0);
        kt_write_struct(result, sizeof *result, report);
    }
    return kt_call_end(lane);
}

void kt_call_back(kt_lane *lane, const char *name,
                  ketla_status (*callback)(void *subject, ketla_context *context), void *subject) {
    if (!kt_ok(lane)) {
        return;
    }
    kt_lane_state *state = kt_state(lane);
    ketla_context *context = state->context;
    const char *function = context->function;
    kt_caller *outer = context->caller;
    kt_caller caller = {kt_scratch_mark(lane), state->scratch.peak, state->forked_peak, KETLA_OK};
    context->caller = &caller;
    kt_hold_progress(lane, true);
    kt_leave_fork(lane);

    ketla_status status = callback(subject, context);

    lane->status = KETLA_OK;
    kt_enter_fork(lane);
    kt_hold_progress(lane, false);
    context->caller = outer;
    context->function = function;
    state->scratch.peak = caller.peak;
    state->forked_peak = caller.forked_peak;
    if (status != KETLA_OK && status == caller.failure) {
        kt_fail(lane, status, "%s failed in %s", name, context->message);
    } else if (status != KETLA_OK) {
        kt_fail(lane, status, "%s gave status %d (%s)", name, status, ketla_status_name(status));
    }
}

static int64_t size_of(const void *given) {
    return *(const int64_t *)given;
}

bool kt_check_struct(kt_lane *lane, const char *name, const void *given) {
    int64_t size = given != NULL ? size_of(given) : (int64_t)sizeof size;
    if (size < (int64_t)sizeof size || size > LARGEST_STRUCT || size % 4 != 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s has size %" PRId64 ": initialise it with its KETLA_..._INIT macro", name, size);
    }
    return kt_ok(lane);
}

bool kt_read_struct(kt_lane *lane, const char *name, const void *given, void *ours, int64_t size) {
    memset(ours, 0, (size_t)size);
    if (given == NULL || !kt_check_struct(lane, name, given)) {
        return kt_ok(lane);
    }
    memcpy(ours, given, (size_t)kt_min(size, size_of(given)));
    for (int64_t i = size; i < size_of(given); i++) {
        if (((const char *)given)[i] != 0) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "%s sets a field, at byte %" PRId64 " of its size, that is newer than Ketla %s",
                    name, i, ketla_version());
        }
    }
    return kt_ok(lane);
}

void kt_write_struct(const void *ours, int64_t size, void *given) {
    size_t skip = sizeof size;
    memcpy((char *)given + skip, (const char *)ours + skip,
           (size_t)kt_min(size, size_of(given)) - skip);
}

bool kt_check_range(kt_lane *lane, const char *name, int64_t value, int64_t low, int64_t high) {
    if (value >= low && value <= high) {
        return kt_ok(lane);
    }
    if (low == high || high == INT64_MAX) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s is %" PRId64 ", and must be %s%" PRId64, name,
                value, low == high ? "" : "at least ", low);
    } else {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s is %" PRId64 ", and must be from %" PRId64 " to %" PRId64, name, value, low,
                high);
    }
    return false;
}

bool kt_check_algorithm(kt_lane *lane, ketla_algorithm algorithm, uint32_t others) {
    uint32_t allowed = others | 1U << KETLA_ALGORITHM_AUTO | 1U << KETLA_ALGORITHM_VENDOR;
    if (algorithm < 0 || algorithm > 31 || (allowed >> algorithm & 1U) == 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "algorithm %d (%s) does not apply to this operation",
                algorithm, ketla_algorithm_name(algorithm));
    }
    return kt_ok(lane);
}

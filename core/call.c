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
    kt_lane *lane = &context->main_lane.lane;
    lane->status = KETLA_OK;
    context->main_lane.forked_peak = 0;
    context->function = function;
    if (context->backend->lanes->enter != NULL) {
        context->backend->lanes->enter(lane);
    }
    return lane;
}

ketla_status kt_call_end(kt_lane *lane) {
    ketla_context *context = kt_state(lane)->context;
    kt_lane_reset(kt_state(lane));
    if (context->backend->lanes->leave != NULL) {
        context->backend->lanes->leave(lane);
    }
    if (!kt_ok(lane)) {
        write_message(context->message, context->function, kt_state(lane)->cause);
        if (context->options.log != NULL) {
            context->options.log(context->options.user, context->message);
        }
    }
    return lane->status;
}

ketla_status kt_call_end_reporting(kt_lane *lane, ketla_report *result, ketla_report *report) {
    if (report != NULL && (kt_ok(lane) || lane->status == KETLA_ERROR_CAPACITY)) {
        result->scratch_bytes = kt_max(kt_state(lane)->scratch.peak, kt_state(lane)->forked_peak);
        kt_write_struct(result, sizeof *result, report);
    }
    return kt_call_end(lane);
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

/* Making, describing and destroying contexts. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/call.h"
#include "core/default_tuning.h"
#include "core/plugin.h"
#include "core/primitives.h"
#include "core/state.h"
#include "core/table.h"

#define SPACES " \t\n\v\f\r"

typedef struct backend_spec {
    char name[KT_NAME_SIZE];
    int32_t ordinal;
} backend_spec;

static bool is_blank(const char *text) {
    return text == NULL || text[strspn(text, SPACES)] == '\0';
}

static bool parse_spec(kt_lane *lane, const char *text, backend_spec *spec) {
    const char *origin = is_blank(text) ? "KETLA_BACKEND" : "spec";
    text = is_blank(text) ? getenv("KETLA_BACKEND") : text;
    text = is_blank(text) ? "cpu" : text;

    *spec = (backend_spec){0};
    const char *next = text + strspn(text, SPACES);
    size_t length = strspn(next, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    bool valid = length > 0 && length < KT_NAME_SIZE;
    for (size_t i = 0; valid && i < length; i++) {
        /* Not tolower(), which follows the host's locale. */
        spec->name[i] = (char)(next[i] >= 'A' && next[i] <= 'Z' ? next[i] - 'A' + 'a' : next[i]);
    }
    next += length;
    if (*next == ':') {
        size_t digits = strspn(++next, "0123456789");
        valid = valid && digits > 0 && digits < 10 && strcmp(spec->name, "auto") != 0;
        spec->ordinal = valid ? (int32_t)strtol(next, NULL, 10) : 0;
        next += digits;
    }
    if (!valid || !is_blank(next)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s is \"%.80s\", which is no backend such as cpu, cuda, cuda:1 or auto", origin,
                text);
    }
    return kt_ok(lane);
}

static bool read_options(kt_lane *lane, const ketla_context_options *given,
                         ketla_context_options *options) {
    kt_read_struct(lane, "options", given, options, sizeof *options);
    kt_check_range(lane, "scratch_limit", options->scratch_limit, 0, INT64_MAX);
    kt_check_range(lane, "threads", options->threads, 0, INT64_MAX);
    if ((options->allocate == NULL) != (options->release == NULL)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "options needs both allocate and release, or neither");
    }
    if (options->stream != NULL && options->borrow_stream == 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "options has a stream, but borrow_stream is not set");
    }
    return kt_ok(lane);
}

static bool open_backend(ketla_context *context, const char *name, int32_t ordinal) {
    kt_lane *lane = &context->main_lane.lane;
    kt_lane_init(&context->main_lane, context);
    snprintf(context->backend_name, sizeof context->backend_name, "%s", name);
    context->device = (kt_device){.count = 1, .threads = 1, .tuning = kt_default_tuning};
    context->backend = kt_load_plugin(lane, name);
    if (context->backend != NULL) {
        kt_lane_request request = {.ordinal = ordinal,
                                   .threads = context->options.threads,
                                   .borrow_stream = context->options.borrow_stream != 0,
                                   .stream = context->options.stream};
        context->backend->lanes->open(lane, &request, &context->device);
        if (kt_ok(lane) && context->device.space != KETLA_HOST &&
            !kt_check_device_slots(lane, name, context->backend)) {
            context->backend->lanes->close(lane);
        }
    }
    return kt_ok(lane);
}

static void log_cause(const ketla_context *context) {
    if (context->options.log != NULL) {
        context->options.log(context->options.user, context->main_lane.cause);
    }
}

ketla_status ketla_context_create(const char *spec, const ketla_context_options *options,
                                  ketla_context **context) {
    if (context == NULL) {
        return kt_fail_without_context(KETLA_ERROR_ARGUMENT, __func__, "context is null");
    }
    ketla_context *made = calloc(1, sizeof *made);
    *context = made;
    if (made == NULL) {
        return kt_fail_without_context(KETLA_ERROR_MEMORY, __func__, "out of host memory");
    }
    kt_lane *lane = &made->main_lane.lane;
    backend_spec parsed;
    if (read_options(lane, options, &made->options) && parse_spec(lane, spec, &parsed)) {
        bool automatic = strcmp(parsed.name, "auto") == 0;
        if (!open_backend(made, automatic ? "cuda" : parsed.name, parsed.ordinal) && automatic) {
            log_cause(made);
            open_backend(made, "cpu", 0);
        }
    }
    ketla_status status = lane->status;
    if (status != KETLA_OK) {
        log_cause(made);
        kt_fail_without_context(status, __func__, made->main_lane.cause);
        free(made);
        *context = NULL;
    }
    return status;
}

ketla_status ketla_context_trim(ketla_context *context) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (context->caller != NULL) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "the context is inside an operator's callback, and its solver needs the scratch");
    }
    if (context->caller != NULL || lane->capturing) {
        return kt_call_end(lane);
    }
    if (context->cache.contents != NULL) {
        context->cache.clear(lane, &context->cache);
    }
    kt_lane_trim(&context->main_lane);
    for (int32_t i = 0; i < KT_MAX_LANES && context->forks[i] != NULL; i++) {
        kt_lane_trim(context->forks[i]);
        kt_wait(&context->forks[i]->lane);
    }
    /* Memory that is freed in stream order is only free to others once the stream gets there. */
    kt_wait(lane);
    if (kt_ok(lane) && context->backend->memory->trim != NULL) {
        context->backend->memory->trim(lane);
    }
    return kt_call_end(lane);
}

void ketla_context_destroy(ketla_context *context) {
    if (context == NULL || context->caller != NULL) {
        return;
    }
    ketla_context_trim(context);
    /* Destroying the vendors' handles waits for the device, which would ruin a capture. */
    if (context->main_lane.lane.capturing) {
        return;
    }
    for (int32_t i = 0; i < KT_MAX_LANES && context->forks[i] != NULL; i++) {
        context->backend->lanes->close(&context->forks[i]->lane);
        free(context->forks[i]);
    }
    context->backend->lanes->close(&context->main_lane.lane);
    free(context);
}

ketla_status ketla_context_wait(ketla_context *context) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    kt_wait(lane);
    return kt_call_end(lane);
}

static int32_t dlpack_device_type(const ketla_context *context) {
    int32_t named = context->backend->dlpack_device_type;
    return context->device.space == KETLA_HOST ? KT_DLPACK_CPU
           : named != 0                        ? named
                                               : KT_DLPACK_OTHER_DEVICE;
}

ketla_status ketla_context_describe(ketla_context *context, ketla_context_info *info) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_pointer(lane, "info", info) && kt_check_struct(lane, "info", info)) {
        const kt_device *device = &context->device;
        ketla_context_info ours = {.backend = context->backend_name,
                                   .device_name = device->name,
                                   .libraries = device->libraries,
                                   .stream = lane->stream,
                                   .space = device->space,
                                   .device = device->ordinal,
                                   .device_count = device->count,
                                   .threads = device->threads,
                                   .memory_bytes = device->memory_bytes,
                                   .scratch_bytes = kt_arena_capacity(&context->main_lane.scratch) +
                                                    kt_arena_capacity(&context->main_lane.resting),
                                   .dlpack_device_type = dlpack_device_type(context),
                                   .has_stream = context->backend->lanes->wait != NULL,
                                   .can_capture = context->backend->can_capture,
                                   .has_sparse = kt_has_sparse(context->backend)};
        for (int32_t i = 0; i < KT_MAX_LANES && context->forks[i] != NULL; i++) {
            ours.scratch_bytes += kt_arena_capacity(&context->forks[i]->scratch);
        }
        kt_write_struct(&ours, sizeof ours, info);
    }
    return kt_call_end(lane);
}

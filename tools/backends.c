#include "tools/backends.h"

#include <string.h>

#include "tools/progress.h"

bool backend_open(const char *spec, backend *result, failure *why) {
    *result = (backend){.info = KETLA_CONTEXT_INFO_INIT};
    ketla_context_options settings = KETLA_CONTEXT_OPTIONS_INIT;
    settings.progress = progress_draw;
    if (ketla_context_create(spec, &settings, &result->context) != KETLA_OK ||
        ketla_context_describe(result->context, &result->info) != KETLA_OK) {
        (void)snprintf(result->name, sizeof result->name, "%s", spec != NULL ? spec : "");
        (void)snprintf(result->problem, sizeof result->problem, "%s",
                       ketla_error_message(result->context));
        backend_close(result);
        return FAIL(why, "%s", result->problem);
    }
    (void)snprintf(result->name, sizeof result->name, result->info.device > 0 ? "%s:%d" : "%s",
                   result->info.backend, (int)result->info.device);
    return true;
}

void backend_close(backend *opened) {
    ketla_context_destroy(opened->context);
    opened->context = NULL;
}

static bool open_listed(const char *specs, backend_list *list, failure *why) {
    for (specs += strspn(specs, " ,"); *specs != '\0'; specs += strspn(specs, " ,")) {
        if (list->count == MOST_BACKENDS) {
            return FAIL_CALL(why, "--backend lists more than %d backends", MOST_BACKENDS);
        }
        size_t length = strcspn(specs, ",");
        char spec[sizeof list->entries->name];
        (void)snprintf(spec, sizeof spec, "%.*s", (int)length, specs);
        specs += length;
        if (!backend_open(spec, &list->entries[list->count++], why)) {
            return false;
        }
    }
    return true;
}

bool backends_open(const options *call, backend_list *list, failure *why) {
    list->count = 0;
    if (call->backend != NULL) {
        return open_listed(call->backend, list, why);
    }
    for (; list->count < MOST_BACKENDS && ketla_backend_name(list->count) != NULL; list->count++) {
        /* One that fails keeps its reason, for the command to show. */
        (void)backend_open(ketla_backend_name(list->count), &list->entries[list->count], why);
    }
    return true;
}

void backends_close(backend_list *list) {
    for (int index = 0; index < list->count; index++) {
        backend_close(&list->entries[index]);
    }
}

bool backends_first(const backend_list *list, const backend **first, failure *why) {
    for (int index = 0; index < list->count; index++) {
        if (list->entries[index].context != NULL) {
            *first = &list->entries[index];
            return true;
        }
    }
    return FAIL(why, "no backend is available: %s", list->entries[0].problem);
}

bool backend_has_vendor_spgemm(const backend *opened) {
    const char *libraries = NULL;
    return opened->info.space != KETLA_HOST ||
           ketla_sparse_libraries(opened->context, &libraries) == KETLA_OK;
}

bool backend_check(const backend *opened, ketla_status status, failure *why) {
    const char *message = status == KETLA_OK ? "" : ketla_error_message(opened->context);
    /* Files are checked before the library sees them, so a bad argument came from a flag. */
    if (status == KETLA_ERROR_ARGUMENT) {
        return FAIL_CALL(why, "%s", message);
    }
    return status == KETLA_OK || FAIL(why, "on %s: %s", opened->name, message);
}

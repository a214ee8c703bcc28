/* A backend's spec is refused with a message, or gives a backend that it names. */
#include "ketla/ketla.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *spec = as_text(data, size);
    ketla_context *context = NULL;
    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    ketla_status status = ketla_context_create(spec, NULL, &context);
    if (status == KETLA_OK) {
        DEMAND(ketla_context_describe(context, &info) == KETLA_OK);
        DEMAND(strcasestr(spec, info.backend) != NULL || strcasestr(spec, "auto") != NULL ||
               spec[strspn(spec, " \t\n\v\f\r")] == '\0');
    } else {
        DEMAND(status == KETLA_ERROR_ARGUMENT || status == KETLA_ERROR_UNAVAILABLE);
        DEMAND(context == NULL && strstr(ketla_error_message(NULL), "backend") != NULL);
    }
    ketla_context_destroy(context);
    free(spec);
    return 0;
}

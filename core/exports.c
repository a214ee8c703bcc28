/* What other languages cannot take from the headers: the inline helpers and the _INIT macros. */
#include <string.h>

/* Each helper's definition in its header becomes an exported one here. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define KETLA_INLINE KETLA_API
#include "ketla/ketla.h"

ketla_status ketla_struct_init(void *sized, int64_t size) {
    if (sized == NULL || size < (int64_t)sizeof size) {
        return KETLA_ERROR_ARGUMENT;
    }
    memset(sized, 0, (size_t)size);
    memcpy(sized, &size, sizeof size);
    return KETLA_OK;
}

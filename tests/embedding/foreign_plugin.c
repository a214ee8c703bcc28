/* A plugin from another build of Ketla. Its sub-tables are null, so using it would crash. */
#include "core/backend.h"

const kt_backend *ketla_backend_table(void) {
    static const kt_backend table = {.version = KT_TABLE_VERSION + 1};
    return &table;
}

#include "backends/cpu/table.h"

const kt_backend *ketla_backend_table(void) {
    return &kt_cpu_backend;
}

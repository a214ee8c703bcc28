#include "tools/formats/memory.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Less than this is not worth asking the system about. */
enum { SMALL_BYTES = 1 << 24 };

/* The number after the label that starts a line; Inf if there is none. */
static double number_in(const char *path, const char *label) {
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        return INFINITY;
    }
    double value = INFINITY;
    size_t length = strlen(label);
    for (char line[128]; isinf(value) && fgets(line, sizeof line, file) != NULL;) {
        if (strncmp(line, label, length) == 0) {
            char *end = NULL;
            double number = strtod(line + length, &end);
            value = end > line + length ? number : value;
        }
    }
    (void)fclose(file);
    return value;
}

static double free_bytes(void) {
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    bytes = fmin(bytes, 1024 * number_in("/proc/meminfo", "MemAvailable:"));
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0) {
        bytes = fmin(bytes, (double)address_space.rlim_cur);
    }
    /* A container's limit, less what it holds and cannot drop. Without one, fmin() skips a NaN. */
    return fmin(bytes, number_in("/sys/fs/cgroup/memory.max", "") -
                           number_in("/sys/fs/cgroup/memory.stat", "anon "));
}

bool check_memory(double bytes, failure *why, const char *format, ...) {
    double room = bytes <= SMALL_BYTES ? bytes : free_bytes();
    if (bytes <= room) {
        return true;
    }
    char subject[FAILURE_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(subject, sizeof subject, format, arguments);
    va_end(arguments);
    return FAIL(why, "%s is too large: it needs %.3g GB, and this machine has %.3g GB free",
                subject, bytes / 1e9, room / 1e9);
}

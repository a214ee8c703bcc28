/* Host memory, and how much of it there is. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "backends/cpu/slots.h"

enum { ALIGNMENT = 256, HUGE_PAGE = 2 << 20, LARGE_BLOCK = 256 << 20 };

/* The number after `key` at the start of a line, or INT64_MAX if there is none. */
static int64_t read_number(const char *path, const char *key) {
    int64_t number = INT64_MAX;
    FILE *file = fopen(path, "re");
    if (file != NULL) {
        char line[KT_TEXT_SIZE];
        while (number == INT64_MAX && fgets(line, sizeof line, file) != NULL) {
            if (strncmp(line, key, strlen(key)) == 0) {
                char *end = NULL;
                int64_t read = strtoll(line + strlen(key), &end, 10);
                number = end != line + strlen(key) ? read : INT64_MAX;
            }
        }
        fclose(file);
    }
    return number;
}

/* Linux grants more than it has, and ends the process when the pages are written. */
static int64_t available(kt_lane *lane) {
    (void)lane;
    int64_t kibibytes = kt_size_sum(read_number("/proc/meminfo", "MemAvailable:"),
                                    read_number("/proc/meminfo", "SwapFree:"));
    int64_t in_container = read_number("/sys/fs/cgroup/memory.max", "");
    if (in_container != INT64_MAX) {
        in_container -= kt_min(in_container, read_number("/sys/fs/cgroup/memory.stat", "anon "));
    }
    return kt_min(kt_size_product(kibibytes, 1024), in_container);
}

static void *allocate(kt_lane *lane, int64_t bytes) {
    if (bytes >= LARGE_BLOCK && bytes > available(lane)) {
        return NULL;
    }
    bool huge = bytes >= 2 * (int64_t)HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : ALIGNMENT, (size_t)bytes) != 0) {
        return NULL;
    }
    if (huge) {
        /* Walking along a row touches a page for each entry. */
        madvise(memory, (size_t)bytes, MADV_HUGEPAGE);
    }
    return memory;
}

static void release(kt_lane *lane, void *memory) {
    (void)lane;
    free(memory);
}

const kt_memory_table cpu_memory = {
    .allocate = allocate, .release = release, .available = available};

/* Whatever the files of the control groups hold, they only lower the bounds, and not below zero.
 * Zero bytes part the input into the process's groups, its mounts, memory.stat and all other files.
 */
#include "system/cgroup.h"
#include "tests/fuzz/fuzz.h"

enum { FILE_COUNT = 4 };

static char *texts[FILE_COUNT];

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
FILE *__real_fopen(const char *path, const char *mode);
FILE *__wrap_fopen(const char *path, const char *mode);

FILE *__wrap_fopen(const char *path, const char *mode) {
    if (texts[0] == NULL) {
        return __real_fopen(path, mode);
    }
    char *text = strcmp(path, "/proc/self/cgroup") == 0      ? texts[0]
                 : strcmp(path, "/proc/self/mountinfo") == 0 ? texts[1]
                 : strstr(path, "memory.stat") != NULL       ? texts[2]
                                                             : texts[3];
    return text[0] == '\0' ? NULL : fmemopen(text, strlen(text), "r");
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t i = 0, used = 0; i < FILE_COUNT; i++) {
        texts[i] = as_text(data + used, size - used);
        used += strlen(texts[i]);
        used += used < size;
    }
    const int64_t total = INT64_C(1) << 36;
    kt_memory_bounds bounds = {total, total / 2};
    kt_apply_cgroups(&bounds);
    DEMAND(bounds.free_bytes >= 0 && bounds.free_bytes <= total / 2);
    DEMAND(bounds.total_bytes >= bounds.free_bytes && bounds.total_bytes <= total);
    for (int i = 0; i < FILE_COUNT; i++) {
        free(texts[i]);
        texts[i] = NULL;
    }
    return 0;
}

#include "system/numbers.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int64_t kt_read_number(const char *folder, const char *name, const char *label, int64_t otherwise) {
    char path[PATH_MAX];
    int path_length = snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = path_length < PATH_MAX ? fopen(path, "re") : NULL;
    if (file == NULL) {
        return otherwise;
    }
    int64_t number = otherwise;
    size_t length = strlen(label);
    for (char line[128]; fgets(line, sizeof line, file) != NULL;) {
        if (strncmp(line, label, length) == 0) {
            char *end = NULL;
            int64_t read = strtoll(line + length, &end, 10);
            number = end != line + length && read >= 0 ? read : otherwise;
            break;
        }
    }
    (void)fclose(file);
    return number;
}

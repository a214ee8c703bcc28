#include "tools/formats/octave.h"

#include <string.h>

static const char *after(const char *prefix, const char *text) {
    return text != NULL && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix)
                                                                      : NULL;
}

static bool is_table(const char *type) {
    static const char *const prefixes[] = {"global ", "float ", "complex "};
    for (size_t index = 0; index < sizeof prefixes / sizeof *prefixes; index++) {
        const char *rest = after(prefixes[index], type);
        type = rest != NULL ? rest : type;
    }
    return strcmp(type, "matrix") == 0 || strcmp(type, "scalar") == 0;
}

bool octave_check_line(input *source, octave_header *header) {
    header->seen = header->seen || after("# Created by Octave", source->line) != NULL;
    const char *type = after("# type: ", source->line);
    if (!header->seen || type == NULL) {
        return true;
    }
    if (header->has_variable) {
        return FAIL_INPUT(source, "this is a second variable of Octave's; save one to a file");
    }
    header->has_variable = true;
    return is_table(type) ||
           FAIL_INPUT(source,
                      "Octave's type \"%.40s\" is no table; save it by dlmwrite(FILE, full(A))",
                      type);
}

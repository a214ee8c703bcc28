/* What the harnesses for libFuzzer share. */
#ifndef KETLA_TESTS_FUZZ_FUZZ_H
#define KETLA_TESTS_FUZZ_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void demand(int holds, const char *what) {
    if (!holds) {
        (void)fprintf(stderr, "false: %s\n", what);
        abort();
    }
}
#define DEMAND(condition) demand(condition, #condition)

/* Up to the first zero byte, in a block of exactly that length. Free it. */
static inline char *as_text(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    DEMAND(text != NULL);
    return text;
}

#endif

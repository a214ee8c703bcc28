/* The examples' numeric arguments. */
#ifndef KETLA_EXAMPLES_ARGUMENTS_H
#define KETLA_EXAMPLES_ARGUMENTS_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_ARGUMENT = 1000000 };

/* Ends the program unless the text is a whole number from `least` on. */
static inline int64_t whole_number(const char *name, const char *text, int least) {
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (end == text || *end != '\0' || number < least || number > LARGEST_ARGUMENT) {
        fprintf(stderr, "--%s is \"%s\", and must be a whole number from %d to %d\n", name, text,
                least, LARGEST_ARGUMENT);
        exit(2);
    }
    return number;
}

#endif

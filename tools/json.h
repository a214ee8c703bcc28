/* Prints JSON to standard output, and a newline after the outermost value. A key is null inside an
 * array and for the outermost value. */
#ifndef KETLA_TOOLS_JSON_H
#define KETLA_TOOLS_JSON_H

#include <stdbool.h>

#include "ketla/ketla.h"

/* Starts zeroed. */
typedef struct json {
    int depth;
    bool needs_comma;
} json;

/* The bracket is '{' or '[' to open, and '}' or ']' to close. */
void json_open(json *writer, const char *key, char bracket);
void json_close(json *writer, char bracket);

/* A byte that is not UTF-8 becomes U+FFFD. */
void json_string(json *writer, const char *key, const char *text);

/* With the digits of the type's precision. NaN and Inf become null. */
void json_real(json *writer, const char *key, double value, ketla_dtype dtype);

void json_integer(json *writer, const char *key, int64_t value);
void json_boolean(json *writer, const char *key, bool value);

#endif

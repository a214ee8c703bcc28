/* How commands present a matrix and the outcome of a factorisation, in text and in JSON. */
#ifndef KETLA_TOOLS_SUMMARY_H
#define KETLA_TOOLS_SUMMARY_H

#include "tools/factorizations/factorization.h"
#include "tools/json.h"

/* Such as "3 x 4 f64". */
void print_shape(FILE *stream, const ketla_matrix *a);
void json_shape(json *writer, const ketla_matrix *a);

/* Such as "12.3 ms". */
typedef struct duration_text {
    char text[32];
} duration_text;
duration_text format_duration(double seconds);

/* One labelled line, aligned with those of print_outcome(). */
__attribute__((format(printf, 3, 4))) void print_field(FILE *stream, const char *label,
                                                       const char *format, ...);

/* All but the values. */
void print_outcome(FILE *stream, const backend *where, const outcome *result);
void json_outcome(json *writer, const outcome *result);

/* A backend's name, whether it is available, and its device or else the reason. */
void json_backend(json *writer, const backend *where);

#endif

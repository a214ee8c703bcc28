/* How commands present a matrix and what a factorisation or an operation found, in text and in
 * JSON. */
#ifndef KETLA_TOOLS_SUMMARY_H
#define KETLA_TOOLS_SUMMARY_H

#include "tools/factorizations/factorization.h"
#include "tools/json.h"
#include "tools/operations/operation.h"

/* Such as "3 x 4 f64". */
void print_shape(FILE *stream, const ketla_matrix *a);
void json_shape(json *writer, const ketla_matrix *a);

/* Such as "3 x 4 f64, 5 entries". In JSON, what json_shape() leaves out. */
void print_size(FILE *stream, const operand *a);
void json_size(json *writer, const operand *a);

/* The call's first operands: "input" for one, "inputs" for more. */
void json_inputs(json *writer, const options *call, int count);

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

/* All but the result. */
void print_answer(FILE *stream, const backend *where, const answer *found);
void json_answer(json *writer, const answer *found);

/* A backend's name, whether it is available, and its device or else the reason. */
void json_backend(json *writer, const backend *where);

#endif

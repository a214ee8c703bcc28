/* Numbers as text. The programs keep LC_NUMERIC at "C", so the user's locale plays no part. */
#ifndef KETLA_TOOLS_FORMATS_NUMBER_H
#define KETLA_TOOLS_FORMATS_NUMBER_H

#include "ketla/ketla.h"
#include "tools/formats/input.h"

/* Each parser takes the whole text or fails. */

/* Decimal digits, with an optional sign. */
bool parse_integer(const char *text, int64_t *value);

/* As C or Fortran prints it: 1.5, 1.5e-3, 1.5D-3, 1.5-300, inf, nan. Fails on overflow. */
bool parse_real(const char *text, double *value);

/* 1+2j, 2j, (1+2j) or (1,2), with i or j. Fails on a plain real. */
bool parse_complex(const char *text, ketla_scalar *value);

/* Whether the text starts as a number does, be the rest what it may. */
bool resembles_number(const char *text);

/* Applies the source's rule on NaN and Inf to a value that was read from `text`. */
bool check_value(input *source, const char *text, ketla_scalar value);

/* Says why the parsers refused `text`. */
void explain_bad_number(input *source, const char *text);

typedef struct number_text {
    char text[40];
} number_text;

/* As few digits as read back to the same value, in the precision of `dtype`. */
number_text format_real(double value, ketla_dtype dtype);

#endif

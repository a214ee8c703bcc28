#include "tools/formats/number.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Room for any double printed in full by "%f". */
enum { LONGEST_MANTISSA = 1100, LONGEST_EXPONENT = 8 };

static size_t count_digits(const char *text) {
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9') {
        count++;
    }
    return count;
}

static bool is_one_of(char letter, const char *letters) {
    return letter != '\0' && strchr(letters, letter) != NULL;
}

/* The scanners return the end of what they took, or null. */

static const char *scan_sign(const char *text, double *sign) {
    static const char typeset_minus[] = "\xE2\x88\x92";
    if (strncmp(text, typeset_minus, 3) == 0) {
        *sign = -1;
        return text + 3;
    }
    *sign = *text == '-' ? -1 : 1;
    return text + is_one_of(*text, "+-");
}

static const char *scan_nonfinite(const char *text, double *value) {
    if (strncasecmp(text, "nan", 3) == 0) {
        *value = NAN;
        return text + 3;
    }
    if (strncasecmp(text, "inf", 3) == 0) {
        *value = INFINITY;
        return text + (strncasecmp(text, "infinity", 8) == 0 ? 8 : 3);
    }
    return NULL;
}

/* Finds the signed digits of the exponent that follows a mantissa, and returns their length. */
static size_t find_exponent(const char *text, bool after_point, const char **exponent) {
    bool has_letter = is_one_of(*text, "eEdDqQ");
    *exponent = text + has_letter;
    bool has_sign = is_one_of(**exponent, "+-");
    size_t digits = count_digits(*exponent + has_sign);
    size_t length = has_sign + digits;
    /* Fortran drops the letter to make room for a third digit. 1.0+100j is something else. */
    bool fortran =
        after_point && has_sign && digits == 3 && !is_one_of((*exponent)[length], ".eEdDijIJ");
    return digits > 0 && (has_letter || fortran) ? length : 0;
}

/* A finite number that overflows gives null, with errno at ERANGE. */
static const char *scan_magnitude(const char *text, double *value) {
    size_t length = count_digits(text);
    bool has_point = text[length] == '.';
    length += has_point ? 1 + count_digits(text + length + 1) : 0;
    if (length == (size_t)has_point) {
        return scan_nonfinite(text, value);
    }
    const char *exponent = NULL;
    size_t exponent_length = find_exponent(text + length, has_point, &exponent);
    if (length > LONGEST_MANTISSA || exponent_length > LONGEST_EXPONENT) {
        return NULL;
    }
    char plain[LONGEST_MANTISSA + LONGEST_EXPONENT + 2];
    memcpy(plain, text, length);
    plain[length] = 'e';
    memcpy(plain + length + 1, exponent, exponent_length);
    plain[length + 1 + exponent_length] = '\0';
    *value = strtod(plain, NULL);
    if (isinf(*value)) {
        return NULL;
    }
    return exponent_length > 0 ? exponent + exponent_length : text + length;
}

static const char *scan_real(const char *text, double *value) {
    double sign = 1;
    double magnitude = 0;
    text = scan_magnitude(scan_sign(text, &sign), &magnitude);
    *value = sign * magnitude;
    return text;
}

static const char *after_spaces(const char *text) {
    return text + strspn(text, " ");
}

/* What follows the first number of a complex one, which waits in value->re. */
static const char *scan_imaginary(const char *text, ketla_scalar *value) {
    if (is_one_of(*text, "ijIJ")) {
        *value = ketla_complex(0, value->re);
        return text + 1;
    }
    double sign = 1;
    const char *start = after_spaces(text);
    text = scan_sign(start, &sign);
    /* The part may have a sign of its own: older NumPy writes 1+-2j. */
    text = text == start ? NULL : scan_real(after_spaces(text), &value->im);
    value->im *= sign;
    return text != NULL && is_one_of(*text, "ijIJ") ? text + 1 : NULL;
}

bool parse_integer(const char *text, int64_t *value) {
    const char *digits = text + is_one_of(*text, "+-");
    errno = 0;
    *value = strtoll(text, NULL, 10);
    return errno == 0 && *digits != '\0' && digits[count_digits(digits)] == '\0';
}

bool parse_real(const char *text, double *value) {
    text = scan_real(text, value);
    return text != NULL && *text == '\0';
}

bool parse_complex(const char *text, ketla_scalar *value) {
    bool bracketed = *text == '(';
    *value = ketla_real(0);
    text = scan_real(after_spaces(text + bracketed), &value->re);
    if (text == NULL) {
        return false;
    }
    if (bracketed && *after_spaces(text) == ',') {
        text = scan_real(after_spaces(after_spaces(text) + 1), &value->im);
    } else {
        text = scan_imaginary(text, value);
    }
    return text != NULL && strcmp(after_spaces(text), bracketed ? ")" : "") == 0;
}

bool resembles_number(const char *text) {
    double value = 0;
    if (parse_real(text, &value)) {
        return true;
    }
    text = scan_sign(text + strspn(text, "([ "), &value);
    return count_digits(text + (*text == '.')) > 0;
}

bool check_value(input *source, const char *text, ketla_scalar value) {
    if (source->finite_only && !(isfinite(value.re) && isfinite(value.im))) {
        return FAIL_INPUT(source, "\"%.60s\" is NaN or Inf, and the entries must be finite", text);
    }
    return true;
}

void explain_bad_number(input *source, const char *text) {
    double value = 0;
    errno = 0;
    bool overflows = scan_real(text, &value) == NULL && errno == ERANGE;
    const char *cause = overflows ? "is too large for f64" : "is not a number";
    const char *advice = "";
    if (resembles_number(text) && strpbrk(text, ", '") != NULL) {
        advice = "; write a decimal point, no thousands separators, and one kind of separator "
                 "between numbers";
    }
    input_set_failure(source, "\"%.60s\" %s%s", text, cause, advice);
}

number_text format_real(double value, ketla_dtype dtype) {
    bool single = ketla_dtype_real(dtype) == KETLA_F32;
    int most = single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    number_text result;
    for (int digits = single ? FLT_DIG : DBL_DIG; digits <= most; digits++) {
        (void)snprintf(result.text, sizeof result.text, "%.*g", digits, value);
        /* Readers of text go through a double, as this does. */
        double back = digits < most ? strtod(result.text, NULL) : value;
        if (single ? (float)back == (float)value : back == value) {
            break;
        }
    }
    return result;
}

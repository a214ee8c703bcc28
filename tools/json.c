#include "tools/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "tools/formats/number.h"

static void print_quoted(const char *text) {
    putchar('"');
    for (size_t left = strlen(text), length = 0; left > 0; left -= length, text += length) {
        wchar_t letter = 0;
        length = mbrtowc(&letter, text, left, &(mbstate_t){0});
        if (length > left || letter > 0x10FFFF) {
            printf("\\ufffd");
            length = 1;
        } else if (letter == '"' || letter == '\\') {
            printf("\\%c", *text);
        } else if (letter < ' ') {
            printf("\\u%04x", (unsigned)letter);
        } else {
            printf("%.*s", (int)length, text);
        }
    }
    putchar('"');
}

static void begin_value(json *writer, const char *key) {
    printf("%s", writer->needs_comma ? ", " : "");
    writer->needs_comma = true;
    if (key != NULL) {
        print_quoted(key);
        printf(": ");
    }
}

void json_open(json *writer, const char *key, char bracket) {
    begin_value(writer, key);
    putchar(bracket);
    writer->depth++;
    writer->needs_comma = false;
}

void json_close(json *writer, char bracket) {
    writer->depth--;
    writer->needs_comma = true;
    printf("%c%s", bracket, writer->depth == 0 ? "\n" : "");
}

void json_string(json *writer, const char *key, const char *text) {
    begin_value(writer, key);
    print_quoted(text);
}

void json_real(json *writer, const char *key, double value, ketla_dtype dtype) {
    begin_value(writer, key);
    printf("%s", isfinite(value) ? format_real(value, dtype).text : "null");
}

void json_integer(json *writer, const char *key, int64_t value) {
    begin_value(writer, key);
    printf("%" PRId64, value);
}

void json_boolean(json *writer, const char *key, bool value) {
    begin_value(writer, key);
    printf("%s", value ? "true" : "false");
}

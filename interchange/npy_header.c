/* The header of a .npy file: a Python dictionary with the keys descr, fortran_order and shape. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "interchange/npy.h"

enum { MAGIC_BYTES = 6, LONGEST_HEADER = 1 << 16 };

static const char native_order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<';

static const struct {
    const char *code;
    int size;
    ketla_dtype dtype;
} item_types[] = {
    {"f2", 2, KETLA_F32},    {"f4", 4, KETLA_F32}, {"f8", 8, KETLA_F64}, {"c8", 8, KETLA_C64},
    {"c16", 16, KETLA_C128}, {"b1", 1, KETLA_F64}, {"i1", 1, KETLA_F64}, {"i2", 2, KETLA_F64},
    {"i4", 4, KETLA_F64},    {"i8", 8, KETLA_F64}, {"u1", 1, KETLA_F64}, {"u2", 2, KETLA_F64},
    {"u4", 4, KETLA_F64},    {"u8", 8, KETLA_F64},
};

/* Steps over `word` if it comes next. */
static bool take(char **cursor, const char *word) {
    *cursor += strspn(*cursor, " \t\r\n");
    size_t length = strlen(word);
    bool found = strncmp(*cursor, word, length) == 0;
    *cursor += found ? length : 0;
    return found;
}

/* Returns the quoted string that comes next, ended in place; or null. */
static char *take_string(char **cursor) {
    if (!take(cursor, "'") && !take(cursor, "\"")) {
        return NULL;
    }
    char *start = *cursor;
    char *end = strchr(start, start[-1]);
    if (end == NULL) {
        return NULL;
    }
    *end = '\0';
    *cursor = end + 1;
    return start;
}

__attribute__((format(printf, 2, 3))) static bool refuse(npy_header *header, const char *format,
                                                         ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(header->problem, sizeof header->problem, format, arguments);
    va_end(arguments);
    return false;
}

static bool ends_early(npy_header *header) {
    return refuse(header, "the file ends inside its .npy header");
}

static bool damaged(npy_header *header) {
    return refuse(header, "the .npy header is damaged");
}

static bool parse_type(char **cursor, npy_header *header) {
    const char *type = take_string(cursor);
    if (type == NULL) {
        return refuse(header, "the array has named fields; save a plain array of numbers");
    }
    const char *code = type + strspn(type, "<>|=");
    for (size_t index = 0; index < sizeof item_types / sizeof *item_types; index++) {
        if (strcmp(code, item_types[index].code) == 0) {
            header->kind = *code;
            header->item_size = item_types[index].size;
            header->dtype = item_types[index].dtype;
            header->swapped = (*type == '<' || *type == '>') && *type != native_order;
            return true;
        }
    }
    return refuse(header,
                  "the type \"%.20s\" is not supported; save the array as float64 or "
                  "complex128",
                  type);
}

static bool parse_shape(char **cursor, npy_header *header) {
    if (!take(cursor, "(")) {
        return damaged(header);
    }
    int64_t extents[2] = {1, 1};
    int count = 0;
    for (; !take(cursor, ")"); count++) {
        char *start = *cursor;
        errno = 0;
        extents[count % 2] = strtoll(start, cursor, 10);
        if (*cursor == start || extents[count % 2] < 0) {
            return damaged(header);
        }
        if (errno != 0) {
            return refuse(header, "the shape in the header is too large");
        }
        take(cursor, "L"); /* Python 2's long integers */
        take(cursor, ",");
    }
    if (count > 2) {
        return refuse(header, "the array has %d dimensions; reshape it to a matrix", count);
    }
    header->dimensions = count;
    header->rows = extents[0];
    header->cols = extents[1];
    return true;
}

static bool parse_dictionary(char *cursor, npy_header *header) {
    enum { TYPE = 1, ORDER = 2, SHAPE = 4 };
    int seen = 0;
    bool good = take(&cursor, "{") || damaged(header);
    while (good && !take(&cursor, "}")) {
        const char *key = take_string(&cursor);
        if (key == NULL || !take(&cursor, ":")) {
            return damaged(header);
        }
        if (strcmp(key, "descr") == 0) {
            seen |= TYPE;
            good = parse_type(&cursor, header);
        } else if (strcmp(key, "shape") == 0) {
            seen |= SHAPE;
            good = parse_shape(&cursor, header);
        } else if (strcmp(key, "fortran_order") == 0) {
            seen |= ORDER;
            header->fortran_order = take(&cursor, "True");
            good = header->fortran_order || take(&cursor, "False") || damaged(header);
        } else {
            good = damaged(header);
        }
        take(&cursor, ",");
    }
    return good && (seen == (TYPE | ORDER | SHAPE) || damaged(header));
}

/* The magic, the version, and the dictionary's length in two bytes or four. */
static size_t bytes_before_dictionary(const unsigned char *prefix) {
    return MAGIC_BYTES + (prefix[MAGIC_BYTES] == 1 ? 4 : 6);
}

bool npy_measure_header(const void *prefix, size_t length, npy_header *header) {
    const unsigned char *bytes = prefix;
    *header = (npy_header){0};
    if (length < MAGIC_BYTES + 2 || memcmp(bytes, NPY_MAGIC, MAGIC_BYTES) != 0) {
        return refuse(header, "this is not a .npy file, such as numpy.save writes");
    }
    int version = bytes[MAGIC_BYTES];
    if (version < 1 || version > 3) {
        return refuse(header, "version %d of the .npy format is not supported", version);
    }
    size_t start = bytes_before_dictionary(bytes);
    if (length < start) {
        return ends_early(header);
    }
    size_t dictionary = 0;
    for (size_t index = start; index > MAGIC_BYTES + 2; index--) {
        dictionary = dictionary << 8 | bytes[index - 1];
    }
    if (dictionary > LONGEST_HEADER) {
        return refuse(header, "a .npy header of %zu bytes is too large", dictionary);
    }
    header->size = start + dictionary;
    return header->size >= NPY_PREFIX_BYTES || damaged(header);
}

bool npy_parse_header(char *bytes, size_t length, npy_header *header) {
    if (length < header->size) {
        return ends_early(header);
    }
    return parse_dictionary(bytes + bytes_before_dictionary((unsigned char *)bytes), header);
}

bool npy_check_length(int64_t bytes, npy_header *header) {
    double needed = (double)header->rows * (double)header->cols * header->item_size;
    if ((double)bytes < needed) {
        return refuse(header,
                      "the file is cut short: its shape needs %.0f bytes, and it has %" PRId64,
                      needed, bytes);
    }
    return (double)bytes == needed ||
           refuse(header, "more data follows the array; save one array to a file");
}

void npy_format_header(ketla_dtype dtype, int dimensions, int64_t rows, int64_t cols,
                       bool fortran_order, char *bytes) {
    /* With what comes before it, the dictionary ends on NumPy's 64-byte boundary. */
    enum { START = MAGIC_BYTES + 4, LENGTH = NPY_WRITTEN_BYTES - START };
    char shape[48] = "";
    if (dimensions == 2) {
        (void)snprintf(shape, sizeof shape, "%" PRId64 ", %" PRId64, rows, cols);
    } else if (dimensions == 1) {
        (void)snprintf(shape, sizeof shape, "%" PRId64 ",", rows * cols);
    }
    char dictionary[LENGTH + 16];
    (void)snprintf(dictionary, sizeof dictionary,
                   "{'descr': '%c%c%d', 'fortran_order': %s, 'shape': (%s), }", native_order,
                   ketla_dtype_is_complex(dtype) ? 'c' : 'f', (int)ketla_dtype_size(dtype),
                   fortran_order ? "True" : "False", shape);
    (void)snprintf(bytes, NPY_WRITTEN_BYTES + 1, "%s%c%c%c%c%-*.*s\n", NPY_MAGIC, 1, 0, LENGTH, 0,
                   LENGTH - 1, LENGTH - 1, dictionary);
}

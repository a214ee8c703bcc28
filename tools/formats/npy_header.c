/* The header of a .npy file: a Python dictionary with the keys descr, fortran_order and shape. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/formats/npy.h"

enum { MAGIC_BYTES = 6, LONGEST_HEADER = 1 << 16 };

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

static bool damaged(input *source) {
    return FAIL_INPUT(source, "the .npy header is damaged");
}

static bool parse_type(input *source, char **cursor, npy_header *header) {
    const char *type = take_string(cursor);
    if (type == NULL) {
        return FAIL_INPUT(source, "the array has named fields; save a plain array of numbers");
    }
    const char *code = type + strspn(type, "<>|=");
    for (size_t index = 0; index < sizeof item_types / sizeof *item_types; index++) {
        if (strcmp(code, item_types[index].code) == 0) {
            header->kind = *code;
            header->item_size = item_types[index].size;
            header->dtype = item_types[index].dtype;
            header->swapped = (*type == '<' || *type == '>') && *type != NPY_NATIVE_ORDER;
            return true;
        }
    }
    return FAIL_INPUT(source,
                      "the type \"%.20s\" is not supported; save the array as float64 or "
                      "complex128",
                      type);
}

static bool parse_shape(input *source, char **cursor, npy_header *header) {
    if (!take(cursor, "(")) {
        return damaged(source);
    }
    int64_t extents[2] = {1, 1};
    int count = 0;
    for (; !take(cursor, ")"); count++) {
        char *start = *cursor;
        errno = 0;
        extents[count % 2] = strtoll(start, cursor, 10);
        if (*cursor == start || extents[count % 2] < 0) {
            return damaged(source);
        }
        if (errno != 0) {
            return FAIL_INPUT(source, "the shape in the header is too large");
        }
        take(cursor, "L"); /* Python 2's long integers */
        take(cursor, ",");
    }
    if (count > 2) {
        return FAIL_INPUT(source, "the array has %d dimensions; reshape it to a matrix", count);
    }
    header->dimensions = count;
    header->rows = extents[0];
    header->cols = extents[1];
    return true;
}

static bool parse_dictionary(input *source, char *cursor, npy_header *header) {
    enum { TYPE = 1, ORDER = 2, SHAPE = 4 };
    int seen = 0;
    bool good = take(&cursor, "{") || damaged(source);
    while (good && !take(&cursor, "}")) {
        const char *key = take_string(&cursor);
        if (key == NULL || !take(&cursor, ":")) {
            return damaged(source);
        }
        if (strcmp(key, "descr") == 0) {
            seen |= TYPE;
            good = parse_type(source, &cursor, header);
        } else if (strcmp(key, "shape") == 0) {
            seen |= SHAPE;
            good = parse_shape(source, &cursor, header);
        } else if (strcmp(key, "fortran_order") == 0) {
            seen |= ORDER;
            header->fortran_order = take(&cursor, "True");
            good = header->fortran_order || take(&cursor, "False") || damaged(source);
        } else {
            good = damaged(source);
        }
        take(&cursor, ",");
    }
    return good && (seen == (TYPE | ORDER | SHAPE) || damaged(source));
}

/* Replaces the buffer's content by the next `size` bytes. */
static bool read_part(input *source, size_t size, buffer *bytes) {
    bytes->size = 0;
    return input_read(source, size, bytes) &&
           (bytes->size == size || FAIL_INPUT(source, "the file ends inside its .npy header"));
}

static bool read_dictionary(input *source, buffer *bytes) {
    if (!input_read(source, MAGIC_BYTES + 2, bytes)) {
        return false;
    }
    if (bytes->size < MAGIC_BYTES + 2 || memcmp(bytes->data, NPY_MAGIC, MAGIC_BYTES) != 0) {
        return FAIL_INPUT(source, "this is not a .npy file, such as numpy.save writes");
    }
    int version = ((const unsigned char *)bytes->data)[MAGIC_BYTES];
    if (version < 1 || version > 3) {
        return FAIL_INPUT(source, "version %d of the .npy format is not supported", version);
    }
    if (!read_part(source, version == 1 ? 2 : 4, bytes)) {
        return false;
    }
    size_t length = 0;
    for (size_t index = bytes->size; index > 0; index--) {
        length = length << 8 | ((const unsigned char *)bytes->data)[index - 1];
    }
    if (length > LONGEST_HEADER) {
        return FAIL_INPUT(source, "a .npy header of %zu bytes is too large", length);
    }
    return read_part(source, length, bytes) && input_append(source, bytes, "", 1);
}

bool npy_read_header(input *source, npy_header *header) {
    *header = (npy_header){0};
    buffer bytes = {0};
    bool done = read_dictionary(source, &bytes) && parse_dictionary(source, bytes.data, header);
    free(bytes.data);
    return done;
}

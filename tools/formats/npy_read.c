/* The items of a .npy file. */
#include <math.h>
#include <stdlib.h>

#include "tools/formats/npy.h"

static void swap_bytes(unsigned char *bytes, size_t size, size_t width) {
    for (size_t start = 0; start < size; start += width) {
        for (size_t low = start, high = start + width - 1; low < high; low++, high--) {
            unsigned char byte = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
    }
}

/* IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction. */
static double from_half(uint16_t bits) {
    int exponent = (bits >> 10) & 31;
    int fraction = bits & 1023;
    double magnitude = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) {
        magnitude = fraction == 0 ? INFINITY : NAN;
    }
    return bits >> 15 ? -magnitude : magnitude;
}

/* An item of a type that the library does not have. */
static double widen(const npy_header *header, const void *items, int64_t index) {
    bool is_signed = header->kind == 'i';
    if (header->kind == 'f') {
        return from_half(((const uint16_t *)items)[index]);
    }
    if (header->kind == 'b') {
        return ((const uint8_t *)items)[index] != 0;
    }
    switch (header->item_size) {
    case 1:
        return is_signed ? ((const int8_t *)items)[index] : ((const uint8_t *)items)[index];
    case 2:
        return is_signed ? ((const int16_t *)items)[index] : ((const uint16_t *)items)[index];
    case 4:
        return is_signed ? (double)((const int32_t *)items)[index]
                         : (double)((const uint32_t *)items)[index];
    default:
        return is_signed ? (double)((const int64_t *)items)[index]
                         : (double)((const uint64_t *)items)[index];
    }
}

static bool read_items(input *source, const npy_header *header, buffer *items) {
    size_t size = (size_t)(header->rows * header->cols * header->item_size);
    /* Asking for a byte too many finds what follows, and has zlib verify its checksum. */
    if (!input_read(source, size + 1, items)) {
        return false;
    }
    if (items->size < size) {
        return FAIL_INPUT(source,
                          "the file is cut short: its shape needs %zu bytes, and it has %zu", size,
                          items->size);
    }
    if (items->size > size) {
        return FAIL_INPUT(source, "more data follows the array; save one array to a file");
    }
    if (header->swapped) {
        swap_bytes(items->data, size, header->item_size / (header->kind == 'c' ? 2 : 1));
    }
    return true;
}

/* Makes a column of all items. Where their type allows, it takes over the buffer's memory. */
static bool make_column(input *source, const npy_header *header, buffer *items, array *column) {
    int64_t count = header->rows * header->cols;
    if (header->kind == 'c' || (header->kind == 'f' && header->item_size > 2)) {
        *column = array_adopt(ketla_vector(header->dtype, items->data, count));
        items->data = NULL;
        return true;
    }
    if (!array_create(source->name, header->dtype, count, 1, column, source->why)) {
        return false;
    }
    for (int64_t index = 0; index < count; index++) {
        array_set(column, index, 0, ketla_real(widen(header, items->data, index)));
    }
    return true;
}

bool npy_read(input *source, array *result) {
    npy_header header;
    buffer items = {0};
    bool done =
        npy_read_header(source, &header) &&
        array_check_size(source->name, header.dtype, header.rows, header.cols, source->why) &&
        read_items(source, &header, &items) && make_column(source, &header, &items, result);
    free(items.data);
    if (done) {
        void *data = result->matrix.data;
        result->matrix = header.fortran_order
                             ? ketla_col_major(header.dtype, data, header.rows, header.cols)
                             : ketla_row_major(header.dtype, data, header.rows, header.cols);
        result->dimensions = header.dimensions;
    }
    return done;
}

#include <stdlib.h>

#include "tools/formats/npy.h"

/* Reads from the start of the file up to its first item. */
static bool read_header(input *source, npy_header *header, buffer *bytes) {
    if (!input_read(source, NPY_PREFIX_BYTES, bytes)) {
        return false;
    }
    bool good = npy_measure_header(bytes->data, bytes->size, header);
    if (good && !(input_read(source, header->size - bytes->size, bytes) &&
                  input_append(source, bytes, "", 1))) {
        return false;
    }
    return (good && npy_parse_header(bytes->data, bytes->size - 1, header)) ||
           FAIL_INPUT(source, "%s", header->problem);
}

static bool read_items(input *source, npy_header *header, buffer *items) {
    size_t size = (size_t)(header->rows * header->cols * header->item_size);
    items->size = 0;
    /* Asking for a byte too many finds what follows, and has zlib verify its checksum. */
    if (!input_read(source, size + 1, items)) {
        return false;
    }
    if (!npy_check_length((int64_t)items->size, header)) {
        return FAIL_INPUT(source, "%s", header->problem);
    }
    npy_order_items(header, items->data, header->rows * header->cols);
    return true;
}

/* Makes a column of all items. Where their type allows, it takes over the buffer's memory. */
static bool make_column(input *source, const npy_header *header, buffer *items, array *column) {
    int64_t count = header->rows * header->cols;
    if (npy_has_elements(header)) {
        *column = array_adopt(ketla_vector(header->dtype, items->data, count));
        items->data = NULL;
        return true;
    }
    if (!array_create(source->name, header->dtype, count, 1, column, source->why)) {
        return false;
    }
    for (int64_t index = 0; index < count; index++) {
        array_set(column, index, 0, npy_item(header, items->data, index));
    }
    return true;
}

bool npy_read(input *source, array *result) {
    npy_header header;
    buffer items = {0};
    bool done =
        read_header(source, &header, &items) &&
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

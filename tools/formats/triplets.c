#include "tools/formats/triplets.h"

#include <stdlib.h>

ketla_sparse triplets_describe(const triplets *list) {
    const ketla_matrix *values = &list->values.matrix;
    return ketla_coo(values->dtype, list->rows, list->cols, values->rows, 64, list->row_indices,
                     list->col_indices, values->data);
}

void triplets_free(triplets *list) {
    free(list->row_indices);
    free(list->col_indices);
    array_free(&list->values);
    *list = (triplets){0};
}

bool triplets_convert(const char *name, ketla_dtype dtype, triplets *list, failure *why) {
    for (int64_t index = 0; index < list->values.matrix.rows; index++) {
        if (!check_entry_fits(name, list->row_indices[index], list->col_indices[index],
                              array_get(&list->values, index, 0), dtype, why)) {
            return false;
        }
    }
    return array_convert(name, dtype, &list->values, why);
}

bool triplets_to_array(const char *name, const triplets *list, array *result, failure *why) {
    if (!array_create(name, list->values.matrix.dtype, list->rows, list->cols, result, why)) {
        return false;
    }
    for (int64_t index = 0; index < list->values.matrix.rows; index++) {
        int64_t row = list->row_indices[index];
        int64_t col = list->col_indices[index];
        ketla_scalar sum = array_get(result, row, col);
        ketla_scalar value = array_get(&list->values, index, 0);
        array_set(result, row, col, ketla_complex(sum.re + value.re, sum.im + value.im));
    }
    return true;
}

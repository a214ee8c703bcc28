#include "tools/formats/cursor.h"

static int64_t integer_at(const void *integers, int32_t bits, int64_t index) {
    return bits == 32 ? ((const int32_t *)integers)[index] : ((const int64_t *)integers)[index];
}

bool cursor_next(cursor *at) {
    const ketla_sparse *a = at->matrix;
    if (at->passed == a->count) {
        return false;
    }
    int64_t index = at->passed++;
    if (a->format == KETLA_COO) {
        at->row = integer_at(a->row_indices, a->index_bits, index);
    } else {
        while (integer_at(a->offsets, a->offset_bits, at->row + 1) <= index) {
            at->row++;
        }
    }
    at->col = integer_at(a->col_indices, a->index_bits, index);
    array values = array_adopt(ketla_sparse_values(*a));
    at->value = array_get(&values, index, 0);
    return true;
}

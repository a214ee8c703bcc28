#include "tools/formats/triplets.h"

bool triplets_to_array(const char *name, const triplets *list, array *result, failure *why) {
    if (!array_create(name, list->dtype, list->rows, list->cols, result, why)) {
        return false;
    }
    const triplet *entries = list->entries.data;
    for (size_t index = 0; index < list->entries.size / sizeof *entries; index++) {
        const triplet *entry = &entries[index];
        ketla_scalar sum = array_get(result, entry->row, entry->col);
        array_set(result, entry->row, entry->col,
                  ketla_complex(sum.re + entry->value.re, sum.im + entry->value.im));
    }
    return true;
}

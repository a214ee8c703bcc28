#include "tests/strict/sparse_operands.h"

#include <stdio.h>

typedef struct operand_name {
    const char *slot, *name;
} operand_name;

static void insist(operand_name of, bool holds, const char *property) {
    if (!holds) {
        char condition[KT_TEXT_SIZE];
        (void)snprintf(condition, sizeof condition, "%s %s", of.name, property);
        strict_trap(of.slot, condition);
    }
}

static void *usable_array(operand_name of, const void *array, int64_t count, int64_t size) {
    if (count == 0) {
        return NULL;
    }
    void *alias = strict_alias(array, kt_size_product(count, size));
    insist(of, alias != NULL, "has each array in one allocation on the device");
    insist(of, (uintptr_t)array % (uintptr_t)size == 0, "has aligned arrays");
    return alias;
}

static void *usable_integers(operand_name of, const void *array, int64_t count, int32_t bits) {
    insist(of, count == 0 || bits == 32 || bits == 64, "has integers of 32 or 64 bits");
    return usable_array(of, array, count, bits / 8);
}

kt_indices strict_usable_indices(kt_indices indices, int64_t count, const char *slot,
                                 const char *name) {
    indices.data = usable_integers((operand_name){slot, name}, indices.data, count, indices.bits);
    return indices;
}

static void check_offsets(operand_name of, ketla_sparse a) {
    kt_indices offsets = kt_offsets(a);
    insist(of, offsets.data != NULL, "has offsets");
    insist(of, kt_index(offsets, 0) == 0 && kt_index(offsets, a.rows) == a.count,
           "has offsets from 0 to its count");
    for (int64_t i = 0; i < a.rows; i++) {
        insist(of, kt_index(offsets, i) <= kt_index(offsets, i + 1), "has ascending offsets");
    }
}

/* For CSR or COO. */
static void check_contents(operand_name of, ketla_sparse a, bool canonical) {
    if (a.format == KETLA_CSR) {
        check_offsets(of, a);
    }
    int64_t row = 0;
    int64_t last_row = -1;
    int64_t last_col = -1;
    for (int64_t k = 0; k < a.count; k++) {
        while (a.format == KETLA_CSR && kt_index(kt_offsets(a), row + 1) <= k) {
            row++;
        }
        row = a.format == KETLA_COO ? kt_index(kt_row_indices(a), k) : row;
        int64_t col = kt_index(kt_col_indices(a), k);
        insist(of, row >= 0 && row < a.rows && col >= 0 && col < a.cols, "has indices in range");
        insist(of, !canonical || row > last_row || (row == last_row && col > last_col),
               "is canonical");
        last_row = row;
        last_col = col;
    }
}

ketla_sparse strict_usable_sparse(unsigned demands, ketla_sparse a, const char *slot,
                                  const char *name) {
    operand_name of = {slot, name};
    insist(of, a.format >= KETLA_CSR && a.format <= KETLA_COO && (demands >> a.format & 1U) != 0,
           "has a format that the slot takes");
    insist(of, a.space == KETLA_DEVICE, "is on the device");
    insist(of, a.rows > 0 && a.cols > 0, "has positive extents");
    insist(of, a.count >= ((demands & STRICT_HAS_ENTRIES) != 0), "has entries");
    insist(of, a.base == 0 || a.base == 1, "counts from 0 or 1");
    if ((demands & STRICT_NO_VALUES) != 0) {
        a.values = NULL;
    } else {
        insist(of, ketla_dtype_size(a.dtype) > 0, "has a known type");
        insist(of,
               (demands & STRICT_MAY_BE_CONJUGATED) != 0 ||
                   !kt_is_conjugated(ketla_sparse_values(a)),
               "is not conjugated");
        a.values = usable_array(of, a.values, a.count, ketla_dtype_size(a.dtype));
    }
    bool has_offsets = a.format != KETLA_COO && (demands & STRICT_NO_OFFSETS) == 0;
    int64_t lines = a.format == KETLA_CSR ? a.rows : a.cols;
    a.offsets = usable_integers(of, a.offsets, has_offsets ? lines + 1 : 0, a.offset_bits);
    a.row_indices =
        usable_integers(of, a.row_indices, a.format != KETLA_CSR ? a.count : 0, a.index_bits);
    a.col_indices =
        usable_integers(of, a.col_indices, a.format != KETLA_CSC ? a.count : 0, a.index_bits);
    a.space = KETLA_HOST;
    if ((demands & STRICT_ANY_CONTENTS) == 0) {
        check_contents(of, a.format == KETLA_CSC ? ketla_sparse_transpose(a) : a,
                       (demands & STRICT_CANONICAL) != 0 || kt_is_canonical(a));
    }
    return a;
}

#include "tools/operations/operand.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tools/formats/memory.h"

operand operand_borrow(const stored_matrix *file) {
    return stored_is_sparse(file) ? (operand){.sparse = triplets_describe(&file->sparse)}
                                  : (operand){.dense = file->dense.matrix};
}

ketla_matrix operand_shape(const operand *a) {
    return operand_is_sparse(a)
               ? ketla_col_major(a->sparse.dtype, NULL, a->sparse.rows, a->sparse.cols)
               : a->dense;
}

int64_t operand_entries(const operand *a) {
    return operand_is_sparse(a) ? a->sparse.count : a->dense.rows * a->dense.cols;
}

static bool create_dense_on_host(const char *name, const ketla_matrix *shape, operand *result,
                                 failure *why) {
    array made = {0};
    bool done = array_create(name, shape->dtype, shape->rows, shape->cols, &made, why);
    *result = (operand){.dense = made.matrix, .owner = FROM_MALLOC};
    return done;
}

/* Arrays for a copy of a CSR or COO matrix, with integers as narrow as its own. */
static bool create_sparse_on_host(const char *name, const ketla_sparse *model, operand *result,
                                  failure *why) {
    bool by_offsets = model->format == KETLA_CSR;
    int64_t value_bytes = model->count * ketla_dtype_size(model->dtype);
    int64_t index_bytes = model->count * (model->index_bits / 8);
    int64_t row_bytes = by_offsets ? (model->rows + 1) * (model->offset_bits / 8) : index_bytes;
    if (!check_memory((double)(value_bytes + index_bytes + row_bytes), why,
                      "%s: a sparse matrix of %" PRId64 " entries", name, model->count)) {
        return false;
    }
    void *rows = malloc((size_t)row_bytes + 1);
    void *cols = malloc((size_t)index_bytes + 1);
    void *values = malloc((size_t)value_bytes + 1);
    *result = (operand){.sparse = (by_offsets ? ketla_csr : ketla_coo)(
                            model->dtype, model->rows, model->cols, model->count, model->index_bits,
                            rows, cols, values),
                        .owner = FROM_MALLOC};
    result->sparse.offset_bits = model->offset_bits;
    return (rows != NULL && cols != NULL && values != NULL) ||
           FAIL(why, "%s: out of memory for a sparse matrix of %" PRId64 " entries", name,
                model->count);
}

bool operand_create(const backend *where, const char *name, ketla_sparse_format format,
                    const ketla_matrix *shape, operand *result, failure *why) {
    *result = (operand){.owner = FROM_LIBRARY};
    if (format != DENSE) {
        result->sparse = ketla_sparse_new(format);
        return true;
    }
    if (where->info.space == KETLA_HOST) {
        return create_dense_on_host(name, shape, result, why);
    }
    return backend_check(
        where,
        ketla_matrix_alloc(where->context, shape->dtype, shape->rows, shape->cols, &result->dense),
        why);
}

ketla_status operand_copy(ketla_context *context, const operand *source, operand *target) {
    if (operand_is_sparse(source)) {
        return operand_is_sparse(target)
                   ? ketla_sparse_convert(context, &source->sparse, &target->sparse)
                   : ketla_sparse_to_dense(context, &source->sparse, &target->dense);
    }
    return operand_is_sparse(target)
               ? ketla_sparse_from_dense(context, &source->dense, 0, &target->sparse)
               : ketla_copy(context, &source->dense, &target->dense);
}

bool operand_fetch(const backend *where, const char *name, bool dense, operand *a, failure *why) {
    bool stays_sparse = operand_is_sparse(a) && !dense;
    if (where->info.space == KETLA_HOST && stays_sparse == operand_is_sparse(a)) {
        return true;
    }
    ketla_matrix shape = operand_shape(a);
    operand copy = {0};
    bool done = (stays_sparse ? create_sparse_on_host(name, &a->sparse, &copy, why)
                              : create_dense_on_host(name, &shape, &copy, why)) &&
                backend_check(where, operand_copy(where->context, a, &copy), why);
    operand_free(where->context, a);
    *a = copy;
    return done;
}

void operand_free(ketla_context *context, operand *a) {
    if (a->owner == FROM_LIBRARY) {
        ketla_matrix_free(context, &a->dense);
        ketla_sparse_free(context, &a->sparse);
    } else if (a->owner == FROM_MALLOC) {
        free(a->dense.data);
        free(a->sparse.values);
        free(a->sparse.offsets);
        free(a->sparse.row_indices);
        free(a->sparse.col_indices);
    }
    *a = (operand){0};
}

ketla_status operand_norm(ketla_context *context, const operand *a, double *norm) {
    ketla_matrix values = operand_is_sparse(a) ? ketla_sparse_values(a->sparse) : a->dense;
    return ketla_norm(context, KETLA_NORM_FROBENIUS, &values, norm);
}

ketla_status operand_apply(ketla_context *context, const operand *a, const ketla_matrix *x,
                           double beta, const ketla_matrix *y) {
    return operand_is_sparse(a)
               ? ketla_spmm(context, ketla_real(1), &a->sparse, x, ketla_real(beta), y, NULL)
               : ketla_gemm(context, ketla_real(1), &a->dense, x, ketla_real(beta), y);
}

/* The vendor's sparse product on the CPU, by CXSparse, which has complex numbers where CHOLMOD's
 * product has none. It works by columns, so it is given the transposes, and it leaves them
 * unsorted, which transposing twice mends. */
#include <cs.h>
#include <string.h>

#include "backends/suitesparse/slots.h"

#define TRANSPOSE_OF(a)                                                                            \
    { (a).count, (a).cols, (a).rows, (a).offsets, (a).col_indices, (a).values, -1 }

static bool deliver(const int64_t *offsets, const int64_t *columns, const void *values,
                    ketla_sparse c) {
    if (offsets[c.rows] == c.count) {
        memcpy(c.offsets, offsets, (size_t)(c.rows + 1) * sizeof *offsets);
        memcpy(c.col_indices, columns, (size_t)c.count * sizeof *columns);
        memcpy(c.values, values, (size_t)kt_bytes(c.dtype, c.count, 1));
    }
    return offsets[c.rows] == c.count;
}

static bool multiply_real(ketla_sparse a, ketla_sparse b, ketla_sparse c) {
    cs_dl *product = cs_dl_multiply(&(cs_dl)TRANSPOSE_OF(b), &(cs_dl)TRANSPOSE_OF(a));
    for (int pass = 0; pass < 2; pass++) {
        cs_dl *transpose = cs_dl_transpose(product, 1);
        cs_dl_spfree(product);
        product = transpose;
    }
    bool done = product != NULL && deliver(product->p, product->i, product->x, c);
    cs_dl_spfree(product);
    return done;
}

static bool multiply_complex(ketla_sparse a, ketla_sparse b, ketla_sparse c) {
    cs_cl *product = cs_cl_multiply(&(cs_cl)TRANSPOSE_OF(b), &(cs_cl)TRANSPOSE_OF(a));
    for (int pass = 0; pass < 2; pass++) {
        cs_cl *adjoint = cs_cl_transpose(product, 1);
        cs_cl_spfree(product);
        product = adjoint;
    }
    bool done = product != NULL && deliver(product->p, product->i, product->x, c);
    cs_cl_spfree(product);
    return done;
}

bool suitesparse_product(kt_lane *lane, ketla_sparse a, ketla_sparse b, ketla_sparse c) {
    (void)lane;
    return ketla_dtype_is_complex(c.dtype) ? multiply_complex(a, b, c) : multiply_real(a, b, c);
}

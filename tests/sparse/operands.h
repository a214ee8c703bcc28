/* Sparse operands in any form. Each array lies between guard bytes and lasts until the current case
 * ends, which checks that no guard and no input has changed. */
#ifndef KETLA_TESTS_SPARSE_OPERANDS_H
#define KETLA_TESTS_SPARSE_OPERANDS_H

#include "tests/sparse/arrays.h"

const ketla_sparse *sparse_input(sparse_form form, host_sparse values);

/* A copy of host arrays, valid or not, in the form's space and with its shift. */
const ketla_sparse *placed_input(sparse_form form, ketla_sparse arrays);

/* The caller's arrays, full of rubbish. */
ketla_sparse *own_output(sparse_form form, int64_t rows, int64_t cols, int64_t capacity);

/* From ketla_sparse_new(), and freed when the case ends. */
ketla_sparse *new_output(ketla_sparse_format format);

/* Of either kind and that form, with room for that result. */
ketla_sparse *sample_output(sparse_form form, host_sparse result);

/* The present contents of a matrix, in host arrays that may be its own. */
ketla_sparse fetch_sparse(const ketla_sparse *a);

/* Checks the flag, the extents, the count and all arrays of a result, as check_arrays() does. */
void check_sparse(const ketla_sparse *result, host_sparse expected);
void check_stacked(const ketla_sparse *result, host_sparse expected, int64_t copies);

bool have_same_bits(const ketla_sparse *a, const ketla_sparse *b);

#endif

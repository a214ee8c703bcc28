/* A caller's sparse output, from its checks to its last write.
 *
 * Results are made by rows, so for CSC output an operation computes the transpose. Every matrix
 * below is that transpose then. */
#ifndef KETLA_SPARSE_OUTPUT_H
#define KETLA_SPARSE_OUTPUT_H

#include "core/lane.h"

typedef struct kt_output {
    const char *name;
    ketla_sparse *given;
    bool transposed;
    ketla_sparse result; /* what the caller gets */
    ketla_sparse staged; /* the same in the backend's memory, by rows */
} kt_output;

/* Checks the shape of an output whose descriptor has passed. Gives kt_ok(). */
bool kt_open_output(kt_lane *lane, kt_output *output, const char *name, ketla_sparse *given,
                    ketla_dtype dtype, int64_t rows, int64_t cols);

/* Finds room for so many entries, or refuses. Gives kt_ok(). */
bool kt_reserve_output(kt_lane *lane, kt_output *output, int64_t count);

/* CSR for a slot to fill, with the output's own arrays where they will do. */
ketla_sparse kt_output_rows(kt_lane *lane, const kt_output *output);

/* CSR in scratch for the transpose of those rows. */
ketla_sparse kt_output_columns(kt_lane *lane, const kt_output *output);

/* Writes canonical CSR or COO of the reserved count, which may be those rows, and hands the result
 * to the caller. On a lane that has failed, it takes back what was reserved. */
void kt_close_output(kt_lane *lane, kt_output *output, ketla_sparse source);

/* Reserves and closes, for a source that kt_sparse_input() could have given, as the caller sees it.
 */
void kt_convert(kt_lane *lane, ketla_sparse source, kt_output *output);

/* The same for a result without entries. */
void kt_write_nothing(kt_lane *lane, kt_output *output);

#endif

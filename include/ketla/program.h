/* Programs: scaled moves and matrix products at offsets in flat buffers, for a code that has its
 * own symmetry layer. A program is checked and prepared once, and then runs on any data.
 *
 * A program is a list of stages, which run in order. A stage is a list of records, which may run at
 * once: moves and products. A record computes a value v from windows of the buffers, and writes it
 * to another window, its target t:
 *
 *                                 not accumulating        accumulating
 *   in a plain stage              t = v                   t = v + t
 *   in one that takes factors     t = alpha v + beta t    t = alpha v + t
 *
 * Within a stage, moves that have the very same target add up, and so do products. Their sum
 * accumulates only if all of them do. Apart from that, no entry that a stage writes may be written
 * again or read in that stage.
 *
 * Offsets and strides count elements, and are not negative. A record without entries does nothing.
 * What is multiplied by a coefficient or a factor of zero is not read. NaN and Inf pass through,
 * and long sums keep the accuracy that ketla/basic.h states. */
#ifndef KETLA_PROGRAM_H
#define KETLA_PROGRAM_H

#include "ketla/tensor.h"

enum { KETLA_MAX_BUFFERS = 4096 };

/* Entry (i, j, ...) is element offset + i * strides[0] + j * strides[1] + ... of the buffer. */
typedef struct ketla_tensor_window {
    int32_t buffer;
    uint32_t flags; /* 0, or KETLA_FLAG_CONJUGATE for a source */
    int64_t offset;
    const int64_t *strides; /* null for row-major order without gaps */
} ketla_tensor_window;

/* v = coefficient times the permuted source. A target's strides must nest, as a tensor's do. A lone
 * move with the coefficient 1 copies exactly, and one with 0 clears its target and ignores its
 * source. */
typedef struct ketla_program_move {
    int64_t modes;
    const int64_t *shape; /* of the source */
    const int32_t *order; /* mode i of the target is mode order[i] of the source; null keeps them */
    ketla_tensor_window source, target;
    ketla_scalar coefficient;
    int32_t accumulates;
    int32_t reserved; /* zero */
} ketla_program_move;

/* Entry (i, j) is element offset + i * row_stride + j * col_stride of the buffer. The matrix lies
 * by rows or by columns, as BLAS asks: one stride is 1, and the other is at least the extent that
 * goes with the first. The stride of an extent of 1 is free. */
typedef struct ketla_matrix_window {
    int32_t buffer;
    uint32_t flags; /* 0, or KETLA_FLAG_CONJUGATE for a factor */
    int64_t offset, row_stride, col_stride;
} ketla_matrix_window;

/* v = coefficient a b, where a is rows x inner and b is inner x cols. The target is c. */
typedef struct ketla_program_product {
    int64_t rows, cols, inner;
    ketla_matrix_window a, b, c;
    ketla_scalar coefficient;
    int32_t accumulates;
    int32_t reserved; /* zero */
} ketla_program_product;

typedef struct ketla_program_stage {
    int64_t move_count;
    const ketla_program_move *moves;
    int64_t product_count;
    const ketla_program_product *products;
    int32_t takes_factors; /* whether a run's alpha and beta apply to it */
    int32_t reserved;      /* zero */
} ketla_program_stage;

typedef struct ketla_program_options {
    int64_t size;
    /* So many of the last buffers are scratch, for intermediates. A run takes them from its
     * context, and they begin as zeros. */
    int64_t scratch_buffers;
} ketla_program_options;
#define KETLA_PROGRAM_OPTIONS_INIT                                                                 \
    { sizeof(ketla_program_options), 0 }

/* A program never changes, and keeps no pointer to its lists. It serves any context of its backend
 * and device whose work is ordered after the program's making, and several at once. */
typedef struct ketla_program ketla_program;

/* Makes a program for buffers of one type, of which buffer i has lengths[i] entries. It refuses a
 * window that leaves its buffer, and two records that clash; the error names the stage and the
 * records. On failure *program is null. */
KETLA_API ketla_status ketla_prepare_program(ketla_context *context, ketla_dtype dtype,
                                             int64_t buffer_count, const int64_t *lengths,
                                             int64_t stage_count, const ketla_program_stage *stages,
                                             ketla_program **program,
                                             const ketla_program_options *options);

/* Runs it on `count` vectors, which are its buffers but for the scratch. Entries that no record
 * writes keep their values. A buffer that is written must not overlap another. If no stage takes
 * factors, alpha must be 1 and beta 0. A run waits on the stream only if a buffer is in host
 * memory. A graph that has captured a run may be replayed until the program is freed. */
KETLA_API ketla_status ketla_program_run(ketla_context *context, const ketla_program *program,
                                         ketla_scalar alpha, ketla_scalar beta, int64_t count,
                                         const ketla_matrix *buffers);

/* Takes a null program. */
KETLA_API ketla_status ketla_program_free(ketla_context *context, ketla_program *program);

#endif

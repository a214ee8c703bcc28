/* The operands of a ragged call. They last until the current case ends. */
#ifndef KETLA_TESTS_RAGGED_BATCH_H
#define KETLA_TESTS_RAGGED_BATCH_H

#include "tests/dense/checked.h"

typedef enum batch_kind { QR, LQ, EIGH, SVD, KIND_COUNT } batch_kind;

/* a = left diag(values) right, with the parts that the factorisation has. */
typedef enum batch_part { LEFT, VALUES, RIGHT, PART_COUNT } batch_part;

typedef struct operand_list {
    ketla_matrix *views;         /* for the call; null if not wanted */
    const ketla_matrix **stored; /* for fetch() */
} operand_list;

typedef struct batch {
    batch_kind kind;
    setting at;
    int64_t count;
    host_matrix *blocks;
    operand_list a, parts[PART_COUNT];
    ketla_ragged_options options;
    ketla_report report;
} batch;

const char *kind_name(batch_kind kind);

/* Every layout in turn: in both memory spaces, or on the host, which costs a device fewer waits. */
setting mixed_setting(ketla_dtype dtype);
setting host_setting(ketla_dtype dtype);

operand_list make_list(int64_t count);
void set_operand(operand_list list, int64_t index, const ketla_matrix *operand);

/* A Gaussian block; for eigh a Hermitian one, whose order is the smaller extent. */
host_matrix sample_block(batch_kind kind, ketla_dtype dtype, shape size);
host_matrix *sample_block_list(batch_kind kind, ketla_dtype dtype, int64_t count,
                               const shape *sizes);

/* A batch with no outputs yet. For eigh, all but the triangle is NaN. */
batch make_inputs(batch_kind kind, setting at, int64_t count, const host_matrix *blocks,
                  ketla_triangle triangle);

/* Fresh outputs of these ranks; null means min(m, n). */
void make_outputs(batch *self, const int64_t *ranks);

/* Inputs and outputs, with the lower triangle. */
batch sample_batch(batch_kind kind, setting at, int64_t count, const shape *sizes);

ketla_status run_batch(batch *self);

/* Whatever plan this makes is freed when the current case ends. */
ketla_status plan_batch(batch *self, const ketla_truncation *rule, ketla_ragged_plan **plan,
                        int64_t *ranks);
ketla_status extract_batch(const batch *self, const ketla_ragged_plan *plan);

/* Empty if the part is not wanted. */
host_matrix fetch_part(const batch *self, batch_part part, int64_t index);

#endif

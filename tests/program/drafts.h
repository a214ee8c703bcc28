/* Writing programs for tests, and checking their runs against plain loops on the host. All memory
 * lasts until the current case ends. */
#ifndef KETLA_TESTS_PROGRAM_DRAFTS_H
#define KETLA_TESTS_PROGRAM_DRAFTS_H

#include "tests/support/support.h"
#include "tests/tensor/host_tensor.h"

enum { MOST_STAGES = 8 };

/* Records go to the last stage. Each buffer grows to hold the windows that are placed in it. */
typedef struct draft {
    ketla_dtype dtype;
    int64_t buffer_count, scratch_buffers, stage_count;
    int64_t *lengths;
    int64_t *ends; /* of the targets that the last stage has placed in each buffer */
    ketla_program_stage stages[MOST_STAGES];
    ketla_program_move *next_move;
    ketla_program_product *next_product;
} draft;

/* It has room for so many moves, and as many products. */
draft *new_draft(ketla_dtype dtype, int64_t buffers, int64_t records);
void begin_stage(draft *own, bool takes_factors);
ketla_program_move *add_move(draft *own, ketla_program_move move);
ketla_program_product *add_product(draft *own, ketla_program_product product);

const int64_t *keep_numbers(int64_t count, const int64_t *numbers);
#define NUMBERS(...)                                                                               \
    keep_numbers(COUNT_OF(((int64_t[]){__VA_ARGS__})), (const int64_t[]){__VA_ARGS__})

/* A coefficient is often 1 or real, and seldom 0. */
ketla_scalar sample_coefficient(ketla_dtype dtype);

/* These place a window at an odd offset, often with gaps in it. A target lies behind the stage's
 * others. An input may overlap other inputs, and is sometimes conjugated. Unless it is shuffled, a
 * tensor's last mode is the fastest. */
ketla_tensor_window place_tensor(draft *own, int32_t buffer, int64_t modes, const int64_t *shape,
                                 bool is_target, bool shuffled);
ketla_matrix_window place_matrix(draft *own, int32_t buffer, int64_t rows, int64_t cols,
                                 bool is_target, bool by_rows);

ketla_status try_draft(const draft *own, ketla_program **program);
ketla_program *prepare_draft(const draft *own);

/* Runs the program on buffers with these values, which are columns, and returns their new ones. */
host_matrix *run_draft(setting at, const draft *own, const ketla_program *program,
                       ketla_scalar alpha, ketla_scalar beta, const host_matrix *values);
host_matrix *sample_buffers(const draft *own);

/* Checks a run on random buffers: each entry that is written to a few roundings of the sum of its
 * terms' moduli, and every other one exactly. */
void check_run(setting at, const draft *own, const ketla_program *program, ketla_scalar alpha,
               ketla_scalar beta);
void check_draft(const draft *own);

#endif

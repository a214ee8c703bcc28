/* A backend that stands in for a device: it checks each slot's preconditions, then has the CPU
 * backend or plain reference code do the work. It tests the shared code, and is no evidence about
 * any other plugin. */
#ifndef KETLA_TESTS_STRICT_H
#define KETLA_TESTS_STRICT_H

#include "backends/cpu/table.h"
#include "tests/strict/controls.h"

/* The size of the pretended device. */
#define STRICT_MEMORY_BYTES (INT64_C(4) << 30)

extern const kt_memory_table strict_memory;
extern const kt_element_table strict_elements;
extern const kt_blas_table strict_blas;
extern const kt_factor_table strict_factors;
extern const kt_eigen_table strict_eigen;
extern const kt_sparse_table strict_sparse;
extern const kt_tensor_table strict_tensor;
extern const kt_ragged_table strict_ragged;
extern const kt_program_table strict_programs;

typedef struct strict_lane {
    kt_lane inner; /* the CPU backend's; first, so that its services can find the rest */
    kt_lane *outer;
    int64_t workspace_taken; /* in the backend's memory, since the slot began */
    int64_t mail_bytes;      /* what uploads would occupy in the CUDA lane's mailbox */
    kt_tuning tuning;        /* as it was when the lane was opened */
} strict_lane;

static inline strict_lane *strict_state(const kt_lane *lane) {
    return lane->state;
}

/* The CPU backend lacks these slots. */
bool strict_reflect_hermitian(kt_lane *lane, ketla_matrix a, ketla_matrix tau, ketla_matrix t);
void strict_chase(kt_lane *lane, ketla_matrix band, int64_t first, int64_t end,
                  ketla_matrix reflectors);
void strict_apply_chase(kt_lane *lane, int64_t b, ketla_matrix reflectors, int64_t first,
                        int64_t end, ketla_matrix z);
bool strict_takes_block(kt_lane *lane, kt_block_kind kind, ketla_dtype dtype, int64_t rows,
                        int64_t cols);
void strict_factor_blocks(kt_lane *lane, kt_block_kind kind, const kt_block_task *tasks,
                          int64_t count);
int64_t strict_reduction_bytes(kt_lane *lane, kt_block_kind kind, ketla_dtype dtype, int64_t rows,
                               int64_t cols);
void *strict_reduce_blocks(kt_lane *lane, kt_block_kind kind, const kt_block_task *tasks,
                           int64_t count);
void strict_expand_blocks(kt_lane *lane, void *reduction, const kt_wanted_vectors *wanted);

/* Does what strict_factor_blocks() does, for blocks of any size. */
void strict_factor_any_blocks(kt_lane *lane, kt_block_kind kind, const kt_block_task *tasks,
                              int64_t count);

/* A broken precondition is a bug in the library, so it traps, as touching device memory does. */
#define EXPECT(condition) ((condition) ? (void)0 : strict_trap(__func__, #condition))
_Noreturn void strict_trap(const char *slot, const char *condition);

/* Each starts a slot, and returns the lane for the CPU backend's. The first counts one launch, the
 * second a launch and a wait, and the third nothing. */
kt_lane *strict_begin(kt_lane *lane);
kt_lane *strict_begin_waiting(kt_lane *lane);
kt_lane *strict_begin_query(kt_lane *lane);

/* These count what the CUDA backend would incur. A list takes workspace too, as it does there. */
void strict_count_launches(int64_t launches);
void strict_count_transfer(kt_lane *lane, ketla_space to, int64_t bytes);
void strict_upload_list(kt_lane *lane, int64_t bytes);
void strict_wait(kt_lane *lane);

/* Returns the tuning that the controls hold until a test changes it. */
kt_tuning strict_initial_tuning(void);

/* Whether a test has asked for that fault, which is then counted. */
bool strict_inject(unsigned fault);

/* Memory that is mapped twice. The address handed out allows no access. */
void *strict_map(int64_t bytes);
bool strict_unmap(void *address);

/* The usable alias of a range, or null unless it lies within one live allocation. */
void *strict_alias(const void *address, int64_t bytes);

typedef enum strict_form {
    STRICT_STRIDED,
    STRICT_BLAS_OPERAND,
    STRICT_PLAIN,
    STRICT_PLAIN_OR_UNWANTED
} strict_form;

/* Checks a slot's operand, and gives the host matrix that aliases it. */
#define USABLE(form, matrix) strict_usable(form, matrix, __func__, #matrix)
ketla_matrix strict_usable(strict_form form, ketla_matrix a, const char *slot, const char *name);

/* Overwrite with NaN what a slot's contract leaves undefined, in a plain usable matrix. */
void strict_spoil(ketla_matrix a);
void strict_spoil_above_diagonal(ketla_matrix a);

static inline bool strict_has_shape(ketla_matrix a, ketla_dtype dtype, int64_t rows, int64_t cols) {
    return a.dtype == dtype && a.rows == rows && a.cols == cols;
}

#endif

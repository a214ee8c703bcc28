/* Tensor operands, between guard values, until the current case ends. They are row-major, unless
 * the setting is mixed: then each has a random order of modes, gaps, reversals, conjugation,
 * alignment and memory space, and an input has stride zero wherever its values repeat. */
#ifndef KETLA_TESTS_TENSOR_OPERANDS_H
#define KETLA_TESTS_TENSOR_OPERANDS_H

#include "tests/tensor/host_tensor.h"

setting scattered(setting at);

/* For an operand's storage. If the setting is mixed: at times misaligned, or on the host. */
setting sample_storage(setting at);

const ketla_tensor *tensor_input(setting at, host_tensor values);
ketla_tensor *tensor_input_output(setting at, host_tensor values);
ketla_tensor *tensor_output(setting at, int64_t modes, const int64_t *shape);
ketla_tensor *tensor_inputs(setting at, int64_t count, const host_tensor *values);

/* NaN in place of values whose factor is zero, as those must not be read. */
host_tensor spoiled_if_unread(ketla_scalar factor, host_tensor values);

/* From ketla_tensor_new(), and freed with the case. */
ketla_tensor *new_tensor(int64_t modes);

/* Modes and a shape, with no data. */
ketla_tensor outline(int64_t modes, const int64_t *shape);

/* The values of any vector. */
host_matrix download(ketla_matrix vector);

/* The values of an operand from above. Checks that an output's gaps are as they were. */
host_tensor fetch_tensor(const ketla_tensor *operand);

#define CHECK_REFUSED(call, text) CHECK_ERROR(call, KETLA_ERROR_ARGUMENT, text)

#endif

/* Ketla: linear algebra for tensor network codes, on a backend chosen at run time.
 *
 * Arguments come in one order: the context, inputs, outputs, options, the report. A pointer to a
 * descriptor is const unless the call may allocate it or set its count. A plan's maker is named
 * like ketla_plan_spgemm(), and a call on it like ketla_spgemm_plan_run(). What is created is
 * destroyed, and all else that a call allocates is freed.
 *
 * These rules hold for every function that takes a context:
 *  - It returns a status. ketla_error_message() then names the argument and the cause, the inputs
 *    are intact, the outputs hold nothing of use, and the context is still usable.
 *  - Operands may have any strides and may be conjugated views. They share one element type unless
 *    the function says otherwise. A vector is a matrix with one column or one row.
 *  - Host operands on a device context are copied there and back. Device operands are used in
 *    place, ordered on the context's stream; on a host context they are an error.
 *  - An output overlaps neither itself, nor another output, nor an input, unless the function says
 *    otherwise. A null output of a factorisation means "not wanted".
 *  - Null options mean all defaults, and a null report is not written.
 *  - Factorisations and solves refuse NaN and Inf. They wait on the stream as they go, but a
 *    device output is complete only in stream order, or after ketla_context_wait(). */
#ifndef KETLA_KETLA_H
#define KETLA_KETLA_H

#include "ketla/basic.h"
#include "ketla/block_derivatives.h"
#include "ketla/block_krylov.h"
#include "ketla/block_plan.h"
#include "ketla/block_tensor.h"
#include "ketla/context.h"
#include "ketla/contract.h"
#include "ketla/derivatives.h"
#include "ketla/eigen.h"
#include "ketla/krylov.h"
#include "ketla/libraries.h"
#include "ketla/linear_map.h"
#include "ketla/matrix.h"
#include "ketla/program.h"
#include "ketla/qr.h"
#include "ketla/ragged.h"
#include "ketla/report.h"
#include "ketla/solve.h"
#include "ketla/sparse.h"
#include "ketla/sparse_product.h"
#include "ketla/sparse_solve.h"
#include "ketla/svd.h"
#include "ketla/tensor.h"
#include "ketla/tensor_split.h"
#include "ketla/tridiagonal.h"
#include "ketla/truncation.h"
#include "ketla/types.h"

#endif

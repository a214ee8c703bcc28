/* The parts of ketla._core. Their functions take the context, the inputs, the outputs that the
 * Python package has allocated, and then the options; ketla/_core.pyi names the arguments. */
#pragma once

#include <nanobind/nanobind.h>

void bind_context(nanobind::module_ &module);
void bind_options(nanobind::module_ &module);
void bind_dense(nanobind::module_ &module);
void bind_ragged(nanobind::module_ &module);
void bind_derivatives(nanobind::module_ &module);
void bind_tensor(nanobind::module_ &module);
void bind_sparse(nanobind::module_ &module);
void bind_krylov(nanobind::module_ &module);
void bind_linear_maps(nanobind::module_ &module);
void bind_programs(nanobind::module_ &module);
void bind_xla(nanobind::module_ &module);

/* These return the block tensors that the library has allocated. */
void bind_blocks(nanobind::module_ &module);
void bind_block_legs(nanobind::module_ &module);
void bind_block_splits(nanobind::module_ &module);
void bind_block_derivatives(nanobind::module_ &module);
void bind_block_networks(nanobind::module_ &module);
void bind_block_krylov(nanobind::module_ &module);

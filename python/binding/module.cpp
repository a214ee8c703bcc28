#include "parts.hpp"

NB_MODULE(_core, module) {
    /* Daemon threads may still hold contexts when Python ends. */
    nanobind::set_leak_warnings(false);
    bind_context(module);
    bind_options(module);
    bind_dense(module);
    bind_ragged(module);
    bind_derivatives(module);
    bind_tensor(module);
    bind_sparse(module);
    bind_krylov(module);
    bind_linear_maps(module);
    bind_blocks(module);
    bind_block_legs(module);
    bind_block_splits(module);
    bind_block_derivatives(module);
    bind_block_networks(module);
    bind_block_krylov(module);
    bind_programs(module);
    bind_xla(module);
}

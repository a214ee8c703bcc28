#include "backends/cpu/table.h"

#include "backends/cpu/slots.h"

static const kt_element_table elements = {
    .copy = cpu_copy,
    .axpby = cpu_axpby,
    .fill = cpu_fill,
    .random = cpu_random,
    .scale_columns = cpu_scale_columns,
    .reduce_columns = cpu_reduce_columns,
    .dot_columns = cpu_dot_columns,
    .align_columns = cpu_align_columns,
};

static const kt_factor_table factors = {
    .cholesky = cpu_cholesky,
    .solve = cpu_solve,
    .reflect = cpu_reflect,
    .expand_reflectors = cpu_expand_reflectors,
    .eigh = cpu_eigh,
    .svd = cpu_svd,
    .eig = cpu_eig,
    .bidiagonal_svd = cpu_bidiagonal_svd,
    .bidiagonal_workspace = cpu_bidiagonal_workspace,
    .qr_workspace = cpu_qr_workspace,
    .cholesky_workspace = cpu_cholesky_workspace,
    .eigh_workspace = cpu_eigh_workspace,
    .svd_workspace = cpu_svd_workspace,
};

const kt_backend kt_cpu_backend = {
    .version = KT_TABLE_VERSION,
    .lanes = &cpu_lanes,
    .memory = &cpu_memory,
    .elements = &elements,
    .blas = &cpu_blas,
    .factors = &factors,
};

#include "backends/cpu/table.h"

#include "backends/cpu/program/records.h"
#include "backends/cpu/ragged/slots.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/sparse/slots.h"
#include "backends/cpu/tridiagonal/slots.h"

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
    .apply_bidiagonal = cpu_apply_bidiagonal,
    .bidiagonal_workspace = cpu_bidiagonal_workspace,
    .qr_workspace = cpu_qr_workspace,
    .cholesky_workspace = cpu_cholesky_workspace,
    .eigh_workspace = cpu_eigh_workspace,
    .svd_workspace = cpu_svd_workspace,
};

static const kt_eigen_table eigen = {
    .count = cpu_count_eigenvalues,
    .bisect = cpu_bisect,
    .divide = cpu_divide,
    .divide_workspace = cpu_divide_workspace,
    .solve_shifted = cpu_solve_shifted,
    .tridiagonalize = cpu_tridiagonalize,
    .reflect_hermitian = cpu_reflect_hermitian,
};

static const kt_sparse_table sparse = {
    .inspect = cpu_inspect,
    .checksum = cpu_checksum,
    .gather_indices = cpu_gather_indices,
    .rank_indices = cpu_rank_indices,
    .sort = cpu_sort,
    .transpose = cpu_transpose,
    .count_kept = cpu_count_kept,
    .gather_kept = cpu_gather_kept,
    .scatter = cpu_scatter,
    .count_sum = cpu_count_sum,
    .add = cpu_add,
    .kron = cpu_kron,
    .multiply_rows = cpu_multiply_rows,
    .multiply_scattered = cpu_multiply_scattered,
    .count_products = cpu_count_products,
    .analyze_product = cpu_analyze_product,
    .product = cpu_sparse_product,
    .small_product = cpu_small_product,
    .substitute = cpu_substitute,
    .residual = cpu_residual,
};

static const kt_tensor_table tensor = {.move = cpu_move, .gemm_batch = cpu_gemm_batch};

static const kt_ragged_table ragged = {
    .takes = cpu_takes_block, .factor = cpu_factor_blocks, .copy = cpu_copy_blocks};

const kt_backend kt_cpu_backend = {
    .version = KT_TABLE_VERSION,
    .lanes = &cpu_lanes,
    .memory = &cpu_memory,
    .elements = &elements,
    .blas = &cpu_blas,
    .factors = &factors,
    .eigen = &eigen,
    .sparse = &sparse,
    .tensor = &tensor,
    .ragged = &ragged,
    .program = &cpu_programs,
};

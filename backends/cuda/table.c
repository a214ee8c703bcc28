/* The CUDA backend's table. */
#include "backends/cuda/eigen/slots.h"
#include "backends/cuda/joint/slots.h"
#include "backends/cuda/lane.h"
#include "backends/cuda/program/slots.h"
#include "backends/cuda/ragged/slots.h"
#include "backends/cuda/sparse/slots.h"
#include "backends/cuda/tensor/slots.h"

const kt_backend *ketla_backend_table(void) {
    static const kt_element_table elements = {
        .copy = cuda_copy,
        .axpby = cuda_axpby,
        .fill = cuda_fill,
        .random = cuda_random,
        .scale_columns = cuda_scale_columns,
        .reduce_columns = cuda_reduce_columns,
        .dot_columns = cuda_dot_columns,
        .align_columns = cuda_align_columns,
        .keep_leading = cuda_keep_leading,
        .divide_by_differences = cuda_divide_by_differences,
    };
    static const kt_factor_table factors = {
        .cholesky = cuda_cholesky,
        .solve = cuda_solve,
        .reflect = cuda_reflect,
        .expand_reflectors = cuda_expand_reflectors,
        .eigh = cuda_eigh,
        .svd = cuda_svd,
        .eig = cuda_eig,
        .qr_workspace = cuda_qr_workspace,
        .cholesky_workspace = cuda_cholesky_workspace,
        .eigh_workspace = cuda_eigh_workspace,
        .svd_workspace = cuda_svd_workspace,
    };
    static const kt_eigen_table eigen = {
        .count = cuda_sturm_count,
        .bisect = cuda_bisect,
        .divide = cuda_divide,
        .divide_workspace = cuda_divide_workspace,
        .solve_shifted = cuda_solve_shifted,
        .reflect_hermitian = cuda_reflect_hermitian,
        .chase = cuda_chase,
        .apply_chase = cuda_apply_chase,
        .reflect_panel = cuda_reflect_panel,
    };
    static const kt_sparse_table sparse = {
        .inspect = cuda_inspect,
        .checksum = cuda_checksum,
        .gather_indices = cuda_gather_indices,
        .rank_indices = cuda_rank_indices,
        .sort = cuda_sort,
        .transpose = cuda_transpose,
        .count_kept = cuda_count_kept,
        .gather_kept = cuda_gather_kept,
        .scatter = cuda_scatter,
        .count_sum = cuda_count_sum,
        .add = cuda_add,
        .kron = cuda_kron,
        .multiply_rows = cuda_multiply_rows,
        .multiply_scattered = cuda_multiply_scattered,
        .count_products = cuda_count_products,
        .analyze_product = cuda_analyze_product,
        .product = cuda_sparse_product,
        .vendor_product = cuda_vendor_product,
        .substitute = cuda_substitute,
        .residual = cuda_residual,
    };
    static const kt_ragged_table ragged = {
        .takes = cuda_takes_block,
        .factor = cuda_factor_blocks,
        .copy = cuda_copy_blocks,
        .multiply = cuda_multiply_blocks,
        .reduction_bytes = cuda_reduction_bytes,
        .reduce = cuda_reduce_blocks,
        .expand = cuda_expand_blocks,
    };
    static const kt_tensor_table tensor = {.move = cuda_move, .gemm_batch = cuda_gemm_batch};
    static const kt_program_table program = {
        .prepare = cuda_prepare_program,
        .run = cuda_run_program,
        .release = cuda_release_program,
        .count_nonzeros = cuda_count_nonzeros,
    };
    static const kt_backend table = {
        .version = KT_TABLE_VERSION,
        .dlpack_device_type = KT_DLPACK_CUDA,
        .can_capture = true,
        .lanes = &cuda_lanes,
        .memory = &cuda_memory,
        .elements = &elements,
        .blas = &cuda_blas,
        .factors = &factors,
        .eigen = &eigen,
        .sparse = &sparse,
        .tensor = &tensor,
        .ragged = &ragged,
        .program = &program,
    };
    return &table;
}

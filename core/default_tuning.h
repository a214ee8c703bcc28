/* The thresholds that every backend starts from. core/tuning.h explains each field. */
#ifndef KETLA_CORE_DEFAULT_TUNING_H
#define KETLA_CORE_DEFAULT_TUNING_H

#include "core/tuning.h"

#define KT_NO_CHOLESKY_LIMITS                                                                      \
    { .square_max_cols = KT_NO_LIMIT, .shift_min_aspect = 0, .shift_max_cols = KT_NO_LIMIT }

/* The defaults are right on any backend, and reasonable where GEMM is faster than the vendor's
 * factorisations: tall matrices go to Cholesky QR and the Gram SVD, and the rest to the vendor. */
static const kt_tuning kt_default_tuning = {
    .fast_double = true,
    .vendor_single_max_rows = 1 << 24,

    .cholesky_qr_min_rows = 1,
    .cholesky_qr_min_cols = 32,
    .cholesky_qr_min_aspect = 150,
    .cholesky_narrow_min_rows = KT_NEVER,
    .cholesky_r_min_cols = KT_NEVER,
    .cholesky_r_min_aspect = 450,
    .cholesky_qr_max_shifts = 0,
    .shift_min_rows = 0,
    .cholesky_limits = {[KETLA_F32] = KT_NO_CHOLESKY_LIMITS,
                        [KETLA_F64] = KT_NO_CHOLESKY_LIMITS,
                        [KETLA_C64] = KT_NO_CHOLESKY_LIMITS,
                        [KETLA_C128] = KT_NO_CHOLESKY_LIMITS},
    .inverse_min_aspect = 800,
    .householder_min_cols = KT_NEVER,
    .householder_group = 96,

    .gram_svd_min_order = 64,
    .gram_values_min_order = KT_NEVER,
    .gram_svd_min_aspect = 400,
    .gram_svd_max_order = KT_NO_LIMIT,
    .gram_svd_loses_c64 = false,
    .gram_compression_min_order = KT_NEVER,
    .bidiagonal_min_order = KT_NEVER,
    .bidiagonal_max_aspect = 200,
    .bidiagonal_cached_entries = KT_NO_LIMIT,

    .one_stage_min_order = KT_NEVER,
    .one_stage_max_bytes = KT_NO_LIMIT,
    .one_stage_group = 64,
    .one_stage_takes_both_ends = false,
    .two_stage_min_order = KT_NEVER,
    .two_stage_values_min_order = KT_NEVER,
    .two_stage_complex_percent = 100,
    .in_place_min_order = 2000,
    .in_place_min_order_per_vector = 50,
    .band_width = 32,
    .wide_band_min_order = {KT_NEVER, KT_NEVER, KT_NEVER, KT_NEVER, KT_NEVER},

    .subspace_min_order = 256,
    .subspace_min_order_per_vector = 4,
    .subspace_probe_min_order_per_vector = 16,
    .subspace_svd_max_percent = 280,
    .subspace_eigh_max_percent = 130,
    .subspace_step_cost = 16,

    .iteration_min_order_per_vector = 16,
    .divide_finds_all_vectors = false,
    .bisection_values_at_once = 16384,
    .sturm_counts_at_once = 16,

    .small_max_order = {0},
    .small_values_max_order = {0},
    .small_max_length_per_order = 2,
    .small_qr_max_rows = KT_NO_LIMIT,
    .joint_min_order = {KT_NEVER, KT_NEVER, KT_NEVER},
    .joint_max_bytes = {KT_NO_LIMIT, KT_NO_LIMIT, KT_NO_LIMIT},
    .joint_max_small_blocks = 1024,
    .batch_lanes = 1,
    .slow_blocks_max_percent = {[KT_BLOCK_EIGH] = 200},
    .batch_shared_min_work = 0,
    .products_shared_min_work = KT_NEVER,
    .block_alone_min_work = KT_NEVER,
    .ragged_blas_min_work = 1 << 23,
    .ragged_blas_min_inner = 2048,

    .fed_factors_min_bytes = KT_NEVER,

    .entry_cost = 16,
    .call_cost = 20000,
    .product_cost = 6000,
    .thin_step_max_inner = 64,

    .small_product_max_work = 1 << 16,
    .vendor_product_limit = 1 << 25,
    .vendor_product_bits = 32,
    .vendor_product_double = false,

    .project_by_dots = false,
};

#endif

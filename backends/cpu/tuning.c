/* Where a CPU differs from the defaults. core/tuning.h explains each field. */
#include "backends/cpu/tuning.h"

#include "backends/cpu/ragged/slots.h"
#include "backends/cpu/vendor/vendor.h"
#include "core/default_tuning.h"

kt_tuning cpu_tuning(int threads) {
    kt_tuning tuning = kt_default_tuning;
    tuning.householder_min_cols = 140;

    tuning.gram_svd_max_order = 256;
    tuning.gram_svd_loses_c64 = true;
    tuning.bidiagonal_min_order = 48;
    tuning.bidiagonal_max_aspect = 400;
    tuning.bidiagonal_cached_entries = kt_max(threads, 2) << 19;

    tuning.one_stage_takes_both_ends = true;
    tuning.two_stage_values_min_order = 4000;
    tuning.two_stage_complex_percent = 75;
    tuning.divide_finds_all_vectors = true;

    tuning.small_max_order[KT_BLOCK_QR] = CPU_TINY_QR;
    tuning.small_max_order[KT_BLOCK_EIGH] = CPU_TINY_EIGH;
    tuning.small_max_order[KT_BLOCK_SVD] = CPU_TINY_SVD;
    tuning.small_values_max_order[KT_BLOCK_QR] = 8;
    tuning.small_values_max_order[KT_BLOCK_EIGH] = 4;
    tuning.small_values_max_order[KT_BLOCK_SVD] = 4;
    tuning.small_max_length_per_order = 4;

    tuning.batch_shared_min_work = 40000;
    tuning.products_shared_min_work = 40000;
    tuning.block_alone_min_work = 10000000;

    /* Smaller ones stay in the cores' own caches. */
    tuning.fed_factors_min_bytes = kt_max(threads, 2) * (int64_t)(3 << 19);

    tuning.vendor_product_bits = 64;
    tuning.vendor_product_double = true;

    /* OpenBLAS adds up long columns in blocks, and the others in a few running sums. */
    if (cpu_vendor() != CPU_OPENBLAS) {
        tuning.vendor_single_max_rows = 1 << 15;
    }
    return tuning;
}

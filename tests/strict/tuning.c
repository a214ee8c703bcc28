/* The thresholds that the backend starts with. A test can change them through the controls. */
#include "backends/cpu/tuning.h"
#include "core/default_tuning.h"
#include "tests/strict/strict.h"

/* Thresholds so low that `auto` takes the fast paths on small input, and the vendor's sparse
 * product has to be split. Those of our own eigensolvers are left off, or the vendor's would go
 * untested. */
kt_tuning strict_initial_tuning(void) {
    kt_tuning tuning = kt_default_tuning;
    tuning.vendor_single_max_rows = cpu_tuning(1).vendor_single_max_rows;
    tuning.cholesky_qr_min_cols = 4;
    tuning.cholesky_qr_min_aspect = 120;
    tuning.cholesky_r_min_cols = 0;
    tuning.cholesky_r_min_aspect = 360;
    tuning.cholesky_qr_max_shifts = 2;
    tuning.inverse_min_aspect = 400;
    tuning.householder_min_cols = 4;
    tuning.householder_group = 8;

    tuning.gram_svd_min_order = 4;
    tuning.gram_values_min_order = 4;
    tuning.gram_svd_min_aspect = 0;
    tuning.gram_compression_min_order = 24;
    tuning.band_width = 4;
    /* The double types keep the narrow band, so that every suite meets both. */
    tuning.wide_band_min_order[KETLA_F32] = 20;
    tuning.wide_band_min_order[KETLA_C64] = 20;

    /* The ragged kernel takes what is too small for the fast paths above. */
    for (kt_block_kind kind = KT_BLOCK_QR; kind <= KT_BLOCK_SVD; kind++) {
        tuning.small_max_order[kind] = 3;
    }
    tuning.small_values_max_order[KT_BLOCK_QR] = 3;
    tuning.small_values_max_order[KT_BLOCK_EIGH] = 3;
    tuning.batch_lanes = 2;

    tuning.long_gram_in_batches = true;
    tuning.call_cost = 100;
    tuning.product_cost = 10;
    tuning.vendor_product_limit = 2000;

    /* These are a GPU's, so that the tests take its paths. */
    tuning.one_stage_group = 768;
    tuning.bisection_values_at_once = 131072;
    tuning.sturm_counts_at_once = 16384;
    tuning.project_by_dots = true;
    return tuning;
}

/* Where a GPU differs from the defaults. core/tuning.h explains each field. */
#include "backends/cuda/tuning.h"

#include <stdlib.h>

#include "backends/cuda/eigen/slots.h"
#include "core/default_tuning.h"

/* Double precision counts as fast where it runs at a quarter of single precision's rate or more. */
enum { FAST_DOUBLE_RATIO = 4 };

/* cuSPARSE takes up to 60 bytes a multiplication, which should be an eighth of the device. */
enum { MEMORY_PER_PRODUCT = 512 };

static void tune_qr(kt_tuning *tuning) {
    tuning->cholesky_qr_min_rows = 321;
    tuning->cholesky_qr_min_cols = 256;
    tuning->cholesky_qr_min_aspect = 0;
    tuning->cholesky_narrow_min_rows = 32768;
    tuning->cholesky_r_min_cols = 0;
    tuning->cholesky_r_min_aspect = 0;
    tuning->cholesky_qr_max_shifts = 2;
    tuning->shift_min_rows = 900;
    tuning->cholesky_limits[KETLA_F32] = (kt_cholesky_limits){
        .square_max_cols = 1800, .shift_min_aspect = 100, .shift_max_cols = 2500};
    tuning->cholesky_limits[KETLA_F64] = (kt_cholesky_limits){
        .square_max_cols = 8500, .shift_min_aspect = 100, .shift_max_cols = 4200};
    tuning->cholesky_limits[KETLA_C64] = (kt_cholesky_limits){
        .square_max_cols = 1600, .shift_min_aspect = 200, .shift_max_cols = 1100};
    tuning->cholesky_limits[KETLA_C128] = (kt_cholesky_limits){
        .square_max_cols = 2500, .shift_min_aspect = 100, .shift_max_cols = 2500};
    tuning->householder_group = 256;
}

/* The variable lets small matrices test the wide band. */
static int64_t wide_band_order(int64_t usual) {
    return getenv("KETLA_CUDA_WIDE_BAND") != NULL ? 0 : usual;
}

static void tune_spectra(kt_tuning *tuning, cuda_card card) {
    tuning->gram_svd_min_order = 80;
    tuning->gram_values_min_order = 80;
    tuning->gram_svd_min_aspect = 0;
    tuning->gram_compression_min_order = 1500;

    /* The one-stage reduction wins while about half of one triangle is in shared memory. At such
     * orders, launches cost more than work, so its groups are large. */
    tuning->one_stage_min_order = 25;
    tuning->one_stage_max_bytes = 4 * card.shared_bytes;
    tuning->one_stage_group = 768;
    tuning->two_stage_min_order = 2750;
    tuning->two_stage_values_min_order = 1700;
    tuning->band_width = CUDA_BAND_WIDTH;
    tuning->wide_band_min_order[KETLA_F32] = wide_band_order(24000);
    tuning->wide_band_min_order[KETLA_F64] = wide_band_order(40000);

    /* A whole eigh of order 2048 to 5184 takes as long as a GEMM with 60 to 20 times n columns, but
     * a step of the iteration spends about as much on its basis as on its product. */
    tuning->subspace_min_order = 1024;
    tuning->subspace_svd_max_percent = 400;
    tuning->subspace_eigh_max_percent = 300;
    tuning->subspace_step_cost = 128;

    tuning->bisection_values_at_once = tuning->fast_double ? 131072 : 16384;
    tuning->sturm_counts_at_once = 16384;
}

static void tune_small_matrices(kt_tuning *tuning) {
    tuning->small_max_order[KT_BLOCK_QR] = 96;
    tuning->small_max_order[KT_BLOCK_EIGH] = 55;
    tuning->small_max_order[KT_BLOCK_SVD] = 79;
    tuning->small_values_max_order[KT_BLOCK_QR] = 96;
    tuning->small_values_max_order[KT_BLOCK_EIGH] = 24;
    tuning->small_qr_max_rows = 128;
    tuning->batch_lanes = 8;
}

/* The joint reduction works in double precision. What shared memory cannot hold of a block must
 * stay in the cache, or the block does better alone. So does a large Hermitian one, whose single
 * call needs half as many exchanges. */
static void tune_joint_reduction(kt_tuning *tuning, cuda_card card) {
    for (kt_block_kind kind = KT_BLOCK_EIGH; kind <= KT_BLOCK_SVD && tuning->fast_double; kind++) {
        tuning->joint_min_order[kind] = 33;
    }
    tuning->joint_max_bytes[KT_BLOCK_EIGH] = card.shared_bytes;
    tuning->joint_max_bytes[KT_BLOCK_SVD] = 2 * card.shared_bytes;
}

static void tune_products(kt_tuning *tuning, cuda_card card) {
    tuning->long_gram_in_batches = true;
    tuning->entry_cost = 80;
    tuning->call_cost = 150000000;
    tuning->product_cost = 50000;

    tuning->vendor_product_limit = kt_min(1 << 27, card.memory_bytes / MEMORY_PER_PRODUCT);

    /* A product with one column and a few rows has too few tiles to share out. */
    tuning->project_by_dots = true;
}

kt_tuning cuda_tuning(cuda_card card) {
    kt_tuning tuning = kt_default_tuning;
    tuning.fast_double = card.single_to_double_rate <= FAST_DOUBLE_RATIO;
    tune_qr(&tuning);
    tune_spectra(&tuning, card);
    tune_small_matrices(&tuning);
    tune_joint_reduction(&tuning, card);
    tune_products(&tuning, card);
    return tuning;
}

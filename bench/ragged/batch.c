#include "bench/ragged/batch.h"

#include "bench/baseline.h"
#include "bench/corpus.h"
#include "bench/inputs.h"
#include "bench/random.h"

enum { BELL_PEAK = 8, ORDER_SEED = 1 };

const char *const batch_names[BATCH_KIND_COUNT] = {"bell700", "many96", "few24", "theta"};

static int64_t block_count(batch_kind kind) {
    switch (kind) {
    case BATCH_BELL700:
        return 2 * BELL_PEAK + 1;
    case BATCH_MANY96:
        return 300;
    case BATCH_FEW24:
        return 12;
    default:
        return count_theta_blocks();
    }
}

static int64_t uniform_order(int64_t least, int64_t most, int64_t index) {
    return least + (int64_t)(uniform(ORDER_SEED, index) * (double)(most - least + 1));
}

static input_spec graded_block(batch_kind kind, ketla_dtype dtype, int64_t index) {
    static const int64_t bell[BELL_PEAK + 1] = {1, 5, 20, 60, 146, 290, 473, 634, 700};
    int64_t order;
    if (kind == BATCH_BELL700) {
        order = bell[smaller(index, 2 * BELL_PEAK - index)];
    } else {
        order = kind == BATCH_MANY96 ? uniform_order(4, 96, index) : uniform_order(1, 24, index);
    }
    return (input_spec){
        .kind = INPUT_GRADED, .dtype = dtype, .rows = order, .cols = order, .draw = index};
}

static ketla_matrix theta_block(bench_rig *rig, ketla_dtype dtype, int64_t index, bool hermitian) {
    ketla_matrix stored = read_theta_block(rig, index);
    ketla_matrix block = rig_matrix(rig, dtype, stored.rows, stored.cols);
    rig_check(rig, ketla_copy(rig->context, &stored, &block));
    return hermitian ? hermitian_part(rig, block) : block;
}

block_batch make_batch(bench_rig *rig, batch_kind kind, ketla_dtype dtype, bool hermitian) {
    block_batch batch = {.kind = kind, .count = block_count(kind)};
    batch.blocks = batch_descriptors(rig, batch);
    for (int64_t i = 0; i < batch.count; i++) {
        if (kind == BATCH_THETA) {
            batch.blocks[i] = theta_block(rig, dtype, i, hermitian);
        } else {
            input_spec spec = graded_block(kind, dtype, i);
            batch.blocks[i] = hermitian ? make_hermitian_input(rig, spec) : make_input(rig, spec);
        }
    }
    return batch;
}

ketla_matrix *batch_descriptors(bench_rig *rig, block_batch batch) {
    return rig_host(rig, batch.count * (int64_t)sizeof(ketla_matrix));
}

int64_t batch_bytes(block_batch batch) {
    int64_t bytes = 0;
    for (int64_t i = 0; i < batch.count; i++) {
        bytes += matrix_bytes(batch.blocks[i]);
    }
    return bytes;
}

const double *block_spectrum(bench_rig *rig, block_batch batch, int64_t index) {
    ketla_matrix block = batch.blocks[index];
    const double *known = NULL;
    if (batch.kind != BATCH_THETA) {
        known = known_spectrum(rig, graded_block(batch.kind, block.dtype, index));
    }
    return known != NULL ? known : baseline_values(rig, VENDOR_SVD, block);
}

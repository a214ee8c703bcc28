#include "dense/ragged/joint.h"

#include "core/primitives.h"
#include "dense/ragged/modulus_blocks.h"

struct kt_joint_reduction {
    const kt_batch *batch;
    void *reduction;
    int64_t count;
    int64_t blocks[]; /* for each task, or -1 if it has failed */
};

/* Returns the scratch that a block adds, or -1 if it takes no part. */
static int64_t bytes_for(kt_lane *lane, const kt_batch *batch, int64_t i) {
    const kt_batch_block *block = &batch->blocks[i];
    int64_t size = kt_bytes(kt_double_of(batch->dtype), block->rows, block->cols);
    return size > 0 && size <= kt_tuning_of(lane)->joint_max_bytes[batch->kind]
               ? kt_ragged_slots(lane)->reduction_bytes(lane, batch->kind, batch->dtype,
                                                        block->rows, block->cols)
               : -1;
}

/* The algorithm `ragged` asks for the kernel of small blocks wherever that has room. */
static bool gains(kt_lane *lane, const kt_batch *batch, ketla_algorithm algorithm, int64_t i) {
    const kt_batch_block *block = &batch->blocks[i];
    return kt_block_order(block) >= kt_tuning_of(lane)->joint_min_order[batch->kind] &&
           bytes_for(lane, batch, i) >= 0 &&
           (algorithm != KETLA_ALGORITHM_RAGGED ||
            !kt_ragged_slots(lane)->takes(lane, batch->kind, batch->dtype, block->rows,
                                          block->cols));
}

/* An SVD for values alone keeps the small ones of a graded block, which a reduction would lose. */
static bool has_a_gain(kt_lane *lane, const kt_batch *batch, ketla_algorithm algorithm) {
    const kt_ragged_table *slots = kt_ragged_slots(lane);
    bool serves = kt_ok(lane) && slots != NULL && slots->reduce != NULL &&
                  algorithm != KETLA_ALGORITHM_VENDOR && batch->kind != KT_BLOCK_QR &&
                  !(batch->kind == KT_BLOCK_SVD && batch->values_alone);
    for (int64_t i = 0; i < batch->count && serves; i++) {
        if (gains(lane, batch, algorithm, i)) {
            return true;
        }
    }
    return false;
}

/* A few small blocks cost nothing beside the larger ones, where their own kernel would run first.
 */
const bool *kt_choose_joint_blocks(kt_lane *lane, const kt_batch *batch,
                                   ketla_algorithm algorithm) {
    bool *chosen = has_a_gain(lane, batch, algorithm)
                       ? kt_host_scratch(lane, batch->count, sizeof *chosen)
                       : NULL;
    if (chosen == NULL) {
        return NULL;
    }
    int64_t others = 0;
    for (int64_t i = 0; i < batch->count; i++) {
        chosen[i] = gains(lane, batch, algorithm, i);
        others += !chosen[i];
    }
    bool takes_all =
        algorithm != KETLA_ALGORITHM_RAGGED && others <= kt_tuning_of(lane)->joint_max_small_blocks;
    int64_t total = KT_SMALL_WORKSPACE;
    for (int64_t i = 0; i < batch->count; i++) {
        int64_t bytes = chosen[i] || takes_all ? bytes_for(lane, batch, i) : -1;
        chosen[i] = bytes >= 0;
        total = kt_size_sum(total, kt_max(bytes, 0));
    }
    return total <= kt_scratch_available(lane, total) ? chosen : NULL;
}

kt_joint_reduction *kt_reduce_jointly(kt_lane *lane, const kt_batch *batch,
                                      const kt_block_task *tasks, const int64_t *blocks,
                                      int64_t count) {
    kt_joint_reduction *joint =
        kt_host_scratch(lane, 1, sizeof *joint + (size_t)count * sizeof *blocks);
    if (!kt_ok(lane)) {
        return NULL;
    }
    *joint = (kt_joint_reduction){
        batch, kt_ragged_slots(lane)->reduce(lane, batch->kind, tasks, count), count};
    for (int64_t task = 0; task < count; task++) {
        joint->blocks[task] = blocks[task];
    }
    return joint->reduction != NULL ? joint : NULL;
}

void kt_abandon_task(kt_joint_reduction *joint, int64_t task) {
    if (joint != NULL && task < joint->count) {
        joint->blocks[task] = -1;
    }
}

static kt_wanted_vectors wanted_of(const kt_batch *batch, int64_t i, bool all) {
    if (all) {
        return (kt_wanted_vectors){.highest = kt_block_order(&batch->blocks[i])};
    }
    int64_t lowest = batch->by_modulus ? kt_count_kept_negatives(batch, i) : 0;
    return (kt_wanted_vectors){batch->blocks[i].rank - lowest, lowest};
}

void kt_expand_jointly(kt_lane *lane, kt_joint_reduction *joint, bool all) {
    if (joint == NULL) {
        return;
    }
    kt_wanted_vectors *wanted = kt_host_scratch(lane, joint->count, sizeof *wanted);
    for (int64_t task = 0; task < joint->count && kt_ok(lane); task++) {
        int64_t i = joint->blocks[task];
        wanted[task] = i < 0 ? (kt_wanted_vectors){0} : wanted_of(joint->batch, i, all);
    }
    KT_CALL_SLOT(lane, true, kt_ragged_slots(lane)->expand(lane, joint->reduction, wanted));
}

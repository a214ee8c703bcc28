/* kt_factor_batch() has these stages:
 *
 *   stage_inputs       uploads all blocks that are on the host in one transfer
 *   start_tasks        hands the small blocks, the tasks, to the ragged kernel in one call
 *   factor_singly      meanwhile factors each other block by a single call (schedule.c)
 *   kt_reduce_jointly  reduces the mid-sized blocks together, as further tasks (joint.c)
 *   collect_tasks      fetches the tasks' values
 *   repeat_singly      gives single calls to the tasks that went wrong
 *
 * Eigenpairs that will be cut by modulus are then reordered (modulus_blocks.c). */
#include "dense/ragged/batch.h"

#include <math.h>
#include <stdatomic.h>

#include "core/call.h"
#include "core/primitives.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/common/packing.h"
#include "dense/common/single.h"
#include "dense/common/small.h"
#include "dense/ragged/arrow_blocks.h"
#include "dense/ragged/bidiagonal_blocks.h"
#include "dense/ragged/checks.h"
#include "dense/ragged/graded_blocks.h"
#include "dense/ragged/joint.h"
#include "dense/ragged/modulus_blocks.h"
#include "dense/ragged/schedule.h"

/* Each factor starts at a multiple of so many elements, as the vendors' products like. */
enum { ALIGNED_ELEMENTS = 4 };

/* Besides its own multiplications, a single call costs as much as so many more. */
static const double work_of_a_call = 3000;

typedef struct batch_job {
    const kt_batch *batch;
    const ketla_ragged_options *options;
    bool transposed;
    ketla_matrix *inputs; /* in the backend's memory */
    kt_block_task *tasks;
    int64_t *task_blocks, task_count;
    int64_t joint_count;  /* so many of the first tasks are reduced together */
    ketla_matrix numbers; /* the values of the tasks, in their places, and whether each failed */
    kt_pending_vectors pending;
    atomic_int fell_back;
} batch_job;

bool kt_read_batch_options(kt_lane *lane, int64_t count, const ketla_matrix *a,
                           const ketla_ragged_options *given, bool for_plan,
                           ketla_ragged_options *options) {
    kt_read_struct(lane, "options", given, options, sizeof *options);
    if (!for_plan && (options->weights != NULL || options->real_weights != NULL ||
                      options->min_ranks != NULL || options->count_multiplets != 0)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "options has weights or min_ranks, or counts multiplets, which are for a plan");
    }
    if (!for_plan && (options->starts != NULL || options->approximate_steps != 0)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "options has starts or approximate_steps, which are for a truncation");
    }
    if (options->bond != NULL) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "options has a bond, which is for the splits of a block tensor");
    }
    return kt_check_algorithm(lane, options->algorithm, 1U << KETLA_ALGORITHM_RAGGED) &&
           kt_check_range(lane, "triangle", options->triangle, KETLA_LOWER, KETLA_UPPER) &&
           kt_check_list(lane, "a", a, count);
}

/* Reserves room for a factor, with the spare columns of a scratch matrix. Returns its first
 * element. */
static int64_t take_elements(kt_batch *batch, int64_t rows, int64_t cols) {
    int64_t first = batch->element_count;
    int64_t elements = rows * (cols + kt_spare_columns(batch->dtype, cols));
    batch->element_count =
        kt_size_sum(first, (elements + ALIGNED_ELEMENTS - 1) / ALIGNED_ELEMENTS * ALIGNED_ELEMENTS);
    return first;
}

void kt_lay_out_batch(kt_lane *lane, const ketla_matrix *a, bool transposed, kt_batch *batch) {
    batch->dtype = batch->count > 0 ? a[0].dtype : KETLA_F64;
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        if (!kt_check_matrix(lane, "a", &a[i], batch->dtype, a[i].rows, a[i].cols) ||
            (batch->kind == KT_BLOCK_EIGH && !kt_check_square(lane, "a", &a[i]))) {
            kt_blame(lane, "block", i);
        }
        kt_batch_block *block = &batch->blocks[i];
        *block = (kt_batch_block){transposed ? a[i].cols : a[i].rows,
                                  transposed ? a[i].rows : a[i].cols, .values = batch->value_count};
        int64_t k = block->rank = kt_block_order(block);
        block->left = take_elements(batch, block->rows, k);
        block->right = batch->kind == KT_BLOCK_QR
                           ? take_elements(batch, k, block->cols)
                           : take_elements(batch, block->cols, batch->kind == KT_BLOCK_SVD ? k : 0);
        batch->value_count += batch->kind != KT_BLOCK_QR ? k : 0;
    }
}

static ketla_matrix stored(const kt_batch *batch, int64_t first, int64_t rows, int64_t cols) {
    ketla_matrix a = kt_rows(batch->store, first, rows * cols);
    a.rows = a.col_stride = rows;
    a.cols = cols;
    return a;
}

ketla_matrix kt_left_factor(const kt_batch *batch, int64_t i) {
    const kt_batch_block *block = &batch->blocks[i];
    return stored(batch, block->left, block->rows, kt_block_order(block));
}

ketla_matrix kt_right_factor(const kt_batch *batch, int64_t i) {
    const kt_batch_block *block = &batch->blocks[i];
    int64_t k = batch->kind == KT_BLOCK_EIGH ? 0 : kt_block_order(block);
    return batch->kind == KT_BLOCK_QR ? stored(batch, block->right, k, block->cols)
                                      : stored(batch, block->right, block->cols, k);
}

static void factor_singly(kt_lane *lane, void *argument, int64_t i) {
    batch_job *job = argument;
    const kt_batch *batch = job->batch;
    bool vendor = job->options->algorithm == KETLA_ALGORITHM_VENDOR;
    if (job->pending.forms != NULL && !kt_is_empty(job->pending.forms[i].left)) {
        if (kt_begin_bidiagonal_block(lane, batch, i, job->inputs[i], &job->pending.forms[i])) {
            return;
        }
        job->fell_back = vendor = true;
    }
    ketla_algorithm algorithm = vendor ? KETLA_ALGORITHM_VENDOR : KETLA_ALGORITHM_AUTO;
    ketla_matrix left = kt_left_factor(batch, i);
    ketla_matrix right = kt_right_factor(batch, i);
    bool vectors = !batch->values_alone;
    ketla_report report = {0};
    if (batch->kind == KT_BLOCK_QR) {
        kt_single_qr(lane, job->transposed, algorithm, vectors, job->inputs[i], left, right,
                     &report);
    } else {
        double *values = batch->values + batch->blocks[i].values;
        ketla_matrix w = ketla_vector(KETLA_F64, values, left.cols);
        if (batch->kind == KT_BLOCK_SVD) {
            kt_single_svd(lane, algorithm, vectors, job->inputs[i], left, w, ketla_adjoint(right),
                          &report);
        } else {
            ketla_eigh_options options = {.algorithm = algorithm, job->options->triangle};
            kt_single_eigh(lane, options, batch->truncated, job->inputs[i], w,
                           vectors ? &left : NULL, &report);
        }
        if (kt_ok(lane)) {
            kt_check_fits(lane, batch->kind == KT_BLOCK_SVD ? "s" : "w", batch->dtype,
                          fmax(fabs(values[0]), fabs(values[w.rows - 1])));
        }
    }
    job->fell_back |= report.fell_back;
}

static void start_tasks(kt_lane *lane, void *argument) {
    batch_job *job = argument;
    int64_t count = job->task_count - job->joint_count;
    KT_CALL_SLOT(lane, count > 0,
                 kt_ragged_slots(lane)->factor(lane, job->batch->kind,
                                               job->tasks + job->joint_count, count));
}

static void add_task(batch_job *job, int64_t i) {
    const kt_batch *batch = job->batch;
    bool upper = batch->kind == KT_BLOCK_EIGH && job->options->triangle == KETLA_UPPER;
    ketla_matrix a = job->transposed ? ketla_transpose(job->inputs[i]) : job->inputs[i];
    double *numbers = job->numbers.data;
    job->task_blocks[job->task_count] = i;
    job->tasks[job->task_count++] = (kt_block_task){
        upper ? ketla_adjoint(a) : a, kt_left_factor(batch, i).data, kt_right_factor(batch, i).data,
        numbers + batch->blocks[i].values, numbers + batch->value_count + i};
}

static kt_piece piece_for(const kt_batch *batch, int64_t i) {
    const kt_batch_block *block = &batch->blocks[i];
    return (kt_piece){i,
                      work_of_a_call +
                          (double)block->rows * (double)block->cols * (double)kt_block_order(block),
                      0};
}

/* A block that a kernel gave up on takes the single call, which has the fallbacks and the messages.
 * This lists those in the schedule, and leaves the others as the job's tasks. */
static void collect_tasks(kt_lane *lane, batch_job *job, kt_schedule *schedule) {
    const kt_batch *batch = job->batch;
    const double *numbers = kt_fetch_real(lane, job->numbers);
    schedule->start = NULL;
    schedule->stage = NULL;
    schedule->count = 0;
    int64_t solved = 0;
    for (int64_t task = 0; task < job->task_count && kt_ok(lane); task++) {
        int64_t i = job->task_blocks[task];
        const kt_batch_block *block = &batch->blocks[i];
        bool declined = task < job->joint_count && job->pending.joint == NULL;
        if (declined || numbers[batch->value_count + i] != 0) {
            schedule->pieces[schedule->count++] = piece_for(batch, i);
            job->fell_back = 1;
            kt_abandon_task(job->pending.joint, task);
            continue;
        }
        for (int64_t j = 0; j < kt_block_order(block) && batch->kind != KT_BLOCK_QR; j++) {
            batch->values[block->values + j] = numbers[block->values + j];
        }
        job->task_blocks[solved++] = i;
    }
    job->task_count = solved;
}

/* A graded or arrow matrix joins those blocks, since no kernel resolves its small eigenvalues. */
static void repeat_singly(kt_lane *lane, batch_job *job, kt_schedule *schedule) {
    const kt_batch *batch = job->batch;
    int64_t solved = batch->kind == KT_BLOCK_EIGH ? job->task_count : 0;
    int64_t others = kt_put_arrows_last(lane, batch, job->inputs, job->options->triangle,
                                        job->task_blocks, solved);
    for (int64_t k = others; k < solved; k++) {
        schedule->pieces[schedule->count++] = piece_for(batch, job->task_blocks[k]);
    }
    int64_t graded = kt_keep_graded_blocks(lane, batch, job->task_blocks, others);
    for (int64_t k = 0; k < graded; k++) {
        schedule->pieces[schedule->count++] = piece_for(batch, job->task_blocks[k]);
    }
    kt_run_schedule(lane, schedule);
}

static void finish_tasks(kt_lane *lane, batch_job *job, bool defers, kt_schedule *schedule) {
    kt_mark mark = kt_scratch_mark(lane);
    if (job->joint_count > 0) {
        job->pending.joint =
            kt_reduce_jointly(lane, job->batch, job->tasks, job->task_blocks, job->joint_count);
    }
    collect_tasks(lane, job, schedule);
    if (!defers || job->pending.joint == NULL) {
        kt_expand_jointly(lane, job->pending.joint, true);
        job->pending.joint = NULL;
        kt_scratch_release(lane, mark);
    }
    repeat_singly(lane, job, schedule);
}

static void stage_inputs(kt_lane *lane, const ketla_matrix *a, batch_job *job) {
    int64_t count = job->batch->count;
    job->inputs = kt_host_scratch(lane, count, sizeof *job->inputs);
    ketla_matrix **views = kt_host_scratch(lane, count, sizeof(ketla_matrix *));
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        job->inputs[i] = a[i];
        views[i] = &job->inputs[i];
    }
    kt_packing packing = kt_pack(lane, views, count);
    kt_upload_packed(lane, &packing);
}

static bool is_quick(kt_lane *lane, const batch_job *job, int64_t block) {
    return kt_small_wins(lane, job->batch->kind, job->inputs[block], true);
}

/* One thread block needs many sweeps for an eigenproblem near its limit. While such blocks are too
 * few to fill the device, they are done sooner by single calls. */
static bool has_few_slow_blocks(kt_lane *lane, const batch_job *job) {
    int64_t slow = 0;
    for (int64_t i = 0; i < job->batch->count && kt_ok(lane); i++) {
        slow += !kt_is_empty(job->inputs[i]) && !is_quick(lane, job, i);
    }
    int64_t percent = kt_tuning_of(lane)->slow_blocks_max_percent[job->batch->kind];
    return 100 * slow <= percent * kt_parallel_lanes(lane);
}

/* Makes each block a task, or a piece of the schedule. */
static void route_blocks(kt_lane *lane, batch_job *job, kt_schedule *schedule) {
    const kt_batch *batch = job->batch;
    ketla_algorithm algorithm = job->options->algorithm;
    const kt_ragged_table *slots =
        algorithm != KETLA_ALGORITHM_VENDOR ? kt_ragged_slots(lane) : NULL;
    int64_t most_tasks = slots != NULL ? batch->count : 0;
    job->tasks = kt_host_scratch(lane, most_tasks, sizeof *job->tasks);
    job->task_blocks = kt_host_scratch(lane, most_tasks, sizeof *job->task_blocks);
    job->numbers = kt_scratch(lane, KETLA_F64, batch->value_count + batch->count, slots != NULL);
    const bool *joint = kt_choose_joint_blocks(lane, batch, algorithm);
    for (int64_t i = 0; i < batch->count && joint != NULL; i++) {
        if (joint[i]) {
            add_task(job, i);
        }
    }
    job->joint_count = job->task_count;
    bool smallest_only =
        slots != NULL && algorithm != KETLA_ALGORITHM_RAGGED && has_few_slow_blocks(lane, job);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        const kt_batch_block *block = &batch->blocks[i];
        if (kt_block_order(block) == 0 || (joint != NULL && joint[i])) {
            continue;
        }
        if (slots != NULL && (smallest_only ? is_quick(lane, job, i)
                                            : slots->takes(lane, batch->kind, batch->dtype,
                                                           block->rows, block->cols))) {
            add_task(job, i);
        } else {
            schedule->pieces[schedule->count++] = piece_for(batch, i);
        }
    }
}

static kt_pending_vectors factor_batch(kt_lane *lane, const ketla_matrix *a, batch_job *job,
                                       bool defers, ketla_report *report) {
    const kt_batch *batch = job->batch;
    kt_mark mark = kt_scratch_mark(lane);
    stage_inputs(lane, a, job);
    kt_schedule schedule = {factor_singly, start_tasks, job,
                            kt_host_scratch(lane, batch->count, sizeof(kt_piece)),
                            .stage = "blocks"};
    route_blocks(lane, job, &schedule);
    if (defers && batch->kind == KT_BLOCK_SVD && job->joint_count == 0 && schedule.count > 0 &&
        job->options->algorithm != KETLA_ALGORITHM_VENDOR) {
        job->pending.forms = kt_make_bidiagonal_forms(lane, batch, job->inputs);
    }
    kt_progress(lane, "blocks", 0.0);
    kt_run_schedule(lane, &schedule);
    if (job->task_count > 0) {
        finish_tasks(lane, job, defers, &schedule);
    }
    kt_progress(lane, "blocks", 1.0);
    if (job->pending.joint == NULL && job->pending.forms == NULL) {
        kt_scratch_release(lane, mark);
    }
    if (batch->by_modulus) {
        kt_sort_values_by_modulus(lane, batch);
    }
    bool vendor = job->options->algorithm == KETLA_ALGORITHM_VENDOR;
    report->algorithm = vendor ? KETLA_ALGORITHM_VENDOR : KETLA_ALGORITHM_RAGGED;
    report->fell_back = job->fell_back;
    return job->pending;
}

void kt_factor_batch(kt_lane *lane, const ketla_matrix *a, bool transposed,
                     const ketla_ragged_options *options, const kt_batch *batch,
                     ketla_report *report) {
    batch_job job = {batch, options, .transposed = transposed};
    kt_form_pending_vectors(lane, batch, factor_batch(lane, a, &job, false, report), true);
}

/* A batch that is not truncated searches its eigenvectors for grading. */
kt_pending_vectors kt_factor_batch_for_cut(kt_lane *lane, const ketla_matrix *a,
                                           const ketla_ragged_options *options,
                                           const kt_batch *batch, ketla_report *report) {
    batch_job job = {batch, options, .transposed = false};
    bool reads_vectors = batch->kind == KT_BLOCK_EIGH && !batch->truncated;
    return factor_batch(lane, a, &job, !batch->may_be_recut && !reads_vectors, report);
}

void kt_form_pending_vectors(kt_lane *lane, const kt_batch *batch, kt_pending_vectors pending,
                             bool all) {
    kt_expand_jointly(lane, pending.joint, all);
    if (pending.forms != NULL) {
        kt_finish_bidiagonal_blocks(lane, batch, pending.forms);
    }
    if (batch->by_modulus) {
        kt_sort_vectors_by_modulus(lane, batch, all || batch->may_be_recut);
    }
}

#include "bench/ragged/shared_loop.h"

#include "bench/baseline.h"
#include "bench/inputs.h"

#include <omp.h>
#include <stdlib.h>

typedef struct host_loop {
    bench_rig host; /* owns the plans and the workspaces */
    bench_rig *source;
    vendor_routine routine;
    block_batch batch;
    vendor_plan *plans; /* a product is left = a right */
    void **workspaces;  /* one for each thread, which so stays in its cache */
} host_loop;

static int by_descending_size(const void *left, const void *right) {
    int64_t a = matrix_bytes(((const vendor_plan *)left)->a);
    int64_t b = matrix_bytes(((const vendor_plan *)right)->a);
    return (a < b) - (a > b);
}

static vendor_plan plan_block(bench_rig *host, vendor_routine routine, ketla_matrix block) {
    if (routine != VENDOR_GEMM) {
        return baseline_plan(host, routine, true, block);
    }
    return (vendor_plan){.input = block,
                         .a = rig_matrix(host, block.dtype, block.rows, block.cols),
                         .left = rig_zeros(host, block.dtype, block.rows, block.cols),
                         .right = make_gaussian(host, block.dtype, block.cols, block.cols, 1)};
}

static void make_plans(bench_rig *host, void *state) {
    host_loop *loop = state;
    int64_t count = loop->batch.count, workspace_size = 1;
    loop->plans = rig_host(host, count * (int64_t)sizeof *loop->plans);
    for (int64_t i = 0; i < count; i++) {
        ketla_matrix block = loop->batch.blocks[i];
        ketla_matrix copy = rig_matrix(host, block.dtype, block.rows, block.cols);
        loop->source->vendor->copy(loop->source, block, copy);
        loop->plans[i] = plan_block(host, loop->routine, copy);
        workspace_size = larger(workspace_size, loop->plans[i].workspace_size);
    }
    qsort(loop->plans, count, sizeof *loop->plans, by_descending_size);
    loop->workspaces = rig_host(host, host->info.threads * (int64_t)sizeof *loop->workspaces);
    for (int i = 0; i < host->info.threads; i++) {
        loop->workspaces[i] = rig_zeros(host, loop->plans->a.dtype, workspace_size, 1).data;
    }
}

/* The copies are made in parallel so that the threads are awake when the clock starts. */
static void restore_inputs(bench_rig *rig, void *state) {
    (void)rig;
    host_loop *loop = state;
    vendor_cpu_set_threads(1);
#pragma omp parallel for num_threads(loop->host.info.threads)
    for (int64_t i = 0; i < loop->batch.count; i++) {
        vendor_cpu.copy(&loop->host, loop->plans[i].input, loop->plans[i].a);
    }
}

static void run_plans(bench_rig *rig, void *state) {
    (void)rig;
    host_loop *loop = state;
#pragma omp parallel for schedule(dynamic) num_threads(loop->host.info.threads)
    for (int64_t i = 0; i < loop->batch.count; i++) {
        vendor_plan *plan = &loop->plans[i];
        if (loop->routine == VENDOR_GEMM) {
            vendor_cpu.gemm(&loop->host, 1, plan->a, plan->right, 0, plan->left);
        } else {
            plan->workspace = loop->workspaces[omp_get_thread_num()];
            vendor_cpu.run(&loop->host, plan);
        }
    }
}

static void check_infos(bench_rig *rig, void *state) {
    host_loop *loop = state;
    vendor_cpu_set_threads(loop->host.info.threads);
    for (int64_t i = 0; i < loop->batch.count; i++) {
        if (loop->plans[i].info != 0) {
            rig_fail(rig, "%s gave info %lld", vendor_cpu.names[loop->routine],
                     (long long)loop->plans[i].info);
        }
    }
}

static void close_host(bench_rig *rig, void *object) {
    (void)rig;
    host_loop *loop = object;
    rig_release(&loop->host, 0);
    rig_close(&loop->host);
}

contender shared_loop(bench_rig *rig, vendor_routine routine, block_batch batch, int *threads) {
    host_loop *loop = rig_object(rig, sizeof *loop, close_host);
    *loop = (host_loop){.source = rig, .routine = routine, .batch = batch};
    int wanted = rig->info.space == KETLA_HOST ? rig->info.threads : 0;
    if (!rig_open(&loop->host, "cpu", wanted, false) ||
        !rig_attempt(&loop->host, make_plans, loop)) {
        rig_fail(rig, "%s", loop->host.message);
    }
    *threads = loop->host.info.threads;
    return (contender){
        .before = restore_inputs, .run = run_plans, .after = check_infos, .state = loop};
}

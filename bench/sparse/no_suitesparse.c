/* The CPU's sparse baselines in a build without SuiteSparse, whose cases time Ketla alone. */
#include "bench/sparse/baseline.h"

static void decline(bench_rig *rig, sparse_plan *plan) {
    plan->name = "cholmod";
    rig_fail(rig, "this build has no SuiteSparse");
}

const sparse_vendor sparse_vendor_cpu = {.spgemm = decline, .spmm = decline, .transpose = decline};

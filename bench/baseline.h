/* The vendor's factorisations, ready to be timed or to give a reference. */
#ifndef KETLA_BENCH_BASELINE_H
#define KETLA_BENCH_BASELINE_H

#include "bench/timing.h"
#include "bench/vendor.h"

/* Makes the outputs and workspace for a plain input. cuSOLVER refuses a wide SVD, so that plan
 * factorises the adjoint, which is formed here and never timed. */
vendor_plan baseline_plan(bench_rig *rig, vendor_routine routine, bool vectors, ketla_matrix input);

/* The same for the lowest eigenpairs. */
vendor_plan baseline_lowest_plan(bench_rig *rig, int64_t count, ketla_matrix input);

/* Restoring the input and reading LAPACK's info stay outside the timed region. */
contender baseline_contender(vendor_plan *plan);

void baseline_run_once(bench_rig *rig, vendor_plan *plan);

/* The singular values or eigenvalues of a plain matrix, computed in double precision, on the host.
 */
const double *baseline_values(bench_rig *rig, vendor_routine routine, ketla_matrix input);

#endif

/* Strided batches of matrix products. */
#include <omp.h>

#include "backends/cpu/lapack.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/threads.h"

/* Up to so many multiplications, a product runs no faster on several threads. */
static const double largest_serial_product = 1 << 22;

static ketla_matrix member(ketla_matrix a, int64_t stride, int64_t index) {
    a.data = (char *)a.data + index * stride * ketla_dtype_size(a.dtype);
    return a;
}

typedef struct batch_job {
    ketla_scalar alpha, beta;
    ketla_matrix a, b, c;
    kt_mode batch;
    double work; /* of one product */
} batch_job;

static void multiply_members(kt_lane *lane, const batch_job *job, int64_t first, int64_t end) {
    const int64_t *strides = job->batch.strides;
    for (int64_t i = first; i < end; i++) {
        cpu_gemm(lane, job->alpha, member(job->a, strides[KT_A], i),
                 member(job->b, strides[KT_B], i), job->beta, member(job->c, strides[KT_C], i));
    }
}

/* Threads share the products. Large ones that would not come out even get all threads in BLAS. */
void cpu_gemm_batch(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b,
                    ketla_scalar beta, ketla_matrix c, kt_mode batch) {
    batch_job all = {alpha, beta, a, b, c, batch, (double)c.rows * (double)c.cols * (double)a.cols};
    int threads = cpu_loop_threads(
        lane, kt_size_product(batch.extent, (c.rows + c.cols) * a.cols + c.rows * c.cols));
    bool is_small = all.work <= largest_serial_product;
    int64_t shared = threads == 1 ? 0 : batch.extent - (is_small ? 0 : batch.extent % threads);
    if (!cpu_takes(lane, a) || !cpu_takes(lane, b) || !cpu_takes(lane, c)) {
        return;
    }
    if (shared > 0) {
#pragma omp parallel for num_threads(threads) schedule(static, 1)
        for (int share = 0; share < threads; share++) {
            multiply_members(lane, &all, shared * share / threads, shared * (share + 1) / threads);
        }
    }
    multiply_members(lane, &all, shared, batch.extent);
}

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

static void multiply_share(kt_lane *lane, const batch_job *job, int thread, int threads) {
    const int64_t *strides = job->batch.strides;
    int64_t share = (job->batch.extent + threads - 1) / threads;
    for (int64_t i = thread * share; i < kt_min((thread + 1) * share, job->batch.extent); i++) {
        cpu_gemm(lane, job->alpha, member(job->a, strides[KT_A], i),
                 member(job->b, strides[KT_B], i), job->beta, member(job->c, strides[KT_C], i));
    }
}

/* Threads share the products, unless those are large and would not come out even. */
void cpu_gemm_batch(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b,
                    ketla_scalar beta, ketla_matrix c, kt_mode batch) {
    batch_job all = {alpha, beta, a, b, c, batch, (double)c.rows * (double)c.cols * (double)a.cols};
    int threads = cpu_loop_threads(
        lane, kt_size_product(batch.extent, (c.rows + c.cols) * a.cols + c.rows * c.cols));
    bool across = all.work <= largest_serial_product || batch.extent % threads == 0 ||
                  batch.extent >= 8 * (int64_t)threads;
    if (!cpu_takes(lane, a) || !cpu_takes(lane, b) || !cpu_takes(lane, c)) {
        return;
    }
    if (!across || threads == 1) {
        multiply_share(lane, &all, 0, 1);
        return;
    }
#pragma omp parallel num_threads(threads)
    multiply_share(lane, &all, omp_get_thread_num(), omp_get_num_threads());
}

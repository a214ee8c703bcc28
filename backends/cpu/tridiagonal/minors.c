/* The leading minors of t - x follow p[i] = (d[i] - x) p[i - 1] - e[i - 1]^2 p[i - 2], and change
 * sign once for each eigenvalue below x. This needs no division, but has two hazards: two zeros in
 * a row, and leaving the range. A floor under the squares removes both. The neighbours of a zero
 * then have opposite signs, and a step shrinks a pair of minors by 2^-111 at the most, so they need
 * rescaling only now and then. */
#include "backends/cpu/tridiagonal/minors.h"

#include "backends/cpu/ranges.h"

static const double least_square = 0x1p-108;

enum {
    STEPS = 8,  /* between rescalings */
    VECTORS = 4 /* in flight, since each step waits for the one before */
};

/* The layout of a double. */
enum { SIGN_PLACE = 63, EXPONENT_PLACE = 52, EXPONENT_BIAS = 1023 };
static const uint64_t modulus_bits = INT64_MAX;

#define WIDTH 2
#define TARGET
#define MULTIPLY_SUBTRACT(a, b, c) ((a) * (b) - (c))
#define NAMED(name) name##_baseline
#include "backends/cpu/tridiagonal/minors_template.h"

#ifdef __x86_64__
#include <immintrin.h>

#define WIDTH 4
#define TARGET __attribute__((target("avx2,fma")))
#define MULTIPLY_SUBTRACT _mm256_fmsub_pd
#define NAMED(name) name##_avx2
#include "backends/cpu/tridiagonal/minors_template.h"

#define WIDTH 8
#define TARGET __attribute__((target("avx512f")))
#define MULTIPLY_SUBTRACT _mm512_fmsub_pd
#define NAMED(name) name##_avx512
#include "backends/cpu/tridiagonal/minors_template.h"
#endif

static cpu_minors widest_kernel(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f")) {
        return (cpu_minors){.batch = batch_avx512, .sample_batch = sample_batch_avx512};
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        return (cpu_minors){.batch = batch_avx2, .sample_batch = sample_batch_avx2};
    }
#endif
    return (cpu_minors){.batch = batch_baseline, .sample_batch = sample_batch_baseline};
}

cpu_minors cpu_prepare_minors(kt_lane *lane, ketla_matrix t) {
    const double *offdiagonal = (const double *)t.data + kt_leading(t);
    double *squares = lane->workspace(lane, KETLA_DEVICE, kt_bytes(KETLA_F64, t.rows, 1));
    for (int64_t i = 0; squares != NULL && i < t.rows; i++) {
        double square = i > 0 ? offdiagonal[i - 1] * offdiagonal[i - 1] : 0;
        squares[i] = square > least_square ? square : least_square;
    }
    cpu_minors minors = widest_kernel();
    minors.order = t.rows;
    minors.diagonal = t.data;
    minors.squares = squares;
    return minors;
}

typedef struct sample_job {
    const cpu_minors *minors;
    cpu_sample *samples;
} sample_job;

static void sample_batches(void *argument, cpu_range range) {
    const sample_job *job = argument;
    for (int64_t i = range.first; i < range.end; i++) {
        job->minors->sample_batch(job->minors, job->samples + i * job->minors->batch);
    }
}

void cpu_sample_minors(const kt_lane *lane, const cpu_minors *minors, int64_t count,
                       cpu_sample *samples) {
    sample_job job = {minors, samples};
    cpu_for_ranges(cpu_loop_threads(lane, kt_size_product(minors->order, count)),
                   count / minors->batch, kt_counting(), sample_batches, &job);
}

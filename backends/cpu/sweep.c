#include "backends/cpu/sweep.h"

#include "backends/cpu/slots.h"
#include "backends/cpu/small_gemm.h"

enum { GROUP = 4, CACHED_BYTES = 192 << 10 };

#ifdef __x86_64__
#define TEMPLATE "backends/cpu/sweep_template.h"
#include "backends/cpu/each_vector.h"
#endif

static void sweep_by_blas(const cpu_sweep *s) {
    ketla_matrix a = s->a;
    int64_t width = kt_max(GROUP, CACHED_BYTES / kt_bytes(a.dtype, a.rows, 1) / GROUP * GROUP);
    int64_t lower = a.rows - s->skipped;
    for (int64_t j = 0; j < a.cols; j += width) {
        ketla_matrix columns = kt_columns(a, j, kt_min(width, a.cols - j));
        if (s->x != NULL) {
            cpu_product(s->alpha, ketla_adjoint(columns),
                        ketla_vector(a.dtype, (void *)s->x, a.rows), ketla_real(1),
                        kt_rows(ketla_vector(a.dtype, s->dots, a.cols), j, columns.cols));
        }
        if (s->factors != NULL && lower > 0) {
            cpu_product(s->beta, kt_rows(columns, s->skipped, lower),
                        kt_rows(ketla_vector(a.dtype, (void *)s->factors, a.cols), j, columns.cols),
                        ketla_real(1), ketla_vector(a.dtype, s->y, lower));
        }
    }
}

void cpu_run_sweep(const cpu_sweep *sweep) {
    if (kt_is_empty(sweep->a)) {
        return;
    }
#ifdef __x86_64__
    bool single = kt_is_single(sweep->a.dtype);
    switch (cpu_small_gemm_bits()) {
    case 512:
        (single ? sweep_avx512_f32 : sweep_avx512_f64)(sweep);
        return;
    case 256:
        (single ? sweep_avx2_f32 : sweep_avx2_f64)(sweep);
        return;
    default:
        break;
    }
#endif
    sweep_by_blas(sweep);
}

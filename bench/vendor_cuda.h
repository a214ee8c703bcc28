/* What the dense and the sparse CUDA baselines share. */
#ifndef KETLA_BENCH_VENDOR_CUDA_H
#define KETLA_BENCH_VENDOR_CUDA_H

#include "ketla/types.h"

#include <cuda_runtime_api.h>
#include <library_types.h>

static inline cudaDataType cuda_type(ketla_dtype dtype) {
    static const cudaDataType types[] = {[KETLA_F32] = CUDA_R_32F,
                                         [KETLA_F64] = CUDA_R_64F,
                                         [KETLA_C64] = CUDA_C_32F,
                                         [KETLA_C128] = CUDA_C_64F};
    return types[dtype];
}

#endif

/* Making a device current for the length of a call, through the driver's stack of contexts.
 *
 * cudaSetDevice() will not do: setting the caller's device again would create a context there, and
 * take memory on device 0 in every process that only wants another. */
#ifndef KETLA_BACKENDS_CUDA_DRIVER_H
#define KETLA_BACKENDS_CUDA_DRIVER_H

#include <cuda.h>

#include "core/backend.h"

/* The device's primary context, which is kept for good, since matrices outlive lanes. Call it once
 * the runtime has found a driver. Gives null after failing the lane. */
CUcontext cuda_primary_context(kt_lane *lane, int ordinal);

bool cuda_push_context(CUcontext context);
void cuda_pop_context(void);

#endif

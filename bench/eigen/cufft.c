/* cuFFT is large and makes one input only, so it is loaded when that is asked for. */
#include "bench/eigen/fourier.h"

#include <cufft.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef struct cuda_fourier_plan {
    cufftResult (*create)(cufftHandle *, int, cufftType, int);
    cufftResult (*set_stream)(cufftHandle, cudaStream_t);
    cufftResult (*execute)(cufftHandle, cufftDoubleComplex *, cufftDoubleComplex *, int);
    cufftResult (*destroy)(cufftHandle);
    cufftHandle handle;
    bool created;
} cuda_fourier_plan;

static void check_fft(bench_rig *rig, cufftResult status, const char *call) {
    if (status != CUFFT_SUCCESS) {
        rig_fail(rig, "%s: cuFFT status %d", call, (int)status);
    }
}

static void find_function(bench_rig *rig, const char *name, void *function) {
    char file[32];
    snprintf(file, sizeof file, "libcufft.so.%d", CUFFT_VER_MAJOR);
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    void *address = library != NULL ? dlsym(library, name) : NULL;
    if (address == NULL) {
        rig_fail(rig, "%s", dlerror());
    }
    memcpy(function, &address, sizeof address);
}

static void release_plan(bench_rig *rig, void *object) {
    (void)rig;
    cuda_fourier_plan *plan = object;
    if (plan->created) {
        (void)plan->destroy(plan->handle);
    }
}

void *plan_cuda_fourier(bench_rig *rig, ketla_matrix a) {
    cuda_fourier_plan *plan = rig_object(rig, sizeof *plan, release_plan);
    find_function(rig, "cufftPlan1d", &plan->create);
    find_function(rig, "cufftSetStream", &plan->set_stream);
    find_function(rig, "cufftExecZ2Z", &plan->execute);
    find_function(rig, "cufftDestroy", &plan->destroy);
    check_fft(rig, plan->create(&plan->handle, (int)a.rows, CUFFT_Z2Z, (int)a.cols), "cufftPlan1d");
    plan->created = true;
    check_fft(rig, plan->set_stream(plan->handle, rig->info.stream), "cufftSetStream");
    return plan;
}

void cuda_fourier(bench_rig *rig, void *plan, ketla_matrix a) {
    cuda_fourier_plan *own = plan;
    check_fft(rig, own->execute(own->handle, a.data, a.data, CUFFT_FORWARD), "cufftExecZ2Z");
}

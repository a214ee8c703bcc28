#include "backends/cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* Looked up, not linked, so that the plugin loads without a driver and can say what is missing. */
static struct {
    bool found;
    CUresult (*get_device)(CUdevice *device, int ordinal);
    CUresult (*retain)(CUcontext *context, CUdevice device);
    CUresult (*push)(CUcontext context);
    CUresult (*pop)(CUcontext *context);
} driver;

static bool look_up(void *library, const char *name, void *function) {
    void *symbol = dlsym(library, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

static void load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    driver.found = library != NULL && look_up(library, "cuDeviceGet", &driver.get_device) &&
                   look_up(library, "cuDevicePrimaryCtxRetain", &driver.retain) &&
                   look_up(library, "cuCtxPushCurrent_v2", &driver.push) &&
                   look_up(library, "cuCtxPopCurrent_v2", &driver.pop);
}

CUcontext cuda_primary_context(kt_lane *lane, int ordinal) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    CUdevice device = 0;
    CUcontext context = NULL;
    CUresult result = driver.found ? driver.get_device(&device, ordinal) : CUDA_ERROR_NOT_FOUND;
    result = result == CUDA_SUCCESS ? driver.retain(&context, device) : result;
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        lane->fail(lane, KETLA_ERROR_MEMORY, "device %d is out of memory", ordinal);
    } else if (result != CUDA_SUCCESS) {
        lane->fail(lane, KETLA_ERROR_UNAVAILABLE,
                   "the cuda backend cannot use device %d: the driver gave error %d", ordinal,
                   result);
    }
    return result == CUDA_SUCCESS ? context : NULL;
}

bool cuda_push_context(CUcontext context) {
    return driver.push(context) == CUDA_SUCCESS;
}

void cuda_pop_context(void) {
    CUcontext context = NULL;
    driver.pop(&context);
}

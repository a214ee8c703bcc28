/* The vendor's sparse product, by cuSPARSE's generic SpGEMM. */
#include "backends/cuda/sparse/slots.h"
#include "backends/cuda/vendor.h"

typedef struct product_call {
    cusparseHandle_t handle;
    cusparseSpMatDescr_t a, b, c;
    cusparseSpGEMMDescr_t state;
    cudaDataType type;
    const void *one, *zero;
} product_call;

#define OPERANDS(call)                                                                             \
    (call)->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,            \
        (call)->one, (call)->a, (call)->b, (call)->zero, (call)->c, (call)->type,                  \
        CUSPARSE_SPGEMM_DEFAULT, (call)->state

/* A lack of resources is a refusal, which a smaller piece may mend. */
static bool check(kt_lane *lane, const char *name, cusparseStatus_t result) {
    bool failed =
        result != CUSPARSE_STATUS_SUCCESS && result != CUSPARSE_STATUS_INSUFFICIENT_RESOURCES;
    if (failed && (cuda_is_exhausted() || result == CUSPARSE_STATUS_ALLOC_FAILED)) {
        lane->fail(lane, KETLA_ERROR_MEMORY, "out of device memory in cuSPARSE's %s", name);
    } else if (failed) {
        lane->fail(lane, KETLA_ERROR_BACKEND, "cuSPARSE's %s failed: %s", name,
                   cusparseGetErrorString(result));
    }
    return result == CUSPARSE_STATUS_SUCCESS && lane->status == KETLA_OK;
}

/* Made on first use, as few programs ask for it. */
static bool get_handle(kt_lane *lane, cusparseHandle_t *handle) {
    cuda_lane *state = cuda_state(lane);
    if (state->sparse == NULL && !(cuda_can_load(lane, (uintptr_t)cusparseCreate) &&
                                   check(lane, "cusparseCreate", cusparseCreate(&state->sparse)))) {
        state->sparse = NULL;
        return false;
    }
    *handle = state->sparse;
    return check(lane, "SetStream", cusparseSetStream(*handle, lane->stream));
}

static bool describe(kt_lane *lane, ketla_sparse a, cusparseSpMatDescr_t *descriptor) {
    return check(lane, "CreateCsr",
                 cusparseCreateCsr(descriptor, a.rows, a.cols, a.count, a.offsets, a.col_indices,
                                   a.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                   CUSPARSE_INDEX_BASE_ZERO, cuda_type(a.dtype)));
}

static bool multiply(kt_lane *lane, const product_call *call, ketla_sparse c) {
    size_t bytes[2] = {0, 0};
    ketla_matrix values = ketla_vector(c.dtype, c.values, c.count);
    if (!check(lane, "SpGEMM", cusparseSpGEMM_workEstimation(OPERANDS(call), &bytes[0], NULL))) {
        return false;
    }
    void *buffer = lane->workspace(lane, KETLA_DEVICE, (int64_t)bytes[0]);
    if (!cuda_can_call(lane, "SpGEMM_workEstimation", values, values) ||
        !check(lane, "SpGEMM", cusparseSpGEMM_workEstimation(OPERANDS(call), &bytes[0], buffer)) ||
        !check(lane, "SpGEMM", cusparseSpGEMM_compute(OPERANDS(call), &bytes[1], NULL))) {
        return false;
    }
    buffer = lane->workspace(lane, KETLA_DEVICE, (int64_t)bytes[1]);
    int64_t rows = 0;
    int64_t cols = 0;
    int64_t count = 0;
    return cuda_can_call(lane, "SpGEMM_compute", values, values) &&
           check(lane, "SpGEMM", cusparseSpGEMM_compute(OPERANDS(call), &bytes[1], buffer)) &&
           check(lane, "SpMatGetSize", cusparseSpMatGetSize(call->c, &rows, &cols, &count)) &&
           count == c.count &&
           check(lane, "CsrSetPointers",
                 cusparseCsrSetPointers(call->c, c.offsets, c.col_indices, c.values)) &&
           check(lane, "SpGEMM", cusparseSpGEMM_copy(OPERANDS(call)));
}

bool cuda_vendor_product(kt_lane *lane, ketla_sparse a, ketla_sparse b, ketla_sparse c) {
    static const _Alignas(16) double doubles[4] = {1, 0, 0, 0};
    static const _Alignas(16) float floats[4] = {1, 0, 0, 0};
    product_call call = {.type = cuda_type(c.dtype),
                         .one = kt_is_single(c.dtype) ? (const void *)floats : doubles,
                         .zero = &doubles[2]};
    ketla_sparse unsized = ketla_csr(c.dtype, c.rows, c.cols, 0, 32, c.offsets, NULL, NULL);
    bool done = get_handle(lane, &call.handle) && describe(lane, a, &call.a) &&
                describe(lane, b, &call.b) && describe(lane, unsized, &call.c) &&
                check(lane, "SpGEMM_createDescr", cusparseSpGEMM_createDescr(&call.state)) &&
                multiply(lane, &call, c);
    if (call.state != NULL) {
        cusparseSpGEMM_destroyDescr(call.state);
    }
    const cusparseSpMatDescr_t descriptors[] = {call.a, call.b, call.c};
    for (int i = 0; i < 3 && descriptors[i] != NULL; i++) {
        cusparseDestroySpMat(descriptors[i]);
    }
    return done;
}

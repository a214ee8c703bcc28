/* cuSPARSE, called directly with its default algorithms, on the context's stream. */
#include "bench/sparse/baseline.h"
#include "bench/vendor_cuda.h"

#include <cusparse.h>

#define AS_IS CUSPARSE_OPERATION_NON_TRANSPOSE

typedef struct device_buffer {
    void *data;
    size_t bytes;
} device_buffer;

typedef struct cusparse_call {
    sparse_plan *plan;
    cusparseHandle_t handle;
    cudaDataType type;
    const void *one, *zero;
    cusparseSpMatDescr_t a, b, c;
    cusparseSpGEMMDescr_t product;
    cusparseDnVecDescr_t x_vector, y_vector;
    cusparseDnMatDescr_t x, y;
    device_buffer buffer, second_buffer;
} cusparse_call;

static void check(bench_rig *rig, cusparseStatus_t status, const char *call) {
    if (status != CUSPARSE_STATUS_SUCCESS) {
        (void)cudaGetLastError(); /* or Ketla's next launch would take the blame */
        rig_fail(rig, "%s: %s", call, cusparseGetErrorString(status));
    }
}

#define CALL(function, ...) check(rig, function(__VA_ARGS__), #function)

/* cuSPARSE prints a complaint when it is asked to destroy nothing. */
#define DESTROY(function, object) ((object) != NULL ? (void)function(object) : (void)0)

static void forget_product(cusparse_call *call) {
    DESTROY(cusparseSpGEMM_destroyDescr, call->product);
    DESTROY(cusparseDestroySpMat, call->c);
    call->product = NULL;
    call->c = NULL;
}

static void release_call(bench_rig *rig, void *state) {
    (void)rig;
    cusparse_call *call = state;
    forget_product(call);
    DESTROY(cusparseDestroySpMat, call->a);
    DESTROY(cusparseDestroySpMat, call->b);
    DESTROY(cusparseDestroyDnVec, call->x_vector);
    DESTROY(cusparseDestroyDnVec, call->y_vector);
    DESTROY(cusparseDestroyDnMat, call->x);
    DESTROY(cusparseDestroyDnMat, call->y);
    DESTROY(cusparseDestroy, call->handle);
}

static void describe(bench_rig *rig, ketla_sparse a, cusparseSpMatDescr_t *descriptor) {
    CALL(cusparseCreateCsr, descriptor, a.rows, a.cols, a.count, a.offsets, a.col_indices, a.values,
         CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, cuda_type(a.dtype));
}

static cusparse_call *new_call(bench_rig *rig, sparse_plan *plan,
                               void (*run)(bench_rig *rig, void *state)) {
    static const cuComplex single_one = {1, 0};
    static const cuDoubleComplex double_one = {1, 0}, zero = {0, 0};
    cusparse_call *call = rig_object(rig, sizeof *call, release_call);
    call->plan = plan;
    call->type = cuda_type(plan->a.dtype);
    call->one = is_single(plan->a.dtype) ? (const void *)&single_one : (const void *)&double_one;
    call->zero = &zero;
    plan->side = (contender){.run = run, .state = call};
    CALL(cusparseCreate, &call->handle);
    CALL(cusparseSetStream, call->handle, rig->info.stream);
    describe(rig, plan->a, &call->a);
    return call;
}

/* Never null, which would turn a call of SpGEMM into a query. */
static void *reserve(bench_rig *rig, sparse_plan *plan, device_buffer *buffer, size_t bytes) {
    if (buffer->data == NULL || bytes > buffer->bytes) {
        buffer->data = rig_matrix(rig, KETLA_F64, (int64_t)(bytes / sizeof(double)) + 1, 1).data;
        plan->buffer_bytes += (int64_t)(bytes - buffer->bytes);
        buffer->bytes = bytes;
    }
    return buffer->data;
}

/* A descriptor serves one product, so each run gets new ones, outside the timed region. */
static void begin_product(bench_rig *rig, void *state) {
    cusparse_call *call = state;
    ketla_sparse empty = call->plan->c;
    empty.count = 0;
    empty.col_indices = empty.values = NULL;
    forget_product(call);
    describe(rig, empty, &call->c);
    CALL(cusparseSpGEMM_createDescr, &call->product);
}

/* The size that compute asks for is an upper bound. It may be given less, and says if that is too
 * little. A tenth of the free memory is left for the result. */
static size_t affordable(size_t bytes) {
    size_t free_bytes = 0, total_bytes = 0;
    if (cudaMemGetInfo(&free_bytes, &total_bytes) != cudaSuccess) {
        return bytes;
    }
    return (size_t)smaller((int64_t)bytes, (int64_t)(free_bytes - free_bytes / 10));
}

#define PRODUCT_STEP(function, ...)                                                                \
    CALL(function, call->handle, AS_IS, AS_IS, call->one, call->a, call->b, call->zero, call->c,   \
         call->type, CUSPARSE_SPGEMM_DEFAULT, __VA_ARGS__)

/* Only the first run, which is never timed, allocates. */
static void run_product(bench_rig *rig, void *state) {
    cusparse_call *call = state;
    sparse_plan *plan = call->plan;
    size_t first_bytes = 0, second_bytes = 0;
    PRODUCT_STEP(cusparseSpGEMM_workEstimation, call->product, &first_bytes, NULL);
    void *first = reserve(rig, plan, &call->buffer, first_bytes);
    PRODUCT_STEP(cusparseSpGEMM_workEstimation, call->product, &first_bytes, first);
    PRODUCT_STEP(cusparseSpGEMM_compute, call->product, &second_bytes, NULL);
    second_bytes =
        call->second_buffer.data != NULL ? call->second_buffer.bytes : affordable(second_bytes);
    void *second = reserve(rig, plan, &call->second_buffer, second_bytes);
    PRODUCT_STEP(cusparseSpGEMM_compute, call->product, &second_bytes, second);
    int64_t rows = 0, cols = 0, count = 0;
    CALL(cusparseSpMatGetSize, call->c, &rows, &cols, &count);
    if (count < (plan->products > 0) || count > plan->products) {
        rig_fail(rig, "it counts %lld entries", (long long)count);
    }
    if (count > plan->c.capacity) {
        ketla_sparse room = rig_csr(rig, plan->c.dtype, 0, cols, count);
        plan->c.col_indices = room.col_indices;
        plan->c.values = room.values;
        plan->c.capacity = count;
    }
    plan->c.count = count;
    CALL(cusparseCsrSetPointers, call->c, plan->c.offsets, plan->c.col_indices, plan->c.values);
    PRODUCT_STEP(cusparseSpGEMM_copy, call->product);
}

static void plan_spgemm(bench_rig *rig, sparse_plan *plan) {
    plan->name = "cusparseSpGEMM";
    /* It has been seen to return an empty matrix then, and a fault would end the whole run. */
    if (plan->products > INT32_MAX) {
        rig_fail(rig, "not called, as %.2g products overflow its 32-bit count",
                 (double)plan->products);
    }
    cusparse_call *call = new_call(rig, plan, run_product);
    plan->side.before = begin_product;
    plan->c = rig_csr(rig, plan->a.dtype, plan->a.rows, plan->b.cols, 0);
    describe(rig, plan->b, &call->b);
}

#define SPMV_STEP(function, last)                                                                  \
    CALL(function, call->handle, AS_IS, call->one, call->a, call->x_vector, call->zero,            \
         call->y_vector, call->type, CUSPARSE_SPMV_ALG_DEFAULT, last)

static void run_spmv(bench_rig *rig, void *state) {
    cusparse_call *call = state;
    SPMV_STEP(cusparseSpMV, call->buffer.data);
}

static void plan_spmv(bench_rig *rig, sparse_plan *plan) {
    plan->name = "cusparseSpMV";
    cusparse_call *call = new_call(rig, plan, run_spmv);
    CALL(cusparseCreateDnVec, &call->x_vector, plan->x.rows, plan->x.data, call->type);
    CALL(cusparseCreateDnVec, &call->y_vector, plan->y.rows, plan->y.data, call->type);
    size_t bytes = 0;
    SPMV_STEP(cusparseSpMV_bufferSize, &bytes);
    reserve(rig, plan, &call->buffer, bytes);
#if CUSPARSE_VERSION >= 12300 /* that of CUDA 12.4 */
    SPMV_STEP(cusparseSpMV_preprocess, call->buffer.data);
#endif
}

#define SPMM_STEP(function, last)                                                                  \
    CALL(function, call->handle, AS_IS, AS_IS, call->one, call->a, call->x, call->zero, call->y,   \
         call->type, CUSPARSE_SPMM_ALG_DEFAULT, last)

static void run_spmm(bench_rig *rig, void *state) {
    cusparse_call *call = state;
    SPMM_STEP(cusparseSpMM, call->buffer.data);
}

static void describe_dense(bench_rig *rig, ketla_matrix a, cusparseDnMatDescr_t *descriptor) {
    bool by_rows = a.row_stride != 1;
    CALL(cusparseCreateDnMat, descriptor, a.rows, a.cols, by_rows ? a.row_stride : a.col_stride,
         a.data, cuda_type(a.dtype), by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
}

static void plan_spmm(bench_rig *rig, sparse_plan *plan) {
    if (plan->x.cols == 1) {
        plan_spmv(rig, plan);
        return;
    }
    plan->name = "cusparseSpMM";
    cusparse_call *call = new_call(rig, plan, run_spmm);
    describe_dense(rig, plan->x, &call->x);
    describe_dense(rig, plan->y, &call->y);
    size_t bytes = 0;
    SPMM_STEP(cusparseSpMM_bufferSize, &bytes);
    reserve(rig, plan, &call->buffer, bytes);
    SPMM_STEP(cusparseSpMM_preprocess, call->buffer.data);
}

#define TRANSPOSE_STEP(function, a, c, last)                                                       \
    CALL(function, call->handle, (int)(a).rows, (int)(a).cols, (int)(a).count, (a).values,         \
         (a).offsets, (a).col_indices, (c).values, (c).offsets, (c).col_indices, call->type,       \
         CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1, last)

static void run_transpose(bench_rig *rig, void *state) {
    cusparse_call *call = state;
    TRANSPOSE_STEP(cusparseCsr2cscEx2, call->plan->a, call->plan->c, call->buffer.data);
}

static void plan_transpose(bench_rig *rig, sparse_plan *plan) {
    plan->name = "Csr2cscEx2";
    cusparse_call *call = new_call(rig, plan, run_transpose);
    size_t bytes = 0;
    TRANSPOSE_STEP(cusparseCsr2cscEx2_bufferSize, plan->a, plan->c, &bytes);
    reserve(rig, plan, &call->buffer, bytes);
}

const sparse_vendor sparse_vendor_cuda = {
    .spgemm = plan_spgemm, .spmm = plan_spmm, .transpose = plan_transpose};

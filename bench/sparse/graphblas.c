/* SuiteSparse:GraphBLAS's product. The library has some 180 MB, so nothing links it. */
#include "bench/sparse/baseline.h"

#ifdef BENCH_HAVE_GRAPHBLAS

#include <GraphBLAS.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTIONS(X)                                                                               \
    X(GrB_init)                                                                                    \
    X(GxB_Global_Option_set)                                                                       \
    X(GrB_Matrix_new)                                                                              \
    X(GxB_Matrix_pack_CSR)                                                                         \
    X(GrB_mxm)                                                                                     \
    X(GrB_Matrix_wait)                                                                             \
    X(GrB_Matrix_nvals)                                                                            \
    X(GrB_Matrix_free)

/* GraphBLAS can be started only once in a process, so it stays loaded. */
static struct {
    void *handle;
    bool started;
#define DECLARE(name) __typeof__(name) *(name);
    FUNCTIONS(DECLARE)
} library;

static bool find_function(const char *name, void *pointer) {
    void *address = dlsym(library.handle, name);
    memcpy(pointer, &address, sizeof address);
    return address != NULL;
}

static bool find_functions(void) {
    bool found = true;
#define FIND(name) found = found && find_function(#name, &library.name);
    FUNCTIONS(FIND)
    return found;
}

const char *graphblas_unavailable(void) {
    if (library.handle == NULL) {
        char name[32];
        snprintf(name, sizeof name, "libgraphblas.so.%d", GxB_IMPLEMENTATION_MAJOR);
        library.handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
        library.started = library.handle != NULL && find_functions() &&
                          library.GrB_init(GrB_NONBLOCKING) == GrB_SUCCESS;
    }
    return library.started ? NULL : "libgraphblas could not be loaded";
}

static void check(bench_rig *rig, GrB_Info info, const char *call) {
    if (info != GrB_SUCCESS) {
        rig_fail(rig, "%s: status %d", call, (int)info);
    }
}

#define CALL(function, ...) check(rig, library.function(__VA_ARGS__), #function)

static void *find_variable(bench_rig *rig, const char *name) {
    void *address = dlsym(library.handle, name);
    if (address == NULL) {
        rig_fail(rig, "libgraphblas lacks %s", name);
    }
    return address;
}

typedef struct graphblas_call {
    sparse_plan *plan;
    GrB_Type type;
    GrB_Semiring semiring;
    GrB_Matrix a, b, c;
    GrB_Index *offsets, *cols; /* these three until a matrix takes them over */
    void *values;
} graphblas_call;

static void release_call(bench_rig *rig, void *state) {
    (void)rig;
    graphblas_call *call = state;
    library.GrB_Matrix_free(&call->a);
    library.GrB_Matrix_free(&call->b);
    library.GrB_Matrix_free(&call->c);
    free(call->offsets);
    free(call->cols);
    free(call->values);
}

static void pack(bench_rig *rig, graphblas_call *call, ketla_sparse a, GrB_Matrix *matrix) {
    int64_t value_size = ketla_dtype_size(a.dtype), index_size = sizeof(GrB_Index);
    size_t offset_bytes = (a.rows + 1) * index_size, col_bytes = (a.count + 1) * index_size;
    size_t value_bytes = larger(a.count * value_size, 1);
    call->offsets = malloc(offset_bytes);
    call->cols = malloc(col_bytes);
    call->values = malloc(value_bytes);
    if (call->offsets == NULL || call->cols == NULL || call->values == NULL) {
        rig_fail(rig, "no host memory for its operands");
    }
    for (int64_t i = 0; i <= a.rows; i++) {
        call->offsets[i] = ((const int32_t *)a.offsets)[i];
    }
    for (int64_t p = 0; p < a.count; p++) {
        call->cols[p] = ((const int32_t *)a.col_indices)[p];
    }
    memcpy(call->values, a.values, a.count * value_size);
    const bool iso = false, jumbled = false;
    CALL(GrB_Matrix_new, matrix, call->type, a.rows, a.cols);
    CALL(GxB_Matrix_pack_CSR, *matrix, &call->offsets, &call->cols, &call->values, offset_bytes,
         col_bytes, value_bytes, iso, jumbled, NULL);
}

/* The wait sorts the rows, which GrB_mxm may leave undone. */
static void run_product(bench_rig *rig, void *state) {
    graphblas_call *call = state;
    sparse_plan *plan = call->plan;
    GrB_Index count = 0;
    CALL(GrB_Matrix_new, &call->c, call->type, plan->a.rows, plan->b.cols);
    CALL(GrB_mxm, call->c, NULL, NULL, call->semiring, call->a, call->b != NULL ? call->b : call->a,
         NULL);
    CALL(GrB_Matrix_wait, call->c, GrB_MATERIALIZE);
    CALL(GrB_Matrix_nvals, &count, call->c);
    CALL(GrB_Matrix_free, &call->c);
    plan->c.count = (int64_t)count;
}

void graphblas_spgemm(bench_rig *rig, sparse_plan *plan) {
    static const char *const types[2][2] = {{"GrB_FP64", "GrB_FP32"}, {"GxB_FC64", "GxB_FC32"}};
    static const char *const semirings[2][2] = {
        {"GrB_PLUS_TIMES_SEMIRING_FP64", "GrB_PLUS_TIMES_SEMIRING_FP32"},
        {"GxB_PLUS_TIMES_FC64", "GxB_PLUS_TIMES_FC32"}};
    bool is_complex = ketla_dtype_is_complex(plan->a.dtype), single = is_single(plan->a.dtype);
    plan->name = "GrB_mxm";
    graphblas_call *call = rig_object(rig, sizeof *call, release_call);
    call->plan = plan;
    call->type = *(GrB_Type *)find_variable(rig, types[is_complex][single]);
    call->semiring = *(GrB_Semiring *)find_variable(rig, semirings[is_complex][single]);
    CALL(GxB_Global_Option_set, GxB_GLOBAL_NTHREADS, (int)rig->info.threads);
    pack(rig, call, plan->a, &call->a);
    if (plan->b.values != plan->a.values) {
        pack(rig, call, plan->b, &call->b);
    }
    plan->side = (contender){.run = run_product, .state = call};
}

#else

const char *graphblas_unavailable(void) {
    return "built without GraphBLAS.h, which libgraphblas-dev has";
}

void graphblas_spgemm(bench_rig *rig, sparse_plan *plan) {
    plan->name = "GrB_mxm";
    rig_fail(rig, "%s", graphblas_unavailable());
}

#endif

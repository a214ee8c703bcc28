/* Calls on a stream that is capturing a graph. The strict backend only poses as such a stream: it
 * does the work at once, and traps on a wait or a transfer. */
#ifdef KETLA_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

#include "tests/program/drafts.h"
#include "tests/support/support.h"
#include "tests/tensor/block_operands.h"

enum { ORDER = 6, LONG_INNER = 40000, PRODUCTS = 900 };

typedef struct graph {
    void *handle;
    int64_t nodes;
} graph;

#ifdef KETLA_HAVE_CUDA
static cudaStream_t suite_stream(void) {
    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    REQUIRE_OK(ketla_context_describe(suite_context(), &info));
    return info.stream;
}
#endif

static graph begin_capture(void) {
    REQUIRE_OK(ketla_context_wait(suite_context()));
    if (suite_backend_is("strict")) {
        control_strict()->settings.capturing = true;
        return (graph){.nodes = -control_strict()->counts.launches};
    }
#ifdef KETLA_HAVE_CUDA
    CHECK_EQUAL(cudaStreamBeginCapture(suite_stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
#endif
    return (graph){0};
}

static void end_capture(graph *recorded) {
    if (suite_backend_is("strict")) {
        control_strict()->settings.capturing = false;
        recorded->nodes += control_strict()->counts.launches;
        return;
    }
#ifdef KETLA_HAVE_CUDA
    cudaGraph_t handle = NULL;
    size_t nodes = 0;
    CHECK_EQUAL(cudaStreamEndCapture(suite_stream(), &handle), cudaSuccess);
    CHECK_EQUAL(cudaGraphGetNodes(handle, NULL, &nodes), cudaSuccess);
    *recorded = (graph){handle, (int64_t)nodes};
#endif
}

static void replay_and_free(graph recorded) {
    (void)recorded;
#ifdef KETLA_HAVE_CUDA
    cudaGraphExec_t program = NULL;
    if (recorded.handle != NULL) {
        CHECK_EQUAL(cudaGraphInstantiate(&program, recorded.handle, 0), cudaSuccess);
        CHECK_EQUAL(cudaGraphLaunch(program, suite_stream()), cudaSuccess);
        CHECK_EQUAL(cudaStreamSynchronize(suite_stream()), cudaSuccess);
        CHECK_EQUAL(cudaGraphExecDestroy(program), cudaSuccess);
        CHECK_EQUAL(cudaGraphDestroy(recorded.handle), cudaSuccess);
    }
#endif
}

/* These are in the backend's memory. */
typedef struct operands {
    const ketla_matrix *a, *b, *wide, *scattered;
    const ketla_block_tensor *ket;
    ketla_sparse rows, columns;
} operands;

static void free_sparse(void *a) {
    CHECK_EQUAL(ketla_sparse_free(suite_shared_context(), a), KETLA_OK);
}

static const operands *make_operands(setting at, const host_blocks *ket) {
    operands *on = case_allocate(1, sizeof *on);
    setting sliced = at;
    sliced.layout = SLICED;
    on->a = input(at, sample_gaussian(at.dtype, ORDER, ORDER));
    on->b = input(at, sample_gaussian(at.dtype, ORDER, ORDER));
    on->wide = input(at, sample_gaussian(at.dtype, ORDER, LONG_INNER));
    on->scattered = input(sliced, sample_gaussian(at.dtype, ORDER, ORDER));
    on->ket = block_input(at, *ket);
    on->rows = ketla_sparse_new(KETLA_CSR);
    on->columns = ketla_sparse_new(KETLA_CSC);
    at_end_of_case(free_sparse, &on->rows);
    at_end_of_case(free_sparse, &on->columns);
    REQUIRE_OK(ketla_sparse_from_dense(suite_context(), on->a, 0, &on->rows));
    REQUIRE_OK(ketla_sparse_from_dense(suite_context(), on->wide, 0, &on->columns));
    return on;
}

/* Each writes an ORDER x ORDER result. */
typedef ketla_status operation(const operands *on, const ketla_matrix *c);

static ketla_status scale_and_add(const operands *on, const ketla_matrix *c) {
    ketla_matrix factors = ketla_diagonal(*on->b);
    return ketla_random(suite_context(), KETLA_RANDOM_UNIFORM, 1, c) ||
           ketla_axpby(suite_context(), ketla_real(2), on->a, ketla_real(3), c) ||
           ketla_scale_diagonal(suite_context(), &factors, NULL, c);
}

static ketla_status multiply_copies(const operands *on, const ketla_matrix *c) {
    return ketla_gemm(suite_context(), ketla_real(1), on->scattered, on->b, ketla_real(0), c);
}

static ketla_status multiply_long(const operands *on, const ketla_matrix *c) {
    ketla_matrix tall = ketla_adjoint(*on->wide);
    return ketla_gemm(suite_context(), ketla_real(1), on->wide, &tall, ketla_real(0), c);
}

static ketla_tensor as_tensor(const ketla_matrix *a) {
    static const int64_t shape[] = {ORDER, ORDER};
    return ketla_tensor_on_device(ketla_tensor_view(a->dtype, a->data, 2, shape, NULL), 0);
}

static ketla_status contract_three(const operands *on, const ketla_matrix *c) {
    ketla_tensor factors[] = {as_tensor(on->a), as_tensor(on->b), as_tensor(on->a)};
    ketla_tensor result = as_tensor(c);
    return ketla_einsum(suite_context(), "ij,kj,kl->li", 3, factors, &result, NULL, NULL);
}

static ketla_status multiply_ragged(const operands *on, const ketla_matrix *c) {
    ketla_ragged_product *products = case_allocate(PRODUCTS, sizeof *products);
    for (int i = 0; i < PRODUCTS; i++) {
        products[i] = (ketla_ragged_product){ketla_block(*on->wide, 0, i, ORDER, ORDER), *on->b,
                                             ketla_real(i), 0, 0};
    }
    return ketla_ragged_gemm(suite_context(), PRODUCTS, products, ketla_real(0), 1, c);
}

static ketla_status multiply_sparse(const operands *on, const ketla_matrix *c) {
    ketla_matrix tall = ketla_adjoint(*on->wide);
    return ketla_spmm(suite_context(), ketla_real(1), &on->rows, on->b, ketla_real(0), c, NULL) ||
           ketla_spmm(suite_context(), ketla_real(1), &on->columns, &tall, ketla_real(1), c, NULL);
}

static host_blocks sample_ket(ketla_dtype dtype) {
    leg_set *legs = case_allocate(1, sizeof *legs);
    *legs = sample_legs(1, 6, 3);
    return sample_blocks(dtype, legs, "abc");
}

/* The context that recorded the graph does other work, and is gone, before the replay. */
static void check_replay(setting at, operation *run, const operands *on, const operands *other) {
    const ketla_matrix *expected = output(at, ORDER, ORDER), *result = output(at, ORDER, ORDER);
    const ketla_matrix *bystander = output(at, ORDER, ORDER);
    REQUIRE_OK(run(on, expected));

    begin_case("the recording context");
    use_context(NULL, NULL);
    graph recorded = begin_capture();
    CHECK_EQUAL(run(on, result), KETLA_OK);
    end_capture(&recorded);
    REQUIRE_OK(run(other, bystander));
    REQUIRE_OK(ketla_fill(suite_context(), ketla_real(0), bystander));
    end_case();

    CHECK(recorded.nodes > 0);
    replay_and_free(recorded);
    check_close("the replay", fetch(result), fetch(expected), 1e-4);
    CHECK(host_norm_max(fetch(bystander)) == 0);
}

TEST(a_graph_replays_products_of_device_operands) {
    static operation *const operations[] = {scale_and_add,  multiply_copies, multiply_long,
                                            contract_three, multiply_ragged, multiply_sparse};
    for (setting at = {0}; each_type(&at);) {
        host_blocks ket = sample_ket(at.dtype);
        const operands *on = make_operands(at, &ket), *other = make_operands(at, &ket);
        for (int i = 0; i < COUNT_OF(operations); i++) {
            begin_case("operation %d", i);
            check_replay(at, operations[i], on, other);
            end_case();
        }
    }
}

TEST(a_graph_replays_a_block_contraction) {
    setting at = plain_setting(KETLA_C128);
    const ketla_block_tensor *ket = block_input(at, sample_ket(at.dtype));
    ketla_block_tensor pair[] = {*ket, ketla_block_tensor_conjugate(*ket)}, *c = new_blocks(2);
    REQUIRE_OK(ketla_block_tensor_einsum(suite_context(), "abc,adc->db", 2, pair, c, NULL, NULL));
    host_matrix expected = download(c->values);
    REQUIRE_OK(ketla_fill(suite_context(), ketla_real(NAN), &c->values));

    graph recorded = begin_capture();
    CHECK_EQUAL(ketla_block_tensor_einsum(suite_context(), "abc,adc->db", 2, pair, c, NULL, NULL),
                KETLA_OK);
    end_capture(&recorded);
    REQUIRE_OK(ketla_context_trim(suite_context()));
    replay_and_free(recorded);
    check_close("the replay", download(c->values), expected, 1e-12);
}

/* The last buffer, which is scratch, sums the transposes of the inputs. The first becomes its
 * square. */
static draft *square_of_sum(ketla_dtype dtype, int32_t inputs) {
    static const int32_t transposed[] = {1, 0};
    draft *own = new_draft(dtype, inputs + 2, inputs);
    own->scratch_buffers = 1;
    begin_stage(own, false);
    for (int32_t i = 1; i <= inputs; i++) {
        add_move(own, (ketla_program_move){2,
                                           NUMBERS(ORDER, ORDER),
                                           transposed,
                                           {.buffer = i},
                                           {.buffer = inputs + 1},
                                           ketla_real(1),
                                           true,
                                           0});
    }
    begin_stage(own, true);
    ketla_matrix_window sum = {inputs + 1, 0, 0, 1, ORDER};
    add_product(own, (ketla_program_product){
                         ORDER, ORDER, ORDER, sum, sum, {0, 0, 0, 1, ORDER}, {1, 0}, 0, 0});
    for (int64_t i = 0; i < own->buffer_count; i++) {
        own->lengths[i] = ORDER * ORDER;
    }
    return own;
}

/* On CUDA the inputs change between the capture and the replay. */
static void check_program_replay(setting at, int32_t inputs) {
    const draft *own = square_of_sum(at.dtype, inputs);
    const ketla_program *program = prepare_draft(own);
    const ketla_matrix *result = output(at, ORDER * ORDER, 1);
    ketla_matrix *buffers = case_allocate(inputs + 1, sizeof *buffers);
    host_matrix expected = host_zeros(ORDER, ORDER);
    buffers[0] = *result;
    for (int32_t i = 1; i <= inputs; i++) {
        host_matrix values = sample_gaussian(at.dtype, ORDER * ORDER, 1);
        buffers[i] = *input_output(at, values);
        for (int k = 0; k < ORDER * ORDER; k++) {
            AT(expected, k / ORDER, k % ORDER) += values.data[k];
        }
    }
    ketla_program *refused = NULL;
    graph recorded = begin_capture();
    CHECK_EQUAL(ketla_program_run(suite_context(), program, ketla_real(0.5), ketla_real(0),
                                  inputs + 1, buffers),
                KETLA_OK);
    CHECK_ERROR(try_draft(own, &refused), KETLA_ERROR_UNAVAILABLE, "capturing a graph");
    end_capture(&recorded);
    CHECK(recorded.nodes > 0);

    double growth = suite_backend_is("strict") ? 1 : 2;
    for (int32_t i = 1; i <= inputs; i++) {
        REQUIRE_OK(ketla_axpby(suite_context(), ketla_real(growth), &buffers[i], ketla_real(0),
                               &buffers[i]));
    }
    REQUIRE_OK(ketla_context_trim(suite_context()));
    replay_and_free(recorded);
    expected = host_scaled(0.5 * growth * growth, host_product(expected, expected));
    check_close("the replay", fetch(result), (host_matrix){ORDER * ORDER, 1, expected.data},
                1e-5 * host_norm_max(expected));
}

TEST(a_graph_replays_a_program_on_few_buffers_or_many) {
    for (setting at = {0}; each_type(&at);) {
        check_program_replay(at, 2);
        check_program_replay(at, 600);
    }
}

/* Makes each tensor from the one before it. */
static void change_legs(const ketla_block_tensor *ket, const ketla_matrix *factors,
                        ketla_block_tensor *const made[4]) {
    ketla_context *context = suite_context();
    const ketla_block_tensor pair[] = {*ket, *ket};
    const uint8_t mask[64] = {1, 0, 1, 1};
    REQUIRE_OK(ketla_block_tensor_direct_sum(context, 2, pair, 1, &(int32_t){0}, 1, made[0]));
    REQUIRE_OK(ketla_block_tensor_mask(context, made[0], 0, mask, made[1]));
    REQUIRE_OK(ketla_block_tensor_scale(context, made[1], 1, factors, made[2]));
    REQUIRE_OK(ketla_block_tensor_fuse(context, made[2], 0, 2, made[3]));
}

TEST(a_graph_replays_operations_on_legs) {
    setting at = plain_setting(KETLA_C128);
    host_blocks values = sample_ket(at.dtype);
    const ketla_block_tensor *ket = block_input(at, values);
    const ketla_matrix *factors =
        input(with_real_type(at), sample_gaussian(KETLA_F64, values.dense.shape[1], 1));
    ketla_block_tensor *const made[] = {new_blocks(3), new_blocks(3), new_blocks(3), new_blocks(2)};
    change_legs(ket, factors, made);
    host_matrix expected = download(made[3]->values);
    CHECK(host_norm_max(expected) > 0);
    for (int i = 0; i < COUNT_OF(made); i++) {
        REQUIRE_OK(ketla_fill(suite_context(), ketla_real(NAN), &made[i]->values));
    }

    graph recorded = begin_capture();
    change_legs(ket, factors, made);
    end_capture(&recorded);
    REQUIRE_OK(ketla_context_trim(suite_context()));
    replay_and_free(recorded);
    check_close("the replay", download(made[3]->values), expected, 0);
}

#define CHECK_NOT_CAPTURED(call) CHECK_ERROR(call, KETLA_ERROR_UNAVAILABLE, "capturing a graph")

static void check_waits_are_refused(const operands *on, const ketla_matrix *c) {
    ketla_context *context = suite_context();
    ketla_sparse square = ketla_sparse_new(KETLA_CSR), unchecked = on->rows;
    ketla_scalar dot;
    unchecked.flags = 0;
    CHECK_NOT_CAPTURED(ketla_qr(context, on->a, c, NULL, NULL, NULL));
    CHECK_NOT_CAPTURED(ketla_svd(context, on->a, c, NULL, NULL, NULL, NULL));
    CHECK_NOT_CAPTURED(ketla_dot(context, on->a, on->b, &dot));
    CHECK_NOT_CAPTURED(ketla_block_tensor_dot(context, on->ket, on->ket, &dot));
    CHECK_NOT_CAPTURED(ketla_spgemm(context, &on->rows, &on->rows, &square, NULL, NULL));
    CHECK_NOT_CAPTURED(
        ketla_spmm(context, ketla_real(1), &unchecked, on->b, ketla_real(0), c, NULL));
    CHECK_NOT_CAPTURED(ketla_context_wait(context));
    CHECK_NOT_CAPTURED(ketla_context_trim(context));
}

static void check_memory_is_refused(const operands *on, ketla_matrix *owned) {
    ketla_context *context = suite_context();
    double entries[ORDER * ORDER] = {0};
    ketla_matrix on_host = ketla_col_major(KETLA_F64, entries, ORDER, ORDER), made;
    ketla_tensor factors[] = {as_tensor(on->a), as_tensor(on->b)}, fresh = ketla_tensor_new(2);
    ketla_block_tensor permuted = ketla_block_tensor_new(3);
    ketla_sparse rows = on->rows;
    CHECK_NOT_CAPTURED(ketla_copy(context, &on_host, owned));
    CHECK_NOT_CAPTURED(ketla_gemm(context, ketla_real(1), on->a, on->b, ketla_real(0), &on_host));
    CHECK_NOT_CAPTURED(ketla_einsum(context, "ij,kk->ji", 2, factors, &fresh, NULL, NULL));
    CHECK_NOT_CAPTURED(ketla_block_tensor_permute(context, ketla_real(1), on->ket, NULL,
                                                  ketla_real(0), &permuted));
    CHECK_NOT_CAPTURED(ketla_matrix_alloc(context, KETLA_F64, ORDER, ORDER, &made));
    CHECK_NOT_CAPTURED(ketla_matrix_free(context, owned));
    CHECK_NOT_CAPTURED(ketla_sparse_free(context, &rows));
}

TEST(other_calls_are_refused_and_leave_the_capture_empty_and_valid) {
    setting at = plain_setting(KETLA_F64);
    host_blocks ket = sample_ket(at.dtype);
    const operands *on = make_operands(at, &ket);
    const ketla_matrix *c = output(at, ORDER, ORDER);
    ketla_matrix owned;
    ketla_context *context = use_context(NULL, NULL);
    REQUIRE_OK(ketla_matrix_alloc(context, KETLA_F64, ORDER, ORDER, &owned));
    REQUIRE_OK(multiply_copies(on, c));

    graph recorded = begin_capture();
    check_waits_are_refused(on, c);
    check_memory_is_refused(on, &owned);
    ketla_context_destroy(context);
    end_capture(&recorded);
    CHECK_EQUAL(recorded.nodes, 0);
    replay_and_free(recorded);

    REQUIRE_OK(ketla_qr(context, on->a, c, NULL, NULL, NULL));
    REQUIRE_OK(ketla_matrix_free(context, &owned));
}

static void *allocate_nothing(void *calls, int64_t bytes, void *stream) {
    (void)bytes, (void)stream;
    ++*(int *)calls;
    return NULL;
}

static void release_nothing(void *calls, void *memory, int64_t bytes, void *stream) {
    (void)memory, (void)bytes, (void)stream;
    ++*(int *)calls;
}

TEST(captured_scratch_comes_from_neither_the_arena_nor_the_allocator) {
    setting at = plain_setting(KETLA_F64);
    host_blocks ket = sample_ket(at.dtype);
    const operands *on = make_operands(at, &ket);
    const ketla_matrix *c = output(at, ORDER, ORDER);
    int *calls = case_allocate(1, sizeof *calls);
    ketla_context_options options = {sizeof options, .user = calls, .allocate = allocate_nothing,
                                     .release = release_nothing};
    use_context(NULL, &options);

    graph recorded = begin_capture();
    CHECK_EQUAL(multiply_copies(on, c), KETLA_OK);
    end_capture(&recorded);
    replay_and_free(recorded);
    check_close("the replay", fetch(c), host_product(fetch(on->scattered), fetch(on->b)), 1e-12);
    CHECK_EQUAL(*calls, 0);
}

TEST(another_context_works_as_usual_during_a_capture) {
    if (suite_backend_is("strict")) {
        skip_because("all of the strict backend's streams capture at once");
    }
    setting at = {.dtype = KETLA_F64, .space = KETLA_HOST};
    const ketla_matrix *a = input(at, host_identity(ORDER)), *q = output(at, ORDER, ORDER);
    ketla_context *other = use_context(NULL, NULL), *refused = NULL;
    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    REQUIRE_OK(ketla_context_describe(use_context(NULL, NULL), &info));
    ketla_context_options options = {sizeof options, .borrow_stream = 1, .stream = info.stream};

    graph recorded = begin_capture();
    CHECK_EQUAL(ketla_qr(other, a, q, NULL, NULL, NULL), KETLA_OK);
    CHECK_EQUAL(ketla_context_create(suite_backend(), &options, &refused), KETLA_ERROR_UNAVAILABLE);
    end_capture(&recorded);
    CHECK_EQUAL(recorded.nodes, 0);
    replay_and_free(recorded);
    check_close("Q", fetch(q), host_identity(ORDER), 1e-12);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_graph_replays_products_of_device_operands),
        cmocka_unit_test(a_graph_replays_a_block_contraction),
        cmocka_unit_test(a_graph_replays_operations_on_legs),
        cmocka_unit_test(a_graph_replays_a_program_on_few_buffers_or_many),
        cmocka_unit_test(other_calls_are_refused_and_leave_the_capture_empty_and_valid),
        cmocka_unit_test(captured_scratch_comes_from_neither_the_arena_nor_the_allocator),
        cmocka_unit_test(another_context_works_as_usual_during_a_capture),
    };
    return RUN_SUITE(argc, argv, tests);
}

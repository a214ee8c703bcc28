#include "tests/program/drafts.h"

draft *new_draft(ketla_dtype dtype, int64_t buffers, int64_t records) {
    draft *own = case_allocate(1, sizeof *own);
    *own = (draft){.dtype = dtype,
                   .buffer_count = buffers,
                   .lengths = case_allocate(buffers, sizeof(int64_t)),
                   .ends = case_allocate(buffers, sizeof(int64_t)),
                   .next_move = case_allocate(records, sizeof(ketla_program_move)),
                   .next_product = case_allocate(records, sizeof(ketla_program_product))};
    return own;
}

void begin_stage(draft *own, bool takes_factors) {
    memset(own->ends, 0, (size_t)own->buffer_count * sizeof *own->ends);
    own->stages[own->stage_count++] = (ketla_program_stage){
        .moves = own->next_move, .products = own->next_product, .takes_factors = takes_factors};
}

ketla_program_move *add_move(draft *own, ketla_program_move move) {
    own->stages[own->stage_count - 1].move_count++;
    *own->next_move = move;
    return own->next_move++;
}

ketla_program_product *add_product(draft *own, ketla_program_product product) {
    own->stages[own->stage_count - 1].product_count++;
    *own->next_product = product;
    return own->next_product++;
}

const int64_t *keep_numbers(int64_t count, const int64_t *numbers) {
    return memcpy(case_allocate(count + 1, sizeof *numbers), numbers,
                  (size_t)count * sizeof *numbers);
}

ketla_scalar sample_coefficient(ketla_dtype dtype) {
    int64_t kind = sample_below(20);
    double im = kind >= 14 && ketla_dtype_is_complex(dtype) ? sample_uniform() - 0.5 : 0;
    return kind < 5 ? ketla_real(kind > 0) : ketla_complex(3 * sample_uniform() - 1.5, im);
}

static int64_t place_span(draft *own, int32_t buffer, int64_t span, bool is_target) {
    int64_t offset = is_target ? own->ends[buffer] + sample_below(4)
                               : sample_below(larger(own->lengths[buffer] - span, 0) + 4);
    own->ends[buffer] = is_target ? offset + span : own->ends[buffer];
    own->lengths[buffer] = larger(own->lengths[buffer], offset + span);
    return offset;
}

static uint32_t sample_flags(bool is_target) {
    return !is_target && sample_below(3) == 0 ? KETLA_FLAG_CONJUGATE : 0;
}

ketla_tensor_window place_tensor(draft *own, int32_t buffer, int64_t modes, const int64_t *shape,
                                 bool is_target, bool shuffled) {
    const int32_t *order = sample_order(modes);
    int64_t *strides = case_allocate(modes + 1, sizeof *strides);
    bool has_gaps = sample_below(3) > 0;
    int64_t span = shuffled && sample_below(8) == 0 ? 2 : 1;
    for (int64_t k = modes - 1; k >= 0; k--) {
        int64_t i = shuffled ? order[k] : k;
        bool broadcast = shuffled && !is_target && sample_below(16) == 0;
        strides[i] = broadcast ? 0 : span;
        span = broadcast ? span : span * shape[i] + (has_gaps && k > modes - 4) * sample_below(4);
    }
    return (ketla_tensor_window){buffer, sample_flags(is_target),
                                 place_span(own, buffer, span, is_target),
                                 has_gaps || shuffled ? strides : NULL};
}

ketla_matrix_window place_matrix(draft *own, int32_t buffer, int64_t rows, int64_t cols,
                                 bool is_target, bool by_rows) {
    int64_t leading = larger(by_rows ? cols : rows, 1) + sample_below(2) * sample_below(6);
    int64_t offset = place_span(own, buffer, leading * (by_rows ? rows : cols), is_target);
    return (ketla_matrix_window){buffer, sample_flags(is_target), offset, by_rows ? leading : 1,
                                 by_rows ? 1 : leading};
}

static void free_program(void *program) {
    CHECK_EQUAL(ketla_program_free(suite_shared_context(), program), KETLA_OK);
}

ketla_status try_draft(const draft *own, ketla_program **program) {
    ketla_program_options options = KETLA_PROGRAM_OPTIONS_INIT;
    options.scratch_buffers = own->scratch_buffers;
    ketla_status status =
        ketla_prepare_program(suite_context(), own->dtype, own->buffer_count, own->lengths,
                              own->stage_count, own->stages, program, &options);
    CHECK((*program != NULL) == (status == KETLA_OK));
    at_end_of_case(free_program, *program);
    return status;
}

ketla_program *prepare_draft(const draft *own) {
    ketla_program *program = NULL;
    REQUIRE_OK(try_draft(own, &program));
    return program;
}

host_matrix *sample_buffers(const draft *own) {
    host_matrix *values = case_allocate(own->buffer_count, sizeof *values);
    for (int64_t i = 0; i < own->buffer_count; i++) {
        values[i] = host_zeros(own->lengths[i], 1);
        for (int64_t k = 0; k < own->lengths[i] && i < own->buffer_count - own->scratch_buffers;
             k++) {
            double im = ketla_dtype_is_complex(own->dtype) ? 2 * sample_uniform() - 1 : 0;
            values[i].data[k] = complex_of((float)(2 * sample_uniform() - 1), (float)im);
        }
    }
    return values;
}

host_matrix *run_draft(setting at, const draft *own, const ketla_program *program,
                       ketla_scalar alpha, ketla_scalar beta, const host_matrix *values) {
    int64_t count = own->buffer_count - own->scratch_buffers;
    const ketla_matrix **operands = case_allocate(count, sizeof(const ketla_matrix *));
    ketla_matrix *buffers = case_allocate(count, sizeof *buffers);
    host_matrix *results = case_allocate(count, sizeof *results);
    for (int64_t i = 0; i < count; i++) {
        operands[i] = input_output(at, values[i]);
        buffers[i] = i % 2 == 0 ? *operands[i] : ketla_transpose(*operands[i]);
    }
    REQUIRE_OK(ketla_program_run(suite_context(), program, alpha, beta, count, buffers));
    for (int64_t i = 0; i < count; i++) {
        results[i] = fetch(operands[i]);
    }
    return results;
}

void check_draft(const draft *own) {
    double im = ketla_dtype_is_complex(own->dtype) ? 0.25 : 0;
    /* An empty stage lets the run have factors, which the plain stages must ignore. */
    draft longer = *own;
    longer.stages[longer.stage_count++] = (ketla_program_stage){.takes_factors = 1};
    check_run(plain_setting(own->dtype), &longer, prepare_draft(&longer), ketla_complex(-0.75, im),
              ketla_complex(0.5, -im));
}

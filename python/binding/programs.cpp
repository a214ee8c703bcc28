/* Programs, from the records of ketla.programs. */
#include <deque>

#include "blocks.hpp"
#include "parts.hpp"

namespace {

/* The buffer, the offset, the strides, and whether it is conjugated. */
using WindowRecord = std::tuple<int32_t, int64_t, std::optional<Numbers>, bool>;
using MoveRecord = std::tuple<Numbers, WindowRecord, WindowRecord, std::optional<Labels>,
                              std::complex<double>, bool>;
using ProductRecord = std::tuple<int64_t, int64_t, int64_t, WindowRecord, WindowRecord,
                                 WindowRecord, std::complex<double>, bool>;
using StageRecord = std::tuple<std::vector<MoveRecord>, std::vector<ProductRecord>, bool>;

struct Program {
    std::shared_ptr<ketla_program *> handle;
};

/* The package has checked that strides and orders have an entry for each mode. */
ketla_tensor_window tensor_window(const WindowRecord &record) {
    const auto &[buffer, offset, strides, conjugate] = record;
    return {buffer, conjugate ? uint32_t{KETLA_FLAG_CONJUGATE} : 0, offset,
            strides ? strides->data() : nullptr};
}

ketla_matrix_window matrix_window(const WindowRecord &record, int64_t cols) {
    ketla_tensor_window window = tensor_window(record);
    return {window.buffer, window.flags, window.offset,
            window.strides != nullptr ? window.strides[0] : cols,
            window.strides != nullptr ? window.strides[1] : 1};
}

ketla_status free_program(ketla_context *context, ketla_program **program) {
    return ketla_program_free(context, *program);
}

Program prepare_program(Context &context, ketla_dtype dtype, const Numbers &lengths,
                        const std::vector<StageRecord> &records, int64_t scratch_buffers) {
    std::deque<std::vector<ketla_program_move>> all_moves;
    std::deque<std::vector<ketla_program_product>> all_products;
    std::vector<ketla_program_stage> stages;
    for (const auto &[move_records, product_records, takes_factors] : records) {
        auto &moves = all_moves.emplace_back();
        auto &products = all_products.emplace_back();
        for (const auto &[shape, source, target, order, factor, accumulates] : move_records) {
            moves.push_back({count_of(shape), shape.data(), order ? order->data() : nullptr,
                             tensor_window(source), tensor_window(target), scalar_of(factor),
                             accumulates, 0});
        }
        for (const auto &[rows, cols, inner, a, b, c, factor, accumulates] : product_records) {
            products.push_back({rows, cols, inner, matrix_window(a, inner), matrix_window(b, cols),
                                matrix_window(c, cols), scalar_of(factor), accumulates, 0});
        }
        stages.push_back(
            {count_of(moves), moves.data(), count_of(products), products.data(), takes_factors, 0});
    }
    ketla_program_options options = KETLA_PROGRAM_OPTIONS_INIT;
    options.scratch_buffers = scratch_buffers;
    ketla_program *program = nullptr;
    context.call(ketla_prepare_program, dtype, count_of(lengths), lengths.data(), count_of(stages),
                 stages.data(), &program, &options);
    return {keep<free_program>(context, program)};
}

void run_program(Context &context, const Program &program, nb::handle given,
                 std::complex<double> alpha, std::complex<double> beta) {
    Matrices buffers(given, VECTORS);
    context.call(ketla_program_run, *program.handle, scalar_of(alpha), scalar_of(beta),
                 buffers.count(), buffers.at());
}

} // namespace

void bind_programs(nb::module_ &module) {
    nb::class_<Program> program_type(module, "Program");
    module.def("prepare_program", prepare_program);
    module.def("run_program", run_program);
}

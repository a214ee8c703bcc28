/* Ragged batches, of the matrices in a list or in a stack. */
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "context.hpp"
#include "operands.hpp"
#include "options.hpp"
#include "parts.hpp"
#include "xla.hpp"

namespace {

/* On the host, a long stack goes in runs, whose descriptors and scratch stay small. A run has
 * blocks enough for all threads. */
int64_t longest_run(const Context &context, const Matrices &a) {
    constexpr int64_t most_blocks = 2048, most_entries = 1 << 20, blocks_per_thread = 16;
    if (!a.is_stack() || context.info.space != KETLA_HOST) {
        return a.count();
    }
    const ketla_matrix *first = a.at(0);
    int64_t fitting = most_entries / std::max<int64_t>(first->rows * first->cols, 1);
    return std::max(std::min(fitting, most_blocks), blocks_per_thread * context.info.threads);
}

template <auto function>
void ragged_in_two(Context &context, Operand given, OptionalOperand left_given,
                   OptionalOperand right_given) {
    Matrices a(given, MATRICES), left(left_given, MATRICES), right(right_given, MATRICES);
    context.for_runs(a.count(), longest_run(context, a), [&](auto c, int64_t i, int64_t n) {
        return function(c, n, a.at(i, n), left.at(i, n), right.at(i, n), nullptr, nullptr);
    });
}

void ragged_eigh(Context &context, Operand given, Operand values, OptionalOperand vectors,
                 bool upper) {
    Matrices a(given, MATRICES), w(values, VECTORS), v(vectors, MATRICES);
    ketla_ragged_options options = KETLA_RAGGED_OPTIONS_INIT;
    options.triangle = triangle(upper);
    context.for_runs(a.count(), longest_run(context, a), [&](auto c, int64_t i, int64_t n) {
        return ketla_ragged_eigh(c, n, a.at(i, n), w.at(i, n), v.at(i, n), &options, nullptr);
    });
}

void ragged_svd(Context &context, Operand given, OptionalOperand left, Operand values,
                OptionalOperand right) {
    Matrices a(given, MATRICES), u(left, MATRICES), s(values, VECTORS), vh(right, MATRICES);
    context.for_runs(a.count(), longest_run(context, a), [&](auto c, int64_t i, int64_t n) {
        return ketla_ragged_svd(c, n, a.at(i, n), u.at(i, n), s.at(i, n), vh.at(i, n), nullptr,
                                nullptr);
    });
}

template <typename Number>
const Number *for_each_block(const std::optional<std::vector<Number>> &numbers, const char *name,
                             int64_t count) {
    if (numbers && static_cast<int64_t>(numbers->size()) != count) {
        throw nb::value_error(
            nb::str("there are {} {} for {} blocks").format(numbers->size(), name, count).c_str());
    }
    return numbers ? numbers->data() : nullptr;
}

/* Gives the blocks' ranks, and leaves the plan in the context. */
template <auto function>
std::pair<Numbers, ketla_report>
ragged_plan(Context &context, nb::handle given, const ketla_truncation &truncation,
            const std::optional<Numbers> &weights,
            const std::optional<std::vector<double>> &real_weights, bool count_multiplets,
            const std::optional<Numbers> &min_ranks, bool upper, Optional starts_given,
            ketla_start_side side, int32_t steps) {
    Matrices a(given, MATRICES), starts(starts_given, MATRICES);
    if (starts_given && starts.count() != a.count()) {
        throw nb::value_error(
            nb::str("there are {} starts for {} blocks").format(starts.count(), a.count()).c_str());
    }
    ketla_ragged_options options = KETLA_RAGGED_OPTIONS_INIT;
    options.final_cut = 1;
    options.starts = starts.at();
    options.start_side = side;
    options.approximate_steps = steps;
    options.triangle = triangle(upper);
    options.weights = for_each_block(weights, "weights", a.count());
    options.real_weights = for_each_block(real_weights, "weights", a.count());
    options.count_multiplets = count_multiplets;
    options.min_ranks = for_each_block(min_ranks, "min_ranks", a.count());
    Numbers ranks(a.count());
    ketla_report report = KETLA_REPORT_INIT;
    context.call(function, a.count(), a.at(), &truncation, &context.ragged_plan, ranks.data(),
                 &options, &report);
    return {ranks, report};
}

void ragged_extract(Context &context, nb::handle left_given, nb::handle values_given,
                    Optional right_given) {
    Matrices left(left_given, MATRICES), values(values_given, VECTORS),
        right(right_given, MATRICES);
    context.call(ketla_ragged_plan_extract, context.ragged_plan, left.at(), values.at(),
                 right.at());
    context.drop_plans();
}

void ragged_gemm(Context &context, nb::handle first, nb::handle second, nb::handle results,
                 const Numbers &targets) {
    Matrices a(first, MATRICES), b(second, MATRICES), c(results, MATRICES);
    std::vector<ketla_ragged_product> products(a.count());
    for (int64_t i = 0; i < a.count(); i++) {
        products[i] = {*a.at(i), *b.at(i), ketla_real(1), targets.at(i), 0};
    }
    context.call(ketla_ragged_gemm, a.count(), products.data(), ketla_real(0), c.count(), c.at());
}

} // namespace

void bind_ragged(nb::module_ &module) {
    define_kernel(module, "ragged_qr", ragged_in_two<ketla_ragged_qr>);
    define_kernel(module, "ragged_lq", ragged_in_two<ketla_ragged_lq>);
    define_kernel(module, "ragged_eigh", ragged_eigh);
    define_kernel(module, "ragged_svd", ragged_svd);
    module.def("ragged_svd_plan", ragged_plan<ketla_plan_ragged_svd>);
    module.def("ragged_eigh_plan", ragged_plan<ketla_plan_ragged_eigh>);
    module.def("ragged_extract", ragged_extract);
    module.def("ragged_gemm", ragged_gemm);
}

/* Contractions, in two phases: the plan gives the result's shape. */
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "context.hpp"
#include "network.hpp"
#include "operands.hpp"
#include "parts.hpp"

namespace {

/* Returns the result's shape and the multiplications, and leaves the plan in the context. */
std::pair<Numbers, int64_t> plan_contraction(Context &context, const std::vector<Numbers> &shapes,
                                             nb::handle given) {
    std::vector<ketla_tensor> tensors;
    tensors.reserve(shapes.size());
    for (const Numbers &shape : shapes) {
        tensors.push_back(
            ketla_tensor_view(KETLA_F64, nullptr, count_of(shape), shape.data(), nullptr));
    }
    Network network(given, tensors, "dimensions");
    ketla_report report = KETLA_REPORT_INIT;
    if (network.equation) {
        context.call(ketla_plan_einsum, network.equation->c_str(), count_of(tensors),
                     tensors.data(), &context.contract_plan, &network.options, &report);
    } else {
        context.call(ketla_plan_contract, count_of(tensors), tensors.data(), network.labels.data(),
                     count_of(network.kept), network.kept.data(), &context.contract_plan,
                     &network.options, &report);
    }
    Numbers shape(KETLA_MAX_MODES);
    shape.resize(ketla_contract_plan_shape(context.contract_plan, shape.data()));
    return {shape, report.products};
}

/* Returns the order of the context's plan, which has so many operands. */
Labels contraction_order(Context &context, int64_t count) {
    const int32_t *order = ketla_contract_plan_order(context.contract_plan);
    return {order, order + 2 * (count - 1)};
}

void contract(Context &context, const nb::list &given, nb::handle result) {
    std::vector<Tensor> operands;
    std::vector<ketla_tensor> views;
    for (nb::handle operand : given) {
        views.push_back(operands.emplace_back(operand).view);
    }
    Tensor c(result);
    context.call(ketla_contract_plan_run, context.contract_plan, ketla_real(1), views.data(),
                 ketla_real(0), &c.view, nullptr);
    context.drop_plans();
}

} // namespace

void bind_tensor(nb::module_ &module) {
    module.def("plan_contraction", plan_contraction);
    module.def("contraction_order", contraction_order);
    module.def("contract", contract);
}

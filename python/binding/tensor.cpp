/* Contractions, in two phases: the plan gives the result's shape. */
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "context.hpp"
#include "operands.hpp"
#include "parts.hpp"

namespace {

using Shape = std::vector<int64_t>;
using Labels = std::vector<int32_t>;

/* The result's shape, and the multiplications. */
using Planned = std::pair<Shape, int64_t>;

/* function(context, tensors, report) leaves the plan in the context. */
template <typename Function>
Planned plan(Context &context, const std::vector<Shape> &shapes, Function function) {
    std::vector<ketla_tensor> tensors;
    tensors.reserve(shapes.size());
    for (const Shape &shape : shapes) {
        tensors.push_back(ketla_tensor_view(KETLA_F64, nullptr, static_cast<int64_t>(shape.size()),
                                            shape.data(), nullptr));
    }
    ketla_report report = KETLA_REPORT_INIT;
    context.call(function, static_cast<int64_t>(tensors.size()), tensors.data(), &report);
    Shape shape(KETLA_MAX_MODES);
    shape.resize(ketla_contract_plan_shape(context.contract_plan, shape.data()));
    return {shape, report.products};
}

Planned plan_einsum(Context &context, const std::vector<Shape> &shapes, const char *equation) {
    return plan(context, shapes,
                [&](ketla_context *c, int64_t count, ketla_tensor *tensors, ketla_report *report) {
                    return ketla_plan_einsum(c, equation, count, tensors, &context.contract_plan,
                                             nullptr, report);
                });
}

Planned plan_contraction(Context &context, const std::vector<Shape> &shapes,
                         const std::vector<Labels> &labels, const Labels &result) {
    std::vector<const int32_t *> terms(shapes.size());
    for (size_t i = 0; i < shapes.size(); i++) {
        if (labels.at(i).size() != shapes[i].size()) {
            throw nb::value_error(nb::str("operand {} has {} dimensions, but {} labels")
                                      .format(i, shapes[i].size(), labels[i].size())
                                      .c_str());
        }
        terms[i] = labels[i].data();
    }
    return plan(context, shapes,
                [&](ketla_context *c, int64_t count, ketla_tensor *tensors, ketla_report *report) {
                    return ketla_plan_contract(c, count, tensors, terms.data(),
                                               static_cast<int64_t>(result.size()), result.data(),
                                               &context.contract_plan, nullptr, report);
                });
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
    module.def("plan_einsum", plan_einsum);
    module.def("plan_contraction", plan_contraction);
    module.def("contract", contract);
}

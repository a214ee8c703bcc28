/* Contractions of block tensors, and their plans. */
#include "blocks.hpp"
#include "network.hpp"
#include "parts.hpp"

namespace {

Blocks block_contract(Context &context, const nb::list &operands, nb::handle given, int64_t modes) {
    std::vector<ketla_block_tensor> tensors = views_of(operands);
    Network network(given, tensors, "legs");
    ketla_block_tensor c = ketla_block_tensor_new(modes);
    if (network.equation) {
        context.call(ketla_block_tensor_einsum, network.equation->c_str(), count_of(tensors),
                     tensors.data(), &c, &network.options, nullptr);
    } else {
        context.call(ketla_block_tensor_network, ketla_real(1), count_of(tensors), tensors.data(),
                     network.labels.data(), ketla_real(0), &c, network.kept.data(),
                     &network.options, nullptr);
    }
    return adopt(context, c);
}

ketla_status free_plan(ketla_context *context, ketla_block_plan **plan) {
    return ketla_block_plan_free(context, *plan);
}

/* Returns the plan and its multiplications. */
std::pair<BlockPlan *, int64_t> block_plan(Context &context, const nb::list &operands,
                                           nb::handle given, const Labels &bound) {
    std::vector<ketla_block_tensor> tensors = views_of(operands);
    Network network(given, tensors, "legs");
    network.options.bound = bound.data();
    ketla_block_plan *plan = nullptr;
    ketla_report report = KETLA_REPORT_INIT;
    if (network.equation) {
        context.call(ketla_plan_block_einsum, network.equation->c_str(), count_of(tensors),
                     tensors.data(), &plan, &network.options, &report);
    } else {
        context.call(ketla_plan_block_network, count_of(tensors), tensors.data(),
                     network.labels.data(), count_of(network.kept), network.kept.data(), &plan,
                     &network.options, &report);
    }
    return {new BlockPlan{keep<free_plan>(context, plan), {}}, report.products};
}

/* Returns the order, and the bytes of the bound operands and of a run's scratch. */
std::tuple<Labels, int64_t, int64_t> block_plan_describe(Context &context, BlockPlan &plan) {
    ketla_block_plan_info info = KETLA_BLOCK_PLAN_INFO_INIT;
    Labels order;
    context.call([&](ketla_context *c) {
        std::lock_guard<std::mutex> guard(plan.lock);
        ketla_status status = ketla_block_plan_describe(c, *plan.handle, &info);
        if (status == KETLA_OK) {
            order.assign(info.order, info.order + 2 * (info.operands - 1));
        }
        return status;
    });
    return {order, info.bound_bytes, info.scratch_bytes};
}

Blocks block_plan_run(Context &context, BlockPlan &plan, const nb::list &operands, int64_t modes) {
    std::vector<ketla_block_tensor> tensors = views_of(operands);
    return make(context, modes, [&](ketla_context *c, ketla_block_tensor *result) {
        std::lock_guard<std::mutex> guard(plan.lock);
        return ketla_block_plan_run(c, *plan.handle, ketla_real(1), tensors.data(), ketla_real(0),
                                    result, nullptr);
    });
}

} // namespace

void bind_block_networks(nb::module_ &module) {
    nb::class_<BlockPlan> plan_type(module, "BlockPlan");
    module.def("block_contract", block_contract);
    module.def("block_plan", block_plan, nb::rv_policy::take_ownership);
    module.def("block_plan_describe", block_plan_describe);
    module.def("block_plan_run", block_plan_run);
}

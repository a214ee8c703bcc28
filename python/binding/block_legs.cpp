/* Operations on the legs of a block tensor. The package has checked the lengths of the lists, and
 * gives the long ones as bytes. */
#include "blocks.hpp"
#include "parts.hpp"

namespace {

template <auto function, typename Item>
Blocks select_indices(Context &context, const Blocks &a, int64_t leg, const nb::bytes &items) {
    return make(context, a.view.modes, function, &a.view, leg,
                static_cast<const Item *>(items.data()));
}

/* Returns a's values under the layout that function(context, layout, arguments..., result) makes.
 */
template <typename Function, typename... Arguments>
Blocks relabel(Context &context, const Blocks &a, Function function, Arguments... arguments) {
    ketla_block_tensor view = a.view;
    context.call(function, a.view.layout, arguments..., &view.layout);
    Blocks result(view, a.owner);
    ketla_block_layout_free(view.layout);
    return result;
}

Blocks block_unfuse(Context &context, const Blocks &a, int64_t first,
                    const std::vector<PackedLeg> &packed) {
    std::vector<ketla_leg> legs = legs_of(packed);
    return make(context, a.view.modes + count_of(legs) - 1, ketla_block_tensor_unfuse, &a.view,
                first, count_of(legs), legs.data());
}

Blocks block_direct_sum(Context &context, const nb::list &given, const Labels &legs, bool merge) {
    std::vector<ketla_block_tensor> tensors = views_of(given);
    return make(context, tensors.at(0).modes, ketla_block_tensor_direct_sum, count_of(tensors),
                tensors.data(), count_of(legs), legs.data(), merge);
}

Blocks block_pad(Context &context, const Blocks &a, int64_t leg, const PackedLeg &packed) {
    ketla_leg padded = leg_of(packed);
    return make(context, a.view.modes, ketla_block_tensor_pad, &a.view, leg, &padded);
}

Blocks block_take(Context &context, const Blocks &a, int64_t leg, const PackedLeg &packed,
                  const nb::bytes &indices) {
    ketla_leg taken = leg_of(packed);
    return make(context, a.view.modes, ketla_block_tensor_take, &a.view, leg, &taken,
                static_cast<const int64_t *>(indices.data()));
}

} // namespace

void bind_block_legs(nb::module_ &module) {
    module.def("block_fuse", [](Context &context, const Blocks &a, int64_t first, int64_t count) {
        return make(context, a.view.modes - count + 1, ketla_block_tensor_fuse, &a.view, first,
                    count);
    });
    module.def("block_unfuse", block_unfuse);
    module.def("block_direct_sum", block_direct_sum);
    module.def("block_pad", block_pad);
    module.def("block_project", select_indices<ketla_block_tensor_project, int64_t>);
    module.def("block_mask", select_indices<ketla_block_tensor_mask, uint8_t>);
    module.def("block_take", block_take);
    module.def("block_scale", [](Context &context, const Blocks &a, int64_t leg, nb::handle by) {
        return make(context, a.view.modes, ketla_block_tensor_scale, &a.view, leg,
                    Matrices(by, VECTORS).at());
    });
    module.def("block_divide",
               [](Context &context, const Blocks &a, int64_t leg, nb::handle by, double rtol) {
                   return make(context, a.view.modes, ketla_block_tensor_divide, &a.view, leg,
                               Matrices(by, VECTORS).at(), rtol);
               });
    module.def("block_twist", [](Context &context, const Blocks &a, const Labels &legs) {
        return make(context, a.view.modes, ketla_block_tensor_twist, &a.view, count_of(legs),
                    legs.data());
    });
    module.def("block_flip", [](Context &context, const Blocks &a, int64_t leg) {
        return relabel(context, a, ketla_block_layout_flip, leg);
    });
    module.def("block_shift",
               [](Context &context, const Blocks &a, int64_t leg, const Numbers &charge) {
                   return relabel(context, a, ketla_block_layout_shift, leg, charge.data());
               });
}

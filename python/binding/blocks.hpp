/* Block tensors as Python holds them. */
#pragma once

#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <mutex>

#include "context.hpp"
#include "operands.hpp"

/* A view that owns a share of its layout and of its values. Without a layout it is a plain vector,
 * and without values it only describes a tensor. It is made and destroyed under the GIL. */
struct Blocks {
    Blocks(const ketla_block_tensor &a, std::shared_ptr<void> owner)
        : view(ketla_block_tensor_over(a, a.values)), owner(std::move(owner)) {
        ketla_block_layout_share(view.layout);
    }
    Blocks(const Blocks &other) : Blocks(other.view, other.owner) {}
    Blocks &operator=(const Blocks &) = delete;
    ~Blocks() {
        ketla_block_layout_free(view.layout);
    }

    ketla_block_tensor view;
    std::shared_ptr<void> owner;
};

/* Takes over what a call has allocated, which the context's keeper frees in stream order. */
template <auto free_function, typename Allocated>
std::shared_ptr<Allocated> keep(const Context &context, const Allocated &allocated) {
    return {new Allocated(allocated), [keeper = context.keeper](Allocated *own) {
                free_function(nb::inst_ptr<Context>(keeper)->handle, own);
                delete own;
            }};
}

inline Blocks adopt(const Context &context, const ketla_block_tensor &a) {
    return {a, keep<ketla_block_tensor_free>(context, a)};
}

/* Returns the tensor that function(context, arguments..., output) allocates. */
template <typename Function, typename... Arguments>
Blocks make(Context &context, int64_t modes, Function function, Arguments... arguments) {
    ketla_block_tensor output = ketla_block_tensor_new(modes);
    context.call(function, arguments..., &output);
    return adopt(context, output);
}

/* The caller keeps the list, and so the views' memory. */
std::vector<ketla_block_tensor> views_of(const nb::list &tensors);

/* A ketla._legs.PackedLeg, whose bytes the library's leg points to. */
using PackedLeg = std::tuple<nb::bytes, nb::bytes, int32_t>;
ketla_leg leg_of(const PackedLeg &packed);
std::vector<ketla_leg> legs_of(const std::vector<PackedLeg> &packed);

/* One thread at a time may run a plan. It takes the lock without the GIL. */
struct BlockPlan {
    std::shared_ptr<ketla_block_plan *> handle;
    std::mutex lock;
};

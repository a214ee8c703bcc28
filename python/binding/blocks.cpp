/* Making, describing and converting block tensors, and their sums. */
#include "blocks.hpp"

#include <algorithm>

#include "parts.hpp"

std::vector<ketla_block_tensor> views_of(const nb::list &tensors) {
    std::vector<ketla_block_tensor> views;
    views.reserve(tensors.size());
    for (nb::handle tensor : tensors) {
        views.push_back(nb::cast<const Blocks &>(tensor).view);
    }
    return views;
}

ketla_leg leg_of(const PackedLeg &packed) {
    const auto &[charges, extents, direction] = packed;
    return {static_cast<int64_t>(extents.size() / sizeof(int64_t)),
            static_cast<const int64_t *>(charges.data()),
            static_cast<const int64_t *>(extents.data()), direction, 0};
}

std::vector<ketla_leg> legs_of(const std::vector<PackedLeg> &packed) {
    std::vector<ketla_leg> legs(packed.size());
    std::transform(packed.begin(), packed.end(), legs.begin(), leg_of);
    return legs;
}

namespace {

nb::bytes bytes_of(const int64_t *numbers, int64_t count) {
    return nb::bytes(numbers, static_cast<size_t>(count) * sizeof *numbers);
}

Blocks without_values(ketla_block_tensor a, ketla_dtype dtype) {
    a.values = ketla_vector(dtype, nullptr, ketla_block_layout_entries(a.layout));
    a.values.flags = a.flags & KETLA_FLAG_CONJUGATE;
    return {a, nullptr};
}

Blocks block_layout(Context &context, const Numbers &moduli, int64_t fermionic,
                    const std::vector<PackedLeg> &packed, const Numbers &total) {
    ketla_symmetry symmetry{};
    symmetry.count = std::min<int64_t>(count_of(moduli), KETLA_MAX_CHARGES);
    symmetry.fermionic = fermionic;
    std::copy_n(moduli.begin(), symmetry.count, symmetry.moduli);
    std::vector<ketla_leg> legs = legs_of(packed);
    const ketla_block_tensor_layout *layout = nullptr;
    context.call(ketla_block_layout_alloc, &symmetry, count_of(legs), legs.data(), total.data(),
                 &layout);
    Blocks result = without_values(ketla_block_tensor_view(layout, {}), KETLA_F64);
    ketla_block_layout_free(layout);
    return result;
}

/* The array may be another tensor's values. Returns nothing if it is conjugated or has gaps. */
std::optional<Blocks> block_over(Context &, const Blocks &like, nb::handle array) {
    auto owner = std::make_shared<Matrices>(array, VECTORS);
    const ketla_matrix &values = *owner->at();
    if (values.flags != 0 || (values.rows > 1 && values.row_stride != 1)) {
        return std::nullopt;
    }
    ketla_block_tensor view = ketla_block_tensor_over(like.view, values);
    return nb::isinstance<Blocks>(array) ? Blocks(view, nb::cast<const Blocks &>(array).owner)
                                         : Blocks(view, owner);
}

ketla_block_tensor_info describe(Context &context, const Blocks &a) {
    ketla_block_tensor_info info = KETLA_BLOCK_TENSOR_INFO_INIT;
    context.call(ketla_block_layout_describe, a.view.layout, &info);
    return info;
}

/* These two describe the layout, whether the view is conjugate or not. */
std::pair<nb::list, Numbers> block_legs(Context &context, const Blocks &a) {
    ketla_block_tensor_info info = describe(context, a);
    nb::list legs;
    for (const ketla_leg *leg = info.legs; leg < info.legs + a.view.modes; leg++) {
        legs.append(nb::make_tuple(bytes_of(leg->charges, leg->sectors * info.symmetry->count),
                                   bytes_of(leg->extents, leg->sectors), leg->direction));
    }
    return {legs, Numbers(info.total, info.total + info.symmetry->count)};
}

std::pair<nb::bytes, nb::bytes> block_table(Context &context, const Blocks &a) {
    ketla_block_tensor_info info = describe(context, a);
    return {bytes_of(info.sectors, info.blocks * a.view.modes),
            bytes_of(info.offsets, info.blocks + 1)};
}

/* Returns where a block starts in the values, its shape, and its entries as a vector. */
std::tuple<int64_t, Numbers, Blocks> block_find(Context &context, const Blocks &a,
                                                const Numbers &sectors) {
    Numbers shape(sectors.size());
    ketla_tensor block{};
    context.call(ketla_block_tensor_block, &a.view, sectors.data(), shape.data(), &block);
    int64_t bytes = static_cast<char *>(block.data) - static_cast<char *>(a.view.values.data);
    block.strides = nullptr;
    return {bytes / ketla_dtype_size(block.dtype), shape,
            Blocks(ketla_block_tensor_view(nullptr, ketla_tensor_values(block)), a.owner)};
}

/* Returns a NumPy array of the bytes of values in host memory. */
auto host_bytes(const Blocks &a) {
    const ketla_matrix &values = a.view.values;
    auto size = static_cast<size_t>(values.rows * ketla_dtype_size(values.dtype));
    return nb::ndarray<nb::numpy, uint8_t>(values.data, {size}, nb::find(a));
}

Blocks block_permute(Context &context, std::complex<double> alpha, const Blocks &a,
                     const Labels &order) {
    return make(context, a.view.modes, ketla_block_tensor_permute, scalar_of(alpha), &a.view,
                order.empty() ? nullptr : order.data(), ketla_real(0));
}

/* b = alpha a + beta b */
void block_add(Context &context, double alpha, const Blocks &a, double beta, Blocks &b) {
    context.call(ketla_block_tensor_permute, ketla_real(alpha), &a.view, nullptr, ketla_real(beta),
                 &b.view);
}

std::complex<double> block_dot(Context &context, const Blocks &x, const Blocks &y) {
    ketla_scalar result{};
    context.call(ketla_block_tensor_dot, &x.view, &y.view, &result);
    return {result.re, result.im};
}

void bind_conversions(nb::module_ &module) {
    module.def("copy", [](Context &context, nb::handle source, nb::handle target) {
        context.call(ketla_copy, Matrices(source, VECTORS).at(), Matrices(target, VECTORS).at());
    });
    module.def("block_convert", [](Context &context, const Blocks &a, ketla_dtype dtype) {
        return make(context, a.view.modes, ketla_block_tensor_convert, &a.view, dtype);
    });
    module.def("block_from_dense", [](Context &context, Blocks &a, nb::handle dense, double atol) {
        Tensor source(dense);
        context.call(ketla_block_tensor_from_dense, &source.view, atol, &a.view);
    });
    module.def("block_to_dense", [](Context &context, const Blocks &a, nb::handle dense) {
        Tensor target(dense);
        context.call(ketla_block_tensor_to_dense, &a.view, &target.view);
    });
}

void bind_fillings(nb::module_ &module) {
    module.def("block_zeros", [](Context &context, const Blocks &like, ketla_dtype dtype) {
        return make(context, like.view.modes, ketla_block_tensor_zeros, dtype, like.view.layout);
    });
    module.def("block_random", [](Context &context, Blocks &a, uint64_t seed) {
        context.call(ketla_random, KETLA_RANDOM_NORMAL, seed, &a.view.values);
    });
    module.def("block_identity", [](Context &context, Blocks &a) {
        context.call(ketla_block_tensor_identity, &a.view);
    });
    module.def("block_from_diagonal", [](Context &context, Blocks &a, nb::handle diagonal) {
        context.call(ketla_block_tensor_from_diagonal, Matrices(diagonal, VECTORS).at(), &a.view);
    });
    module.def("block_random_isometry",
               [](Context &context, Blocks &a, uint64_t seed, const Labels &columns) {
                   context.call(ketla_block_tensor_random_isometry, seed, count_of(columns),
                                columns.data(), &a.view);
               });
}

} // namespace

void bind_blocks(nb::module_ &module) {
    nb::class_<Blocks>(module, "Blocks")
        .def_prop_ro("dtype", [](const Blocks &a) { return a.view.values.dtype; })
        .def_prop_ro("modes", [](const Blocks &a) { return a.view.modes; })
        .def_prop_ro("entries", [](const Blocks &a) { return a.view.values.rows; })
        .def_prop_ro("is_conjugate",
                     [](const Blocks &a) { return (a.view.flags & KETLA_FLAG_CONJUGATE) != 0; })
        .def("conj",
             [](const Blocks &a) { return Blocks(ketla_block_tensor_conjugate(a.view), a.owner); })
        .def("without_values",
             [](const Blocks &a) { return without_values(a.view, a.view.values.dtype); })
        .def("host_bytes", host_bytes);
    module.def("block_layout", block_layout);
    module.def("block_over", block_over);
    module.def("block_legs", block_legs);
    module.def("block_table", block_table);
    module.def("block_find", block_find);
    module.def("block_permute", block_permute);
    module.def("block_add", block_add);
    module.def("block_dot", block_dot);
    module.def("block_norm", [](Context &context, const Blocks &a) {
        double result = 0;
        context.call(ketla_norm, KETLA_NORM_FROBENIUS, &a.view.values, &result);
        return result;
    });
    bind_conversions(module);
    bind_fillings(module);
}

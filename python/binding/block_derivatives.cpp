/* Pullbacks and pushforwards of a block tensor's factorisations and functions. */
#include <ketla/block_derivatives.h>

#include <numeric>

#include "blocks.hpp"
#include "parts.hpp"

namespace {

using OptionalRule = std::optional<ketla_truncation>;
using OptionalBlocks = std::optional<Blocks>;

const ketla_block_tensor *view_or_null(const OptionalBlocks &a) {
    return a ? &a->view : nullptr;
}

/* The labels of a split, as block_splits.cpp gives them. */
struct SplitLabels {
    SplitLabels(const Blocks &a, const Labels &rows, const Labels &columns)
        : of_a(a.view.modes), left(rows), right(columns) {
        std::iota(of_a.begin(), of_a.end(), 0);
        left.push_back(KETLA_MAX_MODES);
        right.insert(right.begin(), KETLA_MAX_MODES);
    }

    static const int32_t *of(const Blocks &factor, const Labels &labels) {
        if (factor.view.modes != count_of(labels)) {
            throw nb::value_error("a factor does not have the legs of its side and a bond");
        }
        return labels.data();
    }

    Labels of_a, left, right;
};

Blocks block_svd_pullback(Context &context, const Blocks &a, const Labels &rows,
                          const Labels &columns, const OptionalRule &rule, const Blocks &u,
                          nb::handle s, const Blocks &vh, const OptionalBlocks &u_bar,
                          Optional s_bar, const OptionalBlocks &vh_bar,
                          const ketla_derivative_options &options) {
    SplitLabels labels(a, rows, columns);
    Matrices values(s, VECTORS), values_bar(s_bar, VECTORS);
    ketla_block_tensor a_bar = ketla_block_tensor_new(a.view.modes);
    context.call(ketla_block_tensor_svd_pullback, &a.view, labels.of_a.data(),
                 rule ? &*rule : nullptr, &u.view, labels.of(u, labels.left), values.at(), &vh.view,
                 labels.of(vh, labels.right), view_or_null(u_bar), values_bar.at(),
                 view_or_null(vh_bar), &a_bar, &options, nullptr);
    return adopt(context, a_bar);
}

std::pair<Blocks, Blocks>
block_svd_pushforward(Context &context, const Blocks &a, const Labels &rows, const Labels &columns,
                      const OptionalRule &rule, const Blocks &u, nb::handle s, const Blocks &vh,
                      const Blocks &da, Optional ds, const ketla_derivative_options &options) {
    SplitLabels labels(a, rows, columns);
    Matrices values(s, VECTORS), tangents(ds, VECTORS);
    ketla_block_tensor du = ketla_block_tensor_new(u.view.modes),
                       dvh = ketla_block_tensor_new(vh.view.modes);
    context.call(ketla_block_tensor_svd_pushforward, &a.view, labels.of_a.data(),
                 rule ? &*rule : nullptr, &u.view, labels.of(u, labels.left), values.at(), &vh.view,
                 labels.of(vh, labels.right), &da.view, &du, tangents.at(), &dvh, &options,
                 nullptr);
    return {adopt(context, du), adopt(context, dvh)};
}

Blocks block_eigh_pullback(Context &context, const Blocks &a, const Labels &rows,
                           const Labels &columns, const OptionalRule &rule, nb::handle w,
                           const Blocks &v, Optional w_bar, const OptionalBlocks &v_bar,
                           const ketla_derivative_options &options) {
    SplitLabels labels(a, rows, columns);
    Matrices values(w, VECTORS), values_bar(w_bar, VECTORS);
    ketla_block_tensor a_bar = ketla_block_tensor_new(a.view.modes);
    context.call(ketla_block_tensor_eigh_pullback, &a.view, labels.of_a.data(),
                 rule ? &*rule : nullptr, values.at(), &v.view, labels.of(v, labels.left),
                 values_bar.at(), view_or_null(v_bar), &a_bar, &options, nullptr);
    return adopt(context, a_bar);
}

Blocks block_eigh_pushforward(Context &context, const Blocks &a, const Labels &rows,
                              const Labels &columns, const OptionalRule &rule, nb::handle w,
                              const Blocks &v, const Blocks &da, Optional dw,
                              const ketla_derivative_options &options) {
    SplitLabels labels(a, rows, columns);
    Matrices values(w, VECTORS), tangents(dw, VECTORS);
    ketla_block_tensor dv = ketla_block_tensor_new(v.view.modes);
    context.call(ketla_block_tensor_eigh_pushforward, &a.view, labels.of_a.data(),
                 rule ? &*rule : nullptr, values.at(), &v.view, labels.of(v, labels.left), &da.view,
                 tangents.at(), &dv, &options, nullptr);
    return adopt(context, dv);
}

template <auto function>
Blocks pull_back_two(Context &context, const Blocks &a, const Labels &rows, const Labels &columns,
                     const Blocks &left, const Blocks &right, const OptionalBlocks &left_bar,
                     const OptionalBlocks &right_bar, const ketla_derivative_options &options) {
    SplitLabels labels(a, rows, columns);
    ketla_block_tensor a_bar = ketla_block_tensor_new(a.view.modes);
    context.call(function, &a.view, labels.of_a.data(), &left.view, labels.of(left, labels.left),
                 &right.view, labels.of(right, labels.right), view_or_null(left_bar),
                 view_or_null(right_bar), &a_bar, &options);
    return adopt(context, a_bar);
}

template <auto function>
std::pair<Blocks, Blocks> push_forward_two(Context &context, const Blocks &a, const Labels &rows,
                                           const Labels &columns, const Blocks &left,
                                           const Blocks &right, const Blocks &da,
                                           const ketla_derivative_options &options) {
    SplitLabels labels(a, rows, columns);
    ketla_block_tensor dleft = ketla_block_tensor_new(left.view.modes),
                       dright = ketla_block_tensor_new(right.view.modes);
    context.call(function, &a.view, labels.of_a.data(), &left.view, labels.of(left, labels.left),
                 &right.view, labels.of(right, labels.right), &da.view, &dleft, &dright, &options);
    return {adopt(context, dleft), adopt(context, dright)};
}

Blocks block_polar_pullback(Context &context, const Blocks &a, const Labels &columns,
                            const OptionalBlocks &u_bar, const OptionalBlocks &p_bar,
                            const ketla_derivative_options &options) {
    ketla_block_tensor a_bar = ketla_block_tensor_new(a.view.modes);
    context.call(ketla_block_tensor_polar_pullback, &a.view, count_of(columns), columns.data(),
                 view_or_null(u_bar), view_or_null(p_bar), &a_bar, &options);
    return adopt(context, a_bar);
}

std::pair<Blocks, Blocks> block_polar_pushforward(Context &context, const Blocks &a,
                                                  const Labels &columns, const Blocks &da,
                                                  const ketla_derivative_options &options) {
    ketla_block_tensor du = ketla_block_tensor_new(a.view.modes),
                       dp = ketla_block_tensor_new(2 * count_of(columns));
    context.call(ketla_block_tensor_polar_pushforward, &a.view, count_of(columns), columns.data(),
                 &da.view, &du, &dp, &options);
    return {adopt(context, du), adopt(context, dp)};
}

template <auto function>
Blocks of_block_exponential(Context &context, const Blocks &a, std::complex<double> t,
                            const Labels &order, const Blocks &change) {
    return make(context, a.view.modes, function, scalar_of(t), &a.view, order.data(), &change.view);
}

} // namespace

void bind_block_derivatives(nb::module_ &module) {
    module.def("block_svd_pullback", block_svd_pullback);
    module.def("block_svd_pushforward", block_svd_pushforward);
    module.def("block_eigh_pullback", block_eigh_pullback);
    module.def("block_eigh_pushforward", block_eigh_pushforward);
    module.def("block_qr_pullback", pull_back_two<ketla_block_tensor_qr_pullback>);
    module.def("block_qr_pushforward", push_forward_two<ketla_block_tensor_qr_pushforward>);
    module.def("block_lq_pullback", pull_back_two<ketla_block_tensor_lq_pullback>);
    module.def("block_lq_pushforward", push_forward_two<ketla_block_tensor_lq_pushforward>);
    module.def("block_polar_pullback", block_polar_pullback);
    module.def("block_polar_pushforward", block_polar_pushforward);
    module.def("block_expm_pullback", of_block_exponential<ketla_block_tensor_expm_pullback>);
    module.def("block_expm_pushforward", of_block_exponential<ketla_block_tensor_expm_pushforward>);
}

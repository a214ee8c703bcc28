// Factorisations of a tensor, as the matrix whose rows are its first `row_modes` modes. Permute the
// view to group other modes. The left factor has those modes and then the bond, and the right
// factor has the bond and then the rest. The bond has exactly the rank that is kept.
#ifndef KETLA_CPP_SPLIT_HPP
#define KETLA_CPP_SPLIT_HPP

#include "ketla/cpp/tensor.hpp"

namespace ketla {

struct svd_result {
    tensor u, s, vh;
    ketla::report report;
};

struct eigh_result {
    tensor w, v;
    ketla::report report;
};

struct qr_result {
    tensor q, r;
    ketla::report report;
};

struct lq_result {
    tensor l, q;
    ketla::report report;
};

namespace detail {

// The arguments of ketla/tensor_split.h. A mode's label is its number, and the bond's is -1.
struct split {
    split(const context &on, const const_view &source, int64_t row_modes) : a(source.as_tensor()) {
        if (row_modes < 0 || row_modes > a.modes) {
            refuse("row_modes is " + std::to_string(row_modes) + ", but the tensor has " +
                   std::to_string(a.modes) + " modes");
        }
        all_labels.resize(source.shape().size());
        std::iota(all_labels.begin(), all_labels.end(), 0);
        factor_labels = all_labels;
        factor_labels.insert(factor_labels.begin() + row_modes, -1);
        left_labels = factor_labels.data();
        right_labels = left_labels + row_modes;
        left = tensor::output(on, row_modes + 1);
        right = tensor::output(on, a.modes - row_modes + 1);
        values = tensor::output(on, 1);
    }

    ketla_tensor a;
    std::vector<int32_t> all_labels, factor_labels;
    const int32_t *left_labels, *right_labels; // they share the bond in factor_labels
    tensor left, values, right;
    ketla::report report;
};

inline eigh_result eigh(const context &on, const const_view &a, const ketla_truncation *cut,
                        const eigh_options &options) {
    split job(on, a, a.modes() / 2);
    on.check(ketla_tensor_eigh(on.get(), &job.a, job.all_labels.data(), cut, job.values.get(),
                               job.left.get(), job.left_labels, &options, &job.report));
    return {std::move(job.values), std::move(job.left), job.report};
}

} // namespace detail

// a = u diag(s) vh, at the rank that the truncation keeps.
inline svd_result svd(const context &on, const const_view &a, int64_t row_modes,
                      const truncation &cut = {}, const svd_options &options = {}) {
    detail::split job(on, a, row_modes);
    on.check(ketla_tensor_svd(on.get(), &job.a, job.all_labels.data(), &cut, job.left.get(),
                              job.left_labels, job.values.get(), job.right.get(), job.right_labels,
                              &options, &job.report));
    return {std::move(job.left), std::move(job.values), std::move(job.right), job.report};
}

inline qr_result qr(const context &on, const const_view &a, int64_t row_modes,
                    const qr_options &options = {}) {
    detail::split job(on, a, row_modes);
    on.check(ketla_tensor_qr(on.get(), &job.a, job.all_labels.data(), job.left.get(),
                             job.left_labels, job.right.get(), job.right_labels, &options,
                             &job.report));
    return {std::move(job.left), std::move(job.right), job.report};
}

inline lq_result lq(const context &on, const const_view &a, int64_t row_modes,
                    const qr_options &options = {}) {
    detail::split job(on, a, row_modes);
    on.check(ketla_tensor_lq(on.get(), &job.a, job.all_labels.data(), job.left.get(),
                             job.left_labels, job.right.get(), job.right_labels, &options,
                             &job.report));
    return {std::move(job.left), std::move(job.right), job.report};
}

// All eigenpairs of a Hermitian tensor, whose rows are the first half of its modes. w ascends.
inline eigh_result eigh(const context &on, const const_view &a, const eigh_options &options = {}) {
    return detail::eigh(on, a, nullptr, options);
}

// The dominant eigenpairs that the truncation keeps. w descends, by value or by modulus.
inline eigh_result eigh_truncated(const context &on, const const_view &a, const truncation &cut,
                                  const eigh_options &options = {}) {
    return detail::eigh(on, a, &cut, options);
}

} // namespace ketla

#endif

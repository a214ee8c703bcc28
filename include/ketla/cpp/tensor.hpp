// Tensors that own their entries, and copies between any views.
#ifndef KETLA_CPP_TENSOR_HPP
#define KETLA_CPP_TENSOR_HPP

#include <optional>

#include "ketla/cpp/view.hpp"

namespace ketla {

// A factor for any element type. With real operands, its imaginary part must be zero.
using scalar = std::complex<double>;

namespace detail {

inline ketla_scalar to_c(scalar value) noexcept {
    return ketla_complex(value.real(), value.imag());
}

} // namespace detail

// y = alpha x + beta y, for one shape and type, in any layouts and memory spaces.
inline void axpby(const context &on, scalar alpha, const const_view &x, scalar beta,
                  const view &y) {
    ketla_tensor source = x.as_tensor();
    ketla_tensor target = y.as_tensor();
    on.check(ketla_tensor_permute(on.get(), detail::to_c(alpha), &source, nullptr,
                                  detail::to_c(beta), &target));
}

inline void copy(const context &on, const const_view &source, const view &target) {
    axpby(on, 1, source, 0, target);
}

// Returns the entries on the host, in the context's layout. T is the view's type.
template <class T>
std::vector<T> to_vector(const context &on, const const_view &a) {
    std::vector<T> entries(static_cast<size_t>(detail::count_entries(a.shape())));
    ketla::copy(on, a, view(entries.data(), a.shape(), on.layout()));
    return entries;
}

// Entries in the backend's memory, without gaps and in the context's layout. A tensor can be moved
// but not copied, and passes for a view in every call.
class tensor {
  public:
    // Holds nothing, like one that was moved from. Every operation refuses it.
    tensor() noexcept = default;

    // Allocates, and leaves the entries uninitialised.
    tensor(const context &on, ketla_dtype dtype, const std::vector<int64_t> &shape) : owner_(on) {
        auto *allocate =
            on.layout() == col_major ? ketla_tensor_alloc_col_major : ketla_tensor_alloc;
        on.check(
            allocate(on.get(), dtype, static_cast<int64_t>(shape.size()), shape.data(), &held_));
    }

    // Allocates a copy of the source.
    tensor(const context &on, const const_view &source)
        : tensor(on, source.dtype(), source.shape()) {
        ketla::copy(on, source, view());
    }

    // A result with so many modes, which a C function is to allocate through get().
    static tensor output(const context &on, int64_t modes) noexcept {
        tensor result;
        result.owner_ = on;
        result.held_ =
            on.layout() == col_major ? ketla_tensor_new_col_major(modes) : ketla_tensor_new(modes);
        return result;
    }

    tensor(tensor &&other) noexcept
        : owner_(std::exchange(other.owner_, std::nullopt)), held_(std::exchange(other.held_, {})) {
    }

    tensor &operator=(tensor &&other) noexcept {
        tensor taken(std::move(other));
        std::swap(owner_, taken.owner_);
        std::swap(held_, taken.held_);
        return *this;
    }

    ~tensor() {
        if (owner_) {
            ketla_tensor_free(owner_->get(), &held_);
        }
    }

    ketla_dtype dtype() const noexcept {
        return held_.dtype;
    }

    std::vector<int64_t> shape() const {
        return view().shape();
    }

    ketla::view view() {
        return ketla::view(held_);
    }

    const_view view() const {
        return const_view(held_);
    }

    operator ketla::view() & {
        return view();
    }

    operator const_view() const {
        return view();
    }

    ketla_tensor *get() noexcept {
        return &held_;
    }

    const ketla_tensor *get() const noexcept {
        return &held_;
    }

  private:
    std::optional<context> owner_;
    ketla_tensor held_{};
};

// The Frobenius norm, free of overflow and underflow wherever the result fits a double.
inline double norm(const context &on, const const_view &a) {
    const std::vector<int64_t> &shape = a.shape();
    if (a.strides() != detail::dense_strides(shape, row_major) &&
        a.strides() != detail::dense_strides(shape, col_major)) {
        return ketla::norm(on, tensor(on, a));
    }
    ketla_tensor stored = a.as_tensor();
    stored.strides = nullptr;
    ketla_matrix entries = ketla_tensor_values(stored);
    double result = 0;
    on.check(ketla_norm(on.get(), KETLA_NORM_FROBENIUS, &entries, &result));
    return result;
}

} // namespace ketla

#endif

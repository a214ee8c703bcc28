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

inline void add_into(const context &on, scalar alpha, const const_view &x, scalar beta,
                     const view &y) {
    ketla_tensor source = x.as_tensor();
    ketla_tensor target = y.as_tensor();
    on.check(ketla_tensor_permute(on.get(), to_c(alpha), &source, nullptr, to_c(beta), &target));
}

// Returns all entries as one column, in the order of memory, unless they have gaps.
inline std::optional<ketla_matrix> as_column(const const_view &a) {
    for (layout order : {row_major, col_major}) {
        if (is_dense(a.shape(), a.strides(), order)) {
            return a.reshape({count_entries(a.shape())}, order).as_matrix();
        }
    }
    return std::nullopt;
}

inline bool are_same(const const_view &x, const const_view &y) {
    ketla_tensor a = x.as_tensor();
    ketla_tensor b = y.as_tensor();
    return a.data == b.data && a.dtype == b.dtype && a.space == b.space && a.device == b.device &&
           a.flags == b.flags && x.shape() == y.shape() && x.strides() == y.strides();
}

} // namespace detail

// target = source, for one shape and type, in any layouts and memory spaces.
inline void copy(const context &on, const const_view &source, const view &target) {
    if (!detail::are_same(source, target)) {
        detail::add_into(on, 1, source, 0, target);
    }
}

// Returns the entries on the host, in the context's layout. T is the view's type.
template <class T>
std::vector<T> to_vector(const context &on, const const_view &a) {
    std::vector<T> entries(static_cast<size_t>(detail::count_entries(a.shape())));
    ketla::copy(on, a, view(entries.data(), a.shape(), on.layout()));
    return entries;
}

// Entries in the backend's memory, without gaps and in the context's layout. A tensor can be moved
// but not copied, and passes for a view in every call. The entries are freed with the last of the
// tensor and its views.
class tensor {
  public:
    // Holds nothing, like one that was moved from. Every operation refuses it.
    tensor() noexcept = default;

    // Allocates, and leaves the entries uninitialised.
    tensor(const context &on, ketla_dtype dtype, const std::vector<int64_t> &shape)
        : storage_(std::make_shared<storage>(on)) {
        auto *allocate =
            on.layout() == col_major ? ketla_tensor_alloc_col_major : ketla_tensor_alloc;
        on.check(
            allocate(on.get(), dtype, static_cast<int64_t>(shape.size()), shape.data(), get()));
    }

    // Allocates a copy of the source.
    tensor(const context &on, const const_view &source)
        : tensor(on, source.dtype(), source.shape()) {
        ketla::copy(on, source, view());
    }

    // A result with so many modes, which a C function is to allocate through get().
    static tensor output(const context &on, int64_t modes) {
        tensor result;
        result.storage_ = std::make_shared<storage>(on);
        *result.get() =
            on.layout() == col_major ? ketla_tensor_new_col_major(modes) : ketla_tensor_new(modes);
        return result;
    }

    tensor(tensor &&) noexcept = default;
    tensor &operator=(tensor &&) &noexcept = default;

    ketla_dtype dtype() const noexcept {
        return storage_ ? storage_->held.dtype : 0;
    }

    std::vector<int64_t> shape() const {
        return view().shape();
    }

    ketla::view view() {
        return share<ketla::view>();
    }

    const_view view() const {
        return share<const_view>();
    }

    operator ketla::view() & {
        return view();
    }

    operator const_view() const {
        return view();
    }

    // For the C functions. It is null if the tensor holds nothing.
    ketla_tensor *get() noexcept {
        return storage_ ? &storage_->held : nullptr;
    }

    const ketla_tensor *get() const noexcept {
        return storage_ ? &storage_->held : nullptr;
    }

  private:
    struct storage {
        explicit storage(const context &on) : owner(on) {}
        storage(const storage &) = delete;
        storage &operator=(const storage &) = delete;
        ~storage() {
            ketla_tensor_free(owner.get(), &held);
        }

        context owner;
        ketla_tensor held{};
    };

    template <class View>
    View share() const {
        if (!storage_) {
            detail::refuse("a tensor holds nothing: it was never set, or was moved from");
        }
        View result(storage_->held);
        result.storage_ = storage_;
        return result;
    }

    std::shared_ptr<storage> storage_;
};

// y = alpha x + beta y, for one shape and type, in any layouts and memory spaces. x may be the very
// view y.
inline void axpby(const context &on, scalar alpha, const const_view &x, scalar beta,
                  const view &y) {
    if (!detail::are_same(x, y)) {
        detail::add_into(on, alpha, x, beta, y);
    } else if (std::optional<ketla_matrix> entries = detail::as_column(x)) {
        on.check(
            ketla_axpby(on.get(), detail::to_c(alpha), &*entries, detail::to_c(beta), &*entries));
    } else {
        detail::add_into(on, alpha, tensor(on, x), beta, y);
    }
}

// The Frobenius norm, free of overflow and underflow wherever the result fits a double.
inline double norm(const context &on, const const_view &a) {
    std::optional<ketla_matrix> entries = detail::as_column(a);
    if (!entries) {
        return ketla::norm(on, tensor(on, a));
    }
    double result = 0;
    on.check(ketla_norm(on.get(), KETLA_NORM_FROBENIUS, &*entries, &result));
    return result;
}

} // namespace ketla

#endif

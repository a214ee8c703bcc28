// Views: descriptions of your own memory, or of a tensor's. Making one moves no entries.
#ifndef KETLA_CPP_VIEW_HPP
#define KETLA_CPP_VIEW_HPP

#include <algorithm>
#include <complex>
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "ketla/cpp/context.hpp"

namespace ketla {

namespace detail {

template <class T>
constexpr ketla_dtype find_dtype() {
    constexpr ketla_dtype found = std::is_same_v<T, float>                  ? KETLA_F32
                                  : std::is_same_v<T, double>               ? KETLA_F64
                                  : std::is_same_v<T, std::complex<float>>  ? KETLA_C64
                                  : std::is_same_v<T, std::complex<double>> ? KETLA_C128
                                                                            : 0;
    static_assert(found != 0, "Ketla's elements are float, double, and std::complex of those");
    return found;
}

// Returns the number of entries, and throws for a shape that no array can have.
inline int64_t count_entries(const std::vector<int64_t> &shape) {
    int64_t entries = 1;
    int64_t bound = 1;
    for (int64_t extent : shape) {
        if (extent < 0) {
            refuse("a view has the negative extent " + std::to_string(extent));
        }
        if (__builtin_mul_overflow(bound, std::max<int64_t>(extent, 1), &bound)) {
            throw error(KETLA_ERROR_OVERFLOW, "a view is too large: its size overflows");
        }
        entries *= extent;
    }
    return entries;
}

inline std::vector<int64_t> dense_strides(const std::vector<int64_t> &shape, layout order) {
    count_entries(shape);
    std::vector<int64_t> strides(shape.size());
    int64_t stride = 1;
    for (size_t k = 0; k < shape.size(); k++) {
        size_t i = order == col_major ? k : shape.size() - 1 - k;
        strides[i] = stride;
        stride *= shape[i];
    }
    return strides;
}

// Whether the entries lie in this order without gaps. The stride of an extent of 1 does not count.
inline bool is_dense(const std::vector<int64_t> &shape, const std::vector<int64_t> &strides,
                     layout order) {
    std::vector<int64_t> dense = dense_strides(shape, order);
    for (size_t i = 0; i < shape.size(); i++) {
        if (shape[i] > 1 && strides[i] != dense[i]) {
            return count_entries(shape) == 0;
        }
    }
    return true;
}

} // namespace detail

class tensor;

template <class T>
inline constexpr ketla_dtype dtype_of = detail::find_dtype<std::remove_const_t<T>>();

// Use it as ketla::view or ketla::const_view. The element type is a value, as it is in C. A view
// has its own copy of the shape and the strides. One of a tensor keeps the entries alive, and one
// of your own memory is valid while that is.
template <bool Writable>
class basic_view {
    template <class T>
    using if_allowed = std::enable_if_t<!Writable || !std::is_const_v<T>>;

  public:
    // Host memory without gaps.
    template <class T, class = if_allowed<T>>
    basic_view(T *data, const std::vector<int64_t> &shape, layout order)
        : basic_view(data, shape, detail::dense_strides(shape, order)) {}

    // Host memory with any strides, which count elements and may be negative.
    template <class T, class = if_allowed<T>>
    basic_view(T *data, std::vector<int64_t> shape, std::vector<int64_t> strides)
        : base_(ketla_tensor_view(dtype_of<T>, data, 0, nullptr, nullptr)),
          shape_(std::move(shape)), strides_(std::move(strides)) {
        detail::count_entries(shape_);
        if (strides_.size() != shape_.size()) {
            detail::refuse("a view needs as many strides as extents");
        }
    }

    // From a C descriptor, such as one that came by DLPack or whose type is known only at run time.
    explicit basic_view(const ketla_tensor &a) : base_(a) {
        if ((a.flags & KETLA_FLAG_NEW) != 0 || a.modes < 0 || a.modes > KETLA_MAX_MODES ||
            (a.modes > 0 && a.shape == nullptr)) {
            detail::refuse("a tensor that is still new, or has no valid shape, cannot be viewed");
        }
        base_.flags &= ~uint32_t{KETLA_FLAG_ALLOCATED};
        shape_.assign(a.shape, a.shape + a.modes);
        strides_ = detail::dense_strides(shape_, row_major);
        if (a.strides != nullptr) {
            std::copy_n(a.strides, a.modes, strides_.begin());
        }
    }

    // A view converts to a const_view.
    template <bool Other, class = std::enable_if_t<Other && !Writable>>
    basic_view(const basic_view<Other> &other)
        : base_(other.base_), shape_(other.shape_), strides_(other.strides_),
          storage_(other.storage_) {}

    // Assignment copies the description and not the entries, so a temporary cannot be assigned to.
    basic_view(const basic_view &) = default;
    basic_view(basic_view &&) noexcept = default;
    basic_view &operator=(const basic_view &) & = default;
    basic_view &operator=(basic_view &&) &noexcept = default;

    ketla_dtype dtype() const noexcept {
        return base_.dtype;
    }

    ketla_space space() const noexcept {
        return base_.space;
    }

    int64_t modes() const noexcept {
        return static_cast<int64_t>(shape_.size());
    }

    const std::vector<int64_t> &shape() const &noexcept {
        return shape_;
    }

    std::vector<int64_t> shape() const && {
        return shape_;
    }

    const std::vector<int64_t> &strides() const &noexcept {
        return strides_;
    }

    std::vector<int64_t> strides() const && {
        return strides_;
    }

    // The address of the first entry, in the view's space. Conjugation does not change what is
    // stored.
    template <class T>
    std::conditional_t<Writable, T, const T> *data() const {
        if (dtype_of<T> != dtype()) {
            detail::refuse(std::string("a view of ") + ketla_dtype_name(dtype()) +
                           " cannot be read as " + ketla_dtype_name(dtype_of<T>));
        }
        return static_cast<T *>(base_.data);
    }

    // The same description, for memory that is on a device. Nothing is moved.
    [[nodiscard]] basic_view on_device(int32_t device) const {
        basic_view result = *this;
        result.base_ = ketla_tensor_on_device(base_, device);
        return result;
    }

    [[nodiscard]] basic_view conjugate() const {
        basic_view result = *this;
        result.base_ = ketla_tensor_conjugate(base_);
        return result;
    }

    // Mode i of the result is mode order[i] of this view.
    [[nodiscard]] basic_view permute(const std::vector<int32_t> &order) const {
        std::vector<int32_t> all(shape_.size());
        std::iota(all.begin(), all.end(), 0);
        if (!std::is_permutation(order.begin(), order.end(), all.begin(), all.end())) {
            detail::refuse("permute: the order must name each of the " + std::to_string(modes()) +
                           " modes once");
        }
        basic_view result = *this;
        for (size_t i = 0; i < order.size(); i++) {
            result.shape_[i] = shape_[static_cast<size_t>(order[i])];
            result.strides_[i] = strides_[static_cast<size_t>(order[i])];
        }
        return result;
    }

    // The indices from begin to end - 1 of one mode.
    [[nodiscard]] basic_view slice(int64_t mode, int64_t begin, int64_t end) const {
        auto i = static_cast<size_t>(mode);
        if (i >= shape_.size() || begin < 0 || begin > end || end > shape_[i]) {
            detail::refuse("slice: the view has no indices [" + std::to_string(begin) + ", " +
                           std::to_string(end) + ") in mode " + std::to_string(mode));
        }
        basic_view result = *this;
        result.shape_[i] = end - begin;
        if (base_.data != nullptr && detail::count_entries(result.shape_) > 0) {
            int64_t bytes = begin * strides_[i] * ketla_dtype_size(dtype());
            result.base_.data = static_cast<char *>(base_.data) + bytes;
        }
        return result;
    }

    // Fuses or splits modes, of a view whose entries lie in this order without gaps.
    [[nodiscard]] basic_view reshape(const std::vector<int64_t> &shape, layout order) const {
        if (detail::count_entries(shape) != detail::count_entries(shape_)) {
            detail::refuse("reshape: the view has " +
                           std::to_string(detail::count_entries(shape_)) + " entries, not " +
                           std::to_string(detail::count_entries(shape)));
        }
        if (!detail::is_dense(shape_, strides_, order)) {
            detail::refuse(std::string("reshape: the view is not ") +
                           (order == col_major ? "column" : "row") +
                           "-major without gaps, so copy it first");
        }
        basic_view result = *this;
        result.shape_ = shape;
        result.strides_ = detail::dense_strides(shape, order);
        return result;
    }

    // For the C functions. It points to this object's shape and strides, so a temporary has none.
    ketla_tensor as_tensor() const && = delete;
    ketla_tensor as_tensor() const &noexcept {
        ketla_tensor a = base_;
        a.modes = modes();
        a.shape = shape_.data();
        a.strides = strides_.data();
        return a;
    }

    // For the C functions. Two modes give a matrix, and one gives a column.
    ketla_matrix as_matrix() const {
        if (modes() != 1 && modes() != 2) {
            detail::refuse("a view of " + std::to_string(modes()) + " modes is not a matrix");
        }
        bool is_column = modes() == 1;
        ketla_matrix a = ketla_strided(dtype(), base_.data, shape_[0], is_column ? 1 : shape_[1],
                                       strides_[0], is_column ? shape_[0] : strides_[1]);
        a.space = base_.space;
        a.device = base_.device;
        a.flags = base_.flags;
        return a;
    }

  private:
    template <bool>
    friend class basic_view;
    friend class tensor;

    ketla_tensor base_; // its modes, shape and strides are not used
    std::vector<int64_t> shape_, strides_;
    std::shared_ptr<const void> storage_; // that of a tensor, or null
};

using view = basic_view<true>;
using const_view = basic_view<false>;

} // namespace ketla

#endif

#include "operands.hpp"

#include <stdexcept>

#include "blocks.hpp"

namespace {

using Array = nb::ndarray<nb::ro>;

Array import_array(nb::handle given) {
    Array array;
    if (!nb::try_cast(given, array, false)) {
        throw nb::type_error("an array could not be passed through DLPack");
    }
    return array;
}

ketla_dtype dtype_of(const Array &array) {
    nb::dlpack::dtype dtype = array.dtype();
    return dtype == nb::dtype<double>()                 ? KETLA_F64
           : dtype == nb::dtype<std::complex<double>>() ? KETLA_C128
           : dtype == nb::dtype<float>()                ? KETLA_F32
           : dtype == nb::dtype<std::complex<float>>()  ? KETLA_C64
                                                        : 0;
}

ketla_space space_of(const Array &array) {
    int type = array.device_type();
    return type == nb::device::cpu::value || type == nb::device::cuda_host::value ? KETLA_HOST
                                                                                  : KETLA_DEVICE;
}

/* CuPy 14 divides a stride in bytes by the element's size as unsigned, which spoils a negative one.
 * No true stride has so many bytes that their count changes sign. */
void mend_strides(const Array &array) {
    auto size = static_cast<int64_t>(array.itemsize());
    auto *strides = const_cast<int64_t *>(array.stride_ptr());
    for (size_t i = 0; i < array.ndim(); i++) {
        auto bytes = static_cast<int64_t>(static_cast<uint64_t>(strides[i]) * size);
        if (bytes < 0 && strides[i] > 0) {
            strides[i] = bytes / size;
        }
    }
}

/* The library cannot know how long an array is. */
void *integers(const Array &array, const char *name, int64_t length) {
    if (array.ndim() != 1 || array.shape_ptr()[0] != length) {
        throw nb::value_error(nb::str("the sparse matrix has {} {}, and should have {}")
                                  .format(array.size(), name, length)
                                  .c_str());
    }
    return const_cast<void *>(array.data());
}

} // namespace

Tensor::Tensor(nb::handle given) {
    if (nb::inst_check(given)) {
        const ketla_matrix &values = nb::cast<const Blocks &>(given).view.values;
        static constexpr int64_t adjacent = 1;
        view = ketla_tensor_over(values, 1, &values.rows);
        view.strides = &adjacent;
        return;
    }
    bool conjugated = nb::isinstance<nb::tuple>(given);
    array = conjugated ? import_array(given[0]) : import_array(given);
    mend_strides(array);
    view = ketla_tensor_view(dtype_of(array), array.data(), static_cast<int64_t>(array.ndim()),
                             array.shape_ptr(), array.stride_ptr());
    view = space_of(array) == KETLA_HOST ? view : ketla_tensor_on_device(view, array.device_id());
    view = conjugated ? ketla_tensor_conjugate(view) : view;
}

Matrices::Matrices(Optional given, Modes modes)
    : Matrices(given ? OptionalOperand(Operand{*given}) : std::nullopt, modes) {}

Matrices::Matrices(const OptionalOperand &given, Modes modes) : modes(modes) {
    if (!given || (given->lent == nullptr && given->object.is_none())) {
        return;
    }
    if (given->lent == nullptr && nb::isinstance<nb::list>(given->object)) {
        for (nb::handle item : given->object) {
            describe(0, take(tensors.emplace_back(item).view));
        }
        return;
    }
    int64_t length =
        take(given->lent != nullptr ? *given->lent : tensors.emplace_back(given->object).view);
    stacked = length > 1 ? length : 0;
    describe(0, length - stacked);
}

const ketla_matrix *Matrices::at(int64_t index, int64_t length) const {
    if (!is_stack()) {
        return views.empty() ? nullptr : &views.at(index);
    }
    if (index + length > stacked) {
        throw std::out_of_range("the operands have different numbers of matrices");
    }
    views.clear();
    views.reserve(length);
    describe(index, length);
    return views.data();
}

/* Makes an array the last, and returns how many matrices it has. */
int64_t Matrices::take(const ketla_tensor &a) {
    last = a;
    if (a.modes < modes) {
        throw nb::value_error("an array has too few dimensions");
    }
    int64_t length = 1;
    for (int64_t k = 0; k < a.modes - modes; k++) {
        length *= a.shape[k];
    }
    return length;
}

/* Adds the descriptors of some matrices of the last array. */
void Matrices::describe(int64_t first, int64_t length) const {
    const ketla_tensor &a = last;
    int64_t outer = a.modes - modes;
    ketla_matrix matrix =
        ketla_strided(a.dtype, a.data, a.shape[outer], modes == MATRICES ? a.shape[outer + 1] : 1,
                      a.strides[outer], modes == MATRICES ? a.strides[outer + 1] : 0);
    matrix.space = a.space;
    matrix.device = a.device;
    matrix.flags = a.flags;
    for (int64_t i = first; i < first + length; i++) {
        int64_t offset = 0;
        for (int64_t k = outer - 1, rest = i; k >= 0 && a.data != nullptr; rest /= a.shape[k--]) {
            offset += rest % a.shape[k] * a.strides[k];
        }
        matrix.data = static_cast<char *>(a.data) + offset * ketla_dtype_size(a.dtype);
        views.push_back(matrix);
    }
}

Sparse::Sparse(nb::handle parts)
    : values(parts[3]), major(import_array(parts[4])), minor(import_array(parts[5])) {
    view.format = nb::cast<ketla_sparse_format>(parts[0]);
    view.rows = nb::cast<int64_t>(parts[1]);
    view.cols = nb::cast<int64_t>(parts[2]);
    view.values = values.view.data;
    view.dtype = values.view.dtype;
    view.space = values.view.space;
    view.device = values.view.device;
    view.count = view.capacity = values.view.shape[0];
    view.offset_bits = major.dtype().bits;
    view.index_bits = minor.dtype().bits;
    bool by_columns = view.format == KETLA_CSC;
    (by_columns ? view.row_indices : view.col_indices) = integers(minor, "indices", view.count);
    if (view.format == KETLA_COO) {
        view.row_indices = integers(major, "indices", view.count);
    } else {
        view.offsets = integers(major, "offsets", (by_columns ? view.cols : view.rows) + 1);
    }
}

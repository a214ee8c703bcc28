/* Descriptors of the arrays that come through DLPack. Each class keeps its arrays alive. */
#pragma once

#include <ketla/ketla.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <complex>
#include <optional>
#include <vector>

namespace nb = nanobind;

/* An argument that may be None. */
using Optional = std::optional<nb::handle>;

/* An array of Python's, or else one that XLA has lent. */
struct Operand {
    nb::handle object;
    const ketla_tensor *lent = nullptr;
};
using OptionalOperand = std::optional<Operand>;

template <>
struct nb::detail::type_caster<Operand> {
    NB_TYPE_CASTER(Operand, const_name("object"))

    bool from_python(handle given, uint32_t, cleanup_list *) noexcept {
        value.object = given;
        return true;
    }
};

/* Of an array or its capsule; in a tuple, that stands for its conjugate. A block tensor stands for
 * the vector of its values. */
class Tensor {
  public:
    explicit Tensor(nb::handle given);

    ketla_tensor view{};

  private:
    nb::ndarray<nb::ro> array;
};

using Numbers = std::vector<int64_t>;
using Labels = std::vector<int32_t>;

template <typename Item>
int64_t count_of(const std::vector<Item> &items) {
    return static_cast<int64_t>(items.size());
}

inline ketla_scalar scalar_of(std::complex<double> number) {
    return ketla_complex(number.real(), number.imag());
}

enum Modes { VECTORS = 1, MATRICES = 2 };

/* Those along an array's last modes, those in a list of arrays, or none for an output that is not
 * wanted. */
class Matrices {
  public:
    Matrices(Optional given, Modes modes);
    Matrices(const OptionalOperand &given, Modes modes);

    int64_t count() const {
        return stacked > 0 ? stacked : static_cast<int64_t>(views.size());
    }

    bool is_stack() const {
        return stacked > 0;
    }

    /* So many descriptors from that index, or null if there are none. Those of a stack would take
     * more memory than its tiny matrices, so they are made here, and last until the next call. */
    const ketla_matrix *at(int64_t index, int64_t length = 1) const;

    const ketla_matrix *at() const {
        return at(0, count());
    }

  private:
    int64_t take(const ketla_tensor &a);
    void describe(int64_t first, int64_t length) const;

    Modes modes;
    ketla_tensor last{};
    int64_t stacked = 0; /* the matrices of one array that has several */
    std::vector<Tensor> tensors;
    mutable std::vector<ketla_matrix> views;
};

/* Of a ketla._sparse.Parts. */
class Sparse {
  public:
    explicit Sparse(nb::handle parts);

    ketla_sparse view{};

  private:
    Tensor values;
    nb::ndarray<nb::ro> major, minor;
};

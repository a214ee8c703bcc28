// Errors, options and contexts.
#ifndef KETLA_CPP_CONTEXT_HPP
#define KETLA_CPP_CONTEXT_HPP

#include <memory>
#include <stdexcept>
#include <string>

#include "ketla/ketla.h"

namespace ketla {

// what() names the function, the argument and the cause. The context is still usable.
class error : public std::runtime_error {
  public:
    error(ketla_status status, const std::string &message)
        : std::runtime_error(message), status_(status) {}

    ketla_status status() const noexcept {
        return status_;
    }

  private:
    ketla_status status_;
};

namespace detail {

[[noreturn]] inline void refuse(const std::string &message) {
    throw error(KETLA_ERROR_ARGUMENT, message);
}

// A C struct that starts as its _INIT macro would leave it.
template <class Struct>
struct sized : Struct {
    sized() noexcept : Struct() {
        this->size = sizeof(Struct);
    }
};

} // namespace detail

using context_options = detail::sized<ketla_context_options>;
using context_info = detail::sized<ketla_context_info>;
using report = detail::sized<ketla_report>;
using truncation = detail::sized<ketla_truncation>;
using svd_options = detail::sized<ketla_svd_options>;
using eigh_options = detail::sized<ketla_eigh_options>;
using qr_options = detail::sized<ketla_qr_options>;
using ragged_options = detail::sized<ketla_ragged_options>;
using contract_options = detail::sized<ketla_contract_options>;

// The last mode is the fastest in a row-major array, and the first in a column-major one.
enum class layout { row_major, col_major };
inline constexpr layout row_major = layout::row_major;
inline constexpr layout col_major = layout::col_major;

// A shared handle: copies are the same context, and it lasts while a tensor or a plan needs it. One
// thread uses it at a time, and destroying one of its tensors or plans is a use.
class context {
  public:
    // The spec is that of ketla_context_create(). All tensors that the context makes get the
    // layout.
    explicit context(const std::string &spec = "", ketla::layout results = row_major,
                     const context_options &options = {})
        : layout_(results) {
        ketla_context *made = nullptr;
        check(ketla_context_create(spec.c_str(), &options, &made));
        handle_.reset(made, ketla_context_destroy);
    }

    ketla_context *get() const noexcept {
        return handle_.get();
    }

    ketla::layout layout() const noexcept {
        return layout_;
    }

    // Throws unless a C call on this context has succeeded.
    void check(ketla_status status) const {
        if (status != KETLA_OK) {
            throw error(status, ketla_error_message(get()));
        }
    }

    context_info describe() const {
        context_info info;
        check(ketla_context_describe(get(), &info));
        return info;
    }

    void wait() const {
        check(ketla_context_wait(get()));
    }

    void trim() const {
        check(ketla_context_trim(get()));
    }

  private:
    std::shared_ptr<ketla_context> handle_;
    ketla::layout layout_;
};

namespace detail {

// The deleter of what a C function frees through a context.
template <class Object, ketla_status (*Free)(ketla_context *, Object *)>
struct freed_by {
    context owner;

    void operator()(Object *object) const noexcept {
        Free(owner.get(), object);
    }
};

} // namespace detail
} // namespace ketla

#endif

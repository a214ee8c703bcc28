// Contractions of two or many tensors, and their plans. ketla/contract.h has the rules.
#ifndef KETLA_CPP_CONTRACT_HPP
#define KETLA_CPP_CONTRACT_HPP

#include <initializer_list>

#include "ketla/cpp/tensor.hpp"

namespace ketla {

// The names of a tensor's modes: the characters of a string, or any integers but INT32_MIN.
class labels {
  public:
    labels(const char *letters) : labels(std::string(letters)) {}
    labels(const std::string &letters) : numbers_(letters.begin(), letters.end()) {}
    labels(std::initializer_list<int32_t> numbers) : numbers_(numbers) {}
    labels(std::vector<int32_t> numbers) : numbers_(std::move(numbers)) {}

    int64_t size() const noexcept {
        return static_cast<int64_t>(numbers_.size());
    }

    // For the C functions. Throws unless there is a label for each of so many modes.
    const int32_t *get(int64_t modes) const {
        if (size() != modes) {
            detail::refuse("a tensor has " + std::to_string(modes) + " modes, but " +
                           std::to_string(size()) + " labels");
        }
        // C would take it for the mark of KETLA_LABELS, and look for a zero past the end.
        if (std::find(numbers_.begin(), numbers_.end(), INT32_MIN) != numbers_.end()) {
            detail::refuse("INT32_MIN cannot be a label");
        }
        return numbers_.data();
    }

  private:
    std::vector<int32_t> numbers_;
};

namespace detail {

inline std::vector<ketla_tensor> as_tensors(const std::vector<const_view> &views) {
    std::vector<ketla_tensor> tensors;
    tensors.reserve(views.size());
    for (const const_view &a : views) {
        tensors.push_back(a.as_tensor());
    }
    return tensors;
}

inline void contract(const context &on, scalar alpha, const const_view &a, const labels &a_labels,
                     const const_view &b, const labels &b_labels, scalar beta, ketla_tensor *c,
                     const labels &c_labels) {
    ketla_tensor left = a.as_tensor();
    ketla_tensor right = b.as_tensor();
    on.check(ketla_contract(on.get(), to_c(alpha), &left, a_labels.get(a.modes()), &right,
                            b_labels.get(b.modes()), to_c(beta), c, c_labels.get(c->modes)));
}

} // namespace detail

// Returns a b.
inline tensor contract(const context &on, const const_view &a, const labels &a_labels,
                       const const_view &b, const labels &b_labels, const labels &c_labels) {
    tensor c = tensor::output(on, c_labels.size());
    detail::contract(on, 1, a, a_labels, b, b_labels, 0, c.get(), c_labels);
    return c;
}

// c = alpha a b + beta c.
inline void contract(const context &on, scalar alpha, const const_view &a, const labels &a_labels,
                     const const_view &b, const labels &b_labels, scalar beta, const view &c,
                     const labels &c_labels) {
    ketla_tensor target = c.as_tensor();
    detail::contract(on, alpha, a, a_labels, b, b_labels, beta, &target, c_labels);
}

// The order of a contraction, for operands of fixed extents. `bound` lists the positions of those
// whose values stay the same, and takes the place of the options' field of that name. The plan
// keeps its own copy of them, and a run takes only the others.
class contract_plan {
  public:
    contract_plan(const context &on, const std::string &equation,
                  const std::vector<const_view> &operands, const std::vector<int32_t> &bound = {},
                  contract_options options = {})
        : contract_plan(on, operands.size(), bound, options) {
        ketla_contract_plan *made = nullptr;
        on.check(ketla_plan_einsum(on.get(), equation.c_str(),
                                   static_cast<int64_t>(operands.size()),
                                   detail::as_tensors(operands).data(), &made, &options, &report_));
        handle_.reset(made);
    }

    contract_plan(const context &on, const std::vector<const_view> &operands,
                  const std::vector<labels> &operand_labels, const labels &c_labels,
                  const std::vector<int32_t> &bound = {}, contract_options options = {})
        : contract_plan(on, operands.size(), bound, options) {
        if (operand_labels.size() != operands.size()) {
            detail::refuse("contract_plan: each operand needs one list of labels");
        }
        std::vector<const int32_t *> lists(operands.size());
        for (size_t i = 0; i < lists.size(); i++) {
            lists[i] = operand_labels[i].get(operands[i].modes());
        }
        ketla_contract_plan *made = nullptr;
        on.check(ketla_plan_contract(on.get(), static_cast<int64_t>(operands.size()),
                                     detail::as_tensors(operands).data(), lists.data(),
                                     c_labels.size(), c_labels.get(c_labels.size()), &made,
                                     &options, &report_));
        handle_.reset(made);
    }

    // Returns the contraction.
    tensor run(const context &on, const std::vector<const_view> &unbound) const {
        tensor c = tensor::output(on, ketla_contract_plan_shape(get(), nullptr));
        run_into(on, 1, unbound, 0, c.get());
        return c;
    }

    // c = alpha times the contraction + beta c.
    void run(const context &on, scalar alpha, const std::vector<const_view> &unbound, scalar beta,
             const view &c) const {
        ketla_tensor target = c.as_tensor();
        run_into(on, alpha, unbound, beta, &target);
    }

    // Has the multiplications of a run, and the entries of its largest intermediate.
    ketla::report report() const noexcept {
        return report_;
    }

    ketla_contract_plan *get() const noexcept {
        return handle_.get();
    }

  private:
    // Points the options to the marks of the bound operands.
    contract_plan(const context &on, size_t count, const std::vector<int32_t> &bound,
                  contract_options &options)
        : handle_(nullptr, {on}), is_bound_(count) {
        if (options.bound != nullptr) {
            detail::refuse("contract_plan: list the bound operands in `bound`, not in the options");
        }
        for (int32_t position : bound) {
            if (static_cast<size_t>(position) >= count) {
                detail::refuse("contract_plan: there is no operand " + std::to_string(position) +
                               " to bind");
            }
            is_bound_[static_cast<size_t>(position)] = 1;
        }
        options.bound = bound.empty() ? nullptr : is_bound_.data();
    }

    void run_into(const context &on, scalar alpha, const std::vector<const_view> &unbound,
                  scalar beta, ketla_tensor *c) const {
        auto wanted = static_cast<size_t>(std::count(is_bound_.begin(), is_bound_.end(), 0));
        if (unbound.size() != wanted) {
            detail::refuse("contract_plan: a run takes " + std::to_string(wanted) +
                           " unbound operands, not " + std::to_string(unbound.size()));
        }
        on.check(ketla_contract_plan_run(on.get(), get(), detail::to_c(alpha),
                                         detail::as_tensors(unbound).data(), detail::to_c(beta), c,
                                         nullptr));
    }

    std::unique_ptr<ketla_contract_plan,
                    detail::freed_by<ketla_contract_plan, ketla_contract_plan_free>>
        handle_;
    std::vector<int32_t> is_bound_;
    ketla::report report_;
};

// Returns the contraction of the operands by an equation as NumPy takes it, such as "ab,bc->ac".
inline tensor einsum(const context &on, const std::string &equation,
                     const std::vector<const_view> &operands) {
    return contract_plan(on, equation, operands).run(on, operands);
}

// The same, into c.
inline void einsum(const context &on, const std::string &equation,
                   const std::vector<const_view> &operands, const view &c) {
    ketla_tensor target = c.as_tensor();
    on.check(ketla_einsum(on.get(), equation.c_str(), static_cast<int64_t>(operands.size()),
                          detail::as_tensors(operands).data(), &target, nullptr, nullptr));
}

} // namespace ketla

#endif

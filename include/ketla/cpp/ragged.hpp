// One truncation across all blocks of a tensor with a conserved charge. ketla/ragged.h has the
// rules.
#ifndef KETLA_CPP_RAGGED_HPP
#define KETLA_CPP_RAGGED_HPP

#include "ketla/cpp/view.hpp"

namespace ketla {

// The factors of all blocks, in the backend's memory, and one cut across them. Read the ranks, make
// room for the factors in your own storage, and extract them.
class ragged_plan {
  public:
    static ragged_plan svd(const context &on, const std::vector<const_view> &blocks,
                           const truncation &cut = {}, const ragged_options &options = {}) {
        return ragged_plan(ketla_plan_ragged_svd, on, blocks, cut, options);
    }

    static ragged_plan eigh(const context &on, const std::vector<const_view> &blocks,
                            const truncation &cut, const ragged_options &options = {}) {
        return ragged_plan(ketla_plan_ragged_eigh, on, blocks, cut, options);
    }

    // How many values the truncation has kept in each block.
    const std::vector<int64_t> &ranks() const &noexcept {
        return ranks_;
    }

    std::vector<int64_t> ranks() const && {
        return ranks_;
    }

    ketla::report report() const noexcept {
        return report_;
    }

    // Writes u, s and vh, or for eigh v and w. Each list has a view for each block, or is empty if
    // those factors are not wanted.
    void extract(const context &on, const std::vector<view> &left, const std::vector<view> &values,
                 const std::vector<view> &right = {}) const {
        const std::vector<ketla_matrix> lists[] = {as_matrices(left), as_matrices(values),
                                                   as_matrices(right)};
        auto wanted = [&](int k) { return lists[k].empty() ? nullptr : lists[k].data(); };
        on.check(ketla_ragged_plan_extract(on.get(), get(), wanted(0), wanted(1), wanted(2)));
    }

    ketla_ragged_plan *get() const noexcept {
        return handle_.get();
    }

  private:
    ragged_plan(decltype(ketla_plan_ragged_svd) *make, const context &on,
                const std::vector<const_view> &blocks, const truncation &cut,
                const ragged_options &options)
        : handle_(nullptr, {on}), ranks_(blocks.size()) {
        ketla_ragged_plan *made = nullptr;
        on.check(make(on.get(), static_cast<int64_t>(blocks.size()), as_matrices(blocks).data(),
                      &cut, &made, ranks_.data(), &options, &report_));
        handle_.reset(made);
    }

    template <class View>
    std::vector<ketla_matrix> as_matrices(const std::vector<View> &views) const {
        if (!views.empty() && views.size() != ranks_.size()) {
            detail::refuse("ragged_plan: there are " + std::to_string(ranks_.size()) +
                           " blocks, but a list has " + std::to_string(views.size()) + " views");
        }
        std::vector<ketla_matrix> matrices;
        matrices.reserve(views.size());
        for (const View &a : views) {
            matrices.push_back(a.as_matrix());
        }
        return matrices;
    }

    std::unique_ptr<ketla_ragged_plan, detail::freed_by<ketla_ragged_plan, ketla_ragged_plan_free>>
        handle_;
    std::vector<int64_t> ranks_;
    ketla::report report_;
};

} // namespace ketla

#endif
